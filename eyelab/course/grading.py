"""Marking a class: collect, run in parallel, record in the gradebook, and publish."""

import hashlib
import json
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import asdict, dataclass
from pathlib import Path
from threading import Event

import joblib
import nbformat
from nbformat import NotebookNode
from tqdm import tqdm

from eyelab.course import CourseError
from eyelab.course.collecting import collect
from eyelab.course.folder import Course, write_file
from eyelab.course.ledger import Ledger
from eyelab.course.marking import mark, rehearse
from eyelab.course.notebooks import release_notebook
from eyelab.course.publishing import Result, marks_table
from eyelab.course.running import Limits


@dataclass(frozen=True)
class Summary:
    assignment: str
    marked: int  # in this run; the other submissions had not changed
    results: list[Result]
    failures: list[str]  # what is left for the instructor to mend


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
    source = nbformat.read(course.notebook("source", name), as_version=4)
    with course.gradebook() as gradebook:
        ledger = Ledger(course, gradebook, name, source)
        strays = collect(course, name, release_notebook(source), folder) if folder else []
        students = course.students(name)
        if not students and not strays:
            raise CourseError(f"{name} has no submissions yet: name the folder that holds them")
        limits = _limits(course.root / "limits" / f"{name}.json", new_limits)
        due = {}
        for student in students:
            fingerprint = _fingerprint(course, name, student, limits)
            if force or fingerprint != ledger.report(student).fingerprint:
                due[student] = fingerprint
        errors = _mark_all(ledger, source, due, limits, jobs) if due else {}
        # After an error, an earlier file's marks must not pass for the new one's.
        results = [ledger.publish(student) for student in students if student not in errors]
    write_file(course.marks(name), marks_table(results, ledger.points))
    failures = [f"{stray} names no student: put it in a folder named by id" for stray in strays]
    failures += [f"{student} could not be marked: {error!r}" for student, error in errors.items()]
    return Summary(name, len(due) - len(errors), results, failures)


def _limits(path: Path, changes: dict[str, float]) -> Limits:
    """Remembered, or a later run without the options would take back the marks they allowed."""
    remembered = json.loads(path.read_bytes()) if path.exists() else {}
    limits = Limits(**remembered | changes)
    if changes:
        write_file(path, json.dumps(asdict(limits)))
    return limits


def _fingerprint(course: Course, assignment: str, student: str, limits: Limits) -> str:
    """A hash of all that decides a student's automatic marks."""
    source = course.notebook("source", assignment).read_bytes()
    work = course.notebook("submitted", assignment, student).read_bytes()
    allowed = repr((limits.seconds, limits.megabytes)).encode()
    return hashlib.sha256(source + allowed + work).hexdigest()


def _mark_all(
    ledger: Ledger, source: NotebookNode, due: Mapping[str, str], limits: Limits, jobs: int | None
) -> dict[str, BaseException]:
    """Mark the students in `due`, which holds their fingerprints. Returns what went wrong."""
    rehearse(source)
    release, cancel, errors = release_notebook(source), Event(), {}
    # Threads are enough, since each only watches a kernel. This one alone writes the marks.
    pool = ThreadPoolExecutor(jobs or joblib.cpu_count(only_physical_cores=True))
    try:
        tasks = {}
        for student in due:
            path = ledger.course.notebook("submitted", ledger.assignment, student)
            tasks[pool.submit(mark, path, source, release, limits, cancel)] = student
        for task in tqdm(as_completed(tasks), ledger.assignment, len(due), unit="notebook"):
            student = tasks.pop(task)  # so that its notebook is not held to the end
            if error := task.exception():
                errors[student] = error
                continue
            notebook, report = task.result()
            report.fingerprint = due[student]
            ledger.record(student, notebook, report)
    finally:
        cancel.set()
        pool.shutdown(cancel_futures=True)
    return errors
