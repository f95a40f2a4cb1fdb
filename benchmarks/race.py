"""Running contestants side by side: each in a process of its own, in turns, on one core."""

import os
import pickle
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
from environments import FOLDER, python_for

TURN = 40  # images in a row; short enough that a change in the machine's speed hits everyone
AVX2 = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "", "OPENBLAS_CORETYPE": "Haswell"}


@dataclass
class Run:
    """One contestant's answers and times."""

    answers: list[Any] = field(default_factory=list)
    seconds: list[float] = field(default_factory=list)

    def timing(self) -> dict[str, float]:
        median, slow = 1000 * np.percentile(self.seconds, [50, 99])
        return {"ms": round(median, 4), "ms_p99": round(slow, 4)}


class Worker:
    """A function of contestants.py, running in the `environment` that it needs."""

    def __init__(self, environment: str, function: str, avx2: bool = False, **settings: Any):
        # A BLAS held to an older processor would flatter us.
        variables = {key: value for key, value in os.environ.items() if "OPENBLAS" not in key}
        variables |= {"OMP_NUM_THREADS": "1"} | (AVX2 if avx2 else {})
        FOLDER.mkdir(parents=True, exist_ok=True)
        self.log = FOLDER / f"{function}.log"
        with self.log.open("wb") as log:
            self.process = subprocess.Popen(
                [python_for(environment), Path(__file__).with_name("contestants.py")],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                env=variables,
            )
        self._send((function, settings))

    def answer(self, images: Sequence[np.ndarray]) -> list[tuple[Any, float]]:
        try:
            self._send([(image.tobytes(), image.shape) for image in images])
            return pickle.load(self.process.stdout)
        except (EOFError, BrokenPipeError):
            raise SystemExit(f"A contestant stopped: see {self.log}") from None

    def _send(self, message: Any) -> None:
        pickle.dump(message, self.process.stdin)
        self.process.stdin.flush()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.communicate()  # waits, and closes the pipes


def race(workers: dict[str, Worker], images: Sequence[Any], turn: int = TURN) -> dict[str, Run]:
    """Every worker's answer to every image, after an untimed warm-up."""
    runs = {name: Run() for name in workers}
    for worker in workers.values():
        worker.answer([*images[:3], np.zeros_like(images[0])])
    for start in range(0, len(images), turn):
        batch = list(images[start : start + turn])
        for name, worker in workers.items():
            for answer, seconds in worker.answer(batch):
                runs[name].answers.append(answer)
                runs[name].seconds.append(seconds)
    return runs
