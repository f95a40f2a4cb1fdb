"""An exercise: cases to try a student's function on, and the verdict on it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from eyelab.checks.attempts import Attempt, Inputs, attempt
from eyelab.checks.differences import Names, agree
from eyelab.checks.hints import hints, outside_variables, unused_parameters
from eyelab.checks.showing import LONGEST_SHOWN
from eyelab.checks.solutions import Function, edited_solution, load_solutions
from eyelab.checks.trials import Case, Shown, Trial, printed_lines
from eyelab.checks.verdict import Verdict
from eyelab.checks.working import show_working

SIZES = (1, 2, 3, 4, 5, 6)
DRAWS_OF_EACH_SIZE = 6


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
    returns : str, tuple or Each
        The lesson's names for the answer, or for its parts.
    shown : dict
        For an input that is hard to read: the names of its parts, or a function that describes it.
    working : dict
        Maps the lesson's name for a value on the way to its expression in the solution's variables.
    """

    name: str
    cases: Sequence[Case]
    tolerance: float = 1e-4
    lesson: str = ""
    boundaries: Sequence[Inputs | Case] = ()
    draw: Callable[[np.random.Generator, int], Inputs | Case] | None = None
    mistakes: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    returns: Names = ""
    shown: Shown = field(default_factory=dict)
    working: Mapping[str, str] = field(default_factory=dict)

    def __call__(self, function: Function, strict: bool = False) -> None:
        """With `strict`, an unsolved or wrong function raises `CheckFailed`."""
        self.judge(function).report(strict)

    @cached_property
    def solution(self) -> Function:
        return load_solutions(self.lesson)[self.name]

    @cached_property
    def all_cases(self) -> list[Case]:
        listed: list[Inputs | Case] = [*self.cases, *self.boundaries]
        return [*map(self.solved, listed), *self.random_cases(seed=0)]

    @cached_property
    def mistaken_solutions(self) -> dict[str, Function]:
        edits = self.mistakes.items()
        return {hint: edited_solution(self.lesson, self.name, *edit) for hint, edit in edits}

    def random_cases(self, seed: int) -> list[Case]:
        """Draw cases of every size, and solve them with the lesson's solution."""
        if self.draw is None:
            return []
        rng = np.random.default_rng(seed)
        sizes = [size for size in SIZES for _ in range(DRAWS_OF_EACH_SIZE)]
        return [self.solved(self.draw(rng, size)) for size in sizes]

    def solved(self, given: Inputs | Case) -> Case:
        """A case, with all that it lacks taken from the lesson's solution."""
        if isinstance(given, Case) and not self.lesson:
            return given
        model = attempt(self.solution, given.inputs if isinstance(given, Case) else given)
        if model.error:
            raise model.error
        case = given if isinstance(given, Case) else Case(given, model.answer)
        return replace(case, usage=model.usage)

    def passes(self, function: Function) -> bool:
        """Whether `function` is right in every case. It stops at the first failure."""
        trials = self._trials(function)
        return all(trial.is_right for trial in trials) and not self._misuse_of_rng(function)

    def judge(self, function: Function) -> Verdict:
        """Try `function` on every case, and return a verdict that shows its smallest failure."""
        trials = list(self._trials(function))
        if _is_unwritten(function, [trial.tried for trial in trials], self.cases[0].inputs):
            advice = "Make it return an answer, and rerun."
            printed = [f"  {line}" for line in printed_lines(trials[0].tried)]
            return Verdict("not yet", "\n".join([f"… {self.name}: not yet. {advice}", *printed]))
        failed = [trial for trial in trials if not trial.is_right]
        if not failed:
            if misuse := self._misuse_of_rng(function):
                return Verdict("wrong", f"✗ {self.name}: {misuse}.")
            return Verdict("passed", f"✓ {self.name}: right in all {len(trials)} cases.")
        return Verdict("wrong", "\n".join(self._feedback(function, trials, failed)))

    def trial(self, case: Case, tried: Attempt) -> Trial:
        return Trial(case, tried, self.returns, partial(agree, tolerance=self.tolerance))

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

    def _trials(self, function: Function) -> Iterator[Trial]:
        """A trial of each case, as far as the first that does not finish."""
        for case in self.all_cases:
            tried = attempt(function, case.inputs)
            yield self.trial(case, tried)
            if tried.is_endless:
                return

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
