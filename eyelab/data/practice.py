"""Lesson 10's practice folder: test faces, as a made-up near-infrared camera would see them."""

import hashlib
from pathlib import Path

import numpy as np
import PIL.Image
import pooch

from eyelab.arrays import Floats, Image
from eyelab.data.labels.annotations import Label
from eyelab.data.labels.csv_export import write_csv
from eyelab.data.splits import load_faces
from eyelab.geometry import eye_distance
from eyelab.storage import write_atomically

IMAGES, PER_PERSON, UNLABELLED = 140, 10, 6
GLOW_RADIUS, GLOW = 0.07, 0.85  # in eye distances; as a fraction of white


def practice_folder() -> Path:
    """Make lesson 10's folder in the user's cache, or return the one that was made before.

    It has 140 photos, all but six of them labelled in its labels.csv. Labels that are added there
    are kept from one run to the next.
    """
    faces = load_faces("validation") + load_faces("test")
    people = dict.fromkeys(faces.persons)
    by_person = [np.flatnonzero(faces.persons == person)[:PER_PERSON] for person in people]
    faces = faces.subset(np.concatenate(by_person)[:IMAGES])
    version = hashlib.sha256(repr((faces.names.tolist(), GLOW_RADIUS, GLOW)).encode("utf-8"))
    folder = pooch.os_cache("eyelab") / f"practice-{version.hexdigest()[:8]}"
    if (folder / "labels.csv").exists():
        return folder
    numbers = {person: f"person{number:03}" for number, person in enumerate(people, 1)}
    labels = []
    for index, (image, eyes) in enumerate(zip(faces.images, faces.eyes, strict=True)):
        person = numbers[faces.persons[index]]
        labels.append(Label(f"{person}/photo{index:03}.png", eyes, person=person))
        (folder / person).mkdir(parents=True, exist_ok=True)
        with write_atomically(folder / labels[-1].image) as file:
            PIL.Image.fromarray(bright_pupils(image, eyes)).save(file, "png")
    blank = np.linspace(1, len(labels) - 1, UNLABELLED, dtype=int)
    kept = [label for row, label in enumerate(labels) if row not in blank]
    # Written last, so that an interrupted folder is made again.
    write_csv(folder / "labels.csv", kept)
    return folder


def bright_pupils(image: Image, eyes: Floats) -> Image:
    """`image` with its pupils lit, as by a lamp on the camera's axis."""
    rows, columns = np.indices(image.shape)
    distance = np.min([np.hypot(columns - x, rows - y) for x, y in eyes], axis=0)
    glow = np.exp(-((distance / (GLOW_RADIUS * eye_distance(eyes))) ** 4))
    return np.rint(image + glow * (255 * GLOW - image)).astype(np.uint8)
