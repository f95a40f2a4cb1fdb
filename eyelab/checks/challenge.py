"""The open challenge: eyes in damaged thumbnails, scored against a reference method."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from eyelab.arrays import Bools, Floats, Image
from eyelab.checks.attempts import EndlessLoop
from eyelab.checks.cases import SWAPPED
from eyelab.checks.entries import repeatable, stopped_after
from eyelab.checks.errors import describe_error
from eyelab.checks.verdict import Verdict
from eyelab.data import load_faces
from eyelab.geometry import place_eyes, similarities
from eyelab.metrics import eye_error
from eyelab.resample import warp_each

Locate = Callable[[Image], Floats]
Fit = Callable[[Image, Floats], Locate]

SIDE = 24  # pixels
TRAINING_COUNT = 6000
BATCHES, HIDDEN_BATCHES, BATCH_SIZE = 8, 2, 250
STEPS = (0.95, 0.9, 0.85)  # multiples of the reference's Err
SECONDS = 0.5  # for a batch, which takes the reference about a thirtieth of that
MARKING_SECONDS = 30  # what `eyelab course grade` allows a cell, unless it is told otherwise
ENDLESS_SECONDS = 2 * MARKING_SECONDS
LUCK = 0.05  # two draws of thumbnails change an honest ratio by about 0.01
PROCESSORS_DIFFER = 0.03  # in the ratio of a trained network
COMPUTERS_DIFFER = 5  # times, in speed


class WrongShape(Exception):
    """A locator's answer is not two points for each thumbnail."""


class Thumbnails(NamedTuple):
    """Thumbnails, and the numbers that say what each shows."""

    images: Image
    eyes: Floats
    turns: Floats  # in degrees
    squares: Floats  # the (x, y) of the centre of each one's square
    greys: Floats  # its grey level
    hidden: Bools  # for each eye, whether the square covers its centre
    negative: Bools


