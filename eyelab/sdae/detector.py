"""`LabelMapDetector`: the steps of Tang et al. joined into one estimator."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Self, overload

import numpy as np
import PIL.Image
from numpy.typing import ArrayLike

from eyelab.arrays import Floats, Image, Ints, Size
from eyelab.estimator import Estimator, Parameters, check_labelled, check_several, stop_plainly
from eyelab.geometry import scale_boxes
from eyelab.images import as_grey, image_size
from eyelab.metrics import score_boxes
from eyelab.nn.crop_network import CropNetwork
from eyelab.nn.inputs import standardise, unit_range
from eyelab.nn.losses import Loss
from eyelab.nn.network import Network
from eyelab.nn.saving import network_from_arrays, network_to_arrays
from eyelab.options import check_pair, check_range, check_switches
from eyelab.resample import resize
from eyelab.sdae.additions import subpixel_boxes
from eyelab.sdae.box_scale import OURS, stretch_boxes
from eyelab.sdae.checker import as_checker, check_boxes
from eyelab.sdae.compression import compress_network
from eyelab.sdae.noise import Noise
from eyelab.sdae.patches import cut_patches, grid_positions, merge_patches, pad_to_patch
from eyelab.sdae.projection import find_boxes
from eyelab.sdae.recipes import RECIPES
from eyelab.sdae.scale_search import ZOOMS, Eyes, is_sure_pair, stretch_if_faint, zoomed_size
from eyelab.sdae.sparsity import Penalty
from eyelab.sdae.training import MAX_FRAME_SIDE, check_training_settings, train_detector
from eyelab.storage import Arrays, component, nest


@dataclass(kw_only=True, eq=False, repr=False)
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
    checker_ : CropNetwork or None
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

    init: str | Path | None = None
    frame_size: Size = (40, 22)
    patch_size: int = 18
    min_response: float = 0.02
    soft_labels: bool = True
    standardise: bool = True
    mirror: bool = True
    hidden: tuple[int, int] = (256, 128)
    activation: str = "relu"
    noise: str | Noise = "masking"
    noise_level: float = 0.5
    weight_penalty: float = 1e-4
    sparsity_penalty: str | Penalty = "kl"
    sparsity_target: float = 0.05
    sparsity_weight: float = 0.1
    pretrain_steps: int = 500
    pretrain_rate: float = 1e-3
    loss: str | Loss = "cross_entropy"
    fine_tune_penalty: float = 0.0
    fine_tune_sparsity: float = 0.0
    fine_tune_target: float = 0.01
    steps: int = 10_000
    learning_rate: float = 2e-3
    optimiser: str | type = "adam"
    decay: bool = True
    batch_size: int = 100
    checker_steps: int = 0
    fixed_frame: bool = False
    threshold: float = 0.6
    stride: int | None = None
    subpixel: bool = True
    random_state: int | None = 0
    progress: bool = True

    network_: Network = field(init=False)
    checker_: CropNetwork | None = field(init=False, default=None)
    box_scale_: Floats = field(init=False, default_factory=OURS.copy)
    history_: dict[str, list[float]] = field(init=False)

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

    @overload
    def detect(self, frame: ArrayLike) -> Ints: ...
    @overload
    def detect(self, frame: ArrayLike, return_map: Literal[True]) -> tuple[Ints, Floats]: ...
    def detect(self, frame: ArrayLike, return_map: bool = False) -> Any:
        """Find the eyes in a close-up frame.

        Parameters
        ----------
        frame : array of shape (height, width) or (height, width, channels)
        return_map : bool, default=False
            Whether to return a pair: the boxes, and the label map in which they were found.

        Returns
        -------
        array of shape (n, 4)
            At most two boxes (x0, y0, x1, y1), left to right, in whole pixels of `frame`.
        """
        self._require_fitted()
        check_switches(self, "subpixel", "fixed_frame")
        frame = as_grey(frame)
        size = image_size(frame)
        checker = None if self.fixed_frame else self.checker_
        eyes = Eyes()  # the best so far
        maps = {}  # the label map at each zoom
        for zoom in ZOOMS:
            frame, small = self.shrink(frame, zoom)
            label_map = maps[zoom] = self.draw_map(small)  # section 3.3
            blobs = self.find_boxes(label_map, self.threshold)  # figure 4
            boxes = scale_boxes(blobs, image_size(small), size)
            if checker is None or (zoom == 1 and self._needs_no_check(label_map, blobs)):
                break  # the paper's method ends here
            eyes = eyes.best_with(*check_boxes(checker, frame, boxes), zoom)  # our addition
            boxes = eyes.boxes
            if eyes.is_clear_pair:
                break
        found = self._users_boxes(boxes, size)
        return (found, maps[eyes.zoom]) if return_map else found

    def shrink(self, frame: Image, zoom: float = 1.0) -> tuple[Image, Image]:
        """A grey `frame`, and its small copy for the network.

        A faint frame is first given more contrast, or rounding would wipe out the copy's detail.
        """
        size = self._small_size(frame, zoom)
        small = resize(frame, size)
        stretched = frame if self.fixed_frame else stretch_if_faint(frame, small)
        return stretched, small if stretched is frame else resize(stretched, size)

    def draw_map(self, small: Image) -> Floats:
        """The label map of a shrunken frame: the network's output for each patch, merged."""
        padded, inside = pad_to_patch(small, self.patch_size_)
        patches, positions = self.cut_grid(padded)
        labels = self.network_(self.inputs(patches)).reshape(patches.shape)
        return np.ascontiguousarray(merge_patches(labels, positions, image_size(padded))[inside])

    def find_boxes(self, label_map: Floats, threshold: float) -> Floats:
        """The boxes of the regions above `threshold`, in the map's own pixels."""
        check_range("threshold", threshold, 0, 1)
        boxes = find_boxes(label_map > threshold)
        return subpixel_boxes(label_map, boxes) if self.subpixel else boxes

    def cut_grid(self, small: Image) -> tuple[Floats, Ints]:
        """The patches that cover a shrunken frame, and their positions."""
        positions = grid_positions(image_size(small), self.patch_size_, self.grid_stride())
        return cut_patches(small[None], positions, self.patch_size_), positions

    def grid_stride(self) -> int:
        """The distance between those patches: `stride`, or by default half a patch."""
        stride = (self.patch_size_ + 1) // 2 if self.stride is None else self.stride
        check_range("stride", stride, 1, self.patch_size_, whole=True)
        return stride

    def inputs(self, patches: Floats) -> Floats:
        """A row for `network_` from each patch of grey levels: standardised, or from 0 to 1."""
        return standardise(patches) if self.standardise_ else unit_range(patches)

    def _small_size(self, frame: Image, zoom: float = 1.0) -> Size:
        if self.fixed_frame:
            return self.frame_size_
        return zoomed_size(image_size(frame), zoom * self.frame_size_[0])

    def _needs_no_check(self, label_map: Floats, blobs: Floats) -> bool:
        """Two clear blobs are taken as they are. Tight boxes need the checker's exact edges."""
        is_tight = min(self.box_scale_.tolist()) < 1
        return not is_tight and is_sure_pair(label_map, blobs, self.frame_size_[0])

    def _users_boxes(self, boxes: Floats, size: Size) -> Ints:
        return np.rint(stretch_boxes(boxes, OURS, self.box_scale_, size)).astype(int)

    def predict_map(self, frame: ArrayLike) -> Floats:
        """The label map in which `detect` finds a frame's eyes, with values from 0 to 1.

        Whatever the zoom at which it was drawn, it has the size of the usual shrunken frame.
        """
        frame = as_grey(frame)
        _, found = self.detect(frame, return_map=True)
        usual = self._small_size(frame)
        if found.shape[::-1] == usual:
            return found
        return np.array(PIL.Image.fromarray(found).resize(usual, PIL.Image.Resampling.BILINEAR))

    def boxes_from_map(self, merged: Floats, size: Size) -> Ints:
        """The boxes in a map from `predict_map`, for a frame of `size`, without the checker."""
        boxes = scale_boxes(self.find_boxes(merged, self.threshold), merged.shape[::-1], size)
        return self._users_boxes(boxes, size)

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
        return self._fit(train_detector, X, y, callback)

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
        self.network_ = compress_network(self, X, ranks)
        return self

    def quantise(self) -> Self:
        """Round the weights to int8, in place, and return the detector.

        They then take a quarter of the memory, and a large network also runs faster.
        """
        self._require_fitted()
        self.network_ = self.network_.packed(int8=True)
        self.checker_ = self.checker_ and self.checker_.packed(int8=True)
        return self

    def check_settings(self) -> None:
        """Raise for a parameter that is out of its range. `fit` does so before any training."""
        super().check_settings()
        check_training_settings(self)

    def set_layout(self, frame_size: Any, patch_size: Any, standardised: Any) -> None:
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
            **nest("checker", network_to_arrays(self.checker_.network) if self.checker_ else {}),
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
        self.set_layout(arrays["frame_size"], arrays["patch_size"], arrays["standardise"])
        self.network_ = network_from_arrays(component("network", arrays))
        if checker := component("checker", arrays):
            self.checker_ = as_checker(network_from_arrays(checker))
        self.box_scale_ = arrays["box_scale"].astype(float).reshape(2)
        check_range("box_scale", self.box_scale_.min(), 1e-6, 1e6)
        self.history_ = {phase: v.tolist() for phase, v in component("history", arrays).items()}
        self.network_.expect(self.patch_size_**2, self.patch_size_**2)
        check_pair("frame_size", self.frame_size_, self.patch_size_, MAX_FRAME_SIDE)
