"""What the detector and the locator share: starting points, model files and interruption."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sized
from contextlib import contextmanager
from dataclasses import Field, fields
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from tqdm.auto import tqdm

from eyelab.options import check_range, check_switches, choose
from eyelab.storage import Arrays, ModelFileError, read_model, write_model

MODELS = Path(__file__).with_name("models")
COLOUR_AXES = ((3,), (4,))  # the last axis of an RGB or RGBA image

Parameters = dict[str, Any]


class TrainingStopped(KeyboardInterrupt):
    """Training was interrupted before there was anything to keep."""

    def _render_traceback_(self) -> list[str]:
        """What Jupyter shows in place of a traceback."""
        return ["Stopped before anything was learned, so the model is as it was."]


@contextmanager
def stop_plainly() -> Iterator[None]:
    """Around training, make Jupyter's stop button show one sentence in place of a traceback.

    The interruption still ends the cell, and Run All.
    """
    try:
        yield
    except KeyboardInterrupt:
        raise TrainingStopped from None


def check_several(X: object) -> None:
    """Raise if `X` is one image, whose rows would each be taken for an image."""
    if (
        isinstance(X, np.ndarray)
        and X.dtype != object
        and (X.ndim == 2 or X.shape[2:] in COLOUR_AXES)
    ):
        raise ValueError(f"X has the shape of one image, {X.shape}: pass [image]")


def check_labelled(X: Sized, y: Sized) -> None:
    """Raise unless there are images, and a label for each."""
    check_several(X)
    if len(X) != len(y) or len(X) == 0:
        raise ValueError(f"each image needs a label: got {len(X)} images and {len(y)} labels")


class Estimator(BaseEstimator):
    """A scikit-learn estimator whose learned state is a set of named arrays.

    Each kind is a dataclass, whose fields are its parameters and then its learned state.
    """

    __dataclass_fields__: ClassVar[dict[str, Field[Any]]]
    kind: ClassVar[str]  # the class's name in a model file
    shipped: ClassVar[tuple[str, ...]]  # the models in eyelab/models
    recipes: ClassVar[Mapping[str, Parameters]]  # for `preset`
    prediction_settings: ClassVar[tuple[str, ...]]  # the parameters that need no refit

    init: str | Path | None
    random_state: int | None
    progress: bool
    interrupted_: bool
    # Hashes of the images learned, where `adaptation.save_with_record` has noted them.
    trained_on_: frozenset[str] = frozenset()

    def save(self, path: str | Path) -> None:
        """Write the parameters and all that was learned to a .npz file, in a folder that exists.

        An old file is replaced only once the new one is complete. The file holds no code, so a
        function of your own is recorded by its name only.
        """
        self._require_fitted()
        arrays = dict(self._to_arrays())
        if self.trained_on_:
            arrays["trained_on"] = np.array(sorted(self.trained_on_))
        write_model(path, self.kind, self.get_params(), arrays)

    @classmethod
    def preset(cls, name: str, **changes: Any) -> Self:
        """An untrained model with the settings of a recipe, except for the parameters in `changes`.

        `name` is "paper" for the paper's settings, or "fast" for ours, which are the defaults.
        """
        return cls(**choose("the preset", name, cls.recipes, allow_own=False) | changes)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Read a model that `save` wrote. A damaged, foreign or newer file is a `ModelFileError`.

        `init` is restored with the other parameters, so `fit` would repeat the old training. To
        train the saved model further, use `pretrained(path)`.
        """
        version, parameters, arrays = read_model(path, cls.kind)
        try:
            parameters, arrays = cls._migrate(version, parameters, arrays)
            model = cls(**parameters)
            model._from_arrays(arrays)
            model.trained_on_ = frozenset(map(str, arrays.get("trained_on", ())))
        except KeyError as error:
            raise ModelFileError(f"{path} is not a whole model: it lacks {error}") from error
        except (ValueError, TypeError, IndexError) as error:
            raise ModelFileError(f"the parts of {path} do not fit together: {error}") from error
        return model

    def check_settings(self) -> None:
        """Raise for a parameter that is out of its range. `fit` does so before any training."""
        check_switches(self, *(field.name for field in fields(self) if field.type is bool))
        if not isinstance(self.random_state, np.random.Generator | np.random.RandomState | None):
            check_range("random_state", self.random_state, 0, whole=True)

    def check_prediction_settings(self, settings: Mapping[str, Any]) -> None:
        """Raise for a setting that would silently do nothing once the model is trained."""
        if others := [name for name in settings if name not in self.prediction_settings]:
            known = ", ".join(self.prediction_settings)
            raise ValueError(f"without training, only {known} can be set; not {', '.join(others)}")

    @classmethod
    def _open(cls, name: str | Path) -> Self:
        """The shipped model called `name`, or else the one at that path."""
        if name in cls.shipped:
            return cls.load(MODELS / f"{name}.npz")
        if not Path(name).is_file():
            raise FileNotFoundError(
                f"{str(name)!r} is neither a file nor a shipped model ({', '.join(cls.shipped)})"
            )
        return cls.load(name)

    def _fit(self, train: Callable[..., None], X: Sized, y: Sized, *more: Any) -> Self:
        """Call `train(model, start, X, y, rng, *more)`, where `start` is the one that `init` names.

        `model` is a new copy, so that bad labels or a diverging loss leave this one as it was.
        """
        check_labelled(X, y)
        self.check_settings()
        try:
            start = None if self.init is None else self._open(self.init)
        except FileNotFoundError as error:
            advice = "`fit` starts from `init`. To go on from a saved model, use pretrained(path)"
            raise FileNotFoundError(f"{error}. {advice}") from None
        model = type(self)(**self.get_params())
        model.trained_on_ = start.trained_on_ if start else frozenset()
        train(model, start, X, y, np.random.default_rng(self.random_state), *more)
        self.__dict__.update(model.__dict__)
        return self

    def _require_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"this {self.kind} has learned nothing: use fit or pretrained")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.target_tags.required = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        raise NotImplementedError

    @staticmethod
    def _migrate(version: int, parameters: Parameters, arrays: Arrays) -> tuple[Parameters, Arrays]:
        """The contents of a file of this format `version`, as today's would have them."""
        raise NotImplementedError

    def _to_arrays(self) -> Arrays:
        raise NotImplementedError

    def _from_arrays(self, arrays: Arrays) -> None:
        raise NotImplementedError


def progress_bar(
    model: Estimator, name: str, total: int, steps: Iterable[Any] | None = None
) -> tqdm:
    """A bar over `total` steps, which is hidden if the model's `progress` is off."""
    # In a notebook each redraw is several messages, and nbval drops any beyond about 2,000.
    return tqdm(steps, name, total, disable=not (model.progress and total), mininterval=1)


@contextmanager
def interruptible(model: Estimator) -> Iterator[None]:
    """Let Ctrl-C, or Jupyter's stop button, end training and keep what `model` has learned."""
    model.interrupted_ = False
    try:
        yield
    except KeyboardInterrupt:
        if not model.__sklearn_is_fitted__():
            raise
        model.interrupted_ = True
        warnings.warn("Training was interrupted; the model keeps what it learned.", stacklevel=7)
