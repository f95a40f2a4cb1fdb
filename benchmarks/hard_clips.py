"""Clips for tracking.py, made from still photos, so that the true eyes are known.

The faces and the backgrounds are real, and so are the closed eyes, which are pasted in from CEW.
The movement, the make-up and the hand are drawn.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.ndimage import gaussian_filter, shift

from eyelab.data import load_faces
from eyelab.data.extras import CROP_WIDTHS, load_eye_crops, load_faceless
from eyelab.data.head import face_coordinates
from eyelab.geometry import place_eyes
from eyelab.nn.view import View
from eyelab.resample import resize
from eyelab.video.practice import RATE, add_noise, paste_head

SIZE = (480, 270)
HEAD = View.of_face((176, 224), distance=64, eye_row=98)
U, V = face_coordinates(np.empty(HEAD.size[::-1]), HEAD.eyes)
NOISE = 3.0  # grey levels


class Frame(NamedTuple):
    seconds: float
    image: np.ndarray
    eyes: np.ndarray  # (people, 2, 2); NaN for somebody who is not there
    closed: bool = False
    covered: int | None = None  # the eye that the hand is near


class Studio:
    """Draws clips of the "validation" or the "test" people of MUCT and HELEN."""

    def __init__(self, part: str, seed: int = 0) -> None:
        self.rng = np.random.default_rng(seed)
        self.sets = [load_faces(part, name) for name in ("muct", "helen")]
        crops = load_eye_crops(part, "cew")
        self.lids = np.array(crops.images)[~crops.is_open]
        self.backgrounds = load_faceless("validation")

    def head(self) -> np.ndarray:
        faces = self.sets[self.rng.integers(len(self.sets))]
        index = int(self.rng.integers(len(faces)))
        return HEAD.cut(faces.images[index][None], faces.eyes[index][None])[0][0]

    def background(self, size: tuple[int, int] = SIZE) -> np.ndarray:
        return resize(self.backgrounds[int(self.rng.integers(len(self.backgrounds)))], size)

    def hard(self) -> Iterator[Frame]:
        """Blinks of 100 and 200 ms, a long closure, a hand over one eye, and 40 degrees of roll."""
        rng, head, scene = self.rng, self.head(), self.background()
        heads = [head, _paste_lids(head, self.lids[rng.integers(len(self.lids))])]
        if rng.random() < 0.5:
            shadow = rng.uniform(0.25, 0.6)
            heads = [_make_up(each, shadow, closed) for closed, each in enumerate(heads)]
        side, distance, phase = int(rng.integers(2)), rng.uniform(35, 75), rng.uniform(0, 6)
        hand, opacity = _hand(head, side, rng)
        for number in range(6 * RATE):
            t = number / RATE
            closed = any(a <= number < b for a, b in ((15, 18), (40, 46), (105, 108), (145, 170)))
            pixels = heads[closed].astype(np.float32)
            # The hand comes up from below, stays for a second and a half, and goes down.
            drop = round(len(head) * np.interp(t, (1.8, 2.2, 3.8, 4.2), (1, 0, 0, 1)))
            rows = len(head) - drop
            pixels[drop:] += opacity[:rows] * (hand[:rows] - pixels[drop:])
            sway = np.array([np.sin(2.2 * t + phase), 0.3 * np.sin(3.1 * t)]) * distance
            roll = 40 * np.sin(1.3 * t + phase)
            eyes = place_eyes(np.add(sway, (240, 115)), distance * (1 + 0.1 * np.sin(t)), roll)
            image = self._shoot(scene, [pixels.astype(np.uint8)], [eyes])
            yield Frame(t, image, eyes[None], closed, side if rows else None)

    def leaving(self) -> Iterator[Frame]:
        """After half a second the face vanishes, as at a cut, or slides out of the picture."""
        head, scene, vanishes = self.head(), self.background(), self.rng.random() < 0.5
        distance, x = self.rng.uniform((25, 150), (60, 400))
        for number in range(2 * RATE):
            t = number / RATE
            eyes = place_eyes((x + (not vanishes) * 450 * max(t - 0.5, 0), 120), distance)
            is_gone = t > 0.5 if vanishes else eyes[0, 0] > SIZE[0] + distance / 2
            image = self._shoot(scene, *(([], []) if is_gone else ([head], [eyes])))
            yield Frame(t, image, eyes[None] * (np.nan if is_gone else 1))

    def crossing(self) -> Iterator[Frame]:
        """One person passes in front of another, who stands or comes the other way."""
        heads, scene = [self.head(), self.head()], self.background()
        distance, rise, length = self.rng.uniform((28, -15, 1), (45, 15, 3))
        reach = self.rng.choice((0, 140))
        for number in range(round(length * RATE)):
            along = 2 * number / (length * RATE) - 1
            midpoints = [(240 - reach * along, 120), (240 + 160 * along, 120 + rise)]
            eyes = place_eyes(midpoints, (distance, 1.1 * distance), (0, 0))
            yield Frame(number / RATE, self._shoot(scene, heads, eyes), eyes)

    def entering(self, size: tuple[int, int] = (640, 360)) -> Iterator[Frame]:
        """A second face appears beside one that is being followed."""
        heads, scene = [self.head(), self.head()], self.background(size)
        distance, start = 20 * 4 ** self.rng.random(), self.rng.integers(3, 15)
        eyes = place_eyes([(150, 160), (450, 160)], (50, distance), self.rng.normal(0, 8, 2))
        for number in range(start + 20):
            count = 1 + (number >= start)
            truth = np.where(np.arange(2)[:, None, None] < count, eyes, np.nan)
            yield Frame(number / RATE, self._shoot(scene, heads[:count], eyes[:count]), truth)

    def swaying(self, speed: float, noise: float = 5.0) -> Iterator[Frame]:
        """A face that goes to and fro at up to `speed` eye distances a second; 0 is still."""
        head, scene, distance = self.head(), self.background(), self.rng.uniform(35, 70)
        for number in range(2 * RATE):
            t = number / RATE
            eyes = place_eyes((240 + speed * distance * np.sin(3 * t) / 3, 120), distance)
            yield Frame(t, self._shoot(scene, [head], [eyes], noise), eyes[None])

    def blinking(self, rate: float) -> tuple[list[Frame], np.ndarray]:
        """Twelve seconds of a fidgeting head, and the times of its three blinks.

        The lids come down by 70 to 100% and lift again within 150 to 300 ms. In between, they sink
        a little for a second, as in a look downwards. The shutter stays open for the whole frame.
        """
        rng, head, scene = self.rng, self.head(), self.background()
        shut = _paste_lids(head, self.lids[rng.integers(len(self.lids))])
        times = np.array([2, 5, 10.5]) + rng.uniform(-0.5, 0.5, 3)
        knots = [(7, 0), (7.15, glance := rng.uniform(0.1, 0.35)), (8.3, glance), (8.5, 0)]
        shapes = rng.uniform((0.15, 0.7), (0.3, 1.3), (3, 2))
        for time, (length, depth) in zip(times, shapes, strict=True):
            knots += [(time - length / 3, 0), (time, depth), (time + 2 * length / 3, 0)]
        lowered = np.transpose(sorted(knots))
        path = CubicSpline(np.arange(26) / 2, rng.normal(0, (0.15, 0.08, 3), (26, 3)))
        distance, noise = rng.uniform((30, 2), (80, 6))

        def picture(t: float) -> tuple[np.ndarray, np.ndarray]:
            x, y, roll = path(t)
            eyes = place_eyes((240 + distance * x, 115 + distance * y), distance, roll)
            pixels = _lower_lids(head, shut, np.interp(t, *lowered))
            return paste_head(scene, pixels, HEAD.eyes, eyes), eyes

        frames = []
        for t in np.arange(0, 12, 1 / rate):
            images, eyes = zip(*map(picture, t + np.array([-1, 0, 1]) / (3 * rate)), strict=True)
            frames.append(Frame(t, add_noise(np.mean(images, axis=0), noise, rng), eyes[1][None]))
        return frames, times

    def _shoot(self, scene, heads, eyes, noise: float = NOISE) -> np.ndarray:
        for head, pair in zip(heads, eyes, strict=True):
            scene = paste_head(scene, head, HEAD.eyes, pair)
        return add_noise(scene, noise, self.rng)


def _paste_lids(head: np.ndarray, lid: np.ndarray) -> np.ndarray:
    """`head` with the crop `lid` over both eyes, in the tone of the skin around them."""
    side = 2 * round(1.1 * CROP_WIDTHS["cew"] * HEAD.distance / 2)
    crop, pixels = resize(lid, (side, side)).astype(float), head.astype(float)
    x, y = np.meshgrid(*[np.linspace(-1, 1, side)] * 2)
    opacity = (4 * (1 - np.hypot(x, y / 0.8))).clip(0, 1)
    rim = (opacity > 0) & (opacity < 1)
    for (left, top), patch in zip(HEAD.eyes - side / 2 + 1, (crop, crop[:, ::-1]), strict=True):
        region = pixels[int(top) : int(top) + side, int(left) : int(left) + side]
        region += opacity * (patch * region[rim].mean() / patch[rim].mean() - region)
    return pixels.clip(0, 255).astype(np.uint8)


def _lower_lids(head: np.ndarray, shut: np.ndarray, amount: float) -> np.ndarray:
    """`head` with lids that have come down by `amount`, from 0 to 1. They are cut from `shut`."""
    if amount <= 0:
        return head
    edge = np.interp(amount, (0, 1), (-0.11, 0.06))  # in eye distances below the eyes
    raised = shift(shut.astype(float), ((edge - 0.06) * HEAD.distance, 0), order=1, mode="nearest")
    opacity = ((edge - V) / 0.02 + 0.5).clip(0, 1) * (shut != head) * min(4 * amount, 1)
    return shut if amount >= 1 else (head + opacity * (raised - head)).astype(np.uint8)


def _make_up(head: np.ndarray, shadow: float, closed: bool) -> np.ndarray:
    """Dark eye shadow, which covers the whole of a closed lid, a winged liner, and lipstick."""
    x = (np.abs(U) - 0.53) / 0.3
    lid = np.exp(-(x**4) - ((V + (0.06 if closed else 0.13)) / (0.12 if closed else 0.07)) ** 2)
    line = V - (0.03 if closed else -0.075) * (1 - x**2)
    liner = np.exp(-(x**6) - (line / 0.02) ** 2)
    lips = np.exp(-((U / 0.38) ** 4) - ((V - 1.1) / 0.14) ** 4)
    return (head * (1 - shadow * lid) * (1 - 0.7 * liner) * (1 - shadow * lips)).astype(np.uint8)


def _hand(head: np.ndarray, side: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Four fingers and the back of a hand, over one eye and its cheek; and their opacity."""
    angle, top, tone = rng.uniform((-0.1, 0.45, 0.8), (0.6, 1.0, 1.25))
    outwards = (U if side else -U) - 0.58
    across = outwards * np.cos(angle) - V * np.sin(angle)
    along = outwards * np.sin(angle) + V * np.cos(angle)
    height = np.zeros(head.shape)
    for middle, short in zip((-0.39, -0.13, 0.13, 0.39), (0.12, 0, 0.08, 0.3), strict=True):
        radius = np.hypot(across - middle, np.minimum(along + top - short, 0)) / 0.14
        height = np.maximum(height, np.sqrt((1 - radius**2).clip(0)))
    back = np.sqrt((1 - (across / 0.58) ** 2).clip(0)) * (3 * (along - 0.3)).clip(0, 1)
    height = np.maximum(height, back)
    skin = tone * np.median(head[110:135, 50:126])
    wrinkles = 1 + 0.25 * gaussian_filter(rng.standard_normal(head.shape), (1, 2.5))
    inside = gaussian_filter((height > 0) * 1.0, 0.8)
    hand = (inside * skin * (0.35 + 0.65 * height) * wrinkles).clip(0, 255)
    return hand, np.maximum(inside, 0.8 * gaussian_filter(inside, 4))  # with a shadow around it
