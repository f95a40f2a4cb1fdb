"""An assignment as nbgrader's two notebooks: the source, and the students' copy."""

import copy
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode, v4
from nbgrader import preprocessors
from traitlets.config import Config

from eyelab.checks.stored import to_json
from eyelab.course import CourseError
from eyelab.course.sources import Assignment, Part, Question
from eyelab.storage import write_atomically

STUB = "# YOUR ANSWER HERE"  # raises nothing, so an unsolved notebook runs to its end
BEGIN_HIDDEN, END_HIDDEN = "### BEGIN HIDDEN TESTS", "### END HIDDEN TESTS"
EXPERIMENT = "experiment"  # the tag of the cells that marking need not run
KERNEL = {"display_name": "Python 3 (ipykernel)", "language": "python", "name": "python3"}

HANDING_IN = """## Handing in

Choose *Kernel → Restart Kernel and Run All Cells*, see that your figures are there, save, and hand
in this one file. You may rename it, and add cells of your own. Before marking, the cells that you
were given are put back as they were, so write nothing in them. A function with a check is marked on
that check's cases and on hidden ones of the same kind, and earns its marks if all are right."""

LOAD = "from eyelab.checks.stored import load_exercises"


def source_notebook(assignment: Assignment) -> NotebookNode:
    """The notebook with the solutions, the hidden tests and the mark scheme in it."""
    parts = [*assignment.parts, Part("text", "", 0, HANDING_IN)]
    cells = []
    for number, part in enumerate(parts):
        for name, cell in _cells(assignment, part):
            cell.id = f"{assignment.prefix}-{name or number}"
            cell.metadata.nbgrader.grade_id = cell.id
            cells.append(cell)
    metadata = {"kernelspec": KERNEL, "language_info": {"name": "python"}}
    return v4.new_notebook(cells=cells, metadata=nbformat.from_dict(metadata))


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


def filled_in(assignment: Assignment, **answers: str) -> NotebookNode:
    """The students' copy with the model answers in it, or with `answers` for those functions."""
    source = source_notebook(assignment)
    notebook = release_notebook(source)
    for cell, model in zip(notebook.cells, source.cells, strict=True):
        if cell.metadata.nbgrader.solution:
            cell.source = answers.get(cell.id.split("-")[1], model.source)
    return notebook


def hidden_tests(cell: NotebookNode) -> str:
    return cell.source.partition(BEGIN_HIDDEN)[2].partition(END_HIDDEN)[0].strip()


def write_notebook(path: Path, notebook: NotebookNode) -> None:
    write_text(path, nbformat.writes(notebook) + "\n")


def write_text(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with write_atomically(path) as file:
        file.write(text.encode("utf-8", "replace"))


def _cells(assignment: Assignment, part: Part) -> Iterator[tuple[str, NotebookNode]]:
    """The cells of one part, each with its name if it needs one."""
    code, markdown = v4.new_code_cell, v4.new_markdown_cell
    match part.kind:
        case "text":
            yield "", _marked(markdown(part.text))
        case "given":
            yield "", _marked(code(part.text))
        case "checks":
            cases = {name: q.cases(q.visible) for name, q in assignment.checked.items()}
            lines = [
                "# Run this cell: it imports NumPy, and holds the cases that check your answers.",
                f"import numpy as np\n\n{LOAD}\n",
                f'check = load_exercises(r"""{to_json(cases)}""")',
            ]
            folded = nbformat.from_dict({"jupyter": {"source_hidden": True}})
            yield "checks", _marked(code("\n".join(lines), metadata=folded))
        case "answer":
            yield f"{part.name}-code", _marked(code(part.text), solution=True)
            if question := assignment.checked.get(part.name):
                test = _test(question, assignment.seed(part.name))
                yield part.name, _marked(code(test), points=part.points)
        case "test":
            yield part.name, _marked(code(part.text), points=part.points)
        case "experiment" | "figures":
            cell = code(part.text, metadata={"tags": [EXPERIMENT]})
            yield part.kind, _marked(cell, solution=part.kind == "figures", points=part.points)
        case "written":
            question_text, model = part.text.split("\n--- model answer\n")
            scheme = f"\n*BEGIN MARK SCHEME*\n\n{model}\n\n*END MARK SCHEME*"
            yield "rubric", _marked(markdown(f"{question_text}\n{scheme}"))
            yield "written", _marked(markdown(model), solution=True, points=part.points)
        case _:
            raise CourseError(f"{assignment.name} has a part of the unknown kind {part.kind!r}")


def _test(question: Question, seed: int) -> str:
    """The hidden part holds numbers only, so no solution is ever in a student's kernel."""
    name = question.name
    cases = question.cases(question.visible) + question.cases(question.hidden, seed)
    hidden = f'load_exercises(r"""{to_json({name: cases})}""").{name}({name}, strict=True)'
    return "\n".join([f"check.{name}({name})", BEGIN_HIDDEN, LOAD, hidden, END_HIDDEN])


def _marked(cell: NotebookNode, solution: bool = False, points: int = 0) -> NotebookNode:
    fields = {"grade": points > 0, "solution": solution, "locked": not solution, "task": False}
    extra = {"schema_version": 3} | ({"points": points} if points else {})
    cell.metadata.nbgrader = nbformat.from_dict(fields | extra)
    return cell
