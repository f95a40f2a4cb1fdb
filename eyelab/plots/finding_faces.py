"""Lesson 11: pyramids, suppression, precision against recall, and the face finder's steps."""

from collections.abc import Callable, Mapping, Sequence
from itertools import chain, pairwise, zip_longest

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from numpy.typing import ArrayLike

from eyelab.arrays import Bools, Floats, Image, Ints
from eyelab.geometry import box_centres
from eyelab.metrics import count_matches, eye_error
from eyelab.plots.canvas import Plot
from eyelab.plots.captions import counted, listed, named
from eyelab.plots.diagrams import Diagram
from eyelab.plots.localisation import close_up
from eyelab.plots.pictures import draw_boxes, draw_points, draw_truth, show_image, show_map
from eyelab.plots.sheets import Picture, Sheet, titled
from eyelab.plots.style import GREEN, GREY, HIGHLIGHT, PREDICTION, RED, YELLOW

MANY_BOXES = 40  # more than these are drawn with thin lines
TOO_MANY_BOXES = 150  # more than these would hide the photo, so only their centres are drawn


def _draw_candidates(axes: Axes, boxes: Floats) -> None:
    draw_boxes(axes, boxes, linewidth=0.5 if len(boxes) > MANY_BOXES else 1.8)


class PhotoRow(Sheet):
    """Titled `photos` side by side, with each one's `truth` and `found` boxes (n, 4) if given."""

    def __init__(
        self,
        photos: Mapping[str, Image],
        truth: Sequence[ArrayLike] = (),
        found: Sequence[ArrayLike] = (),
    ) -> None:
        columns = zip_longest(photos, truth[: len(photos)], found[: len(photos)])
        pictures = [Picture(title, photos[title], truth=t, found=f) for title, t, f in columns]
        super().__init__([pictures], f"{counted(len(photos), 'photo')}{titled(photos)}.", 2.24)


class PyramidRow(PhotoRow):
    """Packed pyramids side by side, all at one scale."""

    def __init__(self, pyramids: Sequence[Image]) -> None:
        height = max(map(len, pyramids))
        padded = (np.pad(p, ((0, height - len(p)), (0, 0)), constant_values=255) for p in pyramids)
        super().__init__({f"Pyramid {n}": packed for n, packed in enumerate(padded, start=1)})
        sizes = listed(f"{each.shape[1]}×{len(each)}" for each in pyramids)
        self.description = f"Ever smaller copies of the photo, packed in images of {sizes} pixels."


class ScoreMapPlot(Plot):
    """A `template`, its best window in an image, and each window's score by its corner."""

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
        self.description = (
            f"Of {scores.size:,} windows, the one at ({x}, {y}) matches the template best, with a "
            f"correlation of {scores.max():.2f}. {np.sum(scores > 0.5)} score above 0.5."
        )


class ScaleStepPlot(Plot):
    """An image pyramid, and how well a `window` matches faces of each of `widths`.

    `pyramids` maps each scale step to its levels, the largest first. `scores` maps it to the best
    window's score at each width.
    """

    def __init__(
        self,
        pyramids: Mapping[float, Sequence[Image]],
        window: int,
        widths: ArrayLike,
        scores: Mapping[float, ArrayLike],
    ) -> None:
        super().__init__([["levels", "scores"]], 2.9)
        self.pyramids, self.window, self.widths, self.scores = pyramids, window, widths, scores
        axes = self.axes["scores"]
        for curve in scores.values():
            axes.plot(widths, curve, color=GREY, alpha=0.3, linewidth=1)
        axes.set(xlabel="width of the face (pixels)", ylabel="score of its best window")
        axes.set_title("This step, and the others in grey")

    def draw(self, step: float) -> str:
        """Draw the pyramid with this scale `step`."""
        axes, levels, scores = self.axes["levels"], self.pyramids[step], self.scores[step]
        pile = levels[0].copy()
        for level in levels:
            pile[: level.shape[0], : level.shape[1]] = level
        windows = sum(np.prod(np.subtract(level.shape, self.window - 1)) for level in levels)
        title = f"Step {step}: {len(levels)} levels, {windows:,} windows"
        show_image(axes, pile, title, ticks=True)
        draw_boxes(axes, [(0, 0, *level.shape[::-1]) for level in levels], YELLOW, linewidth=0.8)
        draw_boxes(axes, [0, 0, self.window, self.window], HIGHLIGHT, linewidth=2.5)
        self.axes["scores"].plot(self.widths, scores, color=HIGHLIGHT, linewidth=2.5)
        return (
            f"{title}. A face scores up to {np.max(scores):.2f}, but only {np.min(scores):.2f} "
            f"if it is {np.asarray(self.widths)[np.argmin(scores)]} pixels wide."
        )


class OverlapPlot(Plot):
    """The boxes that non-maximum suppression keeps in a few `scenes`.

    A scene is a photo, its true boxes, the candidates' boxes and their scores.
    `suppress(boxes, scores, overlap)` returns the indices of the boxes to keep.
    """

    def __init__(
        self,
        scenes: Sequence[tuple[Image, Floats, Floats, Floats]],
        suppress: Callable[[Floats, Floats, float], Ints],
    ) -> None:
        super().__init__([[str(number) for number in range(len(scenes))]], 3.1)
        self.scenes, self.suppress = scenes, suppress
        for axes, (photo, truth, _, _) in zip(self.axes.values(), scenes, strict=True):
            Picture("", photo, truth=truth).draw(axes)

    def draw(self, overlap: float) -> str:
        """Draw what is kept if `overlap` is the largest IoU allowed."""
        outcomes = []
        for number, (_, truth, boxes, scores) in enumerate(self.scenes):
            axes, kept = self.axes[str(number)], boxes[self.suppress(boxes, scores, overlap)]
            _draw_candidates(axes, kept)
            found = f"{count_matches(truth, kept)} of {len(truth)} faces"
            axes.set_title(f"Overlap {overlap:.2f}: {len(kept)} of {len(boxes)} boxes, {found}")
            outcomes.append(f"{len(kept)} of {len(boxes)} boxes in scene {number + 1} ({found})")
        return f"An overlap of {overlap:.2f} keeps {listed(outcomes)}."


