"""Marking in a course from an earlier eyelab: it kept no editions, and its code has old names."""

import re
from collections.abc import Sequence
from contextlib import suppress
from copy import deepcopy
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import BadZipFile, ZipFile

from nbformat import NotebookNode
from nbgrader.api import Gradebook

from eyelab.course import CourseError
from eyelab.course.bundle import entry_name
from eyelab.course.cases import with_checks
from eyelab.course.editions import is_same, read_source
from eyelab.course.folder import Course
from eyelab.course.notebooks import STUB, cell_name, hidden_tests, is_answer, release_notebook
from eyelab.course.running import Step

WITHOUT_SOLUTIONS = "without_solutions"  # in the metadata of an edition whose source is lost
KEPT_BACK = re.compile(r"### BEGIN HIDDEN TESTS.*|^.?BEGIN MARK SCHEME.*", re.DOTALL | re.MULTILINE)
STUB_LINE = re.compile(rf"^( *){STUB}$", re.MULTILINE)
RENAMED = (  # the module, the name up to eyelab 0.3.0, and today's name
    ("eyelab.sdae.patches", "grid_places", "grid_positions"),
    ("eyelab.sdae.patches", "random_places", "random_positions"),
    ("eyelab.metrics", "share_within", "fraction_within"),
    ("eyelab.checks.sdae", "count_places", "count_positions"),
    ("eyelab.checks.papers", "share_by_person", "accuracy_by_person"),
)


def with_old_names(steps: Sequence[Step]) -> tuple[Step, ...]:
    """`steps`, which first give their own kernel each old name that their code mentions.

    The code itself stays as it is. Renaming in it could clash with a student's own variable.
    """
    code = "\n".join(step.code for step in steps)
    lines = [
        f"import {module}; {module}.{old} = {module}.{new}"
        for module, old, new in RENAMED
        if old in code
    ]
    return (steps[0]._replace(setup="\n".join([*lines, steps[0].setup]).strip()), *steps[1:])


def recover_editions(course: Course, assignment: str, gradebook: Gradebook) -> list[NotebookNode]:
    """The sources of the copies in students.zip and in release/, whatever source/ now holds."""
    path, copies = course.notebook("release", assignment), []
    missing = suppress(OSError, KeyError, BadZipFile)
    with missing, ZipFile(course.bundle) as bundle, TemporaryDirectory() as scratch:
        copies.append(read_source(Path(bundle.extract(entry_name(path), scratch))))
    if path.exists():
        released = read_source(path)
        copies = [copy for copy in copies if not is_same(copy, released)] + [released]
    if not copies:
        return [read_source(course.notebook("source", assignment))]

    saved = gradebook.find_notebook(assignment, assignment).source_cells
    sources = [_with_hidden_parts(copy, {c.name: c.source for c in saved}) for copy in copies]
    with suppress(CourseError, RuntimeError):  # the source is in the middle of an edit
        source = read_source(course.notebook("source", assignment))
        if is_same(release_notebook(source), copies[-1]) and is_same(with_checks(source), source):
            hidden = [list(map(hidden_tests, each.cells)) for each in (source, sources[-1])]
            # Marking used to take the hidden tests from source/, with no need to release them.
            return [*(sources[:-1] if hidden[0] == hidden[1] else sources), source]
    return sources


def _with_hidden_parts(release: NotebookNode, saved: dict[str, str]) -> NotebookNode:
    """A source for `release`, with the hidden tests and mark scheme that the gradebook `saved`."""
    source = deepcopy(release)
    source.metadata[WITHOUT_SOLUTIONS] = True
    for cell in source.cells:
        if is_answer(cell):
            cell.source = STUB_LINE.sub(r"\1### BEGIN SOLUTION\n\1### END SOLUTION", cell.source)
        elif kept_back := KEPT_BACK.search(saved.get(cell_name(cell), "")):
            cell.source += f"\n{kept_back[0]}"
    return source
