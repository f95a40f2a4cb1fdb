"""The strips that every detector in Tang et al.'s experiments learns from, and is scored on."""

from functools import cache

from training_data import mixed_faces, validation_faces

from eyelab.data import Frames, load_faces, make_strips

FRAME = (80, 44)  # the paper's working size


@cache
def training_strips() -> Frames:
    return make_strips(mixed_faces(muct=1, cuhk=1), 4, size=FRAME, augmented=True)


@cache
def validation_strips() -> Frames:
    return make_strips(validation_faces())


@cache
def bioid_strips() -> Frames:
    return make_strips(load_faces("test", "bioid"), 2)


@cache
def infrared_strips() -> Frames:
    return make_strips(load_faces("test", "nir"), 8)
