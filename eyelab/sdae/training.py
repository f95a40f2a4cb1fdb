"""What `LabelMapDetector.fit` does: pretraining and fine-tuning (section 3.2), then our checker."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import compress, islice
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from eyelab.arrays import Floats, Image
from eyelab.estimator import interruptible, progress_bar
from eyelab.geometry import scale_boxes
from eyelab.images import image_size
from eyelab.nn.losses import LOSSES
from eyelab.nn.network import Network
from eyelab.options import check_pair, check_range, choose
from eyelab.sdae.box_scale import OURS, Labelled, measure_box_scale, stretch_boxes
from eyelab.sdae.checker import Tiles, new_checker, train_checker
from eyelab.sdae.dae import DenoisingAutoencoder
from eyelab.sdae.examples import Examples, checked_frames
from eyelab.sdae.fine_tuning import fine_tune
from eyelab.sdae.pretraining import pretrain
from eyelab.sdae.scale_search import ZOOMS, training_zoom
from eyelab.sdae.sparsity import weighted_sparsity
from eyelab.sdae.stack import stack

if TYPE_CHECKING:
    from eyelab.sdae.detector import LabelMapDetector

MAX_FRAME_SIDE = 4096  # pixels
MEASURED_FRAMES = 500  # at most, for the size of the labels' boxes
MINING_THRESHOLD = 0.12  # low, so that the checker also learns from faint false blobs
CHECKER_RATE = 1.5e-3  # the learning rate of a new checker
# These shape a new network and its pretraining, so they do nothing after `init`.
FIXED_BY_INIT = (
    *("frame_size", "patch_size", "standardise", "hidden", "activation"),
    *("noise", "noise_level", "weight_penalty", "sparsity_target", "sparsity_weight"),
    *("pretrain_steps", "pretrain_rate"),
)
STOPPED_IN_PRETRAINING = (
    "It was interrupted in pretraining, so it has seen no labels and cannot find eyes yet. Run fit "
    "again. To keep the pretraining so far, save the model and give the file as init."
)


def train_detector(
    model: "LabelMapDetector",
    start: "LabelMapDetector | None",
    X: Sequence[ArrayLike],
    y: Sequence[ArrayLike],
    rng: np.random.Generator,
    callback: Callable[[Any, str, int], None] | None,
) -> None:
    """Train the new `model` in place. It begins with the networks of `start`, if there is one."""
    daes = []
    if start:
        _take_over(model, start)
    else:
        daes = _new_stack(model, rng)
    model.history_ = {}
    model.grid_stride()  # raises for a bad stride now, and not after the training
    if not model.fixed_frame:
        sample = islice(checked_frames(X, y), 0, None, len(X) // MEASURED_FRAMES + 1)
        scale = measure_box_scale(sample, start and start.detect)
        model.box_scale_ = model.box_scale_ if scale is None else scale
    examples = _examples(model, progress_bar(model, "preparing", len(X), checked_frames(X, y)))
    total = len(daes) * model.pretrain_steps + model.steps
    with interruptible(model), progress_bar(model, "training", total) as bar:
        for phase, losses in _phases(model, daes, examples, rng):
            for done, loss in enumerate(losses, start=1):
                model.history_.setdefault(phase, []).append(loss)
                bar.set_description(f"{phase}, loss {loss:8.2f}", refresh=False)
                bar.update()
                if callback:
                    callback(model, phase, done)
        if model.checker_steps and not model.fixed_frame:
            model.network_ = model.network_.packed()
            # Mining takes a search of each frame, so a large set gives only a sample.
            kept = rng.random(len(X)) < 2 * model.checker_steps / len(X)
            fit_checker(model, compress(checked_frames(X, y), kept), model.checker_steps, rng)
    if model.interrupted_ and daes and "fine-tuning" not in model.history_:
        warnings.warn(STOPPED_IN_PRETRAINING, stacklevel=5)
    model.network_ = model.network_.packed()


def _take_over(model: "LabelMapDetector", start: "LabelMapDetector") -> None:
    """Give `model` what `start` has learned, and warn of each setting that then does nothing."""
    for name in FIXED_BY_INIT:
        value, harmless = getattr(model, name), (getattr(start, name), getattr(type(model), name))
        if not any(np.array_equal(value, other) for other in harmless):
            message = f"{name} has no effect in fine-tuning: it is for training from scratch"
            warnings.warn(message, stacklevel=6)
    model.set_layout(start.frame_size_, start.patch_size_, start.standardise_)
    model.network_, model.checker_ = start.network_.trainable(), start.checker_
    # The labels' boxes are measured against those that `start` finds, so these must be of our size.
    model.box_scale_, start.box_scale_ = start.box_scale_, OURS


def _new_stack(model: "LabelMapDetector", rng: np.random.Generator) -> list[DenoisingAutoencoder]:
    """Give `model` an untrained stack, and return the two DAEs whose layers it shares."""

    def new_dae(inputs: int, hidden: int, output: str) -> DenoisingAutoencoder:
        network = Network.random([inputs, hidden, inputs], model.activation, output, rng)
        return DenoisingAutoencoder(
            network,
            noise=model.noise,
            noise_level=model.noise_level,
            weight_penalty=model.weight_penalty,
            sparsity_penalty=model.sparsity_penalty,
            sparsity_target=model.sparsity_target,
            sparsity_weight=model.sparsity_weight,
        )

    # A standardised patch has no fixed range, so only a linear decoder can restore it.
    restore = "linear" if model.standardise else "sigmoid"
    first = new_dae(model.patch_size**2, model.hidden[0], restore)
    second = new_dae(model.hidden[0], model.hidden[1], model.activation)
    model.set_layout(model.frame_size, model.patch_size, model.standardise)
    model.network_ = stack(first, second, rng)
    return [first, second]


def _examples(model: "LabelMapDetector", labelled: Iterable[Labelled]) -> Examples:
    """Shrink each frame as `detect` will, at the zoom that shows its eyes best."""
    will_search = not model.fixed_frame and (model.checker_ or model.checker_steps)
    shrunken = []
    for frame, boxes in _with_our_boxes(model, labelled):
        zoom = training_zoom(frame, boxes, model.frame_size_[0]) if will_search else 1.0
        _, small = model.shrink(frame, zoom)
        shrunken.append((small, scale_boxes(boxes, image_size(frame), image_size(small))))
    return Examples(
        shrunken, model.soft_labels, model.patch_size_, model.min_response, model.mirror
    )


def _with_our_boxes(
    model: "LabelMapDetector", labelled: Iterable[Labelled]
) -> Iterator[tuple[Image, Floats]]:
    """The `labelled` frames, with their boxes at the size that the networks learn."""
    for frame, boxes in labelled:
        yield frame, stretch_boxes(boxes, model.box_scale_, OURS, image_size(frame))


def _phases(
    model: "LabelMapDetector",
    daes: list[DenoisingAutoencoder],
    examples: Examples,
    rng: np.random.Generator,
) -> Iterator[tuple[str, Iterator[float]]]:
    """Each phase's name and losses: the DAEs in turn, then fine-tuning of the whole stack."""
    network, loss = model.network_, choose("loss", model.loss, LOSSES)
    descent: dict[str, Any] = {"optimiser": model.optimiser, "decay": model.decay}

    def draw_batch() -> tuple[Floats, Floats]:
        patches, labels = examples.draw(model.batch_size, rng)
        return model.inputs(patches), labels.reshape(len(labels), -1)

    def sparsity(hidden: Floats) -> tuple[float, Floats]:
        settings = model.sparsity_penalty, model.fine_tune_target, model.fine_tune_sparsity
        units = next(x.activation for x in network.layers if x.activation.name != "linear")
        return weighted_sparsity(hidden, units, *settings)

    descent |= {"steps": model.pretrain_steps, "learning_rate": model.pretrain_rate}
    for depth, dae in enumerate(daes):
        losses = pretrain(dae, daes[:depth], lambda: draw_batch()[0], rng, **descent)
        yield f"DAE {depth + 1}", losses

    descent |= {"steps": model.steps, "learning_rate": model.learning_rate}
    penalties = model.fine_tune_penalty, sparsity if model.fine_tune_sparsity else None
    yield "fine-tuning", fine_tune(network, draw_batch, loss, *penalties, **descent)


