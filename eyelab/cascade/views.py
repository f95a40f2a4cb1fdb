"""Training faces, and the rough guesses at which each `View` of them is cut."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from eyelab.arrays import Floats, Image
from eyelab.data.harsh import augment_harshly, augment_mildly
from eyelab.geometry import eye_distance, similarities, transform_each
from eyelab.images import as_grey, image_size
from eyelab.nn.view import View
from eyelab.resample import warp_each

AUGMENTED = 0.85  # the fraction of portraits that are varied; the rest stay as they were taken
# Takes an upright face, its eyes and a generator, and returns a changed copy.
Augmentation = Callable[[Image, Floats, np.random.Generator], Image]
AUGMENTATIONS: dict[bool | str, Augmentation | None] = {
    False: None,
    True: augment_mildly,
    "harsh": augment_harshly,
}


def jitter(eyes: Floats, spread: float, rng: np.random.Generator) -> Floats:
    """Move `eyes` (n, 2, 2) at random, as a rough guess would. Some move far, and others hardly.

    `spread` is the largest standard deviation of a move along each axis, in eye distances.
    """
    std = rng.uniform(0.15, 1, len(eyes)) * spread * eye_distance(eyes)
    # Part of the error is shared, as when a whole face is misplaced.
    shared, own = rng.standard_normal((len(eyes), 1, 2)), rng.standard_normal(eyes.shape)
    return eyes + std[:, None, None] * (0.6 * shared + 0.8 * own)


@dataclass(eq=False)
class Portraits:
    """Faces cut once to one view and augmented, from which training draws many crops cheaply."""

    view: View  # the size of a portrait, and where its eyes are
    images: Image  # (n, height, width)

    @classmethod
    def from_photos(
        cls,
        view: View,
        photos: Iterable[ArrayLike],
        eyes: Floats,
        copies: ArrayLike,
        rng: np.random.Generator,
        augmented: bool | str = True,
    ) -> "Portraits":
        """Cut upright portraits of `photos`, at their `eyes` (n, 2, 2). Every second is mirrored.

        `copies` is the number to make of each face, or one number for all. `augmented` is as
        `EyeLocator`'s `augment`.
        """
        copies = np.broadcast_to(copies, len(eyes))
        images = np.empty((copies.sum(), view.size[1], view.size[0]), np.uint8)
        vary, filled = AUGMENTATIONS[augmented], 0
        for index, (photo, pair) in enumerate(zip(map(as_grey, photos), eyes, strict=True)):
            if (pair < -0.5).any() or (pair + 0.5 > image_size(photo)).any():
                raise ValueError(f"face {index}: an eye lies outside the image; is it (x, y)?")
            if eye_distance(pair) < 1:
                raise ValueError(f"face {index}: the eyes must be in pixels, not in fractions")
            sides, _ = view.cut_both_sides(photo, pair)
            for copy in range(filled, filled + copies[index]):
                image = sides[copy % 2]
                if vary and rng.random() < AUGMENTED:
                    image = vary(image, view.eyes, rng)
                images[copy] = image
            filled += copies[index]
        return cls(view, images)

    def draw(
        self, view: View, guesses: Floats, rng: np.random.Generator, stretch: float = 0.0
    ) -> tuple[Image, Floats]:
        """Crops of random portraits, cut as if the eyes were at `guesses`; and the true eyes."""
        matrices = similarities(view.eyes[None], guesses)
        if stretch:
            # Longer, shorter and slanted faces; the row of the eyes stays where it is.
            below_eyes = matrices[:, 1] - (0, 0, self.view.eyes[0, 1])
            matrices += rng.normal(0, stretch, (len(guesses), 2, 1)) * below_eyes[:, None]
        images = self.images[rng.integers(len(self.images), size=len(guesses))]
        true_eyes = transform_each(view.seen_from(guesses), self.true_eyes(len(guesses)))
        return warp_each(images, matrices, view.size), true_eyes

    def true_eyes(self, count: int) -> Floats:
        """The eyes of `count` portraits, which are all the same, with shape (count, 2, 2)."""
        return np.tile(self.view.eyes, (count, 1, 1))
