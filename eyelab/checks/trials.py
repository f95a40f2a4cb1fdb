"""One case, what a student's function made of it, and the feedback on that."""

import textwrap
from collections.abc import Callable, Mapping
from typing import Any

from eyelab.checks.attempts import Attempt
from eyelab.checks.cases import Case
from eyelab.checks.differences import Names, Part, Same, compare
from eyelab.checks.errors import describe_error
from eyelab.checks.showing import WIDTH, inline, labelled, show, show_wrong

MOST_PARTS = 3  # wrong ones that are set out in full
MOST_PRINTED = 10  # lines

Shown = Mapping[str, Names | Callable[[Any], str]]


class Trial:
    """An attempt at a case, with each part of its answer under its name in `returns`."""

    def __init__(self, case: Case, tried: Attempt, returns: Names, same: Same) -> None:
        self.case, self.tried = case, tried
        self.parts: list[Part] = []
        if not tried.error:
            # How the stand-ins were used comes first, since it is the cause of the answer.
            self.parts += _misuses(tried.usage, case.usage, same)
            self.parts += compare(tried.answer, case.expected, returns, same)
        self.wrong = [part for part in self.parts if not part.is_right]
        self.is_right = not (tried.error or tried.changed or self.wrong)

    def describe(self, shown: Shown, tolerance: float) -> list[str]:
        """The inputs, and then all that went wrong."""
        lines = []
        for name, value in self.case.inputs.items():
            way = shown.get(name, "")
            lines += labelled(f"with {name} = ", way(value) if callable(way) else show(value, way))
        lines += printed_lines(self.tried)
        if self.tried.error:
            lines += describe_error(self.tried.error)
        elif self.tried.changed:
            advice = "Make a new array, or `.copy()` each one."
            lines.append(f"It changes its input `{self.tried.changed}`. {advice}")
        for part in self.wrong[:MOST_PARTS]:
            lines += show_wrong(part, tolerance)
        # The parts of a part of a part say little.
        right = [p for p in self.parts if p.is_right and self.wrong and p.name.count(" of ") < 2]
        for title, parts in {"Also wrong": self.wrong[MOST_PARTS:], "Right here": right}.items():
            if parts:
                names = ", ".join(part.name for part in parts)
                lines.append(textwrap.shorten(f"{title}: {names}.", WIDTH, placeholder=" ..."))
        return [f"  {line}" for line in lines]


def printed_lines(tried: Attempt) -> list[str]:
    """The beginning of what the student's function printed."""
    lines = [line[:200] for line in tried.printed.splitlines()[:MOST_PRINTED]]
    return labelled("It printed: ", "\n".join(lines)) if lines else []


def _misuses(usage: Mapping[str, Any], expected: Mapping[str, Any], same: Same) -> list[Part]:
    """The first entry of `usage` that is wrong, and the last, which is a count of the whole."""
    wrong = []
    for name, got in usage.items():
        if name not in expected:
            wrong.append(Part(name, "no such call", inline(got), False, "words"))
        elif not same(got, expected[name]):
            wrong.append(Part(name, expected[name], got, False, "usage"))
    return [wrong[0], wrong[-1]] if len(wrong) > 2 else wrong
