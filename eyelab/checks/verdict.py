"""What a check found, and how it is reported."""

from dataclasses import dataclass
from typing import Literal


class CheckFailed(AssertionError):
    """A check that was asked to be strict did not pass."""


@dataclass(frozen=True)
class Verdict:
    """The outcome of a check, with the message for the student."""

    status: Literal["passed", "not yet", "wrong"]
    message: str

    def report(self, strict: bool = False) -> None:
        """Print the message. With `strict`, as in grading, anything but a pass raises."""
        if strict and self.status != "passed":
            raise CheckFailed(self.message)
        print(self.message)


def confirm(claim: str, holds: object) -> None:
    """Print whether a lesson's claim holds, without stopping a student who changed a setting.

    The tests compare the printed line with the saved one, so `claim` must have no digits that
    depend on training.

    >>> confirm("two and two make four", 2 + 2 == 4)
    ✓ Confirmed: two and two make four.
    """
    if holds:
        print(f"✓ Confirmed: {claim}.")
    else:
        advice = "If you changed a setting, that may be why; the rest of the lesson still runs."
        print(f"✗ Not so in this run: {claim}.\n  {advice}")
