"""Finding a hint for a wrong function. Each rests on something that was observed of it."""

import dis
from collections.abc import Iterator
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np

from eyelab.checks.attempts import Attempt, attempt
from eyelab.checks.cases import Case, OnePass
from eyelab.checks.differences import agree
from eyelab.checks.patterns import limit_hint, pattern_hints
from eyelab.checks.solutions import Function
from eyelab.checks.trials import Trial

if TYPE_CHECKING:
    from eyelab.checks.exercise import Exercise


def hints(
    exercise: "Exercise", function: Function, trials: list[Trial], shown: Trial
) -> Iterator[str]:
    """All that can be said of `function`, the most telling first. `shown` is a failure."""
    yield from _known_mistakes(exercise, function, trials)
    yield from _one_pass_inputs(exercise, function, [t.case for t in trials if not t.is_right])
    if "truth value of an array" in str(shown.tried.error):
        yield (
            "`if`, `and`, `or`, `max` and `a < x < b` need single values.\n        For arrays, "
            "there are `(a < x) & (x < b)`, `np.maximum`, `np.where`, `len(x) == 0` and `x is None`"
        )
    if shown.tried.error or not shown.wrong:
        return
    if all(trial.tried.answer is None for trial in trials):
        yield (
            "it always returns None. Either it reaches no `return` with a value, or that value "
            "is None,\n        as the result of `.append()` or `.sort()` is"
        )
    needless = unused_parameters(exercise.solution) if exercise.lesson else {}
    for position, name in unused_parameters(function).items():
        if position not in needless:
            yield f"it never uses its parameter `{name}`"
    if _has_one_array_twice(shown.tried.answer):
        yield "two of its results are the same array, so writing to one changes the other"
    yield from _integer_inputs(exercise, function, shown.case)
    name = shown.wrong[0].name
    wrong = [(p, t.case.inputs) for t in [shown, *trials] for p in t.wrong if p.name == name]
    yield from pattern_hints(wrong, shown.wrong, exercise.tolerance)
    yield from limit_hint([(trial.case.inputs, trial.is_right) for trial in trials])


def unused_parameters(function: Function) -> dict[int, str]:
    """The parameters that the code of `function` never reads, by position."""
    if (code := getattr(function, "__code__", None)) is None:
        return {}
    read = set(code.co_cellvars)  # by a function or a comprehension inside it
    for instruction in dis.get_instructions(code):
        if "LOAD_FAST" in instruction.opname:
            read.update(np.atleast_1d(instruction.argval).tolist())  # one name, or two
    parameters = code.co_varnames[: code.co_argcount]
    return {position: name for position, name in enumerate(parameters) if name not in read}


def _known_mistakes(exercise: "Exercise", function: Function, trials: list[Trial]) -> Iterator[str]:
    """The hints for those mistakes whose outcome is that of `function` in every case."""

    def is_alike(trial: Trial, other: Attempt) -> bool:
        one, tolerance = trial.tried, exercise.tolerance
        if one.error or other.error:
            return repr(one.error) == repr(other.error)
        usages = [tuple(each.usage.values()) for each in (one, other)]
        is_used_alike = not other.usage or agree(usages[0], usages[1], tolerance)
        return is_used_alike and agree(one.answer, other.answer, tolerance)

    unused = unused_parameters(function).keys()
    for hint, mistaken in exercise.mistaken_solutions.items():
        # A function that ignores another parameter has another mistake, whatever it answers.
        if unused <= unused_parameters(mistaken).keys() and all(
            is_alike(trial, attempt(mistaken, trial.case.inputs)) for trial in trials
        ):
            yield hint
    for hint in dict.fromkeys(hint for trial in trials for hint in trial.case.wrong_answers):
        answers = [trial.case.wrong_answers.get(hint, trial.case.expected) for trial in trials]
        if all(map(is_alike, trials, map(Attempt, answers))):
            yield hint


def outside_variables(function: Function) -> list[str]:
    """The notebook's sizes and data that `function` reads. Floats are usually constants."""
    names = getattr(function, "__globals__", {})
    codes = [function.__code__] if names else []
    for code in codes:  # and the functions and comprehensions inside it
        codes += [inner for inner in code.co_consts if isinstance(inner, type(code))]
    read = (i.argval for c in codes for i in dis.get_instructions(c) if i.opname == "LOAD_GLOBAL")
    data = int | tuple | list | np.ndarray
    return [name for name in dict.fromkeys(read) if isinstance(names.get(name), data)]


def _has_one_array_twice(answer: Any) -> bool:
    parts = answer if isinstance(answer, tuple) else ()
    return any(
        one is other and isinstance(one, np.ndarray) for one, other in combinations(parts, 2)
    )


def _one_pass_inputs(exercise: "Exercise", function: Function, failed: list[Case]) -> Iterator[str]:
    """Names each iterator with which, as a list, one of the `failed` cases comes out right."""
    for name in failed[0].inputs:
        # A workshop's `Votes` are left out, since they must be taken one at a time.
        cases = [case for case in failed if type(case.inputs.get(name)) is OnePass]
        listed = [case.with_input(name, case.inputs[name].items) for case in cases]
        if any(trial.is_right for trial in exercise.trials(function, listed)):
            yield (
                f"it would be right in more cases if `{name}` were a list. You can loop over it "
                f"only once, so begin with `{name} = list({name})`"
            )


def _integer_inputs(exercise: "Exercise", function: Function, shown: Case) -> Iterator[str]:
    """Names each input of integers with which, as floats, the `shown` case comes out right."""
    for name, value in shown.inputs.items():
        if isinstance(value, np.ndarray) and value.dtype.kind in "iu":
            (trial,) = exercise.trials(function, [shown.with_input(name, value.astype(float))])
            if trial.is_right:
                yield (
                    f"it would be right here if `{name}` held floats, and not {value.dtype}. "
                    "Arrays of integers overflow, and lose fractions"
                )
