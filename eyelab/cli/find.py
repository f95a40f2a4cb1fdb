"""`eyelab locate` and `eyelab detect`."""

import argparse
import codecs
import gc
import json
import os
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from eyelab.cli import common
from eyelab.cli.common import say

COPY_ENDING = ".eyes.jpg"  # added to the whole name, so that a.png and a.jpg get a copy each

Record = dict[str, Any]  # one image, as JSON shows it


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("images", nargs="+", type=Path, help="files, or folders of them")
    parser.add_argument("--json", action="store_true", help="give JSON in place of CSV")
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="default: print it")
    parser.add_argument(
        "--annotate", type=Path, metavar="FOLDER", help="save marked copies of the images there"
    )
    common.add_model_option(parser)
    common.add_shared_options(parser, "min_face=40 for locate, or threshold=0.5 for detect")


def run(arguments: argparse.Namespace) -> int:
    # The libraries' objects live to the end, and searching them for garbage only costs time.
    gc.disable()
    from eyelab.batch import map_files

    gc.freeze()
    gc.enable()
    locating = arguments.command == "locate"
    key = "faces" if locating else "boxes"
    counts: Counter[str] = Counter()
    paths = _gather(arguments.images, counts)
    copies = _Copies.of(paths, arguments.annotate) if arguments.annotate and paths else None
    common.check_writable([arguments.output] if arguments.output else [], arguments.overwrite)
    common.check_writable(map(copies.target, paths) if copies else [], arguments.overwrite)
    model = common.ready_model("locator" if locating else "detector", arguments)
    options = common.batch_options(arguments)
    if sys.stdout.isatty() and not arguments.output:  # a bar would break up the rows
        options["progress"] = False

    def records() -> Iterator[Record]:
        find = model.locate if locating else model.detect
        for outcome in map_files(find, paths, then=copies, **options):
            if outcome.problem:
                _fail(outcome.problem, counts)
                continue
            found = list(map(_face, outcome.result)) if locating else outcome.result.tolist()
            counts.update({"images": 1, key: len(found)})
            yield {"image": outcome.path.as_posix(), key: found}

    with _destination(arguments.output, arguments.json) as stream:
        if arguments.json:
            _write_json(stream, records())
        else:
            common.write_rows(stream, _rows(records(), key))
    if not arguments.quiet:
        say(f"Images done: {counts['images']}; {key}: {counts[key]}; failed: {counts['failed']}.")
    return common.FAILED if counts["failed"] else 0


def _fail(problem: str, counts: Counter[str]) -> None:
    say(problem)
    counts["failed"] += 1


def _gather(places: Sequence[Path], counts: Counter[str]) -> list[Path]:
    """The images at `places`. Our own annotated copies count only if they are named."""
    from eyelab.images import ImageError, find_images

    paths = []
    for place in places:
        # Windows' shells leave *.jpg to the program.
        is_pattern = not place.exists() and "*" in place.name
        matches = sorted(place.parent.glob(place.name)) if is_pattern else []
        try:
            found = find_images(matches or place)
        except (ImageError, OSError) as error:
            _fail(str(error), counts)
            continue
        paths += [path for path in found if path == place or not path.name.endswith(COPY_ENDING)]
    return paths if len(places) == 1 else find_images(paths)


@dataclass(frozen=True)
class _Copies:
    """Saves annotated copies in `folder`, laid out as the images are below `root`."""

    root: Path
    folder: Path

    @classmethod
    def of(cls, paths: Iterable[Path], folder: Path) -> "_Copies":
        parents = {parent.resolve() for parent in {path.parent for path in paths}}
        return cls(Path(os.path.commonpath(list(parents))), folder)

    def target(self, path: Path) -> Path:
        below = path.parent.resolve().relative_to(self.root)
        return self.folder / below / (path.name + COPY_ENDING)

    def __call__(self, path: Path, image: Any, found: Any) -> None:
        from eyelab.plots.annotated import annotate

        with common.create(self.target(path)) as file:
            annotate(image, found).save(file, "jpeg", quality=90, subsampling=0)


def _face(face: Any) -> Record:
    return {
        "eyes": face.eyes.astype(float).round(2).tolist(),
        "box": face.box.tolist(),
        "score": round(face.score, 3),
        "estimated": bool(face.estimated),
    }


def _rows(records: Iterable[Record], key: str) -> Iterator[Sequence[Any]]:
    """The columns are those of a label file, so that the output can be corrected and trained on."""
    from eyelab.data.label_csv import BOX_COLUMNS, EYE_COLUMNS

    columns = (*EYE_COLUMNS, *BOX_COLUMNS, "score", "estimated") if key == "faces" else BOX_COLUMNS
    yield ["image", *columns]
    for record in records:
        rows = list(map(_face_row, record[key])) if key == "faces" else record[key]
        for row in rows or [[""] * len(columns)]:
            yield [record["image"], *row]


def _face_row(face: Record) -> list[Any]:
    left, right = face["eyes"]
    return [*left, *right, *face["box"], face["score"], int(face["estimated"])]


def _write_json(stream: IO[str], records: Iterable[Record]) -> None:
    """One list, written an image at a time."""
    stream.write("[")
    for number, record in enumerate(records):
        stream.write(f"{',' if number else ''}\n{json.dumps(record, ensure_ascii=False)}")
    stream.write("\n]\n")


@contextmanager
def _destination(path: Path | None, is_json: bool) -> Iterator[Any]:
    if path is None:
        yield sys.stdout
        return
    with common.create(path) as file:
        # Excel needs the mark to see that a CSV is UTF-8; JSON forbids it.
        yield codecs.getwriter("utf-8" if is_json else "utf-8-sig")(file, "backslashreplace")
