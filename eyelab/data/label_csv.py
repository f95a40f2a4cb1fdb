"""Our own label file: a CSV with a row for each face's eye centres, or for each box."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path

import numpy as np

from eyelab.arrays import Floats
from eyelab.data.annotations import Label, LabelError, eye_classes
from eyelab.data.spreadsheet import (
    Row,
    cell_to_text,
    decimal_marks,
    read_table,
    text_to_cell,
    to_number,
)
from eyelab.storage import write_atomically

EYE_COLUMNS = ("left_x", "left_y", "right_x", "right_y")
BOX_COLUMNS = ("x0", "y0", "x1", "y1")

# Headings are compared as `_key` leaves them. The first choice that is present wins.
_IMAGE = ("image", "file", "filename", "imagename", "imagefile", "imagepath", "path", "name")
_PERSON = ("person", "subject", "personid", "subjectid", "participant")
_COORDINATES = {
    ("leftx", "lefty", "rightx", "righty"): "eyes",
    ("lefteyex", "lefteyey", "righteyex", "righteyey"): "eyes",
    ("lx", "ly", "rx", "ry"): "eyes",
    ("x0", "y0", "x1", "y1"): "corners",
    ("xmin", "ymin", "xmax", "ymax"): "corners",
    ("x", "y", "width", "height"): "sized",
    ("x", "y", "w", "h"): "sized",
}
_BLANKS = ("", "na", "n/a", "nan")


def read_csv(path: str | Path) -> list[Label]:
    """A label for each row, as it stands: its image is not looked for, nor its eyes reordered."""
    path = Path(path)
    table = read_table(path, _is_header)
    if not table:
        raise LabelError(
            f"{path} has no header row: it needs the columns image and either "
            f"{', '.join(EYE_COLUMNS)} or {', '.join(BOX_COLUMNS)}"
        )
    (header_number, header), *rows = table
    keys = [_key(cell) for cell in header]
    names = next(names for names in _COORDINATES if set(names) <= set(keys))
    image, person = _column(keys, _IMAGE), _column(keys, _PERSON)
    columns = [keys.index(name) for name in names]
    used = [column for column in (image, person, *columns) if column is not None]
    for column in used:
        if keys.count(keys[column]) > 1:
            raise LabelError(f"{path}, row {header_number}: two columns are named {header[column]}")
    width = max(column for column, cell in enumerate(header) if cell) + 1
    others = _note_headings(header[:width], used, rows)
    marks = decimal_marks(cells[c] for _, cells in rows for c in columns if c < len(cells))

    labels, problems = [], []
    for number, cells in rows:
        is_short = len(cells) <= max(columns)
        if is_short and cells[0].startswith("#"):
            continue
        try:
            if is_short or any(cells[width:]):
                raise ValueError(
                    f"it has {len(cells)} cells under {width} headings. "
                    "A cell that contains the separator needs quotes"
                )
            texts = [cell_to_text(cell) for cell in cells] + [""] * width
            if image is None or not texts[image]:
                raise ValueError("it names no image")
            eyes, boxes = _shapes([cells[c] for c in columns], _COORDINATES[names], marks)
        except ValueError as error:
            problems.append(f"{path}, row {number}: {error}")
            continue
        who = "" if person is None else texts[person]
        notes = {heading: texts[column] for heading, column in others.items()}
        labels.append(Label(texts[image], eyes, boxes, who, notes, path, f"row {number}"))
    if problems:
        raise LabelError(*problems)
    return labels


def write_csv(path: str | Path, labels: Iterable[Label]) -> None:
    """Save labels that all have eyes, or all have boxes. The old file stays whole until the end."""
    labels = list(labels)
    has_boxes = any(label.boxes is not None for label in labels)
    notes = list(dict.fromkeys(heading for label in labels for heading in label.notes))
    text = io.StringIO()
    # In quotes, a name is not split by a spreadsheet that expects another separator.
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    columns = BOX_COLUMNS if has_boxes else EYE_COLUMNS
    writer.writerow(["image", "person", *columns, *map(text_to_cell, notes)])
    for label in labels:
        for numbers in _numbers(label, has_boxes):
            cells = [label.image, label.person, *numbers, *[""] * (4 - len(numbers))]
            cells += [label.notes.get(heading, "") for heading in notes]
            writer.writerow(text_to_cell(c) if isinstance(c, str) else c for c in cells)
    with write_atomically(path) as file:
        file.write(text.getvalue().encode("utf-8-sig"))  # the mark tells Excel that it is UTF-8


def is_label_csv(path: Path) -> bool:
    """Whether the table at `path` has the columns of a label file."""
    try:
        return bool(read_table(path, _is_header))
    except LabelError:
        return False


def keep_eye_rows(labels: list[Label], classes: Sequence[str] | None) -> list[Label]:
    """Where a table of boxes has a `class` column, drop the boxes that are not on eyes."""
    if not labels or labels[0].boxes is None:
        return labels
    heading = next((heading for heading in labels[0].notes if _key(heading) == "class"), None)
    if heading is None:
        return labels
    others = {label.notes[heading] for label in labels} - {""}
    others -= eye_classes(others, classes, labels[0].file)
    return [
        replace(label, boxes=np.empty((0, 4))) if label.notes[heading] in others else label
        for label in labels
    ]


def _key(heading: str) -> str:
    return re.sub(r"[(\[](px|pixels?)[)\]]|[\W_]", "", heading.lower())


def _column(keys: list[str], choices: Sequence[str]) -> int | None:
    return next((keys.index(choice) for choice in choices if choice in keys), None)


def _note_headings(header: list[str], used: list[int], rows: list[Row]) -> dict[str, int]:
    """The other columns, each under a heading of its own, so that writing loses none."""
    headings: dict[str, int] = {}
    for column, heading in enumerate(map(cell_to_text, header)):
        filled = (cells[column] for _, cells in rows if column < len(cells))
        if column in used or not (heading or any(filled)):
            continue
        if not heading or heading in headings:
            heading = f"{heading} (column {column + 1})".strip()
        headings[heading] = column
    return headings


def _is_header(cells: list[str]) -> bool:
    keys = {_key(cell) for cell in cells}
    return not keys.isdisjoint(_IMAGE) and any(keys.issuperset(names) for names in _COORDINATES)


def _shapes(
    cells: list[str], kind: str, marks: Collection[str]
) -> tuple[Floats | None, Floats | None]:
    """The eyes or the boxes in a row's four coordinates."""
    filled = [cell.lower() not in _BLANKS for cell in cells]
    has_x, has_y = filled[::2], filled[1::2]
    if has_x != has_y or (kind != "eyes" and has_x[0] != has_x[1]):
        raise ValueError("a coordinate is missing")
    numbers = np.array([to_number(cell, marks) for cell in compress(cells, filled)])
    if kind == "eyes":
        return numbers.reshape(-1, 2), None
    boxes = numbers.reshape(-1, 4)
    if kind == "sized":
        boxes[:, 2:] += boxes[:, :2]
    return None, boxes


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
