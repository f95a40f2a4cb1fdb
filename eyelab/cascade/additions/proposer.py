"""The face finder's first stage, which reads a packed pyramid and proposes where faces may be.

It is a convolutional network that paints a label map of faces, or else a Haar cascade. Each
yields the candidates after each of its steps: their anchors, and their log-odds.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from eyelab.arrays import Bools, Floats, Image
from eyelab.cascade.additions.pyramid import STRIDE, Levels, Pyramid
from eyelab.cascade.additions.suppression import Candidates, merge
from eyelab.cascade.additions.verifier import Verifier, points_from
from eyelab.cascade.cascade import Cascade
from eyelab.cascade.windows import cut_windows, image_windows
from eyelab.nn.convolution import in_bands
from eyelab.nn.network import Network
from eyelab.nn.saving import network_from_arrays, network_to_arrays
from eyelab.nn.view import View
from eyelab.storage import Arrays, component, nest, nest_all

CELL = View((1, 1), (-3.75, -2.5), 7.5)  # a face of the usual size, centred on a cell of the map
LENIENCE = 2.5  # added to the map's log-odds: a false face costs a check, but a lost one is gone
LOGARITHMS = np.log((np.arange(256, dtype=np.float32) + 2) / 100)  # of each grey level

FACE_WINDOW = 14  # pixels
COARSE = View.of_face((FACE_WINDOW, FACE_WINDOW), distance=6, eye_row=4.5)  # a face in a window


def log_levels(images: Image) -> Floats:
    """Maps with one channel: the logarithm, in which dimmer light only subtracts a constant."""
    return LOGARITHMS.take(images)[..., None]


@dataclass(frozen=True, eq=False)
class LabelMapProposer:
    """A network of convolutions that paints a label map of faces, with a cell every 8 pixels.

    A cell has five channels: the log-odds that a face is centred there, and that face's anchors.
    One level serves faces over a factor of 2 in size, so the pyramid can halve.
    """

    network: Network
    levels: ClassVar = Levels(top=0.5, step=2.0, smallest=5.0, together=1, window=1)
    guess_log_odds: ClassVar = 2.0  # stands in for this stage's, where the eyes are given

    @staticmethod
    def step_names(verifiers: int) -> list[str]:
        """The steps of a search that starts here, and goes on with so many `verifiers`."""
        return ["label map", "proposals", *(f"verifier pass {n + 1}" for n in range(verifiers))]

    def paint(self, picture: Image) -> Floats:
        """The label map (rows, columns, 5) of a `picture` whose sides are multiples of 8."""
        return in_bands(self.network, log_levels(picture[None]))[0]

    @staticmethod
    def scanned(pyramid: Pyramid) -> Bools:
        """Which cells of the label map lie on a level."""
        return pyramid.allowed[::STRIDE, ::STRIDE]

    def propose(self, packed: Image, pyramid: Pyramid, floor: float) -> Iterator[Candidates]:
        """The bright cells of the map; then one candidate for each face that they agree on."""
        label_map = self.paint(packed)
        is_bright = label_map[..., 0] > floor - LENIENCE
        rows, columns = (is_bright & self.scanned(pyramid)).nonzero()
        outputs, corners = label_map[rows, columns], STRIDE * np.array([columns, rows]).T.copy()
        anchors = points_from(outputs, CELL, pyramid.matrices(corners))
        cells = Candidates(anchors, outputs[:, 0] + np.float64(LENIENCE))
        yield cells
        yield merge(cells, floor)

    def to_arrays(self) -> Arrays:
        return nest("network", network_to_arrays(self.network))

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        network = network_from_arrays(component("network", arrays))
        network.expect(1, 5)
        if np.prod([getattr(layer, "stride", 0) for layer in network.layers]) != STRIDE:
            raise ValueError(f"a proposer's convolutions must shrink a picture {STRIDE} times")
        return cls(network)


@dataclass(frozen=True, eq=False)
class HaarProposer:
    """Viola and Jones's way: a `cascade` scans windows, and a small network screens those left."""

    cascade: Cascade
    screen: Verifier
    levels: ClassVar = Levels(top=0.625, step=1.25, smallest=5.4, together=3, window=FACE_WINDOW)
    guess_log_odds: ClassVar = 8.0

    @staticmethod
    def step_names(verifiers: int) -> list[str]:
        """The cascade, and then each network: the screen and so many `verifiers`."""
        return ["Haar cascade", *(f"network {n + 1}" for n in range(1 + verifiers))]

    @staticmethod
    def scanned(pyramid: Pyramid) -> Bools:
        """The corners of the windows in every other row, since a face shows in several."""
        return pyramid.allowed & (np.arange(len(pyramid.allowed)) % 2 == 0)[:, None]

    def propose(self, packed: Image, pyramid: Pyramid, floor: float) -> Iterator[Candidates]:
        """The windows that pass the cascade; then those that pass the screen, merged."""
        windows = image_windows(packed, FACE_WINDOW, self.scanned(pyramid))
        numbers, scores = self.cascade.scan(windows)
        corners, zeros = windows.corners(numbers), np.zeros((len(numbers), 5), np.float32)
        crops, matrices = cut_windows(packed, corners, FACE_WINDOW), pyramid.matrices(corners)
        yield Candidates(points_from(zeros, COARSE, matrices), scores)
        screened = self.screen(crops, matrices, np.zeros(len(crops)), pyramid.image_size)
        yield merge(screened, floor)

    def to_arrays(self) -> Arrays:
        return nest_all({"cascade": self.cascade, "screen": self.screen})

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        cascade = Cascade.from_arrays(component("cascade", arrays))
        screen = Verifier.from_arrays(component("screen", arrays))
        if not (cascade.stages and (cascade.size,) * 2 == screen.reader.view.size == COARSE.size):
            raise ValueError(f"a face cascade needs stages, and windows of {FACE_WINDOW} pixels")
        return cls(cascade, screen)
