"""Marking a class: collect, run in parallel, record in the gradebook, and publish."""

import hashlib
import json
import re
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import asdict, dataclass, field
from pathlib import Path
from threading import Event

import joblib
import nbformat
from nbgrader.api import Gradebook
from tqdm import tqdm

from eyelab.course import CourseError
from eyelab.course.collecting import Receipt, collect, read_receipt
from eyelab.course.folder import Course
from eyelab.course.marking import Report, mark, rehearse
from eyelab.course.notebooks import release_notebook, write_notebook, write_text
from eyelab.course.publishing import Result, feedback_page, marks_table
from eyelab.course.reading import cell_name, is_graded
from eyelab.course.running import Limits


@dataclass
class Summary:
    assignment: str
    marked: int = 0  # in this run; the other submissions had not changed
    results: list[Result] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)  # what is left for the instructor to mend


def grade(
    course: Course,
    assignment: str,
    folder: Path | None = None,
    jobs: int | None = None,
    force: bool = False,
    **new_limits: float,
) -> Summary:
    """Mark the submissions in `folder`, and write the marks and feedback of all so far.

    A submission is run again only if it, the assignment or the limits changed, or with `force`.
    `new_limits` are fields of `Limits`, and hold for this assignment from now on.
    """
    name = course.find_assignment(assignment)
    limits = _limits(course.root / "limits" / f"{name}.json", new_limits)
    source_path = course.notebook("source", name)
    source = nbformat.read(source_path, 4)
    release = release_notebook(source)
    points = {cell_name(c): c.metadata.nbgrader.points for c in source.cells if is_graded(c)}
    summary = Summary(name)
    with course.gradebook() as gradebook:
        if points != {c.name: c.max_score for c in gradebook.find_notebook(name, name).grade_cells}:
            raise CourseError(
                f"the questions or points of {source_path} have changed: "
                f"run `nbgrader generate_assignment {name} --force` in {course.root}"
            )
        for stray in collect(course, name, release, folder) if folder else []:
            summary.failures.append(f"{stray} names no student: put it in a folder named by id")

        setting = source_path.read_bytes() + repr((limits.seconds, limits.megabytes)).encode()
        paths = {
            s: course.notebook("submitted", name, s) for s in course.students("submitted", name)
        }
        if not paths and not summary.failures:
            raise CourseError(f"{name} has no submissions yet: name the folder that holds them")
        prints = {s: hashlib.sha256(setting + p.read_bytes()).hexdigest() for s, p in paths.items()}
        due = [s for s in paths if force or _report(course, name, s).fingerprint != prints[s]]
        if due:
            rehearse(source)

        # Threads are enough, since each only watches a kernel. This one alone writes the marks.
        cancel = Event()
        pool = ThreadPoolExecutor(jobs or joblib.cpu_count(only_physical_cores=True))
        try:
            tasks = {pool.submit(mark, paths[s], source, release, limits, cancel): s for s in due}
            for task in tqdm(as_completed(tasks), name, len(due), unit="notebook", disable=not due):
                student = tasks.pop(task)
                if error := task.exception():
                    summary.failures.append(f"{student} could not be marked: {error!r}")
                    del paths[student]  # an earlier file's marks must not pass for this one's
                    continue
                notebook, report = task.result()
                report.fingerprint = prints[student]
                _record(course, gradebook, name, read_receipt(course, name, student), report)
                write_notebook(course.notebook("autograded", name, student), notebook)
                write_text(_report_path(course, name, student), json.dumps(asdict(report)))
                summary.marked += 1
        finally:
            cancel.set()
            pool.shutdown(cancel_futures=True)

        summary.results = [_publish(course, gradebook, name, s, points) for s in paths]
    write_text(course.marks(name), marks_table(summary.results, points))
    return summary


def _limits(path: Path, changes: dict[str, float]) -> Limits:
    """Remembered, or a later run without the options would take back the marks they allowed."""
    limits = Limits(**(json.loads(path.read_bytes()) if path.exists() else {}) | changes)
    if changes:
        write_text(path, json.dumps(asdict(limits)))
    return limits


def _report_path(course: Course, assignment: str, student: str) -> Path:
    return course.notebook("autograded", assignment, student).with_name("report.json")


def _report(course: Course, assignment: str, student: str) -> Report:
    path = _report_path(course, assignment, student)
    return Report(**json.loads(path.read_bytes())) if path.exists() else Report()


def _record(
    course: Course, gradebook: Gradebook, assignment: str, receipt: Receipt, report: Report
) -> None:
    """Save the automatic marks. Those given by hand stay, and are flagged if the work changed."""
    student = receipt.student
    # The formgrader writes names into its pages as they are.
    gradebook.update_or_create_student(student, last_name=re.sub(r"[<>&\"'\\]", " ", receipt.name))
    with gradebook.db.no_autoflush:  # or SQLAlchemy warns of nbgrader's half-built rows
        gradebook.update_or_create_submission(assignment, student)
    earlier = _report(course, assignment, student).answers
    for entry in gradebook.find_submission_notebook(assignment, assignment, student).grades:
        entry.auto_score = report.scores[entry.name]
        # A test cell has no answer of its own, and may rest on any of them.
        basis = [entry.name] if entry.name in report.answers else {*report.answers, *earlier}
        if entry.manual_score is None:
            entry.needs_manual_grade = entry.auto_score is None
        elif any(earlier.get(name) != report.answers.get(name) for name in basis):
            entry.needs_manual_grade = True
    gradebook.db.commit()


def _publish(
    course: Course, gradebook: Gradebook, assignment: str, student: str, points: dict[str, float]
) -> Result:
    """Write a student's feedback from the gradebook as it stands, and return their row."""
    receipt, report = (
        read_receipt(course, assignment, student),
        _report(course, assignment, student),
    )
    notebook = gradebook.find_submission_notebook(assignment, assignment, student)
    grades = {entry.name: entry for entry in notebook.grades}
    marks = {
        name: None if entry.auto_score is None and entry.manual_score is None else entry.score
        for name, entry in grades.items()
    }
    result = Result(
        receipt,
        marks={name: marks[name] for name in points},
        to_mark=[name for name in points if grades[name].needs_manual_grade],
        notes=receipt.notes + report.notes,
    )
    comments = {each.name: each.manual_comment for each in notebook.comments}
    page = feedback_page(assignment, result, points, report, comments)
    write_text(course.notebook("feedback", assignment, student).with_suffix(".html"), page)
    return result
