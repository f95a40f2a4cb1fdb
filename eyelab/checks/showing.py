"""Values as the feedback prints them."""

import sys
import textwrap
from types import FunctionType
from typing import Any

import numpy as np

from eyelab.checks.differences import Each, Names, Part, are_close, kind_of, numbers

LONGEST_SHOWN = 48  # values of one array
MOST_ITEMS = 6  # of a list that gets a line for each
WIDTH = 96  # characters


def show(value: Any, names: Names = "") -> str:
    """`value` as text, shortened if it is long. With `names`, each item gets a line."""
    if isinstance(names, Each):
        lines = [
            f"{names.label(index)}: {inline(item, names.parts)}"
            for index, item in enumerate(value[:MOST_ITEMS])
        ]
        return "\n".join(lines + ["..."] * (len(value) > MOST_ITEMS)) or "[]"
    if isinstance(value, np.ndarray) and value.ndim > 1 and 0 < value.size <= LONGEST_SHOWN:
        text = _array_text(np.asarray(value)).replace("\n\n", "\n")
        return text if text.count("\n") < 2 * MOST_ITEMS else inline(value)
    return inline(value, names)


def labelled(label: str, text: str) -> list[str]:
    """The lines of `text` after `label`, kept under one another."""
    wrapped = (
        textwrap.wrap(line, WIDTH - len(label), subsequent_indent="  ")
        for line in text.splitlines()
    )
    first, *rest = [line for lines in wrapped for line in lines] or [""]
    return [label + first, *(" " * len(label) + line for line in rest)]


def show_wrong(part: Part, tolerance: float) -> list[str]:
    """The name of a wrong part, what was expected, and what came.

    They stand one under the other, since a screen reader would mix the rows of two columns.
    """
    what, expected, got = part.name, part.expected, part.got
    if part.kind == "words":
        return [f"Wrong: {what}", f"    expected {expected}", f"    but got  {got}"]
    wanted, found = numbers(expected), numbers(got)
    if wanted is not None and found is not None:
        if isinstance(expected, list) and found.ndim and len(found) != len(wanted):
            what = f"the length of {what} is {len(found)}, and should be {len(wanted)}"
        elif wanted.shape != found.shape:
            what = f"the shape of {what} is {found.shape}, and should be {wanted.shape}"
        elif wanted.size > 2:
            wrong = np.argwhere(~are_close(found, wanted, tolerance))
            what += f", in {len(wrong)} of {wanted.size} places, first at {wrong[0].tolist()}"
            if wanted.size > LONGEST_SHOWN:
                expected, got = wanted[*wrong[0]], found[*wrong[0]]
        if np.ndim(expected) > 1 and wanted.size and found.size:  # in rows, even if they are lists
            expected, got = np.asarray(expected), np.asarray(got)
    rows = labelled("    expected ", show(expected)) + labelled("    but got  ", show(got))
    return [f"Wrong: {what}", *rows]


def inline(value: Any, names: Names = "") -> str:
    """`value` on one line."""
    if isinstance(names, tuple):
        return ", ".join(
            f"{name} = {inline(part)}" if isinstance(name, str) else inline(part, name)
            for name, part in zip(names, value, strict=True)
        )
    if isinstance(names, Each):
        return "[" + "; ".join(show(value, names).splitlines()) + "]"
    if isinstance(value, tuple | list) and len(value) <= LONGEST_SHOWN:
        items = ", ".join(map(inline, value))
        return f"({items})" if isinstance(value, tuple) else f"[{items}]"
    if isinstance(value, np.ndarray) and value.shape == (0,):
        return "[]"
    if isinstance(value, np.ndarray | tuple | list) and not 0 < _count(value) <= LONGEST_SHOWN:
        return kind_of(value)
    if isinstance(value, np.ndarray | np.generic | float):
        return " ".join(_array_text(np.asarray(value)).split()).replace("[ ", "[")
    if isinstance(value, np.random.Generator):
        return "a random generator"
    if isinstance(value, FunctionType | type):
        return f"the function {value.__name__}"
    return textwrap.shorten(repr(value), 300)


def _count(value: Any) -> int:
    return value.size if isinstance(value, np.ndarray) else len(value)


def _array_text(array: np.ndarray) -> str:
    """The values with few digits, in columns."""
    if array.dtype.kind not in "fiu":
        return np.array2string(array, sys.maxsize, separator=", ")
    texts = np.array([f"{value + 0:.6g}" for value in array.ravel().tolist()]).reshape(array.shape)
    width = max(map(len, texts.flat)) if array.ndim > 1 else 0
    aligned = np.char.rjust(texts, width)
    return np.array2string(aligned, sys.maxsize, separator=", ", formatter={"numpystr": str})
