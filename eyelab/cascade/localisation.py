"""From a rough guess to the centres of two eyes (Niu et al., section 2.2)."""

from collections.abc import Iterator, Sequence

import numpy as np

from eyelab.arrays import Floats, Image
from eyelab.cascade.cascade import Cascade
from eyelab.cascade.eye_samples import REGION, WINDOW, WINDOW_CENTRE
from eyelab.cascade.fusion import FUSIONS, Fusion, Vote, densest_window
from eyelab.cascade.windows import image_windows
from eyelab.geometry import transform_each
from eyelab.options import choose


def cast_votes(cascades: Sequence[Cascade], region: Image, radius: float) -> Iterator[Vote]:
    """Each cascade's vote on a search `region`, in the region's coordinates (section 2.2.1)."""
    windows = image_windows(region, WINDOW)
    for cascade in cascades:
        numbers, _ = cascade.scan(windows)
        if len(numbers):
            centres = windows.corners(numbers) + WINDOW_CENTRE
            yield Vote(densest_window(centres, float(radius)), len(numbers))
        else:
            yield Vote(None, 0)


def localise(
    cascades: Sequence[Cascade],
    image: Image,
    guess: Floats,
    fusion: str | Fusion,
    radius: float,
    across: Floats | None = None,
) -> tuple[Floats, bool]:
    """Search a region around each eye of `guess`, the right one mirrored, and fuse the votes.

    Parameters
    ----------
    cascades : sequence of Cascade
        The paper's C_1 to C_n.
    image : uint8 array of shape (height, width)
    guess : array of shape (2, 2)
        The rough (x, y) of both eyes, in pixels, the one on the image's left first.
    fusion, radius
        As in `EyeLocator`.
    across : array of shape (2,), optional
        For a turned head, as in `View.cut_both_sides`.

    Returns
    -------
    eyes : array of shape (2, 2)
    estimated : bool
        True if no cascade fired on one of the eyes, so that its guess was kept.
    """
    fuse = choose("fusion", fusion, FUSIONS)
    regions, matrices = REGION.cut_both_sides(image, guess, across)
    found = [fuse(cast_votes(cascades, region, radius)) for region in regions]
    points = np.array([[REGION.eyes[0] if point is None else point] for point in found], float)
    return transform_each(matrices, points)[:, 0], any(point is None for point in found)
