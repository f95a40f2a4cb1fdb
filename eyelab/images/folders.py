"""Finding the files in a folder."""

import os
from collections.abc import Iterable
from pathlib import Path

from eyelab.images.files import IMAGE_SUFFIXES
from eyelab.images.grey import ImageError


def find_images(paths: str | Path | Iterable[str | Path]) -> list[Path]:
    """The files among `paths`, and the images in and below its folders, each once.

    A path that is no folder is passed on unchecked, for `read_image` to judge.
    """
    found: dict[str, Path] = {}
    for path in map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths):
        files = list_files(path, IMAGE_SUFFIXES) if path.is_dir() else [path]
        if not files:
            raise ImageError(f"{path} is a folder with no images in it")
        for file in files:
            found.setdefault(os.path.abspath(file), file)  # noqa: PTH100 (resolve() is slow)
    return list(found.values())


def list_files(folder: Path, suffixes: Iterable[str]) -> list[Path]:
    """The files in and below `folder` that end in one of `suffixes`, sorted; no hidden ones."""
    endings, files = tuple(suffixes), []
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if entry.name.startswith((".", "__MACOSX")):
            continue
        if entry.is_dir():
            if not (entry.is_symlink() and _leads_back(folder / entry.name)):
                files += list_files(folder / entry.name, endings)
        elif entry.name.lower().endswith(endings):
            files.append(folder / entry.name)
    return files


def _leads_back(link: Path) -> bool:
    return any(parent.resolve().is_relative_to(link.resolve()) for parent in link.parents)
