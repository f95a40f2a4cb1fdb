"""Made-up clips of still photos. They need no camera, and their true eyes are known."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from eyelab.arrays import Bools, Floats, Image
from eyelab.data.head import face_coordinates, paste
from eyelab.data.occlusion import close_eyes
from eyelab.data.splits import load_faces
from eyelab.geometry import place_eyes, similarity
from eyelab.images import image_size
from eyelab.resample import warp

RATE = 30  # frames a second
SIZE = (320, 240)
BLINKS = ((1.0, 3), (3.2, 6), (5.0, 9))  # the start in seconds, and the length in frames


@dataclass(frozen=True, eq=False, repr=False)
class Clip:
    """Frames of one face, and the truth about them. A loop over it is like one over a `Video`."""

    seconds: Floats  # (n,)
    frames: Image  # (n, height, width)
    eyes: Floats  # (n, 2, 2)
    closed: Bools  # (n,)

    def __iter__(self) -> Iterator[tuple[float, Image]]:
        return zip(self.seconds.tolist(), self.frames, strict=True)

    def __len__(self) -> int:
        return len(self.frames)

    def __repr__(self) -> str:
        return f"<Clip of {len(self)} frames>"


def practice_clip(noise: float = 6.0, random_state: int | None = 0) -> Clip:
    """Six seconds of a built-in face, 320x240, with a sensor's `noise` in grey levels.

    The face blinks three times. It is still for two seconds, moves from side to side for two, and
    then tilts far over and back.
    """
    faces = load_faces("validation", "orl")
    photo, photo_eyes = faces.images[0], faces.eyes[0]
    shut = close_eyes(photo.astype(np.float32), photo_eyes, np.random.default_rng(0))
    photos = photo, np.rint(shut).astype(np.uint8)

    seconds = np.arange(6 * RATE) / RATE
    moving, tilting = (np.clip((seconds - start) / 2, 0, 1) for start in (2, 4))
    x = SIZE[0] / 2 + 110 * np.sin(2 * np.pi * moving) * np.sin(np.pi * moving)
    midpoints = np.stack([x, np.full_like(x, 110)], axis=1)
    eyes = place_eyes(midpoints, 48, 90 * np.sin(np.pi * tilting) ** 2)
    closed = np.zeros(len(seconds), bool)
    for start, length in BLINKS:
        closed[round(start * RATE) :][:length] = True

    rng = np.random.default_rng(random_state)
    wall = np.tile(np.linspace(40, 90, SIZE[0]).astype(np.uint8), (SIZE[1], 1))
    frames = [
        add_noise(paste_head(wall, photos[is_closed], photo_eyes, pair), noise, rng)
        for pair, is_closed in zip(eyes, closed.tolist(), strict=True)
    ]
    return Clip(seconds, np.array(frames), eyes, closed)


def paste_head(scene: Image, photo: Image, photo_eyes: Floats, eyes: Floats) -> Image:
    """A copy of `scene` with the upright head of `photo`, moved so that it has these `eyes`."""
    u, v = face_coordinates(photo, photo_eyes)
    oval = (255 * (8 * (1 - np.hypot(u / 1.25, (v - 0.2) / 1.6))).clip(0, 1)).astype(np.uint8)
    oval[[0, -1]] = oval[:, [0, -1]] = 0  # `warp` repeats the edge
    opacity = warp(oval, similarity(eyes, photo_eyes), image_size(scene)) / np.float32(255)
    return np.rint(paste(scene, photo, photo_eyes, eyes, opacity)).astype(np.uint8)


def add_noise(frame: Image, level: float, rng: np.random.Generator) -> Image:
    """`frame` with Gaussian noise whose standard deviation is `level` grey levels."""
    noisy = frame + level * rng.standard_normal(frame.shape, np.float32)
    return np.rint(noisy).clip(0, 255).astype(np.uint8)
