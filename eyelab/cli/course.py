"""`eyelab course init` and `eyelab course grade`. They import nbgrader once it is found."""

import argparse
from importlib.util import find_spec

from eyelab.cli.messages import FAILED, INTERRUPTED, REFUSED, explain, say
from eyelab.course import CourseError

MISSING_EXTRA = 'this needs nbgrader. In the clone, run: python -m pip install -e ".[lab,course]"'


def run(arguments: argparse.Namespace) -> int:
    """0 if all was done, whatever the marks; 1 if a file was left unmarked; 2 if nothing was."""
    try:
        if find_spec("nbgrader") is None:
            raise CourseError(MISSING_EXTRA)
        return _init(arguments) if arguments.action == "init" else _grade(arguments)
    except (ValueError, OSError) as error:
        say(f"eyelab course: {explain(error)}")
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


def _grade(arguments: argparse.Namespace) -> int:
    from eyelab.course.folder import Course
    from eyelab.course.grading import grade

    course = Course(arguments.course)
    limits = {name: getattr(arguments, name) for name in ("seconds", "megabytes")}
    summary = grade(
        course,
        arguments.assignment,
        arguments.folder,
        jobs=arguments.jobs,
        force=arguments.force,
        **{name: limit for name, limit in limits.items() if limit},
    )
    notes = [f"{each.receipt.student}: {note}" for each in summary.results for note in each.notes]
    for line in notes + summary.failures:
        # Students' text must not steer the terminal.
        say("".join(letter if letter.isprintable() else " " for letter in line))
    waiting = sum(len(result.to_mark) for result in summary.results)
    print(f"{summary.assignment}: {len(summary.results)} submissions, {summary.marked} run now.")
    print(f"Answers to mark in the formgrader: {waiting}")
    print(f"Marks: {course.marks(summary.assignment)}\nFeedback: {course.root / 'feedback'}")
    return FAILED if summary.failures else 0
