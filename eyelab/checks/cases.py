"""The cases on which a student's function is tried, and short ways to write them."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from eyelab.arrays import Bools, Floats, Image

Inputs = Mapping[str, Any]

# Hints that the exercises of several lessons give.
SWAPPED = "x and y are swapped"
EDGES = "an off-by-one box: x1 and y1 are edges, just past the last pixel"


@dataclass(frozen=True)
class Case:
    """One call. `inputs` are passed in order; their names appear only in the feedback."""

    inputs: Inputs
    expected: Any  # numbers, arrays, None or tuples of them; or a `Requirement`
    # The answer that calls for each hint. This is for assignments, which ship no solution to edit.
    wrong_answers: Mapping[str, Any] = field(default_factory=dict)
    usage: Mapping[str, Any] = field(default_factory=dict)  # what its stand-ins must have recorded

    def with_input(self, name: str, value: Any) -> "Case":
        return replace(self, inputs={**self.inputs, name: value})


def call(*inputs: Any, gives: Any = ..., **named: Any) -> Case:
    """A case of a lesson, whose solution names the inputs and, without `gives`, has the answer."""
    return Case({str(position): value for position, value in enumerate(inputs)} | named, gives)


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


def floats(values: Any) -> Floats:
    return np.array(values, float)


def grey_levels(values: ArrayLike) -> Image:
    return np.array(values, np.uint8)


def flags(row: str) -> Bools:
    """True for each # in `row`, so "#.." is [True, False, False]."""
    return np.array([letter == "#" for letter in row], bool)


def mask(rows: str) -> Bools:
    """The `flags` of several rows, which have a space between them."""
    return np.array([flags(row) for row in rows.split()])
