"""Finding the image that a label names, though it was moved, converted or typed in capitals."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from eyelab.data.labels.annotations import Label, Problems, fold
from eyelab.images import IMAGE_SUFFIXES, list_files

# Label Studio puts this before an upload's name. Eight plain digits are more likely a date.
UPLOAD_PREFIX = re.compile(r"(?<![^/])(?!\d{8})[0-9a-f]{8}(-|__)(?=[^/]+$)")

Parts = tuple[str, ...]  # of a path below the root, case-folded and without its extension


class ImageFinder:
    """Names start at the label file's folder, at `root`, or else at the format's `usual` folder."""

    def __init__(self, root: Path, usual: str = "") -> None:
        self.root, self._usual = root, usual
        self._folders_to_try, self._spellings = cache(self._existing_folders), cache(_spellings)

    def pair(self, labels: Iterable[Label], problems: Problems) -> Iterator[tuple[Label, Path]]:
        """Each label with its image. A label that has no image of its own is a problem."""
        owners: dict[Path, Label] = {}
        search = cache(lambda name, file: self.candidates(name, file.parent))
        for label in labels:
            name, found = label.image, search(label.image, label.file)
            if not found:
                problems.append(f"{label.where}: there is no image {name!r} in {self.root}")
            elif len(found) > 1:
                problems.append(f"{label.where}: {name!r} may be {found[0]} or {found[1]}")
            elif _same_image(owner := owners.setdefault(found[0], label), label):
                yield label, found[0]
            else:
                other = f"{owner.image!r} in {owner.where}"
                problems.append(f"{label.where}: {name!r} leads to {found[0]}, as does {other}")

    def candidates(self, name: str, beside: Path) -> list[Path]:
        """The files that fit `name` best, for a label file in the folder `beside`."""
        typed = name.replace("\\", "/")
        if found := self._matches(typed, beside):
            return found
        # Label Studio names an image by its address: /data/local-files/?d=photos/a%20b.jpg
        path = unquote(typed.rpartition("?d=")[2])
        return self._matches(path, beside) or self._matches(UPLOAD_PREFIX.sub("", path), beside)

    def _matches(self, typed: str, beside: Path) -> list[Path]:
        """The file at exactly the path `typed`, or else those whose paths end most like it."""
        folder, slash, name = typed.rpartition("/")
        for existing in self._folders_to_try(beside, folder + slash):
            # Path.is_file() is slower, and would raise on a name that is too long.
            if os.path.isfile(f"{existing}/{name}"):  # noqa: PTH113
                return [self._as_stored(existing, name)]
        found = self._longest_match(_parts(typed))
        # Of several, those with the same extension win, and then those in the same folder.
        found = [path for path in found if fold(path.name) == fold(name)] or found
        return [path for path in found if path.parent == (beside / typed).parent] or found

    def _existing_folders(self, beside: Path, typed: str) -> list[Path]:
        """Where the folder `typed` may be, in the order in which to try."""
        starts = [beside] if beside.is_relative_to(self.root) else []
        if not Path(typed).anchor:  # an old absolute path must not lead away from the root
            # Labels in Annotations/day1/ are first of all those of JPEGImages/day1/.
            below = beside.relative_to(self.root).parts[1:] if starts else ()
            usual = self.root / self._usual
            starts += [self.root, usual.joinpath(*below), usual] if self._usual else [self.root]
        folders = filter(os.path.isdir, (start / typed for start in dict.fromkeys(starts)))
        return list(map(self._stored_folder, folders))

    def _stored_folder(self, folder: Path) -> Path:
        if self.root not in folder.parents:
            return folder
        return self._as_stored(self._stored_folder(folder.parent), folder.name)

    def _as_stored(self, folder: Path, name: str) -> Path:
        """`name` as `folder` spells it. Windows and macOS would open it in any letter case."""
        spellings = self._spellings(folder)
        return folder / (spellings.get(name) or spellings.get(fold(name), name))

    def _longest_match(self, typed: Parts) -> list[Path]:
        """The images whose path ends in `typed`; or else those whose whole path ends `typed`."""
        by_ending, folders = self._index
        if typed in by_ending:
            return by_ending[typed]
        for start in range(1, len(typed)):
            if typed[start - 1 : -1] in folders:  # its folder exists, so the image was deleted
                break
            depth = len(self.root.parts) + len(typed) - start
            if whole := [p for p in by_ending.get(typed[start:], []) if len(p.parts) == depth]:
                return whole
        return []

    @cached_property
    def _index(self) -> tuple[dict[Parts, list[Path]], set[Parts]]:
        """The images below the root, by every ending of their path, and the folders of them."""
        by_ending, folders = defaultdict(list), set()
        for path in list_files(self.root, IMAGE_SUFFIXES):
            parts = _parts("/".join(path.parts[len(self.root.parts) :]))
            folders.add(parts[:-1])
            for start in range(len(parts)):
                by_ending[parts[start:]].append(path)
        return by_ending, folders


def _parts(path: str) -> Parts:
    *folders, name = PurePosixPath(fold(path)).parts or ("",)
    stem, _, ending = name.rpartition(".")
    return *folders, stem if f".{ending}" in IMAGE_SUFFIXES else name


def _spellings(folder: Path) -> dict[str, str]:
    names = os.listdir(folder)  # noqa: PTH208 (making a Path of each is slow)
    return {fold(name): name for name in names} | {name: name for name in names}


def _same_image(first: Label, second: Label) -> bool:
    return first is second or (first.file, fold(first.image)) == (second.file, fold(second.image))
