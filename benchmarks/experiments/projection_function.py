"""The generalised projection function (GPF), Niu et al.'s baseline in table 2.

The function is Zhou and Geng's. The window and the rule for the eye's borders are ours, so this
is their idea and not their system.
"""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from eyelab.arrays import Floats, Image
from eyelab.geometry import transform_each
from eyelab.nn.view import View

WINDOW = View.of_left_eye((33, 17), distance=40)  # about 0.8 by 0.4 eye distances


def projection(window: Floats, alpha: float, axis: int) -> Floats:
    """GPF = (1 - alpha) IPF + alpha VPF: the mean and the variance along `axis`, mixed."""
    return (1 - alpha) * window.mean(axis=axis) + alpha * window.var(axis=axis)


def eye_centre(window: Image, alpha: float, smoothing: float) -> Floats:
    """Midway between the eye's borders, where each projection falls and rises most steeply."""
    pixels = (window - window.mean()) / (window.std() + 1)
    slopes = (gaussian_filter1d(projection(pixels, alpha, a), smoothing, order=1) for a in (0, 1))
    return np.array([(slope.argmin() + slope.argmax()) / 2 for slope in slopes])


def locate_eyes(image: Image, guess: Floats, alpha: float, smoothing: float) -> Floats:
    windows, matrices = WINDOW.cut_both_sides(image, guess)
    centres = np.array([[eye_centre(window, alpha, smoothing)] for window in windows])
    return transform_each(matrices, centres)[:, 0]
