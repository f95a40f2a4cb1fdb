"""Deciding which rows of a table are eyes, and whose.

A row's notes are a CSV's other columns, or the attributes in COCO and VOC. Each gives the person,
the class or the rows to skip, or else it is named as unused. If it may decide which rows are eyes,
the user is asked first.
"""

import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from eyelab.data.labels.annotations import (
    Label,
    LabelError,
    Table,
    abridge,
    fold,
    remark,
    remark_on,
)
from eyelab.data.labels.classes import DETAILS, EYE, NOT_AN_EYE, choose_eye_classes, is_named
from eyelab.data.labels.headings import ATTRIBUTE_ROLES, Columns, key

YES = {"1", "1.0", "true", "yes", "y", "x"}
NO = {"", "0", "0.0", "false", "no", "n"}
MAX_CLASSES = 20  # a column with more values than this holds names or measurements
# VOC's and CVAT's tools write these for every box. While they are not set, they say nothing.
TOOLS_OWN = ("pose", "truncated", "difficult", "occluded", "rotation")
HARMLESS = {
    *TOOLS_OWN,
    *("id", "index", "column1", "unnamed0", "trackid", "keyframe", "annotated", "annotator"),
    *("note", "notes", "comment", "comments", "score", "confidence", "area", "width", "height"),
    *("w", "h", "split", "sex", "gender", "glasses", "open", "closed", "blink"),
}
SELECTING = re.compile(r"(is)?(exclude|ignore|skip|reject|delete|valid|keep|use|status)(e?d)?")
WORD_OR_BIT = re.compile(r"[^\d.]*|[01](\.0)?")  # unlike a date, a measurement or a file's name
FRACTION = re.compile(r"\d[.,]\d*[1-9]")


def decide(table: Table, columns: Columns, classes: Sequence[str], where: Path) -> list[Label]:
    """The rows to use, with their `category` and `is_eye` set. `classes` are the user's eyes."""
    _classify(table.rows, columns, table.eye_classes or classes, where)
    roles = {h: columns.role(h) or table.roles.get(key(h)) for h in _headings(table.rows)}
    rows = _skip_rows(table.rows, columns, [h for h in roles if roles[h] == "skip"], where)
    _report_unused(rows, [h for h in roles if not roles[h]], where, table.is_ours)
    _merge_spellings(rows, where)
    return rows


def name_persons(rows: list[Label], columns: Columns, kind: str, where: Path) -> None:
    """In a format without columns, move the attribute that names the person into `person`."""
    if fixed := sorted(columns.given.difference(ATTRIBUTE_ROLES)):
        raise LabelError(f"{where} is {kind}, and only a CSV's column can be {fixed[0]}")
    columns.check(headings := _headings(rows), where)
    found = columns.find("person", headings)
    if set(found) - {"person"} and "person" not in columns.given:
        remark(where, f"the person is read from {' and '.join(map(repr, found))}")
    for row in rows:
        # An annotation's attributes come after its image's, and win.
        for heading in [heading for heading in row.notes if heading in found]:
            row.person = row.notes.pop(heading)


def _merge_spellings(rows: list[Label], where: Path) -> None:
    """Give each person one spelling: "Ann" and "ann" must not be on two sides of a split."""
    firsts: dict[str, str] = {}
    names = dict.fromkeys(row.person for row in rows)
    spelling = {name: firsts.setdefault(" ".join(fold(name).split()), name) for name in names}
    merged = [f"{name} as {first}" for name, first in spelling.items() if name != first]
    remark_on(merged, where, "names taken for another spelling")
    for row in rows:
        row.person = spelling[row.person]


def _classify(rows: list[Label], columns: Columns, wanted: Sequence[str], where: Path) -> None:
    or_else = ""
    if heading := _class_heading(rows, columns, wanted, where):
        or_else = f". If the column {heading!r} does not matter, pass {_flag('note', heading)}"
        for row in rows:
            if (name := row.notes.pop(heading, "")) and row.has_coordinates:
                row.category = (name, *row.category)
    categories = [row.category for row in rows if row.category]
    eyes = choose_eye_classes(categories, wanted, where, or_else)
    blank = [row for row in rows if categories and not row.category and row.has_coordinates]
    if blank and eyes != set(categories):
        raise LabelError(*(f"{row.where}: its {heading!r} is empty" for row in blank))
    remark_on([row.position for row in blank], where, "rows with no class are read as eyes")
    for row in rows:
        if row.category:
            row.is_eye = row.category in eyes
            row.is_hidden |= "truncated" in row.category[0].casefold()


def _class_heading(rows: list[Label], columns: Columns, wanted: Sequence[str], where: Path) -> str:
    """The column that the user names, or holds the `wanted` classes, or has a usual heading."""
    headings, names = _headings(rows), set(map(fold, wanted))
    usual = next(iter(columns.find("class", headings)), "")
    if "class" in columns.given:
        return usual
    if any(row.category for row in rows):  # the format has classes of its own
        return ""
    free = [heading for heading in headings if names and not columns.role(heading)]
    holding = [h for h in free if any(fold(row.notes.get(h, "")) in names for row in rows)]
    if len(holding) > 1 and usual not in holding:
        flags = " or ".join(_flag("class", heading) for heading in holding)
        raise LabelError(f"{where}: several columns hold {' or '.join(wanted)}. Pass {flags}")
    return holding[0] if len(holding) == 1 else usual


