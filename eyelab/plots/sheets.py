"""`Picture`, an image with marks on it, and `Sheet`, a figure made of pictures."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from eyelab.geometry import as_boxes
from eyelab.metrics import count_matches
from eyelab.plots.canvas import Plot
from eyelab.plots.captions import counted, listed, plain
from eyelab.plots.pictures import as_points, draw_boxes, draw_points, draw_truth, show_image, shrink
from eyelab.plots.style import MAP_COLOURS, WIDTH

GREY_LEVELS, MAP = (0, 255), (0, 1)
STRETCHED = (None, None)  # from the image's lowest value to its highest
LARGEST_SIDE = 900  # pixels; a phone's photo is slow to show whole
TITLE_LINE, LEGEND = 0.19, 0.35  # heights in inches


@dataclass(frozen=True)
class Picture:
    """A panel that shows an image, with `truth` and `found` boxes (n, 4) and points on it.

    `levels` are the values for black and for white. With (0, 1), the image is a map and is shown
    in colour. `points` maps "truth", "guess", "found", "hidden" or "accepted" to points (n, 2).
    """

    title: str
    image: ArrayLike
    levels: tuple[float | None, float | None] = GREY_LEVELS
    truth: ArrayLike | None = None
    found: ArrayLike | None = None
    points: Mapping[str, ArrayLike] = field(default_factory=dict)

    def draw(self, axes: Axes, **style: Any) -> None:
        """Draw it in `axes`. `style` is passed on to `show_image`."""
        image, (low, high) = np.asarray(self.image), self.levels
        height, width = image.shape[:2]
        if image.ndim == 2 and image.dtype == np.uint8:
            image = shrink(image, LARGEST_SIDE)
        colours = MAP_COLOURS if self.levels == MAP else "gray"
        extent = (-0.5, width - 0.5, height - 0.5, -0.5)  # the marks keep their coordinates
        style = {"vmin": low, "vmax": high, "cmap": colours, "extent": extent, **style}
        show_image(axes, image, self.title, **style)
        if self.truth is not None:
            draw_truth(axes, self.truth)
        if self.found is not None:
            draw_boxes(axes, self.found, label="found")
        for kind, points in self.points.items():
            draw_points(axes, kind, points)

    def describe(self) -> str:
        """Its title, what it shows, and where its first boxes are."""
        sentences = [f"{plain(self.title)}.", describe([self])]
        for kind, boxes in (("True", self.truth), ("Found", self.found)):
            if boxes is not None and np.size(boxes):
                spans = [
                    f"{x1 - x0:.0f}×{y1 - y0:.0f} at x = {x0:z.0f}"
                    for x0, y0, x1, y1 in as_boxes(boxes)[:3]
                ]
                sentences.append(f"{kind}: {listed(spans)}.")
        return " ".join(filter(None, sentences))


class Sheet(Plot):
    """Rows of pictures, each at most `row_height` inches high.

    The description starts with `subject`, and goes on to what the marks and maps show.
    """

    def __init__(
        self, rows: Sequence[Sequence[Picture]], subject: str, row_height: float = 2.6
    ) -> None:
        widths = [_aspect(picture) for picture in rows[0]]
        heights = [
            min(WIDTH / sum(widths) * widths[0] / _aspect(row[0]), row_height) for row in rows
        ]
        lines = sum(max(len(picture.title.splitlines()) for picture in row) for row in rows)
        self.pictures = [picture for row in rows for picture in row]
        has_legend = any("truth" in each.points or "guess" in each.points for each in self.pictures)
        height = sum(heights) + 0.05 * len(rows) + TITLE_LINE * lines + LEGEND * has_legend + 0.05
        mosaic = [
            [f"{number} {column}" if column < len(row) else "." for column in range(len(widths))]
            for number, row in enumerate(rows)
        ]
        super().__init__(mosaic, height, width_ratios=widths, height_ratios=heights)
        self.panels = list(self.axes.values())
        for axes, picture in zip(self.panels, self.pictures, strict=True):
            picture.draw(axes, interpolation="auto")
        if has_legend:
            self.legend(self.panels[0], below=True)
        self.description = f"{plain(subject)} {describe(self.pictures)}".strip()


def _aspect(picture: Picture) -> float:
    height, width = np.shape(picture.image)[:2]
    return width / height


def titles_for(titles: Sequence[str], count: int) -> list[str]:
    """`titles`, with an empty one for each of `count` pictures that has none."""
    return [*titles, *[""] * (count - len(titles))]


def titled(titles: Iterable[str]) -> str:
    """Such as ", titled “a” and “b”", or nothing if the titles are empty."""
    quoted = [f"“{plain(title)}”" for title in titles if title]
    return f", titled {listed(quoted)}" if quoted else ""


def describe(pictures: Sequence[Picture]) -> str:
    """What the boxes, the points and the maps of `pictures` show, in one sentence if any."""
    parts = [*_describe_boxes(pictures), *_describe_points(pictures), *_describe_maps(pictures)]
    return f"{'; '.join(parts).capitalize()}." if parts else ""


def _describe_boxes(pictures: Sequence[Picture]) -> Iterator[str]:
    truth = [as_boxes(each.truth) for each in pictures if each.truth is not None]
    found = [as_boxes(each.found) for each in pictures if each.found is not None]
    if truth and len(truth) == len(found):
        right = list(map(count_matches, truth, found))
        each = listed(f"{count} of {len(boxes)}" for count, boxes in zip(right, truth, strict=True))
        false = sum(map(len, found)) - sum(right)
        yield f"true boxes found: {each}, with {counted(false, 'false box')}"
    elif truth or found:
        yield f"{'true' if truth else 'found'} boxes: {listed(map(len, truth or found))}"


def _describe_points(pictures: Sequence[Picture]) -> Iterator[str]:
    for kind, noun in (("guess", "the worst guess"), ("found", "the worst answer")):
        misses = [
            _largest_miss(each.points["truth"], each.points[kind])
            for each in pictures
            if kind in each.points and np.size(each.points.get("truth", ()))
        ]
        if misses:
            texts = ["no answer" if np.isnan(miss) else f"{miss:.1f}" for miss in misses]
            yield f"pixels from {noun} to the truth: {listed(texts)}"


def _largest_miss(truth: ArrayLike, points: ArrayLike) -> float:
    """How far the worst of `points` is from its own true point, or else from the nearest one."""
    truth, points = as_points(truth), as_points(points)
    if len(points) == len(truth):
        return np.linalg.norm(points - truth, axis=1).max()
    distances = np.linalg.norm(points[:, None] - truth, axis=2)
    return distances.min(axis=1).max() if distances.size else np.nan


def _describe_maps(pictures: Sequence[Picture]) -> Iterator[str]:
    if maps := [np.asarray(each.image, float) for each in pictures if each.levels == MAP]:
        peaks = listed(map(np.nanmax, maps), ".2f")
        areas = listed((np.mean(each > 0.5) for each in maps), ".0%")
        subject = "the map peaks" if len(maps) == 1 else "the maps peak"
        yield f"{subject} at {peaks}, with {areas} of the pixels above 0.5"
