"""`EyeLocator`: a face finder, Niu et al.'s 2D cascade and our refiner, as one estimator."""

import copy
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from eyelab.arrays import Floats, Image
from eyelab.cascade.additions import eye_state, refiner
from eyelab.cascade.additions.face_finder import FaceFinder, face_box
from eyelab.cascade.additions.near import verify_near
from eyelab.cascade.additions.pose import read_pose
from eyelab.cascade.boosting import Learner
from eyelab.cascade.cascade import Cascade
from eyelab.cascade.eye_samples import WINDOW
from eyelab.cascade.face import Face
from eyelab.cascade.fusion import FUSIONS, Fusion, Vote
from eyelab.cascade.haar import Shape
from eyelab.cascade.localisation import cast_votes, localise
from eyelab.cascade.migration import from_version_1, from_version_2
from eyelab.cascade.recipes import RECIPES
from eyelab.cascade.training import check_training_settings, train_locator
from eyelab.estimator import Estimator, Parameters, check_labelled, check_several, stop_plainly
from eyelab.geometry import as_eyes
from eyelab.images import as_grey, image_size
from eyelab.metrics import MAX_ERROR, eye_error, fraction_within
from eyelab.nn.crop_network import CropNetwork
from eyelab.options import check_range, check_switches, choose
from eyelab.storage import Arrays, component, nest_all, numbered


