"""Our addition for what a position cannot say: whether an eye was seen, and whether it is open."""

import numpy as np
from scipy.special import expit

from eyelab.arrays import Bools, Floats, Image
from eyelab.cascade.additions.crop_network import CropNetwork
from eyelab.cascade.views import View

VIEW = View.of_left_eye((26, 26), distance=42)
CELL = 2  # pixels, for the edges that the network reads
HIDDEN = (192, 64)
OUTPUTS = 2  # the log-odds that the eye is visible, and that it is open
SURE = 5.0  # the log-odds of a visible eye that needs no second opinion


def new_reader(rng: np.random.Generator) -> CropNetwork:
    """An untrained network. It reads grey levels too, in which a pupil shows best."""
    return CropNetwork.random(VIEW, CELL, (*HIDDEN, OUTPUTS), rng, both=True)


def judge_crops(reader: CropNetwork, crops: Image) -> Floats:
    """(n, 2): the log-odds that each crop shows an eye, and that it is open.

    Each is judged mirrored too, since the mean of two opinions is right more often.
    """
    log_odds = reader(np.concatenate([crops, crops[:, :, ::-1]]))
    return (log_odds[: len(crops)] + log_odds[len(crops) :]) / 2


def read_state(
    reader: CropNetwork, image: Image, eyes: Floats, guess: Floats
) -> tuple[Bools, Floats]:
    """For each of two `eyes`: whether it can be seen in `image`, and the chance that it is open."""
    log_odds = judge_crops(reader, reader.view.cut_both_sides(image, eyes)[0])
    if min(log_odds[:, 0]) < SURE:
        # The search ends on whatever is most like an eye, so we also ask where the face puts it.
        log_odds[:, 0] += judge_crops(reader, reader.view.cut_both_sides(image, guess)[0])[:, 0]
    height, width = image.shape
    for eye, (x, y) in enumerate(eyes.tolist()):
        if not (0 <= x + 0.5 <= width and 0 <= y + 0.5 <= height):
            log_odds[eye] = 0
    return log_odds[:, 0] > 0, expit(log_odds[:, 1], dtype=float)
