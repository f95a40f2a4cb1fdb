"""Which of the files that the user names are images to search."""

import os
import stat
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import PIL.Image

from eyelab.cli.copies import CROP_NAME, MARKED_ENDING
from eyelab.cli.messages import explain, say
from eyelab.images import IMAGE_SUFFIXES, find_images, list_files

VIDEO_SUFFIXES = frozenset(
    [".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mpg", ".mpeg", ".mts", ".m2ts", ".ts",
     ".wmv", ".flv", ".ogv", ".3gp", ".mxf", ".dv", ".h264", ".hevc", ".y4m"]
)  # fmt: skip
CROP_ENDING = ".faceN.png"
USE_TRACK = "`eyelab track` follows the eyes through a video"


def gather_images(given: Sequence[Path], fail: Callable[[str], None], quiet: bool) -> list[Path]:
    """The images in the `given` files and folders. `fail` is told of each that cannot be used."""
    paths: list[Path] = []
    others: Counter[str] = Counter()
    for typed in given:
        # Windows' shells leave *.jpg to the program.
        matches = [] if os.path.lexists(typed) else sorted(typed.parent.glob(typed.name))
        for path in matches or [typed]:
            try:
                if stat.S_ISDIR(path.stat().st_mode):
                    paths += _in_folder(path, fail, others)
                elif _kind(path) in VIDEO_SUFFIXES:
                    fail(f"{path} is a video, not an image: {USE_TRACK}")
                elif not (matches and _kind(path) in (MARKED_ENDING, CROP_ENDING)):
                    paths.append(path)  # our own pictures count only if they are named
            except FileNotFoundError:
                fail(f"there is no file or folder {path}")
            except OSError as error:
                fail(explain(error))
    if others and not quiet:
        kinds = ", ".join(f"{count} {kind}" for kind, count in others.most_common())
        say(f"Other files, which are not searched: {kinds}.")
    if not quiet and (others.keys() & VIDEO_SUFFIXES or any(map(_is_animated_gif, paths))):
        say(f"{USE_TRACK}, or an animated GIF.")
    if not paths:
        raise ValueError("there are no images to search")
    return find_images(paths)


def _in_folder(folder: Path, fail: Callable[[str], None], others: Counter[str]) -> list[Path]:
    """The images in `folder`, or else our own crops. The kinds of `others` are counted."""
    kinds = {file: _kind(file) for file in list_files(folder, report=fail)}
    wanted = {CROP_ENDING} if IMAGE_SUFFIXES.isdisjoint(kinds.values()) else IMAGE_SUFFIXES
    others.update(kind for kind in kinds.values() if kind not in wanted)
    if not (images := [file for file, kind in kinds.items() if kind in wanted]):
        fail(f"{folder} is a folder with no images in it")
    return images


def _is_animated_gif(path: Path) -> bool:
    with suppress(Exception):  # a bad file is reported when it is read
        if _kind(path) == ".gif":
            with PIL.Image.open(path) as picture:
                return getattr(picture, "is_animated", False)
    return False


def _kind(file: Path) -> str:
    """The file's ending. Our own marked copies and crops have longer ones."""
    if file.name.endswith(MARKED_ENDING):
        return MARKED_ENDING
    ending = file.suffix.lower() or "without an ending"
    return CROP_ENDING if CROP_NAME.fullmatch(file.name) else ending
