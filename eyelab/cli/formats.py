"""The forms in which `eyelab locate`, `detect` and `track` write what they have found."""

import argparse
import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, repeat
from pathlib import Path
from typing import TYPE_CHECKING, Any

from eyelab.cli.output import destination
from eyelab.cli.parser import OUTPUT_FORMATS
from eyelab.data.spreadsheet import write_rows
from eyelab.images import IMAGE_SUFFIXES

if TYPE_CHECKING:
    from eyelab.cascade.face import Face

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
    """A face as JSON shows it, with its numbers rounded, and in the order of `FACE_COLUMNS`."""
    return {
        "eyes": face.eyes.astype(float).round(2).tolist(),
        "box": face.box.tolist(),
        "score": round(face.score, 3),
        "estimated": bool(face.estimated),
        "visible": face.visible.tolist(),
        "openness": face.openness.round(3).tolist(),
    }


@contextmanager
def record_writer(
    path: Path | None, form: str, columns: Sequence[str]
) -> Iterator[Callable[[Record], object]]:
    """A function that writes one record at a time: as rows under `columns`, or into a JSON list."""
    with destination(path, form) as stream:
        if form == "csv":
            write_rows(stream, [columns])
            yield lambda record: write_rows(stream, _rows(record, len(columns)))
        else:
            before = chain(["\n"], repeat(",\n"))
            stream.write("[")
            yield lambda record: stream.write(next(before) + json.dumps(record, ensure_ascii=False))
            stream.write("\n]\n")


def _rows(record: Record, width: int) -> list[list[Any]]:
    """A row for each face or box in the record's last field, or one row if there is none."""
    *start, found = record.values()
    return [start + _cells(each) for each in found] or [start + [""] * (width - len(start))]


def _cells(value: Any) -> list[Any]:
    """The numbers in a face or a box, in their order. A flag is 0 or 1, or empty if unknown."""
    if isinstance(value, dict | list):
        parts = value.values() if isinstance(value, dict) else value
        return [cell for part in parts for cell in _cells(part)]
    return ["" if value is None else int(value) if isinstance(value, bool) else value]
