"""A record of one search for faces, so that each of its steps can be looked at."""

from dataclasses import dataclass, field

from eyelab.arrays import Image, Size
from eyelab.cascade.additions.suppression import Candidates


@dataclass(eq=False)
class SearchTrace:
    """What `FaceFinder.trace` returns.

    Attributes
    ----------
    image_size : (width, height)
    pyramids : list of arrays of shape (height, width)
        The packed pyramids that were scanned, in order.
    windows : int
        How many positions were scored: cells of the label map, or windows of a Haar cascade.
    steps : dict
        Maps each step's name, in order, to the candidates that it kept: their eyes (n, 2, 2), in
        the image's pixels, and their scores (n,). Only scores of one step can be compared.
    """

    image_size: Size
    pyramids: list[Image] = field(default_factory=list, repr=False)
    windows: int = 0
    steps: dict[str, Candidates] = field(default_factory=dict, repr=False)
