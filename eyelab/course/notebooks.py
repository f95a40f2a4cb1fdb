"""An assignment as nbgrader's two notebooks: the source, and the students' copy."""

import copy
import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode, v4
from nbgrader import preprocessors
from traitlets.config import Config

from eyelab.course import CourseError
from eyelab.course.cases import RECIPE, with_checks
from eyelab.course.folder import write_file
from eyelab.course.sources import Assignment, Part, Question

STUB = "# YOUR ANSWER HERE"  # raises nothing, so an unsolved notebook runs to its end
BEGIN_HIDDEN, END_HIDDEN = "### BEGIN HIDDEN TESTS", "### END HIDDEN TESTS"
EXPERIMENT = "experiment"  # the tag of the cells that marking need not run
KERNEL = {"display_name": "Python 3 (ipykernel)", "language": "python", "name": "python3"}

HANDING_IN = """## Handing in

Choose *Kernel → Restart Kernel and Run All Cells*, see that your figures are there, save, and hand
in this one file. You may rename it, and add cells of your own. Before marking, the cells that you
were given are put back as they were, so write nothing in them. A function earns its marks if it is
right in its check's cases and in hidden ones that are drawn in the same way. So a tick should mean
the marks, and your instructor looks at any ticked answer that fails a hidden case."""

CHECKS = '''# Run this cell: it imports NumPy, and holds the cases that check your answers.
import numpy as np

from eyelab.checks.stored import load_exercises

check = load_exercises(r"""{}""")'''

TEST = '''check.{name}({name})
### BEGIN HIDDEN TESTS
### BEGIN RECIPE
# `eyelab course correct` makes the cases from this recipe and the solution above.
{recipe}

mistakes = {mistakes}
visible_seed, hidden_seed = {seeds}
### END RECIPE
from eyelab.checks.stored import load_exercises
load_exercises(r"""{{}}""").{name}({name}, strict=True)
### END HIDDEN TESTS'''


def source_notebook(assignment: Assignment) -> NotebookNode:
    """The notebook with the solutions, the hidden tests and the mark scheme in it."""
    parts = [*assignment.parts, Part(kind="text", name="", points=0, text=HANDING_IN)]
    cells = []
    for number, part in enumerate(parts):
        for name, cell in _cells(assignment, part):
            cell.id = f"{assignment.prefix}-{name or number}"
            cell.metadata.nbgrader.grade_id = cell.id
            cells.append(cell)
    metadata = {"kernelspec": KERNEL, "language_info": {"name": "python"}}
    return with_checks(v4.new_notebook(cells=cells, metadata=nbformat.from_dict(metadata)))


def release_notebook(source: NotebookNode, record: Mapping[str, Any] | None = None) -> NotebookNode:
    """The students' copy, by nbgrader's own steps. With a `record`, the gradebook learns of it."""
    config = Config()
    config.ClearSolutions.code_stub = {"python": STUB}
    config.ClearMarkScheme.enforce_metadata = False
    steps = [
        preprocessors.LockCells,
        preprocessors.ClearSolutions,
        preprocessors.ClearOutput,
        preprocessors.ComputeChecksums,
        *([preprocessors.SaveCells] if record else []),
        preprocessors.ClearHiddenTests,
        preprocessors.ClearMarkScheme,
        preprocessors.ComputeChecksums,
    ]
    notebook, resources = copy.deepcopy(source), {"nbgrader": record}
    for step in steps:
        notebook, resources = step(config=config).preprocess(notebook, resources)
    return notebook


def cell_name(cell: NotebookNode) -> str:
    """nbgrader's id for a cell of the assignment, or "" for one that a student added."""
    return cell.metadata.get("nbgrader", {}).get("grade_id", "")


def is_answer(cell: NotebookNode) -> bool:
    """Whether students write in this cell."""
    return cell.metadata.get("nbgrader", {}).get("solution", False)


def is_graded(cell: NotebookNode) -> bool:
    """Whether this cell carries points."""
    return cell.metadata.get("nbgrader", {}).get("grade", False)


def is_test(cell: NotebookNode) -> bool:
    """Whether this cell carries points that are given automatically."""
    return is_graded(cell) and not is_answer(cell)


def in_experiment(cell: NotebookNode) -> bool:
    """Whether this cell is part of the experiment, which marking need not run."""
    return EXPERIMENT in cell.metadata.get("tags", [])


def hidden_tests(cell: NotebookNode) -> str:
    """The code that the students' copy of this cell leaves out, without the cases' recipe."""
    hidden = cell.source.partition(BEGIN_HIDDEN)[2].partition(END_HIDDEN)[0]
    return RECIPE.sub("", hidden).strip()


def write_notebook(path: Path, notebook: NotebookNode) -> None:
    write_file(path, nbformat.writes(notebook) + "\n")


def _cells(assignment: Assignment, part: Part) -> Iterator[tuple[str, NotebookNode]]:
    """The cells of one part, each with its name if it needs one."""
    code, markdown = v4.new_code_cell, v4.new_markdown_cell
    match part.kind:
        case "text":
            yield "", _tagged(markdown(part.text))
        case "given":
            yield "", _tagged(code(part.text))
        case "checks":
            folded = nbformat.from_dict({"jupyter": {"source_hidden": True}})
            yield "checks", _tagged(code(CHECKS, metadata=folded))
        case "answer":
            yield f"{part.name}-code", _tagged(code(part.text), solution=True)
            if question := assignment.checked.get(part.name):
                yield part.name, _tagged(code(_test(question, assignment)), points=part.points)
        case "test":
            yield part.name, _tagged(code(part.text), points=part.points)
        case "experiment" | "figures":
            cell = code(part.text, metadata={"tags": [EXPERIMENT]})
            yield part.kind, _tagged(cell, solution=part.kind == "figures", points=part.points)
        case "written":
            question_text, model = part.text.split("\n--- model answer\n")
            scheme = f"\n*BEGIN MARK SCHEME*\n\n{model}\n\n*END MARK SCHEME*"
            yield "rubric", _tagged(markdown(f"{question_text}\n{scheme}"))
            yield "written", _tagged(markdown(model), solution=True, points=part.points)
        case _:
            raise CourseError(f"{assignment.name} has a part of the unknown kind {part.kind!r}")


def _test(question: Question, assignment: Assignment) -> str:
    """The test cell, with its recipe but no cases yet."""
    mistakes = json.dumps({each.hint: each.change for each in question.mistakes}, indent=4)
    seeds = [assignment.seed(f"{question.name}/{cases}") for cases in ("visible", "hidden")]
    return TEST.format(name=question.name, recipe=question.recipe, mistakes=mistakes, seeds=seeds)


def _tagged(cell: NotebookNode, solution: bool = False, points: int = 0) -> NotebookNode:
    """`cell` with nbgrader's metadata. Students may change only a `solution`."""
    fields = {"grade": points > 0, "solution": solution, "locked": not solution, "task": False}
    extra = {"schema_version": 3} | ({"points": points} if points else {})
    cell.metadata.nbgrader = nbformat.from_dict(fields | extra)
    return cell
