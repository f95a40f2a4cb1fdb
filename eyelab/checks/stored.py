"""Exercises as JSON, so that an assignment carries its own cases inside its notebook."""

import copy
import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from types import SimpleNamespace
from typing import Any

import numpy as np

from eyelab.checks.differences import Each, Names
from eyelab.checks.exercise import Exercise
from eyelab.checks.solutions import Function
from eyelab.checks.trials import Case, Trial

TOLERANCE = 1e-3  # wide enough for an answer worked out in float32
DECIMALS = 6  # fewer than differ between CPUs
ONLY_ONCE = (
    "it would be right in more cases if `{name}` were a list. You can loop over it only once, "
    "so begin with `{name} = list({name})`"
)


class OnePass(Iterator[Any]):
    """An input that can be looped over only once, as a fusion's votes can, and still be shown."""

    def __init__(self, items: Iterable[Any]) -> None:
        self.items, self.taken = list(items), 0

    def __next__(self) -> Any:
        if self.taken == len(self.items):
            raise StopIteration
        self.taken += 1
        return self.items[self.taken - 1]

    def __repr__(self) -> str:
        return f"iter({self.items})"


class StoredExercise(Exercise):
    """An assignment's exercise, whose function an experiment may go on to call."""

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
        """The usual feedback, with another hint if a list in place of a `OnePass` would help."""
        lines = super()._feedback(function, trials, failed)
        for name, value in failed[0].case.inputs.items():
            if isinstance(value, OnePass):
                cases = [_with_list(trial.case, name) for trial in failed]
                if any(trial.is_right for trial in replace(self, cases=cases)._trials(function)):
                    hint = f"  Hint: {ONLY_ONCE.format(name=name)}."
                    return [*(line for line in lines if not line.startswith("  Hint: ")), hint]
        return lines


def to_json(value: Any) -> str:
    """`value` as JSON that keeps the shapes and types of its arrays, tuples and iterators."""
    return json.dumps(_tagged(value), separators=(",", ":"))


def from_json(text: str) -> Any:
    """The reverse of `to_json`."""
    return json.loads(text, object_hook=_untagged)


def load_exercises(text: str) -> SimpleNamespace:
    """Read the exercises that an assignment's notebook carries as JSON.

    Parameters
    ----------
    text : str
        JSON that maps each function's name to its "cases" and the names of what it "returns", or
        to the cases alone. A case has "inputs", "expected", and "slips", which maps hints to wrong
        answers.

    Returns
    -------
    namespace
        An `Exercise` under each name.

    Examples
    --------
    >>> check = load_exercises('{"double": [{"inputs": {"x": 2}, "expected": 4, "slips": {}}]}')
    >>> check.double(lambda x: 2 * x)
    ✓ double: right in all 1 cases.
    """
    exercises = {}
    for name, entry in _entries(text).items():
        cases = [Case(case["inputs"], case["expected"], case["slips"]) for case in entry["cases"]]
        exercises[name] = StoredExercise(name, cases, TOLERANCE, returns=_names(entry["returns"]))
    return SimpleNamespace(**exercises)


def read_cases(text: str) -> dict[str, list[dict[str, Any]]]:
    """Each function's cases, from the JSON that `load_exercises` reads."""
    return {name: entry["cases"] for name, entry in _entries(text).items()}


def _floats(value: Any) -> Any:
    """`value` as an array of floats, or as one float if it is one number."""
    return np.array(value, float, order="C")[()]


def _with_list(case: Case, name: str) -> Case:
    return replace(case, inputs={**case.inputs, name: case.inputs[name].items})


def _entries(text: str) -> dict[str, dict[str, Any]]:
    return {
        name: entry if isinstance(entry, dict) else {"returns": "", "cases": entry}
        for name, entry in from_json(text).items()
    }


def _names(returns: Any) -> Names:
    """The names of the results. A dictionary holds the fields of an `Each`."""
    return Each(**returns) if isinstance(returns, dict) else returns


def _tagged(value: Any) -> Any:
    """`value` in JSON's types. An array, a tuple or an iterator becomes a tagged dictionary."""
    match value:
        case np.ndarray():
            flat = _tagged(value.ravel().tolist())
            kind = {"b": "bool", "i": "int64", "u": "uint8", "f": "float64"}[value.dtype.kind]
            return {"$array": flat, "shape": value.shape, "dtype": kind}
        case np.generic():
            return _tagged(value.item())
        case float():
            return round(value, DECIMALS) + 0.0  # adding 0 turns -0.0 into 0.0
        case dict():
            return {key: _tagged(item) for key, item in value.items()}
        case list():
            return [_tagged(item) for item in value]
        case tuple():
            return {"$tuple": _tagged(list(value))}
        case Iterator():
            return {"$iterator": _tagged(list(copy.copy(value)))}
    return value


def _untagged(fields: dict[str, Any]) -> Any:
    if "$array" in fields:
        return np.array(fields["$array"], fields["dtype"]).reshape(fields["shape"])
    if "$tuple" in fields:
        return tuple(fields["$tuple"])
    if "$iterator" in fields:
        return OnePass(fields["$iterator"])
    return fields
