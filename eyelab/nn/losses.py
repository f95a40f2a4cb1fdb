"""Losses. Each returns its value and its gradient with respect to the outputs.

Outputs and targets have a row for each sample. A loss is summed over a row, and averaged over the
batch. Averaged over the row too, its gradient would be too small for the paper's learning rates.
"""

from collections.abc import Callable

import numpy as np

from eyelab.arrays import Floats
from eyelab.nn.activations import sigmoid

Loss = Callable[[Floats, Floats], tuple[float, Floats]]


def squared_error(outputs: Floats, targets: Floats) -> tuple[float, Floats]:
    """||target - output||^2, which is the first term of Tang et al.'s eq. 2; and its gradient."""
    difference = outputs - targets
    return float(np.vdot(difference, difference)) / len(outputs), difference * (2 / len(outputs))


def cross_entropy(outputs: Floats, targets: Floats) -> tuple[float, Floats]:
    """-t log y - (1 - t) log(1 - y), in which a confident mistake costs most; and its gradient.

    The outputs y lie above 0 and below 1, as a sigmoid gives them, and the targets t from 0 to 1.
    """
    rest = 1 - outputs
    loss = -np.vdot(targets, np.log(outputs)) - np.vdot(1 - targets, np.log(rest))
    return float(loss) / len(outputs), (outputs - targets) / (outputs * rest * len(outputs))


def soft_absolute_error(outputs: Floats, targets: Floats) -> tuple[float, Floats]:
    """|target - output|, smoothed near 0 (the Charbonnier loss), so outliers weigh little."""
    difference = outputs - targets
    size = np.sqrt(difference**2 + 0.01)
    return float(size.sum()) / len(outputs), difference / (size * len(outputs))


def cross_entropy_of_log_odds(outputs: Floats, targets: Floats) -> tuple[float, Floats]:
    """`cross_entropy` for linear outputs, which a sigmoid turns into probabilities."""
    probabilities = sigmoid(outputs)
    return cross_entropy(probabilities, targets)[0], (probabilities - targets) / len(outputs)


def detection_loss(
    outputs: Floats, offsets: Floats, position_weight: float = 0.3
) -> tuple[float, Floats]:
    """Cross-entropy on "is the object there?", the first output, plus the error in its position.

    The batch's first `len(offsets)` rows are those that hold the object.
    """
    present = len(offsets)
    targets = (np.arange(len(outputs)) < present).astype(outputs.dtype)[:, None]
    gradient = np.zeros_like(outputs)
    class_loss, gradient[:, :1] = cross_entropy_of_log_odds(outputs[:, :1], targets)
    error, error_gradient = soft_absolute_error(outputs[:present, 1:], offsets)
    gradient[:present, 1:] = position_weight * error_gradient
    return class_loss + position_weight * error, gradient


LOSSES: dict[str, Loss] = {"squared_error": squared_error, "cross_entropy": cross_entropy}
