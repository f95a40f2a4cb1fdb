"""A hands-on course on eye detection, and the package that its lessons run on."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from eyelab.cascade.locator import EyeLocator
    from eyelab.images import read_image
    from eyelab.sdae.detector import LabelMapDetector
    from eyelab.video import EyeTracker, read_video

__version__ = "0.4.0"
__all__ = ["EyeLocator", "EyeTracker", "LabelMapDetector", "read_image", "read_video"]

# Loaded on first use, since scikit-learn and numba take most of a second to import.
_HOMES = {
    "EyeLocator": "eyelab.cascade.locator",
    "EyeTracker": "eyelab.video",
    "LabelMapDetector": "eyelab.sdae.detector",
    "read_image": "eyelab.images",
    "read_video": "eyelab.video",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'eyelab' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
