"""Tang et al., figure 6, as numbers: F1 under each hard condition that it shows an example of."""

from collections.abc import Callable, Iterator
from functools import cache, partial

import numpy as np

from experiments import SEEDS, hardships
from experiments.muct import trait, unseen_muct
from experiments.summary import across, groups
from experiments.tang_figure_5 import contenders
from eyelab.arrays import Floats
from eyelab.data import Faces, Frames, load_faces
from eyelab.data.strips import STRIP_SIZE, cut_strip, draw_placement
from eyelab.geometry import box_areas, clip_boxes, eye_boxes, resize_matrix, transform_points
from eyelab.metrics import score_boxes
from eyelab.results import Results, Row

SIZE = (160, 88)  # twice what any of the detectors looks at
MUCT_STRIPS = 450  # with spectacles, and as many without; photos recur to make up the number
SIMULATED = {
    "plain": hardships.unchanged,
    "dark eyebrows": hardships.dark_brows,
    "side light": hardships.side_light,
    "partly covered": hardships.covered,
    "narrowed": partial(hardships.lowered_lids, left=0.5),
    "closed": partial(hardships.lowered_lids, left=0.1),
}
METHOD = (
    "Figure 5's detectors. One strip of every third BioID frame, with both eyes wholly inside, "
    "and then the same strips with a simulated change; in `cut off` an edge takes 20 to 40% of "
    f"an eye's box. The spectacles are real: {MUCT_STRIPS} strips of MUCT's validation and test "
    f"people with them, who are few, and {MUCT_STRIPS} of those without."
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
    bioid, muct = load_faces("test", "bioid").subset(slice(None, None, 3)), unseen_muct()
    strips = {name: hard_strips(bioid, change) for name, change in SIMULATED.items()}
    strips["cut off"] = hard_strips(bioid, visible=(0.6, 0.8))
    for name in ("no spectacles", "spectacles"):
        photos = np.resize(np.flatnonzero(trait(muct, "spectacles") == name), MUCT_STRIPS)
        strips[f"MUCT, {name}"] = hard_strips(muct.subset(photos))
    return strips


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
