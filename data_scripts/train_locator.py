"""Retrain the shipped eye locator from its seed, on the training parts of MUCT and CUHK.

The new model replaces the one in eyelab/models, unless --output names another file.
"""

import argparse
from pathlib import Path

import numpy as np
from training_data import model_file, training_faces

from eyelab import EyeLocator
from eyelab.cascade.additions.face_finder import FaceFinder
from eyelab.cascade.additions.refiner import train_refiner
from eyelab.cascade.eye_samples import PORTRAIT
from eyelab.cascade.face_training import train_face_finder
from eyelab.cascade.views import Portraits
from eyelab.data import Faces, load_faces
from eyelab.data.backgrounds import make_backgrounds
from eyelab.geometry import eye_distance

SEED = 0
SHARP = 45  # pixels between the eyes, above which a face's labels are precise
BACKGROUNDS = 3000  # made-up pictures of text and textures
FINISHING_STEPS, FINISHING_RATE = 2000, 1e-4  # of the refiner, on MUCT alone
# The eye cascades run at the paper's scale.
SETTINGS = {
    "n_stages": 8,
    "false_alarm_rate": 0.3,
    "n_positives": 150_000,
    "sample_size": 10_000,
    "refiner_steps": 90_000,
    "learning_rate": 1.2e-3,
}


def train_finder(muct: Faces, cuhk: Faces) -> FaceFinder:
    # A photo on its side or upside down has all the clutter of a real one, and no upright face.
    turned = [np.rot90(photo, turns) for photo in cuhk.images for turns in (1, 2, 3)]
    backgrounds = turned + make_backgrounds(BACKGROUNDS, SEED)
    faces = muct + cuhk
    return train_face_finder(faces.images, faces.eyes, backgrounds, steps=45_000, random_state=SEED)


def train_eyes(muct: Faces, cuhk: Faces, finder: FaceFinder) -> EyeLocator:
    # The precisely labelled faces count twice.
    faces = muct + muct + cuhk + cuhk.subset(eye_distance(cuhk.eyes) > SHARP)
    locator = EyeLocator(random_state=SEED, **SETTINGS)
    locator.fit(faces.images, faces.eyes, face_finder=finder)
    if locator.interrupted_:
        raise SystemExit("Interrupted: nothing was saved.")
    # CUHK marks the eye's middle and MUCT the pupil. We want pupils, so MUCT has the last word.
    rng = np.random.default_rng(SEED)
    refiner = locator.refiner_.trainable()
    portraits = Portraits.from_photos(PORTRAIT, muct.images, muct.eyes, 6, rng)
    for _ in train_refiner(refiner, portraits, FINISHING_STEPS, FINISHING_RATE, rng):
        pass
    locator.refiner_ = refiner.packed(int8=True)
    return locator


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, help="default: the shipped model's own file")
    arguments = parser.parse_args()
    muct, cuhk = training_faces()
    output = model_file("locator", arguments.output)
    locator = train_eyes(muct, cuhk, train_finder(muct, cuhk))
    locator.save(output)
    validation = load_faces("validation", "muct")
    score = locator.score(validation.images, validation.eyes)
    print(f"MUCT validation people with Err <= 0.10: {score:.1%}")


if __name__ == "__main__":
    main()
