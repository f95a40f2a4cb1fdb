"""What the camera draws, from whatever a student's function returns."""

from dataclasses import dataclass, field
from typing import Any

import matplotlib
import numpy as np
from numpy.typing import NDArray

from eyelab.cascade.face import Face
from eyelab.plots.captions import counted, encode
from eyelab.plots.style import MAP_COLOURS

PICTURE_SIDE = 240  # pixels
MOST_MARKS = 5000  # of each kind; more would only stall the browser
KINDS = "faces, boxes of shape (n, 4), points of shape (..., 2), a picture, text or None"


@dataclass
class Marks:
    """The things to draw for one frame, in its pixels."""

    boxes: list[list[float]] = field(default_factory=list)
    points: list[list[float]] = field(default_factory=list)
    hidden_points: list[list[float]] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)
    pictures: list[bytes] = field(default_factory=list)  # as JPEG

    @classmethod
    def of(cls, answer: Any) -> "Marks":
        marks = cls()
        marks._add(answer)
        if max(len(marks.boxes), len(marks.points)) > MOST_MARKS:
            raise ValueError(f"the camera draws at most {MOST_MARKS} boxes or points in a frame")
        return marks

    def as_message(self) -> dict[str, Any]:
        shapes = {"boxes": self.boxes, "points": self.points, "hidden": self.hidden_points}
        marked = f"{counted(len(self.boxes), 'box')} and {counted(len(self.points), 'point')}"
        description = f"The camera's picture, with {marked}."
        return shapes | {"text": " ".join(self.texts)[:500], "description": description}

    def _add(self, answer: Any) -> None:
        """Add the marks for `answer`, which may hold several answers."""
        if isinstance(answer, Face):
            self.boxes += _finite_rows(answer.box, 4)
            self.points += _finite_rows(answer.eyes[answer.visible], 2)
            self.hidden_points += _finite_rows(answer.eyes[~answer.visible], 2)
        elif isinstance(answer, str | int | float | np.number | np.bool_):
            self.texts.append(f"{answer:.4g}" if isinstance(answer, float) else str(answer))
        elif isinstance(answer, tuple | list) and not _is_numbers(answer):
            for part in answer:
                self._add(part)
        elif answer is not None:
            self._add_array(np.asarray(answer), type(answer).__name__)

    def _add_array(self, array: NDArray[Any], kind: str) -> None:
        """Take `array` for points, boxes or a picture, according to its shape."""
        if array.dtype.kind not in "biuf" or array.ndim == 0:
            raise TypeError(f"the camera cannot draw a {kind}. Return {KINDS}")
        if array.size == 0:
            return
        if array.shape[-1] == 2:
            self.points += _finite_rows(array, 2)
        elif array.shape[-1] == 4 and array.ndim <= 2:
            self.boxes += _finite_rows(array, 4)
        elif array.ndim == 2 or array.shape[2:] == (3,):
            self.pictures.append(_as_jpeg(array))
        else:
            raise TypeError(
                f"the camera cannot draw an array of shape {array.shape}. Return {KINDS}"
            )


def _is_numbers(items: tuple[Any, ...] | list[Any]) -> bool:
    """Whether `items` is an array written as lists, and not several answers."""
    if all(isinstance(item, int | float | np.number) for item in items):
        return True
    rows = all(isinstance(item, tuple | list) and _is_numbers(item) for item in items)
    return rows and len({np.shape(item) for item in items}) == 1


def _finite_rows(array: NDArray[Any], width: int) -> list[list[float]]:
    """The rows of `array` without NaN, which means "not found" and which JSON cannot hold."""
    rows = array.reshape(-1, width).astype(float)
    return rows[np.isfinite(rows).all(axis=1)].tolist()


def _as_jpeg(array: NDArray[Any]) -> bytes:
    """A small JPEG of an image, or of a map in the course's colours."""
    step = max(1, max(array.shape[:2]) // PICTURE_SIDE)
    pixels = array[::step, ::step]
    if pixels.dtype != np.uint8:
        values = np.nan_to_num(pixels.astype(np.float32), posinf=1, neginf=0)
        values = (values / max(1, values.max())).clip(0, 1)
        if values.ndim == 2:
            values = matplotlib.colormaps[MAP_COLOURS](values)[..., :3]
        pixels = (255 * values).astype(np.uint8)
    return encode(pixels, "jpeg")
