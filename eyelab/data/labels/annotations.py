"""What every label format is read into, and the pairing of labels with their image files."""

import os
import re
import unicodedata
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from eyelab.arrays import Floats, Size
from eyelab.images import IMAGE_SUFFIXES, list_files

MAX_LABEL_BYTES = 512 << 20
PROBLEMS_SHOWN = 20
# Label Studio puts this before an upload's name. Eight plain digits are more likely a date.
UPLOAD_PREFIX = re.compile(r"(?<![^/])(?!\d{8})[0-9a-f]{8}(-|__)(?=[^/]+$)")

Parts = tuple[str, ...]  # of a path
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


@dataclass(frozen=True, eq=False)
class Label:
    """One entry of a label file: a face's eye centres, or some boxes.

    Empty `eyes` or `boxes` mark an image without eyes. The readers fill in the other fields.

    Parameters
    ----------
    image : str
        The image's name, as the label file gives it.
    eyes : array of shape (k, 2), optional
        The (x, y) of up to two eyes, in pixels.
    boxes : array of shape (k, 4), optional
        Boxes on eyes, as (x0, y0, x1, y1).
    person : str
        Who is shown, or "" if that is not known.
    notes : dict
        A CSV's other columns, or another format's attributes, by heading.
    file, position : Path, str
        The label file, and where the entry is in it, such as "row 7".
    size : (width, height), optional
        The size of the image that was labelled, if the file gives it.
    category : tuple of str
        Its class and then that class's parent, in a file that has classes.
    is_eye : bool
        False if its class is something else.
    is_hidden : bool
        Whether the file marks an eye as covered, or as cut off by the image's edge.
    is_guess : bool
        Whether it is the output of `eyelab locate`.

    Examples
    --------
    >>> Label("ada/1.png", eyes=[(60, 50), (140, 50)], person="Ada").person
    'Ada'
    """

    image: str
    eyes: Floats | None = None
    boxes: Floats | None = None
    person: str = ""
    notes: Mapping[str, str] = field(default_factory=dict)
    file: Path = Path()
    position: str = ""
    size: Size | None = None
    category: Category = ()
    is_eye: bool = True
    is_hidden: bool = False
    is_guess: bool = False

    @property
    def has_coordinates(self) -> bool:
        return any(shapes is not None and len(shapes) for shapes in (self.eyes, self.boxes))

    @property
    def where(self) -> str:
        """The file and the position in it, for a message."""
        return f"{self.file}, {self.position}"


