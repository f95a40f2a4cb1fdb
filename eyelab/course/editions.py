"""Every copy of an assignment that was released, each with its solutions and hidden tests.

Marking reads these and never `source/`, so an edit there counts only once it is released.
"""

from collections.abc import Sequence
from copy import deepcopy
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
    sources, names = deepcopy(sources), _todays_names(sources)
    for source in reversed(sources):
        seen: dict[str, str] = {}
        for name, cell in cells_by_name(source).items():
            if (other := seen.setdefault(names[name], name)) != name:
                raise CourseError(f"{other} and {name} have had the same id: use only new ids")
            cell.metadata.nbgrader.grade_id = names[name]
    texts: dict[str, list[str]] = {}
    editions = [Edition(source, release_notebook(source), names, texts) for source in sources]
    for edition in editions:
        for cell in edition.release.cells:
            texts.setdefault(cell_name(cell), []).append(cell.source)
    return editions


def _todays_names(sources: Sequence[NotebookNode]) -> dict[str, str]:
    """Today's name for every name. Cells are the same if they share a name, or Jupyter's id."""
    names: dict[str, str] = {}
    by_id: dict[str, str] = {}
    for cell in (cell for source in sources for cell in source.cells):
        name = cell_name(cell)
        outdated = names.get(name), names.get(by_id.get(cell.id, name))
        names |= {old: name for old in names if names[old] in outdated}
        names[name] = by_id[cell.id] = name
    return names


def read_source(path: Path) -> NotebookNode:
    """The notebook at `path` without its outputs and empty cells. A plain cell becomes given."""
    try:
        notebook = nbformat.read(path, as_version=4)
        notebook.cells, notebook.nbformat_minor = _without_empty_cells(notebook), 5
        for number, cell in enumerate(notebook.cells):
            cell.setdefault("id", cell_name(cell) or f"cell-{number}")  # format 4.4 has no ids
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
    these, those = _without_empty_cells(first), _without_empty_cells(second)
    return list(map(content, these)) == list(map(content, those))


def _without_empty_cells(notebook: NotebookNode) -> list[NotebookNode]:
    return [c for c in notebook.cells if c.source.strip() or is_answer(c) or is_graded(c)]


def editions_to_try(cells: Sequence[Cell], editions: Sequence[Edition]) -> list[Edition]:
    """The likeliest source of a student's `cells`, then all from the earliest possible one on.

    One is ruled out if another has all of its cells that the student has, and more of theirs.
    """
    theirs = _traits({(editions[-1].names.get(c.name, c.name), c.source) for c in cells})
    given = [_traits({(cell_name(c), c.source) for c in each.release.cells}) for each in editions]
    shared = [traits & theirs for traits in given]
    held = [n for n, own in enumerate(shared) if not any(own < other for other in shared)]
    likeliest = min(held, key=lambda n: (len(given[n] - theirs), -n))
    return [editions[likeliest], *editions[min(held) :]]


def _traits(cells: set[tuple[str, str]]) -> set[object]:
    """Each cell's name with its text, and its name alone, which is all that an answer keeps."""
    return {trait for name, text in cells for trait in (name, (name, words(text)))}
