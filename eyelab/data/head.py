"""A rough 3D head, with which a frontal photo can be turned aside or lit from another angle.

Positions on a face are (u, v): across and down from the point between the eyes, in eye distances.
"""

from functools import lru_cache

import numpy as np
from scipy.ndimage import gaussian_filter

from eyelab.arrays import Floats, Image
from eyelab.compiled import kernel
from eyelab.geometry import eye_distance, similarity
from eyelab.images import image_size
from eyelab.resample import warp

HEADS = 16  # of slightly different shapes
MAX_PITCH = 22.0  # degrees
MAX_AZIMUTH = 110.0  # degrees from the camera to the lamp; beyond 90 it is behind the face


def face_coordinates(image: np.ndarray, eyes: Floats) -> tuple[Floats, Floats]:
    """u for each column and v for each row of an upright face, shaped so that they broadcast."""
    midpoint, distance = eyes.mean(axis=0), eye_distance(eyes)
    u = (np.arange(image.shape[1]) - midpoint[0]) / distance
    v = (np.arange(image.shape[0]) - midpoint[1]) / distance
    return u.astype(np.float32), v.astype(np.float32)[:, None]


def oval(u: Floats, v: Floats, half_width: float, half_height: float, softness: float) -> Floats:
    """1 inside an oval around (0, 0), and 0 outside. Its edge is `softness` of its radius wide."""
    radius = np.sqrt((u / half_width) ** 2 + (v / half_height) ** 2)
    return ((1 - radius) / softness + 0.5).clip(0, 1)


def tilted_coordinates(image: Image, eyes: Floats) -> tuple[Floats, Floats]:
    """Like `face_coordinates` for a face at any tilt, so u and v are given for every pixel."""
    left, right = eyes[:, 0] + 1j * eyes[:, 1]
    y, x = np.indices(image.shape)
    position = (x + 1j * y - (left + right) / 2) / (right - left)
    return position.real, position.imag


def paste(scene: Image, photo: Image, photo_eyes: Floats, eyes: Floats, opacity: Floats) -> Floats:
    """Lay `photo` over `scene`, moved to have these `eyes`. `opacity` has the scene's shape."""
    head = warp(photo, similarity(eyes, photo_eyes), image_size(scene))
    return opacity * head + (1 - opacity) * scene


def head_depth(u: Floats, v: Floats, rng: np.random.Generator) -> Floats:
    """How far each point of a random head stands out towards the camera. The eyes are at 0."""
    width, nose, socket, brow = rng.uniform((1.05, 0.25, 0.08, 0.02), (1.3, 0.45, 0.2, 0.09))
    nose_length, fullness, flatness = rng.uniform((0.55, 1, 1.9), (0.75, 1.4, 2.4))

    def depth(u: Floats, v: Floats) -> Floats:
        def bump(x: float, y: float, across: float, down: float) -> Floats:
            return np.exp(-(((np.abs(u) - x) / across) ** 2) - ((v - y) / down) ** 2)

        inside = 1 - np.abs(u / width) ** flatness - np.abs((v - 0.3) / 1.8) ** 3
        skull = fullness * np.sqrt(inside.clip(0))
        ridge = np.interp(v, (-0.3, 0, nose_length, nose_length + 0.15), (0, 0.15, 1, 0))
        sockets = 0.05 * bump(0.5, 0, 0.18, 0.1) - socket * bump(0.45, 0, 0.3, 0.22)
        brows_and_lips = brow * bump(0.4, -0.3, 0.45, 0.13) + 0.06 * bump(0, 1.1, 0.4, 0.18)
        return skull + nose * ridge * bump(0, 0, 0.18, np.inf) + sockets + brows_and_lips

    return (depth(u, v) - depth(np.array(0.5), np.array(0.0))).astype(np.float32)


def turn_head(
    pixels: Floats, eyes: Floats, rng: np.random.Generator, max_yaw: float = 42.0
) -> Floats:
    """An upright face turned aside and up or down, then enlarged to keep its eyes in place."""
    yaw, pitch = np.radians(rng.uniform(-1, 1, 2) * (max_yaw, MAX_PITCH))
    distance = float(eye_distance(eyes))
    depth = _random_depth(pixels, eyes, rng) * distance
    return _turn(pixels, depth, eyes[:, 1].mean(), yaw, pitch)


