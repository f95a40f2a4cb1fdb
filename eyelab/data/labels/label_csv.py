"""Our own label file: a CSV with a row for each face's eye centres, or for each box."""

import codecs
import io
import re
from collections.abc import Collection, Iterable
from pathlib import Path
from statistics import median

import numpy as np

from eyelab.arrays import Floats, Size
from eyelab.data.labels.annotations import Label, LabelError, abridge, remark_on
from eyelab.data.labels.headings import (
    BOX_COLUMNS,
    COORDINATES,
    EYE_COLUMNS,
    OTHER_UNIT,
    VISIBLE,
    Columns,
    Roles,
    key,
    size_keys,
)
from eyelab.data.spreadsheet import (
    Row,
    cell_to_text,
    decimal_marks,
    mark_for_excel,
    read_table,
    read_titled_table,
    to_number,
    write_rows,
)
from eyelab.images import IMAGE_SUFFIXES
from eyelab.storage import write_atomically

STATE_COLUMNS = ("left_visible", "right_visible", "left_openness", "right_openness")
FACE_COLUMNS = (*EYE_COLUMNS, *BOX_COLUMNS, "score", "estimated", *STATE_COLUMNS)  # of `locate`

_BLANKS = {"", "na", "n/a", "#n/a", "nan", "none", "null", "-", "?"}
_FALSE = {"0", "0.0", "false", "no"}
_WORD = re.compile(r"[^\W\d]")
_TIMES = re.compile(r" *[xX\u00d7] *")
_SWALLOWED_ROW = re.compile(r"[\r\n][^\r\n]*?([,;\t|] *-?\d[\d.]* *){4}")
MAX_ASPECT = 6  # of a box on an eye. A flatter one is the line from one eye to the other


