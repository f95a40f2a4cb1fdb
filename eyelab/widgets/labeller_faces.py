"""The faces of one photo in the labeller: which one a click belongs to, and what each is called."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from scipy.optimize import linear_sum_assignment

from eyelab.arrays import Floats, Size
from eyelab.data import Label
from eyelab.geometry import eye_distance

# A point this near a mark, in eye distances, is on the same eye. Even cheek to cheek, the
# neighbour's eye is more than one eye distance away.
SAME_EYE_RADIUS = 0.6
MIN_EYE_DISTANCE = 2  # pixels between the two marks
MIDDLE = np.array([0.5, 0.5])


def tidy_marks(eyes: Floats, selected: int, size: Size) -> tuple[Floats, int]:
    """`eyes` inside the image and from left to right, and the new number of the `selected` one."""
    eyes = np.clip(eyes, 0, np.subtract(size, 1)).round(2)
    if len(eyes) == 2 and eye_distance(eyes) < MIN_EYE_DISTANCE:
        raise ValueError("both marks would be on the same spot.")
    if len(eyes) == 2 and eyes[0, 0] > eyes[1, 0]:
        return eyes[::-1], 1 - selected
    return eyes, selected


@dataclass(frozen=True, eq=False)
class MarkedFace:
    """Up to two marks and a name. Without a `row` in the label file, it is not saved."""

    eyes: Floats = field(default_factory=lambda: np.empty((0, 2)))
    person: str | None = None  # None until a name is typed or saved
    row: Label | None = None
    is_rough: bool = False  # the model is unsure of this guess

    @classmethod
    def from_row(cls, row: Label) -> Self:
        return cls(np.array(row.eyes, float).reshape(-1, 2), row.person, row)

    @property
    def is_blank(self) -> bool:
        return not (len(self.eyes) or self.person or self.row)

    def distance_to(self, point: Floats) -> float:
        """How far `point` is from the nearer mark. Infinite if it is on neither of two eyes."""
        if len(self.eyes) < 2:
            return np.inf
        distance = float(np.linalg.norm(self.eyes - point, axis=1).min())
        return distance if distance <= SAME_EYE_RADIUS * eye_distance(self.eyes) else np.inf

    def overlaps(self, other: "MarkedFace") -> bool:
        """Whether a mark of either face is on an eye of the other."""
        distances = [*map(self.distance_to, other.eyes), *map(other.distance_to, self.eyes)]
        return bool(np.isfinite(distances).any())

    def position(self, size: Size) -> Floats:
        """Where the face is, in fractions of the image's width and height."""
        return self.eyes.mean(axis=0) / size if len(self.eyes) else MIDDLE


@dataclass(frozen=True, eq=False)
class Photo:
    """A photo's faces: always at least one. Each change makes a copy, so undoing is easy."""

    faces: tuple[MarkedFace, ...]
    guesses: tuple[MarkedFace, ...]  # all that the model found, less those that the user removed
    current: int = 0

    @classmethod
    def from_rows(cls, rows: Sequence[Label], guesses: Sequence[MarkedFace]) -> Self:
        """The saved faces, and then the guesses at other faces."""
        faces = [MarkedFace.from_row(row) for row in rows]
        if not rows or any(len(face.eyes) for face in faces):  # it is not saved as "no eyes"
            faces += [guess for guess in guesses if not any(map(guess.overlaps, faces))]
        return cls(tuple(faces) or (MarkedFace(),), tuple(guesses))

    @property
    def face(self) -> MarkedFace:
        return self.faces[self.current]

    @property
    def rows(self) -> list[Label]:
        return [face.row for face in self.faces if face.row]

    @property
    def unsaved(self) -> list[int]:
        return [number for number, face in enumerate(self.faces) if not face.row]

    def with_face(self, face: MarkedFace) -> Self:
        """A copy with `face` in place of the current one."""
        faces = (*self.faces[: self.current], face, *self.faces[self.current + 1 :])
        return replace(self, faces=faces)

    def with_new_face(self) -> Self:
        return replace(self, faces=(*self.faces, MarkedFace()), current=len(self.faces))

    def without_face(self) -> Self:
        """A copy without the current face, or the guess that it came from."""
        others = tuple(face for face in self.faces if face is not self.face)
        faces = others or (MarkedFace(person=self.face.person),)
        guesses = tuple(guess for guess in self.guesses if not guess.overlaps(self.face))
        return type(self)(faces, guesses, min(self.current, len(faces) - 1))

    def with_face_at(self, point: Floats) -> Self:
        """A copy whose current face is the one that a click at `point` is meant for.

        That is the face with a mark there, or else the one that lacks an eye, or else a new one.
        """
        nearest = min(self.faces, key=lambda face: face.distance_to(point))
        if np.isinf(nearest.distance_to(point)):
            return self if len(self.face.eyes) < 2 else self.with_new_face()
        photo = self.without_face() if self.face.is_blank else self
        return replace(photo, current=photo.faces.index(nearest))

    def with_nearest_face(self, point: Floats, size: Size) -> Self:
        distances = [np.linalg.norm(face.position(size) - point / size) for face in self.faces]
        return replace(self, current=int(np.argmin(distances)))

    def joins_two_people(self, eyes: Floats) -> bool:
        """Whether one of two `eyes` is on a known face, and the other is not."""
        for known in (*self.faces, *self.guesses):
            first, second = (np.isfinite(known.distance_to(eye)) for eye in eyes)
            if first != second:
                return True
        return False

    def people(self, size: Size) -> dict[str, Floats] | None:
        """Where each named person is. None if no face has been given a name or saved without."""
        if not any(face.person or (face.person == "" and len(face.eyes)) for face in self.faces):
            return None
        return {face.person: face.position(size) for face in self.faces if face.person}

    def names(self, offered: Mapping[str, Floats], size: Size) -> list[str]:
        """Each face's name. An `offered` name goes to the unnamed face nearest to its position."""
        names = [face.person or "" for face in self.faces]
        unnamed = [number for number, face in enumerate(self.faces) if face.person is None]
        free = [name for name in offered if name not in names]
        if unnamed and free:
            here = np.array([self.faces[number].position(size) for number in unnamed])
            distances = np.linalg.norm(here[:, None] - [offered[name] for name in free], axis=2)
            # A face without marks has no position, so it gets only a name that is left over.
            distances[[not len(self.faces[number].eyes) for number in unnamed]] = 2
            for face, name in zip(*linear_sum_assignment(distances), strict=True):
                names[unnamed[face]] = free[name]
        return names
