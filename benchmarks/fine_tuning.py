"""What `eyelab train` gains from a few images: ORL as it is, and with lesson 10's bright pupils."""

import argparse
from dataclasses import replace

from eyelab import EyeLocator, LabelMapDetector
from eyelab.adaptation import adapt
from eyelab.data import Faces, load_faces, make_strips
from eyelab.data.practice import bright_pupils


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


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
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
