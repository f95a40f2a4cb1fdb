"""Lesson 08: the cascades' votes and their fusion, the curve of Err, and the worst cases."""

import copy
from collections.abc import Mapping
from itertools import cycle

import numpy as np
from numpy.typing import ArrayLike

from eyelab.arrays import Floats, Image
from eyelab.cascade.eye_samples import REGION, WINDOW, WINDOW_CENTRE
from eyelab.cascade.fusion import FUSIONS, Fusion
from eyelab.cascade.locator import EyeLocator
from eyelab.cascade.windows import image_windows
from eyelab.data import Faces
from eyelab.geometry import transform_points
from eyelab.metrics import eye_error, fraction_within
from eyelab.nn.view import View
from eyelab.options import choose
from eyelab.plots.canvas import Plot
from eyelab.plots.captions import listed, named
from eyelab.plots.pictures import as_points, draw_circles, draw_points, show_image, zoom_in
from eyelab.plots.sheets import Picture, describe
from eyelab.plots.style import HIGHLIGHT, LINES, TRUTH

CLOSE_UP = View.of_face((200, 150), distance=90, eye_row=65)
CURVE_END = 0.25  # where the curves end
LIMITS = np.linspace(0, CURVE_END, 251)
LABEL_ACCURACY = 0.05  # ORL's labels cannot judge finer errors


