"""A source notebook's cases, worked out from its solutions so that the checks follow them.

A test cell holds all its cases as JSON, and the recipe that draws their inputs. The visible cases
are also in the cell that defines `check`. With no recipe, the stored inputs are solved again.
"""

import ast
import copy
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

import numpy as np
from IPython.core.inputtransformer2 import TransformerManager
from nbformat import NotebookNode

from eyelab.checks.attempts import EndlessLoop, attempt
from eyelab.checks.differences import agree
from eyelab.checks.solutions import Function
from eyelab.checks.stored import TOLERANCE, Cases, from_json, read_cases, to_json
from eyelab.course import CourseError
from eyelab.course.sources import Question

RECIPE = re.compile(r"### BEGIN RECIPE.*### END RECIPE\n?", re.DOTALL)
VISIBLE = re.compile(r'(?<=^check = load_exercises\(r""").*(?="""\))', re.MULTILINE)
HIDDEN = re.compile(r'(?<=load_exercises\(r""").*(?="""\)\.(?P<name>\w+)\()')
CHALLENGE = re.compile(r"Challenge\(.*\)(?=\.(?:mark|score)\()")
MARKER = re.compile(r"### (?:BEGIN|END) (RECIPE|HIDDEN)")
SIZES = sorted([1, 2, 3, 4, 5, 6] * 3)
NOISE = TOLERANCE / 5  # answers this close are one answer, worked out on two processors

Namespace = dict[str, Any]


def with_checks(source: NotebookNode) -> NotebookNode:
    """A copy of `source` whose visible and hidden cases follow from its solution cells."""
    notebook = copy.deepcopy(source)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    if not (checks := next((cell for cell in cells if VISIBLE.search(cell.source)), None)):
        raise CourseError("no cell holds the visible cases, as `check = load_exercises(...)`")
    with _blaming(checks):
        earlier = read_cases(VISIBLE.findall(checks.source)[0])
    names: Namespace = {}
    visible, solution = {}, checks
    for cell in cells:
        role = cell.metadata.get("nbgrader", {})
        with _blaming(cell):
            if found := HIDDEN.search(cell.source):
                name = found["name"]
                stored = earlier, read_cases(found[0])
                old = [each[name].cases if name in each else [] for each in stored]
                visible[name], hidden = _renewed(name, cell.source, solution, names, old)
                before, after = cell.source[: found.start()], cell.source[found.end() :]
                cell.source = before + to_json({name: hidden}) + after
            elif role.get("grade") and "challenge" in names:
                cell.source = CHALLENGE.sub(partial(_same_challenge, names), cell.source)
            elif not role.get("grade") and "experiment" not in cell.metadata.get("tags", []):
                _define(cell.source, names)
                solution = cell if role.get("solution") else solution
    checks.source = VISIBLE.sub(lambda _: to_json(visible), checks.source)
    return notebook


def _same_challenge(names: Namespace, written: re.Match[str]) -> str:
    """The given cell's `challenge`, as code. A hidden test makes its own, lest it be replaced."""
    given = names["challenge"]
    return written[0] if eval(written[0], names) == given else repr(given)


def _renewed(
    name: str, test: str, solution: NotebookNode, names: Namespace, old: list[Cases]
) -> list[Any]:
    """One question's visible and hidden cases, in place of the `old` ones."""
    if " ".join(MARKER.findall(test)) not in ("HIDDEN HIDDEN", "HIDDEN RECIPE RECIPE HIDDEN"):
        raise ValueError("it needs BEGIN and END lines for its hidden tests, and its recipe inside")
    if not (written := RECIPE.search(test)):
        with _blaming(solution):
            return [_solved(names[name], [c["inputs"] for c in each], {}, each) for each in old]
    recipe, mistakes = _define(written[0], {"np": np}), {}
    for hint, change in recipe["mistakes"].items():
        with suppress(Exception):  # an edit that no longer fits the solution
            code = Question(name, solution.source).variant(change)
            mistakes[hint] = _define(code, dict(names))[name]
    for case in old[0]:  # a hint that has left the recipe goes too
        case["slips"] = {h: wrong for h, wrong in case["slips"].items() if h in recipe["mistakes"]}
    generators = (np.random.default_rng(recipe[seed]) for seed in ("visible_seed", "hidden_seed"))
    shown, unseen = ([recipe["draw"](rng, size) for size in SIZES] for rng in generators)
    with _blaming(solution):
        visible = _solved(names[name], [*recipe["examples"], *shown], mistakes, old[0])
        hidden = _solved(names[name], [*recipe["examples"], *shown, *unseen], {}, old[1])
    return [{"returns": recipe["returns"], "cases": cases} for cases in (visible, hidden)]


def _solved(solution: Function, inputs: list[Namespace], mistakes: Namespace, old: Cases) -> Cases:
    """A case for each of the `inputs`; or the `old` cases, if no answer has changed."""
    cases = []
    for given in from_json(to_json(inputs)):  # rounded, as the student's function gets them
        right = attempt(solution, given)
        if right.error or right.changed:
            raise right.error or ValueError(f"it changes its input `{right.changed}`")
        slips = {}
        for hint, mistake in mistakes.items():
            wrong = attempt(mistake, given)
            if not wrong.error and not agree(wrong.answer, right.answer, TOLERANCE):
                slips[hint] = wrong.answer
        cases.append({"inputs": given, "expected": right.answer, "slips": slips})
    if all(case["expected"] is None for case in cases):
        raise ValueError("there is no case in which the solution returns an answer")

    def answers(listed: Cases) -> Any:
        return tuple((case["expected"], *map(case["slips"].get, mistakes)) for case in listed)

    same_inputs = to_json([case["inputs"] for case in old]) == to_json(inputs)
    return old if same_inputs and agree(answers(cases), answers(old), NOISE) else cases


def _define(code: str, names: Namespace) -> Namespace:
    """Run `code` in `names`, but for its magics and bare calls, which only show something."""
    tree = ast.parse(TransformerManager().transform_cell(code))
    tree.body = [statement for statement in tree.body if not isinstance(statement, ast.Expr)]
    exec(compile(tree, "<cell>", "exec"), names)
    return names


@contextmanager
def _blaming(cell: NotebookNode) -> Iterator[None]:
    """Turn an exception into a `CourseError` that names `cell`."""
    try:
        yield
    except CourseError:
        raise
    except (Exception, EndlessLoop) as error:
        name = cell.metadata.get("nbgrader", {}).get("grade_id") or repr(cell.source[:40])
        raise CourseError(f"cell {name}: {type(error).__name__}: {error}") from error
