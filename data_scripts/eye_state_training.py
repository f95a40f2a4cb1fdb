"""Training the network that says whether an eye is visible, and whether it is open.

Real closed eyes come only as small crops. So that the network cannot tell open from closed by
where a picture came from, both kinds are also made from whole faces, as are the covered ones.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter

from eyelab.arrays import Floats, Image
from eyelab.cascade.additions.eye_state import OUTPUTS
from eyelab.cascade.eye_samples import PORTRAIT
from eyelab.cascade.views import Portraits, jitter
from eyelab.data.augment import augment
from eyelab.data.extras import EyeCrops
from eyelab.data.harsh import Changes, augment_harshly
from eyelab.data.head import light_head, turn_head
from eyelab.data.occlusion import close_eyes, cover_eyes, wear_mask
from eyelab.data.sets import Faces
from eyelab.geometry import box_centres, eye_distance, place_eyes
from eyelab.nn.crop_network import CropNetwork
from eyelab.nn.losses import cross_entropy_of_log_odds
from eyelab.nn.view import View

VIEW, CELL, HIDDEN_UNITS = View.of_left_eye((26, 26), distance=42), 2, (192, 64)
TILE = View.of_left_eye((40, 40), distance=42)
CHANGES: Changes = {wear_mask: 0.08, turn_head: 0.2, light_head: 0.15}
OPEN, CLOSED, HIDDEN = (1.0, 1.0), (1.0, 0.0), (0.0, 0.5)  # targets: visible, and open
MIN_CONTRAST = 1.5  # grey levels of standard deviation: in a flatter crop no eye can be seen
WEIGHT_PENALTY = 1e-4

Search = Callable[[Image, Floats], Floats]  # from an image and a guess to the eyes


class Source(NamedTuple):
    """Tiles of one kind, their target, and how many of them each batch takes."""

    tiles: Portraits
    target: tuple[float, float]
    per_batch: int
    shift: float  # the standard deviation of a crop's position, in pixels


def new_reader(rng: np.random.Generator) -> CropNetwork:
    """An untrained network. It reads grey levels too, in which a pupil shows best."""
    return CropNetwork.random(VIEW, CELL, (*HIDDEN_UNITS, OUTPUTS), rng, both=True)


def from_faces(faces: Faces, copies: int, search: Search, rng: np.random.Generator) -> list[Source]:
    """Make four kinds of tile from `faces`: open eyes, shut eyes, covered eyes, and skin.

    The `search` for a covered eye ends on whatever is most like one: the cover's edge, a crease,
    the brow. That is where the network will be asked, so that is where its tile is cut.
    """
    tiles: dict[str, list[Image]] = {"open": [], "shut": [], "covered": [], "beside": []}
    for photo, eyes in zip(faces.images, faces.eyes, strict=True):
        for _ in range(copies):
            image, kinds = _changed_face(photo, eyes, rng)
            found = search(image, jitter(PORTRAIT.eyes[None], 0.08, rng)[0])
            asked = np.where((kinds == "covered")[:, None], found, PORTRAIT.eyes)
            for kind, tile in zip(kinds, TILE.cut_both_sides(image, asked)[0], strict=True):
                if kind == "covered" or tile[12:-12, 8:-8].std() >= MIN_CONTRAST:
                    tiles[kind].append(tile)
            away = rng.uniform((-0.1, 0.33), (0.5, 0.45)) * (1, rng.choice((-1, 1)))
            beside, _ = TILE.cut_both_sides(image, PORTRAIT.eyes + away * PORTRAIT.distance)
            tiles["beside"].append(beside[0])
    kept = {kind: Portraits(TILE, np.array(images)) for kind, images in tiles.items()}
    return [
        Source(kept["open"], OPEN, 56, 1.0),
        Source(kept["shut"], CLOSED, 16, 1.2),
        Source(kept["covered"], HIDDEN, 56, 1.0),
        Source(kept["beside"], HIDDEN, 12, 1.0),
    ]


def _changed_face(photo: Image, eyes: Floats, rng: np.random.Generator) -> tuple[Image, Any]:
    """An augmented portrait, and for each eye whether it is "open", "shut" or "covered"."""
    pixels: Floats = PORTRAIT.cut(photo[None], eyes[None])[0][0].astype(np.float32)
    kinds = np.array(["open", "open"], object)
    if (choice := rng.random()) < 0.15:
        pixels, kinds[:] = close_eyes(pixels, PORTRAIT.eyes, rng), "shut"
    elif choice < 0.9:
        # Real skin and hair, for a hand or a fringe, come from above or below the eyes.
        shift = (rng.normal(0, 0.3), rng.choice((-1, 1, 1)) * rng.uniform(0.45, 1.1))
        elsewhere = eyes + eye_distance(eyes) * np.array(shift)
        real = PORTRAIT.cut(photo[None], elsewhere[None])[0][0].astype(np.float32)
        pixels, visible = cover_eyes(pixels, PORTRAIT.eyes, rng, real if choice < 0.62 else None)
        kinds[~visible] = "covered"
    image = pixels.clip(0, 255).astype(np.uint8)
    return augment_harshly(image, PORTRAIT.eyes, rng, CHANGES), kinds


def from_crops(
    crops: EyeCrops, width: float, copies: int, rng: np.random.Generator
) -> list[Source]:
    """The open and the closed eyes of a set whose crops are `width` eye distances wide."""
    tiles = []
    for crop in crops.images:
        tile = cut_from_crop(TILE, crop, width)
        mild = [_expose(tile, rng) for _ in range(copies - copies // 4 - 1)]
        tiles.append([tile, *mild, *(augment(tile, TILE.eyes, rng) for _ in range(copies // 4))])
    stack = np.array(tiles)
    return [
        Source(Portraits(TILE, stack[mask].reshape(-1, *TILE.size)), target, count, 1.4)
        for mask, target, count in ((crops.is_open, OPEN, 28), (~crops.is_open, CLOSED, 36))
    ]


def _expose(tile: Image, rng: np.random.Generator) -> Image:
    """Vary a tile's exposure and, a little, its focus: more blur would hide the lids."""
    pixels = gaussian_filter(tile / 255, max(rng.uniform(-1, 1.2), 0)) ** rng.lognormal(0, 0.35)
    pixels = rng.uniform(0.5, 1.1) * pixels + rng.normal(0, rng.uniform(0, 0.012), tile.shape)
    return np.rint(255 * pixels.clip(0, 1)).astype(np.uint8)


