"""Every copy of an assignment that was released, each with its solutions and hidden tests.

Marking reads these and never `source/`, so an edit there counts only once it is released.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import nbformat
from nbformat import NotebookNode

from eyelab.course import CourseError
from eyelab.course.folder import Course
from eyelab.course.notebooks import cell_name, in_experiment, is_answer, is_graded, release_notebook
from eyelab.course.reading import Cell
from eyelab.course.work import VERSIONS, words

GIVEN = {"grade": False, "solution": False, "locked": True, "task": False, "schema_version": 3}


class Edition(NamedTuple):
    """One released copy, and its source. Their cells go by today's names."""

    source: NotebookNode
    release: NotebookNode


class Content(NamedTuple):
    """All that matters of a cell. Opening, running and saving its notebook changes none of it."""

    text: str
    points: float | None
    role: tuple[str, bool, bool]


def read_editions(course: Course, assignment: str) -> list[Edition]:
    """The editions of `assignment`, oldest first."""
    sources = [read_source(path) for path in course.editions(assignment)]
    # A cell that was renamed still has the id that Jupyter gave it.
    by_id = {cell.id: cell_name(cell) for source in sources for cell in source.cells}
    today = {cell_name(cell): by_id[cell.id] for source in sources for cell in source.cells}
    versions: dict[str, Any] = {"names": today, "texts": {name: [] for name in today.values()}}
    for cell in (cell for source in sources for cell in source.cells):
        cell.metadata.nbgrader.grade_id = today[cell_name(cell)]
    editions = [Edition(source, release_notebook(source)) for source in sources]
    for cell in (cell for edition in editions for cell in edition.release.cells):
        versions["texts"][cell_name(cell)].append(cell.source)
    for edition in editions:
        edition.release.metadata[VERSIONS] = versions
    return editions


def read_source(path: Path) -> NotebookNode:
    """The notebook at `path` without its outputs and empty cells. A plain cell becomes given."""
    try:
        notebook = nbformat.read(path, as_version=4)
        notebook.cells = [cell for cell in notebook.cells if cell.source.strip() or is_answer(cell)]
        for cell in notebook.cells:
            if not cell_name(cell):
                cell.metadata.nbgrader = nbformat.from_dict(GIVEN | {"grade_id": cell.id})
            if cell.cell_type == "code":
                cell.outputs, cell.execution_count = [], None
    except (ValueError, AttributeError, nbformat.ValidationError) as error:
        raise CourseError(f"{path} is not a whole notebook: {error}") from error
    return notebook


def points_of(notebook: NotebookNode) -> dict[str, float]:
    """The points of each question."""
    return {cell_name(c): c.metadata.nbgrader.points for c in notebook.cells if is_graded(c)}


def content(notebook: NotebookNode) -> dict[str, Content]:
    """The content of each cell, by its name."""
    points, found = points_of(notebook), {}
    for cell in notebook.cells:
        role = cell.cell_type, is_answer(cell), in_experiment(cell)
        found[cell_name(cell)] = Content(cell.source.strip(), points.get(cell_name(cell)), role)
    return found


def is_same(first: NotebookNode, second: NotebookNode) -> bool:
    """Whether two notebooks have the same content in the same order."""
    first_names, second_names = (list(map(cell_name, each.cells)) for each in (first, second))
    return first_names == second_names and content(first) == content(second)


def held_editions(cells: Sequence[Cell], editions: Sequence[Edition]) -> list[Edition]:
    """The editions that a student's `cells` may come from, the likeliest first.

    One is ruled out if another has all of its cells that the student has, and more of theirs.
    """
    theirs = {words(cell.source) for cell in cells}
    given = [{words(cell.source) for cell in edition.release.cells} for edition in editions]
    shared = [texts & theirs for texts in given]
    held = [n for n, own in enumerate(shared) if not any(own < other for other in shared)]
    return [editions[n] for n in sorted(held, key=lambda n: (len(given[n] - theirs), -n))]
