"""What is kept of one assignment's marking: the gradebook's rows, reports and feedback."""

import json
import re
from dataclasses import asdict
from pathlib import Path

from nbformat import NotebookNode
from nbgrader.api import Gradebook

from eyelab.course import CourseError
from eyelab.course.collecting import read_receipt
from eyelab.course.folder import Course, write_file
from eyelab.course.marking import Report
from eyelab.course.notebooks import cell_name, is_graded, write_notebook
from eyelab.course.publishing import Result, feedback_page


class Ledger:
    """The marks for `assignment`, whose `source` must have the questions that `gradebook` has."""

    def __init__(
        self, course: Course, gradebook: Gradebook, assignment: str, source: NotebookNode
    ) -> None:
        self.course, self.gradebook, self.assignment = course, gradebook, assignment
        graded = filter(is_graded, source.cells)
        self.points = {cell_name(cell): cell.metadata.nbgrader.points for cell in graded}
        known = gradebook.find_notebook(assignment, assignment).grade_cells
        if self.points != {cell.name: cell.max_score for cell in known}:
            raise CourseError(
                f"the questions or points of {course.notebook('source', assignment)} have changed: "
                f"run `nbgrader generate_assignment {assignment} --force` in {course.root}"
            )

    def report(self, student: str) -> Report:
        """That of the last marking, or an empty one."""
        path = self._report_path(student)
        return Report(**json.loads(path.read_bytes())) if path.exists() else Report()

    def record(self, student: str, notebook: NotebookNode, report: Report) -> None:
        """Save the automatic marks. Those given by hand stay, flagged if the work has changed."""
        gradebook, assignment = self.gradebook, self.assignment
        # The formgrader writes names into its pages as they are.
        name = re.sub(r"[<>&\"'\\]", " ", read_receipt(self.course, assignment, student).name)
        gradebook.update_or_create_student(student, last_name=name)
        with gradebook.db.no_autoflush:  # or SQLAlchemy warns of nbgrader's half-built rows
            gradebook.update_or_create_submission(assignment, student)
        earlier = self.report(student).answers
        for grade in gradebook.find_submission_notebook(assignment, assignment, student).grades:
            grade.auto_score = report.scores[grade.name]
            # A test cell has no answer of its own, and may rest on any of them.
            basis = [grade.name] if grade.name in report.answers else {*report.answers, *earlier}
            if grade.manual_score is None:
                grade.needs_manual_grade = grade.auto_score is None
            elif any(earlier.get(answer) != report.answers.get(answer) for answer in basis):
                grade.needs_manual_grade = True
        gradebook.db.commit()
        write_notebook(self.course.notebook("autograded", assignment, student), notebook)
        # Last, since its fingerprint says that this student is done.
        write_file(self._report_path(student), json.dumps(asdict(report)))

    def publish(self, student: str) -> Result:
        """Write a student's feedback from the gradebook as it stands, and return their row."""
        course, assignment = self.course, self.assignment
        receipt, report = read_receipt(course, assignment, student), self.report(student)
        notebook = self.gradebook.find_submission_notebook(assignment, assignment, student)
        grades = {grade.name: grade for grade in notebook.grades}
        given = {
            name: grade.score
            for name, grade in grades.items()
            if grade.auto_score is not None or grade.manual_score is not None
        }
        result = Result(
            receipt,
            marks={name: given.get(name) for name in self.points},
            to_mark=[name for name in self.points if grades[name].needs_manual_grade],
            notes=receipt.notes + report.notes,
        )
        comments = {comment.name: comment.manual_comment for comment in notebook.comments}
        page = feedback_page(assignment, result, self.points, report, comments)
        write_file(course.notebook("feedback", assignment, student).with_suffix(".html"), page)
        return result

    def _report_path(self, student: str) -> Path:
        return self.course.notebook("autograded", self.assignment, student).with_name("report.json")
