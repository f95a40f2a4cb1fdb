"""The training loop, and a check that the gradients it follows are right."""

from collections.abc import Callable, Iterator

import numpy as np
from threadpoolctl import ThreadpoolController

from eyelab.arrays import Floats
from eyelab.nn.optimisers import OPTIMISERS
from eyelab.options import choose

# Called once a step: it draws a batch, and returns the loss and each parameter's gradient.
Objective = Callable[[], tuple[float, list[Floats]]]

# Below this many weights, threads gain little on a product. On a busy computer they spend so
# long waiting for each other that training takes several times as long as on one.
MIN_WEIGHTS_FOR_THREADS = 2_000_000


def train(
    parameters: list[Floats],
    objective: Objective,
    steps: int,
    learning_rate: float,
    optimiser: str | type = "adam",
    decay: bool = True,
) -> Iterator[float]:
    """Minimise `objective` by changing `parameters` in place, and yield the loss before each step.

    `objective()` draws a batch, and returns the loss and a gradient for each of `parameters`.
    Nothing happens until the result is looped over, so the caller may look or stop between steps.
    `optimiser` is "adam", "sgd" or a class like `SGD`. With `decay`, the learning rate falls
    steadily to 0 over the second half of the steps.
    """
    descent = choose("optimiser", optimiser, OPTIMISERS)(parameters)
    blas = ThreadpoolController().select(user_api="blas")
    weights = sum(parameter.size for parameter in parameters)
    threads = None if weights >= MIN_WEIGHTS_FOR_THREADS else 1
    for step in range(steps):
        with np.errstate(over="ignore", invalid="ignore"), blas.limit(limits=threads):
            loss, gradients = objective()
        if not np.isfinite(loss):
            raise FloatingPointError(f"the loss is {loss} at step {step}: lower the learning rate")
        fraction = min(1.0, 2 * (1 - step / steps)) if decay else 1.0
        descent.step(gradients, learning_rate * fraction)
        yield loss


def numerical_gradient(loss: Callable[[], float], parameter: Floats, nudge: float = 1e-6) -> Floats:
    """Estimate the gradient of `loss()` by central finite differences, to check backpropagation.

    Each value of the float64 `parameter` in turn is changed by `nudge`, and then put back.
    """
    if parameter.dtype != np.float64:
        raise ValueError("finite differences need float64: in float32, rounding swamps the nudge")
    gradient = np.empty_like(parameter)
    for index in np.ndindex(parameter.shape):
        original = parameter[index]
        parameter[index] = original + nudge
        above = loss()
        parameter[index] = original - nudge
        below = loss()
        parameter[index] = original
        gradient[index] = (above - below) / (2 * nudge)
    return gradient
