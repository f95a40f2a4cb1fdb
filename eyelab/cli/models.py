"""The model that a command's options ask for."""

import argparse
import difflib
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

import eyelab
from eyelab.cli.parser import METHODS

if TYPE_CHECKING:  # a command imports only the method that it uses
    from eyelab import EyeLocator, LabelMapDetector

Model: TypeAlias = "EyeLocator | LabelMapDetector"


def open_model(method: str, name: str | None) -> Model:
    """The shipped or saved model called `name`, or the default one."""
    kind = getattr(eyelab, METHODS[method])
    return kind.pretrained() if name is None else kind.pretrained(name)


def only_model(arguments: argparse.Namespace) -> Model:
    """The `ready_model` of a command that takes one model."""
    name, *others = arguments.model or [None]
    if others:
        raise ValueError("--model is given more than once. `eyelab evaluate` compares models")
    return ready_model(arguments, name)


def ready_model(arguments: argparse.Namespace, name: str | None) -> Model:
    """The model called `name` with the settings of --set, to predict with."""
    model, settings = open_model(arguments.method, name), dict(arguments.set)
    check_names(model, settings)
    return set_for_prediction(model, settings)


def set_for_prediction(model: Model, settings: Mapping[str, Any]) -> Model:
    """Give `model` these settings, and try them: it would find a bad value only when it is used."""
    model.check_prediction_settings(settings)
    if settings:
        model.set_params(**settings).predict([np.zeros((32, 32), np.uint8)])
    return model


def check_names(model: Model, settings: Mapping[str, Any]) -> None:
    """Raise for a misspelt setting."""
    names = model.get_params()
    for name in settings:
        if name not in names:
            near = difflib.get_close_matches(name.lower(), names, n=1)
            hint = f"Did you mean {near[0]}?" if near else f"It has {', '.join(names)}"
            raise ValueError(f"{model.kind} has no setting {name!r}. {hint}")


def batch_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """The keywords for `eyelab.batch` that --jobs and --quiet ask for."""
    return {"n_jobs": arguments.jobs, "progress": not arguments.quiet}