def cut_from_crop(view: View, crop: Image, width: float) -> Image:
    """`view` of the eye in the middle of a square `crop` that is `width` eye distances wide."""
    eyes = box_centres((0, 0, *crop.shape)) + np.array([[0, 0], [len(crop) / width, 0]])
    return view.cut(crop[None], eyes[None])[0][0]


def train_eye_state(
    reader: CropNetwork, sources: Sequence[Source], steps: int, rng: np.random.Generator
) -> Iterator[float]:
    """Teach `reader`, in place, the target of each of the `sources`."""
    counts = [source.per_batch for source in sources]
    targets = np.repeat([source.target for source in sources], counts, axis=0).astype(np.float32)

    def draw_batch() -> tuple[Image, Floats]:
        crops = np.concatenate([_draw(source, reader.view, rng) for source in sources])
        crops[::2] = crops[::2, :, ::-1]
        return crops, targets

    return reader.fit(draw_batch, cross_entropy_of_log_odds, WEIGHT_PENALTY, steps, 1e-3)


def _draw(source: Source, view: View, rng: np.random.Generator) -> Image:
    distances = TILE.distance * 1.2 ** rng.uniform(-1, 1, source.per_batch)
    guesses = place_eyes((0, 0), distances, rng.normal(0, 8, source.per_batch))
    guesses += TILE.eyes[0] + rng.normal(0, source.shift, (source.per_batch, 1, 2)) - guesses[:, :1]
    return source.tiles.draw(view, guesses, rng, stretch=0.08)[0]