def light_head(pixels: Floats, eyes: Floats, rng: np.random.Generator) -> Floats:
    """An upright face lit by one lamp, mostly from the side, with the shadows that it casts."""
    azimuth = np.radians(MAX_AZIMUTH * rng.choice((-1, 1)) * rng.random() ** 0.6)
    elevation = np.radians(rng.normal(5, 22))
    distance = float(eye_distance(eyes))
    depth = _random_depth(pixels, eyes, rng) * distance
    down, across = np.gradient(depth)
    # Lambert's law: brightness = normal . lamp, where the normal is (-dz/dx, -dz/dy, 1), scaled.
    facing = np.cos(elevation) * (np.cos(azimuth) - across * np.sin(azimuth))
    lit = ((facing + down * np.sin(elevation)) / np.sqrt(1 + across**2 + down**2)).clip(0)
    # A point is in shadow if one nearer the lamp stands higher, as the lamp sees it.
    towards = slice(None, None, -1 if azimuth > 0 else 1)
    height = depth[:, towards] * abs(np.sin(azimuth)) + np.arange(depth.shape[1]) * np.cos(azimuth)
    below = (np.maximum.accumulate(height, axis=1) - height)[:, towards]
    lit *= (1 - below / (rng.uniform(0.02, 0.15) * distance)).clip(0)
    ambient = np.exp(rng.uniform(np.log(0.02), np.log(0.5)))
    shading = gaussian_filter(lit, 0.025 * distance) ** rng.uniform(0.7, 1.2)
    relit = pixels * (ambient + shading)
    # The camera exposes for the lit side.
    highlight = np.percentile(relit[::4, ::4], 96) + 10
    return (relit * rng.uniform(110, 280) / highlight).astype(np.float32)


def come_close(pixels: Floats, eyes: Floats, rng: np.random.Generator) -> Floats:
    """An upright face as an iris camera sees it: often from below, by the light of its own lamp.

    That light fades with distance and with slant, so the cheeks burn out and the room is black.
    """
    distance = float(eye_distance(eyes))
    depth = _random_depth(pixels, eyes, rng)
    u, v = face_coordinates(pixels, eyes)
    from_lamp = (u - rng.normal(0, 0.3)) ** 2 + (v - rng.uniform(0, 0.8)) ** 2
    lamp = np.exp(-rng.uniform(0, 0.6) * from_lamp)
    on_head = gaussian_filter((depth > depth.min()) * np.float32(1), 0.06 * distance)
    lit = pixels ** rng.uniform(0.5, 1) * lamp * on_head * np.exp(rng.random() * depth)
    cheeks = np.median(lit[np.abs(v[:, 0] - 0.4) < 0.2][:, np.abs(u) < 0.7]) + 1
    lit = (lit * rng.uniform(110, 300) / cheeks).astype(np.float32)
    pitch = np.radians(rng.uniform(-40, 5))
    return _turn(lit, depth * distance, eyes[:, 1].mean(), 0.0, pitch)


def _random_depth(pixels: Floats, eyes: Floats, rng: np.random.Generator) -> Floats:
    return _depths(pixels.shape, tuple(eyes.ravel().tolist()))[rng.integers(HEADS)]


@lru_cache(maxsize=4)  # all of a training run's faces are cut alike
def _depths(shape: tuple[int, int], eyes: tuple[float, ...]) -> list[Floats]:
    u, v = face_coordinates(np.empty(shape), np.reshape(eyes, (2, 2)))
    return [head_depth(u, v, np.random.default_rng(head)) for head in range(HEADS)]


@kernel
def _turn(pixels: Floats, depth: Floats, eye_row: float, yaw: float, pitch: float) -> Floats:
    """Move each pixel by its depth: x' = x + z tan(yaw), y' = (y + z tan(pitch)) / cos(yaw)."""
    rows, columns = np.arange(pixels.shape[0]) * 1.0, np.arange(pixels.shape[1]) * 1.0
    turned, turned_depth = np.empty_like(pixels), np.empty_like(depth)
    for y in range(len(rows)):
        moved = columns + depth[y] * np.tan(yaw)
        turned[y], turned_depth[y] = _move(pixels[y], moved, yaw), _move(depth[y], moved, yaw)
    for x in range(len(columns)):
        moved = eye_row + (rows - eye_row + turned_depth[:, x] * np.tan(pitch)) / np.cos(yaw)
        turned[:, x] = _move(turned[:, x].copy(), moved, pitch)
    return turned


@kernel
def _move(line: Floats, positions: Floats, direction: float) -> Floats:
    """`line` with each value moved to its position. Where it folds over, the near side shows."""
    positions = positions.copy()
    if direction > 0:
        for i in range(1, len(line)):
            positions[i] = max(positions[i], positions[i - 1] + 1e-3)
    else:
        for i in range(len(line) - 2, -1, -1):
            positions[i] = min(positions[i], positions[i + 1] - 1e-3)
    moved, i = np.empty_like(line), 0
    for target in range(len(line)):
        while i < len(line) - 2 and positions[i + 1] < target:
            i += 1
        fraction = (target - positions[i]) / (positions[i + 1] - positions[i])
        moved[target] = line[i] + min(max(fraction, 0.0), 1.0) * (line[i + 1] - line[i])
    return moved
