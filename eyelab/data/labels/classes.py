"""Which classes are eyes, and which keypoints are their centres.

A few plain names are known. Any other name that may mean an eye is asked about.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from eyelab.data.labels.annotations import Category, LabelError, abridge, fold, remark

DETAILS = "left|right|l|r|open|opened|close|closed|half|blink|occluded|truncated"

# Each table lists the spellings of one thing, which `is_named` compares with a name.
EYE = "eye|humaneye"
FACE = "face|head|humanface|facebox|facebbox"
NOT_AN_EYE = (
    f"{FACE}|nose|mouth|lip|ear|yawn|noyawn|noeye|botheye|eyepair"
    "|(eye|mouth)?(brow|lid|lash|lashes|glasses|corner|inner|outer|pupil|iris)"
)
EYE_CENTRES = ("eye(centre|center)?", "(eye)?pupil(centre|center)?", "(eye)?iris(centre|center)?")

HOW_TO_NAME = "With --classes, or classes= in Python,"


def letters(name: str) -> str:
    """The letters of `name` in lower case, so that "leftEye" and "LEFT_EYE2" are alike."""
    return "".join(filter(str.isalpha, unicodedata.normalize("NFKC", name).casefold()))


def is_named(spellings: str, name: str) -> bool:
    """Whether `name` is one of `spellings`, or its plural, with any `DETAILS` around it."""
    return re.fullmatch(f"({DETAILS})*({spellings})s?({DETAILS})*", letters(name)) is not None


def choose_eye_classes(
    categories: Iterable[Category], wanted: Sequence[str], where: Path, or_else: str
) -> set[Category]:
    """Decide which of the annotations' `categories` are eyes, and say which are not.

    `wanted` holds the user's names for the eyes. `or_else` ends the question, if there is one.
    """
    counts, names = Counter(categories), set(map(fold, wanted))
    if wanted:
        eyes, unclear = {category for category in counts if _is_wanted(category, names)}, []
    else:
        eyes = {category for category in counts if is_named(EYE, category[0])}
        unclear = sorted(filter(_may_be_an_eye, counts.keys() - eyes))
    if unclear or (counts and not eyes):
        cause = f"no class is named {' or '.join(wanted or ['eye'])}"
        cause = f"{unclear[0][0]!r} may or may not be an eye" if unclear else cause
        raise LabelError(
            f"{where}: {cause}. {HOW_TO_NAME} say which classes are eyes, "
            f"from: {_listed(counts, counts)}{or_else}"
        )
    present = {fold(name) for category in counts for name in category}
    if absent := [name for name in wanted if fold(name) not in present]:
        remark(where, f"no label has the class {' or '.join(absent)}")
    if ignored := counts.keys() - eyes:
        remark(
            where,
            f"read as eyes: {_listed(eyes, counts)}; ignored as not eyes: "
            f"{_listed(ignored, counts)}. {HOW_TO_NAME} you can name others",
        )
    return eyes


def eye_keypoints(category: str, keypoints: Sequence[str], wanted: Sequence[str]) -> list[int]:
    """The indices of the two `keypoints` that are the eyes' centres; [] if there are no such two.

    They are those that are `wanted`, or else a pair of eyes, pupils or irises.
    """
    choices = [[i for i, name in enumerate(keypoints) if fold(name) in map(fold, wanted)]]
    for centre in EYE_CENTRES:
        choices.append([i for i, name in enumerate(keypoints) if is_named(centre, name)])
    if letters(category) == "eyes":  # its points need only be called left and right, or 1 and 2
        choices.append([i for i, name in enumerate(keypoints) if is_named("", name)])
    return next((choice for choice in choices if len(choice) == 2), [])


def _may_be_an_eye(category: Category) -> bool:
    """True of "drowsy_eye" and "open"; not of "eyebrow" or "dog"."""
    name = category[0]
    return is_named(DETAILS, name) or ("eye" in letters(name) and not is_named(NOT_AN_EYE, name))


def _is_wanted(category: Category, wanted: set[str]) -> bool:
    """Whether the user named `category`, or a parent of it and it is not plainly something else."""
    name, *parents = category
    is_child = not wanted.isdisjoint(map(fold, parents))
    return fold(name) in wanted or (is_child and not is_named(NOT_AN_EYE, name))


def _listed(categories: Iterable[Category], counts: Counter[Category]) -> str:
    return abridge([f"{category[0]} ({counts[category]})" for category in sorted(categories)], 100)