class ThresholdPlot(Plot):
    """The answers above a threshold in one of `photos`, and precision against recall in all.

    For each photo, `truths` has the true boxes, and `answers` has the found boxes, their scores
    and whether each is right.
    """

    def __init__(
        self,
        photos: Sequence[Image],
        truths: Sequence[Floats],
        answers: Sequence[tuple[Floats, Floats, Bools]],
    ) -> None:
        super().__init__([["photo", "curve"]], 3.4)
        self.photos, self.truths, self.answers = photos, truths, answers
        _, self.scores, is_right = map(np.concatenate, zip(*answers, strict=True))
        right_so_far = is_right[np.argsort(-self.scores)].cumsum()
        self.precision = right_so_far / np.arange(1, len(is_right) + 1)
        self.recall = right_so_far / sum(map(len, truths))
        self.axes["curve"].plot(self.recall, self.precision)
        self.axes["curve"].set(xlabel="recall", ylabel="precision", xlim=(0, 1.03), ylim=(0, 1.05))

    def draw(self, threshold: float, photo: int = 0) -> str:
        """Draw the answers that score above `threshold`, in the photo with this index."""
        axes, (boxes, scores, is_right) = self.axes["photo"], self.answers[photo]
        right, wrong = (boxes[(scores > threshold) & kind] for kind in (is_right, ~is_right))
        show_image(axes, self.photos[photo], f"Photo {photo}: scores above {threshold:.2f}")
        draw_truth(axes, self.truths[photo])
        draw_boxes(axes, right, label="right")
        draw_boxes(axes, wrong, RED, linestyle=":", label="false alarm")
        self.legend(axes, below=True)

        overall = "no answers"
        if count := int((self.scores > threshold).sum()):
            recall, precision = self.recall[count - 1], self.precision[count - 1]
            self.axes["curve"].plot(recall, precision, "o", color=HIGHLIGHT, ms=9)
            overall = f"precision {precision:.2f}, recall {recall:.2f}"
        self.axes["curve"].set_title(f"All {len(self.photos)} photos: {overall}")
        return (
            f"A threshold of {threshold:.2f} finds {len(right)} of the {len(self.truths[photo])} "
            f"faces in photo {photo}, with {counted(len(wrong), 'false alarm')}. In all "
            f"{len(self.photos)} photos: {overall}."
        )


class StepsPlot(Plot):
    """The candidates that are left after each step of the search for faces.

    For each of `photos`, `truths` has the true boxes, and `kept` maps each step's name to the
    boxes that are left.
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

    def draw(self, photo: int = 0) -> str:
        """Draw the search in the photo with this index."""
        image, truth = self.photos[photo], self.truths[photo]
        Picture(f"Photo {photo}: {len(truth)} faces", image, truth=truth).draw(self.axes["truth"])
        for name, boxes in self.kept[photo].items():
            show_image(self.axes[name], image, f"After {name}: {len(boxes)}")
            if len(boxes) > TOO_MANY_BOXES:
                draw_points(self.axes[name], "accepted", box_centres(boxes), color=PREDICTION, ms=2)
            else:
                _draw_candidates(self.axes[name], boxes)
        left = named({name: len(boxes) for name, boxes in self.kept[photo].items()}, ",")
        return f"Photo {photo} has {len(truth)} faces. The candidates after each step: {left}."


class EyeStepsPlot(Sheet):
    """Close-ups of a face with `truth` for eyes. `steps` maps each step's name to its eyes."""

    def __init__(self, image: Image, truth: Floats, steps: Mapping[str, Floats]) -> None:
        errors = {name: eye_error(truth, eyes) for name, eyes in steps.items()}
        pictures = [
            close_up(f"{name}\nErr = {errors[name]:.3f}", image, truth, found=eyes)
            for name, eyes in steps.items()
        ]
        super().__init__([pictures], "")
        self.description = f"One face's Err after each step: {named(errors, '.3f')}."


class HistogramPlot(Sheet):
    """Titled `crops`, with their histograms of oriented gradients drawn on top as fans.

    Each of `histograms` has shape (rows, columns, directions). `other` is scikit-image's picture
    of the first.
    """

    def __init__(
        self, crops: Mapping[str, Image], histograms: Sequence[Floats], other: Floats
    ) -> None:
        pictures = [Picture(title, crop) for title, crop in crops.items()]
        pictures.append(Picture("scikit-image's hog", other, (0, other.max() / 2)))
        alike = np.corrcoef(histograms[0].ravel(), histograms[-1].ravel())[0, 1]
        subject = (
            f"Fans of {histograms[0].shape[-1]} directions show the gradients in each part of the "
            f"crops{titled(crops)}. The crops' histograms correlate at {alike:.2f}."
        )
        super().__init__([pictures], subject)
        for axes, crop, blocks in zip(self.panels, crops.values(), histograms, strict=False):
            axes.add_collection(_fans(blocks, crop.shape))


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
    """Draw the steps from a photo to its eyes, with the paper's step apart from our additions."""
    diagram = Diagram(
        3.5,
        "Our face finder reads a pyramid, either with a Haar cascade and 3 networks, or with a "
        "label map and a verifier. Non-maximum suppression leaves a rough guess for each face. "
        "The paper's cascades, and then our refiner, turn that into 2 eye centres.",
    )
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
