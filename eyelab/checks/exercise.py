"""An exercise: cases to try a student's function on, and the feedback on the smallest failure."""

import copy
import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from eyelab.checks.hints import agree, general_hint
from eyelab.checks.solutions import Function, edited_solution, load_solutions
from eyelab.checks.verdict import Verdict

Inputs = Mapping[str, Any]
SIZES = (1, 2, 3, 4, 5, 6)
DRAWS_OF_EACH_SIZE = 6
LONGEST_SHOWN = 40  # values of one array


@dataclass(frozen=True)
class Requirement:
    """Stands in for an expected value where many answers are right, as with random ones."""

    description: str  # completes "expected ..."
    holds: Callable[[Any], object]


@dataclass(frozen=True)
class Case:
    """One call. `inputs` are passed in order; their names appear only in the feedback.

    Values are numbers, arrays, None or tuples of them; `expected` may be a `Requirement`.
    `wrong_answers` maps a hint to the answer that calls for it. It serves where no edit of a
    solution can: in assignments, which ship none, and for random answers.
    """

    inputs: Inputs
    expected: Any
    wrong_answers: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Exercise:
    """Call it with a student's function to print feedback.

    Parameters
    ----------
    name : str
        The function's name.
    cases : sequence of Case
        Cases worked out on paper. They check the solution too.
    tolerance : float
        The relative difference that still counts as equal.
    lesson : str, optional
        The number of the lesson, such as "06". Its solution gives the expected values of
        `boundaries` and `draw`.
    boundaries : sequence of dict
        Inputs at the limits of what the exercise allows: empty, tied, touching an edge.
    draw : callable, optional
        `draw(rng, size)` returns random inputs, or a whole `Case`. `size` runs from 1 to 6.
    mistakes : dict
        Maps a hint to `(right, wrong)`, an edit of the solution's text. The hint is given only
        to a function that answers as the edited solution does in every case.
    """

    name: str
    cases: Sequence[Case]
    tolerance: float = 1e-4
    lesson: str = ""
    boundaries: Sequence[Inputs] = ()
    draw: Callable[[np.random.Generator, int], Inputs | Case] | None = None
    mistakes: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    returns: Any = ""

    def __call__(self, function: Function, strict: bool = False) -> None:
        """With `strict`, an unsolved or wrong function raises `CheckFailed`."""
        self.judge(function).report(strict)

    @cached_property
    def solution(self) -> Function:
        return load_solutions(self.lesson)[self.name]

    @cached_property
    def all_cases(self) -> list[Case]:
        return [*self.cases, *map(self._solved, self.boundaries), *self.random_cases(seed=0)]

    def random_cases(self, seed: int) -> list[Case]:
        """Draw cases of every size, and solve them with the lesson's solution."""
        if self.draw is None:
            return []
        rng = np.random.default_rng(seed)
        sizes = [size for size in SIZES for _ in range(DRAWS_OF_EACH_SIZE)]
        return [self._solved(self.draw(rng, size)) for size in sizes]

    def passes(self, function: Function) -> bool:
        return all(self._is_right(attempt(function, case)) for case in self.all_cases)

    def judge(self, function: Function) -> Verdict:
        """Try `function` on every case, and return a verdict that shows its smallest failure."""
        first = attempt(function, self.all_cases[0])
        if first.is_blank:
            advice = "Make it return an answer, and rerun."
            return Verdict("not yet", f"… {self.name}: not yet. {advice}")
        attempts = [first, *(attempt(function, case) for case in self.all_cases[1:])]
        failed = [each for each in attempts if not self._is_right(each)]
        if not failed:
            return Verdict("passed", f"✓ {self.name}: right in all {len(attempts)} cases.")
        # Of equally small cases the first is shown, which is one worked out on paper.
        smallest = min(failed, key=lambda each: _size(list(each.case.inputs.values())))
        count = f"in {len(failed)} of {len(attempts)} cases"
        lines = [f"✗ {self.name}: not right {count}. The smallest:", *smallest.describe()]
        if hint := self._hint(attempts, failed):
            lines.append(f"  Hint: {hint}.")
        return Verdict("wrong", "\n".join(lines))

    def _solved(self, inputs: Inputs | Case) -> Case:
        if isinstance(inputs, Case):
            return inputs
        with np.errstate(all="ignore"):
            return Case(inputs, self.solution(*copy.deepcopy(list(inputs.values()))))

    def _is_right(self, tried: "Attempt") -> bool:
        return self._gave(tried, tried.case.expected) and not tried.changed_input

    def _gave(self, tried: "Attempt", value: Any) -> bool:
        if tried.error:
            return False
        if not isinstance(value, Requirement):
            return agree(tried.answer, value, self.tolerance)
        try:
            return bool(value.holds(tried.answer))
        except (TypeError, ValueError, IndexError, AttributeError):  # the wrong kind of thing
            return False

    def _hint(self, attempts: list["Attempt"], failed: list["Attempt"]) -> str:
        """The first hint that is true of all of `attempts`, or ""."""
        for hint, edit in self.mistakes.items():
            mistaken = edited_solution(self.lesson, self.name, *edit)
            if all(self._same(each, attempt(mistaken, each.case)) for each in attempts):
                return hint
        for hint in dict.fromkeys(hint for each in failed for hint in each.case.wrong_answers):
            listed = [each for each in attempts if hint in each.case.wrong_answers]
            if all(self._gave(each, each.case.wrong_answers[hint]) for each in listed):
                return hint
        if any(each.changed_input for each in failed):
            return "it changes its input; work on a copy"
        if any(each.error or isinstance(each.case.expected, Requirement) for each in failed):
            return ""
        return general_hint([(each.answer, each.case.expected) for each in failed], self.tolerance)

    def _same(self, one: "Attempt", other: "Attempt") -> bool:
        if one.error or other.error:
            return type(one.error) is type(other.error)
        return self._gave(one, other.answer)