class VotePlot(Plot):
    """Each cascade's accepted windows and vote on one eye, and the fusion of the votes.

    The `locator` searches for the left eye of `faces`, around `guesses` (n, 2, 2).
    `accuracies[fusion][radius]` is the fraction of faces with Err <= 0.10. A fusion is a name,
    or a function of your own.
    """

    def __init__(
        self,
        locator: EyeLocator,
        faces: Faces,
        guesses: Floats,
        accuracies: Mapping[str | Fusion, Mapping[float, float]],
    ) -> None:
        self.names = [f"C{number + 1}" for number in range(len(locator.cascades_))]
        super().__init__([[[self.names]], [[["fused", "curves"]]]], 4.4, height_ratios=[3, 5])
        self.locator = copy.copy(locator)
        self.fusions = {getattr(each, "__name__", str(each)): each for each in accuracies}
        self.accuracies = dict(zip(self.fusions, accuracies.values(), strict=True))
        cuts = map(REGION.cut_both_sides, faces.images, guesses)
        self.regions = [sides[0] for sides, _ in cuts]
        self.truth = list(map(transform_points, REGION.seen_from(guesses), faces.eyes[:, 0]))

        axes = self.axes["curves"]
        for (fusion, curve), line in zip(self.accuracies.items(), cycle(LINES)):
            axes.plot(list(curve), 100 * np.array(list(curve.values())), line, label=fusion)
        axes.set(xlabel="radius ε (pixels)", ylabel="% with Err ≤ 0.10", ymargin=0.3)
        axes.legend(loc="lower center", ncols=3, columnspacing=0.8, fontsize=8)

    def draw(self, radius: float, fusion: str, face: int = 0) -> str:
        """Draw the votes with this `radius` and the `fusion` of this name, on one face."""
        region, truth = self.regions[face], self.truth[face]
        votes = list(self.locator.set_params(radius=radius).votes(region))
        waiting = iter(votes)
        answer = choose("fusion", self.fusions[fusion], FUSIONS)(waiting)
        asked = votes[: len(votes) - len(list(waiting))]

        windows = image_windows(region, WINDOW)
        for index, (name, vote) in enumerate(zip(self.names, votes, strict=True)):
            axes, was_run = self.axes[name], index < len(asked)
            title = f"{name}: N = {vote.windows}" if was_run else f"{name}: not run"
            show_image(axes, region, title, alpha=1 if was_run else 0.3)
            zoom_in(axes, WINDOW // 4)
            accepted, _ = self.locator.cascades_[index].scan(windows)
            draw_points(axes, "accepted", windows.corners(accepted) + WINDOW_CENTRE)
            draw_circles(axes, vote.location or (), radius, color=HIGHLIGHT)

        axes, used = self.axes["fused"], as_points([v.location for v in asked if v.location])
        outcome = "No cascade fired"
        if answer is not None:
            outcome = f"L is {np.linalg.norm(answer - truth):.1f} pixels off"
        show_image(axes, region, outcome)
        draw_points(axes, "truth", truth, ms=16)
        axes.plot(*used.T, "D", color=HIGHLIGHT, ms=5, label="votes $L_i$")
        draw_points(axes, "found", () if answer is None else answer, ms=16, label="$L$")
        self.legend(axes, loc="center right", bbox_to_anchor=(0, 0.5), labelspacing=1.3)

        accuracy = self.accuracies[fusion][radius]
        self.axes["curves"].plot(radius, 100 * accuracy, "o", color=HIGHLIGHT, ms=9)
        self.axes["curves"].set_title(f"All validation trials, {fusion}: {accuracy:.1%}")
        return (
            f"On face {face}, {fusion} runs {len(asked)} of the {len(votes)} cascades. Windows "
            f"accepted: {listed(vote.windows for vote in asked)}. {outcome}. With a radius "
            f"of {radius}, it is right in {accuracy:.1%} of all trials."
        )


def close_up(title: str, image: Image, truth: Floats, **eyes: ArrayLike) -> Picture:
    """The part of `image` around its true eyes, with those and the other `eyes` marked."""
    crop, matrix = CLOSE_UP.cut(image[None], truth[None])[0][0], CLOSE_UP.seen_from(truth[None])[0]
    marks = {kind: transform_points(matrix, as_points(points)) for kind, points in eyes.items()}
    return Picture(title, crop, points={"truth": CLOSE_UP.eyes, **marks})


def describe_error(error: float) -> str:
    """One face's Err, for a title."""
    return f"Err = {error:.3f}" if error < np.inf else "no face found"


class CurvePlot(Plot):
    """Each method's cumulative curve of Err, and what a limit on Err means on one face.

    `errors` maps each method's name to its Err on every face. `eyes` are the true ones in `image`.
    """

    def __init__(self, errors: Mapping[str, Floats], image: Image, eyes: Floats) -> None:
        super().__init__([["curves", "face"]], 3.4, width_ratios=[3, 2])
        self.errors, axes = errors, self.axes["curves"]
        axes.axvspan(0, LABEL_ACCURACY, color="#EEEEEE")
        axes.text(0.003, 98, "finer than\nORL's labels", va="top", fontsize=8)
        for name, line in zip(errors, cycle(LINES)):
            axes.plot(LIMITS, 100 * fraction_within(errors[name], LIMITS), line, label=name)
        axes.set(xlim=(0, CURVE_END), ylim=(0, 102), xlabel="limit x", ylabel="% with Err ≤ x")
        axes.legend(loc="lower right")
        show_image(self.axes["face"], close_up("", image, eyes).image)

    def draw(self, limit: float) -> str:
        """Read the curves at this `limit` on Err."""
        right = {name: fraction_within(errors, limit) for name, errors in self.errors.items()}
        self.axes["curves"].axvline(limit, color=HIGHLIGHT)
        for fraction in right.values():
            self.axes["curves"].plot(limit, 100 * fraction, "o", clip_on=False)
        axes = self.axes["face"]
        draw_circles(axes, CLOSE_UP.eyes, limit * CLOSE_UP.distance, color=TRUTH, ls="--", lw=1.8)
        axes.set_title(f"Err ≤ {limit:.2f} needs an answer in each circle")
        return f"Faces with Err ≤ {limit:.2f}: {named(right, '.0%')}."


class FailurePlot(Plot):
    """Close-ups of the `faces` on which a method did worst, three at a time.

    The search began from `guesses` (n, 2, 2). `found` maps each method's name to its eyes
    (n, 2, 2), in which a missed face is NaN.
    """

    SHOWN = 3

    def __init__(self, faces: Faces, guesses: Floats, found: Mapping[str, Floats]) -> None:
        super().__init__([[str(index) for index in range(self.SHOWN)]], 3.1)
        self.faces, self.guesses, self.found = faces, guesses, found

    def draw(self, method: str, rank: int = 1) -> str:
        """Draw the faces of `method` from the `rank`-th worst on."""
        errors = eye_error(self.faces.eyes, self.found[method])
        order, pictures, outcomes = np.argsort(-errors, kind="stable"), [], []
        for number, axes in enumerate(self.axes.values(), start=rank):
            position = min(number, len(order))
            index = order[position - 1]
            outcomes.append(describe_error(errors[index]))
            title = f"Number {position} of {len(order)}\n{outcomes[-1]}"
            eyes = {"guess": self.guesses[index], "found": self.found[method][index]}
            pictures.append(
                close_up(title, self.faces.images[index], self.faces.eyes[index], **eyes)
            )
            pictures[-1].draw(axes)
        self.legend(axes, below=True)
        return (
            f"The worst faces for “{method}”, from number {rank}: {listed(outcomes)}. The eyes "
            f"are {CLOSE_UP.distance:g} pixels apart. {describe(pictures)}"
        )
