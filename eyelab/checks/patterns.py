"""Patterns in wrong values, which need no knowledge of the exercise."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from eyelab.arrays import Floats
from eyelab.checks.cases import Inputs
from eyelab.checks.differences import Part, agree, numbers
from eyelab.checks.solutions import Function

ENOUGH = 3  # values or cases; any two numbers differ by some factor, so fewer show no pattern


class Miss(NamedTuple):
    """The values of one part of the answer, in a case in which it is wrong."""

    got: Floats
    wanted: Floats
    inputs: Inputs


def pattern_hints(
    wrong: Sequence[tuple[Part, Inputs]], shown: Sequence[Part], tolerance: float
) -> Iterator[str]:
    """What one part has in common wherever it is `wrong`; then what the `shown` parts have."""
    name = shown[0].name
    for miss in _misses(wrong[:1]):
        is_integer = isinstance(shown[0].got, np.ndarray) and shown[0].got.dtype.kind in "iu"
        if is_integer and (miss.wanted % 1 > 0).any():
            yield f"an array of integers holds {name}, and it cannot hold fractions"
        if np.isfinite(miss.wanted).all() and not np.isfinite(miss.got).all():
            yield "NaN and inf come from a division by 0, log 0, an overflow or an empty mean"
    if misses := _misses(wrong):
        yield from (
            f"in the cases that fail, {hint}" for hint in _patterns(name, misses, tolerance)
        )
    if misses := _misses([(part, {}) for part in shown]):
        yield from _in_one_case(misses, tolerance)


def limit_hint(outcomes: Sequence[tuple[Inputs, bool]]) -> Iterator[str]:
    """Names the quantity of the inputs, if only one, whose least value parts right from wrong."""
    quantities = [_quantities(inputs) for inputs, _ in outcomes]
    is_right = np.array([is_right for _, is_right in outcomes])
    if min(is_right.sum(), (~is_right).sum()) < ENOUGH:
        return
    found = []
    for name in quantities[0]:
        values = np.array([each.get(name, np.nan) for each in quantities])
        if np.array_equal(values == values.min(), is_right):
            found.append(f"{name} is {values.min():g}")
    if len(found) == 1:
        yield f"of these cases, it is right in just those in which {found[0]}"


def _in_one_case(misses: list[Miss], tolerance: float) -> Iterator[str]:
    if any(miss.got.shape != miss.wanted.shape for miss in misses):
        return
    got, wanted = _all_values(misses)
    factor, distinct = _factor(got, wanted, tolerance), len(np.unique(wanted[wanted != 0]))
    if distinct > 1 and agree(factor, -1, tolerance):
        yield "in this case, every wrong value has the opposite sign"
    elif factor and distinct >= ENOUGH:
        yield f"in this case, every wrong value is {factor:.4g} times what it should be"


def _misses(parts: Sequence[tuple[Part, Inputs]]) -> list[Miss]:
    """The numbers of all the `parts`, or nothing if one of them is not numbers."""
    misses = []
    for part, inputs in parts:
        got, wanted = numbers(part.got), numbers(part.expected)
        if part.kind != "values" or got is None or wanted is None:
            return []
        misses.append(Miss(got, wanted, inputs))
    return misses


def _all_values(misses: list[Miss]) -> tuple[Floats, Floats]:
    got = np.concatenate([miss.got.ravel() for miss in misses])
    return got, np.concatenate([miss.wanted.ravel() for miss in misses])


def _patterns(name: str, misses: list[Miss], tolerance: float) -> Iterator[str]:
    """Every pattern that all the `misses` follow, the most telling first."""

    def always(of_got: Function, of_wanted: Function = np.asarray) -> bool:
        return all(agree(of_got(got), of_wanted(wanted), tolerance) for got, wanted, _ in misses)

    if all(miss.got.ndim == 2 for miss in misses) and always(np.transpose):
        yield f"the rows and columns of {name} are swapped"
    if any(miss.got.shape != miss.wanted.shape for miss in misses):
        return
    got, wanted = _all_values(misses)
    if not np.isfinite([got, wanted]).all():
        return
    if always(np.negative):
        yield f"the sign of {name} is reversed"
    if len(np.unique(wanted)) < ENOUGH:
        return
    if got.size > len(misses) and always(np.flip):
        yield f"the values of {name} are in reverse order"
    if got.size > len(misses) and not got.any():
        yield f"every value of {name} is 0"
    if always(np.asarray, np.trunc) and (wanted % 1 != 0).mean() > 0.5:
        yield f"the fractions of {name} are cut off, as by `int`, `//` or an array of integers"
    if got.size > ENOUGH * len(misses) and always(_sorted, _sorted):
        yield f"the values of {name} are right, but in the wrong positions"
    if factor := _common_factor(misses, tolerance):
        yield f"each value of {name} is {factor} times what it should be"
    if offset := np.median(got - wanted):
        too = "large" if offset > 0 else "small"
        if always(lambda values: values - offset):
            yield f"each value of {name} is {abs(offset):.4g} too {too}"


def _sorted(values: Floats) -> Floats:
    return np.sort(values, axis=None)


def _common_factor(misses: list[Miss], tolerance: float) -> str:
    """The number, or the quantity of the inputs, by which every miss is too large; or ""."""
    factors = [_factor(got, wanted, tolerance) for got, wanted, _ in misses]
    if not all(factors):
        return ""
    quantities = [_quantities(miss.inputs) for miss in misses]
    for name in quantities[0]:
        values = np.array([each.get(name, np.nan) for each in quantities])
        if len(set(values)) > 1:
            if agree(factors, values, tolerance):
                return name
            if agree(factors * values, np.ones(len(values)), tolerance):
                return f"1 / {name}"
    is_constant = agree(factors, np.full(len(factors), factors[0]), tolerance)
    return f"{factors[0]:.4g}" if is_constant else ""


def _factor(got: Floats, wanted: Floats, tolerance: float) -> float:
    """The number that `wanted` must be multiplied by to give `got`, or 0 if there is none."""
    if not (wanted.any() and np.isfinite([got, wanted]).all()):
        return 0.0
    factor = float(np.vdot(got, wanted) / np.vdot(wanted, wanted))
    return factor if agree(got, factor * wanted, tolerance) else 0.0


def _quantities(inputs: Inputs) -> dict[str, float]:
    """The numbers and the lengths in `inputs`, each under the code that gives it."""
    found: dict[str, float] = {}
    for name, value in inputs.items():
        if isinstance(value, int | float | np.number):
            found[f"`{name}`"] = float(value)
        elif isinstance(value, list):
            found[f"`len({name})`"] = len(value)
        elif isinstance(value, np.ndarray):
            found |= {f"`{name}.shape[{axis}]`": size for axis, size in enumerate(value.shape)}
            found[f"`{name}.size`"] = value.size
    return found
