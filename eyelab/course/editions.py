"""Every copy of an assignment that was released, each with its solutions and hidden tests.

Marking reads these and never `source/`, so an edit there counts only once it is released.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import nbformat
from nbformat import NotebookNode

from eyelab.course import CourseError
from eyelab.course.notebooks import cell_name, in_experiment, is_answer, is_graded, release_notebook
from eyelab.course.reading import Cell, words

GIVEN = {"grade": False, "solution": False, "locked": True, "task": False, "schema_version": 3}


class Edition(NamedTuple):
    """One released copy, and its source. Their cells go by today's names."""

    source: NotebookNode
    release: NotebookNode
    names: dict[str, str]  # today's name for each name that a cell has had
    texts: dict[str, list[str]]  # what students were given in each cell, in any edition


def editions_of(sources: Sequence[NotebookNode]) -> list[Edition]:
    """An edition for each of an assignment's `sources`, which are oldest first."""
    cells = [cell for source in sources for cell in source.cells]
    # A cell that was renamed still has the id that Jupyter gave it.
    by_id = {cell.id: cell_name(cell) for cell in cells}
    names = {cell_name(cell): by_id[cell.id] for cell in cells}
    for cell in cells:
        cell.metadata.nbgrader.grade_id = names[cell_name(cell)]
    texts: dict[str, list[str]] = {}
    editions = [Edition(source, release_notebook(source), names, texts) for source in sources]
    for edition in editions:
        for cell in edition.release.cells:
            texts.setdefault(cell_name(cell), []).append(cell.source)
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


def cells_by_name(notebook: NotebookNode) -> dict[str, NotebookNode]:
    return {cell_name(cell): cell for cell in notebook.cells}


def points_of(notebook: NotebookNode) -> dict[str, float]:
    """The points of each question."""
    return {cell_name(c): c.metadata.nbgrader.points for c in notebook.cells if is_graded(c)}


def content(cell: NotebookNode) -> tuple[object, ...]:
    """All that matters of a cell. Opening, running and saving its notebook changes none of it."""
    points = is_graded(cell) and cell.metadata.nbgrader.points
    role = cell.cell_type, is_answer(cell), in_experiment(cell)
    return cell_name(cell), cell.source.strip(), points, role


def is_same(first: NotebookNode, second: NotebookNode) -> bool:
    return list(map(content, first.cells)) == list(map(content, second.cells))


def held_editions(cells: Sequence[Cell], editions: Sequence[Edition]) -> list[Edition]:
    """The editions that a student's `cells` may come from, the likeliest first.

    One is ruled out if another has all of its cells that the student has, and more of theirs.
    """
    theirs = {words(cell.source) for cell in cells}
    given = [{words(cell.source) for cell in edition.release.cells} for edition in editions]
    shared = [texts & theirs for texts in given]
    held = [n for n, own in enumerate(shared) if not any(own < other for other in shared)]
    return [editions[n] for n in sorted(held, key=lambda n: (len(given[n] - theirs), -n))]
