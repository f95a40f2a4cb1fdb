"""The forms in which `eyelab locate`, `detect` and `track` write what they have found."""

import argparse
import json
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, TYPE_CHECKING, Any

from eyelab.cli.parser import OUTPUT_FORMATS
from eyelab.data.labels.headings import BOX_COLUMNS, FACE_COLUMNS
from eyelab.data.spreadsheet import write_rows
from eyelab.images import IMAGE_SUFFIXES

if TYPE_CHECKING:
    from eyelab.cascade.locator import Face

Record = dict[str, Any]  # one image or frame, as JSON shows it


def choose_format(arguments: argparse.Namespace) -> str:
    """The format that the options ask for. A file's ending must not promise another."""
    chosen, output = arguments.format, arguments.output
    if output is None:
        return chosen or "csv"
    ending = output.suffix.lower()
    if ending in IMAGE_SUFFIXES:
        raise ValueError(f"--output is for the table, not {output}. --annotate saves pictures")
    fitting = [name for name, written_as in OUTPUT_FORMATS.items() if written_as == ending]
    if not fitting:
        what = "is a folder" if output.is_dir() else "has another ending"
        advice = (
            "--annotate saves a marked copy of the clip"
            if arguments.command == "track"
            else "For a labelling tool, name a .json file and pass --format coco"
        )
        raise ValueError(f"only .csv and .json files are written, and {output} {what}. {advice}")
    if chosen and chosen not in fitting:
        raise ValueError(f"{output}: the format {chosen} needs a {OUTPUT_FORMATS[chosen]} file")
    return chosen or fitting[0]


def face_record(face: "Face") -> Record:
    """A face as JSON shows it, with its numbers rounded."""
    return {
        "eyes": face.eyes.astype(float).round(2).tolist(),
        "box": face.box.tolist(),
        "score": round(face.score, 3),
        "estimated": bool(face.estimated),
        "visible": face.visible.tolist(),
        "openness": face.openness.round(3).tolist(),
    }


def write_table(stream: IO[str], records: Iterable[Record], key: str) -> None:
    """Write a CSV with a label file's columns, so that it can be corrected and trained on."""
    write_rows(stream, _rows(records, key))


def write_frames(stream: IO[str], records: Iterable[Record]) -> None:
    """The table of a clip: a row for each frame and face."""
    write_rows(stream, _frame_rows(records))


def write_json(stream: IO[str], records: Iterable[Record]) -> None:
    """One list, written an image at a time."""
    stream.write("[")
    for number, record in enumerate(records):
        stream.write(f"{',' if number else ''}\n{json.dumps(record, ensure_ascii=False)}")
    stream.write("\n]\n")


def _rows(records: Iterable[Record], key: str) -> Iterator[Sequence[Any]]:
    columns = FACE_COLUMNS if key == "faces" else BOX_COLUMNS
    yield ["image", *columns]
    for record in records:
        rows = list(map(_face_row, record[key])) if key == "faces" else record[key]
        for row in rows or [[""] * len(columns)]:
            yield [record["image"], *row]


def _frame_rows(records: Iterable[Record]) -> Iterator[Sequence[Any]]:
    """The header, and then a row for each face of each frame, or for a frame without one."""
    columns = ["track", *FACE_COLUMNS, "closed"]
    yield ["frame", "seconds", *columns]
    for record in records:
        rows = [
            [face["track"], *_face_row(face), "" if face["closed"] is None else int(face["closed"])]
            for face in record["faces"]
        ]
        for row in rows or [[""] * len(columns)]:
            yield [record["frame"], record["seconds"], *row]


def _face_row(face: Record) -> list[Any]:
    left, right = face["eyes"]
    flags = map(int, [face["estimated"], *face["visible"]])
    return [*left, *right, *face["box"], face["score"], *flags, *face["openness"]]
