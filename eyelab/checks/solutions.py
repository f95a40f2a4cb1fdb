"""The lessons' solutions, which are plain Python files in `notebooks/solutions/`.

One text serves three uses: it is shown folded under the exercise, it gives the expected values
of the random cases, and it is lent to a student who skips a step of a workshop.
"""

import ast
from collections.abc import Callable
from functools import cache
from typing import Any

from eyelab.lesson_files import lessons_folder

Function = Callable[..., Any]

CHANGE = " ==> "


@cache
def solutions_text(lesson: str) -> str:
    """The solutions file of `lesson`, which is a number such as "06" or "05b"."""
    (path,) = (lessons_folder() / "solutions").glob(f"{lesson}_*.py")
    return path.read_text(encoding="utf-8")


def load_solutions(lesson: str) -> dict[str, Any]:
    """A new namespace with all of a lesson's solutions. They call each other through it."""
    namespace: dict[str, Any] = {"__name__": f"solutions_{lesson}"}
    exec(compile(solutions_text(lesson), f"<solutions of lesson {lesson}>", "exec"), namespace)
    return namespace


@cache
def solution_tree(lesson: str, name: str) -> ast.FunctionDef:
    """One solution as Python parses it, with the numbers of its lines in the file."""
    statements = ast.parse(solutions_text(lesson)).body
    (tree,) = (s for s in statements if isinstance(s, ast.FunctionDef) and s.name == name)
    return tree


def solution_source(lesson: str, name: str) -> str:
    """The text of one solution."""
    tree = solution_tree(lesson, name)
    return "\n".join(solutions_text(lesson).splitlines()[tree.lineno - 1 : tree.end_lineno])


def edited(code: str, changes: str) -> str:
    """`code` as a student might have written it, with each line `old ==> new` applied."""
    for old, new in (line.split(CHANGE) for line in changes.splitlines()):
        if old not in code:
            raise ValueError(f"this solution has no {old!r} to change:\n{code}")
        code = code.replace(old, new)
    return code


def edited_solution(lesson: str, name: str, changes: str) -> Function:
    namespace = load_solutions(lesson)
    exec(edited(solution_source(lesson, name), changes), namespace)
    return namespace[name]
