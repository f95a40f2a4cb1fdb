"""Choosing each student's notebook from an export, and copying it into the course."""

import hashlib
import tempfile
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from nbformat import NotebookNode

from eyelab.course import CourseError
from eyelab.course.archives import File, list_export
from eyelab.course.folder import STEPS, Course, write_file
from eyelab.course.owners import HandIn, find_owners
from eyelab.course.reading import Unreadable, read_cells
from eyelab.course.receipts import Receipt, Worth, read_receipt, write_receipt
from eyelab.course.systems import LISTS, is_a_receipt
from eyelab.course.work import Work, work_in

MAX_NAMED = 5  # of one student's other files; a zipped folder may hold hundreds


@dataclass(frozen=True)
class Content:
    """What reading a file showed."""

    worth: Worth
    described: str  # the file's name, and what is wrong with it
    is_a_notebook: bool = True  # or is named as one
    work: Work = field(default_factory=Work)
    digest: str = ""


class Collection(NamedTuple):
    """What became of an export's files."""

    files: int
    receipts: list[Receipt]  # of its students, as the course now has them
    unowned: list[str]  # the files that name no student
    system_files: list[str]  # the system's own files


def collect(course: Course, assignment: str, release: NotebookNode, export: Path) -> Collection:
    """Copy each student's notebook from `export`, a folder or an archive, into the course."""
    root, given = course.root.resolve(), export.resolve()
    own = [root / step for step in STEPS] + [course.bundle.resolve()]
    if root.is_relative_to(given) or any(map(given.is_relative_to, own)):
        raise CourseError(f"{export} holds the course's own files: name the submissions alone")
    with tempfile.TemporaryDirectory() as scratch:
        read = {file: _inspect(file, release) for file in list_export(export, Path(scratch))}
        worths = {file: content.worth for file, content in read.items()}
        hand_ins = find_owners(worths, course.students())
        _check_class(list(hand_ins.values()), read, assignment, export)
        receipts = [_store(course, assignment, release, *each, read) for each in hand_ins.items()]
    loose = sorted(set(read).difference(*hand_ins.values()))
    system_files = [f for f in loose if f.parts[-1] in LISTS] + list(filter(is_a_receipt, read))
    unowned = [read[f].described if f.problem else f.name for f in loose if f not in system_files]
    return Collection(len(read), receipts, unowned, [file.name for file in system_files])


def _inspect(file: File, release: NotebookNode) -> Content:
    """Read `file`, and judge whether it is a notebook of `release` with answers in it."""
    try:
        if file.problem:
            raise Unreadable(file.problem)
        work = work_in(read_cells(file.path), release)
    except Unreadable as error:
        return Content(Worth.UNREADABLE, f"{file.name} {error}", ".ipynb" in file.name.lower())
    if work is None:
        return Content(Worth.FOREIGN, f"{file.name} is a notebook, but not this assignment")
    digest = hashlib.sha256(file.path.read_bytes()).hexdigest()[:16]
    return Content(Worth.BEGUN if work.answers else Worth.BLANK, file.name, True, work, digest)


def _check_class(
    hand_ins: list[HandIn], read: dict[File, Content], assignment: str, export: Path
) -> None:
    """Raise rather than replace a class's work by another week's, or turn photos into students."""
    worths = [max(read[file].worth for file in hand_in) for hand_in in hand_ins]
    if worths.count(Worth.FOREIGN) > len(worths) / 2:
        raise CourseError(f"most notebooks in {export} are not {assignment}: nothing was collected")
    # One student may hand in only a PDF, but then a system vouches that they are a student.
    is_vouched = len(hand_ins) == 1 and not any(owner.folder for owner in hand_ins[0].values())
    if not (is_vouched or any(content.is_a_notebook for content in read.values())):
        raise CourseError(f"{export} holds no notebooks: {read[min(read)].described}")


