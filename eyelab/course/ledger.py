"""What is kept of one assignment's marking: the gradebook's rows, reports and feedback."""

import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from itertools import groupby
from pathlib import Path

from nbformat import NotebookNode
from nbgrader.api import Gradebook, GradeCell, SubmittedNotebook

from eyelab.course.doubts import update_grade
from eyelab.course.editions import (
    Edition,
    content,
    editions_of,
    editions_to_try,
    points_of,
    read_source,
)
from eyelab.course.folder import Course, write_file
from eyelab.course.marking import rescaled
from eyelab.course.notebooks import cell_name, hidden_tests, is_answer, write_notebook
from eyelab.course.publishing import Result, feedback_page, marks_table
from eyelab.course.reading import Unreadable, read_cells
from eyelab.course.receipts import read_receipt
from eyelab.course.reports import Report
from eyelab.course.rows import follow_cells
from eyelab.course.running import Limits
from eyelab.course.upgrading import WITHOUT_SOLUTIONS, recover_editions
from eyelab.course.work import Work, work_in

REPORT = "report.json"  # beside each marked notebook
REOPENED = "the work or the assignment changed after you marked it. Resolve keeps your mark"
STALE = "these marks are out of date: run `eyelab course grade`"


@contextmanager
def open_ledger(course: Course, assignment: str) -> Iterator["Ledger"]:
    """The ledger of the assignment that `assignment` is, or begins."""
    name = course.find_assignment(assignment)
    with course.gradebook() as gradebook:
        yield Ledger(course, gradebook, name)


