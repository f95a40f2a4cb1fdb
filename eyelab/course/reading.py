"""Reading a student's notebook, and setting their answers in a clean copy of the assignment."""

import base64
import copy
import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nbformat import NotebookNode, v4

from eyelab.course.notebooks import cell_name, is_answer, is_graded

MAX_BYTES, MAX_CELLS = 50_000_000, 1000
PNG = b"\x89PNG\r\n\x1a\n"


class Unreadable(ValueError):
    """The file is not a notebook. The message completes "the file ..."."""


@dataclass(frozen=True)
class Cell:
    """All that is taken from a cell of a student's."""

    name: str  # nbgrader's id for it, or else Jupyter's
    is_code: bool
    source: str
    figures: list[str]  # PNG files in base 64


def read_cells(path: Path) -> list[Cell]:
    """The cells of the notebook in `path`, whatever the file is called."""
    if path.stat().st_size > MAX_BYTES:
        raise Unreadable(f"is larger than {MAX_BYTES // 10**6} MB")
    content = path.read_bytes()
    for start, kind in ((b"PK", "a zip archive"), (b"%PDF", "a PDF"), (b"<", "a web page")):
        if content.lstrip().startswith(start):
            raise Unreadable(f"is {kind}, not a notebook")
    if not content.strip():
        raise Unreadable("is empty")
    try:
        listed = json.loads(content)["cells"]
        cells = [_cell(fields) for fields in listed[: MAX_CELLS + 1]]
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
        raise Unreadable("is corrupt, or not a notebook") from error
    if len(cells) > MAX_CELLS:
        raise Unreadable(f"has more than {MAX_CELLS} cells")
    return cells


def _cell(fields: dict[str, Any]) -> Cell:
    name = fields.get("metadata", {}).get("nbgrader", {}).get("grade_id") or fields.get("id")
    # JSON can hold half of a character, which no file could be written with.
    source = "".join(fields["source"]).encode("utf-8", "replace").decode().replace("\r\n", "\n")
    pictures = [output.get("data", {}).get("image/png") for output in fields.get("outputs", [])]
    figures = [figure for picture in pictures if (figure := clean_png(picture))]
    return Cell(str(name), fields["cell_type"] == "code", source, figures)


def clean_png(encoded: Any) -> str:
    """A PNG in base 64 and nothing else, so that it is safe in a page; or "" if it is not one."""
    try:
        content = base64.b64decode("".join(encoded))
    except (ValueError, TypeError):
        return ""
    return base64.b64encode(content).decode() if content.startswith(PNG) else ""


def count_answers(cells: list[Cell], release: NotebookNode) -> int | None:
    """How many of the assignment's answers are begun, or None if `cells` are not of it at all."""
    given = {cell_name(cell): cell for cell in release.cells}
    known = [cell for cell in cells if cell.name in given]
    begun = {c.name for c in known if is_answer(given[c.name]) and differs(c, given[c.name])}
    return len(begun) if known else None


def differs(cell: Cell | NotebookNode, given: NotebookNode) -> bool:
    return cell.source.split() != given.source.split()


def rebuild(cells: list[Cell], release: NotebookNode) -> tuple[NotebookNode, list[str]]:
    """The `release` with the student's answers and added cells in it, and what was put right."""
    given = {cell_name(cell): cell for cell in release.cells if cell_name(cell)}
    unnamed = {cell.source for cell in release.cells if not cell_name(cell)}
    found: dict[str, list[Cell]] = {name: [] for name in given}
    added: dict[str, list[NotebookNode]] = {name: [] for name in ("", *given)}
    previous = ""
    for cell in cells:
        if cell.name in given:
            previous = cell.name
            found[cell.name].append(cell)
        elif cell.source.strip() and cell.source not in unnamed:
            make = v4.new_code_cell if cell.is_code else v4.new_markdown_cell
            added[previous].append(make(cell.source))

    notebook = copy.deepcopy(release)
    rebuilt, deleted, edited = added[""], [], []  # "": what was added above the first cell
    for cell in notebook.cells:
        name = cell_name(cell)
        changed = [each for each in found.get(name, []) if differs(each, cell)]
        if name and not found[name]:
            deleted.append(name)
        if is_answer(cell):
            _fill(cell, changed, was_deleted=not found[name])
        elif changed:
            edited.append(name)
        rebuilt += [cell, *(added[name] if name else [])]
    notebook.cells = rebuilt
    repairs = {"deleted cells": deleted, "edited cells, put back as they were given": edited}
    return notebook, [f"{what}: {', '.join(names)}" for what, names in repairs.items() if names]


def _fill(cell: NotebookNode, answers: list[Cell], was_deleted: bool) -> None:
    """A pasted copy of a cell keeps its name, so an answer may come in several pieces."""
    if was_deleted:
        cell.source = ""  # the stub would undo a function that was moved to another cell
    elif answers:
        # Of several pieces, one that was turned into text is a draft that was set aside.
        same_kind = [each for each in answers if each.is_code == (cell.cell_type == "code")]
        cell.source = "\n\n".join(answer.source for answer in same_kind or answers)
    if cell.cell_type == "code" and is_graded(cell):
        cell.outputs = [figure_output(figure) for each in answers for figure in each.figures]


def figure_output(figure: str) -> NotebookNode:
    return v4.new_output("display_data", {"image/png": figure})


def as_text(markdown: str) -> str:
    """`markdown` with its HTML, links and images broken by a space. Maths is not harmed.

    The formgrader shows Markdown as it is, in a page that can run code as the instructor.
    """
    return re.sub(r"<(?=[A-Za-z/!?])|\](?=[(:])", r"\g<0> ", markdown)
