"""What becomes of a table's other columns, and of the attributes in COCO and VOC.

Each is a label's note. It gives the class, the person or the rows to skip, or else it is named as
unused. If it may decide which rows are eyes, the user is asked first.
"""

import re
import shlex
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from eyelab.data.labels.annotations import (
    Category,
    Label,
    LabelError,
    abridge,
    fold,
    remark,
    remark_on,
)
from eyelab.data.labels.classes import DETAILS, EYE, NOT_AN_EYE, choose_eye_classes, is_named
from eyelab.data.labels.headings import Columns, key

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


def classify(
    labels: list[Label], columns: Columns, wanted: Sequence[str], where: Path
) -> list[Label]:
    """The labels with their class column moved into `category`, and with `is_eye` decided."""
    or_else = ""
    if heading := _class_heading(labels, columns, wanted, where):
        labels = [_with_class(label, heading) for label in labels]
        or_else = f". If the column {heading!r} does not matter, pass {_flag('note', heading)}"
    categories = [label.category for label in labels if label.category]
    eyes = choose_eye_classes(categories, wanted, where, or_else)
    blank = [
        label for label in labels if categories and not label.category and label.has_coordinates
    ]
    if blank and eyes != set(categories):
        raise LabelError(*(f"{label.where}: its {heading!r} is empty" for label in blank))
    remark_on([label.position for label in blank], where, "rows with no class are read as eyes")
    changes: dict[Category, Any] = {other: {"is_eye": False} for other in set(categories) - eyes}
    changes |= {eye: {"is_hidden": True} for eye in eyes if "truncated" in fold(eye[0])}
    return [
        replace(one, **changes[one.category]) if one.category in changes else one for one in labels
    ]


def name_persons(labels: list[Label], columns: Columns, where: Path) -> list[Label]:
    """The labels with the attribute that names the person moved into `person`."""
    found = columns.find("person", headings_of(labels))
    if set(found) - {"person"} and "person" not in columns.given:
        remark(where, f"the person is read from {' and '.join(map(repr, found))}")
    named = []
    for label in labels if found else ():
        # An annotation's attributes come after its image's, and win.
        *_, person = "", *(text for heading, text in label.notes.items() if heading in found)
        notes = {heading: text for heading, text in label.notes.items() if heading not in found}
        named.append(replace(label, person=person, notes=notes))
    return named or labels


def skip_rows(labels: list[Label], columns: Columns, marks: list[str], where: Path) -> list[Label]:
    """Leave out the labels that the columns `marks` pick, and the images where `locate` failed."""
    missed = [label for label in labels if label.is_guess and not label.has_coordinates]
    remark_on([one.image for one in missed], where, "left out the images where no face was found")
    skipped = set(missed)
    for heading in marks:
        values = set(map(fold, columns.skip_values[key(heading)]))
        cells = {label: fold(label.notes.get(heading, "")) for label in labels}
        present = set(cells.values())
        if values - present or not (values or present <= YES | NO):
            raise LabelError(
                f"{where}: which value of {heading!r} leaves a row out? Pass "
                f"{_flag('skip', f'{heading}=VALUE')} with one of {abridge(sorted(present), 20)}"
            )
        marked = [label for label, cell in cells.items() if cell in (values or YES)]
        remark_on([one.position for one in marked], where, f"left out what {heading!r} marks")
        skipped.update(marked)
    # An image whose eyes are all skipped is not an image without eyes.
    emptied = {(one.file, one.image) for one in skipped if one.is_eye}
    emptied -= {(one.file, one.image) for one in labels if one.is_eye and one not in skipped}
    names = sorted({image for _, image in emptied} - {one.image for one in missed})
    remark_on(names, where, "left out the images all of whose eyes are left out")
    return [one for one in labels if one not in skipped and (one.file, one.image) not in emptied]


