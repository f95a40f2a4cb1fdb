"""The locators of Niu et al.'s experiments: their method alone, trained at their scale."""

import copy
from collections.abc import Callable
from functools import cache, partial

import numpy as np
from training_data import mixed_faces

from experiments.training import checkpoint, fit_to_the_end
from eyelab import EyeLocator
from eyelab.arrays import Floats, Image
from eyelab.cascade.baselines import BAGGING
from eyelab.cascade.recipes import PAPER
from eyelab.data import Faces

SETTINGS = PAPER | {"augment": True, "carry_scores": True, "progress": False}
VERIFIER_SETTINGS = {"2d": {}, "bagging": BAGGING}
TRAINING = (
    "Cascades of 8 stages of stumps, from 150,000 positives of MUCT's and CUHK's training people, "
    "10,000 a cascade: six at a detection rate of 50% in the 2D cascade, and one or three at 97% "
    "in the baselines. The number of stages, the sampled feature search and the augmentation are "
    "ours."
)
SCORING = (
    "The face finder is ours, and so is the turning and scaling of the search region by its "
    "guess. There is no refiner. A missed face, or an eye on which no cascade fires, is an error."
)
NO_ANSWER = np.full((2, 2), np.nan)

Method = Callable[[Image, Floats], Floats]  # an image and a guess in, the eyes or NaN out


def trained_locator(design: str, seed: int) -> EyeLocator:
    def train() -> EyeLocator:
        faces = mixed_faces(muct=1, cuhk=1)
        locator = EyeLocator(**SETTINGS | VERIFIER_SETTINGS[design], random_state=seed)
        return fit_to_the_end(locator, faces.images, faces.eyes)

    return EyeLocator.load(checkpoint(f"locator-{design}-seed{seed}", train))


def solutions(seed: int) -> dict[str, Method]:
    """The four columns of table 3."""
    two_d, bag = trained_locator("2d", seed), trained_locator("bagging", seed)
    return {
        "2D, weighting": _method(two_d, "weighting"),
        "2D, cascading": _method(two_d, "cascading"),
        "bagging": _method(bag, "weighting"),
        "random sampling": _method(bag, "weighting", cascades=1),
    }


def _method(locator: EyeLocator, fusion: str, cascades: int | None = None) -> Method:
    variant = copy.copy(locator).set_params(fusion=fusion)
    variant.cascades_ = locator.cascades_[:cascades]
    return partial(papers_answer, variant)


def papers_answer(locator: EyeLocator, image: Image, guess: Floats) -> Floats:
    """The eyes around `guess`, or NaN if there is no guess or no cascade fires on an eye."""
    if np.isnan(guess).any():
        return NO_ANSWER
    eyes, estimated = locator.locate_eyes(image, guess)
    return NO_ANSWER if estimated else eyes


@cache
def finder_guesses(faces: Faces) -> Floats:
    """The Haar face finder's guess at the eyes of each image's largest face, or NaN."""
    finder = EyeLocator.pretrained("haar").face_finder_
    found = (finder.find(image, max_faces=1)[0] for image in faces.images)
    return np.array([guesses[0] if len(guesses) else NO_ANSWER for guesses in found])
