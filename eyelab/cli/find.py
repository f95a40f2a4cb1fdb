"""`eyelab locate` and `eyelab detect`."""

import argparse
import os
import stat
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import PIL.Image

from eyelab.batch import map_files, map_paths
from eyelab.cli.copies import CROP_NAME, Copies, name_below, own_ending
from eyelab.cli.formats import Record, choose_format, face_record, write_json, write_table
from eyelab.cli.messages import FAILED, explain, say
from eyelab.cli.models import batch_options, only_model, ready_model
from eyelab.cli.output import check_writable, destination
from eyelab.data.labels.coco_export import write_coco
from eyelab.images import IMAGE_SUFFIXES, find_images, list_files, read_size

VIDEO_SUFFIXES = frozenset(
    [".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mpg", ".mpeg", ".mts", ".m2ts", ".ts",
     ".wmv", ".flv", ".ogv", ".3gp", ".mxf", ".dv", ".h264", ".hevc", ".y4m"]
)  # fmt: skip
USE_TRACK = "`eyelab track` follows the eyes through a video"


def run(arguments: argparse.Namespace) -> int:
    """Search each image, and write what was found."""
    locating, output = arguments.method == "locator", arguments.output
    key = "faces" if locating else "boxes"
    form = choose_format(arguments)
    check_writable([output] if output else [], arguments.overwrite)
    name = only_model(arguments)
    counts: Counter[str] = Counter()
    paths = _gather(arguments.images, counts, arguments.quiet)
    if not paths:
        raise ValueError("there are no images to search")
    copies = None
    if arguments.annotate or arguments.crops:
        copies = Copies(_common_folder(paths), arguments.annotate, arguments.crops)
        check_writable(copies.targets(paths), arguments.overwrite)
    model, options = ready_model(arguments, name), batch_options(arguments)
    if sys.stdout.isatty() and not output:  # a bar would break up the rows
        options["progress"] = False

    def records() -> Iterator[Record]:
        find = model.locate if locating else model.detect
        if copies:
            outcomes = map_paths(partial(copies.find_and_save, find), paths, **options)
        else:
            outcomes = map_files(find, paths, **options)
        for outcome in outcomes:
            if outcome.problem:
                _fail(outcome.problem, counts)
                continue
            found = list(map(face_record, outcome.result)) if locating else outcome.result.tolist()
            counts.update({"images": 1, key: len(found)})
            yield {"image": outcome.path.as_posix(), key: found}

    with destination(output, form) as stream:
        if form == "csv":
            write_table(stream, records(), key)
        elif form == "json":
            write_json(stream, records())
        else:
            root = _common_folder(paths)
            shown = root.relative_to(Path.cwd()) if root.is_relative_to(Path.cwd()) else root
            coco_records = (_for_coco(record, root) for record in records())
            write_coco(stream, coco_records, shown, keypoints=form == "coco-keypoints")
    if not arguments.quiet:
        say(f"Images done: {counts['images']}; {key}: {counts[key]}; failed: {counts['failed']}.")
    return FAILED if counts["failed"] else 0


def _fail(problem: str, counts: Counter[str]) -> None:
    say(problem)
    counts["failed"] += 1


def _gather(given: Sequence[Path], counts: Counter[str], quiet: bool) -> list[Path]:
    """The images in the `given` files and folders. Reports all else that is there."""
    fail = partial(_fail, counts=counts)
    paths: list[Path] = []
    others: Counter[str] = Counter()
    for path in given:
        # Windows' shells leave *.jpg to the program.
        matches = [path] if os.path.lexists(path) else sorted(path.parent.glob(path.name))
        for match in matches or [path]:
            try:
                if not stat.S_ISDIR(match.stat().st_mode):
                    if _kind(match) in VIDEO_SUFFIXES:
                        fail(f"{match} is a video, not an image: {USE_TRACK}")
                        continue
                    # Our own marked copies and crops count only if they are named.
                    paths += [match] if match == path or not own_ending(match) else []
                    continue
                files = list_files(match, report=fail)
            except OSError as error:
                is_missing = isinstance(error, FileNotFoundError)
                fail(f"there is no file or folder {match}" if is_missing else explain(error))
                continue
            images = [file for file in files if _kind(file) in IMAGE_SUFFIXES]
            images = images or [file for file in files if CROP_NAME.fullmatch(file.name)]
            others.update(map(_kind, sorted(set(files) - set(images))))
            if not images:
                fail(f"{match} is a folder with no images in it")
            paths += images
    if others and not quiet:
        kinds = ", ".join(f"{count} {kind}" for kind, count in others.most_common())
        say(f"Other files, which are not searched: {kinds}.")
    if not quiet and (others.keys() & VIDEO_SUFFIXES or any(map(_is_animated_gif, paths))):
        say(f"{USE_TRACK}, or an animated GIF.")
    return find_images(paths)


def _is_animated_gif(path: Path) -> bool:
    with suppress(Exception):  # a bad file is reported when it is read
        if _kind(path) == ".gif":
            with PIL.Image.open(path) as picture:
                return getattr(picture, "is_animated", False)
    return False


def _kind(file: Path) -> str:
    return own_ending(file) or file.suffix.lower() or "without an ending"


def _common_folder(paths: Iterable[Path]) -> Path:
    # Links are not followed, so that an image keeps the name under which the user knows it.
    parents = {os.path.abspath(path.parent) for path in paths}  # noqa: PTH100
    return Path(os.path.commonpath(list(parents)))


def _for_coco(record: Record, root: Path) -> Record:
    """`record` with what COCO needs: the image's size, and its path below `root`."""
    path = Path(record["image"])
    return record | {"image": name_below(root, path), "size": read_size(path)}
