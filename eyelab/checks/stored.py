"""Exercises as JSON, so that an assignment carries its own cases inside its notebook."""

import copy
import json
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from eyelab.checks.cases import Case, OnePass
from eyelab.checks.differences import Each
from eyelab.checks.exercise import Exercise

TOLERANCE = 1e-3  # wide enough for an answer worked out in float32
DECIMALS = 6  # fewer than differ between CPUs

# Each has "inputs", "expected", and "slips", which maps hints to wrong answers.
Cases = list[dict[str, Any]]


class StoredFunction(NamedTuple):
    cases: Cases
    returns: Any = ""  # the names of its results


def to_json(value: Any) -> str:
    """`value` as JSON that keeps the shapes and types of its arrays, tuples and iterators."""
    return json.dumps(_tagged(value), separators=(",", ":"))


def from_json(text: str) -> Any:
    """The reverse of `to_json`."""
    return json.loads(text, object_hook=_untagged)


def load_exercises(text: str) -> SimpleNamespace:
    """An `Exercise` under each function's name, from the JSON that an assignment carries.

    >>> check = load_exercises('{"double": [{"inputs": {"x": 2}, "expected": 4, "slips": {}}]}')
    >>> check.double(lambda x: 2 * x)
    ✓ double: right in all 1 cases.
    """
    exercises = {}
    for name, (listed, returns) in read_cases(text).items():
        cases = [Case(case["inputs"], case["expected"], case["slips"]) for case in listed]
        names = Each(**returns) if isinstance(returns, dict) else returns
        exercises[name] = Exercise(name, cases, TOLERANCE, names)
    return SimpleNamespace(**exercises)


def read_cases(text: str) -> dict[str, StoredFunction]:
    """What is stored of each function. Up to eyelab 0.3.0, that was only its list of cases."""
    return {
        name: StoredFunction(**entry) if isinstance(entry, dict) else StoredFunction(entry)
        for name, entry in from_json(text).items()
    }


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
