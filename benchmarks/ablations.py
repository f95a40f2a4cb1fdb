"""What each learned part adds on BioID, and what each hand-set rule earns on validation data.

Each rule in turn is switched off, and all else stays. It takes a few minutes of one core.
"""

import argparse
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import replace
from functools import reduce
from operator import add
from typing import Any, NamedTuple
from unittest.mock import patch

import numba
import numpy as np
import scenes
from eye_state_training import cut_from_crop
from report import print_tables
from wider import COUNTED_WIDTH, Crowd, judge, load_wider

from eyelab import EyeLocator, LabelMapDetector, read_image
from eyelab.arrays import Bools, Floats, Image
from eyelab.cascade import fusion, localisation, windows
from eyelab.cascade.additions import (
    eye_state,
    face_finder,
    near,
    pose,
    proposer,
    pyramid,
    refiner,
    suppression,
)
from eyelab.cascade.additions.suppression import Candidates
from eyelab.cascade.additions.verifier import ANCHORS, EYES, Verifier
from eyelab.cascade.eye_samples import EYE
from eyelab.cascade.face import Face
from eyelab.data import Faces, Frames, load_faces, make_free_frames, make_strips
from eyelab.data.extras import CROP_WIDTHS, load_eye_crops, load_faceless
from eyelab.data.strips import STRIP_SIZE
from eyelab.geometry import FACE_SIZE, box_areas, box_centres, eye_distance, place_eyes
from eyelab.images import as_grey, image_size
from eyelab.metrics import eye_error, score_boxes
from eyelab.nn.view import View
from eyelab.results import Results, Row
from eyelab.sdae import box_scale, checker, detector, projection, scale_search
from eyelab.sdae.box_scale import OURS, stretch_boxes

METHOD = "Figures are per cent, unless their column says otherwise."
TURN = 25  # pictures for each rule at a time, so that a busy computer slows all rules alike
CLOSE_UP = View.of_face((84, 96), distance=48, eye_row=22)  # a face that fills its picture
FALSE_PER_PHOTO = (0.02, 0.2)  # the faces found in crowds are a mean over this range
FALSE_GUESSES = 100  # pairs of eyes that are put at random on each picture of scenery
USUAL_LOG_SIDE = 3  # the log of a photo's side, in eye distances
TIGHT = np.array([0.4, 0.4])  # the scale of a user's tight boxes

Rule = AbstractContextManager[Any]  # inside it, one rule is off
Cells = dict[str, Row]  # for each rule, its figures


def without(module: Any, *kernels: str, **values: Any) -> Rule:
    """Give a module's names other `values`. The `kernels` that read them are compiled anew."""
    anew = {name: numba.njit(getattr(module, name).py_func) for name in kernels}
    return patch.multiple(module, **anew, **values)


class Together(ExitStack):
    """The patches for a rule that more than one module reads."""

    def __init__(self, *patches: Rule) -> None:
        super().__init__()
        self.patches = patches

    def __enter__(self) -> None:
        for each in self.patches:
            self.enter_context(each)


def without_min_std() -> Rule:
    """Only a window of one grey level is still refused, since it cannot be normalised."""
    anew = numba.njit(windows._inverse_std)  # it is inlined, and numba would reuse its old code
    return without(windows, "_normalise", _inverse_std=anew, MIN_STD=1e-3)


def measure(
    rules: dict[str, Rule],
    task: Callable[[Any], Any],
    cases: Sequence[Any],
    score: Callable[..., Row],
) -> Cells:
    """For each rule, `score(answers, ms)` of the answers that `task` gives for the `cases`."""
    answers, seconds = {name: [] for name in rules}, dict.fromkeys(rules, 0.0)
    for start in range(0, len(cases), TURN):
        for name, rule in rules.items():
            with rule:
                pyramid.plan_search.cache_clear()
                task(cases[0])  # compiles, if need be
                started = time.process_time()
                answers[name] += map(task, cases[start : start + TURN])
                seconds[name] += time.process_time() - started
    pyramid.plan_search.cache_clear()
    return {
        name: score(answers[name], round(1e3 * seconds[name] / len(cases), 2)) for name in rules
    }


