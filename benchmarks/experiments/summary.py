"""Summing runs up over their seeds."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from eyelab.results import Results


def spread(values: ArrayLike, digits: int = 3) -> str:
    """The mean, and the range if there is one: "0.941 (0.938 to 0.945)"."""
    mean, low, high = (f"{figure(values):.{digits}f}" for figure in (np.mean, np.min, np.max))
    return mean if low == high else f"{mean} ({low} to {high})"


def groups(results: Results, column: str) -> Iterator[tuple[str, Results]]:
    """Each value of `column`, with the runs that have it."""
    for level in results.levels(column):
        yield level, results.where(**{column: level})


def across(results: Results, column: str, measure: str, digits: int = 3) -> dict[str, str]:
    """A table's row: the spread of `measure` for each value of `column`."""
    return {level: spread(runs.column(measure), digits) for level, runs in groups(results, column)}
