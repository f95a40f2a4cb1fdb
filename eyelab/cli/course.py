"""`eyelab course init`, `grade`, `correct` and `export`. They import nbgrader once it is found."""

import argparse
from collections.abc import Callable, Iterable
from importlib.util import find_spec
from typing import TYPE_CHECKING

from eyelab.cli.messages import FAILED, INTERRUPTED, REFUSED, explain, say
from eyelab.course import CourseError

if TYPE_CHECKING:
    from eyelab.course.collecting import Collection
    from eyelab.course.folder import Course

NEEDED = ("nbgrader", "latex2mathml")
MISSING_EXTRA = (
    'this needs the course extra. In the clone, run: python -m pip install -e ".[lab,course]"'
)


def run(arguments: argparse.Namespace) -> int:
    """Returns 0 if all was done, 1 if a student was left out, and 2 if nothing could be done."""
    try:
        if not all(map(find_spec, NEEDED)):
            raise CourseError(MISSING_EXTRA)
        if arguments.action == "init":
            return _init(arguments)
        from eyelab.course.folder import Course

        course = Course(arguments.course)
        action = {"grade": _grade, "correct": _correct, "export": _export}[arguments.action]
        return action(course, course.find_assignment(arguments.assignment), arguments)
    except (ValueError, OSError) as error:
        _show(f"eyelab course: {explain(error)}".splitlines(), say)
        return REFUSED
    except KeyboardInterrupt:
        say("Interrupted. The same command goes on from here.")
        return INTERRUPTED


def _init(arguments: argparse.Namespace) -> int:
    from eyelab.course.creating import create_course
    from eyelab.course.sources import find_clone

    course = create_course(arguments.course, find_clone(), arguments.seed)
    print(f"Give your students {course.bundle}, or one notebook at a time from")
    print(f"{course.root / 'release'}. Keep the rest private: it holds the answers.")
    return 0


def _grade(course: "Course", name: str, arguments: argparse.Namespace) -> int:
    from eyelab.course.grading import grade

    limits = {"seconds": arguments.seconds, "megabytes": arguments.megabytes}
    summary = grade(
        course,
        name,
        arguments.submissions,
        jobs=arguments.jobs,
        force=arguments.force,
        confined=not arguments.allow_access_to_my_files_and_network,
        on_collected=_print_students,
        **{option: limit for option, limit in limits.items() if limit},
    )
    notes = [f"{each.receipt.student}: {note}" for each in summary.results for note in each.notes]
    _show(notes + summary.failures, say)
    _show(f"An automatic mark moved: {line}" for line in summary.moved)
    _warn_of_edits(course, name)
    waiting = sum(len(result.to_mark) for result in summary.results)
    print(f"{name}: {len(summary.results)} submissions, {summary.marked} run now.")
    print(f"Answers to mark in the formgrader: {waiting}")
    print(f"Marks: {course.marks(name)}\nFeedback: {course.root / 'feedback'}")
    return FAILED if summary.failures else 0


def _correct(course: "Course", name: str, arguments: argparse.Namespace) -> int:
    from eyelab.course.correcting import correct

    _show(correct(course, name) or ["No cell has changed."])
    also = ", which is also in students.zip" if course.bundle.exists() else ""
    print(f"Released: {course.notebook('release', name)}{also}")
    return _grade(course, name, arguments) if course.students(name) else 0


def _export(course: "Course", name: str, arguments: argparse.Namespace) -> int:
    from eyelab.course.exporting import export

    done = export(course, name, arguments.sheet, arguments.column, arguments.scale)
    _show(done.remarks + [f"Left out: {line}" for line in done.left_out], say)
    _warn_of_edits(course, name)
    if done.sheet:
        _show([f"Marks filled in under {done.column!r}: {done.filled}. Upload {done.sheet}"])
    if done.feedback:
        print(f"Pages of feedback: {done.packed}. Upload {done.feedback}")
    return FAILED if done.left_out else 0


def _warn_of_edits(course: "Course", name: str) -> None:
    """Say so if the source has edits, or if a correction was left unfinished."""
    from eyelab.course.correcting import unreleased

    if difference := unreleased(course, name):
        say(f'{difference}. Run: eyelab course correct "{course.root}" {name}')


def _print_students(collection: "Collection") -> None:
    """List who handed in what before anything is run, so that a misread class can be stopped."""
    print(f"Files: {collection.files}. Students: {len(collection.receipts)}, who are taken to be:")
    for receipt in collection.receipts:
        _show([f"  {receipt.who}, by {receipt.system}: {receipt.file}"])
        _show(f"    {note}" for note in receipt.notes)
    if files := collection.system_files:
        _show([f"The system's own files: {len(files)}, such as {files[0]}"])
    print(f"Files that name no student: {len(collection.unowned)}", flush=True)


def _show(lines: Iterable[str], write: Callable[[str], None] = print) -> None:
    """Write `lines` without control characters, by which a student could steer the terminal."""
    for line in lines:
        write("".join(letter if letter.isprintable() else " " for letter in line))
