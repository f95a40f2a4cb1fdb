"""What marking found in one notebook. Feedback is made from this, so it holds nothing hidden."""

import re
from dataclasses import dataclass, field


@dataclass
class Report:
    """One notebook's automatic marks, answers and doubts, each by the name of its cell."""

    fingerprint: str = ""  # of all that decides the automatic marks
    work: str = ""  # a hash of what the student handed in
    notes: list[str] = field(default_factory=list)
    scores: dict[str, float | None] = field(default_factory=dict)  # None: for a person to mark
    answers: dict[str, str] = field(default_factory=dict)
    questions: dict[str, list[str]] = field(default_factory=dict)  # the answers just above each
    checks: dict[str, str] = field(default_factory=dict)  # what the visible checks printed
    figures: dict[str, list[str]] = field(default_factory=dict)  # PNG files in base 64
    descriptions: dict[str, list[str]] = field(default_factory=dict)  # of those figures
    extras: list[str] = field(default_factory=list)  # what was written outside the answers' cells
    doubts: dict[str, str] = field(default_factory=dict)  # why a person must look at a question

    def has_new_work(self, name: str, earlier: "Report", has_lost: bool) -> bool:
        """Whether a hand-in since the `earlier` report bears on the question `name`."""
        is_new_doubt = has_lost and name in self.doubts and name not in earlier.doubts
        has_changed = self._evidence(name, has_lost) != earlier._evidence(name, has_lost)
        return self.work != earlier.work and (has_changed or is_new_doubt)

    def _evidence(self, name: str, has_lost: bool) -> list[object]:
        """All of the work that the mark for the question `name` may rest on."""
        functions = [text for cell, text in self.answers.items() if cell not in self.scores]
        # Figures that lost marks may have lost them through the functions that draw them.
        needs_functions = name not in self.answers or (name in self.figures and has_lost)
        own = self.answers.get(name), self.figures.get(name), self.extras
        return [*own, functions * needs_functions]

    def is_ticked(self, name: str) -> bool:
        """Whether the visible check of the question `name` passed."""
        return bool(re.search(r"^✓ \w+: right in all", self.checks.get(name, ""), re.MULTILINE))
