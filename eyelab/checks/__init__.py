"""Feedback on exercises and on a lesson's key result. It needs no nbgrader."""

from eyelab.checks.cases import Case
from eyelab.checks.differences import Requirement
from eyelab.checks.exercise import Exercise
from eyelab.checks.verdict import CheckFailed, Verdict, confirm
from eyelab.checks.workshop import Workshop

__all__ = ["Case", "CheckFailed", "Exercise", "Requirement", "Verdict", "Workshop", "confirm"]
