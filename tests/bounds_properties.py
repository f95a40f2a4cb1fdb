"""Properties that test_kernels.py runs under numba's bounds checking.

That check raises IndexError past an array's end, but lets a small negative index wrap around.
The hot loops index with unsigned numbers, where a negative one is caught as a huge one, and
`lanes.load` checks both ends. The comparisons with oracles, imported below, would show the rest.
"""

from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from test_convolution import test_a_packed_layer_is_the_plain_one  # noqa: F401
from test_haar_and_boosting import test_image_windows_and_samples_respond_alike  # noqa: F401
from test_hog import test_edge_directions_match_plain_numpy  # noqa: F401
from test_nn import test_the_packed_product_is_the_matrix_product  # noqa: F401
from test_resample import (  # noqa: F401
    test_resize_is_the_local_mean,
    test_warp_interpolates_and_repeats_the_edge,
)
from test_sdae_steps import test_merging_undoes_cutting  # noqa: F401

from eyelab import EyeLocator, LabelMapDetector
from eyelab.compiled import kernel
from eyelab.data import load_faces
from eyelab.images import as_grey
from eyelab.lanes import any_lane, load
from eyelab.resample import resize, warp

FACES = load_faces("test", "orl")
LOCATOR, DETECTOR = EyeLocator.pretrained(), LabelMapDetector.pretrained()

sides = st.one_of(st.integers(1, 24), st.integers(25, 260))


@st.composite
def images(draw):
    """Noise, or any part of a face at any size, so that eyes come to lie on every border."""
    width, height = draw(sides), draw(sides)
    if draw(st.integers(0, 4)) == 0:
        return np.random.default_rng(width).integers(0, 256, (height, width), np.uint8)
    left, top, right, bottom = (draw(st.integers(0, 40)) for _ in range(4))
    face = FACES.images[draw(st.integers(0, 99))][top : 112 - bottom, left : 92 - right]
    return resize(face.copy(), (width, height))


@kernel
def peek(array, start):
    return any_lane(load(array, start, 8) > 0)


@pytest.mark.parametrize("start", [-1, 3])
def test_the_checks_are_on(start):
    with pytest.raises(IndexError):
        peek(np.ones(10, np.float32), start)


@given(images(), st.sampled_from([None, 1, 33.3, 1e6]), st.sampled_from(["weighting", "agreement"]))
def test_locate(image, min_face, fusion):
    for face in LOCATOR.set_params(min_face=min_face, fusion=fusion).locate(image):
        assert np.isfinite(face.eyes).all()
        assert (face.box >= 0).all()
        assert (face.box[2:] <= image.shape[::-1]).all()


@given(images(), st.integers(1, 16), st.floats(0, 1), st.booleans())
def test_detect(image, stride, threshold, subpixel):
    boxes = DETECTOR.set_params(stride=stride, threshold=threshold, subpixel=subpixel).detect(image)
    assert len(boxes) <= 2
    assert (boxes >= 0).all()
    assert (boxes[:, 2:] <= image.shape[::-1]).all()


@given(images(), st.lists(st.floats(-300, 300) | st.floats(), min_size=6, max_size=6))
def test_warp(image, numbers):
    with suppress(ValueError):
        crop = warp(image, np.reshape(numbers, (2, 3)), (7, 5))
        assert image.min() <= crop.min() <= crop.max() <= image.max()


@given(
    sides,
    sides,
    st.integers(1, 4),
    st.sampled_from(["u1", "u2", "i8", "f4"]),
    st.sampled_from([1, -1, 2]),
)
def test_any_layout_of_array(height, width, channels, dtype, step):
    array = np.full((height, width, channels), 200, dtype)[::step, ::step]
    assert (as_grey(array) == 200).all()


def test_training_on_eyes_in_the_corners():
    crops = [image[40:60, 20:70] for image in FACES.images[:10]]
    eyes = [[[-0.5, -0.5], [49.5, 19.5]]] * 10
    settings = {"n_positives": 203, "sample_size": 101, "n_stages": 2, "refiner_steps": 2}
    assert EyeLocator(n_cascades=1, progress=False, **settings).fit(crops, eyes).cascades_
    boxes = [[[-9, -9, 3, 3], [48, 18, 99, 99]]] * 10
    assert LabelMapDetector(pretrain_steps=2, steps=2, progress=False).fit(crops, boxes).history_