class Ledger:
    """The marks for `assignment`. Opening it makes the gradebook follow the latest edition."""

    def __init__(self, course: Course, gradebook: Gradebook, assignment: str) -> None:
        self.course, self.gradebook, self.assignment = course, gradebook, assignment
        course.write_config()
        if is_old := not course.editions(assignment):
            (course.root / "editions").mkdir(mode=0o700, exist_ok=True)  # it holds the answers
            for number, source in enumerate(recover_editions(course, assignment, gradebook), 1):
                write_notebook(course.edition(assignment, number), source)
        self.editions = editions_of([read_source(path) for path in course.editions(assignment)])
        self.latest = self.editions[-1]
        self.points = points_of(self.latest.source)
        for student in course.students(assignment) if is_old else []:
            self._adopt_report(student)
        follow_cells(gradebook, assignment, self.latest)
        gradebook.db.commit()
        for question in gradebook.find_notebook(assignment, assignment).grade_cells:
            if question.max_score != self.points[question.name]:
                self._change_points(question, self.points[question.name])

    def limits(self, **changes: float) -> Limits:
        """This assignment's limits, after any `changes`.

        They are saved, or a later run without the options would take back marks that they allowed.
        """
        path = self.course.root / "limits" / f"{self.assignment}.json"
        limits = Limits(**(json.loads(path.read_bytes()) if path.exists() else {}) | changes)
        if changes:
            write_file(path, json.dumps(asdict(limits)))
        return limits

    def fingerprint(self, student: str) -> str:
        """A hash of all that decides a student's automatic marks. The wording is no part of it."""
        schemes = [scheme for scheme, _ in groupby(map(_scheme, self.editions))]
        deciding = [schemes, asdict(self.limits()), self._hash_work(student)]
        return hashlib.sha256(json.dumps(deciding).encode()).hexdigest()

    def is_due(self, student: str) -> bool:
        """Whether the student's notebook, as it now is, has yet to be run."""
        return self.fingerprint(student) != self.report(student).fingerprint

    def report(self, student: str) -> Report:
        """The report of the student's last marking, or an empty one."""
        path = self._report_path(student)
        return Report(**json.loads(path.read_bytes())) if path.exists() else Report()

    def record(self, student: str, notebook: NotebookNode, report: Report) -> None:
        """Save the automatic marks. Those given by hand stay, and are listed if touched."""
        gradebook, assignment = self.gradebook, self.assignment
        receipt = read_receipt(self.course, assignment, student)
        # The formgrader writes names into its pages as they are.
        name = re.sub(r"[<>&\"'\\]", " ", receipt.name or student)
        gradebook.update_or_create_student(student, last_name=name)
        with gradebook.db.no_autoflush:  # or SQLAlchemy warns of nbgrader's half-built rows
            gradebook.update_or_create_submission(assignment, student)
        earlier, report.work = self.report(student), self._hash_work(student)
        for grade in self._submission(student).grades:
            update_grade(grade, earlier, report, is_dated=bool(receipt.upload))
        gradebook.db.commit()
        write_notebook(self.course.notebook("autograded", assignment, student), notebook)
        self._save(student, report)  # last, since its fingerprint says that this student is done

    def result(self, student: str) -> Result:
        """A student's row, from the gradebook as it stands."""
        report, submission = self.report(student), self._submission(student)
        # The formgrader lists "last name, first name", and shows a missing one as None.
        submission.student.first_name = submission.student.first_name or student
        grades = {grade.name: grade for grade in submission.grades}
        marks, to_mark = dict.fromkeys(self.points), []
        reasons: dict[str, list[str]] = {}
        for name, points in self.points.items():
            grade, why = grades[name], report.doubts.get(name)
            if not points:  # a mark by hand is kept, in case the points come back
                marks[name] = grade.extra_credit or 0
                continue
            if grade.auto_score is not None or grade.manual_score is not None:
                marks[name] = grade.score
            if not 0 <= (grade.manual_score or 0) <= points:
                grade.needs_manual_grade = True
                why = f"your mark is {grade.manual_score:g} of {points:g}"
            if grade.needs_manual_grade:
                to_mark.append(name)
                if why or grade.manual_score is not None:
                    reasons.setdefault(why or REOPENED, []).append(name)
        said = {comment.name: comment.manual_comment for comment in submission.comments}
        comments = {name: said[name] for name in self.latest.texts if said.get(name)}
        receipt = read_receipt(self.course, self.assignment, student)
        doubts = [f"{', '.join(each)}: to be looked at, as {why}" for why, each in reasons.items()]
        self.gradebook.db.commit()
        return Result(receipt, marks, to_mark, receipt.notes + report.notes + doubts, comments)

    def publish(self, student: str) -> Result:
        """Write a student's feedback, and return their row."""
        result, page = self.result(student), self.course.feedback(self.assignment, student)
        write_file(page, feedback_page(self.assignment, result, self.points, self.report(student)))
        page.with_name(REPORT).unlink(missing_ok=True)  # nbgrader's button used to copy it here
        return result

    def publish_all(self) -> list[Result]:
        """Write the table of marks and all feedback, and return the rows that are up to date.

        A student whose notebook has to be run again stays in the table, with a warning.
        """
        rows = []
        for student in self.course.students(self.assignment):
            if not self.is_due(student):
                rows.append(self.publish(student))
            elif self._report_path(student).exists():
                rows.append(replace(self.result(student), to_mark=[STALE]))
        write_file(self.course.marks(self.assignment), marks_table(rows, self.points))
        return [row for row in rows if STALE not in row.to_mark]

    def _change_points(self, question: GradeCell, new: float) -> None:
        """Scale the automatic marks for `question`, and list those that were given by hand."""
        old, question.max_score = question.max_score, new
        for grade in question.grades:
            grade.auto_score = grade.auto_score and rescaled(grade.auto_score, old, new)
            if grade.manual_score and new:  # 0 is 0 out of anything
                report, grade.needs_manual_grade = self.report(grade.student.id), True
                report.doubts[grade.name] = f"its points went from {old:g} to {new:g}"
                self._save(grade.student.id, report)
        self.gradebook.db.commit()

    def _adopt_report(self, student: str) -> None:
        """Give today's hashes to a report from before there were editions, if it still holds."""
        course, assignment, report = self.course, self.assignment, self.report(student)
        path, work, own = course.notebook("submitted", assignment, student), Work(), self.latest
        with suppress(Unreadable):
            own, *_ = editions_to_try(cells := read_cells(path), self.editions)
            work = work_in(cells, own)
        answers = {name: cell.source for name, cell in work.answers.items()}
        if not report.fingerprint or answers != {n: t for n, t in report.answers.items() if t}:
            return
        allowed = repr((self.limits().seconds, self.limits().megabytes)).encode()
        doubts = "".join(sorted(read_receipt(course, assignment, student).doubts)).encode()
        hashed = course.notebook("source", assignment).read_bytes() + allowed + path.read_bytes()
        is_on_source = hashlib.sha256(hashed + doubts).hexdigest() == report.fingerprint
        # If source/ is not the student's copy, the marks that hold are from before its edit.
        is_edited = WITHOUT_SOLUTIONS in own.source.metadata
        if is_on_source != is_edited and _scheme(own) == _scheme(self.latest):
            report.fingerprint = self.fingerprint(student)
        self._save(student, replace(report, work=self._hash_work(student)))

    def _hash_work(self, student: str) -> str:
        work = self.course.notebook("submitted", self.assignment, student).read_bytes()
        doubts = "".join(sorted(read_receipt(self.course, self.assignment, student).doubts))
        return hashlib.sha256(work + doubts.encode()).hexdigest()

    def _submission(self, student: str) -> SubmittedNotebook:
        return self.gradebook.find_submission_notebook(self.assignment, self.assignment, student)

    def _save(self, student: str, report: Report) -> None:
        write_file(self._report_path(student), json.dumps(asdict(report)))

    def _report_path(self, student: str) -> Path:
        return self.course.notebook("autograded", self.assignment, student).with_name(REPORT)


def _scheme(edition: Edition) -> list[object]:
    """All of `edition` that a run depends on. Of a given text, that is only where it stands."""
    cells = edition.release.cells
    shown = [content(c) if c.cell_type == "code" or is_answer(c) else cell_name(c) for c in cells]
    return [*shown, *filter(None, map(hidden_tests, edition.source.cells))]
