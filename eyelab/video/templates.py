"""Template matching: following a face by how it looked, while the face finder is unsure of it."""

import math

import numpy as np

from eyelab.arrays import Floats, Image
from eyelab.geometry import transform_points
from eyelab.nn.view import View

VIEW = View.of_face((24, 24), distance=14, eye_row=7)
STEPS = 5
OUTLIER = 0.5  # standard deviations of difference at which a pixel counts for a quarter


def cut_template(frame: Image, eyes: Floats) -> Image:
    """A small upright picture of the face that has these `eyes`."""
    return VIEW.cut(frame[None], eyes[None])[0][0]


def standardised(template: Image | Floats) -> Floats:
    """`template` with a mean of 0 and a standard deviation of nearly 1, or of 0 if it is flat."""
    values = template.astype(float)
    values -= values.sum() / values.size  # `mean` takes twice as long, and this runs every frame
    return values / math.sqrt(np.vdot(values, values) / values.size + 1)


def correlation(a: Image | Floats, b: Image | Floats) -> float:
    """How alike two templates are, from -1 to 1, whatever their brightness and contrast."""
    return float(np.vdot(standardised(a), standardised(b))) / a.size


def half_correlation(a: Image | Floats, b: Image | Floats) -> float:
    """The `correlation` of the left halves or of the right halves, whichever is higher."""
    middle = a.shape[1] // 2
    return max(correlation(a[:, :middle], b[:, :middle]), correlation(a[:, middle:], b[:, middle:]))


def align(frame: Image, template: Image | Floats, eyes: Floats) -> Floats:
    """Shift, turn and scale `eyes` until `frame` matches `template` (Lucas and Kanade, 1981)."""
    wanted = standardised(template)
    down, across = np.gradient(wanted)
    centre = (np.array(VIEW.size) - 1) / 2
    x, y = np.arange(VIEW.size[0]) - centre[0], np.arange(VIEW.size[1])[:, None] - centre[1]
    # How each pixel changes with a shift along x, a shift along y, a scaling and a turn.
    columns = across, down, across * x + down * y, down * x - across * y
    jacobian = np.reshape(columns, (4, -1))
    for _ in range(STEPS):
        crops, matrices = VIEW.cut(frame[None], eyes[None])
        errors = (wanted - standardised(crops[0])).ravel()
        # Pixels that differ greatly are something else, such as a hand, and should not pull.
        weighted = jacobian / (1 + (errors / OUTLIER) ** 2) ** 2
        *shift, scale, turn = np.linalg.solve(weighted @ jacobian.T + np.eye(4), weighted @ errors)
        moved = VIEW.eyes + shift + (VIEW.eyes - centre) @ [[scale, turn], [-turn, scale]]
        eyes = transform_points(matrices[0], moved)
    return eyes
