"""The exercises of lesson 04, stacking and fine-tuning, and its claims about training."""

import numpy as np

from eyelab.checks.attempts import Inputs
from eyelab.checks.exercise import Exercise
from eyelab.checks.sdae.shared import BATCH_MEAN, random_activations
from eyelab.checks.trials import Case
from eyelab.checks.verdict import confirm
from eyelab.sdae.detector import LabelMapDetector


def confirm_after_training(detector: LabelMapDetector, claim: str, holds: object) -> None:
    """Like `confirm`, but the claim is checked only if training ran to its end.

    Parameters
    ----------
    detector : LabelMapDetector
        If its training was interrupted, the student is asked to let it finish.
    claim : str
        A statement about the trained detector.
    holds : bool
        Whether it is true in this run.
    """
    if not detector.interrupted_:
        confirm(claim, holds)
        return
    steps = len(detector.history_.get("fine-tuning", []))
    when = f"after {steps:,} steps of fine-tuning" if steps else "before fine-tuning began"
    print(f"… Not checked: {claim}.")
    print(f"  Training was stopped {when}. Run the training cell again, and let it finish.")


def _layer_sizes(rng: np.random.Generator, size: int) -> Inputs:
    return {"sizes": rng.integers(1, 10, size + 1).tolist()}


count_parameters = Exercise(
    "count_parameters",
    [Case({"sizes": [4, 3, 2]}, 23), Case({"sizes": [1296, 2048, 1024, 2048, 1296]}, 9_509_136)],
    lesson="04",
    boundaries=[{"sizes": [1, 1]}, {"sizes": [5, 1]}, {"sizes": [3, 3, 3, 3]}],
    draw=_layer_sizes,
    mistakes={
        "the biases count too": (" + units", ""),
        "a bias belongs to a layer's output, not to its input": (" + units", " + inputs"),
        "each unit has a bias of its own, not one for the whole layer": (" + units", " + 1"),
        "the input has no biases": ("total = 0", "total = sizes[0]"),
    },
)


def _outputs_and_targets(rng: np.random.Generator, size: int) -> Inputs:
    pixels = int(rng.integers(1, 4))
    return {
        "outputs": random_activations(rng, size, pixels),
        "targets": rng.choice([0, 0.25, 1], (size, pixels)),
        "weight": float(rng.choice([0.5, 2, 5])),
    }


_LOG_2 = float(np.log(2))
_WEIGHTED = "weight * targets, 1 - targets"
weighted_cross_entropy = Exercise(
    "weighted_cross_entropy",
    [
        Case(
            {"outputs": np.array([[0.5, 0.5]]), "targets": np.array([[1.0, 0.0]]), "weight": 3.0},
            (4 * _LOG_2, [[-6, 2]]),
        ),
        Case(
            {
                "outputs": np.array([[0.25], [0.75]]),
                "targets": np.array([[1.0], [0.0]]),
                "weight": 2.0,
            },
            (3 * _LOG_2, [[-4], [2]]),
        ),
    ],
    lesson="04",
    boundaries=[
        {"outputs": np.array([[0.02, 0.98]]), "targets": np.full((1, 2), target), "weight": weight}
        for target, weight in [(1.0, 1.0), (0.0, 4.0), (0.5, 0.0)]
    ],
    draw=_outputs_and_targets,
    returns=("the loss", "the gradient"),
    mistakes={
        "the weight belongs on the eye's term": (_WEIGHTED, "targets, weight * (1 - targets)"),
        "the weight belongs on the eye's term only": (
            _WEIGHTED,
            "weight * targets, weight * (1 - targets)",
        ),
        "that is the gradient with respect to z; the network wants it for the outputs l": (
            "gradient / rows",
            "gradient * outputs * (1 - outputs) / rows",
        ),
        BATCH_MEAN: ("len(outputs)", "1"),
        "the loss is a mean over the rows, so its gradient is divided by their number too": (
            "gradient / rows",
            "gradient",
        ),
        "the mean is over the rows only: within a row, the losses are added up": (
            "len(outputs)",
            "outputs.size",
        ),
        "the loss takes the mean within each row too, where it should take the sum": (
            "losses.sum() / rows",
            "losses.mean()",
        ),
    },
)
