"""Names for the kinds of array that eyelab passes around."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Image = NDArray[np.uint8]  # grey, (height, width)
Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Point = tuple[float, float]  # (x, y)
Size = tuple[int, int]  # (width, height)