def read_csv(path: str | Path, *, columns: Roles | None = None) -> list[Label]:
    """Read a CSV of labels, without looking for their images or reordering their eyes.

    Parameters
    ----------
    path : path
        A table with a column for the image, and four for two eyes or for a box.
    columns : dict, optional
        The headings of the image, the person or the coordinates, if they are not the usual ones.
        See `read_labels`.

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
    return read_rows(Path(path), Columns(columns))[0]


def read_rows(path: Path, columns: Columns) -> tuple[list[Label], set[str]]:
    """The label in each row, and the headings of the notes that are accounted for."""
    above, table = read_titled_table(path, columns.is_header)
    if not table:
        raise _no_header(path, columns)
    (_, titles), *rows = table
    layout = _Layout(titles, rows, path, columns)
    problems = [
        f"{path}, row {number}: this label is above the header. Was the table sorted with it?"
        for number, cells in above
        if layout.looks_like_a_label(cells)
    ]
    labels, comments = [], []
    for number, cells in rows:
        if layout.is_comment(cells):
            comments.append(f"row {number}")
            continue
        try:
            labels.append(layout.label(cells, path, f"row {number}"))
        except ValueError as error:
            problems.append(f"{path}, row {number}: {error}")
    if problems:
        raise LabelError(*problems)
    remark_on(comments, path, "skipped the comments that start with #")
    if columns.key(titles[layout.coordinates[0]]) == "x1":
        _refuse_two_points(labels, path)
    has_sizes = any(label.size for label in labels)
    if not has_sizes and {"image_width", "image_height"} & {r for _, r in columns.named.values()}:
        raise LabelError(f"{path}: image_width and image_height both need a column of pixels")
    read = layout.visible + (layout.size if has_sizes else [])
    ours = FACE_COLUMNS if layout.is_guess else ()
    return labels, {name for name, column in layout.notes.items() if column in read or name in ours}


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


def is_label_csv(path: Path, columns: Columns) -> bool:
    """Whether the table at `path` has the columns of a label file."""
    try:
        return bool(read_table(path, columns.is_header))
    except LabelError:
        return False


def is_written_by_us(path: Path) -> bool:
    """Whether a table starts just as `write_csv` starts one."""
    with path.open("rb") as file:
        start = file.read(32).removeprefix(codecs.BOM_UTF8)
    return start.startswith((b'"image","person","left_x",', b'"image","person","x0",'))


class _Layout:
    """Which column of a table holds what, and so what its rows say."""

    def __init__(self, titles: list[str], rows: list[Row], path: Path, columns: Columns) -> None:
        keys = list(map(columns.key, titles))
        names = columns.coordinates(keys)
        self.kind, self.coordinates = COORDINATES[names], list(map(keys.index, names))
        _refuse_other_units(titles, self.coordinates, columns, path)
        self.image = titles.index(columns.find("image", titles)[0])
        self.person = list(map(titles.index, columns.find("person", titles)))  # one, or none
        used = [self.image, *self.person, *self.coordinates]
        if twice := [titles[column] for column in used if keys.count(keys[column]) > 1]:
            raise LabelError(f"{path}: two columns are named {twice[0]}")
        self.width = max(column for column, title in enumerate(titles) if title) + 1
        self.notes = _note_headings(titles[: self.width], used, rows)
        columns.check([*(titles[column] for column in used), *self.notes], path)
        numbers = (cells[c] for _, cells in rows for c in self.coordinates if c < len(cells))
        self.marks = decimal_marks(numbers)
        self.size = list(map(keys.index, size_keys(set(keys) - set(names))))
        self.visible = [column for column, name in enumerate(keys) if VISIBLE.fullmatch(name)]
        self.is_guess = self.kind == "eyes" and "estimated" in keys

    def looks_like_a_label(self, cells: list[str]) -> bool:
        if len(cells) <= max(self.image, *self.coordinates) or cells[0].startswith("#"):
            return False
        has_numbers = all(re.fullmatch(r"-?[\d.,]+", cells[c]) for c in self.coordinates)
        return has_numbers or cells[self.image].lower().endswith(tuple(IMAGE_SUFFIXES))

    def is_comment(self, cells: list[str]) -> bool:
        """A spreadsheet may pad a comment with empty cells, but "#1.png" before them is a name."""
        is_padded = cells[0].startswith("# ") and not any(cells[1:])
        return is_padded or (cells[0].startswith("#") and len(cells) <= max(self.coordinates))

    def label(self, cells: list[str], path: Path, position: str) -> Label:
        """The label in one row. A row that cannot be read raises a ValueError."""
        if any(map(_SWALLOWED_ROW.search, cells)):
            raise ValueError("a quotation mark is not closed, so its cell takes in the next rows")
        if len(cells) <= max(self.coordinates) or any(cells[self.width :]):
            raise ValueError(
                f"it has {len(cells)} cells under {self.width} headings. "
                "A cell that contains the separator needs quotes"
            )
        cells = cells + [""] * (self.width - len(cells))
        if not cells[self.image]:
            raise ValueError("it names no image")
        eyes, boxes = _shapes([cells[c] for c in self.coordinates], self.kind, self.marks)
        return Label(
            cell_to_text(cells[self.image]),
            eyes,
            boxes,
            cell_to_text(cells[self.person[0]]) if self.person else "",
            {heading: cell_to_text(cells[column]) for heading, column in self.notes.items()},
            path,
            position,
            _image_size([cells[column] for column in self.size], boxes) if self.size else None,
            is_hidden=any(cell_to_text(cells[c]).lower() in _FALSE for c in self.visible),
            is_guess=self.is_guess,
        )


def _no_header(path: Path, columns: Columns) -> LabelError:
    """The error for a table in which no row names the image and four coordinates."""
    needed = f"the columns image and either {', '.join(EYE_COLUMNS)} or {', '.join(BOX_COLUMNS)}"
    table = read_table(path, lambda cells: sum(bool(_WORD.search(cell)) for cell in cells) >= 5)
    if not table:
        return LabelError(f"{path} has no header row: it needs {needed}")
    number, titles = table[0]
    columns.check(titles, path)
    _refuse_other_units(titles, [], columns, path)
    return LabelError(
        f"{path} has no header row that is known. It needs {needed}, in pixels, and row {number} "
        f"has {abridge([repr(title) for title in titles if title], 30)}. Say which is which, as "
        "in --columns image=HEADING left_x=HEADING, or with columns= in Python"
    )


def _refuse_other_units(titles: list[str], chosen: list[int], columns: Columns, path: Path) -> None:
    """Raise if a `chosen` coordinate has another unit than pixels, or if the eyes' columns do."""
    bare = [columns.key(t if key(t) in columns.named else OTHER_UNIT.sub("", t)) for t in titles]
    names = columns.coordinates(bare)
    has_eyes = COORDINATES.get(columns.coordinates(map(columns.key, titles))) == "eyes"
    if not chosen or (COORDINATES.get(names) == "eyes" and not has_eyes):
        chosen = [*chosen, *map(bare.index, names)]
    for column in chosen:
        if unit := OTHER_UNIT.search(titles[column]):
            raise LabelError(
                f"{path}: the heading {titles[column]!r} has the unit {unit[0]}, and coordinates "
                "must be pixels. Convert the numbers, and take the unit out of the headings"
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
            "are two eye centres, pass --columns left_x=x1 left_y=y1 right_x=x2 right_y=y2; "
            "if not, --columns x0=x1 y0=y1 x1=x2 y1=y2"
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
