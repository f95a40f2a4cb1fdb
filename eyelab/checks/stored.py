"""Exercises as JSON, so that an assignment carries its own cases inside its notebook."""

import copy
import json
from collections.abc import Iterable, Iterator
from types import SimpleNamespace
from typing import Any

import numpy as np

from eyelab.checks.exercise import Case, Exercise

TOLERANCE = 1e-3  # wide enough for an answer worked out in float32
DECIMALS = 6  # fewer than differ between CPUs

StoredCase = dict[str, Any]


class OnePass(Iterator[Any]):
    """An input that can be looped over only once, as a fusion's votes can, and still be shown."""

    def __init__(self, items: Iterable[Any]) -> None:
        self._items, self._taken = list(items), 0

    def __next__(self) -> Any:
        if self._taken == len(self._items):
            raise StopIteration
        self._taken += 1
        return self._items[self._taken - 1]

    def __repr__(self) -> str:
        return f"iter({self._items})"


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
        JSON that maps each function's name to a list of cases. A case has "inputs", "expected", and
        "slips", which maps hints to wrong answers.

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
    exercises = {
        name: Exercise(name, [_case(**fields) for fields in cases], TOLERANCE)
        for name, cases in read_cases(text).items()
    }
    return SimpleNamespace(**exercises)


def read_cases(text: str) -> dict[str, list[StoredCase]]:
    """Each function's cases, from the JSON that `load_exercises` reads."""
    stored = from_json(text).items()
    return {name: entry["cases"] if isinstance(entry, dict) else entry for name, entry in stored}


def _case(inputs: dict[str, Any], expected: Any, slips: dict[str, Any]) -> Case:
    """A stored case. Released assignments hold its wrong answers under the key "slips"."""
    return Case(inputs, expected, slips)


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
