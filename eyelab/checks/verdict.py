"""What a check found, and how it is told."""

from dataclasses import dataclass
from typing import Literal


class CheckFailed(AssertionError):
    """A check that was asked to be strict did not pass."""


@dataclass(frozen=True)
class Verdict:
    status: Literal["passed", "not yet", "wrong"]
    message: str

    def report(self, strict: bool = False) -> None:
        """Print the message. With `strict`, as in grading, anything but a pass raises."""
        if strict and self.status != "passed":
            raise CheckFailed(self.message)
        print(self.message)


def confirm(claim: str, holds: object) -> None:
    """Say whether a lesson's `claim` holds, without stopping a student who changed a setting.

    nbval compares the printed line with the saved one, so a broken helper still fails the tests.
    Keep digits that depend on training out of `claim`.
    """
    if holds:
        print(f"✓ Confirmed: {claim}.")
    else:
        advice = "If you changed a setting, that may be why; the rest of the lesson still runs."
        print(f"✗ Not so in this run: {claim}.\n  {advice}")
