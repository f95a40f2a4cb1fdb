"""Lessons 02 and 03: an autoencoder's filters, reconstructions and activations."""

from collections.abc import Mapping, Sequence
from math import isqrt

import numpy as np
from matplotlib.axes import Axes
from matplotlib.image import AxesImage
from matplotlib.ticker import PercentFormatter
from numpy.typing import ArrayLike

from eyelab.arrays import Floats
from eyelab.plots.canvas import Plot
from eyelab.plots.captions import counted, listed, named, plain
from eyelab.plots.diagrams import Diagram
from eyelab.plots.pictures import show_image, show_map, tile
from eyelab.plots.sheets import Picture, Sheet, titled
from eyelab.plots.style import BLUE, GREY, HIGHLIGHT, PREDICTION, TRUTH, WIDTH
from eyelab.sdae.dae import DenoisingAutoencoder
from eyelab.sdae.sparsity import kl_sparsity

Snapshots = Mapping[int, DenoisingAutoencoder]  # by the number of steps trained


def dae_diagram() -> Diagram:
    """Draw a denoising autoencoder, in the paper's notation (Tang et al., fig. 3a)."""
    diagram = Diagram(
        1.9,
        "Noise corrupts a clean patch. The encoder turns it into a code, and the decoder turns the "
        "code into a restored patch. The error compares the restored patch with the clean one.",
    )
    clean = diagram.box("clean patch\n$i$", 0.8, 0.5, colour=TRUTH, dashed=True)
    corrupted = diagram.box("corrupted\n$\\tilde{\\imath}$", 3.0, 0.5, colour=GREY)
    code = diagram.box("code\n$h$", 5.3, 0.5)
    restored = diagram.box("restored\n$\\hat{\\imath}$", 7.6, 0.5, colour=PREDICTION)
    diagram.arrow(clean, corrupted, "noise")
    diagram.arrow(corrupted, code, "encoder $W^1$")
    diagram.arrow(code, restored, "decoder $W^2$")
    error = r"reconstruction error $\Vert i - \hat{\imath} \Vert^2$"
    loss = diagram.box(error, 4.2, 1.5, width=2.4, colour=HIGHLIGHT)
    diagram.arrow((0.8, 0.8), loss, dashed=True, bend=-0.08)
    diagram.arrow((7.6, 0.8), loss, dashed=True, bend=0.08)
    return diagram


def as_squares(patches: ArrayLike) -> Floats:
    """Square patches, flattened or not, as (n, side, side)."""
    stack = np.asarray(patches, np.float32)
    side = isqrt(stack[0].size)
    return stack.reshape(-1, side, side)


def correlation(first: Floats, second: Floats) -> float:
    """How alike the pixels of two stacks of patches are, from -1 to 1. It is 0 if one is blank."""
    both = [each.ravel() - each.mean() for each in (first, second)]
    return float(both[0] @ both[1] / max(np.prod(np.linalg.norm(both, axis=1)), 1e-12))


def smoothness(dae: DenoisingAutoencoder) -> float:
    """The correlation between neighbouring weights in the filters. It is near 0 for noise."""
    filters = as_squares(dae.encoder.weights.T)
    return correlation(filters[:, :, :-1], filters[:, :, 1:])


def filter_grid(dae: DenoisingAutoencoder, count: int = 64) -> Floats:
    """The first `count` filters, each scaled to reach -1 or 1, so that grey is a weight of 0."""
    filters = dae.encoder.weights.T[:count]
    peaks = np.abs(filters).max(axis=1, keepdims=True).clip(min=1e-12)
    return tile(as_squares(filters / peaks), columns=8)


def show_filters(axes: Axes, dae: DenoisingAutoencoder, title: str, count: int = 64) -> AxesImage:
    """Show the weights of the first `count` hidden units as small pictures, in rows of eight."""
    return show_image(axes, filter_grid(dae, count), title, vmin=-1, vmax=1)


