"""The JSON that `eyelab locate` and `eyelab detect` write, read as labels."""

from pathlib import Path
from typing import Any

import numpy as np

from eyelab.data.labels.annotations import Label, LabelError
from eyelab.data.labels.json_files import collecting_problems


def is_found_list(content: Any) -> bool:
    """Whether parsed JSON is a list of images, each with its "faces" or its "boxes"."""
    first = content[0] if isinstance(content, list) and content else None
    return isinstance(first, dict) and "image" in first and ("faces" in first or "boxes" in first)


def found_labels(records: list[Any], path: Path) -> list[Label]:
    """A label for each face, or for each image's boxes. An image may be given a "person"."""
    labels: list[Label] = []
    problems: list[str] = []
    for number, record in enumerate(records, 1):
        position = f"image {number}"
        with collecting_problems(problems, path, position):
            image, source = str(record["image"]), {"file": path, "position": position}
            if "boxes" in records[0]:
                boxes = _rows(record["boxes"], 4, '"boxes" must be rows of x0, y0, x1, y1')
                labels.append(_label(image, record, boxes=boxes, **source))
                continue
            for face in record["faces"] or [{"eyes": []}]:
                eyes = _rows(face["eyes"], 2, '"eyes" must be rows of x, y')
                if len(eyes) > 2:
                    raise ValueError(f"a face has {len(eyes)} eyes")
                state = {"is_hidden": not all(face.get("visible", ())), "is_guess": True}
                labels.append(_label(image, record | face, eyes=eyes, **state, **source))
    if problems:
        raise LabelError(*problems)
    return labels


def _label(image: str, entry: Any, **fields: Any) -> Label:
    person = entry.get("person")
    return Label(image, person="" if person is None else str(person).strip(), **fields)


def _rows(values: Any, width: int, rule: str) -> Any:
    if not all(isinstance(row, list) and len(row) == width for row in values):
        raise ValueError(rule)
    return np.array(values, dtype=float).reshape(-1, width)
