"""The strips that every detector in Tang et al.'s experiments learns from, and is scored on."""

from functools import cache

from training_data import training_faces, validation_faces

from eyelab.data import Frames, load_faces, make_strips

FRAME = (80, 44)  # the paper's working size


@cache
def training_strips() -> Frames:
    muct, cuhk = training_faces()
    return make_strips(muct + cuhk, 4, size=FRAME, augmented=True)


@cache
def validation_strips() -> Frames:
    return make_strips(validation_faces())


@cache
def bioid_strips() -> Frames:
    return make_strips(load_faces("test", "bioid"), 2)