def fit_checker(
    model: "LabelMapDetector", labelled: Iterable[Labelled], steps: int, rng: np.random.Generator
) -> None:
    """Train or fine-tune the model's checker, on the true boxes and on its network's false ones.

    The frames are grey, and an eye in them should be at least 15 pixels wide.
    """
    tiles = Tiles()
    for frame, boxes in _with_our_boxes(model, labelled):
        # A frame without eyes is tried at more zooms: it is the kind that must give no box.
        for zoom in rng.choice(ZOOMS, 2 if len(boxes) else 5, replace=False):
            _, small = model.shrink(frame, zoom)
            found = model.find_boxes(model.draw_map(small), MINING_THRESHOLD)
            tiles.add_false(frame, scale_boxes(found, image_size(small), image_size(frame)), boxes)
        tiles.add_true(frame, boxes, rng)
    if tiles.eyes and tiles.others:
        checker = model.checker_.trainable() if model.checker_ else new_checker(rng)
        rate = CHECKER_RATE / (15 if model.checker_ else 1)
        list(progress_bar(model, "checker", steps, train_checker(checker, tiles, steps, rate, rng)))
        model.checker_ = checker.packed()


def check_training_settings(model: "LabelMapDetector") -> None:
    """Raise for a parameter that is out of its range."""
    check_range("patch_size", model.patch_size, 2, whole=True)
    check_range("batch_size", model.batch_size, 1, whole=True)
    check_pair("frame_size", model.frame_size, 2, MAX_FRAME_SIDE)
    if model.patch_size > min(model.frame_size):
        sizes = f"{model.patch_size} does not fit in {model.frame_size}"
        raise ValueError(f"patch_size must be at most each side of frame_size: {sizes}")
    check_pair("hidden", model.hidden, 1)
    for name in ("steps", "pretrain_steps", "checker_steps"):
        check_range(name, getattr(model, name), 0, whole=True)
    for name in ("min_response", "sparsity_target", "fine_tune_target", "threshold"):
        check_range(name, getattr(model, name), 0, 1)
    rates = ("learning_rate", "pretrain_rate", "noise_level")
    weights = ("weight_penalty", "sparsity_weight", "fine_tune_penalty", "fine_tune_sparsity")
    for name in rates + weights:
        check_range(name, getattr(model, name), 0)
    targets = {
        "sparsity_target": model.sparsity_weight,
        "fine_tune_target": model.fine_tune_sparsity,
    }
    for name, weight in targets.items():
        if weight and model.sparsity_penalty == "kl" and getattr(model, name) in (0, 1):
            raise ValueError(f"{name} must be above 0 and below 1, for eq. 5's logarithms")
