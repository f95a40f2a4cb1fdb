"""MUCT's people that no model trained on, and what each photo's name says about it."""

from dataclasses import replace
from functools import cache

import numpy as np
from numpy.typing import NDArray

from eyelab.data import Faces, load_faces

CAMERAS = {
    "a": "frontal",
    "b": "to one side",
    "c": "further to that side",
    "d": "from above",
    "e": "from below",
}
# Each trait's place in a name such as i000qa-fn, and the meaning of the letters there.
TRAITS = {
    "spectacles": (8, {"n": "no spectacles", "g": "spectacles"}),
    "sex": (7, {"f": "female", "m": "male"}),
    "camera": (5, CAMERAS),
    "lighting": (4, {letter: letter for letter in "qrstuvwxyz"}),
}


@cache
def unseen_muct() -> Faces:
    """The validation and the test people: either alone is too few to split into groups."""
    faces = load_faces("validation", "muct") + load_faces("test", "muct")
    return replace(faces, images=list(faces.images))


def trait(faces: Faces, name: str) -> NDArray[np.str_]:
    """Each photo's group, or "" where its name does not say."""
    place, meanings = TRAITS[name]
    return np.array([meanings.get(photo[place], "") for photo in faces.names])


def trait_groups(faces: Faces, name: str) -> dict[str, NDArray[np.bool_]]:
    """A mask of the photos in each group that has any."""
    masks = {group: trait(faces, name) == group for group in TRAITS[name][1].values()}
    return {group: mask for group, mask in masks.items() if mask.any()}
