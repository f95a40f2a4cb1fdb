"""Finding the column that tells eyes from other things in a label table."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from eyelab.data.labels.annotations import Category, Label, LabelError, abridge, fold, remark
from eyelab.data.labels.classes import (
    choose_eye_classes,
    describes_an_eye,
    names_an_eye,
    names_part_of_a_face,
    words,
)
from eyelab.data.labels.headings import CLASS, MAYBE_CLASS, key
from eyelab.data.labels.label_csv import is_written_by_us

# A photo's note may well be "glasses" or "mask", but hardly one of these.
NOT_EYES = frozenset({"nose", "mouth", "lips", "eyebrow", "eyebrows", "brow", "ear", "ears"})


def classify_rows(
    labels: list[Label], wanted: Sequence[str] | None
) -> tuple[list[Label], set[Category]]:
    """The rows of a CSV with their `category` filled in, and the categories that are eyes."""
    boxed = [label for label in labels if label.boxes is not None and len(label.boxes)]
    marked = boxed or [label for label in labels if label.eyes is not None and len(label.eyes)]
    if not marked:
        return labels, set()
    heading = _find_heading(boxed, wanted) if boxed else _heading_of_points(marked, wanted)
    if heading is None:
        return labels, set()
    where = f"{labels[0].file}, column {heading!r}"
    names = [label.notes[heading] for label in marked]
    eyes = choose_eye_classes(((name,) for name in names if name), wanted, where)
    if not wanted:
        _ask_about_other_parts([label for label in boxed if (label.notes[heading],) in eyes])
    if blank := [label for label in marked if not label.notes[heading]]:
        if len(eyes) < len(set(names) - {""}):
            raise LabelError(*(f"{label.where}: its {heading!r} is empty" for label in blank))
        positions = abridge([label.position for label in blank])
        remark(where, f"rows with no class are read as eyes, like all the rest ({positions})")
    return [
        replace(label, category=(name,)) if (name := label.notes[heading]) else label
        for label in labels
    ], eyes


def _find_heading(boxed: list[Label], wanted: Sequence[str] | None) -> str | None:
    """The class column's heading, or None if every box is an eye. If in doubt, it raises."""
    values = {heading: {label.notes[heading] for label in boxed} for heading in boxed[0].notes}
    certain = [h for h in values if CLASS.fullmatch(key(h)) and any(values[h])]
    certain.sort(key=lambda heading: not _is_text(values[heading]))  # class_name before class_id
    if wanted:
        names = set(map(fold, wanted))
        holding = [h for h in (*certain, *values) if names & set(map(fold, values[h]))]
        if holding or certain:
            return (holding or certain)[0]
        remark(boxed[0].file, f"no column holds {' or '.join(wanted)}, so every box is read")
        return None
    for heading in (*certain, *(h for h in values if MAYBE_CLASS.fullmatch(key(h)))):
        if any(map(names_an_eye, values[heading])):
            return heading
    doubtful = certain or [h for h in values if _may_be_classes(h, values[h], boxed)]
    remarks = {}
    for heading in doubtful:
        found = sorted(values[heading] - {""})
        if heading in certain and all(words(name) and describes_an_eye(name) for name in found):
            reason = "they describe eyes"
        elif is_written_by_us(boxed[0].file) and not (
            key(heading) == "class" or any(map(names_part_of_a_face, found))
        ):
            reason = "eyelab wrote this file"
        else:
            raise _question(boxed, heading)
        remarks[heading] = f"all of {abridge(found, 30)} are read as eyes, since {reason}"
    _ask_about_other_parts(boxed)
    for heading, message in remarks.items():
        remark(f"{boxed[0].file}, column {heading!r}", message)
    counts = Counter((label.image, label.person) for label in boxed)
    if values and not remarks and (crowded := [name for (name, _), n in counts.items() if n > 2]):
        remark(
            boxed[0].file,
            f"every box is read as an eye, though there are more than two in {abridge(crowded)}. "
            f"If one of the columns {abridge(list(values), 30)} holds classes, head it 'class'",
        )
    return None


def _heading_of_points(marked: list[Label], wanted: Sequence[str] | None) -> str | None:
    """The class column of a table of eye centres, if one holds a class that is `wanted`.

    Beside eye centres a class usually describes the photo, so it is otherwise ignored.
    """
    names = set(map(fold, wanted or ()))
    for heading in marked[0].notes if names else ():
        if any(fold(label.notes[heading]) in names for label in marked):
            return heading
    if wanted:
        remark(marked[0].file, f"no column holds {' or '.join(wanted)}, so every row is read")
    _ask_about_other_parts(marked)
    return None


def _ask_about_other_parts(eyes: list[Label]) -> None:
    """Raise if any column calls one of these supposed `eyes` a nose, a mouth or the like."""
    if not eyes or is_written_by_us(eyes[0].file):  # there, other columns are the user's notes
        return
    others = NOT_EYES if eyes[0].boxes is None else NOT_EYES | {"face"}
    for heading in eyes[0].notes:
        if not others.isdisjoint(map(fold, {label.notes[heading] for label in eyes})):
            raise _question(eyes, heading)


def _question(labels: list[Label], heading: str) -> LabelError:
    """The error that asks the user whether the column `heading` holds classes."""
    found = sorted({label.notes[heading] for label in labels} - {""})
    return LabelError(
        f"{labels[0].file}: is the column {heading!r} the class of each "
        f"{'row' if labels[0].boxes is None else 'box'}? If not, remove it. If so, with --classes, "
        f"or classes= in Python, say which classes are eyes, from: {abridge(found, 30)}"
    )


def _may_be_classes(heading: str, values: set[str], boxed: list[Label]) -> bool:
    """Whether a column of unknown meaning names parts of a face, or tells an image's boxes apart.

    Comments and the like are told from classes by their empty cells: most boxes have none.
    """
    texts = values - {""}
    if not _is_text(texts):  # numbers are classes only under a heading such as "type"
        return len(texts) > 1 and key(heading) in ("type", "kind", "part", "objecttype")
    if all(names_an_eye(text) or describes_an_eye(text) for text in texts):
        return False
    filled = [label for label in boxed if label.notes[heading]]
    if 2 * len(filled) <= len(boxed):
        return False
    by_image = defaultdict(set)
    for label in filled:
        by_image[label.image].add(label.notes[heading])
    differs_between_boxes = any(len(found) > 1 for found in by_image.values())
    return differs_between_boxes or any(
        names_an_eye(text) or fold(text) in {*NOT_EYES, "face"} for text in texts
    )


def _is_text(values: set[str]) -> bool:
    return any(set(words(value)) - {"e", "true", "false"} for value in values)  # e as in 1e-3
