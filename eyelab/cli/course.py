"""`eyelab course init`, `grade`, `correct` and `export`. They import nbgrader once it is found."""

import argparse
from importlib.util import find_spec
from typing import TYPE_CHECKING

from eyelab.cli.messages import FAILED, INTERRUPTED, REFUSED, explain, say
from eyelab.course import CourseError

if TYPE_CHECKING:
    from eyelab.course.collecting import Collection

NEEDED = ("nbgrader", "latex2mathml")
MISSING_EXTRA = (
    'this needs the course extra. In the clone, run: python -m pip install -e ".[lab,course]"'
)


def run(arguments: argparse.Namespace) -> int:
    """Returns 0 if all was done, 1 if a student was left out, and 2 if nothing could be done."""
    try:
        if not all(map(find_spec, NEEDED)):
            raise CourseError(MISSING_EXTRA)
        actions = {"init": _init, "grade": _grade, "correct": _correct, "export": _export}
        return actions[arguments.action](arguments)
    except (ValueError, OSError) as error:
        say("\n".join(map(_printable, f"eyelab course: {explain(error)}".splitlines())))
        return REFUSED
    except KeyboardInterrupt:
        say("Interrupted. The same command goes on from here.")
        return INTERRUPTED


def _init(arguments: argparse.Namespace) -> int:
    """`eyelab course init`."""
    from eyelab.course.creating import create_course
    from eyelab.course.sources import find_clone

    course = create_course(arguments.course, find_clone(), arguments.seed)
    print(f"Give your students {course.bundle}, or one notebook at a time from")
    print(f"{course.root / 'release'}. Keep the rest private: it holds the answers.")
    return 0


def _grade(arguments: argparse.Namespace) -> int:
    """`eyelab course grade`."""
    from eyelab.course.folder import Course
    from eyelab.course.grading import grade

    course = Course(arguments.course)
    limits = {name: getattr(arguments, name) for name in ("seconds", "megabytes")}
    summary = grade(
        course,
        arguments.assignment,
        arguments.submissions,
        jobs=arguments.jobs,
        force=arguments.force,
        confined=not arguments.allow_access_to_my_files_and_network,
        on_collected=_print_students,
        **{name: limit for name, limit in limits.items() if limit},
    )
    notes = [f"{each.receipt.student}: {note}" for each in summary.results for note in each.notes]
    for line in notes + summary.failures:
        say(_printable(line))
    for line in summary.moved:
        print(_printable(f"An automatic mark moved: {line}"))
    _warn_of_edits(arguments)
    waiting = sum(len(result.to_mark) for result in summary.results)
    print(f"{summary.assignment}: {len(summary.results)} submissions, {summary.marked} run now.")
    print(f"Answers to mark in the formgrader: {waiting}")
    print(f"Marks: {course.marks(summary.assignment)}\nFeedback: {course.root / 'feedback'}")
    return FAILED if summary.failures else 0


def _correct(arguments: argparse.Namespace) -> int:
    """`eyelab course correct`."""
    from eyelab.course.correcting import correct
    from eyelab.course.folder import Course

    course = Course(arguments.course)
    name = course.find_assignment(arguments.assignment)
    for line in correct(course, name) or ["No cell has changed."]:
        print(_printable(line))
    also = ", which is also in students.zip" if course.bundle.exists() else ""
    print(f"Released: {course.notebook('release', name)}{also}")
    return _grade(arguments) if course.students(name) else 0


def _warn_of_edits(arguments: argparse.Namespace) -> None:
    """Say so if the source has edits, or if a correction was left unfinished."""
    from eyelab.course.correcting import unreleased
    from eyelab.course.folder import Course

    course = Course(arguments.course)
    name = course.find_assignment(arguments.assignment)
    if difference := unreleased(course, name):
        say(f'{difference}. Run: eyelab course correct "{course.root}" {name}')


def _print_students(collection: "Collection") -> None:
    """List who handed in what before anything is run, so that a misread class can be stopped."""
    receipts, system_files = collection.receipts, collection.system_files
    print(f"Files: {collection.files}. Students: {len(receipts)}, who are taken to be:")
    for receipt in receipts:
        print(_printable(f"  {receipt.who}, by {receipt.system}: {receipt.file}"))
        for note in receipt.notes:
            print(_printable(f"    {note}"))
    if system_files:
        print(_printable(f"The system's own files: {len(system_files)}, such as {system_files[0]}"))
    print(f"Files that name no student: {len(collection.unowned)}", flush=True)


def _export(arguments: argparse.Namespace) -> int:
    """`eyelab course export`."""
    from eyelab.course.exporting import export
    from eyelab.course.folder import Course

    course, column = Course(arguments.course), arguments.column
    done = export(course, arguments.assignment, arguments.sheet, column, arguments.scale)
    for line in done.remarks + [f"Left out: {line}" for line in done.left_out]:
        say(_printable(line))
    _warn_of_edits(arguments)
    if done.sheet:
        print(
            _printable(f"Marks filled in under {done.column!r}: {done.filled}. Upload {done.sheet}")
        )
    if done.feedback:
        print(f"Pages of feedback: {done.packed}. Upload {done.feedback}")
    return FAILED if done.left_out else 0


def _printable(line: str) -> str:
    """`line` without control characters, by which a student's text could steer the terminal."""
    return "".join(letter if letter.isprintable() else " " for letter in line)
