"""The eye stage alone, from the face finder's guess to the fused eyes, for each fusion."""

import time

from race import TURN, Run

from eyelab import EyeLocator
from eyelab.cascade.fusion import FUSIONS
from eyelab.data import load_faces
from eyelab.results import Row

METHOD = "`EyeLocator.locate_eyes` on each BioID face: cutting both regions, scanning and fusing."


def compare_fusions() -> list[Row]:
    locator = EyeLocator.pretrained()
    images = load_faces("test", "bioid").images
    cases = [
        (image, guess) for image in images for guess in locator.face_finder_.find(image)[0][:1]
    ]
    runs = {fusion: Run() for fusion in FUSIONS}
    locator.locate_eyes(*cases[0])
    for start in range(0, len(cases), TURN):
        for fusion, run in runs.items():
            locator.set_params(fusion=fusion)
            for image, guess in cases[start : start + TURN]:
                image = image.copy()  # in the cache, as it is after the face finder
                started = time.perf_counter()
                locator.locate_eyes(image, guess)
                run.seconds.append(time.perf_counter() - started)
    slowest = runs["weighting"].timing()["ms"]
    return [
        {"set": "bioid", "name": fusion}
        | run.timing()
        | {"faster_than_weighting": round(slowest / run.timing()["ms"], 2)}
        for fusion, run in runs.items()
    ]
