"""Lesson 11: pyramids, suppression, precision against recall, and the face finder's steps."""

import io
from collections.abc import Callable, Mapping, Sequence
from itertools import chain, pairwise

import numpy as np
import PIL.Image
from matplotlib.collections import PolyCollection
from matplotlib.image import AxesImage
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from eyelab.arrays import Bools, Floats, Image, Ints
from eyelab.geometry import box_centres, eye_distance
from eyelab.metrics import count_matches, eye_error
from eyelab.plots.canvas import Plot
from eyelab.plots.diagrams import Diagram
from eyelab.plots.eyes import coordinates, draw_points
from eyelab.plots.pictures import draw_boxes, draw_truth, outlines, show_image, show_map
from eyelab.plots.style import GREEN, GREY, HIGHLIGHT, PREDICTION, RED, WIDTH, YELLOW

GREY_LEVELS, OTHER_COLOURS = 24, 24  # of a saved figure
MANY_BOXES = 40  # more than these are drawn with thin lines
TOO_MANY_BOXES = 150  # more than these would hide the photo, so only their centres are drawn


class _PhotoPlot(Plot):
    """A plot of photos. A notebook saves it with fewer colours, which takes far fewer bytes."""

    def _repr_png_(self) -> bytes:
        pixels, file = self.pixels(), io.BytesIO()
        # The coloured lines get their own part of the palette, or they would tint the photos.
        is_coloured = np.ptp(pixels, axis=2) > 0
        indices = np.rint(pixels[..., 0] / 255 * (GREY_LEVELS - 1)).astype(np.uint8)
        lines = PIL.Image.fromarray(pixels[is_coloured][None])
        lines = lines.quantize(OTHER_COLOURS, PIL.Image.Quantize.MAXCOVERAGE, kmeans=1)
        indices[is_coloured] = GREY_LEVELS + np.array(lines)[0]
        picture = PIL.Image.fromarray(indices)
        palette = np.linspace(0, 255, GREY_LEVELS).astype(int).repeat(3).tolist()
        picture.putpalette(palette + (lines.getpalette() or []))
        picture.save(file, "png", optimize=True)
        return file.getvalue()

    def _photo(self, name: str, photo: Image, truth: ArrayLike) -> tuple[AxesImage, Line2D, Line2D]:
        """A panel whose photo, found boxes, true boxes and title can all change."""
        axes = self.axes[name]
        image = self.moving(show_image(axes, photo, "-"))
        found, true = self.moving(draw_boxes(axes)), self.moving(draw_truth(axes, truth))
        true.set_linewidth(1.2)
        self.moving(axes.title)
        return image, found, true


def _move_boxes(line: Line2D, boxes: Floats) -> None:
    line.set_data(outlines(boxes))
    line.set_linewidth(0.5 if len(boxes) > MANY_BOXES else 1.8)


class PhotoRow(_PhotoPlot):
    """Photos side by side at one height, with their true and found boxes.

    Parameters
    ----------
    photos : dict
        Maps each title to a grey photo.
    truth, found : sequence of arrays of shape (n, 4), optional
        Each photo's boxes.
    """

    def __init__(
        self,
        photos: Mapping[str, Image],
        truth: Sequence[ArrayLike] = (),
        found: Sequence[ArrayLike] = (),
    ) -> None:
        ratios = [photo.shape[1] / photo.shape[0] for photo in photos.values()]
        super().__init__([list(photos)], min(WIDTH / sum(ratios), 2.24) + 0.35, width_ratios=ratios)
        for title, photo in photos.items():
            show_image(self.axes[title], photo, title)
        for draw, boxes_by_photo in ((draw_truth, truth), (draw_boxes, found)):
            for axes, boxes in zip(self.axes.values(), boxes_by_photo, strict=False):
                draw(axes, boxes)


class PyramidRow(PhotoRow):
    """Packed pyramids side by side, all at one scale.

    Parameters
    ----------
    pyramids : sequence of uint8 arrays of shape (height, width)
    """

    def __init__(self, pyramids: Sequence[Image]) -> None:
        height = max(map(len, pyramids))
        padded = (np.pad(p, ((0, height - len(p)), (0, 0)), constant_values=255) for p in pyramids)
        super().__init__({f"Pyramid {n}": packed for n, packed in enumerate(padded, start=1)})


