"""Lesson 00's upload, given the messages that upload.js sends."""

import io

import numpy as np
import PIL.Image
import pytest
from lesson_helpers import turned_left

from eyelab.plots.photo import PhotoPlot
from eyelab.widgets.upload import PhotoUploader


@pytest.fixture
def uploader(locator, detector):
    return PhotoUploader(PhotoPlot(locator, detector))


@pytest.fixture
def portrait(unseen_faces):
    return PIL.Image.fromarray(unseen_faces.images[70])


def encoded(picture, kind="png", **options):
    file = io.BytesIO()
    picture.save(file, kind, **options)
    return file.getvalue()


def send(uploader, content, name="photo", lose=None):
    step = uploader.upload.piece_bytes
    for number, start in enumerate(range(0, max(len(content), 1), step)):
        if number != lose:
            header = {"name": name, "size": len(content), "start": start}
            uploader.upload.take(header, [memoryview(content)[start : start + step]])
    return uploader.upload.status


def is_shown(uploader):
    return bool(uploader.view.jpeg)


def test_a_phone_photo_past_the_message_limit_arrives_whole_and_upright(uploader, portrait):
    sideways = portrait.resize((2760, 3360)).convert("RGB").rotate(90, expand=True)
    # Phones append a short film to the picture, and decoders ignore it.
    content = encoded(sideways, "jpeg", exif=turned_left()) + bytes(11_000_000)
    assert send(uploader, content, "IMG_1.JPG") == "✓ IMG_1.JPG: 2760×3360 pixels, 1 face."
    assert is_shown(uploader) and "finds 1 face" in uploader.view.description


def test_the_marks_on_a_shrunk_photo_are_on_the_eyes(uploader, portrait, unseen_faces):
    send(uploader, encoded(portrait.resize((920, 1120))))
    lines = uploader.plot.axes["photo"].lines
    [marks] = [line.get_xydata() for line in lines if line.get_label() == "found"]
    np.testing.assert_allclose(marks / 10, unseen_faces.eyes[70], atol=4)


@pytest.mark.parametrize("size", [(1, 1), (3000, 1), (64, 48)])
def test_a_photo_without_a_face_says_so(uploader, size):
    assert send(uploader, encoded(PIL.Image.new("L", size))).endswith("no faces.")
    assert is_shown(uploader)


@pytest.mark.parametrize(
    "spoil",
    [lambda _: b"", lambda _: b"not a picture", lambda content: content[: len(content) // 2]],
)
def test_a_bad_file_is_named_and_hides_the_last_picture(uploader, portrait, spoil):
    good = encoded(portrait)
    send(uploader, good)
    assert send(uploader, spoil(good), "<b>眼</b>.png").startswith("✗ <b>眼</b>.png: ")
    assert not is_shown(uploader)
    assert send(uploader, good).startswith("✓") and is_shown(uploader)


def test_a_file_past_the_limit_is_refused_from_its_size_alone(uploader):
    uploader.upload.take({"name": "film.mov", "size": 10**9, "start": 0}, [])
    assert uploader.upload.status == "✗ film.mov: the file is over the limit of 200 MB."


def test_a_lost_piece_is_noticed(uploader, portrait):
    uploader.upload.piece_bytes = 1000
    assert "lost on the way" in send(uploader, encoded(portrait), lose=2)
    assert not is_shown(uploader)
