"""`Face.crop`, against scikit-image's warp."""

from dataclasses import replace

import numpy as np
import PIL.Image
import pytest
import skimage
from skimage.transform import SimilarityTransform, warp

from eyelab import EyeLocator
from eyelab.geometry import place_eyes

PHOTO = skimage.data.astronaut()
EYES = np.array([[92.0, 130], [163, 130]])


@pytest.fixture(scope="module")
def face():
    return EyeLocator.pretrained().locate(PHOTO)[0]


def test_a_crop_is_scikit_images_warp_wherever_the_face_is(face, rng):
    for x, y, distance, degrees in rng.uniform((-200, -200, 10, -80), (700, 700, 100, 80), (12, 4)):
        eyes = place_eyes((x, y), distance, degrees)
        step = complex(*(eyes[1] - eyes[0])) / 71
        turn = SimilarityTransform(scale=abs(step), rotation=np.angle(step))
        into_photo = turn + SimilarityTransform(translation=eyes[0] - turn(EYES)[0])
        expected = 255 * warp(PHOTO, into_photo, output_shape=(320, 256), mode="edge")
        assert np.abs(replace(face, eyes=eyes).crop(PHOTO) - expected).max() < 2


def test_the_eyes_are_found_again_at_the_fixed_points(face, locator):
    assert np.abs(locator.locate(face.crop(PHOTO))[0].eyes - EYES).max() < 3


def test_a_large_face_is_averaged_and_not_sampled(face):
    stripes = np.tile(np.uint8([0, 255]), (3000, 1500))
    crop = replace(face, eyes=place_eyes((1500, 1200), 568)).crop(stripes)
    assert crop.shape == (320, 256) and np.abs(crop - 127.5).max() < 20


@pytest.mark.parametrize("convert", [lambda p: p / 255, PIL.Image.fromarray, np.asfortranarray])
def test_any_kind_of_image_gives_the_same_crop(face, convert):
    np.testing.assert_array_equal(face.crop(convert(PHOTO), (50, 40)), face.crop(PHOTO, (50, 40)))


def test_mistakes_are_named(face, locator):
    with pytest.raises(ValueError, match="size must be two numbers"):
        face.crop(PHOTO, 112)
    with pytest.raises(ValueError, match="read a file"):
        face.crop("photo.jpg")
    with pytest.raises(ValueError, match="far outside the image, which is 512x512"):
        locator.locate(PHOTO, near=[(0, 0), (1e9, 0)])
