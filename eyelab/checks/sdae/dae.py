"""The exercises of lesson 02: denoising autoencoders."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from eyelab.arrays import Floats
from eyelab.checks.attempts import Inputs
from eyelab.checks.differences import Requirement, kind_of
from eyelab.checks.exercise import Exercise
from eyelab.checks.randomness import uneven_hits
from eyelab.checks.sdae.shared import BATCH_MEAN, random_activations
from eyelab.checks.trials import Case


def _mean_noise_case(x: Floats, level: float, seed: int) -> Case:
    """Any random draw is right, so the answer is judged by its properties."""
    other_values = {
        "the mean of all of x, where each row needs its own": x.mean(),
        "the mean of their column, but a patch is a row": x.mean(axis=0),
        "0, which is masking": 0,
        "a whole number, as in an array of integers": x.mean(axis=1, keepdims=True) // 1,
    }

    def faults(answer: Any) -> Iterator[str]:
        if np.shape(answer) != x.shape:
            yield kind_of(answer)
        hit = ~np.isclose(answer, x, rtol=0, atol=1e-3)

        def are(values: Any) -> bool:
            return np.isclose(answer, values, rtol=0, atol=1e-3)[hit].all()

        if not are(x.mean(axis=1, keepdims=True)):
            known = (name for name, values in other_values.items() if are(values))
            yield f"values that are set to {next(known, 'something other than that mean')}"
        yield from uneven_hits(hit, level)

    wanted = f"x, with each value set to its row's mean with a probability of {level:g}"
    inputs = {"x": x, "level": level, "rng": np.random.default_rng(seed)}
    return Case(inputs, Requirement(wanted, lambda answer: next(faults(answer), "")))


def _rows(rng: np.random.Generator, rows: int, columns: int) -> Floats:
    """Rows with different means, and no value near its row's, so that every replacement shows."""
    is_high = rng.permuted(np.arange(columns) < np.full((rows, 1), columns // 4), axis=1)
    return rng.uniform(0, 2, (rows, columns)) + 12 * is_high + rng.uniform(10, 50, (rows, 1))


def _random_rows(rng: np.random.Generator, size: int) -> Case:
    level = float(rng.choice([0.1, 0.2, 0.3, 0.7, 0.9]))
    return _mean_noise_case(_rows(rng, 10 * size + 160, 160), level, int(rng.integers(1000)))


_SMALL = np.array([[1.0, 2.0, 6.0], [4.0, 7.0, 7.0]])  # its rows' means are 3 and 6
mean_noise = Exercise(
    "mean_noise",
    [
        _mean_noise_case(_SMALL, 1.0, seed=0),
        _mean_noise_case(_SMALL, 0.0, seed=0),
        _mean_noise_case(_rows(np.random.default_rng(0), 80, 100), 0.2, seed=0),
    ],
    lesson="02",
    boundaries=[
        {"x": x, "level": 1.0, "rng": np.random.default_rng(0)}
        for x in (np.arange(8.0)[None], np.arange(8.0)[:, None], np.arange(9.0).reshape(3, 3))
    ],
    draw=_random_rows,
)


def _decoder_batch(rng: np.random.Generator, size: int) -> Inputs:
    units, pixels = rng.integers(1, 4, size=2).tolist()
    widths = {"hidden": units, "restored": pixels, "clean": pixels}
    return {name: random_activations(rng, size, width) for name, width in widths.items()}


decoder_gradient = Exercise(
    "decoder_gradient",
    [
        Case(
            {
                "hidden": np.array([[1.0, 0.5]]),
                "restored": np.array([[0.5, 0.8, 0.5]]),
                "clean": np.array([[1.0, 0.3, 0.5]]),
            },
            [[-0.25, 0.16, 0], [-0.125, 0.08, 0]],
        ),
        Case(
            {
                "hidden": np.array([[1.0, 0.0], [1.0, 1.0]]),
                "restored": np.array([[0.5], [0.5]]),
                "clean": np.array([[0.0], [0.1]]),
            },
            [[0.225], [0.1]],
        ),
    ],
    lesson="02",
    boundaries=[
        {
            "hidden": np.array([[hidden]]),
            "restored": np.array([[0.25]]),
            "clean": np.array([[clean]]),
        }
        for hidden, clean in [(0.5, 0.25), (0.0, 1.0), (1.0, 0.0)]
    ],
    draw=_decoder_batch,
    returns="the gradient",
    mistakes={
        "the chain rule also passes through the sigmoid": (" * restored * (1 - restored)", ""),
        BATCH_MEAN: (" / len(hidden)", ""),
        "the mean is over the rows only: within a row, the squares are added up": (
            "len(hidden)",
            "clean.size",
        ),
    },
)
