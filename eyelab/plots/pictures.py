"""Images, and marks on them, in the course's coordinates and colours."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.image import AxesImage
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from eyelab.arrays import Floats, Image
from eyelab.geometry import as_boxes
from eyelab.images import image_size
from eyelab.plots.style import MAP_COLOURS, MARKS, PREDICTION, TRUTH
from eyelab.resample import resize


def show_image(
    axes: Axes, image: ArrayLike, title: str = "", ticks: bool = False, **style: Any
) -> AxesImage:
    """Show an image in a panel, with axes in pixels if `ticks` is true.

    `style` is passed on to `imshow`. Unless it sets `vmin` and `vmax`, 0 is black and 255 white.
    """
    style = {"cmap": "gray", "vmin": 0, "vmax": 255, "interpolation": "nearest", **style}
    shown = axes.imshow(np.asarray(image), **style)
    left, right, bottom, top = shown.get_extent()
    axes.set(xlim=(left, right), ylim=(bottom, top))  # a box on the edge must not widen the panel
    axes.set_title(title)
    if ticks:
        axes.set(xlabel="x (pixels)", ylabel="y (pixels)")
    else:
        axes.set_axis_off()
    return shown


def show_map(axes: Axes, values: ArrayLike, title: str = "", **style: Any) -> AxesImage:
    """Show a map of values from 0 (dark blue) to 1 (yellow). `style` is for `show_image`."""
    return show_image(axes, values, title, **{"cmap": MAP_COLOURS, "vmax": 1, **style})


def add_map_scale(axes: Axes) -> None:
    """Put the colours of `show_map`, with their values, beside a panel."""
    axes.figure.colorbar(ScalarMappable(cmap=MAP_COLOURS), ax=axes, shrink=0.85)


def shrink(image: Image, side: int) -> Image:
    """A grey `image` at no more than `side` pixels either way."""
    width, height = image_size(image)
    scale = min(side / max(width, height), 1)
    size = max(round(width * scale), 1), max(round(height * scale), 1)
    return resize(np.ascontiguousarray(image), size)


def zoom_in(axes: Axes, margin: float) -> None:
    """Hide `margin` pixels on each side of the image that `axes` shows."""
    (left, right), (bottom, top) = axes.get_xlim(), axes.get_ylim()
    axes.set(xlim=(left + margin, right - margin), ylim=(bottom - margin, top + margin))


def draw_boxes(axes: Axes, boxes: ArrayLike = (), colour: str = PREDICTION, **style: Any) -> Line2D:
    """Outline `boxes` (n, 4) with one broken line. `style` is passed on to `plot`."""
    # matplotlib puts pixel centres at integers, so their edges lie half a pixel before.
    x0, y0, x1, y1 = as_boxes(boxes).T - 0.5
    gap = np.full_like(x0, np.nan)
    x, y = np.ravel([x0, x1, x1, x0, x0, gap], "F"), np.ravel([y0, y0, y1, y1, y0, gap], "F")
    return axes.plot(x, y, **{"color": colour, "linewidth": 1.8, **style})[0]


def draw_truth(axes: Axes, boxes: ArrayLike = ()) -> Line2D:
    """Outline true `boxes`. They are dashed as well as blue, so that colour is not the only cue."""
    return draw_boxes(axes, boxes, TRUTH, linestyle="--", label="truth")


def as_points(points: ArrayLike) -> Floats:
    """Any number of points, also none, as an array of shape (n, 2)."""
    return np.reshape(np.asarray(points, float), (-1, 2))


def draw_points(axes: Axes, kind: str, points: ArrayLike = (), **style: Any) -> Line2D:
    """Mark `points` (..., 2) as one of `MARKS`."""
    style = {"linestyle": "none", "markeredgewidth": 1.8, "label": kind, **MARKS[kind], **style}
    return axes.plot(*as_points(points).T, **style)[0]


def draw_circles(axes: Axes, centres: ArrayLike, radius: float, **style: Any) -> Line2D:
    """Draw a circle around each of `centres`, with one broken line."""
    angles = np.append(np.linspace(0, 2 * np.pi, 48), np.nan)
    rim = radius * np.stack([np.cos(angles), np.sin(angles)], axis=1)
    return axes.plot(*as_points(as_points(centres)[:, None] + rim).T, **style)[0]


def tile(images: ArrayLike, columns: int, rows: int | None = None) -> Floats:
    """Arrange `images` (n, height, width) in a grid, as one picture.

    With `rows`, the grid has that size however many images there are. Empty cells, and the
    lines between the images, are NaN, which matplotlib leaves blank.

    >>> tile([[[1]], [[2]]], columns=2).tolist()
    [[1.0, nan, 2.0]]
    """
    stack = np.asarray(images)
    cells = columns * (rows or -(-len(stack) // columns))
    stack = stack[:cells].astype(np.float32)
    padded = np.pad(stack, ((0, cells - len(stack)), (0, 1), (0, 1)), constant_values=np.nan)
    _, height, width = padded.shape
    grid = padded.reshape(-1, columns, height, width).swapaxes(1, 2)
    return grid.reshape(-1, columns * width)[:-1, :-1]
