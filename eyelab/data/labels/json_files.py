"""JSON label files, and the lists that `eyelab locate` and `eyelab detect` write."""

import json
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from eyelab.arrays import Floats
from eyelab.data.labels.annotations import Label, LabelError, Problems, read_label_file

OUR_FIELDS = ("image", "faces", "boxes", "eyes", "box", "score", "estimated", "visible", "openness")


def read_json(path: Path) -> Any:
    """The parsed content of a label file. A file that is not JSON raises a `LabelError`."""
    content = read_label_file(path)
    try:
        return json.loads(content)
    except (ValueError, RecursionError) as error:
        raise LabelError(f"{path} is not readable JSON: {error}") from error


def number_rows(rows: Any, width: int, rule: str) -> Floats:
    """Lists of `width` numbers, as an array. Any other row raises a ValueError with `rule`."""

    def numbers(row: Any) -> list[float]:
        with suppress(TypeError, ValueError):
            if isinstance(row, list) and len(row) == width:
                return list(map(float, row))
        raise ValueError(f"{rule}, not {json.dumps(row)[:80]}")

    return np.array(list(map(numbers, rows))).reshape(-1, width)


def attributes(entry: dict[str, Any], known: Collection[str]) -> dict[str, str]:
    """The fields of `entry` that are not `known`, as text, with those of any object inside it."""
    notes: dict[str, str] = {}
    for name, value in entry.items():
        if name not in known and value is not None:
            fields = value if isinstance(value, dict) else {name: value}
            notes |= {k: str(v).strip() for k, v in fields.items() if v not in (None, "")}
    return notes


def is_found_list(content: Any) -> bool:
    """Whether parsed JSON is a list of images, each with its "faces" or its "boxes"."""
    first = content[0] if isinstance(content, list) and content else None
    return isinstance(first, dict) and "image" in first and ("faces" in first or "boxes" in first)


def found_labels(records: list[Any], path: Path) -> list[Label]:
    """A label for each face in such a list, or for each image's boxes."""
    labels: list[Label] = []
    read = _box_labels if "boxes" in records[0] else _face_labels
    with Problems() as problems:
        for number, record in enumerate(records, 1):
            with problems.at(path, position := f"image {number}"):
                notes = attributes(record, OUR_FIELDS)
                image = Label(str(record["image"]), notes=notes, file=path, position=position)
                labels += read(record, image)
    return labels


def _box_labels(record: Any, image: Label) -> Iterator[Label]:
    rule = '"boxes" must be rows of x0, y0, x1, y1'
    yield replace(image, boxes=number_rows(record["boxes"], 4, rule))


def _face_labels(record: Any, image: Label) -> Iterator[Label]:
    for face in record["faces"] or [{"eyes": []}]:
        eyes = number_rows(face["eyes"], 2, '"eyes" must be rows of x, y')
        if len(eyes) > 2:
            raise ValueError(f"a face has {len(eyes)} eyes")
        notes, visible = image.notes | attributes(face, OUR_FIELDS), face.get("visible", ())
        yield replace(image, eyes=eyes, notes=notes, is_hidden=not all(visible), is_guess=True)
