"""The checks that a course's notebooks really hold, and its cells run as a student runs them."""

from functools import cache
from types import SimpleNamespace
from typing import NamedTuple

from course_helpers import CLONE

from eyelab.checks import Exercise
from eyelab.checks.stored import load_exercises
from eyelab.course.cases import HIDDEN, VISIBLE
from eyelab.course.notebooks import hidden_tests, release_notebook, source_notebook
from eyelab.course.sources import Question, read_assignments


class Checked(NamedTuple):
    question: Question
    visible: Exercise
    hidden: Exercise


def checks_in(source):
    """For each function, the check in the students' copy and the one that gives the marks."""
    shown = "\n".join(cell.source for cell in release_notebook(source).cells)
    visible, hidden = vars(load_exercises(VISIBLE.search(shown)[0])), {}
    for stored in filter(None, (HIDDEN.search(hidden_tests(cell)) for cell in source.cells)):
        hidden |= vars(load_exercises(stored[0]))
    assert visible.keys() == hidden.keys()
    return {name: (visible[name], hidden[name]) for name in visible}


@cache
def assignments_of(secret):
    return read_assignments(CLONE, secret)


@cache
def questions_of(secret, index):
    """The checked questions of one assignment, in the course with that `secret`."""
    assignment = assignments_of(secret)[index]
    checks = checks_in(source_notebook(assignment))
    return {name: Checked(each, *checks[name]) for name, each in assignment.checked.items()}


def checks_of(index):
    """The public copy's `check`."""
    checks = {name: each.visible for name, each in questions_of(None, index).items()}
    return SimpleNamespace(**checks)


def run_cells(notebook):
    names = {}
    for cell in notebook.cells:
        if cell.cell_type == "code":
            exec(cell.source, names)
    return names