def side_by_side(*columns: Cells) -> Iterator[Row]:
    for name in columns[0]:
        yield {"without": name} | {key: v for cells in columns for key, v in cells[name].items()}


def percent(hits: Any) -> float:
    return round(100 * float(np.mean(hits)), 1)


def fraction_true(column: str) -> Callable[..., Row]:
    return lambda answers, _: {column: percent(np.hstack(answers))}


def portraits() -> Faces:
    return reduce(add, (load_faces("validation", s) for s in ("muct", "cuhk", "helen", "pointing")))


def counted(crowd: Crowd) -> Floats:
    """The points of a crowd's faces that are wide enough to count, and have two labelled eyes."""
    is_wide = crowd.boxes[:, 2] - crowd.boxes[:, 0] >= COUNTED_WIDTH
    return crowd.points[is_wide & (eye_distance(crowd.points[:, EYES]) >= 1)]


def learned_parts() -> Iterator[Row]:
    """The eyes after each part, and then refined. A missed face is an error; an estimate counts."""
    locator, faces = EyeLocator.pretrained(), load_faces("test", "bioid")
    finder, images = locator.face_finder_, list(faces.images)

    def score(name: str, answers: Iterable[Sequence[Floats]]) -> Row:
        """Each image's answer holds one pair of eyes, or none."""
        given, refined = np.full((2, *faces.eyes.shape), np.nan)
        for index, answer in enumerate(answers):
            for eyes in answer:
                given[index] = eyes
                refined[index] = refiner.refine_eyes(locator.refiner_, images[index], eyes)
        return {"eyes from": name} | {
            f"{prefix}Err <= {limit:.2f}": percent(eye_error(faces.eyes, eyes) <= limit)
            for prefix, eyes in (("", given), ("refined: ", refined))
            for limit in (0.05, 0.1)
        }

    def best(found: Candidates) -> Floats:
        return found.points[np.argsort(-found.log_odds)[:1]]

    def vote(image: Image, guesses: Floats) -> list[Floats]:
        return [locator.locate_eyes(image, guess)[0] for guess in guesses]

    traces = [finder.trace(image).steps for image in images]
    yield score("the label map", (best(steps["proposals"]) for steps in traces))
    yield score("the verifier's first pass", (best(steps["verifier pass 1"]) for steps in traces))
    guesses = [finder.find(image, max_faces=1).points for image in images]
    yield score("the whole finder", guesses)
    for fuse in fusion.FUSIONS:
        locator.set_params(fusion=fuse)
        yield score(f"cascades: {fuse}", map(vote, images, guesses))


def false_guesses() -> Iterator[tuple[Image, Floats]]:
    """Each picture of scenery, with random pairs of eyes that are 12 to 60 pixels apart."""
    rng = np.random.default_rng(0)
    for image in map(as_grey, load_faceless("validation")):
        midpoints = rng.uniform(0.2, 0.8, (FALSE_GUESSES, 2)) * image_size(image)
        distances, degrees = rng.uniform(12, 60, FALSE_GUESSES), rng.normal(0, 10, FALSE_GUESSES)
        yield image, place_eyes(midpoints, distances, degrees)


