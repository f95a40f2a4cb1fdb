"""The decorator that compiles eyelab's hot loops.

A kernel calls only kernels of its own file. numba's disk cache watches one file for each
kernel, so it would miss an edit to a callee elsewhere and keep running the old code.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Reordering sums lets loops use vector instructions. NaN and infinity keep their meaning.
_SAFE_SHORTCUTS = {"reassoc", "contract", "nsz", "arcp"}
_OPTIONS: dict[str, Any] = {
    "cache": True,
    "nogil": True,
    "fastmath": _SAFE_SHORTCUTS,
    "error_model": "numpy",
}


def kernel(function: Function) -> Function:
    """Compile `function` on first use, cache it on disk, and release the GIL while it runs."""
    return cast(Function, numba.njit(**_OPTIONS)(function))


def in_order(function: Function) -> Function:
    """A kernel whose sums are never reordered, for results that are then rounded to pixels.

    A freshly compiled kernel and its cached copy may choose different orders, and so would
    round a tie differently.
    """
    options: dict[str, Any] = _OPTIONS | {"fastmath": _SAFE_SHORTCUTS - {"reassoc"}}
    return cast(Function, numba.njit(**options)(function))


def inlined(function: Function) -> Function:
    """A kernel for another's inner loop. It cannot allocate arrays, and so is free to call.

    Counting references to the arrays passed in would otherwise cost more than the work.
    """
    options: dict[str, Any] = _OPTIONS | {"forceinline": True, "_nrt": False}
    return cast(Function, numba.njit(**options)(function))
