"""Finding whose file is whose in a folder that Canvas or Moodle exported."""

import json
import re
from collections import defaultdict
from dataclasses import asdict, dataclass, field, replace
from math import inf
from pathlib import Path
from typing import NamedTuple

from nbformat import NotebookNode

from eyelab.course import CourseError
from eyelab.course.folder import STEPS, Course, write_file
from eyelab.course.reading import Unreadable, count_answers, read_cells

# byronada_LATE_1815_90210_label maps-1.ipynb
CANVAS = re.compile(r"(?P<name>.*?)_(?P<late>late_)?(?P<id>\d+)_(?P<upload>\d+)_.*", re.I | re.S)
# Ada Byron_1815_assignsubmission_file_, as a folder or as the start of a file's name
MOODLE = re.compile(r"(?P<name>.*?)_(?P<id>\d+)_assignsubmission_.*", re.S)
COPY_NUMBER = re.compile(r"(?:\(|-|-Copy)(\d{1,2})\)?$")  # "a1 (2)", "a1-2", "a1-Copy2"
RECEIPT = "receipt.json"  # beside each collected notebook

# What a file is worth. However new, it never displaces one that is worth more.
UNREADABLE, FOREIGN, BLANK, BEGUN = -2, -1, 0, 1


@dataclass(frozen=True)
class Receipt:
    """What is known of a submission, besides its content."""

    student: str
    name: str
    file: str
    late: bool = False
    upload: int = 0  # Canvas's number for the file, which grows with time
    worth: int = BEGUN
    notes: list[str] = field(default_factory=list)


class Candidate(NamedTuple):
    rank: tuple[float, ...]  # of a student's files, the highest is marked
    receipt: Receipt
    path: Path


def read_receipt(course: Course, assignment: str, student: str) -> Receipt:
    notebook = course.notebook("submitted", assignment, student)
    path = notebook.with_name(RECEIPT)
    if not path.exists():  # the notebook was put there by hand, or by nbgrader's exchange
        return Receipt(student, "", notebook.name)
    return Receipt(**json.loads(path.read_bytes()) | {"student": student})


def collect(course: Course, assignment: str, release: NotebookNode, folder: Path) -> list[Path]:
    """Copy each student's newest notebook into the course. Returns the files of nobody's."""
    _check_folder(course, folder)
    owned, strays = _by_student(folder)
    if not owned and not strays:
        raise CourseError(f"{folder} holds no files")
    chosen = [_choose([_inspect(*file, release) for file in files]) for files in owned.values()]
    # A slip in the command must not replace a class's work, or make students of other folders.
    if sum(each.receipt.worth == FOREIGN for each in chosen) > len(chosen) / 2:
        raise CourseError(f"most notebooks in {folder} are not {assignment}: nothing was collected")
    if len(chosen) > 1 and not any(map(_is_meant_as_notebook, chosen)):
        raise CourseError(f"{folder} holds no notebooks: {chosen[0].receipt.notes[0]}")
    # An id keeps its first spelling, since Windows and macOS would have one folder for both.
    known = course.students()
    spellings = {student.lower(): student for student in known}
    for _, receipt, path in chosen:
        if receipt.student not in known:
            student = spellings.get(receipt.student.lower(), receipt.student)
            receipt = replace(receipt, student=student)
        _store(course, assignment, receipt, path)
    return strays


def _check_folder(course: Course, folder: Path) -> None:
    if not folder.exists():
        raise CourseError(f"there is no folder {folder}")
    if not folder.is_dir():
        raise CourseError(f"{folder} is a file: name its folder or, if it is an archive, unpack it")
    root, place = course.root.resolve(), folder.resolve()
    if root.is_relative_to(place) or any(place.is_relative_to(root / step) for step in STEPS):
        raise CourseError(
            f"{folder} holds the course's own files. Name a folder of submissions alone, "
            "or none to go on with those collected so far"
        )


def _is_meant_as_notebook(candidate: Candidate) -> bool:
    return candidate.receipt.worth > UNREADABLE or candidate.path.suffix.lower() == ".ipynb"


