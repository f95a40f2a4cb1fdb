"""A step that is ticked can break no later cell, since each script makes its notebook's calls."""

import functools
import re
from collections import defaultdict
from collections.abc import Iterator
from types import SimpleNamespace

import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pytest
from lesson_helpers import LESSONS, read_notebook
from threadpoolctl import threadpool_limits

from eyelab.checks import cascade_workshop, label_map_workshop
from eyelab.checks.solutions import load_solutions, solution_source

STEPS = {"05b": label_map_workshop.STEPS, "08b": cascade_workshop.STEPS}
# Fewer repeats of the same calls. No size of a call changes.
SHORTER = {
    "05b": {
        "= 400, 6000": "= 4, 30",
        '"orl"), 10)\nfound': '"orl"), 1)\nfound',
        "range(60)": "range(9)",
        "[:200]": "[:5]",
        "] * 200": "] * 5",
    },
    "08b": {"= 6, 8": "= 2, 3", ", 500)": ", 20)", "[:200]": "[:10]", "0, 200,": "0, 10,"},
}

pytestmark = pytest.mark.parametrize("lesson", STEPS)


def run_all_cells(lesson, answer):
    """Run the notebook with `answer(solution)` in each blank, and return its names."""
    (path,) = (path for path in LESSONS if path.name.startswith(lesson))
    cells = [cell for cell in read_notebook(path)["cells"] if cell["cell_type"] == "code"]
    code = "\n# %%\n".join("".join(cell["source"]) for cell in cells)
    for long, short in SHORTER[lesson].items():
        assert long in code
        code = code.replace(long, short)
    names = {"answer": answer}
    with threadpool_limits(1), matplotlib.rc_context():  # a notebook changes both
        for cell in code.split("\n# %%\n"):
            if blank := re.match(r"def (\w+)\(.*\n    return \.\.\.\n(.*)", cell, re.DOTALL):
                name, rest = blank.groups()
                cell = f"{solution_source(lesson, name)}\n{name} = answer({name})\n{rest}"
            exec(cell, names)
    plt.close("all")
    return names


def kind(value):
    """The type of an argument, as far as a student's code could notice it."""
    if isinstance(value, np.ndarray):
        return f"{value.dtype}[{value.ndim}]"
    if isinstance(value, list | tuple):
        return type(value).__name__, frozenset(map(kind, value))
    if isinstance(value, Iterator) or callable(value):
        return "iterator" if isinstance(value, Iterator) else "function"
    return np.asarray(value).dtype.kind


class Calls:
    """The kinds of call that each step gets, and the size of each argument at its largest."""

    def __init__(self):
        self.kinds, self.sizes = defaultdict(set), defaultdict(int)

    def watch(self, function):
        @functools.wraps(function)
        def watched(*arguments):
            self.kinds[function.__name__].add(tuple(map(kind, arguments)))
            for number, argument in enumerate(arguments):
                if isinstance(argument, np.ndarray):
                    place = function.__name__, number
                    self.sizes[place] = max(self.sizes[place], argument.size)
            return function(*arguments)

        return watched


def test_the_script_makes_every_kind_of_call_of_the_notebook_at_its_size(lesson, monkeypatch):
    real, rehearsed = Calls(), Calls()
    monkeypatch.setattr("eyelab.checks.Workshop.step", lambda _, function: function)
    run_all_cells(lesson, real.watch)
    steps = load_solutions(lesson)
    steps.update({step.name: rehearsed.watch(steps[step.name]) for step in STEPS[lesson]})
    list(
        STEPS[lesson][0].script(
            SimpleNamespace(**steps), {"05b": "train", "08b": "adaboost"}[lesson]
        )
    )
    assert len(real.kinds) == 12
    missing = {name: kinds - rehearsed.kinds[name] for name, kinds in real.kinds.items()}
    assert not {name: kinds for name, kinds in missing.items() if kinds}
    assert not {at for at, size in real.sizes.items() if size > 1.5 * rehearsed.sizes[at]}


def in_lists(value):
    if isinstance(value, list | tuple):
        return list(map(in_lists, value))
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


def in_tuples_and_float64(value):
    if isinstance(value, list | tuple):
        return tuple(map(in_tuples_and_float64, value))
    return np.float64(value) if isinstance(value, np.ndarray) and value.dtype != bool else value


@pytest.mark.parametrize("convert", [in_lists, in_tuples_and_float64])
def test_every_cell_runs_with_whatever_odd_types_are_ticked(lesson, convert):
    def odd(solution):
        return functools.wraps(solution)(lambda *inputs: convert(solution(*inputs)))

    assert len(run_all_cells(lesson, odd)["workshop"].own) >= 3
