"""Workshop 8b: pictures of what the student's own functions return."""

from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise

import numpy as np

from eyelab.arrays import Floats, Image, Ints
from eyelab.images import as_grey
from eyelab.plots.bars import Bars
from eyelab.plots.boosting import describe_weights, show_weights
from eyelab.plots.canvas import Plot
from eyelab.plots.captions import counted, listed, named
from eyelab.plots.diagrams import Diagram
from eyelab.plots.eyes import FaceSheet as Faces
from eyelab.plots.eyes import WindowRows as Windows
from eyelab.plots.pictures import draw_boxes, draw_points, show_image, tile
from eyelab.plots.sheets import STRETCHED, Picture, Sheet
from eyelab.plots.style import CLASSES, GREEN, GREY, HIGHLIGHT, MAP_COLOURS

# The workshop takes all of its figures from this module.
__all__ = ["Faces", "Windows"]

# The parts of the method: what goes into each, its steps, and what comes out.
PARTS = {
    "Features": ("windows", ["integral_images", "haar_responses"], "responses"),
    "Boosting": ("responses", ["best_stump", "adaboost", "boosted_scores"], "scores"),
    "Two dimensions": (
        "scores",
        ["make_stage", "accepts", "bootstrap_negatives", "bootstrap_positives"],
        "cascades",
    ),
    "Localisation": ("cascades", ["vote", "weighting", "cascading"], "eyes"),
}
BALLOT_COLUMNS = 4

# The region, the true eye in it, and for each cascade the accepted centres and its vote.
Ballot = tuple[Image, Floats, Sequence[tuple[Floats, Floats | None]]]


class StepMap(Diagram):
    """The twelve steps, in four boxes from windows to eyes."""

    def __init__(self) -> None:
        parts = [f"{listed(steps)} turn {one} into {other}" for one, steps, other in PARTS.values()]
        super().__init__(1.6, f"The 12 steps are in 4 parts: {'; '.join(parts)}.")
        boxes, number = [], 0
        for x, (title, (before, steps, after)) in zip(
            np.arange(1.05, 8, 2.1), PARTS.items(), strict=True
        ):
            boxes.append(self.box("", x, 0.8, 1.84, 1.5))
            self.text(title, x, 0.24, weight="bold", fontsize=10)
            self.text(f"{before} → {after}", x, 0.45, color=GREY)
            for row, step in enumerate(steps):
                number += 1
                y = 0.74 + 0.21 * row
                self.text(f"{number:2} {step}", x - 0.87, y, family="monospace", ha="left")
        for start, end in pairwise(boxes):
            self.arrow(start, end)


class IntegralPlot(Sheet):
    """Titled `windows` (size, size), each beside its one of `integrals` (n, size + 1, size + 1)."""

    def __init__(self, windows: Mapping[str, Image], integrals: Floats) -> None:
        pictures, corners = [], {}
        for (title, window), integral in zip(windows.items(), integrals, strict=True):
            corners[title] = integral[-1, -1]
            name = f"its integral image: 0 to {corners[title]:.0f}"
            pictures += [
                Picture(title, window),
                Picture(name, integral, (0, float(np.max(integrals)))),
            ]
        subject = f"Each integral image rises from 0 to its last corner: {named(corners, '.0f')}."
        super().__init__([pictures], subject, row_height=1.6)
        for axes in self.panels[1::2]:
            axes.images[0].set_cmap(MAP_COLOURS)


class FeatureRow(Sheet):
    """Haar `features` on a window, by title. Each has a row (x0, y0, x1, y1, weight) for a box."""

    def __init__(self, window: Image, features: Mapping[str, Ints]) -> None:
        weights = np.zeros((len(features), *window.shape))
        for pixels, feature in zip(weights, features.values(), strict=True):
            for x0, y0, x1, y1, weight in feature:
                pixels[y0:y1, x0:x1] += weight
        pale = (window.min() - np.ptp(window) / 2, None)  # so that the colours show
        covered = named(dict(zip(features, map(describe_weights, weights), strict=True)))
        pictures = [Picture(title, window, pale) for title in features]
        super().__init__([pictures], f"Haar features on the mean eye: {covered}.", row_height=1.5)
        for axes, pixels in zip(self.panels, weights, strict=True):
            show_weights(axes, pixels)


class ResponseMaps(Sheet):
    """A face, and titled `maps` with a value for each of its windows.

    `centres` (n, 2) are the windows' centres, row by row.
    """

    def __init__(self, face: Image, centres: Floats, maps: Mapping[str, Floats]) -> None:
        peaks = {
            title: "x = {:.0f}, y = {:.0f}".format(*centres[maps[title].argmax()]) for title in maps
        }
        size = f"{face.shape[1]}×{face.shape[0]}"
        subject = f"Maps over a face of {size} pixels. Their highest points: {named(peaks)}."
        super().__init__(
            [[Picture(title, face, STRETCHED) for title in ("the face", *maps)]], subject
        )
        (left, top), (right, bottom) = centres.min(axis=0) - 0.5, centres.max(axis=0) + 0.5
        for axes, values in zip(self.panels[1:], maps.values(), strict=True):
            grid = np.reshape(values, (round(bottom - top), -1))
            axes.imshow(grid, cmap=MAP_COLOURS, extent=(left, right, bottom, top))


class AcceptedWindows(Sheet):
    """Copies of a face. `accepted` maps each title to the centres (n, 2) to mark with dots."""

    def __init__(self, face: Image, accepted: Mapping[str, Floats]) -> None:
        counts = {title: len(centres) for title, centres in accepted.items()}
        pictures = [
            Picture(f"{title}: {counts[title]}", face, STRETCHED, points={"accepted": centres})
            for title, centres in accepted.items()
        ]
        subject = f"Dots on a face mark the windows that are left: {named(counts)}."
        super().__init__([pictures], subject, row_height=2.1)


