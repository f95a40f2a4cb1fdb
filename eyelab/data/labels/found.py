"""The JSON that `eyelab locate` and `eyelab detect` write, read as labels."""

from pathlib import Path
from typing import Any

import numpy as np

from eyelab.data.labels.annotations import Label, LabelError, collecting_problems
from eyelab.data.labels.json_files import attributes, numbers

OUR_FIELDS = ("image", "faces", "boxes", "eyes", "box", "score", "estimated", "visible", "openness")


def is_found_list(content: Any) -> bool:
    """Whether parsed JSON is a list of images, each with its "faces" or its "boxes"."""
    first = content[0] if isinstance(content, list) and content else None
    return isinstance(first, dict) and "image" in first and ("faces" in first or "boxes" in first)


def found_labels(records: list[Any], path: Path) -> list[Label]:
    """A label for each face, or for each image's boxes."""
    labels: list[Label] = []
    problems: list[str] = []
    for number, record in enumerate(records, 1):
        position = f"image {number}"
        with collecting_problems(problems, path, position):
            if "boxes" in records[0]:
                boxes = _rows(record["boxes"], 4, '"boxes" must be rows of x0, y0, x1, y1')
                labels.append(_label(record, path, position, boxes=boxes))
                continue
            for face in record["faces"] or [{"eyes": []}]:
                eyes = _rows(face["eyes"], 2, '"eyes" must be rows of x, y')
                if len(eyes) > 2:
                    raise ValueError(f"a face has {len(eyes)} eyes")
                state = {"is_hidden": not all(face.get("visible", ())), "is_guess": True}
                labels.append(_label(record | face, path, position, eyes=eyes, **state))
    if problems:
        raise LabelError(*problems)
    return labels


def _label(entry: Any, file: Path, position: str, **fields: Any) -> Label:
    notes = attributes(entry, OUR_FIELDS)
    return Label(str(entry["image"]), notes=notes, file=file, position=position, **fields)


def _rows(values: Any, width: int, rule: str) -> Any:
    return np.array([numbers(row, width, rule) for row in values]).reshape(-1, width)
