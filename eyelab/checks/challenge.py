"""The open challenge: eyes in damaged thumbnails, scored against a reference method."""

import random
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import lru_cache
from typing import Any
from unittest.mock import patch

import numpy as np
from threadpoolctl import threadpool_limits

from eyelab.arrays import Floats, Image
from eyelab.checks.hints import SWAPPED
from eyelab.checks.verdict import Verdict
from eyelab.data import load_faces
from eyelab.geometry import place_eyes, similarities
from eyelab.metrics import eye_error
from eyelab.resample import warp_each

Locate = Callable[[Image], Floats]
Fit = Callable[[Image, Floats], Locate]

SIDE = 24  # pixels
TRAINING_COUNT = 6000
BATCHES, BATCH_SIZE = 8, 250
STEPS = (0.95, 0.9, 0.85)  # multiples of the reference's Err
SECONDS = 0.5  # for a batch, which takes the reference about a thirtieth of that
LUCK = 0.05  # two draws of thumbnails change an honest ratio by about 0.01
PROCESSORS_DIFFER = 0.03  # in the ratio of a trained network
COMPUTERS_DIFFER = 5  # times, in speed
LARGEST_CHOSEN_SEED = 2**64


def fit_reference(images: Image, eyes: Floats) -> Locate:
    """Train the method to beat: a nearest-neighbour search by correlation.

    Parameters
    ----------
    images : uint8 array of shape (n, 24, 24)
        The training thumbnails.
    eyes : array of shape (n, 2, 2)
        Their eyes.

    Returns
    -------
    callable
        Given new thumbnails, it returns for each the eyes of the training thumbnail whose
        correlation with it, positive or negative, is strongest.

    Examples
    --------
    >>> images, eyes = Challenge(roll=10, noise=5, cover=4).thumbnails("train", 20)
    >>> np.array_equal(fit_reference(images, eyes)(images), eyes)
    True
    """

    def unit_rows(stack: Image) -> Floats:
        rows = stack.reshape(len(stack), -1).astype(np.float32)
        rows -= rows.mean(axis=1, keepdims=True)
        return rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1)

    known = unit_rows(images)
    return lambda new: eyes[np.abs(unit_rows(new) @ known.T).argmax(axis=1)]


@dataclass(frozen=True)
class Score:
    """A locator's mean Err as a multiple of the reference's, its time, and what they earn."""

    verdict: Verdict
    error_ratio: float = np.inf
    seconds: float = np.inf  # of processor time, for its quickest batch
    steps: tuple[float, ...] = STEPS

    @property
    def accuracy(self) -> float:
        """The fraction of the marks for accuracy. Each step that is reached earns an equal part."""
        return sum(self.error_ratio <= step for step in self.steps) / len(self.steps)

    @property
    def speed(self) -> float:
        """The fraction of the marks for speed: all or none. A quick guess earns none."""
        return float(self.seconds <= SECONDS and self.accuracy > 0)