@dataclass(kw_only=True, eq=False, repr=False)
class EyeLocator(Estimator):
    """Finds every face in a photo, and the centres of its eyes.

    Our face finder guesses where each face's eyes are. Niu et al.'s 2D cascade then searches a
    small region around each guess, and our refiner corrects its answer.

    `EyeLocator.pretrained()` is ready to use. `EyeLocator()` is untrained, and so is
    `EyeLocator.preset("paper")`, which has the paper's settings. `fusion`, `radius`, `refine`,
    `min_face`, `max_faces` and `min_score` can be changed at any time; the other parameters take
    effect in `fit`.

    Parameters
    ----------
    init : str or path, optional
        The model that `fit` starts from: "locator" or "haar" for a shipped one, or a saved file.
        Its cascades are kept, `n_cascades` more are trained on the eyes that they miss, and its
        refiner is fine-tuned. By default, training starts from nothing.
    fusion : {"agreement", "weighting", "cascading"} or callable, default "agreement"
        How the cascades' votes become one point. "weighting" takes their mean (eqs. 3-4), and
        "cascading" takes the first (eq. 5). Ours, "agreement", is weighting that stops once a
        cascade agrees with the guess. A function takes the votes, and returns (x, y) or None.
    radius : float, default 2.5
        A cascade votes for the window with the most others closer than this (epsilon in eq. 2).
        It is in pixels of the search region, at whose scale the eyes are 28 pixels apart.
    refine : bool, default True
        Whether our refiner, a small neural network, corrects each eye after the fusion.
    min_face : float, optional
        The width of the smallest face to search for, in pixels. Larger is faster. Faces down to
        0.7 of it may be returned, and few under 20 pixels are found. By default it is 24, or a
        sixtieth of the image's short side if that is more.
    max_faces : int, optional
        Return only this many faces, the largest. The search stops once it has them, so 1 is the
        fastest. By default, every face is returned.
    min_score : float, default 0.5
        Return only the faces whose `score` is above this, from 0.001 to 0.999. A lower value
        misses fewer faces, and reports more false ones. No value finds everyone.
    method : {"2d", "bagging"}, default "2d"
        Which positives (windows centred on an eye) each cascade learns. "2d" is the paper's
        method: those that the earlier cascades missed. "bagging" is its baseline: any, at random.
    n_cascades : int, default 6
        The number of cascades to train. Training stops sooner if few positives are still missed.
    n_stages : int, default 7
        The number of stages in each cascade. It has fewer if its negatives run out.
    n_positives : int, default 40_000
        The number of positives to make from the faces, by scaling and turning them. The paper
        has 150,000.
    sample_size : int, default 4000
        The number of positives that one cascade learns from, and of negatives (windows off the
        eye) that one stage learns from. The paper has 10,000 positives.
    detection_rate : float, default 0.5
        The fraction of its positives that a whole cascade must accept.
    false_alarm_rate : float, default 0.35
        A stage gets more features until it passes at most this fraction of its negatives.
    max_features : int, default 100
        A stage ends at this many features, even if it has missed `false_alarm_rate`.
    learner : {"lookup_table", "stump"} or callable, default "lookup_table"
        How a feature votes. A stump has one threshold and two votes. A look-up table has a vote
        for each of 16 bins, and so needs fewer features. A function is like `boosting.stump`.
    shapes : sequence of grids, optional
        The Haar shapes to choose from, such as `[[[1, -2, 1]], [[1], [-1]]]`. Each one's weights
        are whole numbers that sum to 0. By default, the six of `haar.SHAPES`.
    carry_scores : bool, default True
        Whether a stage adds its votes to the score from the stages before it, which saves
        features. In the paper's cascades, each stage starts from 0.
    augment : bool or "harsh", default True
        Whether to vary the training faces' light, focus, backdrop and eyewear. "harsh" adds
        turned heads, hard light, masks and closed eyes.
    refiner_steps : int, default 3000
        The number of batches that the refiner is trained on.
    learning_rate : float, default 0.001
        The size of the steps in the refiner's training.
    random_state : int or None, default 0
        The seed of every random draw in training. None gives another model each time.
    progress : bool, default True
        Whether `fit` shows progress bars.

    Attributes
    ----------
    cascades_ : list of Cascade
        The paper's C_1 to C_n.
    refiner_ : CropNetwork
        The network that corrects the eyes.
    face_finder_ : FaceFinder
        The shipped face finder, which `fit` does not train.
    eye_state_ : CropNetwork
        The shipped network behind `Face.visible` and `Face.openness`. `fit` does not train it.

    Examples
    --------
    >>> import skimage.data
    >>> locator = EyeLocator.pretrained(max_faces=1)
    >>> [face] = locator.locate(skimage.data.astronaut())
    >>> face.eyes.round(-1).tolist()
    [[200.0, 100.0], [250.0, 100.0]]
    """

    kind = "EyeLocator"
    shipped = ("locator", "haar")
    recipes = RECIPES
    prediction_settings = ("fusion", "radius", "refine", "min_face", "max_faces", "min_score")

    init: str | Path | None = None
    fusion: str | Fusion = "agreement"
    radius: float = 2.5
    refine: bool = True
    min_face: float | None = None
    max_faces: int | None = None
    min_score: float = 0.5
    method: str = "2d"
    n_cascades: int = 6
    n_stages: int = 7
    n_positives: int = 40_000
    sample_size: int = 4000
    detection_rate: float = 0.5
    false_alarm_rate: float = 0.35
    max_features: int = 100
    learner: str | Learner = "lookup_table"
    shapes: Sequence[Shape] | None = None
    carry_scores: bool = True
    augment: bool | str = True
    refiner_steps: int = 3000
    learning_rate: float = 1e-3
    random_state: int | None = 0
    progress: bool = True

    face_finder_: FaceFinder = field(init=False)
    cascades_: list[Cascade] = field(init=False)
    refiner_: CropNetwork = field(init=False)
    eye_state_: CropNetwork = field(init=False)

    @classmethod
    def pretrained(cls, name: str | Path = "locator", **changes: Any) -> Self:
        """Open the shipped locator, or a saved one.

        `fit` then adds cascades for the eyes that it misses, and fine-tunes its refiner.

        Parameters
        ----------
        name : str or path
            "locator" for the shipped model, or a file that `save` wrote. "haar" is the shipped
            model with Viola and Jones's kind of face finder, which misses more faces.
        **changes
            Parameters that replace the model's own, such as `fusion="weighting"`.

        Returns
        -------
        EyeLocator
        """
        gentle = {
            "n_cascades": 2,
            "n_positives": cls.n_positives,
            "sample_size": cls.sample_size,
            "refiner_steps": 1000,
            "learning_rate": cls.learning_rate / 10,
        }
        return cls._open(name).set_params(**{"init": name, "progress": True} | gentle | changes)

    def locate(self, image: ArrayLike, near: ArrayLike | None = None) -> list[Face]:
        """Find the faces in an image, and their eyes.

        Parameters
        ----------
        image : array of shape (height, width) or (height, width, channels)
        near : array of shape (2, 2) or (n, 2, 2), optional
            Rough eyes, from a fixed rig or another face detector. There is then no search.

        Returns
        -------
        list of Face
            Largest `box` first, and empty if there is none. With `near`, one for each pair of
            eyes, in the order given: its `score` and `visible` say whether a face was there.

        Examples
        --------
        >>> import skimage.data
        >>> [face] = EyeLocator.pretrained().locate(skimage.data.astronaut())
        >>> face.visible.tolist(), (face.openness > 0.5).tolist()
        ([True, True], [True, True])
        """
        self._require_fitted()
        self.check_prediction_ranges()
        image = as_grey(image)
        # The steps are: 1. find the faces, 2. localise their eyes, 3. refine them, and 4. read
        # their state. Step 1 also guesses where the eyes are. The paper assumes such a step.
        if near is None:
            found = self.face_finder_.search(image, self.min_face, self.max_faces, self.min_score)
        else:
            found = verify_near(self.face_finder_, image, near)
        faces = [
            self.describe(image, points, log_odds)  # steps 2 to 4
            for points, log_odds in zip(*found, strict=True)
        ]
        if near is not None:
            return faces
        faces.sort(key=lambda face: -face.area)
        return [face for face in faces if face.area > 0][: self.max_faces]

    def describe(self, image: Image, points: Floats, log_odds: float) -> Face:
        """Steps 2 to 4 of `locate`, for one face that step 1 found."""
        image, pose = as_grey(image), read_pose(points)
        guess, across = pose.guess, pose.across
        # 2. Localise each eye with the cascades. This is the paper's method (section 2.2).
        eyes, estimated = localise(self.cascades_, image, guess, self.fusion, self.radius, across)
        # 3. Refine them, by a fraction of a window.
        if self.refine:
            eyes = refiner.refine_eyes(self.refiner_, image, eyes, across)
        # 4. Read each eye's state: is it visible, and is it open?
        visible, openness = eye_state.read_state(self.eye_state_, image, eyes, guess, across)
        visible &= pose.in_view
        if self.refine:
            eyes = pose.guess_hidden(eyes, visible)
        eyes, visible = pose.keep_apart(eyes, visible)
        box = face_box(pose.frontal(eyes), image_size(image))
        return Face(eyes, box, float(expit(log_odds)), estimated, visible, openness)

    def locate_eyes(self, image: Image, guess: Floats) -> tuple[Floats, bool]:
        """Step 2 alone, on a grey image: the (2, 2) eyes near `guess`, and `Face.estimated`."""
        return localise(self.cascades_, image, guess, self.fusion, self.radius)

    def votes(self, region: Image) -> Iterator[Vote]:
        """Each cascade's vote on a search `region`, in the region's coordinates."""
        return cast_votes(self.cascades_, region, self.radius)

    def predict(self, X: Iterable[ArrayLike]) -> Floats:
        """Find the eyes of each image's largest face.

        Parameters
        ----------
        X : sequence of n images
            They may differ in size.

        Returns
        -------
        array of shape (n, 2, 2)
            The (x, y) of both eyes, in pixels. NaN where there is no face.
        """
        check_several(X)
        self.check_prediction_ranges()
        one_face = copy.copy(self)
        one_face.max_faces = 1
        nothing = np.full((2, 2), np.nan)
        largest = [faces[0].eyes if faces else nothing for faces in map(one_face.locate, X)]
        return np.array(largest).reshape(-1, 2, 2)

    def score(self, X: Sequence[ArrayLike], y: ArrayLike) -> float:
        """Measure the fraction of images with Err <= 0.10 (eq. 6). A missed face is an error.

        Parameters
        ----------
        X : sequence of n images
        y : array of shape (n, 2, 2)
            The true (x, y) of the eyes of each image's largest face, in pixels.

        Returns
        -------
        float
            From 0 to 1.
        """
        eyes = as_eyes(y)
        check_labelled(X, eyes)
        return float(fraction_within(eye_error(eyes, self.predict(X)), MAX_ERROR))

    @stop_plainly()
    def fit(
        self, X: Sequence[ArrayLike], y: ArrayLike, face_finder: FaceFinder | None = None
    ) -> Self:
        """Train the cascades and the refiner.

        After an interruption the locator works with what was finished by then.

        Parameters
        ----------
        X : sequence of n images
            They may differ in size.
        y : array of shape (n, 2, 2)
            The (x, y) of the eyes of one face in each image, in pixels.
        face_finder : FaceFinder, optional
            One from `train_face_finder`. By default it is `init`'s, or else the shipped one.

        Returns
        -------
        EyeLocator
            This locator, trained.
        """
        return self._fit(train_locator, X, as_eyes(y), face_finder)

    def check_settings(self) -> None:
        """Raise for a parameter that is out of its range. `fit` does so before any training."""
        super().check_settings()
        self.check_prediction_ranges()
        check_training_settings(self)

    def check_prediction_ranges(self) -> None:
        """Raise for a parameter of `locate` that is out of its range."""
        choose("fusion", self.fusion, FUSIONS)
        check_switches(self, "refine")
        check_range("radius", self.radius, 0)
        check_range("min_score", self.min_score, 0.001, 0.999)
        if self.min_face is not None:
            check_range("min_face, in pixels,", self.min_face, 1, 1_000_000)
        if self.max_faces is not None:
            check_range("max_faces", self.max_faces, 1, whole=True)

    def __sklearn_is_fitted__(self) -> bool:
        return bool(getattr(self, "cascades_", None))

    def _to_arrays(self) -> Arrays:
        parts = {f"cascades/{number}": cascade for number, cascade in enumerate(self.cascades_)}
        ours = {name: getattr(self, f"{name}_") for name in ("face_finder", "refiner", "eye_state")}
        return nest_all(parts | ours)

    @staticmethod
    def _migrate(version: int, parameters: Parameters, arrays: Arrays) -> tuple[Parameters, Arrays]:
        arrays = from_version_1(arrays) if version < 2 else arrays
        return parameters, from_version_2(arrays) if version < 3 else arrays

    def _from_arrays(self, arrays: Arrays) -> None:
        self.face_finder_ = FaceFinder.from_arrays(component("face_finder", arrays))
        self.cascades_ = [
            Cascade.from_arrays(part) for part in numbered(component("cascades", arrays))
        ]
        self.refiner_ = CropNetwork.from_arrays(component("refiner", arrays), refiner.OUTPUTS)
        self.eye_state_ = CropNetwork.from_arrays(component("eye_state", arrays), eye_state.OUTPUTS)
        if {cascade.size for cascade in self.cascades_} != {WINDOW}:
            raise ValueError(f"a locator needs eye cascades with windows of {WINDOW} pixels")