class ScoreMapPlot(_PhotoPlot):
    """A template, the window of an image that matches it best, and every window's score.

    Parameters
    ----------
    template : array of shape (side, side)
    image : array of shape (height, width)
    scores : 2D array
        Each window's correlation with the template, by its top left corner.
    """

    def __init__(self, template: Floats, image: Image, scores: Floats) -> None:
        super().__init__([["template", "image", "scores"]], 2.4, width_ratios=[1, 3, 3])
        show_image(self.axes["template"], template, "The template", vmin=None, vmax=None)
        show_image(self.axes["image"], image, "The best window", ticks=True)
        y, x = np.unravel_index(scores.argmax(), scores.shape)
        draw_boxes(self.axes["image"], [x, y, x + len(template), y + len(template)])
        axes = self.axes["scores"]
        shown = show_map(axes, scores, "Every window's score", ticks=True, cmap="gray", vmax=0.8)
        axes.plot(x, y, "o", color=PREDICTION, markerfacecolor="none", ms=12)
        axes.set(xlabel="x of its top left corner", ylabel="y of its top left corner")
        self.figure.colorbar(shown, shrink=0.8, label="correlation", extend="min")


class ScaleStepPlot(_PhotoPlot):
    """An image pyramid, and how well faces of each size are matched, for several scale steps.

    Parameters
    ----------
    pyramids : dict
        Maps each scale step to its levels, the largest first.
    window : int
        The window's side in pixels.
    widths : array of shape (n,)
        The face widths that were tried, in pixels.
    scores : dict
        Maps each scale step to the best window's score at each of `widths`.
    """

    def __init__(
        self,
        pyramids: Mapping[float, Sequence[Image]],
        window: int,
        widths: ArrayLike,
        scores: Mapping[float, ArrayLike],
    ) -> None:
        super().__init__([["levels", "scores"]], 2.9)
        self.pyramids, self.window, self.scores = pyramids, window, scores
        axes = self.axes["levels"]
        self.image = self.moving(show_image(axes, next(iter(pyramids.values()))[0], "-", True))
        self.borders = self.moving(draw_boxes(axes, colour=YELLOW, linewidth=0.8))
        self.moving(draw_boxes(axes, [0, 0, window, window], HIGHLIGHT, linewidth=2.5))
        self.moving(axes.title)
        axes = self.axes["scores"]
        for curve in scores.values():
            axes.plot(widths, curve, color=GREY, alpha=0.3, linewidth=1)
        self.curve = self.moving(axes.plot(widths, curve, color=HIGHLIGHT, linewidth=2.5)[0])
        axes.set(xlabel="width of the face (pixels)", ylabel="score of its best window")
        axes.set_title("This step, and the others in grey")

    def update(self, step: float) -> "ScaleStepPlot":
        """Show the pyramid with this scale `step`."""
        levels = self.pyramids[step]
        pile = levels[0].copy()
        for level in levels:
            pile[: level.shape[0], : level.shape[1]] = level
        self.image.set_data(pile)
        self.borders.set_data(outlines([(0, 0, *level.shape[::-1]) for level in levels]))
        windows = sum(np.prod(np.subtract(level.shape, self.window - 1)) for level in levels)
        self.axes["levels"].title.set_text(
            f"Step {step}: {len(levels)} levels, {windows:,} windows"
        )
        self.curve.set_ydata(self.scores[step])
        return self


class OverlapPlot(_PhotoPlot):
    """The boxes that non-maximum suppression keeps in a few photos.

    Parameters
    ----------
    scenes : sequence of tuples
        Each holds a photo, its true boxes, the candidates' boxes and their scores.
    suppress : callable
        `suppress(boxes, scores, overlap)` returns the indices of the boxes to keep.
    """

    def __init__(
        self,
        scenes: Sequence[tuple[Image, Floats, Floats, Floats]],
        suppress: Callable[[Floats, Floats, float], Ints],
    ) -> None:
        super().__init__([[str(number) for number in range(len(scenes))]], 3.1)
        self.scenes, self.suppress = scenes, suppress
        self.lines = [self._photo(str(n), *scene[:2])[1] for n, scene in enumerate(scenes)]

    def update(self, overlap: float) -> "OverlapPlot":
        """Show what is kept if `overlap` is the largest IoU allowed."""
        for axes, line, scene in zip(self.axes.values(), self.lines, self.scenes, strict=True):
            _, truth, boxes, scores = scene
            kept = boxes[self.suppress(boxes, scores, overlap)]
            _move_boxes(line, kept)
            found = f"{count_matches(truth, kept)} of {len(truth)} faces"
            axes.title.set_text(
                f"Overlap {overlap:.2f}: {len(kept)} of {len(boxes)} boxes, {found}"
            )
        return self


