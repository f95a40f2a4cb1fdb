"""Comparing an answer with the expected one part by part, each under the lesson's name for it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any, Literal, NamedTuple

import numpy as np

from eyelab.arrays import Floats


@dataclass(frozen=True)
class Each:
    """Names the items of a list: `Each("layer", ("W", "b"), first=0)` has "W of layer 0"."""

    noun: str
    parts: "Names" = ""
    first: int = 1
    pattern: str = ""  # for another form than the noun and the number, such as "values[{}]"

    def label(self, index: int) -> str:
        return (self.pattern or f"{self.noun} {{}}").format(index + self.first)


# A name for the whole of a value, for each of its fixed parts, or for each of its items.
Names = str | Each | tuple["Names", ...]
Same = Callable[[Any, Any], bool]  # of (answer, expected)


@dataclass(frozen=True)
class Requirement:
    """Stands in for an expected value where many answers are right, as with random ones."""

    description: str  # completes "expected ..."
    fault: Callable[[Any], str]  # says what is wrong with an answer; "" if nothing is
    # The random choices in a right answer, by name. Each must differ from one call to the next.
    draws: Callable[[Any], dict[str, Any]] = lambda answer: {"draws": answer}

    def fault_of(self, answer: Any) -> str:
        try:
            return self.fault(answer)
        except (TypeError, ValueError, IndexError):
            return f"{kind_of(answer)}, which does not have that form"


class Part(NamedTuple):
    """One part of an answer, beside what it should be."""

    name: str  # such as "dW of layer 2"
    expected: Any
    got: Any
    is_right: bool
    # In "words", `expected` and `got` are descriptions. "usage" is a count, or a stand-in's record.
    kind: Literal["values", "words", "usage"] = "values"


def compare(got: Any, expected: Any, names: Names, same: Same, of: str = "") -> Iterator[Part]:
    """Every named part of the answer `got`. `of` ends each name, as " of layer 2" does."""
    if isinstance(expected, Requirement):
        fault = expected.fault_of(got)
        yield Part("the result", expected.description, fault, not fault, "words")
        return
    if not names and _is_compound(expected):
        names = tuple(f"result {number + 1}" for number in range(len(expected)))
    whole = of.removeprefix(" of ") or "the result"
    if isinstance(names, str) or expected is None:
        name = f"{names}{of}" if names and isinstance(names, str) else whole
        yield Part(name, expected, got, same(got, expected))
    elif not _has_parts_like(got, expected) or (
        isinstance(names, tuple) and len(got) != len(names)
    ):
        yield Part(whole, form_of(names), kind_of(got), False, "words")
    elif isinstance(names, tuple):
        for triple in zip(got, expected, names, strict=True):
            yield from compare(*triple, same, of)
    else:
        if len(got) != len(expected):
            yield Part(
                f"the number of {plural(names.noun)}{of}", len(expected), len(got), False, "usage"
            )
        for index, (item, wanted) in enumerate(zip(got, expected, strict=False)):
            label = f"{names.label(index)}{of}"
            parts = list(compare(item, wanted, names.parts, same, f" of {label}"))
            is_right = all(part.is_right for part in parts)
            yield from [Part(label, wanted, item, is_right)] if is_right else parts


def agree(answer: Any, expected: Any, tolerance: float) -> bool:
    """Whether shapes and values match. Lists, tuples and arrays of any number type all count."""
    if expected is None:
        return answer is None
    if _is_compound(expected):
        return (
            _has_parts_like(answer, expected)
            and len(answer) == len(expected)
            and all(agree(*pair, tolerance) for pair in zip(answer, expected, strict=True))
        )
    got, wanted = numbers(answer), numbers(expected)
    if got is None or wanted is None:
        return False
    if got.size == 0 or wanted.size == 0:
        return got.size == wanted.size
    return got.shape == wanted.shape and bool(are_close(got, wanted, tolerance).all())


def are_close(got: Floats, wanted: Floats, tolerance: float) -> Any:
    return np.isclose(got, wanted, rtol=tolerance, atol=tolerance / 100, equal_nan=True)


def numbers(value: Any) -> Floats | None:
    """`value` as an array of floats, or None if it is anything but a regular block of numbers."""
    try:
        array = np.asarray(value)
    except ValueError:  # rows of different lengths
        return None
    is_exact = array.dtype == object and all(isinstance(x, Fraction | Decimal) for x in array.flat)
    return array.astype(float) if array.dtype.kind in "biuf" or is_exact else None


def form_of(names: Names) -> str:
    """The structure that `names` describe, such as "(L, a list of layers, each (dW, db))"."""
    if isinstance(names, Each):
        each = f", each {form_of(names.parts)}" if names.parts else ""
        return f"a list of {plural(names.noun)}{each}"
    return names if isinstance(names, str) else f"({', '.join(map(form_of, names))})"


def kind_of(value: Any) -> str:
    """What sort of thing `value` is, without its numbers."""
    if isinstance(value, np.ndarray):
        return f"an array of {value.dtype} with the shape {value.shape}"
    if isinstance(value, list | tuple):
        return f"a {type(value).__name__} of length {len(value)}"
    if value is None or value is Ellipsis:
        return "None" if value is None else "..."
    return f"one value of the type {type(value).__name__}"


def plural(noun: str) -> str:
    return f"{noun}es" if noun.endswith("x") else f"{noun}s"


def _is_compound(value: Any) -> bool:
    """Whether `value` is several results, which are to be compared one by one."""
    return isinstance(value, tuple) or (isinstance(value, list) and numbers(value) is None)


def _has_parts_like(value: Any, expected: Any) -> bool:
    """Whether `value` can be taken apart as `expected` is. One array is no list of arrays."""
    if not isinstance(value, np.ndarray):
        return isinstance(value, tuple | list)
    wanted = numbers(expected)
    is_block = wanted is not None and (wanted.ndim == value.ndim or value.size == 0)
    return value.ndim > 0 and (is_block or value.dtype == object)