def _skip_rows(rows: list[Label], columns: Columns, marks: list[str], where: Path) -> list[Label]:
    """Leave out the rows that the columns `marks` pick, and the images where `locate` failed."""
    missed = [row for row in rows if row.is_guess and not row.has_coordinates]
    remark_on([one.image for one in missed], where, "left out the images where no face was found")
    skipped = set(missed)
    for heading in marks:
        values = set(map(fold, columns.skip_values[key(heading)]))
        cells = {row: fold(row.notes.get(heading, "")) for row in rows}
        present = set(cells.values())
        if values - present or not (values or present <= YES | NO):
            raise LabelError(
                f"{where}: which value of {heading!r} leaves a row out? Pass "
                f"{_flag('skip', f'{heading}=VALUE')} with one of {abridge(sorted(present), 20)}"
            )
        marked = [row for row, cell in cells.items() if cell in (values or YES)]
        remark_on([one.position for one in marked], where, f"left out what {heading!r} marks")
        skipped.update(marked)
    # An image whose eyes are all skipped is not an image without eyes.
    emptied = {(one.file, one.image) for one in skipped if one.is_eye}
    emptied -= {(one.file, one.image) for one in rows if one.is_eye and one not in skipped}
    names = sorted({image for _, image in emptied} - {one.image for one in missed})
    remark_on(names, where, "left out the images all of whose eyes are left out")
    return [one for one in rows if one not in skipped and (one.file, one.image) not in emptied]


def _report_unused(rows: list[Label], unused: list[str], where: Path, is_ours: bool) -> None:
    """Ask about the `unused` columns that may decide which rows are eyes, or else name them all.

    In a file that eyelab has written, only a heading such as "exclude" is asked about.
    """
    rows = [row for row in rows if row.is_eye]
    marked = [row for row in rows if row.has_coordinates] if unused and not is_ours else []
    shown, doubtful = {}, []
    for heading in unused:
        values = sorted({row.notes.get(heading, "") for row in rows})
        if key(heading) in TOOLS_OWN and set(map(fold, values)) <= {*NO, "unspecified"}:
            continue
        shown[heading] = f"{heading!r} ({abridge([v[:30] for v in values if v]) or 'empty'})"
        is_selecting = len(values) > 1 and SELECTING.fullmatch(key(heading))
        if is_selecting or (key(heading) not in HARMLESS and _may_decide(heading, marked)):
            doubtful.append(heading)
    if doubtful:
        first = doubtful[0]
        raise LabelError(
            f"{where}: not used, but it may decide which rows are eyes: "
            f"{', '.join(shown[heading] for heading in doubtful)}. Say what it holds:\n"
            f"  nothing that matters  {_flag('note', *doubtful)}\n"
            f"  the class             {_flag('class', first)}, "
            "or in a CSV only --classes EYE_VALUE\n"
            f"  rows to leave out     {_flag('skip', f'{first}=VALUE')}; "
            "for empty cells, omit VALUE\n"
            f"  the person            {_flag('person', first)}\n"
            f"In Python, pass columns={ {'note': doubtful} } and so on, and classes=[...]"
        )
    if shown:
        first = next(iter(shown))
        remark(
            where,
            f"not used: {', '.join(shown.values())}. To use one, give it a role, as in "
            f"{_flag('person', first)}, or columns={ {'person': first} } in Python. Other roles "
            "are class, skip, image, image_width and image_height; note stops this message",
        )


def _may_decide(heading: str, rows: list[Label]) -> bool:
    """Whether a column names parts of a face, may say yes or no, or tells an image's rows apart."""
    cells = [fold(row.notes.get(heading, "")) for row in rows]
    values = set(cells)
    if all(is_named(f"{EYE}|{DETAILS}", value) for value in values - {""}):
        return False
    if any(is_named(f"{EYE}|{NOT_AN_EYE}", value) for value in values):
        return True
    if len(values) == 2 and all(map(WORD_OR_BIT.fullmatch, values)):  # in whatever language
        return True
    may_be_classes = 1 < len(values) <= MAX_CLASSES and not any(map(FRACTION.search, values))
    if not may_be_classes or any(row.category for row in rows):
        return False
    owners = [(row.image, row.person) for row in rows]
    # With one box in each image, nothing shows that the column describes the image.
    has_lone_boxes = rows[0].boxes is not None and len(set(owners)) == len(rows)
    return has_lone_boxes or len(set(zip(owners, cells, strict=True))) > len(set(owners))


def _headings(rows: list[Label]) -> list[str]:
    return list(dict.fromkeys(heading for row in rows for heading in row.notes))


def _flag(role: str, *headings: str) -> str:
    return shlex.join(["--columns", *(f"{role}={heading}" for heading in headings)])
