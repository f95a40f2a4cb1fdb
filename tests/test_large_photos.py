"""A large photo is averaged wherever it is shrunk, so fine patterns in it do no harm."""

import numpy as np
import PIL.Image
import pytest

from eyelab.geometry import scale_points
from eyelab.metrics import eye_error

ZOOM = 16


def halftone(image, period):
    """Black marks on white, as in print: each is as large as its part of the image is dark."""
    y, x = np.ogrid[: image.shape[0], : image.shape[1]]
    screen = (y % period * period + x % period + 0.5) / period**2
    return np.uint8(255) * (image > 255 * screen)


@pytest.mark.parametrize("period", [4, 5, 8])
def test_the_faces_of_a_scanned_print_are_found(period, locator, unseen_faces):
    for index in range(0, 100, 20):
        large = PIL.Image.fromarray(unseen_faces.images[index]).resize((92 * ZOOM, 112 * ZOOM))
        photo = np.dstack([halftone(np.asarray(large), period)] * 3)
        [face] = locator.locate(photo)
        assert eye_error(scale_points(unseen_faces.eyes[index], ZOOM), face.eyes) < 0.1
