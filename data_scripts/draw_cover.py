"""Draw the README's picture: a photo that neither model has seen, beside what each one sees."""

import argparse
from pathlib import Path

import skimage.data

from eyelab import EyeLocator, LabelMapDetector
from eyelab.cascade.eye_samples import REGION, WINDOW, WINDOW_CENTRE
from eyelab.cascade.fusion import weighting
from eyelab.cascade.windows import image_windows
from eyelab.data.strips import strip_around
from eyelab.images import as_grey
from eyelab.plots.canvas import Plot
from eyelab.plots.captions import SHARP, encode
from eyelab.plots.pictures import draw_points
from eyelab.plots.sheets import MAP, Picture

COVER = Path(__file__).resolve().parent.parent / "docs" / "cover.webp"


class Cover(Plot):
    """Eileen Collins, by NASA, in the public domain."""

    def __init__(self) -> None:
        mosaic = [["photo", "strip", "map"], ["photo", "left", "right"]]
        super().__init__(mosaic, 3.9, width_ratios=[1.6, 1, 1], height_ratios=[1, 1.5])
        photo = skimage.data.astronaut()[10:310, 75:375]
        grey, locator = as_grey(photo), EyeLocator.pretrained()
        face = locator.locate(grey)[0]
        marked = Picture("A photo", photo, found=face.box, points={"found": face.eyes})
        marked.draw(self.axes["photo"], interpolation="lanczos")

        strip, detector = strip_around(grey, face.eyes), LabelMapDetector.pretrained()
        title = "The network reads a close-up"
        Picture(title, strip, found=detector.detect(strip)).draw(self.axes["strip"])
        Picture("and paints the eyes", detector.predict_map(strip), MAP).draw(self.axes["map"])

        titles = {"left": "The cascades scan each eye", "right": "and vote for its centre"}
        left, _ = REGION.cut_both_sides(grey, face.eyes)[0]
        windows = image_windows(left, WINDOW)
        for name, title in titles.items():
            Picture(title, left, (None, None)).draw(self.axes[name])
        for cascade in locator.cascades_:
            centres = windows.corners(cascade.scan(windows)[0]) + WINDOW_CENTRE
            draw_points(self.axes["left"], "accepted", centres, ms=4)
        draw_points(self.axes["right"], "found", weighting(locator.votes(left)), ms=20)
        self.description = "A photo with its eyes marked, beside what each method sees."


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    COVER.write_bytes(encode(Cover().pixels(SHARP), "webp"))


if __name__ == "__main__":
    main()
