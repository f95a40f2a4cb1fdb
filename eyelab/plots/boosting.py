"""Lesson 06: what one Haar feature can tell, and what rounds of boosting do to the weights."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.image import AxesImage

from eyelab.arrays import Bools, Floats, Image, Ints
from eyelab.cascade.boosting import Round, stump, weighted_histograms
from eyelab.cascade.haar import SHAPES, Shape, haar_feature, pixel_weights
from eyelab.cascade.scan import BINS, responses
from eyelab.cascade.search import bin_responses
from eyelab.cascade.windows import sample_windows
from eyelab.plots.canvas import Plot
from eyelab.plots.pictures import show_image, tile
from eyelab.plots.style import CLASSES, GREEN, GREY, HIGHLIGHT

SCATTERED = 300  # samples in the scatter plot; more would hide one another
SIGNS = ListedColormap(["#40004B", "#A6F0A0"])  # dark and light, for readers who see no colour
HEAVIEST = 8  # samples shown of each class


def show_feature(axes: Axes, feature: Ints, size: int) -> AxesImage:
    """Draw a `haar_feature` over a panel that shows a window of `size` pixels a side."""
    return show_weights(axes, pixel_weights(feature, size))


def show_weights(axes: Axes, weights: Floats) -> AxesImage:
    """Tint a panel green where a feature adds the pixels, and purple where it subtracts them."""
    signs = np.where(weights == 0, np.nan, np.sign(weights))
    return axes.imshow(signs, cmap=SIGNS, vmin=-1, vmax=1, alpha=0.65, interpolation="nearest")


def describe_weights(weights: Floats) -> str:
    """The size and position of the feature with these pixel `weights`."""
    rows, columns = np.nonzero(weights)
    size = f"{np.ptp(columns) + 1}×{np.ptp(rows) + 1}"
    return f"{size} pixels at x = {columns.min()}, y = {rows.min()}"


class FeaturePlot(Plot):
    """A Haar feature on one eye, and histograms of its responses on eyes and non-eyes.

    `samples` has shape (n, size, size), and `labels` is true for an eye. The feature has one of
    `shapes`.
    """

    def __init__(self, samples: Image, labels: Bools, shapes: Mapping[str, Shape] = SHAPES) -> None:
        super().__init__([["eye", "histograms"]], 3.0, width_ratios=[1, 2])
        self.labels, self.shapes, self.size = labels, shapes, samples.shape[1]
        self.eyes, self.windows = samples[labels], sample_windows(samples)
        self.axes["eye"].locator_params(integer=True, nbins=5)
        self.axes["histograms"].set(xlim=(0, BINS), ylim=(0, 0.5), ylabel="fraction of the class")
        self.axes["histograms"].set_xlabel(f"response, in {BINS} bins around its mean")

    def draw(
        self, shape: str, x: int, y: int, cell_width: int, cell_height: int, eye: int = 0
    ) -> str:
        """Draw a feature. One that would leave the window is shrunk and moved to fit."""
        cells = np.shape(self.shapes[shape])[::-1]
        cell = np.minimum((cell_width, cell_height), np.floor_divide(self.size, cells))
        corner = np.minimum((x, y), self.size - cell * cells)
        feature = haar_feature(self.shapes[shape], *corner, *cell)
        values = responses(self.windows, feature[None])
        levels, _ = bin_responses(values)
        equal = np.full(len(self.labels), 1 / len(self.labels))
        histograms = weighted_histograms(levels, self.labels, equal, BINS)
        says_eye = stump(histograms)[0] > 0
        self.error = float(np.mean(says_eye[levels[0]] != self.labels))

        axes, on_eyes = self.axes["eye"], values[0, self.labels]
        title = f"Response here: {on_eyes[eye]:.1f}"
        show_image(axes, self.eyes[eye], title, ticks=True, vmin=None, vmax=None)
        show_feature(axes, feature, self.size)

        axes, split = self.axes["histograms"], int(np.argmax(says_eye != says_eye[0]))
        for (name, style), weights in zip(CLASSES.items(), histograms[0, ::-1], strict=True):
            axes.stairs(weights / weights.sum(), label=name, **style)
        axes.axvline(split, ymax=0.85, color="black", linestyle=":", label="best threshold")
        level = levels[0, self.labels][eye] + 0.5
        axes.plot(level, 0.015, "v", color=HIGHLIGHT, ms=9, label="this eye")
        axes.set_title(f"The best stump is wrong on {self.error:.1%}")
        self.legend(axes, loc="upper center", ncols=4)
        return (
            f"The feature “{shape}” covers {describe_weights(pixel_weights(feature, self.size))}. "
            f"It gives {on_eyes[eye]:.1f} on this eye, and on average {on_eyes.mean():.1f} on eyes "
            f"and {values[0, ~self.labels].mean():.1f} on non-eyes. Its best stump is "
            f"wrong on {self.error:.1%}."
        )


class BoostingPlot(Plot):
    """The chosen feature, the samples' weights and the errors after each of AdaBoost's `rounds`.

    `samples` has shape (n, size, size), and `labels` is true for an eye. There must be at least
    two rounds. `unseen_errors` has the fraction wrong on other people after each.
    """

    def __init__(
        self, samples: Image, labels: Bools, rounds: Sequence[Round], unseen_errors: Floats
    ) -> None:
        mosaic = [["feature", "weights", "errors"], ["heaviest"] * 3]
        super().__init__(mosaic, 4.0, height_ratios=[4, 1], width_ratios=[2, 3, 3])
        self.samples, self.labels, self.rounds = samples, labels, rounds
        self.errors = [np.mean((each.scores > 0) != labels) for each in rounds]
        self.unseen_errors = unseen_errors
        self.scattered = np.linspace(0, len(samples) - 1, SCATTERED).astype(int)
        windows = sample_windows(samples[self.scattered])
        first_two = [responses(windows, each.feature.corners[None])[0] for each in rounds[:2]]
        self.positions = np.array(first_two)

        show_image(self.axes["feature"], samples[labels].mean(axis=0), vmin=None, vmax=None)
        self.axes["weights"].set(xlabel="response of feature 1", ylabel="response of feature 2")
        self.axes["weights"].set_title("Area shows weight", pad=18)
        axes, numbers = self.axes["errors"], np.arange(1, len(rounds) + 1)
        axes.plot(numbers, self.errors, color=GREY, label="training")
        axes.plot(numbers, unseen_errors, "--", color=GREEN, label="unseen people")
        axes.set(xlabel="round t", ylabel="fraction wrong", ylim=(0, None))
        axes.legend()

    def draw(self, number: int) -> str:
        """Draw round `number`, counted from 1. Round 0 is the start, with equal weights."""
        count, last = len(self.samples), number - 1
        weights = self.rounds[last].weights if number else np.full(count, 1 / count)
        self._draw_scatter(np.minimum(14 * count * weights[self.scattered], 900))
        self.axes["errors"].axvline(number, color=HIGHLIGHT)

        order = np.argsort(-weights, kind="stable")
        sides = [order[self.labels[order] == is_eye][:HEAVIEST] for is_eye in (True, False)]
        tenth = weights[order[: count // 10]].sum()
        heavy = f"The heaviest tenth of the samples holds {tenth:.0%} of the weight"
        title = f"The {HEAVIEST} heaviest eyes, then the {HEAVIEST} heaviest non-eyes. {heavy}"
        heaviest = tile(self.samples[np.concatenate(sides)], 2 * HEAVIEST)
        show_image(self.axes["heaviest"], heaviest, title)
        if not number:
            self.axes["feature"].set_title("The mean eye")
            self.axes["errors"].set_title("No vote yet")
            return f"Before the first round, all weights are equal. {heavy}."

        feature = pixel_weights(self.rounds[last].feature.corners, self.samples.shape[1])
        show_weights(self.axes["feature"], feature)
        self.axes["feature"].set_title(f"Feature {number}")
        self.axes["errors"].set_title(f"Training error {self.errors[last]:.1%}")
        return (
            f"Round {number} adds a feature of {describe_weights(feature)}, and the error is then "
            f"{self.errors[last]:.1%} in training and {self.unseen_errors[last]:.1%} on unseen "
            f"people. {heavy}."
        )

    def _draw_scatter(self, areas: Floats) -> None:
        axes = self.axes["weights"]
        for (name, style), marker, is_eye in zip(CLASSES.items(), "o^", (True, False), strict=True):
            mine = self.labels[self.scattered] == is_eye
            x, y = self.positions[:, mine]
            axes.scatter(
                x, y, areas[mine], style["color"], marker=marker, alpha=0.55, lw=0, label=name
            )
        self.legend(axes, loc="lower center", bbox_to_anchor=(0.5, 0.97), ncols=2, handletextpad=0)
