"""Timing functions of one process against each other."""

import time
from collections.abc import Callable, Sequence
from typing import Any

from race import TURN, Run


def take_turns(methods: dict[str, Callable[..., Any]], cases: Sequence[tuple]) -> dict[str, Run]:
    """Each method's answer to each case, and its CPU time, which other work hardly disturbs."""
    runs = {name: Run() for name in methods}
    for start in range(0, len(cases), TURN):
        for name, method in methods.items():
            for case in cases[start : start + TURN]:
                started = time.process_time()
                runs[name].answers.append(method(*case))
                runs[name].seconds.append(time.process_time() - started)
    return runs
