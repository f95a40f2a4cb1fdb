"""Judging a workshop's step on the calls that the notebook makes of it.

A script makes those calls with their true sizes, types and callbacks, and uses their results as
the notebook does. It only repeats them less often. So a step that would break a later cell, or
keep it running for hours, fails here.
"""

import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from eyelab.checks.attempts import attempt
from eyelab.checks.cases import call
from eyelab.checks.differences import Requirement, agree, compare, kind_of, numbers
from eyelab.checks.errors import describe_error
from eyelab.checks.exercise import Exercise
from eyelab.checks.solutions import Function, load_solutions
from eyelab.checks.trials import Trial
from eyelab.checks.verdict import Verdict

COMPARED_CALLS = 3  # in each scene; the others only run
SECONDS = 10.0  # for one call
LONGEST_WAIT = 900.0  # seconds that the notebook may spend in a step, for one scene
# Small cases find the small errors. At these sizes a rounding may switch a ReLU or a stump.
TOLERANCE = 0.03


class Scene(NamedTuple):
    """Announces the next part of a script."""

    doing: str  # completes "when the notebook ..."
    repeats: float = 1  # how many times as much of it the notebook does


# A script is given all the steps, and the name of the one that is judged.
Script = Callable[[SimpleNamespace, str], Iterator[Scene]]


@dataclass(frozen=True)
class Step(Exercise):
    """An exercise that must also be right in its workshop's `script`.

    Where the notebook's calls have several right answers, `requirement(*inputs)` describes them.
    """

    script: Script = lambda *_: iter(())
    requirement: Callable[..., Requirement] | None = None

    def passes(self, function: Function) -> bool:
        return super().passes(function) and not _Rehearsal(self, function).run({})

    def judge(self, function: Function, others: Mapping[str, Function] | None = None) -> Verdict:
        """`others` are the student's own steps, which take the place of the solutions."""
        verdict = super().judge(function)
        if verdict.status != "passed":
            return verdict
        # The student's other steps call this one directly, so only the first run sees every call.
        if problem := _Rehearsal(self, function).run({}):
            return Verdict("wrong", f"✗ {self.name}: right in the small cases, but not {problem}")
        if others and (problem := _Rehearsal(self, function).run(others)):
            heading = f"✗ {self.name}: right alone, but not with what your other steps return,"
            return Verdict("wrong", f"{heading} {problem}")
        return Verdict("passed", f"{verdict.message[:-1]}, and in the notebook's calls.")


class _Failed(Exception):
    """Ends a rehearsal. Its arguments are the lines of the feedback."""


@dataclass
class _Rehearsal:
    """One run of a step's script, with `function` as that step."""

    step: Step
    function: Function
    scene: Scene = field(default_factory=lambda: Scene("starts"))
    calls: int = 0  # in this scene
    seconds: float = 0.0  # that they took
    last: Trial | None = None

    def run(self, others: Mapping[str, Function]) -> str:
        """What went wrong, or "" if nothing did."""
        steps = load_solutions(self.step.lesson)
        steps.update(others, **{self.step.name: self._call})

        def play() -> None:
            for scene in self.step.script(SimpleNamespace(**steps), self.step.name):
                self.scene, self.calls, self.seconds = scene, 0, 0.0

        played = attempt(play, {}, seconds=6 * SECONDS)
        if played.error is None:
            return ""
        if isinstance(played.error, _Failed):
            lines = list(played.error.args)
        else:
            lines = ["Other code cannot use what it returns.", *self._other_types()]
            lines = [f"  {line}" for line in lines + describe_error(played.error)]
        return "\n".join([f"when the notebook {self.scene.doing}:", *lines])

    def _call(self, *arguments: Any) -> Any:
        """Stands for the step in the script."""
        self.calls += 1
        if self.calls > COMPARED_CALLS:
            started = time.thread_time()
            answer = self.function(*arguments)
            self._count(time.thread_time() - started)
            return answer
        step = self.step
        expected = step.requirement(*arguments) if step.requirement else ...
        case = step.solved(call(*arguments, gives=expected))
        run = partial(attempt, self.function, case.inputs, SECONDS)
        tried = run()
        if not tried.error and self._is_too_long(tried.seconds):
            tried = run()  # the first call may have imported or compiled something
        trial = Trial(case, tried, step.returns, _is_near)
        if not trial.is_right:
            lines = trial.describe(step.shown, step.tolerance)
            if any(part.kind == "values" for part in trial.wrong):
                lines.append("  Hint: look for what changes with size. A small type may overflow.")
            raise _Failed(*lines)
        self.last = trial
        self._count(tried.seconds)
        return tried.answer

    def _is_too_long(self, seconds: float) -> bool:
        return (self.seconds + seconds) * self.scene.repeats > LONGEST_WAIT

    def _count(self, seconds: float) -> None:
        if self._is_too_long(seconds):
            raise _Failed(
                f"  It is so slow that this would take over {LONGEST_WAIT / 60:.0f} minutes.",
                "  Look for a loop that NumPy can do at once, a large copy, or a figure.",
            )
        self.seconds += seconds

    def _other_types(self) -> list[str]:
        """Names the first part of the last answer that has another type than the solution's."""
        if self.last is None:
            return []
        model = attempt(self.step.solution, self.last.case.inputs).answer
        for part in compare(self.last.tried.answer, model, self.step.returns, _has_type_of):
            if not part.is_right:
                got, expected = kind_of(part.got), kind_of(part.expected)
                return [f"For {part.name}, it needs {expected}, and gets {got}."]
        return []


def _is_near(answer: Any, expected: Any) -> bool:
    """Whether the difference as a whole is small beside the expected values."""
    got, wanted = numbers(answer), numbers(expected)
    if got is None or wanted is None or got.shape != wanted.shape:
        return agree(answer, expected, TOLERANCE)
    return bool(np.linalg.norm(got - wanted) <= TOLERANCE * np.linalg.norm(wanted) + 1e-6)


def _has_type_of(answer: Any, expected: Any) -> bool:
    if isinstance(expected, np.ndarray) and type(answer) is not np.ndarray:
        return False
    return _is_integer(answer) or not _is_integer(expected)


def _is_integer(value: Any) -> bool:
    return np.asarray(value).dtype.kind in "iu"
