"""Our addition: a small network that says whether an eye is visible, and whether it is open."""

import numpy as np
from scipy.special import expit

from eyelab.arrays import Bools, Floats, Image
from eyelab.nn.crop_network import CropNetwork

OUTPUTS = 2  # the log-odds that the eye is visible, and that it is open
SURE = 5.0  # the log-odds of a visible eye above which no second crop is checked


def classify_crops(reader: CropNetwork, crops: Image) -> Floats:
    """The log-odds that each crop shows an eye, and that it is open, with shape (n, 2).

    It is the mean for the crop and its mirror image, which is right more often than either.
    """
    log_odds = reader(np.concatenate([crops, crops[:, :, ::-1]]))
    return (log_odds[: len(crops)] + log_odds[len(crops) :]) / 2


def read_state(
    reader: CropNetwork, image: Image, eyes: Floats, guess: Floats, across: Floats | None = None
) -> tuple[Bools, Floats]:
    """Whether each of a face's two `eyes` is visible, and the probability that it is open.

    `reader` is a locator's `eye_state_`. If in doubt, it also looks at `guess`, which is where the
    rest of the face puts the eyes. `across` is as in `View.cut_both_sides`.
    """
    cut = reader.view.cut_both_sides
    log_odds = classify_crops(reader, cut(image, eyes, across)[0])
    if min(log_odds[:, 0]) < SURE:
        # The search ends on whatever is most like an eye, so we also ask where the face puts it.
        log_odds[:, 0] += classify_crops(reader, cut(image, guess, across)[0])[:, 0]
    for eye, (x, y) in enumerate(eyes.tolist()):
        if not _is_in_image(x, y, image):
            log_odds[eye] = 0  # not visible, and as likely open as closed
    return log_odds[:, 0] > 0, expit(log_odds[:, 1], dtype=float)


def _is_in_image(x: float, y: float, image: Image) -> bool:
    height, width = image.shape
    return 0 <= x + 0.5 <= width and 0 <= y + 0.5 <= height
