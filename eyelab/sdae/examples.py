"""What the network learns from: random patches and their label patches (Tang et al., 3.1)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from eyelab.arrays import Floats, Image, Size
from eyelab.geometry import as_boxes, scale_boxes
from eyelab.images import as_grey, image_size
from eyelab.resample import resize
from eyelab.sdae.label_maps import clean_labels, label_map
from eyelab.sdae.patches import cut_patches, random_places


def frames_and_maps(
    images: Sequence[ArrayLike], boxes: Sequence[ArrayLike], size: Size, soft: bool
) -> tuple[Image, Floats]:
    """Every image at the working `size`, and the label map of its `boxes`."""
    shape = (len(images), size[1], size[0])
    frames, maps = np.empty(shape, np.uint8), np.empty(shape, np.float32)
    corners = []
    for index, (image, its_boxes) in enumerate(zip(images, boxes, strict=True)):
        try:
            frame = as_grey(image)
            corners.append(as_boxes(its_boxes))
            scaled = scale_boxes(corners[-1], image_size(frame), size)
            if (scaled[:, :2] >= size).any() or (scaled[:, 2:] <= 0).any():
                raise ValueError("a box lies outside the frame")
        except ValueError as error:
            raise ValueError(f"frame {index}: {error}") from error
        frames[index], maps[index] = resize(frame, size), label_map(scaled, size, soft)
    if (given := np.concatenate(corners)).size and given.max() <= 1:
        raise ValueError("the boxes must be in pixels, not in fractions of the frame")
    return frames, maps


@dataclass(frozen=True, eq=False)
class Examples:
    """Frames and their label maps, from which each step of training draws a fresh batch."""

    frames: Image
    maps: Floats
    patch_size: int
    min_response: float
    mirror: bool  # our addition: every other patch is flipped

    def draw(self, count: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """`count` patches and their cleaned label patches, each (count, N, N)."""
        places = random_places(self.frames, self.patch_size, count, rng)
        patches = cut_patches(self.frames, places, self.patch_size)
        labels = clean_labels(cut_patches(self.maps, places, self.patch_size), self.min_response)
        if self.mirror:
            patches[::2], labels[::2] = patches[::2, :, ::-1], labels[::2, :, ::-1]
        return patches, labels
