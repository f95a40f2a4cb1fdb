"""An exercise: cases to try a student's function on, and the verdict on it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from inspect import signature
from typing import Any

import numpy as np

from eyelab.checks.attempts import Attempt, attempt
from eyelab.checks.cases import Case, Inputs
from eyelab.checks.differences import Names, Requirement, agree
from eyelab.checks.hints import hints, outside_variables, unused_parameters
from eyelab.checks.showing import LONGEST_SHOWN
from eyelab.checks.solutions import Function, edited_solution, load_solutions
from eyelab.checks.trials import Shown, Trial, printed_lines
from eyelab.checks.verdict import Verdict
from eyelab.checks.working import show_working

SIZES = (1, 2, 3, 4, 5, 6)
DRAWS_OF_EACH_SIZE = 6


@dataclass(frozen=True)
class Exercise:
    """Call it with a student's function to print feedback."""

    name: str  # of the function
    cases: Sequence[Case]  # a lesson's are worked out on paper, so they check its solution too
    tolerance: float = 1e-4  # the relative difference that still counts as equal
    returns: Names = ""  # the lesson's names for the answer, or for its parts
    # For an input that is hard to read: the names of its parts, or a function that describes it.
    shown: Shown = field(default_factory=dict)

    # The rest need a solution, which an assignment does not have.
    lesson: str = ""  # its number, such as "06"
    boundaries: Sequence[Case] = ()  # inputs at the limits: empty, tied, touching an edge
    draw: Callable[[np.random.Generator, int], Case] | None = None  # of one of the SIZES
    # Each hint with its edit, `old ==> new`. A function that answers alike in every case gets it.
    mistakes: Mapping[str, str] = field(default_factory=dict)
    # The lesson's name for each value on the way, with its expression in the solution's variables.
    working: Mapping[str, str] = field(default_factory=dict)

    def __call__(self, function: Function, strict: bool = False) -> None:
        """With `strict`, an unsolved or wrong function raises `CheckFailed`."""
        self.judge(function).report(strict)

    @cached_property
    def solution(self) -> Function:
        """The lesson's own function."""
        return load_solutions(self.lesson)[self.name]

    @cached_property
    def all_cases(self) -> list[Case]:
        """The cases on paper, the boundaries and the random cases, with their answers."""
        return [*map(self.solved, [*self.cases, *self.boundaries]), *self.random_cases(seed=0)]

    @cached_property
    def mistaken_solutions(self) -> dict[str, Function]:
        """The edited solution that each hint is about."""
        edits = self.mistakes.items()
        return {hint: edited_solution(self.lesson, self.name, edit) for hint, edit in edits}

    def random_cases(self, seed: int) -> list[Case]:
        """Draw cases of every size, and solve them."""
        rng, sizes = np.random.default_rng(seed), sorted(SIZES * DRAWS_OF_EACH_SIZE)
        return [self.solved(self.draw(rng, size)) for size in sizes] if self.draw else []

    def solved(self, case: Case) -> Case:
        """`case`, with all that it lacks taken from the lesson's solution."""
        if not self.lesson:
            return case
        unnamed = [value for name, value in case.inputs.items() if name.isdecimal()]
        named = {name: value for name, value in case.inputs.items() if not name.isdecimal()}
        inputs = dict(signature(self.solution).bind(*unnamed, **named).arguments)
        if isinstance(case.expected, Requirement):
            return Case(inputs, case.expected)
        model = attempt(self.solution, inputs)
        if model.error:
            raise model.error
        expected = model.answer if case.expected is ... else case.expected
        return Case(inputs, expected, usage=model.usage)

    def trials(self, function: Function, cases: Sequence[Case]) -> Iterator[Trial]:
        """A trial of each of `cases`, as far as the first that does not finish."""
        for case in cases:
            tried = attempt(function, case.inputs)
            yield Trial(case, tried, self.returns, partial(agree, tolerance=self.tolerance))
            if tried.is_endless:
                return

    def passes(self, function: Function) -> bool:
        """Whether `function` is right in every case. It stops at the first failure."""
        trials = self.trials(function, self.all_cases)
        return all(trial.is_right for trial in trials) and not self._misuse_of_rng(function)

    def judge(self, function: Function) -> Verdict:
        """Try `function` on every case, and return a verdict that shows its smallest failure."""
        trials = list(self.trials(function, self.all_cases))
        if _is_unwritten(function, [trial.tried for trial in trials], self.cases[0].inputs):
            advice = "Make it return an answer, and rerun."
            printed = [f"  {line}" for line in printed_lines(trials[0].tried)]
            return Verdict("not yet", "\n".join([f"… {self.name}: not yet. {advice}", *printed]))
        failed = [trial for trial in trials if not trial.is_right]
        if not failed:
            if misuse := self._misuse_of_rng(function):
                return Verdict("wrong", f"✗ {self.name}: not right, since {misuse}.")
            return Verdict("passed", f"✓ {self.name}: right in all {len(trials)} cases.")
        return Verdict("wrong", "\n".join(self._feedback(function, trials, failed)))

    def in_floats(self, function: Function) -> Function:
        """`function`, with each result as floats. The check ticks lists and any type of number."""

        def converted(*inputs: Any) -> Any:
            with np.errstate(all="ignore"):  # as in the check
                answer = function(*inputs)
            if answer is None:
                return None
            return _floats(answer) if isinstance(self.returns, str) else tuple(map(_floats, answer))

        return converted

    def _feedback(self, function: Function, trials: list[Trial], failed: list[Trial]) -> list[str]:
        """The smallest failure, and a hint or else the values on the way to the right answer."""
        if failed[-1].tried.is_endless:
            heading = f"✗ {self.name}: not right in this case:"
            return [heading, *failed[-1].describe(self.shown, self.tolerance)]
        # Of equally small cases the first is shown, which is one worked out on paper.
        shown = min(failed, key=lambda trial: _size(list(trial.case.inputs.values())))
        lines = [f"✗ {self.name}: not right in {len(failed)} of {len(trials)} cases. The smallest:"]
        lines += shown.describe(self.shown, self.tolerance)
        hint = next(hints(self, function, trials, shown), "")
        if self.working and shown.wrong:
            working = show_working(self.lesson, self.solution, shown.case.inputs, self.working)
            lines += [f"  {line}" for line in working]
        if names := outside_variables(function):
            lines.append(f"  Besides its parameters, it reads `{'`, `'.join(names)}`.")
        return [*lines, f"  Hint: {hint}."] if hint else lines

    def _misuse_of_rng(self, function: Function) -> str:
        """What two calls show of a random function: its draws must come from `rng`, and go on."""
        case = self.all_cases[-1]
        if "rng" not in case.inputs:
            return ""

        def two_calls(*inputs: Any) -> list[dict[str, Any]]:
            return [case.expected.draws(function(*inputs)) for _ in range(2)]

        runs = [attempt(two_calls, case.inputs).answer for _ in range(2)]
        if None in runs:
            return "a second call with the same `rng` raises an error"
        (first, second), (again, _) = runs
        for name, values in first.items():
            if agree(second[name], values, self.tolerance):
                return f"two calls give the same {name}. Draw from `rng`, and make no new generator"
            if not agree(again[name], values, self.tolerance):
                return f"the same seed gives other {name} each time. Draw only from `rng`"
        return ""


def _is_unwritten(function: Function, attempts: list[Attempt], inputs: Inputs) -> bool:
    """Whether `function` is still as the lesson gave it: it returns `...`, or does nothing."""

    def returns_only(blank: object, tried: Attempt) -> bool:
        parts = tried.answer if isinstance(tried.answer, tuple) else [tried.answer]
        return not tried.error and len(parts) > 0 and all(part is blank for part in parts)

    if all(returns_only(..., t) or isinstance(t.error, NotImplementedError) for t in attempts):
        return True
    reads_nothing = len(unused_parameters(function)) == len(inputs)
    return reads_nothing and all(returns_only(None, tried) for tried in attempts)


def _size(value: Any) -> int:
    """How much there is to read. An empty array shows nothing, so it counts as a large one."""
    if isinstance(value, list | tuple):
        return sum(map(_size, value))
    return getattr(value, "size", 1) or LONGEST_SHOWN


def _floats(value: Any) -> Any:
    """`value` as an array of floats, or as one float if it is one number."""
    return np.array(value, float, order="C")[()]
