"""`LabelMapDetector`: the steps of Tang et al. joined into one estimator."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import compress, islice
from pathlib import Path
from typing import Any, Self

import numpy as np
import PIL.Image
from numpy.typing import ArrayLike

from eyelab.arrays import Floats, Image, Ints, Size
from eyelab.estimator import Estimator, Parameters, check_labelled, check_several, stop_plainly
from eyelab.geometry import scale_boxes
from eyelab.images import as_grey, by_position, image_size
from eyelab.metrics import score_boxes
from eyelab.nn.inputs import standardise, unit_range
from eyelab.nn.losses import LOSSES, Loss
from eyelab.nn.low_rank import factorise
from eyelab.nn.network import Network
from eyelab.nn.saving import network_from_arrays, network_to_arrays
from eyelab.options import check_pair, check_range, check_switches, choose
from eyelab.resample import resize
from eyelab.sdae.additions import subpixel_boxes
from eyelab.sdae.box_scale import OURS, Labelled, measure_box_scale, stretch_boxes
from eyelab.sdae.checker import CHECKER_RATE, CHECKER_SIZES, Tiles, new_checker, train_checker
from eyelab.sdae.dae import DenoisingAutoencoder
from eyelab.sdae.examples import Examples, checked_frames
from eyelab.sdae.fine_tuning import fine_tune
from eyelab.sdae.noise import Noise
from eyelab.sdae.patches import cut_patches, grid_positions, merge_patches, pad_to_patch
from eyelab.sdae.pretraining import pretrain
from eyelab.sdae.projection import find_boxes
from eyelab.sdae.recipes import RECIPES
from eyelab.sdae.scale_search import (
    ZOOMS,
    MapAndBoxes,
    search_scales,
    shrink,
    training_zoom,
    zoomed_size,
)
from eyelab.sdae.sparsity import Penalty, weighted_sparsity
from eyelab.sdae.stack import stack
from eyelab.storage import Arrays, component, nest

MEASURED_FRAMES = 500  # at most, for the size of the labels' boxes
MEASURED_PATCHES, PATCHES_PER_RANK = 16_000, 4  # at most and at least, for `compress`
MAX_FRAME_SIDE = 4096  # pixels
MINING_THRESHOLD = 0.12  # low, so that the checker also learns from faint false blobs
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


class LabelMapDetector(Estimator):
    """Finds up to two eyes in a close-up frame by drawing its label map, with no face finder.

    This is the method of Tang et al. The frame is shrunk and cut into patches. A stacked denoising
    autoencoder turns each patch into a patch of the label map, which is 1 on an eye and 0
    elsewhere. The outputs are merged into one map, and its bright regions become boxes.

    `pretrained()` gives a detector that is ready to use. For training from scratch, the defaults
    are our fast recipe, and `preset("paper")` gives the paper's settings. `threshold`, `stride`,
    `subpixel` and `fixed_frame` apply at prediction, so they can be changed after training.

    Parameters
    ----------
    init : {"compact", "paper"}, path or None, default=None
        The shipped or saved model that `fit` starts from. It is fine-tuned with its own sizes, and
        pretraining is skipped. None starts from random weights.
    frame_size : (int, int), default=(40, 22)
        The width and height, in pixels, that frames are shrunk to; at most 4,096 each. Without
        `fixed_frame`, a frame keeps its shape and only the width counts.
    patch_size : int, default=18
        The side of a square patch, in pixels of the shrunken frame. It must fit in `frame_size`.
    min_response : float, default=0.02
        The threshold on the response rate r (eq. 1). A training label in which a smaller fraction
        of the pixels is eye is set to 0.
    soft_labels : bool, default=True
        Label a pixel on a box's edge with the fraction of it that the box covers. If False, it is
        0 or 1, as in the paper.
    standardise : bool, default=True
        Remove each patch's brightness and contrast before the network sees it. If False, the
        network gets grey levels from 0 to 1.
    mirror : bool, default=True
        Flip half of the training patches from left to right, with their labels.
    hidden : (int, int), default=(256, 128)
        The numbers of units in the first two hidden layers. The third is as wide as the first.
    activation : {"relu", "sigmoid", "tanh"}, default="relu"
        The activation function of the hidden units.
    noise : {"masking", "salt_and_pepper", "gaussian"} or callable, default="masking"
        How the input of a denoising autoencoder (DAE) is corrupted in pretraining. Your own
        `noise(x, level, rng)` returns a corrupted copy of `x`.
    noise_level : float, default=0.5
        The fraction of the values that are corrupted; for Gaussian noise, its standard deviation.
    weight_penalty : float, default=1e-4
        How much large weights add to the loss in pretraining: lambda in eq. 2.
    sparsity_penalty : "kl" or callable, default="kl"
        The penalty that keeps most hidden units off. "kl" is eq. 5. Your own
        `penalty(activations, target)` returns its value and its gradient.
    sparsity_target : float, default=0.05
        The mean activation that each hidden unit should have in pretraining: rho in eq. 5.
    sparsity_weight : float, default=0.1
        What the sparsity penalty is multiplied by in pretraining. 0 turns it off.
    pretrain_steps : int, default=500
        The number of training steps for each of the two DAEs. With 0, fine-tuning starts from
        random weights.
    pretrain_rate : float, default=1e-3
        The learning rate in pretraining.
    loss : {"cross_entropy", "squared_error"} or callable, default="cross_entropy"
        What fine-tuning makes small. Your own `loss(outputs, labels)` returns its value, and its
        gradient with respect to `outputs`.
    fine_tune_penalty : float, default=0.0
        Like `weight_penalty`, for fine-tuning.
    fine_tune_sparsity : float, default=0.0
        Like `sparsity_weight`, for fine-tuning, on all three hidden layers. It makes prediction
        faster, since a ReLU that is off takes no time.
    fine_tune_target : float, default=0.01
        Like `sparsity_target`, for fine-tuning.
    steps : int, default=10_000
        The number of fine-tuning steps. Each learns from one batch.
    learning_rate : float, default=2e-3
        How far the weights move in a step of fine-tuning.
    optimiser : {"adam", "sgd"} or class, default="adam"
        The rule that turns gradients into steps: Adam, or plain stochastic gradient descent. Your
        own class is built from the list of weights, and has a method `step(gradients, rate)`.
    decay : bool, default=True
        Lower the learning rate steadily to 0 over the second half of each phase of training.
    batch_size : int, default=100
        The number of patches in each step.
    checker_steps : int, default=0
        The number of training steps for the checker, a second small network that confirms and
        corrects boxes. Only a detector with a checker searches a frame at several scales. For a
        new checker, try 5,000.
    fixed_frame : bool, default=False
        Squeeze every frame to `frame_size` and read it once, as the paper does, in training and
        at prediction. The checker is then not used.
    threshold : float, default=0.6
        A pixel of the merged map counts as eye if it is above this value, from 0 to 1. A checker
        rejects false blobs, so with one, about 0.4 is better. The shipped models have such values.
    stride : int or None, default=None
        The distance between neighbouring patches at prediction, in pixels of the shrunken frame:
        from 1 to `patch_size`. None is half a patch. A smaller stride is slower.
    subpixel : bool, default=True
        Put each edge of a box where the map falls to half of that box's peak, which may be
        between pixels. If False, edges lie on whole pixels of the map, as in the paper.
    random_state : int or None, default=0
        The seed of every random draw in training. None gives another result each time.
    progress : bool, default=True
        Show progress bars while training.

    Attributes
    ----------
    network_ : Network
        The trained stack.
    checker_ : Network or None
        The checker, if there is one.
    box_scale_ : array of shape (2,)
        The width and height of the training boxes, over ours of 0.55 by 0.35 eye distances. The
        boxes that are found have this size. With `fixed_frame`, `fit` does not measure it.
    history_ : dict
        For each phase of training ("DAE 1", "DAE 2", "fine-tuning"), its loss at every step.
    frame_size_, patch_size_, standardise_
        The settings that `network_` was built for. After `init` they are that model's.
    interrupted_ : bool
        Whether `fit` was stopped early.

    Examples
    --------
    >>> from eyelab.data import load_faces, make_strips
    >>> frame = make_strips(load_faces("validation").subset([0])).images[0]
    >>> LabelMapDetector.pretrained().detect(frame).shape  # two boxes (x0, y0, x1, y1)
    (2, 4)
    """

    kind = "LabelMapDetector"
    shipped = ("compact", "paper")
    recipes = RECIPES
    prediction_settings = ("threshold", "stride", "subpixel", "fixed_frame")

    network_: Network
    checker_: Network | None = None
    box_scale_: Floats = OURS

    def __init__(
        self,
        *,
        init: str | Path | None = None,
        frame_size: Size = (40, 22),
        patch_size: int = 18,
        min_response: float = 0.02,
        soft_labels: bool = True,
        standardise: bool = True,
        mirror: bool = True,
        hidden: tuple[int, int] = (256, 128),
        activation: str = "relu",
        noise: str | Noise = "masking",
        noise_level: float = 0.5,
        weight_penalty: float = 1e-4,
        sparsity_penalty: str | Penalty = "kl",
        sparsity_target: float = 0.05,
        sparsity_weight: float = 0.1,
        pretrain_steps: int = 500,
        pretrain_rate: float = 1e-3,
        loss: str | Loss = "cross_entropy",
        fine_tune_penalty: float = 0.0,
        fine_tune_sparsity: float = 0.0,
        fine_tune_target: float = 0.01,
        steps: int = 10_000,
        learning_rate: float = 2e-3,
        optimiser: str | type = "adam",
        decay: bool = True,
        batch_size: int = 100,
        checker_steps: int = 0,
        fixed_frame: bool = False,
        threshold: float = 0.6,
        stride: int | None = None,
        subpixel: bool = True,
        random_state: int | None = 0,
        progress: bool = True,
    ) -> None:
        self.init = init
        self.frame_size = frame_size
        self.patch_size = patch_size
        self.min_response = min_response
        self.soft_labels = soft_labels
        self.standardise = standardise
        self.mirror = mirror
        self.hidden = hidden
        self.activation = activation
        self.noise = noise
        self.noise_level = noise_level
        self.weight_penalty = weight_penalty
        self.sparsity_penalty = sparsity_penalty
        self.sparsity_target = sparsity_target
        self.sparsity_weight = sparsity_weight
        self.pretrain_steps = pretrain_steps
        self.pretrain_rate = pretrain_rate
        self.loss = loss
        self.fine_tune_penalty = fine_tune_penalty
        self.fine_tune_sparsity = fine_tune_sparsity
        self.fine_tune_target = fine_tune_target
        self.steps = steps
        self.learning_rate = learning_rate
        self.optimiser = optimiser
        self.decay = decay
        self.batch_size = batch_size
        self.checker_steps = checker_steps
        self.fixed_frame = fixed_frame
        self.threshold = threshold
        self.stride = stride
        self.subpixel = subpixel
        self.random_state = random_state
        self.progress = progress

    @classmethod
    def pretrained(cls, name: str | Path = "compact", **changes: Any) -> Self:
        """A detector that is ready to use. `fit` then fine-tunes it.

        Parameters
        ----------
        name : {"compact", "paper"} or path, default="compact"
            A shipped model or a saved one. "paper" was trained at the paper's sizes, with our
            recipe, and then compressed.
        **changes
            Parameters that replace the model's, such as `threshold=0.5`.

        Returns
        -------
        LabelMapDetector
        """
        model = cls._open(name)
        # A model that was itself fine-tuned already has a gentle rate.
        rate = model.learning_rate / (5 if model.init is None else 1)
        gentle = {"steps": 2000, "learning_rate": rate, "batch_size": 100}
        gentle["checker_steps"] = 400 if model.checker_ else 0
        return model.set_params(**{"init": name, "progress": True} | gentle | changes)

    # Prediction

    def predict_map(self, frame: ArrayLike) -> Floats:
        """The label map that the network draws for a frame.

        Parameters
        ----------
        frame : array of shape (height, width) or (height, width, channels)

        Returns
        -------
        array of shape (map height, map width)
            Values from 0 to 1, at the size of the shrunken frame. After a search over scales, it is
            the map in which the eyes were found, resized to that size.
        """
        frame = as_grey(frame)
        found, usual = self._read(frame).label_map, self._working_size(frame)
        if found.shape[::-1] == usual:
            return found
        return np.array(PIL.Image.fromarray(found).resize(usual, PIL.Image.Resampling.BILINEAR))

    def detect(self, frame: ArrayLike) -> Ints:
        """Find the eyes in a close-up frame.

        Parameters
        ----------
        frame : array of shape (height, width) or (height, width, channels)

        Returns
        -------
        array of shape (n, 4)
            At most two boxes (x0, y0, x1, y1), left to right, in whole pixels of `frame`.
        """
        frame = as_grey(frame)
        return self._users_boxes(self._read(frame).boxes, image_size(frame))

    def boxes_from_map(self, merged: Floats, size: Size) -> Ints:
        """The boxes in a label map. The checker does not look at them.

        Parameters
        ----------
        merged : array of shape (map height, map width)
            A map from `predict_map`.
        size : (int, int)
            The width and height of the frame, in pixels.

        Returns
        -------
        array of shape (n, 4)
            At most two boxes (x0, y0, x1, y1), left to right, in whole pixels of the frame.
        """
        return self._users_boxes(self._frame_boxes(merged, self.threshold, size), size)

    def _users_boxes(self, boxes: Floats, size: Size) -> Ints:
        return np.rint(stretch_boxes(boxes, OURS, self.box_scale_, size)).astype(int)

    def _our_boxes(self, labelled: Iterable[Labelled]) -> Iterator[Labelled]:
        """The `labelled` frames, with their boxes at the size that the networks learn."""
        for frame, boxes in labelled:
            yield frame, stretch_boxes(boxes, self.box_scale_, OURS, image_size(frame))

    def _read(self, frame: Image) -> MapAndBoxes:
        self._require_fitted()
        check_switches(self, "subpixel", "fixed_frame")
        check_range("threshold", self.threshold, 0, 1)
        if self.checker_ and not self.fixed_frame:
            steps = self._draw_map, self._find_boxes, self.threshold
            is_tight = min(self.box_scale_.tolist()) < 1  # such a box must be placed more exactly
            return search_scales(frame, self.frame_size_[0], *steps, self.checker_, is_tight)
        merged = self._draw_map(self._shrink(frame))
        return MapAndBoxes(merged, self._frame_boxes(merged, self.threshold, image_size(frame)))

    def _working_size(self, frame: Image, zoom: float = 1.0) -> Size:
        if self.fixed_frame:
            return self.frame_size_
        return zoomed_size(image_size(frame), zoom * self.frame_size_[0])

    def _shrink(self, frame: Image, zoom: float = 1.0) -> Image:
        return (resize if self.fixed_frame else shrink)(frame, self._working_size(frame, zoom))

    def _draw_map(self, small: Image) -> Floats:
        """Section 3.3: the network's output for each patch of a shrunken frame, merged."""
        padded, inside = pad_to_patch(small, self.patch_size_)
        patches, positions = self._cut_grid(padded)
        labels = self.network_(self.inputs(patches)).reshape(patches.shape)
        return np.ascontiguousarray(merge_patches(labels, positions, image_size(padded))[inside])

    def _cut_grid(self, padded: Image) -> tuple[Floats, Ints]:
        positions = grid_positions(image_size(padded), self.patch_size_, self._stride())
        return cut_patches(padded[None], positions, self.patch_size_), positions

    def _find_boxes(self, merged: Floats, threshold: float) -> Floats:
        """The boxes in the map's own pixels."""
        check_range("threshold", threshold, 0, 1)
        boxes = find_boxes(merged > threshold)
        return subpixel_boxes(merged, boxes) if self.subpixel else boxes

    def _frame_boxes(self, merged: Floats, threshold: float, size: Size) -> Floats:
        return scale_boxes(self._find_boxes(merged, threshold), merged.shape[::-1], size)

    def inputs(self, patches: Floats) -> Floats:
        """Prepare patches for `network_`: standardise them, or scale them to run from 0 to 1.

        Parameters
        ----------
        patches : array of shape (n, patch_size, patch_size)
            Grey levels from 0 to 255.

        Returns
        -------
        array of shape (n, patch_size ** 2)
        """
        return standardise(patches) if self.standardise_ else unit_range(patches)

    def predict(self, X: Iterable[ArrayLike]) -> list[Ints]:
        """Find the eyes in each of several frames.

        Parameters
        ----------
        X : iterable of frames, of any sizes

        Returns
        -------
        list of arrays of shape (n, 4)
            What `detect` gives for each frame.
        """
        check_several(X)
        return [self.detect(frame) for frame in X]

    def score(self, X: Sequence[ArrayLike], y: Sequence[ArrayLike]) -> float:
        """How well the found boxes match the true ones (eq. 6).

        Parameters
        ----------
        X : sequence of frames, of any sizes
        y : sequence of arrays of shape (k, 4)
            The true boxes (x0, y0, x1, y1) of each frame, in its pixels.

        Returns
        -------
        float
            F1, from 0 to 1, counted over all the frames. A box is right if its intersection over
            union with a true box is above 0.5.
        """
        check_labelled(X, y)
        return score_boxes(y, self.predict(X)).f1

    def _stride(self) -> int:
        stride = (self.patch_size_ + 1) // 2 if self.stride is None else self.stride
        check_range("stride", stride, 1, self.patch_size_, whole=True)
        return stride

    # Training

    @stop_plainly()
    def fit(
        self,
        X: Sequence[ArrayLike],
        y: Sequence[ArrayLike],
        callback: Callable[[Self, str, int], None] | None = None,
    ) -> Self:
        """Pretrain two DAEs, stack them and fine-tune the stack. After `init`, only fine-tune.

        Ctrl-C, or Jupyter's stop button, ends training with a warning, and keeps what was learned.
        A new detector finds no eyes until fine-tuning is under way.

        Parameters
        ----------
        X : sequence of frames, of any sizes
        y : sequence of arrays of shape (k, 4)
            The boxes (x0, y0, x1, y1) of each frame, in its pixels; `[]` if it has no eyes.
            They may be as tight or as loose as you like, since their size is learned too.
        callback : callable, optional
            `callback(detector, phase, steps_done)` is called after every step. It may use or copy
            the detector.

        Returns
        -------
        self
        """
        check_labelled(X, y)
        self.check_settings()
        rng = np.random.default_rng(self.random_state)
        model, start = self._fresh_copy()
        daes = model._start(start, rng)
        model._stride()  # raises for a bad stride now, and not after the training
        if not self.fixed_frame:
            model.box_scale_ = model._measure_boxes(X, y, start)
        will_search = not self.fixed_frame and (model.checker_ or self.checker_steps)

        def shrink_to_learn(frame: Image, boxes: Floats) -> Image:
            zoom = training_zoom(frame, boxes, model.frame_size_[0]) if will_search else 1.0
            return model._shrink(frame, zoom)

        settings = self.soft_labels, model.patch_size_, self.min_response, self.mirror
        frames = self._bar("preparing", len(X), model._our_boxes(checked_frames(X, y)))
        examples = Examples.of(frames, shrink_to_learn, *settings)
        total = len(daes) * self.pretrain_steps + self.steps
        with model._interruptible(), self._bar("training", total) as bar:
            for phase, losses in model._phases(daes, examples, rng):
                for done, loss in enumerate(losses, start=1):
                    model.history_.setdefault(phase, []).append(loss)
                    bar.set_description(f"{phase}, loss {loss:8.2f}", refresh=False)
                    bar.update()
                    if callback:
                        callback(model, phase, done)
            if will_search and self.checker_steps:
                model.network_ = model.network_.packed()
                # Mining takes a search of each frame, so a large set gives only a sample.
                kept = rng.random(len(X)) < 2 * self.checker_steps / len(X)
                model.fit_checker(compress(checked_frames(X, y), kept), self.checker_steps, rng)
        if model.interrupted_ and daes and "fine-tuning" not in model.history_:
            warnings.warn(STOPPED_IN_PRETRAINING, stacklevel=3)
        model.network_ = model.network_.packed()
        self.__dict__.update(model.__dict__)
        return self

    def _measure_boxes(
        self, X: Sequence[ArrayLike], y: Sequence[ArrayLike], start: Self | None
    ) -> Floats:
        """The scale of the labels' boxes. If they do not show it, it stays as it was."""
        sample = islice(checked_frames(X, y), 0, None, len(X) // MEASURED_FRAMES + 1)
        scale = measure_box_scale(sample, start and (lambda frame: start._read(frame).boxes))
        return self.box_scale_ if scale is None else scale

    def fit_checker(
        self, labelled: Iterable[Labelled], steps: int, rng: np.random.Generator
    ) -> None:
        """Train or fine-tune `checker_`, on the true boxes and on the network's false ones.

        Parameters
        ----------
        labelled : iterable of (frame, boxes)
            Grey frames, in which an eye should be at least 15 pixels wide.
        steps : int
        rng : numpy.random.Generator
        """
        tiles = Tiles()
        for frame, boxes in self._our_boxes(labelled):
            # A frame without eyes is tried at more zooms: it is the kind that must give no box.
            for zoom in rng.choice(ZOOMS, 2 if len(boxes) else 5, replace=False):
                merged = self._draw_map(self._shrink(frame, zoom))
                found = self._frame_boxes(merged, MINING_THRESHOLD, image_size(frame))
                tiles.add_false(frame, found, boxes)
            tiles.add_true(frame, boxes, rng)
        if tiles.eyes and tiles.others:
            checker = self.checker_.trainable() if self.checker_ else new_checker(rng)
            rate = CHECKER_RATE / (15 if self.checker_ else 1)
            for _ in self._bar("checker", steps, train_checker(checker, tiles, steps, rate, rng)):
                pass
            self.checker_ = checker.packed()

    def compress(self, X: Sequence[ArrayLike], ranks: int | Sequence[int] = 128) -> Self:
        """Split each layer into two thin ones, in place: our addition, in `nn.low_rank`.

        It needs no labels and no training. Check `score` afterwards, and then call `quantise`.
        `fit` always starts from `init`, so compress last. To fine-tune the thin layers, `save` the
        detector and open it with `pretrained`.

        Parameters
        ----------
        X : sequence of frames, of any sizes
            Like those that the detector will be used on. Up to 16,000 of their patches are used.
        ranks : int, or one for each layer
            How many principal components a layer keeps. Fewer are faster, and less accurate.

        Returns
        -------
        self
        """
        self._require_fitted()
        check_several(X)
        count = len(self.network_.layers)
        each = list(ranks) if isinstance(ranks, Iterable) else [ranks] * count
        if len(each) != count:
            raise ValueError(f"ranks needs one number, or one for each of the {count} layers")
        for rank in each:
            check_range("each of ranks", rank, 1, whole=True)
        frames, patches = by_position(X), []
        for index in np.random.default_rng(0).permutation(len(frames)):
            padded, _ = pad_to_patch(self._shrink(as_grey(frames[index])), self.patch_size_)
            patches += list(self._cut_grid(padded)[0])
            if len(patches) >= MEASURED_PATCHES:
                break
        if len(patches) < (needed := PATCHES_PER_RANK * max(each)):
            raise ValueError(f"these ranks need {needed} patches, and X has only {len(patches)}")
        self.network_ = factorise(self.network_, self.inputs(np.array(patches)), each).packed()
        return self

    def quantise(self) -> Self:
        """Round the weights to int8, in place. They take a quarter of the memory.

        A large network also runs faster.

        Returns
        -------
        self
        """
        self._require_fitted()
        self.network_ = self.network_.packed(int8=True)
        self.checker_ = self.checker_ and self.checker_.packed(int8=True)
        return self

    def check_settings(self) -> None:
        """Raise for a parameter that is out of its range. `fit` does so before any training."""
        super().check_settings()
        check_switches(self, "soft_labels", "standardise", "mirror", "decay")
        check_switches(self, "subpixel", "fixed_frame")
        check_range("patch_size", self.patch_size, 2, whole=True)
        check_range("batch_size", self.batch_size, 1, whole=True)
        check_pair("frame_size", self.frame_size, 2, MAX_FRAME_SIDE)
        if self.patch_size > min(self.frame_size):
            sizes = f"{self.patch_size} does not fit in {self.frame_size}"
            raise ValueError(f"patch_size must be at most each side of frame_size: {sizes}")
        check_pair("hidden", self.hidden, 1)
        for name in ("steps", "pretrain_steps", "checker_steps"):
            check_range(name, getattr(self, name), 0, whole=True)
        for name in ("min_response", "sparsity_target", "fine_tune_target", "threshold"):
            check_range(name, getattr(self, name), 0, 1)
        rates = ("learning_rate", "pretrain_rate", "noise_level")
        weights = ("weight_penalty", "sparsity_weight", "fine_tune_penalty", "fine_tune_sparsity")
        for name in rates + weights:
            check_range(name, getattr(self, name), 0)
        targets = {
            "sparsity_target": self.sparsity_weight,
            "fine_tune_target": self.fine_tune_sparsity,
        }
        for name, weight in targets.items():
            if weight and self.sparsity_penalty == "kl" and getattr(self, name) in (0, 1):
                raise ValueError(f"{name} must be above 0 and below 1, for eq. 5's logarithms")

    def _start(self, start: Self | None, rng: np.random.Generator) -> list[DenoisingAutoencoder]:
        """Set up the network, and return the DAEs whose layers it shares: none after `start`."""
        self.history_: dict[str, list[float]] = {}
        if start:
            self._warn_of_ignored_settings(start)
            self._set_layout(start.frame_size_, start.patch_size_, start.standardise_)
            self.network_, self.checker_ = start.network_.trainable(), start.checker_
            self.box_scale_ = start.box_scale_
            return []
        self._set_layout(self.frame_size, self.patch_size, self.standardise)
        # A standardised patch has no fixed range, so only a linear decoder can restore it.
        restore = "linear" if self.standardise else "sigmoid"
        first = self._new_dae(self.patch_size**2, self.hidden[0], restore, rng)
        second = self._new_dae(self.hidden[0], self.hidden[1], self.activation, rng)
        self.network_ = stack(first, second, rng)
        return [first, second]

    def _warn_of_ignored_settings(self, start: Self) -> None:
        """Warn of settings that fine-tuning ignores: a grid search over one would tell nothing."""
        defaults = type(self)()
        for name in FIXED_BY_INIT:
            value = getattr(self, name)
            if not any(np.array_equal(value, getattr(other, name)) for other in (start, defaults)):
                message = f"{name} has no effect in fine-tuning: it is for training from scratch"
                warnings.warn(message, stacklevel=5)

    def _new_dae(
        self, inputs: int, hidden: int, output: str, rng: np.random.Generator
    ) -> DenoisingAutoencoder:
        return DenoisingAutoencoder(
            Network.random([inputs, hidden, inputs], self.activation, output, rng),
            self.noise,
            self.noise_level,
            self.weight_penalty,
            self.sparsity_penalty,
            self.sparsity_target,
            self.sparsity_weight,
        )

    def _phases(
        self, daes: list[DenoisingAutoencoder], examples: Examples, rng: np.random.Generator
    ) -> Iterator[tuple[str, Iterator[float]]]:
        """Each phase's name and losses: the DAEs in turn, then fine-tuning of the whole stack."""
        loss = choose("loss", self.loss, LOSSES)
        sparsity = self._fine_tuning_sparsity if self.fine_tune_sparsity else None
        descent: dict[str, Any] = {"optimiser": self.optimiser, "decay": self.decay}

        def draw_batch() -> tuple[Floats, Floats]:
            patches, labels = examples.draw(self.batch_size, rng)
            return self.inputs(patches), labels.reshape(len(labels), -1)

        descent |= {"steps": self.pretrain_steps, "learning_rate": self.pretrain_rate}
        for depth, dae in enumerate(daes):
            losses = pretrain(dae, daes[:depth], lambda: draw_batch()[0], rng, **descent)
            yield f"DAE {depth + 1}", losses

        descent |= {"steps": self.steps, "learning_rate": self.learning_rate}
        penalties = self.fine_tune_penalty, sparsity
        yield "fine-tuning", fine_tune(self.network_, draw_batch, loss, *penalties, **descent)

    def _fine_tuning_sparsity(self, hidden: Floats) -> tuple[float, Floats]:
        settings = self.sparsity_penalty, self.fine_tune_target, self.fine_tune_sparsity
        units = next(x.activation for x in self.network_.layers if x.activation.name != "linear")
        return weighted_sparsity(hidden, units, *settings)

    # Learned state

    def _set_layout(self, frame_size: Any, patch_size: Any, standardised: Any) -> None:
        """Fix what the network was built for, which later changes of parameters must not move."""
        self.frame_size_: Size = (int(frame_size[0]), int(frame_size[1]))
        self.patch_size_: int = int(patch_size)
        self.standardise_: bool = bool(standardised)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "network_")

    def _to_arrays(self) -> Arrays:
        history = {phase: np.array(losses, np.float32) for phase, losses in self.history_.items()}
        return {
            "frame_size": np.array(self.frame_size_),
            "patch_size": np.array(self.patch_size_),
            "standardise": np.array(self.standardise_),
            "box_scale": self.box_scale_,
            **nest("network", network_to_arrays(self.network_)),
            **nest("checker", network_to_arrays(self.checker_) if self.checker_ else {}),
            **nest("history", history),
        }

    @staticmethod
    def _migrate(version: int, parameters: Parameters, arrays: Arrays) -> tuple[Parameters, Arrays]:
        if version < 2:  # these networks learned from frames squeezed to one size
            parameters = parameters | {"fixed_frame": True}
        if version < 3:  # their maps show the boxes just as they were labelled
            arrays = {**arrays, "box_scale": OURS}
            if component("checker", arrays) and not parameters["fixed_frame"]:
                # Their search used the square of the stored threshold.
                parameters = parameters | {"threshold": round(parameters["threshold"] ** 2, 12)}
        return parameters, arrays

    def _from_arrays(self, arrays: Arrays) -> None:
        self._set_layout(arrays["frame_size"], arrays["patch_size"], arrays["standardise"])
        self.network_ = network_from_arrays(component("network", arrays))
        if checker := component("checker", arrays):
            self.checker_ = network_from_arrays(checker)
            self.checker_.expect(CHECKER_SIZES[0], CHECKER_SIZES[-1])
        self.box_scale_ = arrays["box_scale"].astype(float).reshape(2)
        check_range("box_scale", self.box_scale_.min(), 1e-6, 1e6)
        self.history_ = {phase: v.tolist() for phase, v in component("history", arrays).items()}
        self.network_.expect(self.patch_size_**2, self.patch_size_**2)
        check_pair("frame_size", self.frame_size_, self.patch_size_, MAX_FRAME_SIDE)