def fit_reference(images: Image, eyes: Floats) -> Locate:
    """Train the method to beat: a nearest-neighbour search by correlation.

    For each new thumbnail, the result gives the eyes of the one of `images` whose correlation with
    it, positive or negative, is strongest.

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
    whole_seconds: float = np.inf  # for training, and all the batches that marking runs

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
    """

    roll: float  # the largest rotation, in degrees either way
    noise: float  # its standard deviation, in grey levels
    cover: int  # the side in pixels of a plain square that hides a part of each thumbnail
    # Multiples of the reference's mean Err. Between two, a difference in rounding changes no mark.
    steps: tuple[float, ...] = STEPS

    def thumbnails(self, part: str, count: int, seed: int = 0) -> tuple[Image, Floats]:
        """`count` thumbnails of the ORL people of `part`, and their eyes (count, 2, 2)."""
        return self.damaged(part, count, seed)[:2]

    def damaged(self, part: str, count: int, seed: int = 0) -> Thumbnails:
        """The same thumbnails, with what was done to each."""
        rng, faces = np.random.default_rng(seed), load_faces(part, "orl")
        picks = rng.integers(len(faces), size=count)
        midpoints = (SIDE - 1) / 2 + rng.uniform(-3, 3, (count, 2)) - (0, 2)
        turns = rng.uniform(-self.roll, self.roll, count)
        eyes = place_eyes(midpoints, rng.uniform(7, 10, count), turns)
        matrices = similarities(eyes, faces.eyes[picks])
        images = warp_each(np.array(faces.images)[picks], matrices, (SIDE, SIDE)).astype(float)
        corners = rng.integers(SIDE - self.cover + 1, size=(count, 2))
        greys = rng.uniform(0, 255, count)
        for image, (x, y), grey in zip(images, corners, greys, strict=True):
            image[y : y + self.cover, x : x + self.cover] = grey
        images += rng.normal(0, self.noise, images.shape)
        negative = rng.random(count) < 0.5
        images[negative], greys[negative] = 255 - images[negative], 255 - greys[negative]
        offsets = eyes + 0.5 - corners[:, None]
        hidden = np.all((offsets >= 0) & (offsets < self.cover), axis=2)
        pixels, squares = images.clip(0, 255).astype(np.uint8), corners + (self.cover - 1) / 2
        return Thumbnails(pixels, eyes, turns, squares, greys, hidden, negative)

    def trained(self, fit: Fit) -> Locate:
        """What `fit` makes of the training thumbnails. A function is trained only once."""
        return _trained(self, fit)[0]

    def score(
        self, fit: Fit, part: str = "validation", seed: int = 1, batches: int = BATCHES
    ) -> Score:
        """Train `fit`, time it on `part`'s people, and compare its Err with the reference's."""
        try:
            locate, training_seconds = _trained(self, fit)
            if locate is None:
                return Score(Verdict("not yet", "… The challenge: not yet. Return a function."))
            eyes, found, times = _answers(self, fit, part, seed, batches)
        except WrongShape as problem:
            return Score(Verdict("wrong", f"✗ The challenge: your entry has no score: {problem}."))
        except (Exception, EndlessLoop, SystemExit) as problem:
            lines = ["✗ The challenge: your entry has no score.", *describe_error(problem)]
            return Score(Verdict("wrong", "\n  ".join(lines)))
        reference = _mean_error(eyes, _answers(self, fit_reference, part, seed, batches)[1])
        error = _mean_error(eyes, found)
        ratio, seconds = error / reference, min(times)  # the first batch may have had to compile
        whole = training_seconds + sum(times) + HIDDEN_BATCHES * seconds
        lines = [
            f"Mean Err {error:.3f}, which is {ratio:.3f} of the reference's {reference:.3f}.",
            f"A batch takes {1000 * seconds:.1f} ms of processor time. "
            f"The marks for speed allow {1000 * SECONDS:g} ms.",
            f"Training and scoring take {whole:.1f} s. Marking allows {MARKING_SECONDS} s.",
        ]
        if any(0 <= step - ratio < PROCESSORS_DIFFER for step in self.steps):
            lines.append("Its Err is only just past a step. Rounding elsewhere may undo that.")
        if SECONDS / COMPUTERS_DIFFER < seconds <= SECONDS:
            lines.append("A batch is near the limit for speed. A slower computer may exceed it.")
        fixed = {SWAPPED: found[..., ::-1], "the two eyes are swapped": found[:, ::-1]}
        least, hint = min((_mean_error(eyes, answers), hint) for hint, answers in fixed.items())
        if least < error / 2:
            lines.append(f"Hint: {hint}.")
        return Score(Verdict("passed", "\n".join(lines)), ratio, seconds, self.steps, whole)

    def mark(self, fit: Fit, seed: int) -> Score:
        """The score that `report` shows, unless new thumbnails from `seed` show that it is false.

        So the luck of the hidden draw costs nothing, and remembering the visible one gains little.
        """
        shown = self.score(fit)
        if shown.verdict.status != "passed":
            return shown
        # A few batches can clear an entry. They are too few to count against it.
        for batches in (HIDDEN_BATCHES, BATCHES):
            hidden = self.score(fit, seed=seed, batches=batches)
            if hidden.error_ratio <= shown.error_ratio + LUCK:
                return shown
        return hidden

    def report(self, fit: Fit, aspect: str) -> None:
        """Print the fraction of the marks for "accuracy" or "speed", on the validation people."""
        score = self.score(fit)
        score.verdict.report()
        if score.verdict.status != "passed":
            return
        marks = f"{getattr(score, aspect):.0%} of the marks for {aspect}"
        safe = MARKING_SECONDS / COMPUTERS_DIFFER
        advice = f"Bring training and scoring under {safe:g} s."
        if score.whole_seconds > MARKING_SECONDS:
            print(f"✗ Too slow: an entry that marking has to stop gets no marks. {advice}")
        elif score.whole_seconds > safe:
            print(f"✗ Too slow to be sure of any marks: a slower computer may stop it. {advice}")
            print(f"  Only if it finishes there does it get {marks}.")
        else:
            print(f"That would earn {marks}.")


@lru_cache(maxsize=4)
def _trained(challenge: Challenge, fit: Fit) -> tuple[Locate, float]:
    """The locator, and the processor time that its training took."""
    images, eyes = challenge.thumbnails("train", TRAINING_COUNT)
    with repeatable(fit), stopped_after(ENDLESS_SECONDS):
        started = time.process_time()
        return fit(images, eyes), time.process_time() - started


@lru_cache(maxsize=16)
def _answers(
    challenge: Challenge, fit: Fit, part: str, seed: int, batches: int
) -> tuple[Floats, Floats, list[float]]:
    """The true eyes, those that are found, and each batch's processor time.

    They are kept, so that the cells of a notebook share one run.
    """
    images, eyes = challenge.thumbnails(part, batches * BATCH_SIZE, seed)
    locate, found, times = challenge.trained(fit), [], []
    with repeatable(fit), stopped_after(ENDLESS_SECONDS):
        for batch in np.split(images, batches):
            started = time.process_time()
            found.append(np.array(locate(batch), float))
            times.append(time.process_time() - started)
            if found[-1].shape != (len(batch), 2, 2):
                raise WrongShape(
                    f"for images of shape {batch.shape}, expected eyes of shape "
                    f"{(len(batch), 2, 2)} but got {found[-1].shape}"
                )
    return eyes, np.concatenate(found), times


def _mean_error(eyes: Floats, found: Floats) -> float:
    """The mean Err, with each capped at 1 so that one wild answer does not outweigh the rest."""
    return float(np.fmin(eye_error(eyes, found), 1).mean())
