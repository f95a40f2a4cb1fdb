"""Training for an experiment: always to the end, and once for models that several jobs share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from sklearn.base import clone

from experiments import ROOT
from eyelab import EyeLocator, LabelMapDetector
from eyelab.data import Frames

CHECKPOINTS = ROOT / "build" / "papers"

Model = TypeVar("Model", EyeLocator, LabelMapDetector)


def fit_to_the_end(model: Model, *arguments: Any) -> Model:
    """`fit` takes Ctrl-C as "enough", but a half-trained model must not be scored or kept."""
    if model.fit(*arguments).interrupted_:
        raise KeyboardInterrupt
    return model


def checkpoint(name: str, train: Callable[[], Model]) -> Path:
    """The file of the model `name`, which `train` makes if it is not there."""
    path = CHECKPOINTS / f"{name}.npz"
    if not path.exists():
        CHECKPOINTS.mkdir(parents=True, exist_ok=True)
        train().save(path)
    return path


def pretrained_start(name: str, detector: LabelMapDetector, strips: Frames) -> Path:
    """A checkpoint of `detector` with its DAEs trained on `strips`, having seen no label."""
    unlabelled = [[] for _ in strips.images]
    pretraining = clone(detector).set_params(steps=0)
    return checkpoint(name, lambda: fit_to_the_end(pretraining, strips.images, unlabelled))
