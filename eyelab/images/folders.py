"""Finding the files in a folder."""

import os
import warnings
from collections.abc import Callable, Iterable
from pathlib import Path

from eyelab.images.files import IMAGE_SUFFIXES
from eyelab.images.limits import ImageError


class UnreadableFolderWarning(UserWarning):
    """A subfolder could not be opened, so the files in it were left out."""


def find_images(paths: str | Path | Iterable[str | Path]) -> list[Path]:
    """The files among `paths`, and the images in and below its folders, each once.

    Paths keep their order, and each folder's images are sorted by name.
    Hidden files are left out, and so is a subfolder that cannot be opened, which a warning names.
    A path that is not a folder is passed on unchecked, for `read_image` to check.
    """
    found: dict[str, Path] = {}
    for path in map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths):
        # Unlike Path.is_dir, this does not raise for a file that we may not look at.
        files = list_files(path, IMAGE_SUFFIXES) if os.path.isdir(path) else [path]  # noqa: PTH112
        if not files:
            raise ImageError(f"{path} is a folder with no images in it")
        for file in files:
            found.setdefault(os.path.abspath(file), file)  # noqa: PTH100 (resolve() is slow)
    return list(found.values())


def _warn(message: str) -> None:
    warnings.warn(message, UnreadableFolderWarning, stacklevel=1)


def list_files(
    folder: Path, suffixes: Iterable[str] = ("",), report: Callable[[str], None] = _warn
) -> list[Path]:
    """The files in and below `folder` that end in one of `suffixes`, sorted; no hidden ones.

    `report` is given a message for each subfolder or link that cannot be opened.
    """
    endings, files = tuple(suffixes), []
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if entry.name.startswith((".", "__MACOSX")):
            continue
        path = folder / entry.name
        try:
            if entry.is_dir():
                if not (entry.is_symlink() and _is_a_loop(path)):
                    files += list_files(path, endings, report)
                continue
            if entry.is_symlink() and not path.suffix:
                entry.stat()  # raises for a link to a folder on a drive that is not there
            if entry.name.lower().endswith(endings):
                files.append(path)
        except OSError as error:
            report(f"{path} cannot be opened, so it is left out: {error.strerror}")
    return files


def _is_a_loop(link: Path) -> bool:
    """Whether following `link` leads to a folder that holds it."""
    return any(parent.resolve().is_relative_to(link.resolve()) for parent in link.parents)
