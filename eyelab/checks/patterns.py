"""Patterns in wrong values, which need no knowledge of the exercise."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from eyelab.arrays import Floats
from eyelab.checks.attempts import Inputs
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
            yield f"{name} is an array of integers, which cannot hold fractions"
    if misses := _misses(wrong):
        yield from _patterns(name, misses, tolerance)
    if misses := _misses([(part, {}) for part in shown]):
        yield from _in_one_case(misses, tolerance)


def limit_hint(outcomes: Sequence[tuple[Inputs, bool]]) -> Iterator[str]:
    """Names the quantity of the inputs, if only one, whose least value parts right from wrong."""
    quantities = [_quantities(inputs) for inputs, _ in outcomes]
    is_right = np.array([is_right for _, is_right in outcomes])
    found = []
    for name in quantities[0] if min(is_right.sum(), (~is_right).sum()) >= ENOUGH else ():
        values = np.array([each.get(name, np.nan) for each in quantities])
        if np.array_equal(values == values.min(), is_right):
            found.append(
                f"of these cases, it is right in just those in which {name} is {values.min():g}"
            )
    yield from found * (len(found) == 1)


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
        yield f"{name} is transposed: its rows and columns are swapped"
    if any(miss.got.shape != miss.wanted.shape for miss in misses):
        return
    got, wanted = _all_values(misses)
    if not np.isfinite(wanted).all():
        return
    if not np.isfinite(misses[0].got).all():  # the case that is shown
        yield "NaN and inf come from a division by 0, log 0, an overflow, or the mean of nothing"
    if always(np.negative):
        yield f"the sign of {name} is reversed"
    if len(np.unique(wanted)) < ENOUGH:
        return
    if got.size > len(misses) and always(np.flip):
        yield f"the values of {name} are in reverse order"
    if got.size > len(misses) and not got.any():
        yield f"wherever {name} is wrong, it is all zeros"
    if always(np.asarray, np.trunc) and (wanted % 1 != 0).mean() > 0.5:
        yield f"{name} has lost its fractions, as by `int`, `//` or an array of integers"
    if got.size > ENOUGH * len(misses) and always(_sorted, _sorted):
        yield f"{name} has the right values, in the wrong positions"
    if factor := _common_factor(misses, tolerance):
        yield f"a lost factor: wherever {name} is wrong, it is {factor} times what it should be"
    if offset := np.median(got - wanted):
        too = "large" if offset > 0 else "small"
        if always(lambda values: values - offset):
            yield f"wherever {name} is wrong, it is {abs(offset):.4g} too {too}"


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
