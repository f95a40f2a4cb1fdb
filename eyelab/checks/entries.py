"""Running an entry to the open challenge: at full speed, the same each time, and not for ever."""

import ctypes
import random
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest.mock import patch

import numpy as np
from threadpoolctl import threadpool_limits

from eyelab.checks.attempts import EndlessLoop
from eyelab.checks.solutions import Function

LARGEST_CHOSEN_SEED = 2**64
POLL = 0.25  # seconds between two looks at the clock


@contextmanager
def repeatable(entry: Function) -> Iterator[None]:
    """Run on one thread, and give a fixed seed to each random generator that was given none."""
    seed = random.Random.seed

    def seed_from_shared(generator: random.Random, a: Any = None, version: int = 2) -> None:
        seed(generator, random.getrandbits(128) if a is None else a, version)

    with ExitStack() as stack:
        stack.enter_context(threadpool_limits(1))  # threads add numbers up in another order
        # The shared generators always start afresh, since marking has seeded them already.
        # NumPy's is behind np.random.rand, and scikit-learn's random_state=None.
        stack.callback(random.setstate, random.getstate())
        stack.callback(np.random.set_state, np.random.get_state())  # noqa: NPY002
        random.seed(0)
        np.random.seed(0)  # noqa: NPY002
        # A new generator with no seed gets one from these two functions.
        stack.enter_context(patch("numpy.random.bit_generator.randbits", random.getrandbits))
        stack.enter_context(patch("random.Random.seed", seed_from_shared))
        for generator in _unseeded_in_notebook(entry):
            stack.callback(setattr, generator, "state", generator.state)
            generator.state = type(generator)(0).state
        yield


@contextmanager
def stopped_after(seconds: float) -> Iterator[None]:
    """Raise `EndlessLoop` in the running code once it has had `seconds` of processor time.

    Another thread watches the clock. Tracing each line, as `attempt` does, would slow the entry.
    """
    deadline, finished = time.process_time() + seconds, threading.Event()
    running = ctypes.c_ulong(threading.get_ident())

    def watch() -> None:
        while not finished.wait(POLL):
            if time.process_time() > deadline:
                ctypes.pythonapi.PyThreadState_SetAsyncExc(running, ctypes.py_object(EndlessLoop))

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        finished.set()
        watcher.join()


def _unseeded_in_notebook(entry: Function) -> Iterator[Any]:
    """The bit generator of each variable beside `entry` that is a NumPy generator with no seed."""
    for value in getattr(entry, "__globals__", {}).values():
        if type(value) in (np.random.Generator, np.random.RandomState):
            generator = value._bit_generator
            if np.max(getattr(generator.seed_seq, "entropy", 0)) > LARGEST_CHOSEN_SEED:
                yield generator
