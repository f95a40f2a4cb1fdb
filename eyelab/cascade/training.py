"""What `EyeLocator.fit` does: it trains the paper's cascades (section 2.1), then our refiner."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from eyelab.arrays import Floats
from eyelab.cascade.additions.face_finder import FaceFinder
from eyelab.cascade.additions.refiner import new_refiner, train_refiner
from eyelab.cascade.baselines import train_bagged_cascades
from eyelab.cascade.cascade import Cascade
from eyelab.cascade.cascade_2d import first_accepting, train_cascades_2d
from eyelab.cascade.eye_samples import PORTRAIT, expand_positives, negative_scenes
from eyelab.cascade.haar import SHAPES
from eyelab.cascade.negatives import Goals
from eyelab.cascade.views import AUGMENTATIONS, Portraits
from eyelab.estimator import interruptible, progress_bar
from eyelab.options import check_range, choose

if TYPE_CHECKING:
    from eyelab.cascade.locator import EyeLocator

METHODS = {"2d": train_cascades_2d, "bagging": train_bagged_cascades}
POSITIVES_PER_PORTRAIT = 3  # at different scales and turns


def train_locator(
    model: "EyeLocator",
    start: "EyeLocator | None",
    images: Sequence[ArrayLike],
    eyes: Floats,
    rng: np.random.Generator,
    face_finder: FaceFinder | None,
) -> None:
    """Train the new `model` in place. It begins with the parts of `start`, if there is one."""
    donor = start or model.pretrained()
    model.face_finder_, model.eye_state_ = face_finder or donor.face_finder_, donor.eye_state_
    model.cascades_ = start.cascades_ if start else []
    refiner = start.refiner_.trainable() if start else new_refiner(rng)

    count = max(model.n_positives // POSITIVES_PER_PORTRAIT, len(eyes))
    copies = np.bincount(np.arange(count) % len(eyes))
    with progress_bar(model, "preparing", len(images), images) as photos:
        portraits = Portraits.from_photos(PORTRAIT, photos, eyes, copies, rng, model.augment)
    with interruptible(model):
        cascades = _new_cascades(model, portraits, rng)
        for cascade in progress_bar(model, "cascades", model.n_cascades, cascades):
            model.cascades_.append(cascade)
        losses = train_refiner(refiner, portraits, model.refiner_steps, model.learning_rate, rng)
        list(progress_bar(model, "refiner", model.refiner_steps, losses))
    model.refiner_ = refiner.packed()


def _new_cascades(
    model: "EyeLocator", portraits: Portraits, rng: np.random.Generator
) -> Iterator[Cascade]:
    """Cut the training samples, and train cascades on the eyes that are still missed."""
    positives = expand_positives(portraits, model.n_positives, rng)
    missed = positives[first_accepting(model.cascades_, positives) < 0]
    scenes = negative_scenes(portraits, model.n_positives // POSITIVES_PER_PORTRAIT, rng)
    cascades = METHODS[model.method](missed, scenes, model.sample_size, _goals(model), rng)
    return islice(cascades, model.n_cascades)


def _goals(model: "EyeLocator") -> Goals:
    return Goals(
        model.n_stages,
        model.detection_rate,
        model.false_alarm_rate,
        model.max_features,
        model.sample_size,
        model.learner,
        model.shapes or tuple(SHAPES.values()),
        carry_scores=bool(model.carry_scores),
    )


def check_training_settings(model: "EyeLocator") -> None:
    """Raise for a parameter of training that is out of its range."""
    _goals(model)  # they check themselves
    choose("method", model.method, METHODS, allow_own=False)
    if model.augment not in AUGMENTATIONS:
        raise ValueError(f"augment must be True, False or 'harsh', not {model.augment!r}")
    least = {"n_cascades": 0, "n_positives": 100, "refiner_steps": 0, "sample_size": 10}
    for name, low in least.items():
        check_range(name, getattr(model, name), low, whole=True)
    check_range("learning_rate", model.learning_rate, 0)
    if model.init is None and model.n_cascades == 0:
        raise ValueError("without `init`, n_cascades must be at least 1")
