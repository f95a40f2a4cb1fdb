"""Writing labels as our CSV."""

import codecs
import io
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from eyelab.data.labels.annotations import Label, LabelError
from eyelab.data.labels.headings import BOX_COLUMNS, EYE_COLUMNS
from eyelab.data.spreadsheet import mark_for_excel, write_rows
from eyelab.storage import write_atomically


def write_csv(path: str | Path, labels: Iterable[Label]) -> None:
    """Save labels that all have `eyes`, or all have `boxes`. Their `notes` become further columns.

    An old file stays whole until the new one is complete.

    >>> write_csv("labels.csv", [Label("a.png", eyes=[(60, 50), (140, 50)])])
    >>> print(Path("labels.csv").read_text("utf-8"), end="")
    "image","person","left_x","left_y","right_x","right_y"
    "a.png","",60.0,50.0,140.0,50.0
    """
    labels = list(labels)
    has_boxes = any(label.boxes is not None for label in labels)
    notes = list(dict.fromkeys(heading for label in labels for heading in label.notes))
    columns = BOX_COLUMNS if has_boxes else EYE_COLUMNS
    rows: list[list[object]] = [["image", "person", *columns, *notes]]
    for label in labels:
        for numbers in _numbers(label, has_boxes):
            cells = [label.image, label.person, *numbers, *[""] * (4 - len(numbers))]
            cells += [label.notes.get(heading, "") for heading in notes]
            rows.append(cells)
    text = io.StringIO()
    write_rows(text, rows, line_end="\r\n")
    content = text.getvalue().encode("utf-8")
    with write_atomically(path) as file:
        file.write(mark_for_excel([content]) + content)


def is_written_by_us(path: Path) -> bool:
    """Whether a table starts just as `write_csv` starts one."""
    with path.open("rb") as file:
        start = file.read(32).removeprefix(codecs.BOM_UTF8)
    return start.startswith((b'"image","person","left_x",', b'"image","person","x0",'))


def _numbers(label: Label, has_boxes: bool) -> list[list[float]]:
    """The coordinates of each row that `label` takes."""
    given, other = (label.boxes, label.eyes) if has_boxes else (label.eyes, label.boxes)
    if given is None or other is not None:
        raise LabelError(f"{label.image}: a file's labels must all have eyes, or all have boxes")
    values = np.asarray(given, dtype=float).round(4)
    shapes = [(4,), (len(values), 4)] if has_boxes else [(1, 2), (2, 2)]
    if not label.image or not np.isfinite(values).all():
        raise LabelError(f"{label.image}: a label needs an image's name and finite coordinates")
    if values.size and values.shape not in shapes:
        raise LabelError(f"{label.image}: eyes are (2, 2) and boxes (k, 4), not {values.shape}")
    if values.size < 4:  # one eye, or nothing
        return [values.ravel().tolist()]
    return values.reshape(-1, 4).tolist()
