"""`EyeLocator`: a face finder, Niu et al.'s 2D cascade and our refiner, as one estimator."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from eyelab.arrays import Floats, Image, Ints
from eyelab.cascade.additions import refiner
from eyelab.cascade.additions.exposure import stretch_if_faint
from eyelab.cascade.additions.face_finder import FaceFinder, face_box
from eyelab.cascade.baselines import train_bagged_cascades
from eyelab.cascade.boosting import Learner
from eyelab.cascade.cascade import Cascade
from eyelab.cascade.cascade_2d import first_accepting, train_cascades_2d
from eyelab.cascade.eye_samples import (
    PORTRAIT,
    WINDOW,
    expand_positives,
    negative_scenes,
)
from eyelab.cascade.fusion import FUSIONS, Fusion, Vote
from eyelab.cascade.haar import SHAPES, Shape
from eyelab.cascade.localisation import cast_votes, localise
from eyelab.cascade.negatives import Goals
from eyelab.cascade.recipes import RECIPES
from eyelab.cascade.views import Portraits
from eyelab.estimator import Estimator, check_labelled, check_several
from eyelab.geometry import as_eyes
from eyelab.images import as_grey, image_size
from eyelab.metrics import MAX_ERROR, eye_error, share_within
from eyelab.nn.network import Network
from eyelab.options import check_range, choose
from eyelab.storage import Arrays, component, nest_all, numbered

METHODS = {"2d": train_cascades_2d, "bagging": train_bagged_cascades}
POSITIVES_PER_PORTRAIT = 3  # at different scales and turns


@dataclass(frozen=True, eq=False)
class Face:
    """One face, in the coordinates of the image that it was found in."""

    eyes: Floats  # (2, 2), the one on the image's left first
    box: Ints  # (x0, y0, x1, y1), inside the image
    score: float  # the face finder's confidence, from 0.5 to 1
    estimated: bool  # no cascade fired on one of the eyes, so the paper's method has no answer


class EyeLocator(Estimator):
    """Finds every face in a photo, and the centres of its eyes.

    docs/api.md explains every parameter. `fusion`, `radius`, `refine` and `min_face` apply at
    prediction, with no refit. After `fit`, `cascades_` holds C_1 to C_n, `refiner_` our
    network, and `face_finder_` the shipped face finder, which `fit` does not train.
    """

    kind = "EyeLocator"
    shipped = ("locator",)
    prediction_settings = ("fusion", "radius", "refine", "min_face")

    face_finder_: FaceFinder
    cascades_: list[Cascade]
    refiner_: Network

    def __init__(
        self,
        *,
        init: str | Path | None = None,
        fusion: str | Fusion = "agreement",
        radius: float = 2.5,
        refine: bool = True,
        min_face: float | None = None,
        method: str = "2d",
        n_cascades: int = 6,
        n_stages: int = 7,
        n_positives: int = 40_000,
        sample_size: int = 4000,
        detection_rate: float = 0.5,
        false_alarm_rate: float = 0.35,
        max_features: int = 100,
        learner: str | Learner = "lookup_table",
        shapes: Sequence[Shape] | None = None,
        augment: bool = True,
        refiner_steps: int = 3000,
        learning_rate: float = 1e-3,
        random_state: int | None = 0,
        progress: bool = True,
    ) -> None:
        self.init = init
        self.fusion = fusion
        self.radius = radius
        self.refine = refine
        self.min_face = min_face
        self.method = method
        self.n_cascades = n_cascades
        self.n_stages = n_stages
        self.n_positives = n_positives
        self.sample_size = sample_size
        self.detection_rate = detection_rate
        self.false_alarm_rate = false_alarm_rate
        self.max_features = max_features
        self.learner = learner
        self.shapes = shapes
        self.augment = augment
        self.refiner_steps = refiner_steps
        self.learning_rate = learning_rate
        self.random_state = random_state
        self.progress = progress

    @classmethod
    def preset(cls, name: str, **changes: Any) -> Self:
        """An untrained locator with the "paper" or the "fast" recipe."""
        return cls(**choose("the preset", name, RECIPES, allow_own=False) | changes)

    @classmethod
    def pretrained(cls, name: str | Path = "locator", **changes: Any) -> Self:
        """The shipped locator, or a saved one.

        `fit` then adds cascades for the eyes that it misses, and fine-tunes its refiner.
        """
        usual = cls()
        gentle = {
            "n_cascades": 2,
            "n_positives": usual.n_positives,
            "sample_size": usual.sample_size,
            "refiner_steps": 1000,
            "learning_rate": usual.learning_rate / 10,
        }
        return cls._open(name).set_params(**{"init": name, "progress": True} | gentle | changes)

    # Prediction

    def locate(self, image: ArrayLike) -> list[Face]:
        """Every face in `image`, largest first."""
        self._require_fitted()
        self._check_prediction()
        image = as_grey(image)
        found = self.face_finder_.find(image, self.min_face)
        if len(found[0]) == 0 and (stretched := stretch_if_faint(image)) is not None:
            image, found = stretched, self.face_finder_.find(stretched, self.min_face)
        faces = []
        for guess, log_odds in zip(*found, strict=True):
            eyes, estimated = self.locate_eyes(image, guess)
            if self.refine:
                eyes = refiner.refine_eyes(self.refiner_, image, eyes)
            score = 1 / (1 + math.exp(-log_odds))
            faces.append(Face(eyes, face_box(eyes, image_size(image)), score, estimated))
        return sorted(faces, key=lambda face: -math.dist(*face.eyes.tolist()))

    def locate_eyes(self, image: Image, guess: Floats) -> tuple[Floats, bool]:
        """The paper's method (section 2.2), around the face finder's `guess` at the eyes.

        Returns the eyes, and whether the guess had to stand in for one of them.
        """
        fuse = choose("fusion", self.fusion, FUSIONS)
        return localise(self.cascades_, image, guess, fuse, float(self.radius))

    def votes(self, region: Image) -> Iterator[Vote]:
        """Each cascade's vote on a search `region`, in the region's coordinates."""
        return cast_votes(self.cascades_, region, float(self.radius))

    def predict(self, X: Iterable[ArrayLike]) -> Floats:
        """The eyes of each image's largest face, (n, 2, 2). NaN where there is no face."""
        check_several(X)
        nothing = np.full((2, 2), np.nan)
        largest = [faces[0].eyes if faces else nothing for faces in map(self.locate, X)]
        return np.array(largest).reshape(-1, 2, 2)

    def score(self, X: Sequence[ArrayLike], y: ArrayLike) -> float:
        """The share of images with Err <= 0.10. A missed face counts as an error."""
        eyes = as_eyes(y)
        check_labelled(X, eyes)
        return float(share_within(eye_error(eyes, self.predict(X)), MAX_ERROR))

    def _check_prediction(self) -> None:
        choose("fusion", self.fusion, FUSIONS)
        check_range("radius", self.radius, 0)
        if self.min_face is not None:
            check_range("min_face, in pixels,", self.min_face, 1)

    # Training

    def fit(
        self, X: Sequence[ArrayLike], y: ArrayLike, face_finder: FaceFinder | None = None
    ) -> Self:
        """Train the cascades and the refiner, where `y[i]` holds the (2, 2) eyes of `X[i]`.

        The face finder is `init`'s or the shipped one, unless another is passed. After an
        interruption the locator works with what was finished by then.
        """
        eyes = as_eyes(y)
        check_labelled(X, eyes)
        self._check_prediction()  # now, and not only after the training
        goals = self._goals()
        rng = np.random.default_rng(self.random_state)
        model, start = self._fresh_copy()
        model.face_finder_ = face_finder or (start or self.pretrained()).face_finder_
        model.cascades_ = start.cascades_ if start else []
        model.refiner_ = start.refiner_.trainable() if start else refiner.new_refiner(rng)
        count = max(self.n_positives // POSITIVES_PER_PORTRAIT, len(eyes))
        copies = np.bincount(np.arange(count) % len(eyes))
        portraits = Portraits.from_photos(PORTRAIT, X, eyes, copies, rng, self.augment)
        with model._interruptible():
            cascades = model._new_cascades(portraits, goals, rng)
            for cascade in self._bar("cascades", self.n_cascades, cascades):
                model.cascades_.append(cascade)
            losses = refiner.train_refiner(
                model.refiner_, portraits, self.refiner_steps, self.learning_rate, rng
            )
            for _ in self._bar("refiner", self.refiner_steps, losses):
                pass
        model.refiner_ = model.refiner_.packed()
        self.__dict__.update(model.__dict__)
        return self

    def _goals(self) -> Goals:
        choose("method", self.method, METHODS, allow_own=False)
        for name, low in (("n_cascades", 0), ("n_positives", 100), ("refiner_steps", 0)):
            check_range(name, getattr(self, name), low, whole=True)
        check_range("sample_size", self.sample_size, 10, whole=True)
        check_range("learning_rate", self.learning_rate, 0)
        if self.init is None and self.n_cascades == 0:
            raise ValueError("without `init`, n_cascades must be at least 1")
        return Goals(
            self.n_stages,
            self.detection_rate,
            self.false_alarm_rate,
            self.max_features,
            self.sample_size,
            self.learner,
            self.shapes or tuple(SHAPES.values()),
        )

    def _new_cascades(
        self, portraits: Portraits, goals: Goals, rng: np.random.Generator
    ) -> Iterator[Cascade]:
        positives = expand_positives(portraits, self.n_positives, rng)
        missed = positives[first_accepting(self.cascades_, positives) < 0]
        scenes = negative_scenes(portraits, self.n_positives // POSITIVES_PER_PORTRAIT, rng)
        cascades = METHODS[self.method](missed, scenes, self.sample_size, goals, rng)
        return islice(cascades, self.n_cascades)

    # Learned state

    def __sklearn_is_fitted__(self) -> bool:
        return bool(getattr(self, "cascades_", None))

    def _to_arrays(self) -> Arrays:
        parts = {f"cascades/{number}": cascade for number, cascade in enumerate(self.cascades_)}
        return nest_all(parts | {"face_finder": self.face_finder_, "refiner": self.refiner_})

    def _from_arrays(self, arrays: Arrays) -> None:
        self.face_finder_ = FaceFinder.from_arrays(component("face_finder", arrays))
        self.cascades_ = [
            Cascade.from_arrays(part) for part in numbered(component("cascades", arrays))
        ]
        self.refiner_ = Network.from_arrays(component("refiner", arrays))
        self.refiner_.expect(refiner.SIZES[0], refiner.SIZES[-1])
        if {cascade.size for cascade in self.cascades_} != {WINDOW}:
            raise ValueError(f"a locator needs eye cascades with windows of {WINDOW} pixels")
