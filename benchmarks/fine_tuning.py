"""What `eyelab train` gains from a few images: plain, with bright pupils, and with other boxes."""

import argparse
from dataclasses import replace

import numpy as np

from eyelab import EyeLocator, LabelMapDetector
from eyelab.adaptation import adapt
from eyelab.data import Faces, Frames, load_faces, make_strips
from eyelab.data.practice import bright_pupils
from eyelab.data.strips import STRIP_SIZE
from eyelab.geometry import EYE_BOX
from eyelab.sdae.box_scale import OURS, stretch_boxes

# Widths and heights, in eye distances: 0.4 to 1.3 times ours, and three squares.
BOXES = ((0.22, 0.14), (0.275, 0.175), (0.715, 0.455), (0.22, 0.22), (0.45, 0.45), (0.715, 0.715))


def glowing(faces: Faces) -> Faces:
    return replace(faces, images=list(map(bright_pupils, faces.images, faces.eyes)))


def scores(training: Faces, test: Faces) -> list[float]:
    """Both shipped models' scores on `test`, after fine-tuning if `training` has any faces."""
    locator = EyeLocator.pretrained(progress=False)
    detector = LabelMapDetector.pretrained(progress=False)
    if len(training):
        adapt(locator, training)
        adapt(detector, training)
    strips = make_strips(test, 10)
    return [locator.score(test.images, test.eyes), detector.score(strips.images, strips.boxes)]


def boxed(part: str, name: str, count: int, box: tuple[float, float]) -> Frames:
    """`count` strips of a set's faces, labelled with boxes of this size."""
    faces = load_faces(part, name)
    strips = make_strips(faces.subset(np.linspace(0, len(faces) - 1, count).astype(int)))
    scale = np.divide(box, EYE_BOX)
    return replace(strips, boxes=[stretch_boxes(b, OURS, scale, STRIP_SIZE) for b in strips.boxes])


def print_box_sizes(name: str) -> None:
    """A row of F1 for the set `name`: fine-tuned on 100 strips, and tested on 1,000."""
    row = []
    for box in BOXES:
        detector, test = LabelMapDetector.pretrained(progress=False), boxed("test", name, 1000, box)
        adapt(detector, boxed("train", name, 100, box))
        row.append(f"{detector.score(test.images, test.boxes):.3f}")
    print(f"| {name} | {' | '.join(row)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--boxes", nargs="+", metavar="SET", help="try other box sizes on these sets"
    )
    if names := parser.parse_args().boxes:
        print("| Set | " + " | ".join(f"{width} by {height}" for width, height in BOXES) + " |")
        for name in names:
            print_box_sizes(name)
        return
    train, test = load_faces("train", "orl"), load_faces("test", "orl")
    none, few = train.subset(slice(0)), train.subset(slice(0, None, 13))  # 20 of the 258
    print("| Fine-tuned on | Locator, plain | Detector, plain | Locator, glow | Detector, glow |")
    print("|---|---|---|---|---|")
    for faces in (none, few, train):
        row = scores(faces, test) + scores(glowing(faces), glowing(test))
        name = f"{len(faces)} photos" if len(faces) else "nothing"
        print(f"| {name} | " + " | ".join(f"{score:.3f}" for score in row) + " |")


if __name__ == "__main__":
    main()