def _store(
    course: Course,
    assignment: str,
    release: NotebookNode,
    student: str,
    hand_in: HandIn,
    read: dict[File, Content],
) -> Receipt:
    """Keep the student's best file of `hand_in`, unless the course has a later one."""
    target = course.notebook("submitted", assignment, student)
    old = read_receipt(course, assignment, student) if target.exists() else None
    receipt, file = _choose(student, hand_in, read, old.superseded if old else [])
    chosen, is_newer = read[file], True
    if old:
        stored = _inspect(File((old.file,), target, old.modified), release)
        receipt, is_newer = _compare(receipt, chosen, old, stored)
        if is_newer and stored.work.is_begun and stored.digest != chosen.digest:
            kept = f"earlier/{stored.digest}.ipynb"
            write_file(target.parent / kept, target.read_bytes())
            receipt.notes.append(f"replaces {old.file}, which is kept as {kept}")
    if is_newer:
        write_file(target, file.path.read_bytes() if chosen.worth >= Worth.BLANK else b"")
    write_receipt(course, assignment, receipt)
    return receipt


def _choose(
    student: str, hand_in: HandIn, read: dict[File, Content], superseded: list[str]
) -> tuple[Receipt, File]:
    """Choose the fullest notebook of the last attempt, and note where another's answers differ."""
    # Canvas exports the last attempt alone, and numbers its files in the order of upload.
    attempt = {file: 0 if o.system == "Canvas" else o.upload for file, o in hand_in.items()}

    def rank(file: File) -> tuple[float, ...]:
        content, work = read[file], read[file].work
        standing = content.worth, attempt[file], content.digest not in superseded
        fullness = len(work.answers), work.passed, bool(work.figures), work.is_begun
        return *standing, *fullness, content.is_a_notebook, hand_in[file].upload, file.modified

    best, *others = sorted(hand_in, key=rank, reverse=True)
    owner, chosen = hand_in[best], read[best]
    # The instructor's own folder does not change who a student is.
    who = next((each for each in hand_in.values() if not each.folder), owner)
    upload = max(hand_in[file].upload for file in hand_in if read[file].worth == chosen.worth)
    name = who.name.encode("utf-8", "replace").decode()
    receipt = Receipt(student, name, best.name, who.system, who.email, owner.late)
    receipt.upload = upload if owner.upload else 0
    receipt.modified, receipt.worth = best.modified, chosen.worth
    for other in (file for file in others if read[file].digest not in (*superseded, chosen.digest)):
        if 0 < attempt[other] < attempt[best]:
            receipt.superseded.append(read[other].digest)
        elif differing := read[other].work.not_in(chosen.work):
            receipt.rivals.append(read[other].digest)
            receipt.doubts |= dict.fromkeys(differing, other.name)
    named = [read[file].described for file in others if not is_a_receipt(file)]
    if len(named) > MAX_NAMED:
        named[MAX_NAMED:] = [f"{len(named) - MAX_NAMED} more files"]
    receipt.notes = [chosen.described] if chosen.worth < Worth.BLANK else []
    receipt.notes += [f"not marked: {each}" for each in named]
    return receipt, best


def _compare(new: Receipt, chosen: Content, old: Receipt, stored: Content) -> tuple[Receipt, bool]:
    """The receipt to keep, and whether `chosen` replaces the `stored` notebook."""
    is_dated = new.system == old.system and 0 != new.upload != old.upload != 0
    is_sure = True
    if new.worth != old.worth or new.worth < Worth.BLANK:
        is_newer, is_sure = new.worth >= old.worth, False
    elif chosen.digest in old.rivals:  # it was given again without the other, to settle a doubt
        is_newer = True
    elif is_dated:
        is_newer = new.upload > old.upload
    elif chosen.digest in old.superseded or chosen.work.is_less_than(stored.work):
        is_newer = False
    else:  # only the files' own times can tell, and copying changes those
        is_newer, is_sure = chosen.digest == stored.digest or new.modified >= old.modified, False

    if is_newer:
        seen = {*old.superseded, *old.rivals, stored.digest, *new.superseded}
        new.superseded = sorted(seen - {"", chosen.digest, *new.rivals})
        if chosen.digest == stored.digest:
            new.notes += [note for note in old.notes if note.startswith("replaces ")]
        if new.system == "folders":
            new = replace(new, name=old.name or new.name, system=old.system, email=old.email)
        return new, True
    note = f"not marked, as older or less complete: {chosen.described}"
    if note not in old.notes and not chosen.digest == stored.digest != "":
        old.notes.append(note)
    if not is_sure:
        old.doubts |= dict.fromkeys(chosen.work.not_in(stored.work), new.file)
    return old, False
