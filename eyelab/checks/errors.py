"""Describing an exception by the lines of the student's own code."""

import linecache
import re
import textwrap
import traceback
from typing import Any

import numpy as np

from eyelab.checks.attempts import EndlessLoop, is_students
from eyelab.checks.differences import kind_of
from eyelab.checks.showing import WIDTH

MOST_CALLS = 3


def describe_error(error: BaseException) -> list[str]:
    """What stopped a function, the student's lines that were running, and the last one's values."""
    if isinstance(error, EndlessLoop):
        what = "It was stopped, since it did not finish: a loop is endless, or far too slow."
    else:
        message = textwrap.shorten(str(error), 300, placeholder=" ...")
        what = f"It raised {type(error).__name__}: {message}".removesuffix(": ")
    frames = [each for each in traceback.walk_tb(error.__traceback__) if is_students(each[0])]
    lines, text, variables = [], "", dict[str, Any]()
    for frame, number in frames:
        if frame.f_globals is not frames[0][0].f_globals:  # it is a borrowed step's
            code = frame.f_code
            lines.append(f"    in {code.co_name}, which was called so:")
            text, variables = " ".join(code.co_varnames[: code.co_argcount]), dict(frame.f_locals)
            break
        text = linecache.getline(frame.f_code.co_filename, number).strip()
        lines.append(f"    at line {number}: {text}".removesuffix(": "))
        variables |= frame.f_locals
    names = dict.fromkeys(re.findall(r"(?<![.\w])\w+", text))
    facts = filter(None, (_fact(name, variables[name]) for name in names if name in variables))
    calls = list(dict.fromkeys(lines))[-MOST_CALLS:]
    return [*textwrap.wrap(what, WIDTH, subsequent_indent="  "), *calls, *facts]


def _fact(name: str, value: Any) -> str:
    """What a student needs to know of a variable, to understand an error in its line."""
    if isinstance(value, np.ndarray):
        return f"    where `{name}` is {value.dtype} of the shape {value.shape}"
    if isinstance(value, list | tuple):
        return f"    where `{name}` is {kind_of(value)}"
    return f"    where `{name}` is {value!s}" if value is None or np.isscalar(value) else ""
