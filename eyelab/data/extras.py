"""Two public sets without eye centres: photos that hold no face, and open and closed eyes."""

import re
from dataclasses import dataclass

import numpy as np

from eyelab.arrays import Bools
from eyelab.data.sets import ImageFiles, LabelledImages
from eyelab.data.splits import part_of, set_folder
from eyelab.images import IMAGE_SUFFIXES, list_files

CROP_WIDTHS = {"cew": 0.52, "mrl": 0.8}  # in eye distances, judged by eye


@dataclass(frozen=True, repr=False, eq=False)
class EyeCrops(LabelledImages):
    """Square crops of one eye each."""

    is_open: Bools


def load_faceless(part: str | None = None) -> ImageFiles:
    """Photos of landscapes, animals and things: all, or the "train" or the "validation" half."""
    photos = ImageFiles(sorted(list_files(set_folder("no-faces"), IMAGE_SUFFIXES)))
    return photos if part is None else photos[("train", "validation").index(part) :: 2]


def load_eye_crops(part: str, name: str) -> EyeCrops:
    """The "train", "validation" or "test" people of "cew" or "mrl"."""
    with np.load(set_folder("eye-state") / f"{name}.npz") as stored:
        names = stored["name" if name == "cew" else "person"].astype(str)
        # CEW names an open eye's person, as in Ada_Byron_0001_L, and a closed eye's photo.
        persons = np.array([re.sub(r"(\.jpg_face)?_\d+_[LR]$", "", each) for each in names])
        crops = EyeCrops(stored["images"], names, persons, stored["is_open"])  # type: ignore[arg-type]
    return crops.subset([part_of(name, f"{name}-{person}") == part for person in persons])