class FilterSheets(Sheet):
    """The first 32 filters of each of a few autoencoders, by title, side by side."""

    def __init__(self, daes: Mapping[str, DenoisingAutoencoder]) -> None:
        pictures = [Picture(title, filter_grid(dae, 32), (-1, 1)) for title, dae in daes.items()]
        alike = listed(map(smoothness, daes.values()), ".2f")
        subject = f"Sheets of 32 filters{titled(daes)}. Neighbouring weights correlate at {alike}."
        super().__init__([pictures], subject, row_height=2.1)


def show_patch_rows(
    axes: Axes,
    patches: Mapping[str, Floats],
    maps: Mapping[str, Floats],
    titles: Sequence[str] = (),
) -> None:
    """A labelled row for each stack (n, side, side). The first sets the others' scale of grey."""
    rows = [*patches.values(), *maps.values()]
    (count, side, _), (low, high) = rows[0].shape, np.percentile(rows[0], (1, 99))
    grid = tile(np.concatenate(rows), count)
    show_image(axes, grid, ticks=True, vmin=low, vmax=high)
    if maps:
        grid[: len(patches) * (side + 1)] = np.nan  # the colours cover only the maps' rows
        show_map(axes, grid, ticks=True)
    axes.set_yticks((np.arange(len(rows)) + 0.5) * (side + 1) - 1, [*patches, *maps])
    axes.set_xticks((np.arange(len(titles)) + 0.5) * (side + 1) - 1, titles)
    axes.set(xlabel="", ylabel="", frame_on=False)
    axes.tick_params(length=0, labeltop=True, labelbottom=False)


class PatchRows(Plot):
    """A labelled row for each stack of square patches, flattened or not.

    `maps` are further rows, with values from 0 to 1. `titles` stand above the columns.
    """

    def __init__(
        self,
        rows: Mapping[str, ArrayLike],
        maps: Mapping[str, ArrayLike] | None = None,
        titles: Sequence[str] = (),
    ) -> None:
        patches = {label: as_squares(stack) for label, stack in rows.items()}
        labels = {label: as_squares(stack) for label, stack in (maps or {}).items()}
        (name, first), *others = patches.items()
        super().__init__([["rows"]], (WIDTH - 1) / len(first) * len(patches | labels) + 0.3)
        show_patch_rows(self.axes["rows"], patches, labels, titles)
        self.description = f"Rows of {counted(len(first), 'patch')}: {listed(patches | labels)}."
        if others:
            alike = {label: correlation(first, stack) for label, stack in others}
            self.description += f" Correlation with “{plain(name)}”: {named(alike, '.2f')}."
        for label, stack in labels.items():
            self.description += f" The means of “{label}”: {listed(stack.mean((1, 2)), '.3f')}."


class DenoisingPlot(Plot):
    """An autoencoder's filters, reconstructions and error at any moment of its training.

    `runs` maps (noise, level) to a run's snapshots. `patches` (n, side * side) are standardised,
    and of people who were not trained on.
    """

    def __init__(self, runs: Mapping[tuple[str, float], Snapshots], patches: Floats) -> None:
        super().__init__([["filters", "patches"], ["filters", "error"]], 4.2)
        self.runs, self.patches = dict(runs), patches
        self.errors = {key: self._errors(snapshots) for key, snapshots in runs.items()}
        self.steps = list(next(iter(runs.values())))
        axes = self.axes["error"]
        axes.set_xscale("symlog", linthresh=10)
        axes.set(xlabel="training steps", ylabel="squared error per pixel")
        axes.set(xlim=(0, self.steps[-1] * 1.2), ylim=(0, np.max(list(self.errors.values())) * 1.1))

    def draw(self, noise: str, level: float, step: int) -> str:
        """Draw the run with this `noise` and `level` after `step` steps."""
        dae, errors = self.runs[noise, level][step], self.errors[noise, level]
        show_filters(self.axes["filters"], dae, f"Filters: {noise} {level}, step {step}")

        clean = self.patches[:6]
        noisy = dae.corrupt(clean, np.random.default_rng(0))
        rows = {"clean": clean, "corrupted": noisy, "restored": dae.network(noisy)}
        show_patch_rows(self.axes["patches"], {name: as_squares(rows[name]) for name in rows}, {})

        axes, error = self.axes["error"], errors[self.steps.index(step)]
        axes.plot(self.steps, errors, color=BLUE)
        axes.plot(step, error, "o", color=HIGHLIGHT, ms=8, clip_on=False)
        axes.set_title(f"Reconstruction error, unseen people: {error:.3f}")
        return (
            f"With {noise} noise of {level}, after {step:,} steps, the squared error per pixel is "
            f"{error:.3f}. Neighbouring weights in the filters correlate at {smoothness(dae):.2f}."
        )

    def _errors(self, snapshots: Snapshots) -> Floats:
        noisy = next(iter(snapshots.values())).corrupt(self.patches, np.random.default_rng(0))
        restored = np.array([dae.network(noisy) for dae in snapshots.values()])
        return np.mean((restored - self.patches) ** 2, axis=(1, 2))


