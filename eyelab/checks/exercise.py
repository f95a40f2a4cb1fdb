"""An exercise is a list of cases. It holds inputs and expected values, and never a solution."""

import copy
import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from eyelab.checks.slips import agree, likely_slip
from eyelab.checks.verdict import Verdict


@dataclass(frozen=True)
class Requirement:
    """Stands in for an expected value where many answers are right, as with random ones."""

    description: str  # completes "expected ..."
    holds: Callable[[Any], object]


@dataclass(frozen=True)
class Case:
    """One call. `inputs` are passed in order; their names appear only in the feedback.

    `slips` maps a hint to the wrong answer that calls for it. Values are numbers, arrays, or
    tuples of them; any may be a `Requirement`.
    """

    inputs: Mapping[str, Any]
    expected: Any
    slips: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Exercise:
    """Call it with a student's function to print feedback on the first case that fails."""

    name: str
    cases: Sequence[Case]
    tolerance: float = 1e-4  # relative

    def __call__(self, function: Callable[..., Any], strict: bool = False) -> None:
        """With `strict`, an unsolved or wrong function raises `CheckFailed`."""
        self.judge(function).report(strict)

    def judge(self, function: Callable[..., Any]) -> Verdict:
        for number, case in enumerate(self.cases):
            inputs = copy.deepcopy(list(case.inputs.values()))
            try:
                # A warning on stderr would cost the marks of a right answer in nbgrader.
                with np.errstate(all="ignore"):
                    answer = function(*inputs)
            except NotImplementedError:
                return self._not_yet()
            except Exception as error:
                return self._wrong(case, f"{type(error).__name__}: {error}", "")
            if number == 0 and (answer is None or answer is Ellipsis):
                return self._not_yet()
            if not self._fits(answer, case.expected):
                return self._wrong(case, _show(answer), self._hint(answer, case))
            if _changed(inputs, case):
                return self._wrong(case, _show(answer), "it changes its input; work on a copy")
        return Verdict("passed", f"✓ {self.name}: right in all {len(self.cases)} cases.")

    def _fits(self, answer: Any, expected: Any) -> bool:
        if not isinstance(expected, Requirement):
            return agree(answer, expected, self.tolerance)
        try:
            return bool(expected.holds(answer))
        except (TypeError, ValueError, IndexError, AttributeError):  # the wrong kind of thing
            return False

    def _hint(self, answer: Any, case: Case) -> str:
        known = (hint for hint, wrong in case.slips.items() if self._fits(answer, wrong))
        if isinstance(case.expected, Requirement):
            return next(known, "")
        return next(known, "") or likely_slip(answer, case.expected, self.tolerance)

    def _not_yet(self) -> Verdict:
        return Verdict("not yet", f"… {self.name}: not yet. Make it return an answer, and rerun.")

    def _wrong(self, case: Case, got: str, hint: str) -> Verdict:
        lines = [_line(f"with {name} = ", _show(value)) for name, value in case.inputs.items()]
        lines += [_line("expected ", _show(case.expected)), _line("but got  ", got)]
        if hint:
            lines.append(f"  Likely slip: {hint}.")
        return Verdict("wrong", "\n".join([f"✗ {self.name}: not right.", *lines]))


def _changed(inputs: list[Any], case: Case) -> bool:
    return any(
        isinstance(before, np.ndarray) and before.tobytes() != after.tobytes()
        for before, after in zip(case.inputs.values(), inputs, strict=True)
    )


def _show(value: Any) -> str:
    if isinstance(value, Requirement):
        return value.description
    if isinstance(value, tuple):
        return f"({', '.join(map(_show, value))})"
    if isinstance(value, np.ndarray | np.generic | float):
        return np.array2string(np.asarray(value), precision=5, threshold=60, separator=", ")
    if isinstance(value, np.random.Generator):
        return "a random generator"
    return textwrap.shorten(repr(value), 300)


def _line(label: str, text: str) -> str:
    """`text` after `label`, with the rows of an array kept under one another."""
    return f"  {label}" + text.replace("\n", "\n" + " " * (len(label) + 2))
