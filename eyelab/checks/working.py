"""The values that a right answer has on its way.

The result shows that a function is wrong. The first of these values that it lacks shows where.
"""

import ast
import sys
from collections.abc import Mapping
from contextlib import suppress
from types import FrameType
from typing import Any

import numpy as np

from eyelab.checks.attempts import attempt
from eyelab.checks.cases import Inputs
from eyelab.checks.showing import LONGEST_SHOWN, inline, labelled
from eyelab.checks.solutions import Function, solution_tree

MOST_LINES = 12

Values = dict[str, str]  # each quantity as text, by its name


def show_working(
    lesson: str, solution: Function, inputs: Inputs, quantities: Mapping[str, str]
) -> list[str]:
    """Lines of feedback. `quantities` maps a name to its expression in the solution's variables."""
    rounds = _values_by_round(lesson, solution, inputs, quantities)
    lines: list[str] = []
    for number, values in enumerate(rounds, start=1):
        if len(lines) + len(values) > MOST_LINES:
            lines.append("    ...")
            break
        for index, (name, text) in enumerate(values.items()):
            title = f"round {number}:" if index == 0 else ""
            lines += labelled(f"    {title:9}" if len(rounds) > 1 else "    ", f"{name} = {text}")
    heading = "On its way, a right answer has these values. Print yours, and compare:"
    return [heading, *lines] if lines else []


def _values_by_round(
    lesson: str, solution: Function, inputs: Inputs, quantities: Mapping[str, str]
) -> list[Values]:
    """The quantities after each round of the solution's loop, or else when it returns."""
    body = solution_tree(lesson, solution.__name__).body
    loops = [node.lineno for node in body if isinstance(node, ast.For | ast.While)]
    rounds: list[Values] = []
    has_begun = False

    def on_line(frame: FrameType, event: str, _value: object) -> Any:
        nonlocal has_begun
        is_at_loop = event == "line" and frame.f_lineno in loops
        if (is_at_loop and has_begun) or event == "return":
            values = _evaluate(quantities, frame.f_globals | dict(frame.f_locals))
            if values not in ({}, *rounds[-1:]):
                rounds.append(values)
        has_begun |= is_at_loop
        return on_line

    def watched(*arguments: Any) -> None:
        sys.settrace(lambda frame, *_: on_line if frame.f_code is solution.__code__ else None)
        solution(*arguments)

    attempt(watched, inputs)  # which puts the trace function back
    return rounds


def _evaluate(quantities: Mapping[str, str], variables: dict[str, Any]) -> Values:
    values = {}
    for name, expression in quantities.items():
        with suppress(NameError):  # in this case, the solution does not get that far
            value = np.asarray(eval(expression, variables))
            if value.dtype != object and value.size <= LONGEST_SHOWN:  # None is left out
                values[name] = inline(value)
    return values
