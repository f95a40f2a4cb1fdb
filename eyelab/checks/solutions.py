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
    functions = (
        n for n in ast.parse(solutions_text(lesson)).body if isinstance(n, ast.FunctionDef)
    )
    (tree,) = (function for function in functions if function.name == name)
    return tree


def solution_source(lesson: str, name: str) -> str:
    """The text of one solution."""
    tree = solution_tree(lesson, name)
    return "\n".join(solutions_text(lesson).splitlines()[tree.lineno - 1 : tree.end_lineno])


def edited_solution(lesson: str, name: str, right: str, wrong: str) -> Function:
    """A solution with the text `wrong` in place of `right`, as a student might have written it."""
    source = solution_source(lesson, name)
    if right not in source:
        raise ValueError(f"the solution of {name} does not contain {right!r}")
    namespace = load_solutions(lesson)
    exec(source.replace(right, wrong), namespace)
    return namespace[name]
