"""Training a face finder from labelled faces and from backgrounds that hold none."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike
from tqdm.auto import tqdm

from eyelab.arrays import Floats
from eyelab.cascade.additions.face_finder import (
    COARSE,
    FINE,
    OUTPUTS,
    FaceFinder,
    judge_inputs,
    propose,
)
from eyelab.cascade.additions.face_samples import (
    PORTRAIT,
    STRETCH,
    Sheets,
    crop_tightly,
    draw_windows,
)
from eyelab.cascade.cascade import Cascade
from eyelab.cascade.negatives import Goals, mine_negatives, train_cascade
from eyelab.cascade.views import Portraits, View, jitter
from eyelab.data.augment import augment
from eyelab.data.disguise import disguise
from eyelab.geometry import as_eyes, eye_distance
from eyelab.nn.activations import sigmoid
from eyelab.nn.inputs import standardise
from eyelab.nn.losses import cross_entropy, soft_absolute_error
from eyelab.nn.network import Network
from eyelab.nn.training import train

# The scan meets each face in several windows, so it misses far fewer faces than windows.
QUICK = Goals(stages=9, detection_rate=0.7, false_alarm_rate=0.45)
THOROUGH = Goals(stages=9, detection_rate=0.96, false_alarm_rate=0.5, max_features=60)
HALF_BATCH = 96  # faces in a batch; as many again are not
LEARNING_RATE = 1.5e-3
PLACE_WEIGHT = 0.15  # of the error in the eyes' places, against the error in "is it a face?"

Batch = tuple[Floats, Floats]  # inputs with the faces first, and the offsets of their eyes


def train_face_finder(
    photos: Sequence[ArrayLike],
    eyes: ArrayLike,
    backgrounds: Sequence[ArrayLike],
    *,
    samples: int = 120_000,
    steps: int = 40_000,
    quick: Goals = QUICK,
    thorough: Goals = THOROUGH,
    random_state: int | None = 0,
    progress: bool = True,
) -> FaceFinder:
    """Train the cascades, then each network on the false alarms of all that comes before it.

    `eyes` (n, 2, 2) labels one face in each of `photos`. `samples` is how many augmented faces
    are made of them, and the judge is trained for `steps`, the smaller screen for twice as many.
    """
    rng = np.random.default_rng(random_state)
    eyes = as_eyes(eyes)
    faces = Portraits.from_photos(PORTRAIT, photos, eyes, math.ceil(samples / len(eyes)), rng)
    crop_tightly(faces, rng)
    sheets = Sheets(backgrounds, photos, eyes)

    cascades = [
        train_cascade(draw_windows(faces, 2 * goals.negatives, rng)[0], sheets, goals, rng)
        for goals in (quick, thorough)
    ]
    alarms = np.concatenate([mine_negatives(c, sheets, 12 * samples, rng) for c in cascades])

    def draw_coarse() -> Batch:
        crops, true_eyes = draw_windows(faces, HALF_BATCH, rng)
        others = alarms[rng.integers(len(alarms), size=HALF_BATCH)][:, :, :: rng.choice((-1, 1))]
        return standardise(np.concatenate([crops, others])), _offsets(true_eyes, COARSE)

    screen = _train_network("screen", (128, 64), draw_coarse, 2 * steps, rng, progress)
    lookalikes = mine_lookalikes(cascades[1], screen, sheets, 2 * samples, rng)

    def draw_fine() -> Batch:
        expected = faces.true_eyes(HALF_BATCH)
        crops, true_eyes = faces.draw(FINE, jitter(expected, 0.14, rng), rng, STRETCH)
        others, _ = lookalikes.draw(FINE, jitter(expected, 0.07, rng), rng, STRETCH)
        return judge_inputs(np.concatenate([crops, others])), _offsets(true_eyes, FINE)

    judge = _train_network("judge", (192, 64), draw_fine, steps, rng, progress)
    return FaceFinder(cascades[0], cascades[1], screen, judge)


def _offsets(true_eyes: Floats, view: View) -> Floats:
    """How far the eyes are from where `view` expects them, in tenths of their distance."""
    return ((true_eyes - view.eyes).reshape(-1, 4) * (10 / view.distance)).astype(np.float32)


def _train_network(
    name: str,
    hidden: tuple[int, int],
    draw: Callable[[], Batch],
    steps: int,
    rng: np.random.Generator,
    progress: bool,
) -> Network:
    network = Network.random([draw()[0].shape[1], *hidden, OUTPUTS], "relu", "linear", rng)
    losses = train(
        network.parameters, lambda: network.objective(*draw(), face_loss), steps, LEARNING_RATE
    )
    for _ in tqdm(losses, f"face finder's {name}", steps, disable=not progress):
        pass
    return network.packed(int8=True)


def face_loss(outputs: Floats, offsets: Floats) -> tuple[float, Floats]:
    """Cross-entropy on "is it a face?", plus the error in the eyes' places.

    The batch's first `len(offsets)` rows are the faces.
    """
    faces = len(offsets)
    chance = sigmoid(outputs[:, :1])
    is_face = (np.arange(len(outputs)) < faces).astype(outputs.dtype)[:, None]
    doubt, doubt_slope = cross_entropy(chance, is_face)
    error, error_slope = soft_absolute_error(outputs[:faces, 1:], offsets)
    gradient = np.zeros_like(outputs)
    gradient[:, :1] = doubt_slope * chance * (1 - chance)
    gradient[:faces, 1:] = PLACE_WEIGHT * error_slope
    return doubt + PLACE_WEIGHT * error, gradient


def mine_lookalikes(
    cascade: Cascade, screen: Network, sheets: Sheets, count: int, rng: np.random.Generator
) -> Portraits:
    """Up to `count` places that the cascade and the screen wrongly take for a face."""
    images = np.empty((count, *PORTRAIT.size[::-1]), np.uint8)
    found = 0
    for index in rng.permutation(len(sheets)):
        image, pyramid, (sheet, allowed) = sheets.open(index)
        eyes, _ = propose(cascade, screen, pyramid, sheet, allowed)
        eyes = eyes[: count - found]
        if index >= len(sheets.backgrounds):
            # Keep only parts of the face. One of its size may be a neighbour, or the face itself.
            face = sheets.eyes[index - len(sheets.backgrounds)]
            eyes = eyes[eye_distance(eyes) < eye_distance(face) / 2]
        # Treated as the faces are, or the judge would learn that noise and spectacles make a face.
        for crop in PORTRAIT.cut(image[None], eyes)[0]:
            crop = np.ascontiguousarray(crop[:, :: rng.choice((-1, 1))])
            if rng.random() < 0.35:
                crop = augment(disguise(crop, PORTRAIT.eyes, rng), PORTRAIT.eyes, rng)
            images[found] = crop
            found += 1
        if found == count:
            break
    if found == 0:
        raise ValueError("the negatives ran out: nothing in the backgrounds resembles a face")
    lookalikes = Portraits(PORTRAIT, images[:found])
    crop_tightly(lookalikes, rng)
    return lookalikes
