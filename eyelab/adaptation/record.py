"""The record of the images that a model was trained on, which keeps them out of its tests."""

import hashlib
import warnings
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
from scipy.fft import dctn

from eyelab.arrays import Bools, Floats, Image
from eyelab.batch import map_images
from eyelab.data.labels.annotations import abridge
from eyelab.data.sets import LabelledImages, link_by_sharing
from eyelab.estimator import Estimator
from eyelab.evaluation.splitting import Data, choose_held_out
from eyelab.resample import resize

# Low frequencies alone show only the room, which all frames of a fixed camera share.
# The odd ones give 16 x 16 bits, and leave out all that is symmetric, such as most of a face.
FREQUENCIES = slice(1, 32, 2)
# On validation photos, JPEG changed at most 11 bits. Two people in one room differed in 17.
MAX_CHANGED_BITS = 14


def fingerprints(data: LabelledImages, **batch: Any) -> list[str]:
    """Two short hashes of each image, with a dash between: of its pixels, and of its shading.

    Both survive the renaming of a file, and the second changes little if it is resized or saved
    as JPEG. They hold neither its name nor a picture that shows who it is.
    """
    return list(map_images(_fingerprint, data.images, **batch))


def save_with_record(model: Estimator, path: str | Path, learned: Collection[str]) -> None:
    """Save `model`, with the `fingerprints` of the `learned` images added to its `trained_on_`.

    `eyelab evaluate` reads that record, and leaves those images and their people out.
    """
    model.trained_on_ |= frozenset(learned)
    model.save(path)


def unseen(data: Data, learned: Collection[str], **batch: Any) -> Data:
    """The part of `data` whose people are in none of the `learned` images.

    If every person is in one, it is the images that were not `learned` themselves.
    """
    hashes = fingerprints(data, **batch)
    new = _are_unseen(data, hashes, learned)
    _warn_of_copies(data, hashes, new, learned)
    return data.subset(new)


def choose_unlearned(
    data: LabelledImages,
    hashes: Sequence[str],
    learned: Collection[str],
    fraction: float,
    seed: int,
) -> Bools:
    """A mask of the images to hold out, for a model that has `learned` some of them already.

    `hashes` are the images' fingerprints. Copies of one file count as one photo.
    """
    # Two files are one photo if their pixels are the same, or if Roboflow made both from one.
    copies = link_by_sharing(zip(data.photos, _exact(hashes), strict=True))
    names = np.array([copies[photo] for photo in data.photos])
    linked = replace(data, names=names, persons=np.where(data.is_named, data.persons, names))
    new = _are_unseen(linked, hashes, learned)
    # The usual split comes first, so that training again on one folder holds out the same people.
    held = choose_held_out(linked, fraction, seed) & new
    if not held.any() and len(set(names[new])) > 1:
        held[new] = choose_held_out(linked.subset(new), fraction, seed)
    _warn_of_copies(data, hashes, held, learned)
    return held


def _are_unseen(data: LabelledImages, hashes: Sequence[str], learned: Collection[str]) -> Bools:
    """The mask behind `unseen`."""
    photos, groups = data.photos, data.groups
    seen = np.isin(photos, photos[np.isin(_exact(hashes), _exact(learned))])
    known = seen | np.isin(groups, groups[seen])
    return ~seen if known[data.has_eyes].all() else ~known


def _warn_of_copies(
    data: LabelledImages, hashes: Sequence[str], tested: Bools, learned: Collection[str]
) -> None:
    """Warn if any of the `tested` images looks like a `learned` one, though its pixels differ."""
    from sklearn.metrics import pairwise_distances_argmin_min  # slow to import

    known = [_perceptual(each) for each in learned if "-" in each]  # 0.3.0 kept only exact hashes
    # Two frames without eyes may well be alike, such as those of an empty room.
    tested = tested & data.has_eyes
    if not (known and tested.any()):
        return
    bits = np.array([_perceptual(each) for each in compress(hashes, tested)])
    _, changed = pairwise_distances_argmin_min(bits, np.array(known), metric="sqeuclidean")
    is_alike = (changed <= MAX_CHANGED_BITS) & bits.any(axis=1)  # a blank image has no bit set
    if names := np.unique(data.names[tested][is_alike]).tolist():
        warnings.warn(
            f"{len(names)} of these images look like ones that the model has learned "
            f"({abridge(names)}). If they are copies, or frames in which little has moved, the "
            "figures flatter the model: evaluate on others.",
            stacklevel=3,
        )


def _fingerprint(image: Image) -> str:
    exact = hashlib.sha256(np.ascontiguousarray(image).data).hexdigest()[:16]
    # A perceptual hash: the signs of coarse frequencies, which compression hardly touches.
    spectrum = dctn(resize(image, (64, 64)).astype(float))
    signs = spectrum[FREQUENCIES, FREQUENCIES] > 1  # not 0, which rounding errors would pass
    return f"{exact}-{np.packbits(signs).tobytes().hex()}"


def _exact(hashes: Collection[str]) -> list[str]:
    return [each.partition("-")[0] for each in hashes]


def _perceptual(fingerprint: str) -> Floats:
    packed = np.frombuffer(bytes.fromhex(fingerprint.partition("-")[2]), np.uint8)
    return np.unpackbits(packed).astype(np.float32)
