"""A source notebook's cases, worked out from its solutions so that the checks follow them.

A test cell holds all its cases as JSON, and the recipe that draws their inputs. The visible cases
are also in the cell that defines `check`. With no recipe, the stored inputs are solved again.
"""

import ast
import copy
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
from IPython.core.inputtransformer2 import TransformerManager
from nbformat import NotebookNode

from eyelab.checks.hints import agree
from eyelab.checks.stored import TOLERANCE, StoredCase, from_json, read_cases, to_json
from eyelab.course import CourseError
from eyelab.course.sources import Question

RECIPE = re.compile(r"### BEGIN RECIPE.*### END RECIPE\n?", re.DOTALL)
VISIBLE = re.compile(r'(?<=^check = load_exercises\(r""").*(?="""\))', re.MULTILINE)
HIDDEN = re.compile(r'(?<=load_exercises\(r""").*(?="""\)\.(?P<name>\w+)\()')
MARKER = re.compile(r"### (?:BEGIN|END) (RECIPE|HIDDEN)")
IN_ORDER = "HIDDEN HIDDEN", "HIDDEN RECIPE RECIPE HIDDEN"
SIZES = sorted([1, 2, 3, 4, 5, 6] * 4)
NOISE = TOLERANCE / 5  # answers this close are one answer, worked out on two processors

Names = dict[str, Any]
Function = Callable[..., Any]


def with_checks(source: NotebookNode) -> NotebookNode:
    """A copy of `source` whose visible and hidden cases follow from its solution cells."""
    notebook = copy.deepcopy(source)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    holders = [cell for cell in cells if VISIBLE.search(cell.source)]
    if len(holders) != 1:
        raise CourseError(f"{len(holders)} cells have the line `check = load_exercises`, not 1")
    with _blaming(holders[0]):
        earlier = read_cases(VISIBLE.findall(holders[0].source)[0])
    names: Names = {}
    visible, solution = {}, holders[0]
    for cell in cells:
        role = cell.metadata.get("nbgrader", {})
        with _blaming(cell):
            if stored := HIDDEN.search(cell.source):
                name = stored["name"]
                visible[name] = _renew(cell, name, solution, names, earlier.get(name, []))
            elif not role.get("grade") and "experiment" not in cell.metadata.get("tags", []):
                _define(cell.source, names)
                solution = cell if role.get("solution") else solution
    holders[0].source = VISIBLE.sub(lambda _: to_json(visible), holders[0].source)
    return notebook


def _renew(
    test: NotebookNode, name: str, solution: NotebookNode, names: Names, visible: Any
) -> Any:
    """Write the cases into the `test` cell, and return the visible ones as they are stored."""
    if " ".join(MARKER.findall(test.source)) not in IN_ORDER:
        raise ValueError("it needs BEGIN and END lines for its hidden tests, and its recipe inside")
    with _blaming(solution):
        function = _blaming(solution)(names[name])
    hidden = read_cases(HIDDEN.search(test.source)[0]).get(name, [])  # type: ignore[index]
    if written := RECIPE.search(test.source):
        recipe = _define(written[0], {"np": np})
        shown = [*recipe["examples"], *_drawn(recipe["draw"], recipe["visible_seed"])]
        shown = list(map(to_json, shown))
        unseen = list(map(to_json, _drawn(recipe["draw"], recipe["hidden_seed"])))
        mistakes: dict[str, Function | None] = dict.fromkeys(recipe["mistakes"])
        for hint, change in recipe["mistakes"].items():
            with suppress(Exception):  # the edit no longer fits the solution
                mistakes[hint] = _define(
                    Question(name, solution.source).variant(change), dict(names)
                )[name]
        visible = {
            "returns": recipe["returns"],
            "cases": _solve(function, shown, visible, mistakes),
        }
        hidden = visible | {"cases": _solve(function, shown + unseen, hidden, {})}
    else:
        visible, hidden = (_solve_again(function, cases) for cases in (visible, hidden))
    test.source = HIDDEN.sub(lambda _: to_json({name: hidden}), test.source, count=1)
    return visible


def _drawn(draw: Function, seed: int) -> list[Names]:
    rng = np.random.default_rng(seed)
    return [draw(rng, size) for size in SIZES]


def _solve_again(function: Function, cases: list[StoredCase]) -> list[StoredCase]:
    hints = dict.fromkeys(hint for case in cases for hint in case["slips"])
    return _solve(function, [to_json(case["inputs"]) for case in cases], cases, hints)


def _solve(
    function: Function,
    inputs: list[str],
    earlier: list[StoredCase],
    mistakes: dict[str, Function | None],
) -> list[StoredCase]:
    """A case for each of the `inputs`, which are JSON. Unchanged answers keep their digits.

    A mistake that cannot be run keeps its `earlier` answers only while no right answer changes.
    """
    right = [function(*from_json(text).values()) for text in inputs]
    if all(answer is None for answer in right):
        raise ValueError("it has no case in which the solution returns an answer")
    same = len(earlier) == len(right) and all(
        to_json(case["inputs"]) == text and agree(answer, case["expected"], NOISE)
        for case, text, answer in zip(earlier, inputs, right, strict=True)
    )
    cases = []
    for number, (text, answer) in enumerate(zip(inputs, right, strict=True)):
        old = earlier[number] if same else {"expected": answer, "slips": {}}
        slips = {hint: wrong for hint, wrong in old["slips"].items() if hint in mistakes}
        for hint, mistaken in mistakes.items():
            with suppress(Exception):  # a mistake that raises, or is None, has no new answer
                wrong = mistaken(*from_json(text).values())  # type: ignore[misc]
                if wrong is None or agree(wrong, answer, TOLERANCE):
                    slips.pop(hint, None)
                elif not agree(wrong, slips.get(hint), NOISE):
                    slips[hint] = from_json(to_json(wrong))
        cases.append({"inputs": from_json(text), "expected": old["expected"], "slips": slips})
    return cases


def _define(code: str, names: Names) -> Names:
    """Run `code` in `names`, but for its magics and bare calls, which only show something."""
    tree = ast.parse(TransformerManager().transform_cell(code))
    tree.body = [statement for statement in tree.body if not isinstance(statement, ast.Expr)]
    exec(compile(tree, "<cell>", "exec"), names)
    return names


@contextmanager
def _blaming(cell: NotebookNode) -> Iterator[None]:
    """Turn an exception into a `CourseError` that names `cell`."""
    try:
        with np.errstate(all="ignore"):
            yield
    except CourseError:
        raise
    except Exception as error:
        name = cell.metadata.get("nbgrader", {}).get("grade_id") or repr(cell.source[:40])
        raise CourseError(f"cell {name}: {type(error).__name__}: {error}") from error
