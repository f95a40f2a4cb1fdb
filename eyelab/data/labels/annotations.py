"""The table that every label format is read into, and how the user is told of its faults."""

import unicodedata
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Self

from eyelab.arrays import Floats, Size

MAX_LABEL_BYTES = 512 << 20
PROBLEMS_SHOWN = 20

Category = tuple[str, ...]  # a class's name, and then the name of its parent


class LabelError(ValueError):
    """Labels that cannot be used. `problems` has a line for each, naming its file and row."""

    def __init__(self, *problems: str) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        shown = "\n".join(self.problems[:PROBLEMS_SHOWN])
        more = len(self.problems) - PROBLEMS_SHOWN
        return f"{shown}\nand {more} more" if more > 0 else shown


class LabelWarning(UserWarning):
    """Something in the labels was ignored, merged or assumed."""


@dataclass(eq=False)
class Label:
    """One entry of a label file: a face's eye centres, or some boxes.

    Empty `eyes` or `boxes` mark an image without eyes. The readers fill in `file` and what follows.
    """

    image: str  # its name, as the label file gives it
    eyes: Floats | None = None  # the (x, y) of up to two eyes, in pixels
    boxes: Floats | None = None  # rows of (x0, y0, x1, y1)
    person: str = ""
    notes: dict[str, str] = field(default_factory=dict)  # other columns or attributes, by heading
    file: Path = Path()
    position: str = ""  # in that file, such as "row 7"
    size: Size | None = None  # of the image that was labelled, if the file gives it
    category: Category = ()
    is_eye: bool = True  # False if its class is something else
    is_hidden: bool = False  # whether the file marks an eye as covered, or as cut off
    is_guess: bool = False  # whether it is the output of `eyelab locate`

    @property
    def has_coordinates(self) -> bool:
        return any(shapes is not None and len(shapes) for shapes in (self.eyes, self.boxes))

    @property
    def where(self) -> str:
        """The file and the position in it, for a message."""
        return f"{self.file}, {self.position}"


class Table(NamedTuple):
    """A file's labels, and what its format says about them where the user says nothing."""

    rows: list[Label]
    roles: Mapping[str, str] = {}  # "skip" or "note", by the `key` of a note's heading
    eye_classes: Sequence[str] = ()
    is_ours: bool = False  # whether `write_csv` wrote it


def fold(name: str) -> str:
    """Case-fold `name` and normalise its accents, so that differently typed names compare equal."""
    return unicodedata.normalize("NFC", name).casefold()


class Problems(list[str]):
    """Collects a line for each bad entry, and raises them all at the end of its `with` block."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        if self and error_type is None:
            raise LabelError(*self)

    @contextmanager
    def at(self, file: Path, position: str) -> Iterator[None]:
        """Catch the error that the entry at `position` raises, and go on."""
        try:
            yield
        except LabelError as error:
            self.extend(error.problems)
        except KeyError as error:
            self.append(f"{file}, {position}: it has no {error}")
        except (OSError, ValueError, TypeError, AttributeError, IndexError, OverflowError) as error:
            self.append(f"{file}, {position}: {error}")


def read_label_file(path: Path) -> bytes:
    """The content of a label file, unless it is empty or past the limit."""
    if path.stat().st_size == 0:
        raise LabelError(f"{path} is empty")
    if path.stat().st_size > MAX_LABEL_BYTES:
        raise LabelError(f"{path} is past the limit of {MAX_LABEL_BYTES >> 20} MB for a label file")
    return path.read_bytes()


def remark(where: Path | str, message: str) -> None:
    """Warn the user, with a `LabelWarning`, of what a reader has ignored, merged or assumed."""
    warnings.warn(f"{where}: {message}", LabelWarning, stacklevel=2)


def remark_on(cases: Sequence[str], where: Path, message: str) -> None:
    """If there are any `cases`, warn with their number and the first few."""
    if cases:
        remark(where, f"{message}: {len(cases)} ({abridge(cases)})")


def abridge(items: Sequence[str], most: int = 3, separator: str = ", ") -> str:
    """The first few of `items`, for a message."""
    more = f" and {len(items) - most} more" if len(items) > most else ""
    return separator.join(items[:most]) + more
