"""Marking a class: collect, run in parallel, record in the gradebook, and publish."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from threading import Event

import joblib
from tqdm import tqdm

from eyelab.course import CourseError
from eyelab.course.collecting import Collection, collect
from eyelab.course.folder import Course
from eyelab.course.ledger import Ledger, open_ledger
from eyelab.course.marking import mark, rehearse
from eyelab.course.publishing import Result
from eyelab.course.receipts import read_receipt
from eyelab.course.running import run_steps
from eyelab.course.sandbox import check_sandbox


@dataclass(frozen=True)
class Summary:
    """What one run of `grade` did."""

    marked: int  # in this run; the other submissions had not changed
    results: list[Result]
    failures: list[str]  # what is left for the instructor to fix
    moved: list[str]  # a line for each automatic mark that was there before, and has changed


def grade(
    course: Course,
    assignment: str,
    export: Path | None = None,
    jobs: int | None = None,
    force: bool = False,
    confined: bool = True,
    on_collected: Callable[[Collection], None] = lambda _: None,
    **new_limits: float,
) -> Summary:
    """Mark the submissions in `export`, and write the marks and feedback of all so far.

    A submission is run again only if it, the assignment's code or points, or the limits
    changed, or with `force`. `new_limits` are fields of `Limits`, and hold from now on.
    """
    with open_ledger(course, assignment) as ledger:
        name, failures = ledger.assignment, []
        if export:
            if confined:  # before anything is changed
                check_sandbox(course.root, export)
            collection = collect(course, name, ledger.latest, export)
            on_collected(collection)
            failures += [f"Left out: {question}" for question in collection.questions]
            advice = "names no student: put it in a folder named by id"
            failures += [f"{file} {advice}" for file in collection.unowned]
        students = course.students(name)
        if not students and not failures:
            raise CourseError(f"{name} has no submissions yet: name the export that holds them")
        ledger.limits(**new_limits)
        due = [student for student in students if force or ledger.is_due(student)]
        if due and confined and not export:
            check_sandbox(course.root)
        before = {student: ledger.report(student).scores for student in due}
        errors = _mark_all(ledger, due, jobs, confined) if due else {}
        results = ledger.publish_all()
        moved = [
            f"{student}, {question}: from {old:g} to {new:g}"
            for student, scores in before.items()
            for question, new in ledger.report(student).scores.items()
            if new is not None and (old := scores.get(question)) not in (None, new)
        ]
    failures += [f"{student} could not be marked: {error!r}" for student, error in errors.items()]
    return Summary(len(due) - len(errors), results, failures, moved)


def _mark_all(
    ledger: Ledger, due: Sequence[str], jobs: int | None, confined: bool
) -> dict[str, BaseException]:
    """Mark the students in `due`. Returns what went wrong."""
    course, assignment, cancel, errors = ledger.course, ledger.assignment, Event(), {}
    rehearse(ledger.latest.source, confined)
    run = partial(run_steps, limits=ledger.limits(), cancel=cancel, confined=confined)
    # Threads are enough, since each only watches a kernel. This one alone writes the marks.
    pool = ThreadPoolExecutor(jobs or joblib.cpu_count(only_physical_cores=True))
    try:
        tasks = {}
        for student in due:
            path = course.notebook("submitted", assignment, student)
            doubts = read_receipt(course, assignment, student).doubts
            task = pool.submit(mark, path, ledger.editions, doubts, run)
            tasks[task] = student, ledger.fingerprint(student)
        for task in tqdm(as_completed(tasks), assignment, len(due), unit="notebook"):
            student, fingerprint = tasks.pop(task)  # so that its notebook is not held to the end
            if error := task.exception():
                errors[student] = error
                continue
            notebook, report = task.result()
            report.fingerprint = fingerprint
            ledger.record(student, notebook, report)
    finally:
        cancel.set()
        pool.shutdown(cancel_futures=True)
    return errors