@dataclass(frozen=True)
class Attempt:
    """What a function did with one case."""

    case: Case
    answer: Any = None
    error: Exception | None = None
    changed_input: bool = False

    @property
    def is_blank(self) -> bool:
        """Whether the function is still as the lesson gave it."""
        if self.error:
            return isinstance(self.error, NotImplementedError)
        parts = self.answer if isinstance(self.answer, tuple) else [self.answer]
        return len(parts) > 0 and all(part is None or part is Ellipsis for part in parts)

    def describe(self) -> list[str]:
        got = f"{type(self.error).__name__}: {self.error}" if self.error else _show(self.answer)
        lines = [_line(f"with {name} = ", _show(value)) for name, value in self.case.inputs.items()]
        return [*lines, _line("expected ", _show(self.case.expected)), _line("but got  ", got)]


def attempt(function: Function, case: Case) -> Attempt:
    """Call `function` on a copy of the case's inputs."""
    before = list(case.inputs.values())
    inputs = copy.deepcopy(before)
    try:
        # A warning on stderr would cost the marks of a right answer in nbgrader.
        with np.errstate(all="ignore"):
            answer = function(*inputs)
    except Exception as error:
        return Attempt(case, error=error)
    return Attempt(case, answer, changed_input=_changed(before, inputs))


def _changed(before: Any, after: Any) -> bool:
    if isinstance(before, list | tuple):
        return len(before) != len(after) or any(map(_changed, before, after))
    return isinstance(before, np.ndarray) and before.tobytes() != after.tobytes()


def _size(value: Any) -> int:
    return sum(map(_size, value)) if isinstance(value, list | tuple) else getattr(value, "size", 1)


def _show(value: Any) -> str:
    """`value` as the feedback prints it, shortened if it is long."""
    if isinstance(value, Requirement):
        return value.description
    if isinstance(value, tuple):
        return f"({', '.join(map(_show, value))})"
    if isinstance(value, list) and len(value) <= LONGEST_SHOWN:
        return f"[{', '.join(map(_show, value))}]"
    if isinstance(value, np.ndarray) and value.size > LONGEST_SHOWN:
        start = ", ".join(map(_show, value.flat[:4]))
        return f"an array of shape {value.shape} that begins {start}, ..."
    if isinstance(value, np.ndarray | np.generic | float):
        return np.array2string(np.asarray(value), precision=5, separator=", ")
    if isinstance(value, np.random.Generator):
        return "a random generator"
    if callable(value):
        return f"the function {getattr(value, '__name__', '')}"
    return textwrap.shorten(repr(value), 300)


def _line(label: str, text: str) -> str:
    """`text` after `label`, with the rows of an array kept under one another."""
    return f"  {label}" + text.replace("\n", "\n" + " " * (len(label) + 2))
