"""Taking marks and feedback back to the instructor's own system."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from eyelab.course import CourseError
from eyelab.course.folder import Course, write_file
from eyelab.course.ledger import open_ledger
from eyelab.course.matching import match_rows
from eyelab.course.receipts import Receipt, read_receipt
from eyelab.course.sheets import Column, Sheet, as_number, cell_at, read_sheet
from eyelab.course.systems import owner_in
from eyelab.storage import create

EXCUSED = re.compile(r"ex|excused|exempt(ed)?|n/a", re.IGNORECASE)  # these are never overwritten


@dataclass
class Export:
    """What was written, and all that was not. Each list has a line for a student."""

    sheet: Path | None = None
    column: str = ""
    filled: int = 0
    feedback: Path | None = None
    packed: int = 0
    left_out: list[str] = field(default_factory=list)  # the instructor has something to do
    remarks: list[str] = field(default_factory=list)


def export(
    course: Course,
    assignment: str,
    sheet_path: Path | None = None,
    column: str | None = None,
    scale: bool = False,
) -> Export:
    """Write a filled copy of the sheet at `sheet_path`, and an archive of the feedback pages.

    Both go to the course's `export` folder, and hold only the students whose marking is finished.
    """
    sheet = read_sheet(sheet_path) if sheet_path else None
    with open_ledger(course, assignment) as ledger:
        name, out_of = ledger.assignment, sum(ledger.points.values())
        receipts = [read_receipt(course, name, student) for student in course.students(name)]
        if not receipts:
            raise CourseError(f"{name} has no submissions yet: run `eyelab course grade` first")
        results = {result.receipt.student: result for result in ledger.publish_all()}
    done, finished = Export(), []
    for receipt in receipts:
        if receipt.student not in results:
            done.left_out.append(f"{receipt.who}: not run yet. Run `eyelab course grade`")
        elif to_mark := results[receipt.student].to_mark:
            done.left_out.append(f"{receipt.who}: still to be marked: {', '.join(to_mark)}")
        else:
            finished.append(receipt)

    folder = course.root / "export"
    if sheet and sheet_path:
        done.sheet = folder / f"{name}-marks{sheet_path.suffix}"
        if done.sheet.resolve() == sheet_path.resolve():
            raise CourseError(f"{sheet_path} is an earlier export: give a newly downloaded sheet")
        chosen = _choose_column(sheet, name, column, out_of)
        done.column, factor = chosen.heading, _factor(chosen, out_of, scale)
        marks = {each.student: results[each.student].total * factor for each in finished}
        _fill(sheet, chosen, receipts, marks, done)
        write_file(done.sheet, sheet.to_bytes())
    _pack_feedback(course, name, finished, folder / f"{name}-feedback.zip", done)
    if not (sheet or done.feedback or done.left_out):
        raise CourseError("only Canvas and Moodle take feedback in bulk: name a sheet to fill")
    return done


def _choose_column(sheet: Sheet, assignment: str, wanted: str | None, out_of: float) -> Column:
    """The column that is `wanted`, or else the one whose title is just the assignment's name."""
    if not (columns := sheet.columns):
        raise CourseError(f"the sheet has no column for marks: make one in {sheet.system}")
    if wanted:
        key = wanted.strip().casefold()
        fitting = [c for c in columns if key in (c.title.casefold(), c.heading.casefold())]
    elif sheet.system == "Moodle":  # its worksheet is for one assignment, and does not name it
        fitting = [c for c in columns if c.points == out_of] or columns
    else:
        number, _, title = assignment[1:].replace("_", " ").partition(" ")
        ours = rf"(?i)(?:\W*(?:(?:a|assignment ?#?)0?{number}|{title})\b)+\W*"
        fitting = [c for c in columns if re.fullmatch(ours, c.title.replace("_", " "))]
    if len(fitting) != 1:
        choices = ", ".join(repr(column.heading) for column in fitting or columns)
        raise CourseError(f"say with --column which column is for {assignment}: {choices}")
    return fitting[0]


def _factor(column: Column, out_of: float, scale: bool) -> float:
    """What to multiply our marks by."""
    if scale and not column.points:
        raise CourseError(f"the sheet does not say what {column.title!r} is out of")
    if column.out_of and column.points != out_of and not scale:
        raise CourseError(
            f"{column.title!r} is out of {column.out_of}, and these marks are out of {out_of:g}. "
            "Pass --scale, or change the assignment's points and download the sheet again"
        )
    return column.points / out_of if column.points else 1


def _fill(
    sheet: Sheet, column: Column, receipts: list[Receipt], marks: dict[str, float], done: Export
) -> None:
    """Write each of the students' `marks` into their row, and note the rest in `done`."""
    matches = match_rows(receipts, sheet)
    matched = {row for match in matches.values() for row in match.rows}
    if not matched:
        raise CourseError(
            f"no submission has a row in this {sheet.system} sheet. Is it for this class and "
            f"this assignment? For {receipts[0].who}, {matches[receipts[0].student].remark}"
        )
    for receipt in receipts:
        rows, remark = matches[receipt.student]
        if remark:
            (done.remarks if rows else done.left_out).append(f"{receipt.who}: {remark}")
        for row in rows if receipt.student in marks else []:
            old, mark = cell_at(row.cells, column.position), round(marks[receipt.student], 2)
            written = f"{mark:g}".replace(".", sheet.decimal_mark)
            if EXCUSED.fullmatch(old):
                done.remarks.append(f"{row.who}: {old!r} is kept, in place of {written}")
                continue
            if old and as_number(old) != mark:
                done.remarks.append(f"{row.who}: {old} in the sheet is replaced by {written}")
            row.cells.extend([""] * (column.position + 1 - len(row.cells)))
            row.cells[column.position] = written
            done.filled += 1
    for row in (row for row in sheet.students if row not in matched):
        done.remarks.append(f"{row.who}: no submission was matched, so the row is as it was")


def _pack_feedback(
    course: Course, assignment: str, receipts: list[Receipt], path: Path, done: Export
) -> None:
    """Write the archive of feedback pages, named as Canvas or Moodle needs them."""
    path.unlink(missing_ok=True)  # an earlier one must not pass for today's
    if not any(map(_feedback_name, receipts)):
        return
    with create(path) as file, ZipFile(file, "w", ZIP_DEFLATED) as archive:
        for receipt in receipts:
            page = course.feedback(assignment, receipt.student)
            if name := _feedback_name(receipt):
                archive.writestr(name, page.read_bytes())
                done.packed += 1
            else:
                done.remarks.append(f"{receipt.who}: send {page} yourself")
    done.feedback = path


def _feedback_name(receipt: Receipt) -> str:
    """What Canvas or Moodle needs a student's page to be called; "" for any other system."""
    student = receipt.student
    for owner in filter(None, map(owner_in, receipt.file.split("/"))):
        # Both take the first number for the student's, and Canvas the next for the file's.
        if owner.student == student and owner.system == "Moodle" and student.isdigit():
            return f"{receipt.name.replace('_', ' ')}_{student}_assignsubmission_file/feedback.html"
        if owner.student == student and owner.system == receipt.system == "Canvas" and owner.upload:
            name = re.sub(r"[\W\d_]", "", owner.name) or "student"
            start = student if student.startswith("anon_") else f"{name}_{student}"
            return f"{start}_{owner.upload}_feedback.html"
    return ""
