"""Converting a locator's arrays from each version of the model format to the next."""

import hashlib

import numpy as np

from eyelab.estimator import MODELS
from eyelab.storage import Arrays, component, nest, numbered, read_model

# The face finders that eyelab shipped with versions 1 and 2, by a hash of their first weights.
SHIPPED_FINDERS = {"9019b5da6d957b91", "3d9380709c6a8e27", "1abb49781146287d"}


def from_version_1(arrays: Arrays) -> Arrays:
    """Give each network the crop and the weights that version 1 kept in its code.

    The network for the eyes' state is new, so it is the shipped one.
    """
    # The verifiers' noise floor was 4. A lower one does the work of the old stretch of dark photos.
    old = component("face_finder", arrays)
    screen = _with_crop(component("screen", old), (14, 14), (3.5, 4.5), 6, 0, 1.25)
    judge = _with_crop(component("judge", old), (38, 38), (11.5, 13.5), 14, 3, 1.25)
    finder = {
        **{key: old[key] for key in old if key.startswith(("quick/", "thorough/"))},
        **nest("judges/0", {**screen, "weights": np.array([0, 1, 0, 2.0])}),
        **nest("judges/1", {**judge, "weights": np.array([0.88, 0.83, -1.5, -3.5])}),
    }
    refiner = _with_crop(component("refiner", arrays), (32, 24), (15.5, 11.5), 45, 2, 4.0)
    return {
        **{key: arrays[key] for key in arrays if not key.startswith(("face_finder/", "refiner/"))},
        **nest("face_finder", finder),
        **nest("refiner", refiner),
        **nest("eye_state", _shipped("eye_state")),
    }


def from_version_2(arrays: Arrays) -> Arrays:
    """Replace a face finder that eyelab shipped with today's. A user's own is only renamed.

    Its "thorough" cascade, which served for a second scan, is left out.
    """
    old = component("face_finder", arrays)
    digest = hashlib.sha256(old["judges/0/network/0/levels"].tobytes()).hexdigest()
    if digest[:16] in SHIPPED_FINDERS:
        finder = dict(_shipped("face_finder"))
    else:
        screen, *verifiers = numbered(component("judges", old))
        finder = {
            **nest("proposer/cascade", component("quick", old)),
            **nest("proposer/screen", screen),
        }
        for number, verifier in enumerate(verifiers):
            finder |= nest(f"verifiers/{number}", verifier)
    others = {key: arrays[key] for key in arrays if not key.startswith("face_finder/")}
    return {**others, **nest("face_finder", finder)}


def _shipped(name: str) -> Arrays:
    return component(name, read_model(MODELS / "locator.npz", "EyeLocator").arrays)


def _with_crop(network: Arrays, *crop: object) -> Arrays:
    names = ("size", "left_eye", "distance", "cell", "noise_floor", "both")
    fields = zip(names, map(np.array, (*crop, False)), strict=True)
    return {**nest("network", network), **dict(fields)}
