"""Training a face finder with a Haar cascade, from labelled faces and from backgrounds."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from tqdm.auto import tqdm

from eyelab.arrays import Floats, Image
from eyelab.cascade.additions.face_finder import FaceFinder
from eyelab.cascade.additions.face_samples import (
    FACE_PORTRAIT,
    STRETCH,
    NegativePyramids,
    crop_tightly,
    draw_portraits,
    draw_windows,
)
from eyelab.cascade.additions.proposer import COARSE, HaarProposer
from eyelab.cascade.additions.verifier import Verifier
from eyelab.cascade.negatives import Goals, mine_negatives, train_cascade
from eyelab.cascade.views import Portraits, jitter
from eyelab.data.harsh import augment_harshly
from eyelab.geometry import as_eyes, eye_distance
from eyelab.nn.crop_network import CropNetwork
from eyelab.nn.losses import detection_loss
from eyelab.nn.view import View


class VerifierSettings(NamedTuple):
    """The settings for one verifier."""

    view: View
    cell: int  # as in `CropNetwork`
    hidden: tuple[int, ...]
    spread: float  # of the error in the eyes that it is given, in eye distances
    position_weight: float  # of the error in its own eyes, against that in "is it a face?"
    weights: tuple[float, float, float, float]  # as in `Verifier`; chosen on validation data


VERIFIER_SETTINGS = (
    VerifierSettings(COARSE, 0, (128, 64), 0.0, 0.15, (0, 1, -0.5, 2)),
    VerifierSettings(View.of_face((24, 24), 9, 8.5), 2, (128, 64), 0.19, 0.2, (0.4, 1, -0.5, 1.5)),
    VerifierSettings(
        View.of_face((41, 41), 16, 14), 3, (192, 64, 64), 0.1, 0.6, (0.75, 1, -0.5, -4.6)
    ),
)
# The scan meets each face in several windows, so it misses far fewer faces than windows.
GOALS = Goals(stages=11, detection_rate=0.84, false_alarm_rate=0.7, negatives=20_000, tries=600)
OUTPUTS = 5  # the log-odds of a face, and both eyes
HALF_BATCH = 96  # faces in a batch, which also has as many non-faces
LEARNING_RATE, WEIGHT_PENALTY = 1.5e-3, 1e-5
LENIENCE = 2.0  # log-odds by which a near miss still counts as a false alarm to learn from

Batch = tuple[Image, Floats]  # crops with the faces first, and the offsets of their true eyes


def train_face_finder(
    photos: Sequence[ArrayLike],
    eyes: ArrayLike,
    backgrounds: Sequence[ArrayLike],
    *,
    samples: int = 120_000,
    steps: int = 40_000,
    goals: Goals = GOALS,
    random_state: int | None = 0,
    progress: bool = True,
) -> FaceFinder:
    """Train the cascade, then each verifier on the false alarms of all that comes before it.

    `eyes` (n, 2, 2) marks one face in each photo, and the `backgrounds` hold no face. `samples`
    augmented faces are made of the photos, and each verifier trains for so many `steps`. The result
    is for `EyeLocator.fit(X, y, face_finder=...)`.
    """
    rng = np.random.default_rng(random_state)
    eyes = as_eyes(eyes)
    faces = draw_portraits(FACE_PORTRAIT, photos, eyes, math.ceil(samples / len(eyes)), rng)
    pyramids = NegativePyramids(backgrounds, photos, eyes)

    cascade = train_cascade(draw_windows(faces, 2 * goals.negatives, rng)[0], pyramids, goals, rng)
    first, *later = VERIFIER_SETTINGS
    draw = partial(
        draw_with_alarms, faces, mine_negatives(cascade, pyramids, 20 * samples, rng), rng
    )
    finder = FaceFinder(
        HaarProposer(cascade, train_verifier(first, draw, steps, rng, progress)), []
    )
    for settings in later:
        lookalikes = mine_lookalikes(finder, pyramids, 2 * samples, rng)
        draw = partial(draw_crops, settings, faces, lookalikes, rng)
        verifier = train_verifier(settings, draw, steps, rng, progress)
        finder = replace(finder, verifiers=[*finder.verifiers, verifier])
    return finder


def draw_with_alarms(faces: Portraits, alarms: Image, rng: np.random.Generator) -> Batch:
    """A batch for the first verifier: windows on faces, and the cascade's false `alarms`."""
    crops, true_eyes = draw_windows(faces, HALF_BATCH, rng)
    others = alarms[rng.integers(len(alarms), size=HALF_BATCH)][:, :, :: rng.choice((-1, 1))]
    return np.concatenate([crops, others]), COARSE.offsets(true_eyes).reshape(-1, 4)


def draw_crops(
    settings: VerifierSettings, faces: Portraits, lookalikes: Portraits, rng: np.random.Generator
) -> Batch:
    """A batch for a later verifier: faces cut at rough guesses, and things mistaken for faces."""
    view, expected = settings.view, faces.true_eyes(HALF_BATCH)
    crops, true_eyes = faces.draw(view, jitter(expected, settings.spread, rng), rng, STRETCH)
    others, _ = lookalikes.draw(view, jitter(expected, 0.07, rng), rng, STRETCH)
    others = others[:, :, :: rng.choice((-1, 1))]
    return np.concatenate([crops, others]), view.offsets(true_eyes).reshape(-1, 4)


def train_verifier(
    settings: VerifierSettings,
    draw: Callable[[], Batch],
    steps: int,
    rng: np.random.Generator,
    progress: bool,
) -> Verifier:
    """Train one verifier on batches from `draw`, and round its weights to int8."""
    view = settings.view
    reader = CropNetwork.random(view, settings.cell, (*settings.hidden, OUTPUTS), rng)
    loss = partial(detection_loss, position_weight=settings.position_weight)
    losses = reader.fit(draw, loss, WEIGHT_PENALTY, steps, LEARNING_RATE)
    list(tqdm(losses, f"verifier of {view.size[0]} pixels", steps, disable=not progress))
    return Verifier(reader.packed(int8=True), np.array(settings.weights, float))


def mine_lookalikes(
    finder: FaceFinder, pyramids: NegativePyramids, count: int, rng: np.random.Generator
) -> Portraits:
    """Up to `count` windows that a partly trained `finder` wrongly takes for a face, or nearly."""
    images = np.empty((count, *FACE_PORTRAIT.size[::-1]), np.uint8)
    found, cap = 0, math.ceil(2 * count / len(pyramids))  # the best few of every pyramid
    for index in rng.permutation(len(pyramids)):
        image, pyramid = pyramids.open(index)
        *_, (eyes, _) = finder.steps(image, pyramid, -LENIENCE)
        eyes = eyes[: min(cap, count - found)]
        if index >= len(pyramids.backgrounds):
            # Keep only parts of the face. One of its size may be a neighbour, or the face itself.
            face = pyramids.eyes[index - len(pyramids.backgrounds)]
            eyes = eyes[eye_distance(eyes) < eye_distance(face) / 2]
        # Treated as the faces are, or a verifier would learn that masks and shadows make a face.
        for crop in FACE_PORTRAIT.cut(image[None], eyes)[0]:
            images[found] = (
                augment_harshly(crop, FACE_PORTRAIT.eyes, rng) if rng.random() < 0.25 else crop
            )
            found += 1
        if found == count:
            break
    if found == 0:
        raise ValueError("the negatives ran out: nothing in the backgrounds resembles a face")
    lookalikes = Portraits(FACE_PORTRAIT, images[:found])
    crop_tightly(lookalikes, rng)
    return lookalikes
