"""`eyelab locate` and `eyelab detect`."""

import argparse
import os
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from eyelab.batch import map_files, map_paths
from eyelab.cli.copies import Copies, name_below
from eyelab.cli.formats import Record, choose_format, face_record, record_writer
from eyelab.cli.inputs import gather_images
from eyelab.cli.messages import FAILED, say
from eyelab.cli.models import batch_options, only_model
from eyelab.cli.output import check_writable, destination
from eyelab.data.labels.coco_export import write_coco
from eyelab.data.labels.headings import BOX_COLUMNS, FACE_COLUMNS
from eyelab.images import read_size


def run(arguments: argparse.Namespace) -> int:
    """Search each image, and write what was found."""
    locating, output = arguments.method == "locator", arguments.output
    key, columns = ("faces", FACE_COLUMNS) if locating else ("boxes", BOX_COLUMNS)
    counts: Counter[str] = Counter()

    def fail(problem: str) -> None:
        say(problem)
        counts["failed"] += 1

    form = choose_format(arguments)
    check_writable([output] if output else [], arguments.overwrite)
    paths, copies = gather_images(arguments.images, fail, arguments.quiet), None
    if arguments.annotate or arguments.crops:
        copies = Copies(_common_folder(paths), arguments.annotate, arguments.crops)
        check_writable(copies.targets(paths), arguments.overwrite)
    model, batch = only_model(arguments), batch_options(arguments)
    if sys.stdout.isatty() and not output:  # a bar would break up the rows
        batch["progress"] = False

    find = model.locate if locating else model.detect
    if copies:
        search = partial(map_paths, partial(copies.find_and_save, find))
    else:
        search = partial(map_files, find)
    if form.startswith("coco"):
        writer = _coco_writer(output, form, _common_folder(paths))
    else:
        writer = record_writer(output, form, ["image", *columns])
    with writer as write:
        for outcome in search(paths, **batch):
            if outcome.problem:
                fail(outcome.problem)
                continue
            found = list(map(face_record, outcome.result)) if locating else outcome.result.tolist()
            counts.update({"images": 1, key: len(found)})
            write({"image": outcome.path.as_posix(), key: found})
    if not arguments.quiet:
        say(f"Images done: {counts['images']}; {key}: {counts[key]}; failed: {counts['failed']}.")
    return FAILED if counts["failed"] else 0


@contextmanager
def _coco_writer(output: Path | None, form: str, root: Path) -> Iterator[Callable[..., object]]:
    """Like `record_writer`. COCO needs each image's size, and its path below `root`."""
    records: list[Record] = []

    def add(record: Record) -> None:
        path = Path(record["image"])
        records.append(record | {"image": name_below(root, path), "size": read_size(path)})

    with destination(output, form) as stream:
        yield add
        shown = root.relative_to(Path.cwd()) if root.is_relative_to(Path.cwd()) else root
        write_coco(stream, records, shown, keypoints=form == "coco-keypoints")


def _common_folder(paths: list[Path]) -> Path:
    # Links are not followed, so that an image keeps the name under which the user knows it.
    parents = {os.path.abspath(path.parent) for path in paths}  # noqa: PTH100
    return Path(os.path.commonpath(list(parents)))
