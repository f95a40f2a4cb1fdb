"""Checks on the settings that users pass."""

from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np


def choose(what: str, value: Any, known: Mapping[str, Any], allow_own: bool = True) -> Any:
    """Look up the option `value` in `known`. With `allow_own`, a function is returned as it is.

    `what` is the setting's name, for the error message.
    """
    if isinstance(value, str) and value in known:
        return known[value]
    if allow_own and callable(value):
        return value
    choices = ", ".join(map(repr, known)) + (" or a function" if allow_own else "")
    message = f"{what} must be one of {choices}, not {value!r}"
    if str(value).startswith("own function"):
        message += ". Model files hold no code: pass the function to set_params again"
    raise ValueError(message)


def check_range(
    what: str, value: Any, low: float, high: float = float("inf"), whole: bool = False
) -> None:
    """Raise a ValueError unless `value` is a number from `low` to `high`, and whole if asked."""
    # The built-in types come first, since the abstract ones are slow to test.
    kinds = (int, Integral) if whole else (float, int, Real)
    if not (isinstance(value, kinds) and low <= value <= high):  # type: ignore[operator]
        span = f"of at least {low}" if high == float("inf") else f"from {low} to {high}"
        raise ValueError(f"{what} must be a {'whole ' * whole}number {span}, not {value!r}")


def check_switches(settings: object, *names: str) -> None:
    """Raise unless each of these attributes is True or False. "flase" would count as true."""
    for name in names:
        if (value := getattr(settings, name)) not in (True, False):
            raise ValueError(f"{name} must be true or false, not {value!r}")


def check_pair(what: str, value: Any, low: float, high: float = float("inf")) -> None:
    """Raise unless `value` is two whole numbers, each from `low` to `high`."""
    if np.shape(value) != (2,):
        raise ValueError(f"{what} must be two numbers with a comma between, not {value!r}")
    for number in value:
        check_range(f"each of {what}", number, low, high, whole=True)
