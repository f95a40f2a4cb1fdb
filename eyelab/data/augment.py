"""Random changes of light, focus and eyewear that leave the eyes where they are."""

import numpy as np
from scipy.ndimage import gaussian_filter

from eyelab.arrays import Floats, Image
from eyelab.compiled import kernel
from eyelab.geometry import eye_distance


def augment(image: Image, eyes: Floats, rng: np.random.Generator) -> Image:
    """A copy of a grey `image` with random light, focus and eyewear. Its `eyes` do not move."""
    distance = float(eye_distance(eyes))
    pixels: Floats = image.astype(np.float32) / 255
    if rng.random() < 0.3:
        draw_spectacles(pixels, eyes, rng)
    if rng.random() < 0.6:
        pixels = light_from_side(pixels, eyes, rng.normal(0, 0.4), rng.uniform(0, 2 * np.pi))
    if rng.random() < 0.5:
        pixels = gaussian_filter(pixels, rng.uniform(0.005, 0.035) * distance)
    gamma, gain = rng.lognormal(0, 0.3), rng.uniform(0.4, 1.1)
    pixels = gain * pixels**gamma + rng.uniform(0, 0.1)
    pixels += rng.uniform(0, 0.02) * rng.standard_normal(pixels.shape, dtype=np.float32)
    return (pixels.clip(0, 1) * 255 + 0.5).astype(np.uint8)


def light_from_side(pixels: Floats, eyes: Floats, strength: float, angle: float = 0.0) -> Floats:
    """Brighten the side of the face that `angle` points to, and shade the other."""
    midpoint, distance = eyes.mean(axis=0), eye_distance(eyes)
    across = (np.arange(pixels.shape[1]) - midpoint[0]) * np.cos(angle) / distance
    down = (np.arange(pixels.shape[0]) - midpoint[1]) * np.sin(angle) / distance
    along = across.astype(np.float32) + down.astype(np.float32)[:, None]
    return pixels * np.exp(np.float32(strength) * np.tanh(2 * along))


def draw_spectacles(pixels: Floats, eyes: Floats, rng: np.random.Generator) -> None:
    """Draw rims, a bridge and sometimes glare on `pixels`, which run from 0 to 1, in place."""
    lens = (rng.uniform(0.32, 0.45), rng.uniform(0.17, 0.34))
    offset = (rng.normal(0, 0.03), rng.uniform(-0.03, 0.12))
    shade = rng.uniform(0, 0.25) if rng.random() < 0.75 else rng.uniform(0.5, 1)
    thickness, squareness, tint = rng.uniform(0.01, 0.06), rng.uniform(0, 1), rng.uniform(0.75, 1)
    _draw_frames(pixels, eyes, lens, offset, thickness, squareness, shade, tint)
    distance = float(eye_distance(eyes))
    for _ in range(rng.integers(0, 3)):
        shift, radii = rng.normal(0, 0.13, 2), rng.uniform(0.025, 0.13, 2) * distance
        for eye in eyes:
            centre = eye + (shift + rng.normal(0, 0.04, 2)) * distance
            _draw_glare(pixels, centre, radii, rng.uniform(0, 1.3))


@kernel
def _draw_frames(
    pixels: Floats,
    eyes: Floats,
    lens: tuple[float, float],
    offset: tuple[float, float],
    thickness: float,
    squareness: float,
    shade: float,
    tint: float,
) -> None:
    """Lengths are in eye distances; `lens` is half a lens's width and height."""
    middle_x, middle_y = (eyes[0, 0] + eyes[1, 0]) / 2, (eyes[0, 1] + eyes[1, 1]) / 2
    axis_x, axis_y = eyes[1, 0] - eyes[0, 0], eyes[1, 1] - eyes[0, 1]
    distance = np.hypot(axis_x, axis_y)
    corner = min(lens) * (1 - 0.7 * squareness)
    for row in range(pixels.shape[0]):
        for column in range(pixels.shape[1]):
            x, y = (column - middle_x) / distance**2, (row - middle_y) / distance**2
            # u runs out from the nearer eye and v down the face, so one lens serves for both.
            u = abs(x * axis_x + y * axis_y - offset[0]) - 0.5
            v = y * axis_x - x * axis_y - offset[1]
            beyond_u, beyond_v = abs(u) - lens[0] + corner, abs(v) - lens[1] + corner
            outside = np.sqrt(max(beyond_u, 0.0) ** 2 + max(beyond_v, 0.0) ** 2) - corner
            to_frame = abs(outside)
            if outside < 0:
                pixels[row, column] *= tint
            elif u < 0.6:  # the bridge and the arms
                to_frame = min(to_frame, abs(v + lens[1] / 3))
            ink = min(max((thickness / 2 - to_frame) * distance + 0.5, 0.0), 1.0)
            pixels[row, column] += ink * (shade - pixels[row, column])


def _draw_glare(pixels: Floats, centre: Floats, radii: Floats, strength: float) -> None:
    rows, columns = np.ogrid[: pixels.shape[0], : pixels.shape[1]]
    reach = ((columns - centre[0]) / radii[0]) ** 2 + ((rows - centre[1]) / radii[1]) ** 2
    glare = np.minimum(strength * np.maximum(1 - reach / 2, 0) ** 2, 1)
    pixels += glare * (1 - pixels)
