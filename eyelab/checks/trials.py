"""One case, what a student's function made of it, and the feedback on that."""

import linecache
import re
import textwrap
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from eyelab.checks.attempts import Attempt, Inputs, own_frames
from eyelab.checks.differences import Names, Part, Same, compare, kind_of
from eyelab.checks.showing import WIDTH, inline, labelled, show, side_by_side

MOST_PARTS = 3  # wrong ones that are set out in full
MOST_PRINTED = 10  # lines

Shown = Mapping[str, Names | Callable[[Any], str]]


@dataclass(frozen=True)
class Case:
    """One call. `inputs` are passed in order; their names appear only in the feedback.

    Values are numbers, arrays, None or tuples of them; `expected` may be a `Requirement`.
    `wrong_answers` maps a hint to the answer that calls for it, in assignments, which ship no
    solution to edit. `usage` is what the stand-ins among the inputs must have recorded.
    """

    inputs: Inputs
    expected: Any
    wrong_answers: Mapping[str, Any] = field(default_factory=dict)
    usage: Mapping[str, Any] = field(default_factory=dict)


class Trial:
    """An attempt at a case, with each part of its answer under its name in `returns`."""

    def __init__(self, case: Case, tried: Attempt, returns: Names, same: Same) -> None:
        self.case, self.tried = case, tried
        self.parts: list[Part] = []
        if not tried.error:
            # How the stand-ins were used comes first, since it is the cause of the answer.
            misuses = list(_misuses(tried.usage, case.usage, same))
            self.parts += misuses[:1] + misuses[1:][-1:]  # the first, and the count at the end
            self.parts += compare(tried.answer, case.expected, returns, same)
        self.wrong = [part for part in self.parts if not part.is_right]
        self.is_right = not (tried.error or tried.changed or self.wrong)

    def describe(self, shown: Shown, tolerance: float) -> list[str]:
        """The inputs, and then all that went wrong."""
        lines = []
        for name, value in self.case.inputs.items():
            way = shown.get(name, "")
            lines += labelled(f"with {name} = ", way(value) if callable(way) else show(value, way))
        if printed := self.tried.printed.splitlines()[:MOST_PRINTED]:
            lines += labelled("It printed: ", "\n".join(line[:200] for line in printed))
        if self.tried.error:
            lines += describe_error(self.tried)
        elif self.tried.changed:
            advice = "Make a new array, or `.copy()` each one."
            lines.append(f"It changes its input `{self.tried.changed}`. {advice}")
        for part in self.wrong[:MOST_PARTS]:
            lines += side_by_side(part, tolerance)
        # The parts of a part of a part say little.
        right = [p for p in self.parts if p.is_right and self.wrong and p.name.count(" of ") < 2]
        for title, parts in {"Also wrong": self.wrong[MOST_PARTS:], "Right here": right}.items():
            if parts:
                names = ", ".join(part.name for part in parts)
                lines.append(textwrap.shorten(f"{title}: {names}.", WIDTH, placeholder=" ..."))
        return [f"  {line}" for line in lines]


def _misuses(usage: Mapping[str, Any], expected: Mapping[str, Any], same: Same) -> Iterator[Part]:
    for name, got in usage.items():
        if name not in expected:
            yield Part(name, "no such call", inline(got), False, "words")
        elif not same(got, expected[name]):
            yield Part(name, expected[name], got, False, "usage")


def describe_error(tried: Attempt) -> list[str]:
    """What stopped an attempt, above the lines of the student's code that were running."""
    assert tried.error
    if tried.is_endless:
        what = "It was stopped, since it did not finish: a loop is endless, or far too slow."
    else:
        message = textwrap.shorten(str(tried.error), 300, placeholder=" ...")
        what = f"It raised {type(tried.error).__name__}: {message}".removesuffix(": ")
    lines, text = [], ""
    variables: dict[str, Any] = {}
    for frame, number in own_frames(tried.error):
        text = linecache.getline(frame.f_code.co_filename, number).strip()
        lines.append(f"    at line {number}: {text}".removesuffix(": "))
        variables |= frame.f_locals
    names = [
        name for name in dict.fromkeys(re.findall(r"(?<![.\w])\w+", text)) if name in variables
    ]
    facts = [f"    where {fact}" for name in names if (fact := _fact(name, variables[name]))]
    return [
        *textwrap.wrap(what, WIDTH, subsequent_indent="  "),
        *list(dict.fromkeys(lines))[-MOST_PARTS:],
        *facts,
    ]


def _fact(name: str, value: Any) -> str:
    """What a student needs to know of a variable, to understand an error in its line."""
    if isinstance(value, np.ndarray):
        return f"`{name}` is {value.dtype} of the shape {value.shape}"
    if isinstance(value, list | tuple):
        return f"`{name}` is {kind_of(value)}"
    return f"`{name}` is {show(value)}" if value is None or np.isscalar(value) else ""