def report_unused(labels: list[Label], unused: Collection[str], where: Path, is_ours: bool) -> None:
    """Ask about the `unused` columns that may decide which rows are eyes, or else name them all.

    In a file that eyelab has written, only a heading such as "exclude" is asked about.
    """
    rows = [label for label in labels if label.is_eye]
    marked = [label for label in rows if label.has_coordinates and not is_ours] if unused else []
    shown, doubtful = {}, []
    for heading in unused:
        values = sorted({label.notes.get(heading, "") for label in rows})
        if key(heading) in TOOLS_OWN and set(map(fold, values)) <= {*NO, "unspecified"}:
            continue
        examples = abridge([text[:30] for text in values if text]) or "empty"
        shown[heading] = f"{heading!r} ({examples})"
        is_selecting = len(values) > 1 and SELECTING.fullmatch(key(heading))
        if is_selecting or (key(heading) not in HARMLESS and _may_decide(heading, marked)):
            doubtful.append(heading)
    if doubtful:
        raise LabelError(_question(doubtful, [shown[heading] for heading in doubtful], where))
    if first := next(iter(shown), None):
        remark(
            where,
            f"not used: {', '.join(shown.values())}. To use one, give it a role, as in "
            f"{_flag('person', first)}, or columns={ {'person': first} } in Python. Other roles "
            "are class, skip, image, image_width and image_height; note stops this message",
        )


def headings_of(labels: list[Label]) -> list[str]:
    return list(dict.fromkeys(heading for label in labels for heading in label.notes))


def _may_decide(heading: str, rows: list[Label]) -> bool:
    """Whether a column names parts of a face, may say yes or no, or tells an image's rows apart."""
    cells = [fold(label.notes.get(heading, "")) for label in rows]
    values = set(cells)
    if all(is_named(f"{EYE}|{DETAILS}", value) for value in values - {""}):
        return False
    if any(is_named(f"{EYE}|{NOT_AN_EYE}", value) for value in values):
        return True
    if len(values) == 2 and all(map(WORD_OR_BIT.fullmatch, values)):  # in whatever language
        return True
    may_be_classes = 1 < len(values) <= MAX_CLASSES and not any(map(FRACTION.search, values))
    if not may_be_classes or any(label.category for label in rows):
        return False
    owners = [(label.image, label.person) for label in rows]
    # With one box in each image, nothing shows that the column describes the image.
    has_lone_boxes = rows[0].boxes is not None and len(set(owners)) == len(rows)
    return has_lone_boxes or len(set(zip(owners, cells, strict=True))) > len(set(owners))


def _class_heading(
    labels: list[Label], columns: Columns, wanted: Sequence[str], where: Path
) -> str:
    """The column that the user names, or holds the `wanted` classes, or has a usual heading."""
    headings, names = headings_of(labels), set(map(fold, wanted))
    usual, *_ = *columns.find("class", headings), ""
    if "class" in columns.given:
        return usual
    if any(label.category for label in labels):  # the format has classes of its own
        return ""
    free = [heading for heading in headings if names and key(heading) not in columns.named]
    holding = [h for h in free if any(fold(label.notes.get(h, "")) in names for label in labels)]
    if len(holding) > 1 and usual not in holding:
        flags = " or ".join(_flag("class", heading) for heading in holding)
        raise LabelError(f"{where}: several columns hold {' or '.join(wanted)}. Pass {flags}")
    return holding[0] if len(holding) == 1 else usual


def _with_class(label: Label, heading: str) -> Label:
    """`label` with its note under `heading` as its class, below any class that it has."""
    notes = dict(label.notes)
    name = notes.pop(heading, "")
    category = (name, *label.category) if name and label.has_coordinates else label.category
    return replace(label, notes=notes, category=category)


def _question(headings: list[str], shown: list[str], where: Path) -> str:
    first = headings[0]
    return (
        f"{where}: not used, but it may decide which rows are eyes: {', '.join(shown)}. "
        "Say what it holds:\n"
        f"  nothing that matters  {_flag('note', *headings)}\n"
        f"  the class             {_flag('class', first)}, or in a CSV only --classes EYE_VALUE\n"
        f"  rows to leave out     {_flag('skip', f'{first}=VALUE')}; for empty cells, omit VALUE\n"
        f"  the person            {_flag('person', first)}\n"
        f"In Python, pass columns={ {'note': headings} } and so on, and classes=[...]"
    )


def _flag(role: str, *headings: str) -> str:
    return shlex.join(["--columns", *(f"{role}={heading}" for heading in headings)])
