"""Choosing each student's notebook from an export, and copying it into the course."""

import hashlib
import tempfile
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from eyelab.course import CourseError
from eyelab.course.archives import File, list_export
from eyelab.course.editions import Edition
from eyelab.course.folder import STEPS, Course, write_file
from eyelab.course.owners import HandIn, check_id, find_owners, in_doubt
from eyelab.course.reading import Unreadable, read_cells
from eyelab.course.receipts import Receipt, Worth, read_receipt, write_receipt
from eyelab.course.systems import LISTS, is_a_receipt
from eyelab.course.work import Foreign, Work, work_in

MAX_NAMED = 5  # of one student's other files; a zipped folder may hold hundreds


@dataclass(frozen=True)
class Content:
    """What reading a file showed."""

    worth: Worth
    described: str  # the file's name, and what is wrong with it
    is_a_notebook: bool = True  # or is named as one
    work: Work = field(default_factory=Work)
    digest: str = ""


NOTHING = Content(Worth.UNREADABLE, "")
Read = dict[File, Content]


class Collection(NamedTuple):
    """What became of an export's files."""

    files: int
    receipts: list[Receipt]  # of its students, as the course now has them
    unowned: list[str]  # the files that name no student
    system_files: list[str]  # the system's own files
    questions: list[str]  # one for each folder that was left out, as it may hold several students


def collect(course: Course, assignment: str, edition: Edition, export: Path) -> Collection:
    """Copy each student's notebook from `export`, a folder or an archive, into the course."""
    root, given = course.root.resolve(), export.resolve()
    own = [root / step for step in STEPS] + [course.bundle.resolve()]
    if root.is_relative_to(given) or any(map(given.is_relative_to, own)):
        raise CourseError(f"{export} holds the course's own files: name the submissions alone")
    with tempfile.TemporaryDirectory() as scratch:
        read = {file: _inspect(file, edition) for file in list_export(export, Path(scratch))}
        notebooks = {file for file in read if read[file].worth >= Worth.BLANK}
        hand_ins = find_owners(list(read), notebooks, course.students())
        for student, hand_in in hand_ins.items():
            check_id(hand_in, read_receipt(course, assignment, student))
        questions = in_doubt(hand_ins, notebooks, course.students())
        _check_class(list(hand_ins.values()), read, assignment, export)
        sure = [each for each in hand_ins.items() if each[0] not in questions]
        receipts = [_store(course, assignment, edition, *each, read) for each in sure]
    loose = sorted(set(read).difference(*hand_ins.values()))
    system_files = [f for f in loose if f.parts[-1] in LISTS] + list(filter(is_a_receipt, read))
    unowned = [read[f].described if f.problem else f.name for f in loose if f not in system_files]
    system_names = [file.name for file in system_files]
    return Collection(len(read), receipts, unowned, system_names, list(questions.values()))


def _inspect(file: File, edition: Edition) -> Content:
    """Read `file`, and judge whether it is a notebook of the assignment with answers in it."""
    try:
        if file.problem:
            raise Unreadable(file.problem)
        work = work_in(read_cells(file.path), edition)
    except Foreign as error:
        return Content(Worth.FOREIGN, f"{file.name} {error}")
    except Unreadable as error:
        return Content(Worth.UNREADABLE, f"{file.name} {error}", ".ipynb" in file.name.lower())
    digest = hashlib.sha256(file.path.read_bytes()).hexdigest()[:16]
    return Content(Worth.BEGUN if work.answers else Worth.BLANK, file.name, True, work, digest)


def _check_class(hand_ins: list[HandIn], read: Read, assignment: str, export: Path) -> None:
    """Raise rather than replace a class's work by another week's, or turn photos into students."""
    worths = [max(read[file].worth for file in hand_in) for hand_in in hand_ins]
    if worths.count(Worth.FOREIGN) > len(worths) / 2:
        raise CourseError(f"most notebooks in {export} are not {assignment}: nothing was collected")
    # One student may hand in only a PDF, but then a system vouches that they are a student.
    is_vouched = len(hand_ins) == 1 and not any(owner.folder for owner in hand_ins[0].values())
    if not (is_vouched or any(content.is_a_notebook for content in read.values())):
        raise CourseError(f"{export} holds no notebooks: {read[min(read)].described}")