def finder_rules() -> Iterator[Row]:
    locator, crowds = EyeLocator.pretrained(), load_wider("validation")
    finder, photos = locator.face_finder_, [read_image(crowd.path) for crowd in crowds]

    def with_verifiers(verifiers: Sequence[Verifier]) -> Rule:
        return without(locator, face_finder_=replace(finder, verifiers=verifiers))

    def sizeless(verifier: Verifier) -> Verifier:
        so_far, own, size, constant = verifier.weights
        return replace(
            verifier, weights=np.array([so_far, own, 0, constant + USUAL_LOG_SIDE * size])
        )

    rules = {
        "nothing": nullcontext(),
        "`remove_haze`": without(pyramid, remove_haze=lambda image, _: image),
        "`MARGIN`": without(pyramid, "_fill_matrices", MARGIN=0),
        "`COARSE_SIDE`": without(pyramid, COARSE_SIDE=0),
        "`LAST_SIDE`": without(pyramid, LAST_SIDE=1),
        "`MIN_STD`": without_min_std(),
        "`LENIENCE`": without(proposer, LENIENCE=0.0),
        "`SAME_GUESS`": without(suppression, "_keep_best", SAME_GUESS=0.0),
        "`SOFTNESS`": without(suppression, "_keep_best", SOFTNESS=1e-6),
        "`SAME_FACE`": Together(
            without(suppression, "_keep_best", SAME_FACE=0.0), without(face_finder, "is_outside")
        ),
        "the verifier's size term": with_verifiers([*map(sizeless, finder.verifiers)]),
        "its second pass": with_verifiers(finder.verifiers[:1]),
        "`CERTAIN`": without(face_finder, CERTAIN=np.inf),
        "`TOO_SMALL`": without(face_finder, TOO_SMALL=1.0),
        "`guess_log_odds`": without(proposer.LabelMapProposer, guess_log_odds=0.0),
        "`TURNED_WIDER`": without(near, TURNED_WIDER=1.0),
    }

    def find_all(photo: Image) -> Candidates:
        return locator.face_finder_.find(photo, min_score=0.1)

    def score_crowds(answers: list[Candidates], _: float) -> Row:
        """A rule must do more than lower the threshold, so all get the same false faces."""
        found, false = [], []
        for crowd, answer in zip(crowds, answers, strict=True):
            eyes, log_odds = answer.take(np.argsort(-answer.log_odds))
            found_by, is_false = judge(crowd, eyes)
            found += [log_odds[each] if each >= 0 else -np.inf for each in found_by]
            false += list(log_odds[is_false])
        bars = np.sort([*false, *[-np.inf] * len(crowds)])[::-1]
        allowed = np.linspace(*FALSE_PER_PHOTO) * len(crowds)
        return {"crowds": percent(np.greater.outer(found, bars[allowed.astype(int)]))}

    def largest(column: str, images: list[Image], truth: Any, model: EyeLocator = locator) -> Cells:
        def find(image: Image) -> Floats:
            return model.face_finder_.find(image, max_faces=1).points

        def score(answers: list[Floats], ms: float) -> Row:
            is_found = [(errors <= 0.25).any() for errors in map(eye_error, truth, answers)]
            return {column: percent(is_found)} | ({"ms": ms} if column == "portraits" else {})

        return measure(rules, find, images, score)

    def accept(case: tuple[Image, Floats]) -> Bools:
        return near.verify_near(locator.face_finder_, *case).log_odds > 0

    def count_false(answers: list[Bools], _: float) -> Row:
        return {"`near`: false": int(np.sum(answers))}

    true_guesses = [(p, counted(c)[:, EYES]) for p, c in zip(photos, crowds, strict=True)]
    faces = portraits()
    images, eyes = list(faces.images), faces.eyes
    close_ups = [CLOSE_UP.cut(i[None], e[None])[0][0] for i, e in zip(images, eyes, strict=True)]
    yield from side_by_side(
        measure(rules, find_all, photos, score_crowds),
        largest("portraits", images, eyes),
        largest("faded", [200 + image // 12 for image in images[::3]], eyes[::3]),
        largest("close-ups", close_ups, [CLOSE_UP.eyes] * len(faces)),
        largest("`haar`", images, eyes, EyeLocator.pretrained("haar")),
        measure(rules, accept, true_guesses, fraction_true("`near`")),
        measure(rules, accept, list(false_guesses()), count_false),
    )


class Described(NamedTuple):
    """What the steps after the search said of some labelled faces."""

    errors: Floats  # (n, 2): each eye's distance from its label, in frontal eye distances
    visible: Bools  # (n, 2)
    widths: Floats  # the side of each box, over that of the label's
    in_view: Bools  # (n, 2): false for an eye that the label shows to be turned away
    apart: Floats  # the distance between the eyes that were found, in the same unit as the errors
    ms: float


def cut_off(faces: Faces) -> Iterator[tuple[Image, Floats]]:
    """Each picture, ending just before the centre of the eye on its right; and its labels."""
    for image, eyes in zip(faces.images, faces.eyes, strict=True):
        yield as_grey(image[:, : int(eyes[1, 0] - 0.05 * eye_distance(eyes))]), eyes[None]


def eye_rules() -> Iterator[Row]:
    locator = EyeLocator.pretrained()
    rules = {
        "nothing": nullcontext(),
        "`REACH`": Together(without(localisation, REGION=EYE), without(fusion, GUESS=EYE.eyes[0])),
        "`MIN_STD`": without_min_std(),
        "`AGREEMENT`": without(fusion, AGREEMENT=0.0),
        "`radius`": without(locator, radius=0.0),
        "`MAX_PASSES`": without(refiner, MAX_PASSES=1),
        "`LONG_MOVE`": without(refiner, LONG_MOVE=0.0),
        "the mirrored crop": without(eye_state, classify_crops=lambda reader, crops: reader(crops)),
        "the crop at the guess": without(eye_state, SURE=-np.inf),
        "`SURE`": without(eye_state, SURE=np.inf),
        "`_is_in_image`": without(eye_state, _is_in_image=lambda *_: True),
        "`guess_hidden`": without(pose.Pose, guess_hidden=lambda _, eyes, visible: eyes),
        "`TURNED`": without(pose, TURNED=pose.PROFILE),
        "`PROFILE`": without(pose, PROFILE=-np.inf),
        "`SAME_EYE`": without(pose, SAME_EYE=-np.inf),
    }

    def describe(labelled: Iterable[tuple[Image, Floats]], score: Callable[..., Row]) -> Cells:
        """Run steps 2 to 4 on those labelled faces that the search finds."""
        cases, labels = [], []
        for image, its_labels in labelled:
            points, log_odds = locator.face_finder_.search(image, None, None, 0.5)
            for label in its_labels:
                errors = eye_error(label[ANCHORS], points[:, ANCHORS])
                if errors.min(initial=np.inf) < 1:
                    cases.append((image, points[errors.argmin()], log_odds[errors.argmin()]))
                    labels.append(label)
        truth, sizes = np.array(labels)[:, EYES], eye_distance(np.array(labels)[:, ANCHORS])
        in_view = np.array([pose.read_pose(label).in_view for label in labels])

        def score_faces(faces: list[Face], ms: float) -> Row:
            eyes, visible = np.array([f.eyes for f in faces]), np.array([f.visible for f in faces])
            errors = np.linalg.norm(eyes - truth, axis=2) / sizes[:, None]
            widths = np.sqrt(box_areas([face.box for face in faces])) / (FACE_SIZE * sizes)
            return score(
                Described(errors, visible, widths, in_view, eye_distance(eyes) / sizes, ms)
            )

        return measure(rules, lambda case: locator.describe(*case), cases, score_faces)

    def score_portraits(said: Described) -> Row:
        return {
            "Err <= 0.05": percent(said.errors.max(axis=1) <= 0.05),
            "visible": percent(said.visible.all(axis=1)),
            "ms": said.ms,
        }

    def score_covered(said: Described) -> Row:
        return {
            "covered: flagged": percent((said.visible == (True, False)).all(axis=1)),
            "covered: Err <= 0.25": percent(said.errors.max(axis=1) <= 0.25),
        }

    def score_cut_off(said: Described) -> Row:
        return {"cut off: flagged": percent(~said.visible[:, 1])}

    def score_crowds(said: Described) -> Row:
        return {
            "crowds: eyes within 0.10": percent(said.errors[said.in_view] <= 0.1),
            "box within 20%": percent(abs(said.widths - 1) <= 0.2),
            "far eye flagged": percent(~said.visible[~said.in_view]),
            "two eyes on one": int((said.visible.all(axis=1) & (said.apart < 0.3)).sum()),
        }

    def is_right(case: tuple[Image, bool]) -> bool:
        return (eye_state.classify_crops(locator.eye_state_, case[0][None])[0, 1] > 0) == case[1]

    crops = []
    for name, width in CROP_WIDTHS.items():
        eyes = load_eye_crops("validation", name)
        views = [cut_from_crop(locator.eye_state_.view, crop, width) for crop in eyes.images]
        crops += zip(views, eyes.is_open, strict=True)
    faces = portraits()
    covered = scenes.changed(faces, scenes.behind_skin)
    yield from side_by_side(
        describe(zip(faces.images, faces.eyes[:, None], strict=True), score_portraits),
        describe(zip(covered.images, covered.eyes[:, None], strict=True), score_covered),
        describe(cut_off(faces), score_cut_off),
        describe(
            ((read_image(c.path), counted(c)) for c in load_wider("validation")), score_crowds
        ),
        measure(rules, is_right, crops, fraction_true("open or closed")),
    )


def left_halves(strips: Frames) -> Iterator[tuple[Image, Floats]]:
    """Each strip with two eyes, cut between them: an eye of the usual size, with no partner."""
    for image, boxes in zip(strips.images, strips.boxes, strict=True):
        if len(boxes) == 2:
            yield image[:, : int(box_centres(boxes)[:, 0].mean())], boxes[:1]


def detector_rules() -> Iterator[Row]:
    model, tight = LabelMapDetector.pretrained(), LabelMapDetector.pretrained()
    tight.box_scale_ = TIGHT

    def always_trust(self: LabelMapDetector, label_map: Any, blobs: Any) -> bool:
        return scale_search.is_sure_pair(label_map, blobs, self.frame_size_[0])

    rules = {
        "nothing": nullcontext(),
        "`ZOOMS`": without(detector, ZOOMS=(1.0,)),
        "`MAX_HEIGHT`": without(scale_search, MAX_HEIGHT=np.inf),
        "`FAINT`": without(scale_search, FAINT=0),
        "`contour_boxes`": without(detector, find_boxes=projection.projection_boxes),
        "the short cut for a sure pair": without(scale_search, SURE_PEAK=np.inf),
        "`SURE_PEAK`": without(scale_search, SURE_PEAK=0),
        "`MAX_SCALING`": without(scale_search, MAX_SCALING=np.inf),
        "checking all tight boxes": without(LabelMapDetector, _needs_no_check=always_trust),
        "`NEAR_EDGE`": without(box_scale, NEAR_EDGE=0.0),
        "`subpixel`": without(detector, subpixel_boxes=lambda _, boxes: boxes),
        "`LOOKS`": without(checker, LOOKS=1),
        "`SPACING`": without(scale_search, SPACING=(0.0, np.inf)),
        "`MAX_SLOPE`": without(scale_search, MAX_SLOPE=1e9),
        "`CLEAR`": without(scale_search, CLEAR=0.0),
        "`PAIRED`": without(scale_search, PAIRED=scale_search.CLEAR),
        "`ENOUGH`": without(scale_search, ENOUGH=scale_search.PAIRED),
    }

    def f1(column: str, images: Any, boxes: Any, model: LabelMapDetector = model) -> Cells:
        def score(found: list[Any], ms: float) -> Row:
            scores = {column: round(100 * score_boxes(boxes, found).f1, 1)}
            return scores | ({"ms": ms} if column == "strips" else {})

        return measure(rules, model.detect, list(images), score)

    faces = portraits()
    some, strips = faces.subset(slice(None, None, 3)), make_strips(faces)
    frames = {
        "strips": strips,
        "free frames": make_free_frames(faces),
        "dark": make_free_frames(scenes.changed(some, scenes.dimmed)),
        "one eye": scenes.single_eyes(some),
    }
    scenery = list(load_faceless("validation"))
    tight_boxes = [stretch_boxes(boxes, OURS, TIGHT, STRIP_SIZE) for boxes in strips.boxes]
    yield from side_by_side(
        *(f1(name, each.images, each.boxes) for name, each in frames.items()),
        f1("half strips", *zip(*left_halves(strips), strict=True)),
        f1("tight boxes", strips.images, tight_boxes, tight),
        measure(
            rules, lambda i: not len(model.detect(i)), scenery, fraction_true("scenery: no box")
        ),
    )


TABLES = {
    "parts": learned_parts,
    "finder": finder_rules,
    "eyes": eye_rules,
    "detector": detector_rules,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=TABLES, nargs="+", help="these tables, not all")
    names = parser.parse_args().only or TABLES
    try:
        rows = [{"table": name} | row for name in names for row in TABLES[name]()]
    except FileNotFoundError as error:  # a public set is missing
        raise SystemExit(str(error)) from None
    print_tables("Ablations", Results("", METHOD, rows), "table")


if __name__ == "__main__":
    main()
