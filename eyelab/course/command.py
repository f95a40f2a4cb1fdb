"""`eyelab course init` and `eyelab course grade`. nbgrader is imported only when one is run."""

import argparse
import sys
from importlib.util import find_spec
from pathlib import Path

from eyelab.course import CourseError

MISSING_EXTRA = 'this needs nbgrader. In the clone, run: python -m pip install -e ".[lab,course]"'


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="course_action", required=True, metavar="ACTION")

    about = "make an nbgrader course, and a bundle for its students; run it in a clone"
    init = actions.add_parser("init", help=about, description=about)
    init.add_argument("course", type=Path, metavar="DIR", help="a new or empty folder")
    init.add_argument("--seed", help="an earlier course's secret seed (default: a new one)")

    about = "mark submissions, and write the marks and the feedback"
    warning = "This runs the students' code as you: instructor/README.md says how to isolate it."
    grade = actions.add_parser("grade", help=about, description=about, epilog=warning)
    grade.add_argument("course", type=Path, metavar="DIR", help="the course")
    grade.add_argument("assignment", metavar="ASSIGNMENT", help="a1 to a6")
    grade.add_argument(
        "folder",
        type=Path,
        nargs="?",
        metavar="SUBMISSIONS",
        help="an unpacked export from Canvas or Moodle, or a folder with a folder for each "
        "student id; leave it out to bring in the marks given in the formgrader",
    )
    for option, meaning in (
        ("--seconds", "processor time for one cell (default: 30)"),
        ("--megabytes", "memory for one notebook (default: 2000)"),
        ("--jobs", "notebooks at a time (default: one for each core)"),
    ):
        grade.add_argument(option, type=_positive, metavar="N", help=meaning)
    grade.add_argument("--force", action="store_true", help="also rerun unchanged submissions")


def run(arguments: argparse.Namespace) -> int:
    """0 if all was done, whatever the marks; 1 if a file was left unmarked; 2 if nothing was."""
    try:
        if find_spec("nbgrader") is None:
            raise CourseError(MISSING_EXTRA)
        return _init(arguments) if arguments.course_action == "init" else _grade(arguments)
    except (CourseError, OSError) as error:
        print(f"eyelab course: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("eyelab course: stopped. The same command goes on from here.", file=sys.stderr)
        return 130


def _init(arguments: argparse.Namespace) -> int:
    from eyelab.course.folder import BUNDLE, create_course
    from eyelab.course.sources import find_clone

    course = create_course(arguments.course, find_clone(), arguments.seed)
    print(f"Give your students {course.root / BUNDLE}, or one notebook at a time from")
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
        print("".join(c if c.isprintable() else " " for c in line), file=sys.stderr)
    waiting = sum(len(result.to_mark) for result in summary.results)
    print(f"{summary.assignment}: {len(summary.results)} submissions, {summary.marked} run now.")
    print(f"Answers to mark in the formgrader: {waiting}")
    print(f"Marks: {course.marks(summary.assignment)}\nFeedback: {course.root / 'feedback'}")
    return 1 if summary.failures else 0


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be a whole number of at least 1, not {text!r}")
    return int(text)
