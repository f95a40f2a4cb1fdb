"""An assignment's one source, and the variant of it that a course's secret seed picks.

A source is a Jinja template of parts, each under a line `%% kind [name] [points]`.
instructor/README.md lists the kinds.
"""

import hashlib
import random
import re
import textwrap
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import numpy as np

from eyelab.checks.solutions import CHANGE, Function, edited
from eyelab.course import CourseError

SOURCES = Path("instructor", "assignments")
SOLUTION = re.compile(r"^ *### BEGIN SOLUTION\n.*### END SOLUTION", re.DOTALL | re.MULTILINE)
HEADING = re.compile(r"(?P<kind>[a-z]+) *(?P<name>[A-Za-z_]\w*|) *(?P<points>\d*)")


class Part(NamedTuple):
    """One part of a source, from its line `%% kind [name] [points]` to the next."""

    kind: str
    name: str
    points: int
    text: str


class Mistake(NamedTuple):
    """A plausible wrong solution, the hint that it gets, and the question that it fails."""

    hint: str
    change: str  # as the source writes it
    code: str
    costs: str


@dataclass
class Question:
    """A function to write. Its `recipe` is code that defines `returns`, `examples` and `draw`."""

    name: str
    solution: str
    recipe: str = ""
    other: str = ""  # a right solution that shares no code with the model one
    another: str = ""  # and one more, in a third style
    shortcut: str = ""  # the nearest that eyelab's own functions come, which must earn nothing
    mistakes: list[Mistake] = field(default_factory=list)

    def function(self, code: str) -> Function:
        """Run `code`, and return the function that it defines for this question."""
        names: dict[str, Any] = {"np": np}
        exec(code, names)
        return names[self.name]

    def variant(self, text: str) -> str:
        """The solution with `text` as its body, or with each line `old ==> new` applied."""
        if CHANGE not in text:
            return SOLUTION.sub(lambda _: textwrap.indent(text, "    "), self.solution)
        return edited(self.solution, text)


class Assignment:
    """The source at `path`, varied by a course's `secret`. With none, it is the public copy."""

    def __init__(self, path: Path, secret: str | None = None) -> None:
        self.name = path.stem
        self.prefix = self.name.split("_")[0]
        self._secret = secret
        self.parts: list[Part] = []
        self.questions: dict[str, Question] = {}
        for piece in re.split(r"^%% ", self._render(path), flags=re.MULTILINE)[1:]:
            heading, _, text = piece.partition("\n")
            if not (match := HEADING.fullmatch(heading.strip())):
                raise CourseError(f"{path}: `%% {heading}` is not `%% kind [name] [points]`")
            self._add(Part(match["kind"], match["name"], int(match["points"] or 0), text.strip()))

    @property
    def checked(self) -> dict[str, Question]:
        """The questions that are marked on cases, which is all but an open one."""
        return {name: question for name, question in self.questions.items() if question.recipe}

    def seed(self, purpose: str) -> int:
        """A seed that tells nothing about the secret, nor about the seed for another purpose."""
        digest = hashlib.sha256(f"{self._secret}/{self.name}/{purpose}".encode()).hexdigest()
        return int(digest[:24], 16)

    def _render(self, path: Path) -> str:
        """Fill in the template, with the variants that the secret picks."""
        chooser = random.Random(self.seed("problems"))

        def pick(public: Any, *others: Any) -> Any:
            return public if self._secret is None else chooser.choice(others)

        # Jinja's usual braces would clash with LaTeX.
        delimiters = "<%", "%>", "<<", ">>", "<#", "#>"
        environment = jinja2.Environment(*delimiters, undefined=jinja2.StrictUndefined)
        template = environment.from_string(path.read_text(encoding="utf-8"))
        return template.render(pick=pick, hidden_seed=self.seed("inputs"))

    def _add(self, part: Part) -> None:
        """Add `part` to the notebook's parts, or to the last question if it describes that."""
        if part.kind == "answer":
            self.questions[part.name] = Question(part.name, part.text)
        if part.kind not in ("recipe", "other", "another", "shortcut", "wrong"):
            self.parts.append(part)
            return
        question = list(self.questions.values())[-1]
        if part.kind == "wrong":
            hint, change = part.text.split("\n", 1)
            costs = part.name or question.name
            question.mistakes.append(Mistake(hint, change, question.variant(change), costs))
        elif part.kind == "recipe":
            question.recipe = part.text
        else:
            setattr(question, part.kind, question.variant(part.text))


def find_clone() -> Path:
    """The clone that the command is run in, or else the one that eyelab is installed from."""
    here = Path.cwd()
    for folder in (here, *here.parents, Path(__file__).resolve().parents[2]):
        if any((folder / SOURCES).glob("*.jinja")):
            return folder
    raise CourseError(
        "the assignments' sources are in the repository's instructor/ folder, and not in the "
        "installed package: run this in a clone"
    )


def read_assignments(clone: Path, secret: str | None = None) -> list[Assignment]:
    """Every assignment in `clone`, in the variant that `secret` picks."""
    return [Assignment(path, secret) for path in sorted((clone / SOURCES).glob("*.jinja"))]
