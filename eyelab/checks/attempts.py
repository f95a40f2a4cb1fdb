"""Calling a student's function on one case, so that nothing it does can harm the check."""

import copy
import io
import linecache
import sys
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass, field
from dis import get_instructions
from functools import lru_cache
from types import CodeType, FrameType
from typing import Any

import numpy as np
from IPython.utils.capture import capture_output

from eyelab.checks.cases import Inputs, OnePass
from eyelab.checks.solutions import Function

SECONDS = 2.0  # for one small case, which takes a right answer a thousandth of that
LINES_PER_LOOK = 100  # of the student's code, between two looks at the clock
LONGEST_LOOK = 0.5  # seconds; one slow call of a library, such as an import, is no endless loop


class EndlessLoop(BaseException):
    """Stops a student's function. It is no `Exception`, so that their `except` lets it through."""


@dataclass(frozen=True)
class Attempt:
    """What a function did with one case."""

    answer: Any = None
    error: BaseException | None = None
    changed: str = ""  # the name of an input that it changed
    usage: dict[str, Any] = field(default_factory=dict)  # of the inputs that keep such a record
    printed: str = ""
    seconds: float = 0.0

    @property
    def is_endless(self) -> bool:
        return isinstance(self.error, EndlessLoop)


def attempt(function: Function, inputs: Inputs, seconds: float = SECONDS) -> Attempt:
    """Call `function` on a copy of `inputs`, for at most about `seconds` of processor time."""
    copies, printed = copy.deepcopy(dict(inputs)), io.StringIO()
    answer, error, started = None, None, time.thread_time()
    try:
        # A warning on stderr would cost the marks of a right answer in nbgrader.
        with (
            np.errstate(all="ignore"),
            warnings.catch_warnings(action="ignore"),
            redirect_stdout(printed),
            capture_output(stdout=False, stderr=False),  # figures, which would bury the verdict
            _stopped_after(seconds),
        ):
            answer = function(*copies.values())
        if _contains_itself(answer):  # NumPy would fill the memory in reading it
            raise ValueError("it returns a list that contains itself")
    except (Exception, EndlessLoop, SystemExit) as problem:
        answer, error = None, problem
    spent = time.thread_time() - started
    changed = next((name for name in inputs if _differs(inputs[name], copies[name])), "")
    usage: dict[str, Any] = {}
    for value in copies.values():
        usage |= getattr(value, "usage", {})
    return Attempt(answer, error, changed, usage, printed.getvalue(), spent)


def is_students(frame: FrameType) -> bool:
    """Whether `frame` runs code of a notebook or a script, and not of a library."""
    names = frame.f_globals
    return not names.get("__package__") and names.get("__name__") not in sys.stdlib_module_names


@contextmanager
def _stopped_after(seconds: float) -> Iterator[None]:
    """Raise `EndlessLoop` in the student's code once it has had `seconds` of processor time.

    Python calls a trace function before each line. Unlike a signal, that works on every system.
    """
    lines, spent, looked, stop = 0, 0.0, time.thread_time(), EndlessLoop()

    def on_line(frame: FrameType, _event: str, _value: object) -> Any:
        nonlocal lines, spent, looked
        lines += 1
        if lines % LINES_PER_LOOK == 0:
            if spent > seconds:
                raise stop
            now = time.thread_time()
            spent, looked = spent + min(now - looked, LONGEST_LOOK), now
        # Until the next look, wait for a `while`, since that is the line to show.
        if spent > seconds:
            line = linecache.getline(frame.f_code.co_filename, frame.f_lineno)
            if line.lstrip().startswith("while "):
                raise stop
        return on_line

    def on_call(frame: FrameType, _event: str, _value: object) -> Any:
        if not is_students(frame):
            return None
        frame.f_trace_opcodes = _jumps_to_itself(frame.f_code)
        return on_line

    previous = sys.gettrace()
    sys.settrace(on_call)
    try:
        yield
    finally:
        sys.settrace(previous)
    if stop.__traceback__:  # a bare `except` caught it
        raise stop


@lru_cache(maxsize=64)
def _jumps_to_itself(code: CodeType) -> bool:
    """Whether `code` has `while True: pass` on one line, in which no new line ever begins."""
    return any(i.opname == "JUMP_BACKWARD" and i.argval == i.offset for i in get_instructions(code))


def _contains_itself(value: Any, outer: tuple[int, ...] = ()) -> bool:
    if not isinstance(value, list | tuple):
        return False
    inner = (item for item in value if isinstance(item, list | tuple))
    return id(value) in outer or any(_contains_itself(item, (*outer, id(value))) for item in inner)


def _differs(before: Any, after: Any) -> bool:
    if isinstance(before, list | tuple):
        is_alike = isinstance(after, type(before)) and len(before) == len(after)
        return not is_alike or any(map(_differs, before, after))
    if isinstance(before, OnePass):
        return _differs(before.items, after.items)
    if isinstance(before, np.ndarray):
        return not np.array_equal(before, after, equal_nan=before.dtype.kind == "f")
    return isinstance(before, int | float | np.number) and not np.array_equal(before, after, True)