class ThresholdPlot(_PhotoPlot):
    """The answers above a threshold in one photo, and precision against recall in all.

    Parameters
    ----------
    photos : sequence of arrays of shape (height, width)
    truths : sequence of arrays of shape (n, 4)
        Each photo's true boxes.
    answers : sequence of tuples
        For each photo: the found boxes, their scores, and whether each is right.
    """

    def __init__(
        self,
        photos: Sequence[Image],
        truths: Sequence[Floats],
        answers: Sequence[tuple[Floats, Floats, Bools]],
    ) -> None:
        super().__init__([["photo", "curve"]], 3.1)
        self.photos, self.truths, self.answers = photos, truths, answers
        _, self.scores, is_right = map(np.concatenate, zip(*answers, strict=True))
        right_so_far = is_right[np.argsort(-self.scores)].cumsum()
        self.precision = right_so_far / np.arange(1, len(is_right) + 1)
        self.recall = right_so_far / sum(map(len, truths))

        self.image, self.right, self.truth = self._photo("photo", photos[0], truths[0])
        self.wrong = self.moving(draw_boxes(self.axes["photo"], colour=RED, linestyle=":"))
        axes = self.axes["curve"]
        axes.plot(self.recall, self.precision)
        axes.set(xlabel="recall", ylabel="precision", xlim=(0, 1.03), ylim=(0, 1.05), title="-")
        axes.legend([self.truth, self.right, self.wrong], ["truth", "right", "false alarm"], loc=3)
        self.point = self.moving(axes.plot([], [], "o", color=HIGHLIGHT, ms=9)[0])
        self.moving(axes.title)

    def update(self, threshold: float, photo: int = 0) -> "ThresholdPlot":
        """Show the answers that score above `threshold`, in the photo with this index."""
        boxes, scores, is_right = self.answers[photo]
        self.image.set_data(self.photos[photo])
        self.truth.set_data(outlines(self.truths[photo]))
        self.right.set_data(outlines(boxes[(scores > threshold) & is_right]))
        self.wrong.set_data(outlines(boxes[(scores > threshold) & ~is_right]))
        self.axes["photo"].title.set_text(f"Photo {photo}: scores above {threshold:.2f}")
        if count := int((self.scores > threshold).sum()):
            recall, precision = self.recall[count - 1], self.precision[count - 1]
            self.point.set_data([recall], [precision])
            result = f"precision {precision:.2f}, recall {recall:.2f}"
        else:
            self.point.set_data([], [])
            result = "no answers"
        self.axes["curve"].title.set_text(f"All {len(self.photos)} photos: {result}")
        return self


class StepsPlot(_PhotoPlot):
    """The candidates that are left after each step of the search for faces.

    Parameters
    ----------
    photos : sequence of arrays of shape (height, width)
    truths : sequence of arrays of shape (n, 4)
        Each photo's true boxes.
    kept : sequence of dict
        For each photo, it maps each step's name to the boxes that are left.
    """

    def __init__(
        self,
        photos: Sequence[Image],
        truths: Sequence[Floats],
        kept: Sequence[Mapping[str, Floats]],
    ) -> None:
        names = ["truth", *kept[0]]
        grid = np.reshape(names + ["."] * (-len(names) % 3), (-1, 3)).tolist()
        super().__init__(grid, 2.1 * len(grid))
        self.photos, self.truths, self.kept = photos, truths, kept
        self.panels = {name: self._photo(name, photos[0], ()) for name in names}
        self.dots = {
            name: self.moving(self.axes[name].plot([], [], ".", color=PREDICTION, ms=2.5)[0])
            for name in kept[0]
        }

    def update(self, photo: int = 0) -> "StepsPlot":
        """Show the search in the photo with this index."""
        for image, _, _ in self.panels.values():
            image.set_data(self.photos[photo])
        self.panels["truth"][2].set_data(outlines(self.truths[photo]))
        self.axes["truth"].title.set_text(f"Photo {photo}: {len(self.truths[photo])} faces")
        for name, boxes in self.kept[photo].items():
            as_dots = len(boxes) > TOO_MANY_BOXES
            _move_boxes(self.panels[name][1], boxes[:0] if as_dots else boxes)
            self.dots[name].set_data(coordinates(box_centres(boxes) if as_dots else ()))
            self.axes[name].title.set_text(f"After {name}: {len(boxes)}")
        return self


