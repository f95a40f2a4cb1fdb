"""Comparing an answer with the expected one, and guessing from the difference what went wrong."""

from typing import Any

import numpy as np

from eyelab.arrays import Floats

# Hints that the exercises of several lessons give.
SWAPPED = "x and y are swapped"
EDGES = "an off-by-one box: x1 and y1 are edges, just past the last pixel"


def agree(answer: Any, expected: Any, tolerance: float) -> bool:
    """Whether shapes and values match. Lists, tuples and arrays of any number type all count."""
    if isinstance(expected, tuple):
        return _has_parts(answer, len(expected)) and all(
            agree(part, wanted, tolerance) for part, wanted in zip(answer, expected, strict=True)
        )
    got, wanted = _numbers(answer), np.asarray(expected, float)
    if got is None or got.size == 0 or wanted.size == 0:
        return got is not None and got.size == wanted.size
    return got.shape == wanted.shape and np.allclose(
        got, wanted, rtol=tolerance, atol=tolerance / 100, equal_nan=True
    )


def likely_slip(answer: Any, expected: Any, tolerance: float) -> str:
    """A hint for the slips that any exercise invites, or "" if none fits."""
    if isinstance(expected, tuple):
        if not _has_parts(answer, len(expected)):
            return f"it should return {len(expected)} things"
        if agree(answer[::-1], expected, tolerance):
            return "the results are in the wrong order"
        for number, (part, wanted) in enumerate(zip(answer, expected, strict=True), start=1):
            if not agree(part, wanted, tolerance):
                return f"in result {number}, {likely_slip(part, wanted, tolerance) or 'a value'}"
        return ""
    got, wanted = _numbers(answer), np.asarray(expected, float)
    if got is None:
        return "it should return numbers, on every path through the function"
    if wanted.ndim == 2 and agree(got.T, wanted, tolerance):
        return f"{SWAPPED}: an array is indexed [row, column], which is [y, x]"
    if got.shape != wanted.shape:
        return f"the shape is {got.shape}, and should be {wanted.shape}; check each axis"
    return _slip_in_values(got, wanted, tolerance)


def _slip_in_values(got: Floats, wanted: Floats, tolerance: float) -> str:
    if not np.isfinite(got).all():
        return "a division by 0, or the logarithm of 0"
    if agree(-got, wanted, tolerance):
        return "a lost minus sign"
    # One number is a multiple of any other, so only several can show a common factor.
    if np.count_nonzero(wanted) > 1 and got.any():
        factor = np.vdot(got, wanted) / np.vdot(wanted, wanted)
        if agree(got, factor * wanted, tolerance):
            return f"a lost factor: every value is {factor:.4g} times what it should be"
    if wanted.size > 1 and np.isin(got - wanted, (-1, 0, 1)).all():
        return "off by one: a slice, like a box, includes its start and not its end"
    return ""


def _has_parts(answer: Any, count: int) -> bool:
    is_sequence = isinstance(answer, tuple | list) or getattr(answer, "ndim", 0) > 0
    return is_sequence and len(answer) == count


def _numbers(answer: Any) -> Floats | None:
    try:
        array = np.asarray(answer)
    except ValueError:  # rows of different lengths
        return None
    return array.astype(float) if array.dtype.kind in "biuf" else None
