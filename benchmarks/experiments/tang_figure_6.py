"""Tang et al., figure 6, as numbers: F1 under each hard condition that it shows an example of."""

from collections.abc import Callable, Iterator
from functools import cache, partial

import numpy as np

from experiments import SEEDS, hardships
from experiments.conditions import by_note
from experiments.muct import trait, unseen_muct
from experiments.summary import across, groups
from experiments.tang_figure_5 import contenders
from eyelab.arrays import Floats
from eyelab.data import Faces, Frames, load_faces
from eyelab.data.strips import STRIP_SIZE, cut_strip, draw_placement
from eyelab.geometry import box_areas, clip_boxes, eye_boxes, resize_matrix, transform_points
from eyelab.metrics import score_boxes
from eyelab.results import Results, Row

SIZE = (240, 134)  # half a strip, and finer than any of the detectors needs
STRIPS = 450  # of each condition; photos recur to make up the number
SIMULATED = {
    "dark eyebrows": hardships.dark_brows,
    "partly covered": hardships.covered,
    "narrowed": partial(hardships.lowered_lids, left=0.5),
    "closed": partial(hardships.lowered_lids, left=0.1),
}
METHOD = (
    f"Figure 5's detectors, on {STRIPS} strips of each kind, with both eyes wholly inside. The "
    "first are of the near-infrared photos: as they are, with a simulated change, and `cut off` "
    "by an edge that takes 20 to 40% of an eye's box. The side light is real, from Yale B. So are "
    "the spectacles, on MUCT's validation and test people, few of whom wear them."
)
JOBS = [{"seed": seed} for seed in SEEDS]


def place(eyes: Floats, visible: tuple[float, float], rng: np.random.Generator) -> Floats:
    """A placement that leaves a share in the range `visible` of the more hidden eye's box."""
    while True:
        placed = draw_placement(eyes, rng)
        boxes = eye_boxes(placed)
        shares = box_areas(clip_boxes(boxes, STRIP_SIZE)) / box_areas(boxes)
        if visible[0] <= shares.min() <= visible[1]:
            return placed


def hard_strips(
    faces: Faces,
    change: Callable[..., Floats] = hardships.unchanged,
    visible: tuple[float, float] = (1, 1),
) -> Frames:
    placing, changing = np.random.default_rng(0), np.random.default_rng(1)
    images, boxes = [], []
    for image, eyes in zip(faces.images, faces.eyes, strict=True):
        placed = place(eyes, visible, placing)
        strip, strip_boxes = cut_strip(image, eyes, placed, SIZE)
        in_strip = transform_points(resize_matrix(STRIP_SIZE, SIZE), placed)
        pixels = change(strip / 255, in_strip, changing)
        images.append(np.rint(255 * pixels.clip(0, 1)).astype(np.uint8))
        boxes.append(strip_boxes)
    return Frames(images, faces.names, faces.persons, boxes)


@cache
def conditions() -> dict[str, Frames]:
    infrared, muct = repeated(load_faces("test", "nir")), unseen_muct()
    strips = {"near-infrared": hard_strips(infrared)}
    strips |= {name: hard_strips(infrared, change) for name, change in SIMULATED.items()}
    strips["cut off"] = hard_strips(infrared, visible=(0.6, 0.8))
    for angle, faces in by_note("yale-b", "light_azimuth", abs).items():
        strips[f"light at {angle} degrees"] = hard_strips(repeated(faces))
    for name in ("no spectacles", "spectacles"):
        strips[f"MUCT, {name}"] = hard_strips(
            repeated(muct.subset(trait(muct, "spectacles") == name))
        )
    return strips


def repeated(faces: Faces) -> Faces:
    return faces.subset(np.resize(np.arange(len(faces)), STRIPS))


def measure(seed: int) -> Iterator[Row]:
    for condition, strips in conditions().items():
        for name, detector in contenders(seed).items():
            f1 = score_boxes(strips.boxes, detector.predict(strips.images)).f1
            yield {"condition": condition, "strips": len(strips), "name": name, "f1": round(f1, 4)}


def tables(results: Results) -> list[Row]:
    return [
        {"table": "Tang et al., figure 6, as F1", "Condition": condition}
        | {"Strips": runs.runs[0]["strips"]}
        | across(runs, "name", "f1")
        for condition, runs in groups(results, "condition")
    ]