class ImageFinder:
    """Finds the image that a label names, though it was moved, converted or typed in capitals.

    Names start at the label file's folder, at `root`, or else at the format's `usual` folder.
    """

    def __init__(self, root: Path, usual: str = "") -> None:
        self.root, self._usual = root, usual
        self._spellings: dict[Path, dict[str, str]] = {}
        self._stored_folders: dict[tuple[Path, str], list[Path]] = {}

    def candidates(self, name: str, beside: Path) -> list[Path]:
        """The files that fit `name` best, for a label file in the folder `beside`."""
        typed = name.replace("\\", "/")
        if found := self._matching_files(typed, beside):
            return found
        # Label Studio names an image by its address: /data/local-files/?d=photos/a%20b.jpg
        path = unquote(typed.rpartition("?d=")[2])
        return self._matching_files(path, beside) or self._matching_files(
            UPLOAD_PREFIX.sub("", path), beside
        )

    def _matching_files(self, typed: str, beside: Path) -> list[Path]:
        """The file at exactly the path `typed`, or else those whose paths end most like it."""
        start = typed.rfind("/") + 1
        for folder in self._folders_to_try(beside, typed[:start]):
            # Path.is_file() is slower, and would raise on a name that is too long.
            if os.path.isfile(f"{folder}/{typed[start:]}"):  # noqa: PTH113
                return [self._as_stored(folder, typed[start:])]
        exact = beside / typed
        *folders, last = PurePosixPath(fold(typed)).parts or ("",)
        found = self._longest_match((*folders, _stem(last)))
        # Of several, those with the same extension win, and then those in the same folder.
        paths = [path for path in found if fold(path.name) == last] or found
        return [path for path in paths if path.parent == exact.parent] or paths

    def pair(self, labels: Iterable[Label]) -> tuple[list[tuple[Label, Path]], list[str]]:
        """Each label with its image, and a line for each label that has no image of its own."""
        pairs, problems = [], []
        owners: dict[Path, Label] = {}
        searched: dict[tuple[Path, str], list[Path]] = {}
        parent_of = cache(lambda file: file.parent)
        for label in labels:
            if (found := searched.get((label.file, label.image))) is None:
                found = self.candidates(label.image, parent_of(label.file))
                searched[label.file, label.image] = found
            if not found:
                problems.append(f"{label.where}: there is no image {label.image!r} in {self.root}")
            elif len(found) > 1:
                problems.append(f"{label.where}: {label.image!r} may be {found[0]} or {found[1]}")
            elif not _same_image(owner := owners.setdefault(found[0], label), label):
                problems.append(
                    f"{label.where}: {label.image!r} leads to {found[0]}, "
                    f"as does {owner.image!r} in {owner.where}"
                )
            else:
                pairs.append((label, found[0]))
        return pairs, problems

    def _folders_to_try(self, beside: Path, typed: str) -> list[Path]:
        """Where the folder `typed` may be, in the order in which to try."""
        if (beside, typed) not in self._stored_folders:
            starts = [beside] if beside.is_relative_to(self.root) else []
            if not Path(typed).anchor:  # an old absolute path must not lead away from the root
                # Labels in Annotations/day1/ are first of all those of JPEGImages/day1/.
                below = beside.relative_to(self.root).parts[1:] if starts else ()
                usual = self.root / self._usual
                starts += [self.root, usual.joinpath(*below), usual] if self._usual else [self.root]
            folders = [start / typed for start in dict.fromkeys(starts)]
            present = filter(os.path.isdir, folders)
            self._stored_folders[beside, typed] = list(map(self._stored_folder, present))
        return self._stored_folders[beside, typed]

    def _stored_folder(self, folder: Path) -> Path:
        if self.root not in folder.parents:
            return folder
        return self._as_stored(self._stored_folder(folder.parent), folder.name)

    def _as_stored(self, folder: Path, name: str) -> Path:
        """`name` as `folder` spells it. Windows and macOS would open it in any letter case."""
        if folder not in self._spellings:
            names = os.listdir(folder)  # noqa: PTH208 (making a Path of each is slow)
            self._spellings[folder] = {fold(n): n for n in names} | {n: n for n in names}
        spellings = self._spellings[folder]
        return folder / (spellings.get(name) or spellings.get(fold(name), name))

    def _longest_match(self, typed: Parts) -> list[Path]:
        """The images whose path ends in `typed`; or else those whose whole path ends `typed`."""
        if typed in self._by_ending:
            return self._by_ending[typed]
        for start in range(1, len(typed)):
            if typed[start - 1 : -1] in self._folders:  # its folder exists, so it was deleted
                break
            found = self._by_ending.get(typed[start:], [])
            if whole := [path for path in found if self._parts[path] == typed[start:]]:
                return whole
        return []

    @cached_property
    def _parts(self) -> dict[Path, Parts]:
        """Each image's folders below the root, and its name without the extension."""
        depth = len(self.root.parts)
        return {
            path: (*map(fold, path.parts[depth:-1]), _stem(fold(path.name)))
            for path in list_files(self.root, IMAGE_SUFFIXES)
        }

    @cached_property
    def _folders(self) -> set[Parts]:
        return {parts[:-1] for parts in self._parts.values()}

    @cached_property
    def _by_ending(self) -> dict[Parts, list[Path]]:
        index = defaultdict(list)
        for path, parts in self._parts.items():
            for start in range(len(parts)):
                index[parts[start:]].append(path)
        return index


def fold(name: str) -> str:
    """Case-fold `name` and normalise its accents, so that differently typed names compare equal."""
    return unicodedata.normalize("NFC", name).casefold()


@contextmanager
def collecting_problems(problems: list[str], path: Path, position: str) -> Iterator[None]:
    """Catch the error that a malformed entry raises, and add a line about it to `problems`."""
    try:
        yield
    except KeyError as error:
        problems.append(f"{path}, {position}: it has no {error}")
    except (ValueError, TypeError, AttributeError, IndexError, OverflowError) as error:
        problems.append(f"{path}, {position}: {error}")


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


def _stem(name: str) -> str:
    stem, _, ending = name.rpartition(".")
    return stem if f".{ending}" in IMAGE_SUFFIXES else name


def _same_image(first: Label, second: Label) -> bool:
    return first is second or (first.file, fold(first.image)) == (second.file, fold(second.image))
