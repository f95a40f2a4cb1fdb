"""All that a student added to an assignment, and a clean copy of it with that work set in."""

import copy
import re
import textwrap
from dataclasses import dataclass, field, replace

from nbformat import NotebookNode, v4

from eyelab.course.editions import Edition, cells_by_name
from eyelab.course.notebooks import cell_name, is_answer, is_graded
from eyelab.course.reading import Cell, Figure, Unreadable, words

ELSEWHERE = ""  # stands for all the cells that are no answer's


class Foreign(Unreadable):
    """The file is a notebook, but has no cell of the assignment."""


@dataclass(frozen=True)
class Work:
    """A student's cells, each under the name of the given cell that it is, or that it follows."""

    answers: dict[str, Cell] = field(default_factory=dict)  # those that are begun
    added: dict[str, list[Cell]] = field(default_factory=dict)  # "" is above the first cell
    typed: dict[str, list[Cell]] = field(default_factory=dict)  # into given cells; never run
    deleted: list[str] = field(default_factory=list)
    figures: list[Figure] = field(default_factory=list)  # wherever they are
    passed: int = 0  # checks that showed a tick when it was saved

    @property
    def extras(self) -> list[Cell]:
        """The work that is not in an answer's cell."""
        return [cell for cells in (*self.added.values(), *self.typed.values()) for cell in cells]

    @property
    def is_begun(self) -> bool:
        return bool(self.answers or self.extras)

    @property
    def repairs(self) -> list[str]:
        done = {
            "deleted cells": self.deleted,
            "edited cells, put back as they were given": self.typed,
        }
        return [f"{what}: {', '.join(names)}" for what, names in done.items() if names]

    def not_in(self, other: "Work") -> list[str]:
        """The names of the answers that `other` lacks or has otherwise; and maybe ELSEWHERE."""
        theirs = {name: words(cell.source) for name, cell in other.answers.items()}
        names = [
            name for name, cell in self.answers.items() if words(cell.source) != theirs.get(name)
        ]
        their_text = {words(cell.source) for cell in (*other.extras, *other.answers.values())}
        has_more = any(words(cell.source) not in their_text for cell in self.extras if cell.source)
        return names + [ELSEWHERE] * has_more


def work_in(cells: list[Cell], edition: Edition) -> Work:
    """The work in `cells`, as a copy of `edition`. Text that any edition gave is not work."""
    given, texts = cells_by_name(edition.release), edition.texts
    released = {words(text) for each in texts.values() for text in each}
    found: dict[str, list[Cell]] = {}  # a pasted copy of a cell keeps its name
    added: dict[str, list[Cell]] = {}
    previous = ""
    for cell in cells:
        if (name := edition.names.get(cell.name, cell.name)) in given:
            previous = name
            found.setdefault(name, []).append(replace(cell, name=name))
        elif (cell.source.strip() or cell.figures) and words(cell.source) not in released:
            added.setdefault(previous, []).append(cell)
    if not found:
        raise Foreign("is a notebook, but not this assignment")

    answers, typed = {}, {}
    for name, original in given.items():
        changed = [c for c in found.get(name, []) if words(c.source) not in map(words, texts[name])]
        if changed and is_answer(original):
            # Of several pieces, one that was turned into text is a draft that was set aside.
            is_code = original.cell_type == "code"
            pieces = [cell for cell in changed if cell.is_code == is_code] or changed
            source = "\n\n".join(piece.source for piece in pieces)
            answers[name] = Cell(name, is_code, source, [f for p in pieces for f in p.figures])
            if aside := [cell for cell in changed if cell not in pieces]:
                added[name] = aside + added.get(name, [])
        elif changed:
            typed[name] = [_new_lines(cell, texts[name]) for cell in changed]
    return Work(
        answers,
        added,
        typed,
        deleted=[name for name in given if name not in found],
        figures=[figure for cell in cells for figure in cell.figures],
        passed=sum(any(cell.passed for cell in copies) for copies in found.values()),
    )


def rebuild(work: Work, release: NotebookNode) -> NotebookNode:
    """`release` with all of `work` in it, for running and for the marker to read."""
    notebook = copy.deepcopy(release)
    cells = [shown for cell in work.added.get("", []) for shown in _show(cell)]
    for cell in notebook.cells:
        name = cell_name(cell)
        cells.append(cell)
        if answer := work.answers.get(name):
            cell.source = answer.source
            if answer.is_code and is_graded(cell):
                cell.outputs = list(map(figure_output, answer.figures))
            elif not answer.is_code:
                cells += _pictures(answer)
        elif is_answer(cell) and name in work.deleted:
            cell.source = ""  # the stub would undo a function that was moved to another cell
        for typed in work.typed.get(name, []):
            if typed.source.strip() or typed.figures:
                text = textwrap.indent(typed.source, "    ") if typed.is_code else typed.source
                heading = "**The student typed this into the cell above:**"
                cells += _show(replace(typed, is_code=False, source=f"{heading}\n\n{text}"))
        if name:
            cells += [shown for added in work.added.get(name, []) for shown in _show(added)]
    notebook.cells = cells
    return notebook


def as_text(markdown: str) -> str:
    """`markdown` with its HTML, links and images broken by a space. Maths is not harmed.

    The formgrader shows Markdown as it is, in a page that can run code as the instructor.
    """
    return re.sub(r"<(?=[A-Za-z/!?])|\](?=[(:])", r"\g<0> ", markdown)


def figure_output(figure: Figure) -> NotebookNode:
    """A cell's output that shows `figure`."""
    described = {"text/plain": figure.description} if figure.description else {}
    return v4.new_output("display_data", {"image/png": figure.png} | described)


def _show(cell: Cell) -> list[NotebookNode]:
    if cell.is_code:
        return [v4.new_code_cell(cell.source, outputs=list(map(figure_output, cell.figures)))]
    return [v4.new_markdown_cell(cell.source), *_pictures(cell)]


def _pictures(cell: Cell) -> list[NotebookNode]:
    """What was pasted into a Markdown cell, as the output of a cell that does nothing."""
    return _show(replace(cell, is_code=True, source="# Pasted pictures")) if cell.figures else []


def _new_lines(cell: Cell, originals: list[str]) -> Cell:
    old = {words(line) for original in originals for line in original.splitlines()}
    lines = [line for line in cell.source.splitlines() if words(line) not in old]
    return replace(cell, source="\n".join(lines))
