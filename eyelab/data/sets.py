"""Labelled images, each with the person that it shows."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path, PurePosixPath
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from eyelab.arrays import Bools, Floats, Image
from eyelab.images import read_image

# Roboflow calls each varied copy of a.jpg a_jpg.rf.HASH.jpg, and adds to that at every upload.
ROBOFLOW_COPY = re.compile(r"(.+?)(_[a-z0-9]{3,4})?(\.rf\.\w+|-rf-[a-z0-9]{20,}.*\.rf)\..+", re.I)


class ImageFiles(Sequence[Image]):
    """Images that are read when asked for, so that a large set takes no memory."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self.paths = list(paths)

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return ImageFiles(self.paths[index])
        return read_image(self.paths[index])

    def __repr__(self) -> str:
        return f"ImageFiles({len(self)} files)"


@dataclass(frozen=True, repr=False, eq=False)
class LabelledImages:
    """What every data set has. `len` counts its entries, `subset` picks some, and `+` joins two.

    `images` are grey. Split by `persons`, so that nobody is in two parts. Where the person is not
    known, the image's name stands there.
    """

    images: Sequence[Image]
    names: NDArray[np.str_]
    persons: NDArray[np.str_]

    def __len__(self) -> int:
        return len(self.images)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({len(self)} images of {len(set(self.persons))} people)"

    @property
    def is_named(self) -> Bools:
        """Whether each image's person is known."""
        return self.persons != self.names

    @property
    def has_eyes(self) -> Bools:
        """Whether each image shows an eye."""
        return np.ones(len(self), bool)

    @property
    def photos(self) -> NDArray[np.str_]:
        """The photo behind each image. This is its name, unless Roboflow has made copies of it."""
        paths = [PurePosixPath(name) for name in self.names]
        copies = [ROBOFLOW_COPY.fullmatch(path.name) for path in paths]
        stems = [copy[1] if copy else path.stem for copy, path in zip(copies, paths, strict=True)]
        return np.where(np.isin(stems, [copy[1] for copy in copies if copy]), stems, self.names)

    @property
    def groups(self) -> NDArray[np.str_]:
        """Each image's person or, if none is named, its photo. A split must keep these whole."""
        return np.where(self.is_named, self.persons, self.photos)

    def subset(self, which: ArrayLike | slice) -> Self:
        """The entries that a mask, a slice or a list of indices picks, with their labels."""
        indices = np.arange(len(self))[which]  # type: ignore[index]
        picked = {field.name: _pick(getattr(self, field.name), indices) for field in fields(self)}
        return replace(self, **picked)

    def __add__(self, other: Self) -> Self:
        joined = {
            field.name: _join(getattr(self, field.name), getattr(other, field.name))
            for field in fields(self)
        }
        return replace(self, **joined)


@dataclass(frozen=True, repr=False, eq=False)
class Faces(LabelledImages):
    """Photos with the eye centres of one face each: the locator's `X` and `y`."""

    eyes: Floats  # (n, 2, 2): the (x, y) of both eyes, the one on the image's left first
    box_sizes: Floats | None = None  # (n, 2): the labels' boxes in eye distances, if they had any


@dataclass(frozen=True, repr=False, eq=False)
class Frames(LabelledImages):
    """Frames with a box on each visible eye: the detector's `X` and `y`."""

    boxes: Sequence[Floats]  # for each frame, rows of (x0, y0, x1, y1), from left to right

    @property
    def has_eyes(self) -> Bools:
        return np.array([len(boxes) > 0 for boxes in self.boxes], bool)


def link_by_sharing(pairs: Iterable[tuple[str, str]]) -> Any:
    """A `DisjointSet` of the pairs' first items, in which two are linked if they share a second.

    Given (person, photo) pairs, it links the people who appear together.
    """
    from scipy.cluster.hierarchy import DisjointSet  # slow to import

    linked = DisjointSet()
    first_with: dict[str, str] = {}
    for item, shared in pairs:
        linked.add(item)
        linked.merge(first_with.setdefault(shared, item), item)
    return linked


def _pick(values: Any, indices: Iterable[int]) -> Any:
    if values is None:
        return None
    if isinstance(values, np.ndarray):
        return values[np.asarray(indices)]
    if isinstance(values, ImageFiles):
        return ImageFiles(values.paths[index] for index in indices)
    return [values[index] for index in indices]


def _join(first: Any, second: Any) -> Any:
    if first is None or second is None:
        return None
    if isinstance(first, np.ndarray):
        return np.concatenate([first, second])
    if isinstance(first, ImageFiles) and isinstance(second, ImageFiles):
        return ImageFiles(first.paths + second.paths)
    return [*first, *second]