def _store(
    course: Course, assignment: str, edition: Edition, student: str, hand_in: HandIn, read: Read
) -> Receipt:
    """Keep the student's best file of `hand_in`, unless the course has a later one."""
    target = course.notebook("submitted", assignment, student)
    old = read_receipt(course, assignment, student)
    stored = _inspect(File((old.file,), target, 0), edition) if target.exists() else NOTHING
    replaced = {path.stem for path in target.parent.glob("earlier/*")} - {stored.digest}
    receipt, file = _choose(student, hand_in, read, replaced)
    chosen = read[file]
    if stored is NOTHING or _is_later(receipt, chosen, old, stored, replaced):
        if chosen.digest == stored.digest:
            receipt.notes += [note for note in old.notes if note.startswith("replaces ")]
        elif stored.work.is_begun:
            kept = f"earlier/{stored.digest}.ipynb"
            write_file(target.parent / kept, target.read_bytes())
            receipt.notes.append(f"replaces {old.file}, which is kept as {kept}")
        if receipt.system == "folders" and old.name:  # a folder does not change who a student is
            receipt = replace(receipt, name=old.name, system=old.system, email=old.email)
        write_file(target, file.path.read_bytes() if chosen.worth >= Worth.BLANK else b"")
    else:  # the stored notebook stays, and is in doubt unless the other is surely out of date
        note = f"not marked, as older or less complete: {chosen.described}"
        is_the_same = chosen.digest and chosen.digest == stored.digest
        if note not in old.notes and not is_the_same:
            old.notes.append(note)
        is_outdated = receipt.worth == old.worth and _are_dated(receipt, old)
        if not is_outdated and chosen.digest not in replaced:
            old.doubts |= dict.fromkeys(chosen.work.not_in(stored.work), file.name)
        receipt = old
    write_receipt(course, assignment, receipt)
    return receipt


def _choose(student: str, hand_in: HandIn, read: Read, replaced: set[str]) -> tuple[Receipt, File]:
    """Choose the fullest notebook of the last attempt, and note where another's answers differ."""
    # Canvas exports the last attempt alone, and numbers its files in the order of upload.
    attempt = {file: 0 if o.system == "Canvas" else o.upload for file, o in hand_in.items()}

    def rank(file: File) -> tuple[float, ...]:
        content, work = read[file], read[file].work
        standing = content.worth, attempt[file], content.digest not in replaced
        fullness = len(work.answers), work.passed, bool(work.figures), work.is_begun
        return *standing, *fullness, content.is_a_notebook, hand_in[file].upload, file.modified

    best, *others = sorted(hand_in, key=rank, reverse=True)
    owner, chosen = hand_in[best], read[best]
    # If they have both, a system's file says more about a student than a folder does.
    who = next((each for each in hand_in.values() if not each.folder), owner)
    upload = max(hand_in[file].upload for file in hand_in if read[file].worth == chosen.worth)
    name = who.name.encode("utf-8", "replace").decode()
    receipt = Receipt(student, name, best.name, who.system, who.email, owner.late)
    receipt.upload = upload if owner.upload else 0
    receipt.modified, receipt.worth = best.modified, chosen.worth
    for other in others:
        is_outdated = 0 < attempt[other] < attempt[best] or read[other].digest in replaced
        if not is_outdated and (differing := read[other].work.not_in(chosen.work)):
            receipt.rivals.append(read[other].digest)
            receipt.doubts |= dict.fromkeys(differing, other.name)
    named = [read[file].described for file in others if not is_a_receipt(file)]
    if len(named) > MAX_NAMED:
        named[MAX_NAMED:] = [f"{len(named) - MAX_NAMED} more files"]
    receipt.notes = [chosen.described] if chosen.worth < Worth.BLANK else []
    receipt.notes += [f"not marked: {each}" for each in named]
    return receipt, best


def _is_later(new: Receipt, chosen: Content, old: Receipt, stored: Content, gone: set[str]) -> bool:
    """Whether `chosen` replaces the `stored` notebook. The digests in `gone` were replaced once."""
    if new.worth != old.worth or new.worth < Worth.BLANK:
        return new.worth >= old.worth
    if chosen.digest in old.rivals:  # it was given again without the other, to settle a doubt
        return True
    if _are_dated(new, old):
        return new.upload > old.upload
    is_only_a_part = stored.work.not_in(chosen.work) and not chosen.work.not_in(stored.work)
    if chosen.digest in gone or is_only_a_part:
        return False
    # Only the files' own times are left, and copying changes those.
    return chosen.digest == stored.digest or new.modified >= old.modified


def _are_dated(new: Receipt, old: Receipt) -> bool:
    """Whether a system says which of two hand-ins is the later."""
    return new.system == old.system and all((new.upload, old.upload)) and new.upload != old.upload