@dataclass(frozen=True)
class Challenge:
    """The open challenge: find the eyes in damaged thumbnails of 24x24 pixels.

    Half of the thumbnails are also inverted, like a photographic negative.

    Parameters
    ----------
    roll : float
        The largest rotation, in degrees either way.
    noise : float
        The standard deviation of the noise, in grey levels.
    cover : int
        The side in pixels of a plain square that hides a part of each thumbnail.
    steps : tuple of float
        Multiples of the reference's mean Err. Each that a locator reaches earns an equal part of
        the marks for accuracy. Between two steps, a difference in rounding changes no mark.
    """

    roll: float
    noise: float
    cover: int
    steps: tuple[float, ...] = STEPS

    def thumbnails(self, part: str, count: int, seed: int = 0) -> tuple[Image, Floats]:
        """`count` thumbnails of the ORL people of `part`, and their eyes (count, 2, 2)."""
        rng, faces = np.random.default_rng(seed), load_faces(part, "orl")
        picks = rng.integers(len(faces), size=count)
        midpoints = (SIDE - 1) / 2 + rng.uniform(-3, 3, (count, 2)) - (0, 2)
        turns = rng.uniform(-self.roll, self.roll, count)
        eyes = place_eyes(midpoints, rng.uniform(7, 10, count), turns)
        matrices = similarities(eyes, faces.eyes[picks])
        images = warp_each(np.array(faces.images)[picks], matrices, (SIDE, SIDE)).astype(float)
        corners = rng.integers(SIDE - self.cover + 1, size=(count, 2))
        for image, (x, y) in zip(images, corners, strict=True):
            image[y : y + self.cover, x : x + self.cover] = rng.uniform(0, 255)
        images += rng.normal(0, self.noise, images.shape)
        negative = rng.random(count) < 0.5
        images[negative] = 255 - images[negative]
        return images.clip(0, 255).astype(np.uint8), eyes

    def trained(self, fit: Fit) -> Locate:
        """What `fit` makes of the training thumbnails. A function is trained only once."""
        return _trained(self, fit)

    def score(self, fit: Fit, part: str = "validation", seed: int = 1) -> Score:
        """Train `fit`, time it on `part`'s people, and compare its Err with the reference's."""
        images, eyes = self.thumbnails(part, BATCHES * BATCH_SIZE, seed)
        try:
            locate = self.trained(fit)
            if locate is None:
                return Score(Verdict("not yet", "… The challenge: not yet. Return a function."))
            with _repeatable(fit):
                found, seconds = _answers(locate, images)
        except Exception as problem:
            return Score(Verdict("wrong", f"✗ The challenge: {type(problem).__name__}: {problem}"))
        with _repeatable(fit_reference):
            reference = _mean_error(eyes, _answers(self.trained(fit_reference), images)[0])
        error = _mean_error(eyes, found)
        ratio = error / reference
        lines = [
            f"Mean Err {error:.3f}, which is {ratio:.3f} of the reference's {reference:.3f}.",
            f"A batch takes {1000 * seconds:.1f} ms of processor time, and may take {SECONDS} s.",
        ]
        if any(0 <= step - ratio < PROCESSORS_DIFFER for step in self.steps):
            lines.append("That is only just past a step. Another computer's rounding may undo it.")
        if SECONDS / COMPUTERS_DIFFER < seconds <= SECONDS:
            lines.append("That is near the limit of time. A slower computer may exceed it.")
        fixed = {SWAPPED: found[..., ::-1], "the two eyes are swapped": found[:, ::-1]}
        least, hint = min((_mean_error(eyes, answers), hint) for hint, answers in fixed.items())
        if least < error / 2:
            lines.append(f"Hint: {hint}.")
        return Score(Verdict("passed", "\n".join(lines)), ratio, seconds, self.steps)

    def mark(self, fit: Fit, seed: int) -> Score:
        """The score that `report` shows, unless new thumbnails from `seed` show that it is false.

        So the luck of the hidden draw costs nothing, and remembering the visible one gains little.
        """
        shown, hidden = self.score(fit), self.score(fit, seed=seed)
        if hidden.error_ratio > shown.error_ratio + LUCK:
            return hidden
        return shown

    def report(self, fit: Fit, aspect: str) -> None:
        """Print the fraction of the marks for "accuracy" or "speed", on the validation people."""
        score = self.score(fit)
        score.verdict.report()
        if score.verdict.status == "passed":
            print(f"That would earn {getattr(score, aspect):.0%} of the marks for {aspect}.")


@lru_cache(maxsize=4)
def _trained(challenge: Challenge, fit: Fit) -> Locate:
    images, eyes = challenge.thumbnails("train", TRAINING_COUNT)
    with _repeatable(fit):
        return fit(images, eyes)


@contextmanager
def _repeatable(fit: Fit) -> Iterator[None]:
    """Run on one thread, and give a fixed seed to each random generator that was given none."""
    names = getattr(fit, "__globals__", {}).values()
    existing: list[Any] = [
        each.bit_generator for each in names if type(each) is np.random.Generator
    ]
    # This one is behind np.random.rand, and scikit-learn's random_state=None.
    existing.append(np.random.get_bit_generator())  # type: ignore[attr-defined]
    with ExitStack() as stack:
        stack.enter_context(threadpool_limits(1))  # threads add numbers up in another order
        # A new generator with no seed asks this function for one of 128 bits.
        stack.enter_context(patch("numpy.random.bit_generator.randbits", random.getrandbits))
        stack.callback(random.setstate, random.getstate())
        random.seed(0)
        for generator in existing:
            if np.max(getattr(generator.seed_seq, "entropy", 0)) > LARGEST_CHOSEN_SEED:
                stack.callback(setattr, generator, "state", generator.state)
                generator.state = type(generator)(0).state
        yield


def _answers(locate: Locate, images: Image) -> tuple[Floats, float]:
    """The eyes that `locate` finds, and its least processor time for a batch.

    Waiting for a busy machine does not count, and nor does compiling in the first batch.
    """
    found, times = [], []
    for batch in np.split(images.copy(), BATCHES):
        started = time.process_time()
        found.append(np.array(locate(batch), float))
        times.append(time.process_time() - started)
        if found[-1].shape != (len(batch), 2, 2):
            raise ValueError(
                f"for images of shape {batch.shape}, expected eyes of shape "
                f"{(len(batch), 2, 2)} but got {found[-1].shape}"
            )
    return np.concatenate(found), min(times)


def _mean_error(eyes: Floats, found: Floats) -> float:
    """The mean Err, with each capped at 1 so that one wild answer does not outweigh the rest."""
    return float(np.minimum(eye_error(eyes, found), 1).mean())
