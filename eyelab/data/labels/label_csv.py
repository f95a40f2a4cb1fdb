"""Our own label file: a CSV with a row for each face's eye centres, or for each box."""

import io
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import numpy as np

from eyelab.arrays import Floats, Size
from eyelab.data.labels import headings
from eyelab.data.labels.annotations import Label, LabelError, abridge, remark
from eyelab.data.spreadsheet import (
    Row,
    cell_to_text,
    decimal_marks,
    read_table,
    read_titled_table,
    to_number,
    write_rows,
)
from eyelab.images import IMAGE_SUFFIXES
from eyelab.storage import write_atomically

EYE_COLUMNS = ("left_x", "left_y", "right_x", "right_y")
BOX_COLUMNS = ("x0", "y0", "x1", "y1")

_BLANKS = {"", "na", "n/a", "#n/a", "nan", "none", "null", "-", "?"}
_FALSE = {"0", "0.0", "false", "no"}
_TIMES = re.compile(r" *[xX\u00d7] *")
_SWALLOWED_ROW = re.compile(r"[\r\n][^\r\n]*?([,;\t|] *-?\d[\d.]* *){4}")
MAX_ASPECT = 6  # of a box on an eye. A flatter one is the line from one eye to the other


@dataclass(frozen=True)
class _Layout:
    """Which column of a table holds what."""

    width: int
    image: int
    person: int | None
    coordinates: list[int]
    kind: str  # "eyes", or how they give a box: see `headings.COORDINATES`
    marks: Collection[str]  # the decimal marks
    notes: dict[str, int]
    size: list[int]  # the image's width and height if they are given, or one column of both
    visible: list[int]
    is_guess: bool


def read_csv(path: str | Path) -> list[Label]:
    """Read a CSV of labels, without looking for their images or reordering their eyes.

    Parameters
    ----------
    path : path
        A table with a column for the image, and four for two eyes or for a box.

    Returns
    -------
    list of Label
        One for each row. Its `notes` hold the other columns.

    Examples
    --------
    >>> write_csv("labels.csv", [Label("a.png", eyes=[(60, 50), (140, 50)])])
    >>> read_csv("labels.csv")[0].eyes.tolist()
    [[60.0, 50.0], [140.0, 50.0]]
    """
    path = Path(path)
    above, table = read_titled_table(path, headings.is_header)
    if not table:
        raise LabelError(
            f"{path} has no header row: it needs the columns image and either "
            f"{', '.join(EYE_COLUMNS)} or {', '.join(BOX_COLUMNS)}"
        )
    header, *rows = table
    layout = _layout(header, rows, path)
    problems = [
        f"{path}, row {number}: this label is above the header. Was the table sorted with it?"
        for number, cells in above
        if _looks_like_a_label(cells, layout)
    ]
    labels, comments = [], []
    for number, cells in rows:
        if _is_comment(cells, layout):
            comments.append(f"row {number}")
            continue
        try:
            labels.append(_label(cells, layout, path, f"row {number}"))
        except ValueError as error:
            problems.append(f"{path}, row {number}: {error}")
    if problems:
        raise LabelError(*problems)
    if comments:
        remark(
            path, f"skipped the comments that start with #: {len(comments)} ({abridge(comments)})"
        )
    if headings.key(header[1][layout.coordinates[0]]) == "x1":
        _refuse_two_points(labels, path)
    return labels