class SparsityPlot(Plot):
    """The filters, firing rates and codes of autoencoders with different sparsity penalties.

    `daes` maps (target, weight) to an autoencoder with sigmoid units. `patches` (n, side * side)
    are standardised, and of people who were not trained on.
    """

    RATES = np.linspace(0.002, 0.8, 200)

    def __init__(
        self, daes: Mapping[tuple[float, float], DenoisingAutoencoder], patches: Floats
    ) -> None:
        mosaic = [["filters", "penalty", "histogram"], ["filters", "code", "code"]]
        super().__init__(mosaic, 4.2, width_ratios=[2.3, 1, 1])
        self.daes = dict(daes)
        # Not in `draw`: after a large matrix product, NumPy's threads spin for a tenth of a
        # second, and keep the processor from the browser that is to show the picture.
        self.outputs = {key: dae.network.forward(patches) for key, dae in daes.items()}
        self.curves = {rho: _penalty_of_each(self.RATES, rho) for rho in {rho for rho, _ in daes}}

        penalty, histogram = self.axes["penalty"], self.axes["histogram"]
        penalty.set_yscale("symlog", linthresh=0.1)
        penalty.set(xlim=(0, 0.8), ylim=(-0.02, 4 * max(1, *(weight for _, weight in daes))))
        penalty.set(xlabel="each unit's firing rate", ylabel="β × KL")
        histogram.set(xlim=(0, 1), ylim=(0, 1), xlabel="activation", ylabel="fraction")
        histogram.set_title("Activations")
        histogram.yaxis.set_major_formatter(PercentFormatter(1))

    def draw(self, target: float, weight: float) -> str:
        """Draw the autoencoder that was trained with this `target` and `weight`."""
        patches, codes, restored = self.outputs[target, weight]
        error, rates = np.mean((restored - patches) ** 2), codes.mean(axis=0)
        title = f"ρ = {target}, β = {weight}: squared error {error:.3f}"
        show_filters(self.axes["filters"], self.daes[target, weight], title)

        axes, penalties = self.axes["penalty"], weight * _penalty_of_each(rates, target)
        axes.plot(self.RATES, weight * self.curves[target], color=GREY)
        axes.axvline(target, color=HIGHLIGHT, linestyle="--")
        axes.plot(rates, penalties, ".", color=BLUE)
        axes.set_title(f"Penalty {penalties.sum():.1f}")

        counts, edges = np.histogram(codes, 20, (0, 1))
        self.axes["histogram"].stairs(counts / codes.size, edges, fill=True, color=BLUE)
        title = f"Codes: the mean firing rate is {rates.mean():.2f}"
        show_map(self.axes["code"], codes[:24], title, ticks=True, aspect="auto")
        self.axes["code"].set(xlabel="hidden unit", ylabel="patch")
        return (
            f"With a target of {target} and a weight of {weight}, the mean firing rate is "
            f"{rates.mean():.2f}, and {counts[0] / codes.size:.0%} of the activations are under "
            f"0.05. The squared error is {error:.3f}, and the penalty is {penalties.sum():.1f}."
        )


def _penalty_of_each(rates: Floats, target: float) -> Floats:
    return np.array([kl_sparsity(np.array([[rate]]), target)[0] for rate in rates])
