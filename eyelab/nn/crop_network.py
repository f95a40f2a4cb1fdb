"""A small network together with the crop of a face that it reads.

The face finder's verifiers, the refiner, the eyes' state and the detector's checker are all of this
kind. Most of them read histograms of oriented gradients.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from eyelab.arrays import Floats, Image
from eyelab.nn.convolution import Convolution
from eyelab.nn.hog import gradient_histograms, hog_length
from eyelab.nn.inputs import standardise
from eyelab.nn.losses import Loss
from eyelab.nn.network import Network
from eyelab.nn.saving import network_from_arrays, network_to_arrays
from eyelab.nn.training import train
from eyelab.nn.view import View
from eyelab.options import check_pair, check_range
from eyelab.storage import Arrays, component, nest

NOISE_FLOOR = 1.0  # grey levels: low, so that a face in deep shade looks like one in the light
CHUNK = 128  # crops at a time, so that their activations stay in the processor's cache
MAX_SIDE = 256  # pixels of a crop


@dataclass(frozen=True, eq=False)
class CropNetwork:
    """A network that reads crops of a face. Call it with crops to get its outputs."""

    view: View  # the crops' size, and where the eyes stand in them
    cell: int  # pixels: the side of a histogram's cell. With 0, it reads grey levels instead
    noise_floor: float  # grey levels: a lower contrast is taken for noise, and is not scaled up
    network: Network
    both: bool = False  # whether it reads the grey levels as well as the histograms

    @classmethod
    def random(
        cls,
        view: View,
        cell: int,
        layers: tuple[int, ...],
        rng: np.random.Generator,
        both: bool = False,
    ) -> Self:
        """An untrained network. `layers` gives the number of units in each layer."""
        network = Network.random([_input_count(view, cell, both), *layers], "relu", "linear", rng)
        return cls(view, cell, NOISE_FLOOR, network, both)

    @property
    def sizes(self) -> list[int]:
        """The units of the network's input and of each layer."""
        return self.network.sizes

    def inputs(self, crops: Image) -> Floats:
        """What the network reads: a row, or a map, for each of `crops` (n, height, width)."""
        if isinstance(self.network.layers[0], Convolution):
            return standardise(crops, self.noise_floor).reshape(*crops.shape, 1)
        if not self.cell:
            return standardise(crops, self.noise_floor)
        histograms = gradient_histograms(crops, self.cell, self.noise_floor)
        if self.both:
            return np.concatenate([histograms, standardise(crops, self.noise_floor)], 1)
        return histograms

    def __call__(self, crops: Image) -> Floats:
        if len(crops) > CHUNK:
            return np.concatenate([self(crops[i : i + CHUNK]) for i in range(0, len(crops), CHUNK)])
        return self.network(self.inputs(crops))

    def fit(
        self,
        draw_batch: Callable[[], tuple[Image, Any]],
        loss: Loss,
        weight_penalty: float,
        steps: int,
        learning_rate: float,
        optimiser: str | type = "adam",
    ) -> Iterator[float]:
        """Train in place on batches of (crops, targets), yielding each loss as `train` does."""

        def objective() -> tuple[float, list[Floats]]:
            crops, targets = draw_batch()
            return self.network.objective(self.inputs(crops), targets, loss, weight_penalty)

        return train(self.network.parameters, objective, steps, learning_rate, optimiser)

    def trainable(self) -> Self:
        """A copy whose weights can be trained."""
        return replace(self, network=self.network.trainable())

    def packed(self, int8: bool = False) -> Self:
        """A copy with its weights arranged for fast prediction, and rounded if `int8`."""
        return replace(self, network=self.network.packed(int8))

    def to_arrays(self) -> Arrays:
        """The network and its crop as named arrays, for a model file."""
        return {
            "size": np.array(self.view.size),
            "left_eye": self.view.eyes[0],
            "distance": np.array(float(self.view.distance)),
            "cell": np.array(self.cell),
            "both": np.array(self.both),
            "noise_floor": np.array(self.noise_floor),
            **nest("network", network_to_arrays(self.network)),
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays, *outputs: int) -> Self:
        """The reverse of `to_arrays`. It raises unless the network has one of so many `outputs`."""
        check_pair("a crop's size", arrays["size"], 1, MAX_SIDE)
        check_pair("a crop's left eye", np.rint(arrays["left_eye"]).astype(int), 0, MAX_SIDE)
        width, height = arrays["size"].tolist()
        cell, distance, floor = (arrays[key].item() for key in ("cell", "distance", "noise_floor"))
        check_range("a crop's cell", cell, 0, min(width, height) // 2 - 1, whole=True)
        check_range("a crop's eye distance", distance, 1, MAX_SIDE)
        check_range("the noise floor", floor, 0.01, 255)
        view = View((width, height), arrays["left_eye"], distance)
        network = network_from_arrays(component("network", arrays))
        both = bool(arrays["both"])
        is_map = isinstance(network.layers[0], Convolution)
        blank = np.zeros((0, height, width, 1) if is_map else (0, _input_count(view, cell, both)))
        if network.trainable()(blank).shape not in [(0, count) for count in outputs]:
            raise ValueError(f"{network} should have {outputs[0]} outputs for each crop")
        return cls(view, cell, float(floor), network, both)


def _input_count(view: View, cell: int, both: bool) -> int:
    pixels = view.size[0] * view.size[1]
    return hog_length(view.size, cell) + both * pixels if cell else pixels