def write_csv(path: str | Path, labels: Iterable[Label]) -> None:
    """Save labels as our CSV. An old file stays whole until the new one is complete.

    Parameters
    ----------
    path : path
    labels : iterable of Label
        They must all have `eyes`, or all have `boxes`. Their `notes` become further columns.

    Examples
    --------
    >>> write_csv("labels.csv", [Label("a.png", eyes=[(60, 50), (140, 50)])])
    >>> print(Path("labels.csv").read_text("utf-8-sig"), end="")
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
    with write_atomically(path) as file:
        file.write(text.getvalue().encode("utf-8-sig"))  # the mark tells Excel that it is UTF-8


def is_label_csv(path: Path) -> bool:
    """Whether the table at `path` has the columns of a label file."""
    try:
        return bool(read_table(path, headings.is_header))
    except LabelError:
        return False


def is_written_by_us(path: Path) -> bool:
    """Whether a table starts just as `write_csv` starts one."""
    start = '"image","person",'.encode("utf-8-sig")
    with path.open("rb") as file:
        return file.read(len(start)) == start


def _layout(header: Row, rows: list[Row], path: Path) -> _Layout:
    """Work out from the headings, and some cells, which column holds what."""
    number, titles = header
    keys = list(map(headings.key, titles))
    names = headings.find_coordinates(keys) or ()
    coordinates = [keys.index(name) for name in names]
    image, person = _image_column(keys, rows), headings.find_column(keys, headings.PERSON)
    used = [column for column in (image, person, *coordinates) if column is not None]
    for column in used:
        if keys.count(keys[column]) > 1:
            raise LabelError(f"{path}, row {number}: two columns are named {titles[column]}")
    width = max(column for column, title in enumerate(titles) if title) + 1
    kind = headings.COORDINATES[names]
    return _Layout(
        width,
        image,
        person,
        coordinates,
        kind,
        marks=decimal_marks(cells[c] for _, cells in rows for c in coordinates if c < len(cells)),
        notes=_note_headings(titles[:width], used, rows),
        size=_size_columns(keys, names),
        visible=[column for column, key in enumerate(keys) if headings.VISIBLE.fullmatch(key)],
        is_guess=kind == "eyes" and "estimated" in keys,
    )


def _image_column(keys: list[str], rows: list[Row]) -> int:
    """The column that names the images.

    Beside image_id, "name" may be the image's file or the box's class, so its cells decide.
    """
    column = headings.find_column(keys, headings.IMAGE) or 0
    if "name" in keys and not any(_is_file_name(cells, column) for _, cells in rows[:10]):
        other = keys.index("name")
        is_only_an_id = keys[column] in ("imageid", "imgid", "frame")
        if is_only_an_id and any(_is_file_name(cells, other) for _, cells in rows[:10]):
            return other
    return column


def _is_file_name(cells: list[str], column: int) -> bool:
    return column < len(cells) and cells[column].lower().endswith(tuple(IMAGE_SUFFIXES))


def _size_columns(keys: list[str], coordinates: Collection[str]) -> list[int]:
    """The columns of the image's width and height. Those that complete a box are the box's."""
    others = [key for key in keys if key not in coordinates]
    of_a_box = [*coordinates, *(headings.find_coordinates(others) or ())]
    for names in headings.IMAGE_SIZES:
        if all(name in keys and name not in of_a_box for name in names):
            return [keys.index(name) for name in names]
    return []


def _looks_like_a_label(cells: list[str], layout: _Layout) -> bool:
    if len(cells) <= max(layout.coordinates) or cells[0].startswith("#"):
        return False
    has_numbers = all(re.fullmatch(r"-?[\d.,]+", cells[c]) for c in layout.coordinates)
    return has_numbers or _is_file_name(cells, layout.image)


def _is_comment(cells: list[str], layout: _Layout) -> bool:
    """Whether a row is a comment, which a spreadsheet may have padded with empty cells.

    "#1.png" before empty cells is an image's name.
    """
    if not cells[0].startswith("#"):
        return False
    is_padded = cells[0].startswith("# ") and not any(cells[1:])
    return is_padded or len(cells) <= max(layout.coordinates)


def _label(cells: list[str], layout: _Layout, path: Path, position: str) -> Label:
    """The label in one row. A row that cannot be read raises a ValueError."""
    if any(map(_SWALLOWED_ROW.search, cells)):
        raise ValueError("a quotation mark is not closed, so its cell runs on into the next rows")
    if len(cells) <= max(layout.coordinates) or any(cells[layout.width :]):
        raise ValueError(
            f"it has {len(cells)} cells under {layout.width} headings. "
            "A cell that contains the separator needs quotes"
        )
    cells = cells + [""] * (layout.width - len(cells))
    if not cells[layout.image]:
        raise ValueError("it names no image")
    eyes, boxes = _shapes([cells[c] for c in layout.coordinates], layout.kind, layout.marks)
    return Label(
        cell_to_text(cells[layout.image]),
        eyes,
        boxes,
        "" if layout.person is None else cell_to_text(cells[layout.person]),
        {heading: cell_to_text(cells[column]) for heading, column in layout.notes.items()},
        path,
        position,
        _image_size([cells[column] for column in layout.size], boxes) if layout.size else None,
        is_hidden=any(cell_to_text(cells[c]).lower() in _FALSE for c in layout.visible),
        is_guess=layout.is_guess,
    )


def _image_size(cells: list[str], boxes: Floats | None) -> Size | None:
    """The size in `cells`, as 640, 480 or 640x480, unless it is that of the row's own box."""
    try:
        width, height = (to_number(side, ".,") for cell in cells for side in _TIMES.split(cell))
    except ValueError:
        return None
    for x0, y0, x1, y1 in [] if boxes is None else boxes.tolist():
        if abs(x1 - x0 - width) <= 1 and abs(y1 - y0 - height) <= 1:
            return None
    return (round(width), round(height)) if width >= 2 and height >= 2 else None


def _refuse_two_points(labels: list[Label], path: Path) -> None:
    """Raise if the columns x1, y1, x2, y2 seem to hold two eyes, and not the corners of a box."""
    boxes = [box for label in labels if label.boxes is not None for box in label.boxes.tolist()]
    if boxes and median(abs(x1 - x0) - MAX_ASPECT * abs(y1 - y0) for x0, y0, x1, y1 in boxes) > 0:
        raise LabelError(
            f"{path}: as corners, x1, y1, x2, y2 give boxes that are too flat for eyes. If they "
            f"are two eye centres, head them {', '.join(EYE_COLUMNS)}; if not, "
            f"{', '.join(BOX_COLUMNS)}"
        )


def _note_headings(header: list[str], used: list[int], rows: list[Row]) -> dict[str, int]:
    """The other columns, each under a heading of its own, so that writing loses none."""
    notes: dict[str, int] = {}
    for column, heading in enumerate(map(cell_to_text, header)):
        filled = (cells[column] for _, cells in rows if column < len(cells))
        if column in used or not (heading or any(filled)):
            continue
        if not heading or heading in notes:
            heading = f"{heading} (column {column + 1})".strip()
        notes[heading] = column
    return notes


def _shapes(
    cells: list[str], kind: str, marks: Collection[str]
) -> tuple[Floats | None, Floats | None]:
    """The eyes or the boxes in a row's four coordinates."""
    filled = [cell for cell in cells if cell.lower() not in _BLANKS]
    is_one_eye = kind == "eyes" and any(cells[at : at + 2] == filled for at in (0, 2))
    if len(filled) not in (0, 4) and not is_one_eye:
        raise ValueError("a coordinate is missing")
    numbers = [to_number(cell, marks) for cell in filled]
    if kind == "eyes":
        return np.array(numbers).reshape(-1, 2), None
    if numbers and kind != "corners":
        x, y, width, height = numbers
        if kind == "centred":
            x, y = x - width / 2, y - height / 2
        numbers = [x, y, x + width, y + height]
    return None, np.array(numbers).reshape(-1, 4)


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