class EyeStepsPlot(_PhotoPlot):
    """Close-ups of one face, with the eyes and their Err after each step of the locator.

    Parameters
    ----------
    image : array of shape (height, width)
    truth : array of shape (2, 2)
        The true eyes.
    steps : dict
        Maps each step's name to the eyes after it.
    """

    def __init__(self, image: Image, truth: Floats, steps: Mapping[str, Floats]) -> None:
        super().__init__([list(steps)], 2.1)
        (x, y), distance = truth.mean(axis=0), float(eye_distance(truth))
        for name, eyes in steps.items():
            axes = self.axes[name]
            show_image(axes, image, f"{name}\nErr = {eye_error(truth, eyes):.3f}")
            marks = [draw_points(axes, "truth", truth), draw_points(axes, "found", eyes)]
            axes.set_xlim(x - 0.85 * distance, x + 0.85 * distance)
            axes.set_ylim(y + 0.35 * distance, y - 0.35 * distance)
        self.figure.legend(handles=marks, loc="lower center", ncols=2)


class HistogramPlot(_PhotoPlot):
    """Crops with their histograms of oriented gradients drawn on top, as fans.

    Parameters
    ----------
    crops : dict
        Maps each title to a grey crop.
    histograms : sequence of arrays of shape (rows, columns, directions)
        One for each crop.
    other : 2D array
        scikit-image's picture of the first crop's histograms, for comparison.
    """

    def __init__(
        self, crops: Mapping[str, Image], histograms: Sequence[Floats], other: Floats
    ) -> None:
        super().__init__([[*crops, "other"]], 2.5)
        for (title, crop), blocks in zip(crops.items(), histograms, strict=True):
            show_image(self.axes[title], crop, title)
            self.axes[title].add_collection(_fans(blocks, crop.shape))
        show_image(self.axes["other"], other, "scikit-image's hog", vmax=other.max() / 2)


def _fans(histograms: Floats, shape: tuple[int, ...]) -> PolyCollection:
    """A wedge for each direction of every second histogram, on a crop of `shape`."""
    rows, columns, directions = histograms.shape
    grid = np.stack(np.meshgrid(range(columns), range(rows)), axis=-1)
    centres = (grid - grid.mean(axis=(0, 1))) * (shape[1] // columns)
    centres += np.subtract(shape[::-1], 1) / 2
    angles = 2 * np.pi * (np.arange(directions)[:, None] + (0, -0.4, 0.4)) / directions
    wedges = np.stack([np.cos(angles), np.sin(angles)], axis=-1) * [[0], [3], [3]]
    corners = centres[:, :, None, None] + histograms[..., None, None] * wedges
    shown = list(corners[1::2, 1::2].reshape(-1, 3, 2))
    return PolyCollection(shown, facecolors=YELLOW, edgecolors="black", linewidths=0.4)


def locator_diagram() -> Diagram:
    """Draw the steps from a photo to its eyes, with the paper's step apart from our additions.

    Returns
    -------
    Diagram
    """
    diagram = Diagram(height=3.5)
    diagram.text("The face finder (ours), once for each photo", 0.1, 0.2, ha="left")
    pyramid = diagram.box("Packed\npyramid", 0.66, 1.2, 1.12, 0.7)
    haar = [
        diagram.box("Haar cascade\n14×14\nwindows", 2.3, 0.75, 1.12, 0.7),
        diagram.box("Network 1\n14×14\ngrey levels", 3.9, 0.75, 1.12, 0.7),
        diagram.box("Networks 2, 3\n24×24, 41×41\ngradients", 5.6, 0.75, 1.3, 0.7),
    ]
    painted = [
        diagram.box("Convolutions\npaint a\nlabel map", 2.3, 1.65, 1.12, 0.7),
        diagram.box("Its bright cells\nare merged\ninto proposals", 3.9, 1.65, 1.12, 0.7),
        diagram.box("Verifier, twice\n32×32\ngrey levels", 5.6, 1.65, 1.3, 0.7),
    ]
    diagram.text("or", 2.3, 1.2)
    suppression = diagram.box("Non-maximum\nsuppression", 7.735, 1.2, 1.12, 0.7)
    diagram.text("Then once for each face", 0.1, 3.0, ha="left")
    eyes = [
        diagram.box("The paper's\ncascades\n(lessons 7, 8)", 7.735, 3.0, 1.12, 0.7, GREEN, True),
        diagram.box("Refiner (ours)\n36×28\ngradients", 5.6, 3.0, 1.12, 0.7),
        diagram.box("Two eye\ncentres", 3.49, 3.0, 1.12, 0.7, GREY),
    ]
    routes = [pyramid, *haar, suppression, *eyes], [pyramid, *painted, suppression]
    for start, end in chain(*map(pairwise, routes)):
        diagram.arrow(start, end)
    diagram.text("a rough guess at each face's eyes", 7.63, 2.35, ha="right")
    return diagram