class Histograms(Plot):
    """Histograms of a value called `name`, for eyes (label 1) and for non-eyes (label -1).

    `panels` maps each title to the samples' values and a threshold.
    """

    def __init__(self, labels: Ints, panels: Mapping[str, tuple[Floats, float]], name: str) -> None:
        super().__init__([list(panels)], 2.4, sharey=True)
        above = {}
        for title, (values, threshold) in panels.items():
            low, high = np.quantile(values, (0.005, 0.995))
            axes, edges = self.axes[title], np.linspace(low, high, 31)
            classes = values[labels == 1], values[labels == -1]
            for members, (kind, style) in zip(classes, CLASSES.items(), strict=True):
                axes.stairs(
                    np.histogram(members, edges)[0] / len(members), edges, label=kind, **style
                )
            axes.axvline(threshold, color=HIGHLIGHT, linestyle="--", label="threshold")
            axes.set(title=title, xlabel=name, ylabel="fraction of the class")
            axes.label_outer()
            above[title] = listed((np.mean(members > threshold) for members in classes), ".0%")
        self.legend(axes, below=True)
        self.description = f"Eyes and non-eyes whose {name} is above the threshold: {named(above)}."


class BallotPlot(Plot):
    """Each cascade's accepted windows and its vote, in one search region.

    `look(face, strictness)` returns a `Ballot`.
    """

    def __init__(self, look: Callable[[int, float], Ballot]) -> None:
        self.look = look
        super().__init__([["regions"]], 2.0 * -(-len(look(0, 0.0)[2]) // BALLOT_COLUMNS) + 0.3)

    def draw(self, face: int, strictness: float) -> str:
        """Draw what `look` returns for this `face` and `strictness`."""
        region, truth, answers = self.look(face, strictness)
        # The copies are one picture, with room for titles: a panel for each would be slow.
        spaced = np.pad(
            region.astype(float), ((len(region) // 6, 0), (0, 0)), constant_values=np.nan
        )
        row, column = np.divmod(np.arange(len(answers)), BALLOT_COLUMNS)
        height, width = spaced.shape
        corners = np.c_[column * (width + 1), row * (height + 1) + height - len(region)]
        axes, centres, votes, misses = self.axes["regions"], [], [], []
        show_image(axes, tile([spaced] * len(answers), BALLOT_COLUMNS), vmin=None, vmax=None)
        for number, (corner, (accepted, vote)) in enumerate(zip(corners, answers, strict=True), 1):
            x, y = corner + np.array([width / 2, -1.2])
            axes.text(x, y, f"C{number} accepts {len(accepted)}", ha="center", size=10)
            centres += list(corner + np.reshape(accepted, (-1, 2)))
            if vote is not None:
                votes.append(corner + vote)
                misses.append(np.linalg.norm(np.subtract(vote, truth)))
        draw_points(axes, "accepted", centres, ms=4.5)
        draw_points(axes, "truth", corners + truth, ms=18)
        draw_points(axes, "found", votes, label="vote")
        self.legend(axes, below=True)
        return (
            f"On face {face}, the cascades accept {listed(len(each) for each, _ in answers)} "
            f"windows. Pixels from each vote to the true eye: {listed(misses, '.1f')}."
        )


class RacePlot(Bars):
    """Bars for several locators. `results` maps each name to (fraction right, milliseconds)."""

    def __init__(self, results: Mapping[str, tuple[float, float]]) -> None:
        right = {name: 100 * fraction for name, (fraction, _) in results.items()}
        times = {name: milliseconds for name, (_, milliseconds) in results.items()}
        super().__init__({"faces with Err ≤ 0.10 (%)": right, "milliseconds per face": times})
        self.axes["faces with Err ≤ 0.10 (%)"].set(xlim=(0, 120), xticks=range(0, 101, 25))


class OwnPhotoPlot(Plot):
    """A photo with its face boxes, and a close-up of the largest face's guess and answer.

    `look(photo)` returns the boxes (n, 4), the guesses (n, 2, 2) and the eyes (n, 2, 2).
    """

    def __init__(self, look: Callable[[Image], tuple[Floats, Floats, Floats]]) -> None:
        super().__init__([["photo", "face"]], 3.3)
        self.look, self.count = look, 0
        for kind in ("guess", "found"):
            draw_points(self.axes["face"], kind)
        self.axes["face"].set_axis_off()
        self.legend(self.axes["face"], below=True)

    def draw(self, photo: Image) -> str:
        """Run `look` on `photo`, and draw its answer."""
        photo, (whole, close) = as_grey(photo), self.axes.values()
        boxes, guesses, eyes = self.look(photo)
        self.count = len(boxes)
        Picture(f"eyelab's face finder: {self.summary()}", photo).draw(whole)
        if not self.count:
            close.set_title("")
            return "eyelab's face finder finds no faces."
        draw_boxes(whole, boxes, GREEN, linewidth=1)
        draw_points(whole, "found", eyes, ms=5)
        x0, y0, x1, y1 = boxes[0].round().astype(int).clip(0)
        found = eyes[0][np.isfinite(eyes[0, :, 0])]
        marks = {"guess": guesses[0] - (x0, y0), "found": found - (x0, y0)}
        title = f"your cascades: {len(found)} of 2 eyes"
        Picture(title, photo[y0:y1, x0:x1], points=marks).draw(close)
        return (
            f"eyelab's face finder finds {self.summary()}. In the largest, your cascades find "
            f"{len(found)} of 2 eyes: {listed(f'({x:.0f}, {y:.0f})' for x, y in found)}."
        )

    def summary(self) -> str:
        """The number of faces that were found, in words."""
        return counted(self.count, "face")
