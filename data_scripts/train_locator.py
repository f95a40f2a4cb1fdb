"""Retrain the shipped eye locator from its seed, on the training parts of the public sets.

`locator` trains all but its face finder, which is train_finder.py's job. `haar` trains a Haar face
finder, and puts it before the shipped locator's other parts. The new model replaces the one in
eyelab/models, unless --output names another file.
"""

import argparse
from pathlib import Path

import numpy as np
from eye_state_training import from_crops, from_faces, new_reader, train_eye_state
from training_data import mixed_faces, model_file, shipped_locator, training_faces

from eyelab import EyeLocator
from eyelab.arrays import Floats, Image
from eyelab.cascade.additions.face_finder import FaceFinder
from eyelab.cascade.additions.refiner import refine_eyes, train_refiner
from eyelab.cascade.eye_samples import PORTRAIT
from eyelab.cascade.face_training import train_face_finder
from eyelab.cascade.views import Portraits
from eyelab.data import load_faces
from eyelab.data.backgrounds import make_backgrounds
from eyelab.data.extras import CROP_WIDTHS, load_eye_crops, load_faceless
from eyelab.geometry import eye_distance, place_eyes, similarity
from eyelab.images import image_size
from eyelab.nn.crop_network import CropNetwork
from eyelab.resample import warp

SEED = 0
SHARP = 45  # pixels between the eyes, above which a face's labels are precise
BACKGROUNDS = 1500  # made-up pictures of text and textures
FINDER = {"samples": 200_000, "steps": 70_000}
STATE_COPIES, STATE_STEPS = 10, 55_000
FINISHING_STEPS, FINISHING_RATE = 2000, 1e-4  # of the refiner, on MUCT alone
# The eye cascades run at the paper's scale.
SETTINGS = {
    "n_stages": 8,
    "false_alarm_rate": 0.3,
    "n_positives": 150_000,
    "sample_size": 10_000,
    "augment": "harsh",
    "refiner_steps": 90_000,
    "learning_rate": 1.2e-3,
}


def turned(photo: Image, degrees: float, zoom: float, rng: np.random.Generator) -> Image:
    """A random square of `photo`, turned and enlarged, and half of the time mirrored."""
    size, short = np.array(image_size(photo)), min(photo.shape)
    side = round(0.85 * short * zoom)
    centre = size / 2 + rng.uniform(-0.5, 0.5, 2) * (size - short)
    in_square = place_eyes((side / 2, side / 2), zoom, degrees)
    matrix = similarity(in_square, place_eyes(centre, 1.0), bool(rng.integers(2)))
    return warp(photo, matrix, (side, side))


def backgrounds(rng: np.random.Generator) -> list[Image]:
    # A photo on its side or upside down has all the clutter of a real one, and no upright face.
    photos = list(mixed_faces(cuhk=1, helen=1).images)
    scenery = list(load_faceless("train"))
    return [
        *(np.rot90(photo, turns) for photo in photos for turns in (1, 2, 3)),
        *(turned(photo, rng.uniform(120, 240), 1.2, rng) for photo in photos),
        *(turned(photo, rng.normal(0, 40), rng.uniform(1, 1.8), rng) for photo in 24 * scenery),
        *make_backgrounds(BACKGROUNDS, SEED),
    ]


def train_haar_finder() -> FaceFinder:
    faces = mixed_faces(muct=1, cuhk=2, helen=5, pointing=3)
    others = backgrounds(np.random.default_rng(SEED))
    return train_face_finder(faces.images, faces.eyes, others, random_state=SEED, **FINDER)


def train_state(locator: EyeLocator) -> CropNetwork:
    def search(image: Image, guess: Floats) -> Floats:
        return refine_eyes(locator.refiner_, image, locator.locate_eyes(image, guess)[0])

    rng, faces = np.random.default_rng(SEED), mixed_faces(muct=1, cuhk=1, helen=1, pointing=2)
    sources = from_faces(faces, STATE_COPIES, search, rng)
    for name, width in CROP_WIDTHS.items():
        sources += from_crops(load_eye_crops("train", name), width, STATE_COPIES, rng)
    reader = new_reader(rng)
    for _ in train_eye_state(reader, sources, STATE_STEPS, rng):
        pass
    return reader.packed(int8=True)


def train_eyes() -> EyeLocator:
    # The precisely labelled faces count twice.
    muct, cuhk = training_faces("muct"), training_faces("cuhk")
    faces = mixed_faces(muct=2, cuhk=1, helen=1, pointing=3)
    faces += cuhk.subset(eye_distance(cuhk.eyes) > SHARP)
    locator = EyeLocator(random_state=SEED, **SETTINGS).fit(faces.images, faces.eyes)
    if locator.interrupted_:
        raise SystemExit("Interrupted: nothing was saved.")
    # CUHK marks the eye's middle and MUCT the pupil. We want pupils, so MUCT has the last word.
    rng = np.random.default_rng(SEED)
    refiner = locator.refiner_.trainable()
    portraits = Portraits.from_photos(PORTRAIT, muct.images, muct.eyes, 6, rng, "harsh")
    for _ in train_refiner(refiner, portraits, FINISHING_STEPS, FINISHING_RATE, rng):
        pass
    locator.refiner_ = refiner.packed(int8=True)
    locator.eye_state_ = train_state(locator)
    return locator


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=EyeLocator.shipped, nargs="?", default="locator")
    parser.add_argument("--output", type=Path, help="default: the shipped model's own file")
    arguments = parser.parse_args()
    output = model_file(arguments.name, arguments.output)
    try:
        locator = train_eyes() if arguments.name == "locator" else shipped_locator()
        if arguments.name == "haar":
            locator.face_finder_ = train_haar_finder()
    except FileNotFoundError as error:  # a public set is missing
        raise SystemExit(str(error)) from None
    locator.save(output)
    validation = load_faces("validation", "muct")
    score = locator.score(validation.images, validation.eyes)
    print(f"MUCT validation people with Err <= 0.10: {score:.1%}")


if __name__ == "__main__":
    main()
