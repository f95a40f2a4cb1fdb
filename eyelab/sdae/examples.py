"""What the network learns from: random patches and their label patches (Tang et al., 3.1)."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike

from eyelab.arrays import Floats, Image
from eyelab.geometry import as_boxes
from eyelab.images import as_grey, image_size
from eyelab.sdae.label_maps import clean_labels, label_map
from eyelab.sdae.patches import cut_patches, pad_to_patch, random_positions


def checked_frames(
    images: Sequence[ArrayLike], boxes: Sequence[ArrayLike]
) -> Iterator[tuple[Image, Floats]]:
    """Each image, grey, with its boxes. A label that cannot be right is an error."""
    largest = []
    for index, (image, its_boxes) in enumerate(zip(images, boxes, strict=True)):
        try:
            frame, corners = as_grey(image), as_boxes(its_boxes)
            if (corners[:, :2] >= image_size(frame)).any() or (corners[:, 2:] <= 0).any():
                raise ValueError("a box lies outside the frame")
        except ValueError as error:
            raise ValueError(f"frame {index}: {error}") from error
        largest += [corners.max()] if len(corners) else []
        yield frame, corners
    if largest and max(largest) <= 1:
        raise ValueError("the boxes must be in pixels, not in fractions of the frame")


class Examples:
    """Shrunken frames and their label maps, from which each step of training draws a fresh batch.

    The frames may differ in size, so they lie one below another in a single tall image.
    """

    def __init__(
        self,
        labelled: Sequence[tuple[Image, Floats]],
        soft: bool,
        patch_size: int,
        min_response: float,
        mirror: bool,
    ) -> None:
        self.patch_size, self.min_response, self.mirror = patch_size, min_response, mirror
        self.sizes = np.maximum([image_size(frame) for frame, _ in labelled], patch_size)
        widths, heights = self.sizes.T
        self.tops = np.cumsum(heights) - heights
        self.frames = np.zeros((heights.sum(), widths.max()), np.uint8)
        self.maps = np.zeros(self.frames.shape, np.float32)
        for index, (frame, boxes) in enumerate(labelled):
            region = (
                slice(self.tops[index], self.tops[index] + heights[index]),
                slice(widths[index]),
            )
            self.frames[region], inside = pad_to_patch(frame, patch_size)
            self.maps[region][inside] = label_map(boxes, image_size(frame), soft)
        # A blank stack with as many frames, each of the largest size. It takes no memory.
        self._largest = np.broadcast_to(0, (len(labelled), heights.max(), widths.max()))

    def draw(self, count: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """`count` patches and their cleaned label patches, each (count, N, N)."""
        picked, *corners = random_positions(self._largest, self.patch_size, count, rng).T
        # A corner is drawn for the largest frame, and moved in proportion for a smaller one.
        room = np.array(self._largest.shape[:0:-1]) - self.patch_size + 1
        x, y = corners * (self.sizes[picked] - self.patch_size + 1).T // room[:, None]
        positions = np.column_stack([np.zeros_like(x), x, self.tops[picked] + y])
        patches = cut_patches(self.frames[None], positions, self.patch_size)
        labels = cut_patches(self.maps[None], positions, self.patch_size)
        labels = clean_labels(labels, self.min_response)
        if self.mirror:  # our addition: every other patch is flipped
            patches[::2], labels[::2] = patches[::2, :, ::-1], labels[::2, :, ::-1]
        return patches, labels
