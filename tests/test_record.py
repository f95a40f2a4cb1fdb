"""The warning about copies of learned images tells them from other frames of the same camera."""

import io
import warnings

import numpy as np
import PIL.Image
import pytest

from eyelab.adaptation.record import fingerprints, unseen
from eyelab.data import Frames, load_faces
from eyelab.images import read_image
from eyelab.resample import resize

ROOM = resize(np.random.default_rng(0).integers(0, 256, (9, 12), np.uint8), (640, 480))


def frames(images, eyes=1):
    names = np.array([f"{number}.png" for number in range(len(images))])
    return Frames(images, names, names, [np.tile([10.0, 10, 30, 20], (eyes, 1))] * len(images))


def in_the_room(face):
    frame = ROOM.copy()
    frame[120:232, 250:342] = face
    return frame


def as_jpeg(image):
    file = io.BytesIO()
    PIL.Image.fromarray(image).save(file, "JPEG", quality=60)
    return read_image(file.getvalue())


def test_other_people_before_the_same_camera_are_no_copies():
    faces = load_faces("validation", "orl")
    images = list(map(in_the_room, faces.subset(slice(None, None, 10)).images))
    learned = fingerprints(frames(images[:2]))
    with warnings.catch_warnings(action="error"):
        unseen(frames(images[2:]), learned)
    with pytest.warns(UserWarning, match=r"2 of these images .*\(0.png, 1.png\)"):
        unseen(frames(list(map(as_jpeg, images))), learned)


def test_blank_frames_and_an_empty_room_are_no_copies():
    learned = fingerprints(frames([ROOM, np.full((48, 64), 90, np.uint8)]))
    with warnings.catch_warnings(action="error"):
        unseen(frames([np.full((48, 64), 17, np.uint8)]), learned)
        unseen(frames([as_jpeg(ROOM), in_the_room(255)], eyes=0), learned)