def _by_student(folder: Path) -> tuple[dict[str, list[tuple[Receipt, Path]]], list[Path]]:
    files = [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file()
        and not any(part.startswith((".", "__MACOSX")) for part in path.relative_to(folder).parts)
        and path.name.lower() not in ("thumbs.db", "desktop.ini")
    ]
    # In a student's own folder, a name like hw_1_2_final.ipynb is not Canvas's. So a subfolder
    # is taken for an export only if it has several ids.
    ids = defaultdict(set)
    for path in files:
        if match := CANVAS.fullmatch(path.name):
            ids[path.parent].add(match["id"])
    exports = {folder} | {parent for parent, found in ids.items() if len(found) > 1}

    owned, strays = defaultdict(list), []
    for path in files:
        receipt = _identify(path.relative_to(folder), path.parent in exports)
        if receipt is None:
            strays.append(path)
        else:
            owned[receipt.student.lower()].append((receipt, path))
    return owned, strays


def _identify(path: Path, in_export: bool) -> Receipt | None:
    # Bytes of a name that the locale could not decode would be refused by the gradebook.
    file = path.as_posix().encode("utf-8", "surrogateescape").decode("utf-8", "replace")
    parts = file.split("/")
    for part in parts:
        if match := MOODLE.fullmatch(part):
            return Receipt(match["id"], match["name"], file)
    if in_export:
        match = CANVAS.fullmatch(parts[-1])
        if match is None:
            return None
        return Receipt(match["id"], match["name"], file, bool(match["late"]), int(match["upload"]))
    return Receipt(re.sub(r"[^\w.@-]", "_", path.parts[0]), parts[0], file)


def _inspect(receipt: Receipt, path: Path, release: NotebookNode) -> Candidate:
    try:
        answers = count_answers(read_cells(path), release)
    except Unreadable as error:
        answers, worth, notes = None, UNREADABLE, [f"{receipt.file} {error}"]
    else:
        worth, notes = BEGUN if answers else BLANK, []
        if answers is None:
            worth, notes = FOREIGN, [f"{receipt.file} is a notebook, but not this assignment"]
    copy_number = int(match[1]) if (match := COPY_NUMBER.search(path.stem)) else 0
    # Unpacking resets files' times, so they count last.
    rank = (worth, receipt.upload, copy_number, answers or 0, path.stat().st_mtime)
    return Candidate(rank, replace(receipt, worth=worth, notes=notes), path)


def _choose(candidates: list[Candidate]) -> Candidate:
    *others, best = sorted(candidates, key=lambda candidate: candidate.rank)
    receipts = [candidate.receipt for candidate in candidates]
    if len({receipt.name for receipt in receipts}) > 1 and not best.receipt.student.isdigit():
        files = " and ".join(receipt.file for receipt in receipts)
        raise CourseError(f"{files} would have one student id: rename a folder")
    return best._replace(receipt=_passing_over(best.receipt, [other.receipt for other in others]))


def _passing_over(kept: Receipt, others: list[Receipt]) -> Receipt:
    """`kept`, with a note on each of the student's `others` files."""
    reasons = [other.notes[0] if other.worth < BLANK else other.file for other in others]
    notes = kept.notes + [f"not marked: {reason}" for reason in reasons]
    return replace(kept, notes=list(dict.fromkeys(notes)))


def _store(course: Course, assignment: str, receipt: Receipt, path: Path) -> None:
    target = course.notebook("submitted", assignment, receipt.student)
    earlier = read_receipt(course, assignment, receipt.student) if target.exists() else None
    # Canvas alone says which file is newer. Otherwise the one that is collected later counts.
    if earlier and (receipt.worth, receipt.upload or inf) < (earlier.worth, earlier.upload):
        receipt = _passing_over(earlier, [receipt])
    else:
        write_file(target, path.read_bytes() if receipt.worth >= BLANK else b"")
    write_file(target.with_name(RECEIPT), json.dumps(asdict(receipt)))
