"""Draw the README's picture: both shipped models on ORL people that neither has seen."""

import argparse
from pathlib import Path

import numpy as np
import PIL.Image

from eyelab import EyeLocator, LabelMapDetector
from eyelab.data import load_faces, make_strips
from eyelab.plots.eyes import FaceSheet
from eyelab.plots.frames import FrameSheet

COVER = Path(__file__).resolve().parent.parent / "docs" / "cover.png"


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    faces = load_faces("test", "orl").subset(slice(0, 80, 10))
    located = FaceSheet(faces.images, found=EyeLocator.pretrained().predict(faces.images))
    located.figure.legends.clear()
    located.figure.set_figheight(1.3)

    strips = make_strips(faces.subset(slice(0, None, 2)))
    detector = LabelMapDetector.pretrained()
    maps = [detector.predict_map(frame) for frame in strips.images]
    detected = FrameSheet(
        strips.images, strips.boxes, found=detector.predict(strips.images), maps=maps
    )

    cover = PIL.Image.fromarray(np.vstack([located.pixels(), detected.pixels()]))
    cover.save(COVER, optimize=True)


if __name__ == "__main__":
    main()
