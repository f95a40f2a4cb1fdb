"""Which classes of a detection set are eyes, and which of its keypoints are their centres."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path

from eyelab.data.labels.annotations import Category, LabelError, abridge, fold, remark


def _set_of(words: str) -> frozenset[str]:
    return frozenset(words.split())


EYE = _set_of("eye eyes")
SIDES = _set_of("left right l r lt rt")
# Words that describe an eye, and do not make it anything else.
DETAILS = SIDES | _set_of(
    """open opened opening close closed closing shut half semi partly partial partially fully wide
    narrow blink blinking wink winking squint squinting awake asleep sleepy sleeping drowsy tired
    visible hidden occluded occlusion covered obscured truncated blurred blurry blur difficult
    normal human person single up down looking front frontal profile side
    box bbox region area roi state unknown"""
)
# Other things that are labelled in faces. "eye brow" and "under eye" are not eyes.
OTHER_THINGS = _set_of(
    """brow brows lid lids lash lashes glass glasses sunglasses wear patch mask bag bags shadow
    liner corner corners inner outer upper lower top bottom under between pupil pupils iris sclera
    glint pair pairs both two face faces head nose mouth lip lips ear ears yawn background"""
)
NEGATIONS = _set_of("no not non none without missing absent")
PREPOSITIONS = _set_of("with without behind in through")
CENTRE = _set_of("centre center middle mid point")
FACE = _set_of("face faces head")

# Names are also written without gaps, as in "lefteye" and "eyebrow".
_KNOWN_WORD = re.compile(
    "|".join(sorted(EYE | DETAILS | OTHER_THINGS | NEGATIONS | CENTRE, key=len, reverse=True))
)


def choose_eye_classes(
    categories: Iterable[Category], wanted: Sequence[str] | None, where: Path | str
) -> set[Category]:
    """Decide which of the annotations' `categories` are eyes, and say which are not.

    `wanted` holds the user's names for the eyes. Without it, each category's own name decides.
    """
    counts = Counter(categories)
    if wanted:
        names = set(map(fold, wanted))
        eyes = {category for category in counts if _is_wanted(category, names)}
    else:
        eyes = set(filter(is_eye_category, counts))
    if counts and not eyes:
        raise LabelError(
            f"{where}: no class is named {' or '.join(wanted or ['eye'])}. With --classes, or "
            f"classes= in Python, say which classes are eyes, from: {_listed(counts, counts)}"
        )
    present = {fold(name) for category in counts for name in category}
    if absent := [name for name in wanted or () if fold(name) not in present]:
        remark(where, f"no label has the class {' or '.join(absent)}")
    is_guess = not wanted and not all(_is_plainly_an_eye(words(name)) for name, *_ in eyes)
    report_classes(counts, eyes, where, is_guess)
    return eyes


def report_classes(
    counts: Counter[Category], eyes: set[Category], where: Path | str, is_guess: bool = False
) -> None:
    """Name the classes that are ignored, and those that are only guessed to be `eyes`."""
    ignored = counts.keys() - eyes
    if ignored or is_guess:
        rest = f"; ignored as not eyes: {_listed(ignored, counts)}" if ignored else ""
        remark(where, f"read as eyes: {_listed(eyes, counts)}{rest}")


def is_eye_category(category: Category) -> bool:
    """True if it names an eye, or describes one below a parent that does, as "open" in "eyes"."""
    name, *parents = category
    if names_an_eye(name):
        return True
    if describes_an_eye(name):
        for parent in map(words, parents):
            if not (OTHER_THINGS | NEGATIONS).isdisjoint(parent):
                return False
            if not EYE.isdisjoint(parent):
                return True
    return False


def names_an_eye(name: str) -> bool:
    """True of "Eye", "half_open_eye" and "eyeOccluded"; not of "eyebrow", "eye lid" or "no eye".

    Any unknown word may stand before "eye". After it, one would name another thing: "eye drop".
    """
    parts = words(name)
    at = next((index for index, word in enumerate(parts) if word in EYE), None)
    if at is None:
        return False
    before, after = parts[:at], parts[at + 1 :]
    end = next((index for index, word in enumerate(after) if word in PREPOSITIONS), len(after))
    return (
        (OTHER_THINGS | NEGATIONS | PREPOSITIONS).isdisjoint(_without_negated_details(before))
        and _are_details([word for word in after[:end] if word not in EYE], participles=True)
        and after[:end] not in (("not", "visible"), ("not", "present"))
    )


def describes_an_eye(name: str) -> bool:
    """True of "left" and "half open", which say what an eye is like without naming it."""
    return _are_details(words(name))


def names_a_face(name: str) -> bool:
    """True of "face" and "head"; not of "no face" or "face eye"."""
    parts = words(name)
    return not FACE.isdisjoint(parts) and (EYE | NEGATIONS).isdisjoint(parts)


def names_part_of_a_face(name: str) -> bool:
    """True of "left eye", "nose" and "eyebrow"."""
    parts = set(words(name))
    return bool(parts & (EYE | OTHER_THINGS)) and parts <= EYE | OTHER_THINGS | DETAILS


def eye_keypoints(category: str, keypoints: Sequence[str], wanted: Sequence[str]) -> list[int]:
    """The indices of the two `keypoints` that are the eyes' centres; [] if there are no such two.

    They are those that are `wanted`, or else a pair of eyes, pupils or irises.
    """
    choices = [[i for i, name in enumerate(keypoints) if fold(name) in map(fold, wanted)]]
    things = [set(words(name)) - DETAILS - CENTRE for name in keypoints]
    for thing in ({"eye"}, {"eyes"}, {"pupil"}, {"eye", "pupil"}, {"iris"}, {"eye", "iris"}):
        choices.append([i for i, named in enumerate(things) if named == thing])
    if names_both_eyes(category):  # its points need only be called "left" and "right", or 1 and 2
        choices.append([i for i, named in enumerate(things) if not named])
    return next((choice for choice in choices if len(choice) == 2), [])


def names_both_eyes(name: str) -> bool:
    """True of "eyes", "pupils" and "eye pair"."""
    parts = set(words(name))
    return bool(parts & {"eyes", "pupils"}) or {"eye", "pair"} <= parts


@lru_cache(maxsize=4096)
def words(name: str) -> tuple[str, ...]:
    """The words of a name, however they are joined: "leftEye", "LEFT_EYE2" or "lefteye"."""
    found: list[str] = []
    for run in re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()):
        pieces = _KNOWN_WORD.findall(run)
        found += pieces if "".join(pieces) == run else [run]
    return tuple(found)


def _without_negated_details(parts: Sequence[str]) -> list[str]:
    """Drop the "not" of "not occluded": it denies the detail, and not the eye."""
    following = [*parts[1:], ""]
    pairs = zip(parts, following, strict=False)
    return [word for word, then in pairs if not (word in ("not", "non") and then in DETAILS)]


def _are_details(parts: Sequence[str], participles: bool = False) -> bool:
    return all(
        word in DETAILS or (participles and word.endswith("ed"))
        for word in _without_negated_details(parts)
    )


def _is_plainly_an_eye(parts: Sequence[str]) -> bool:
    return not EYE.isdisjoint(parts) and set(parts) <= EYE | DETAILS


def _is_wanted(category: Category, wanted: set[str]) -> bool:
    """Whether the user named `category`, or a parent of it and it is not plainly something else."""
    name, *parents = category
    is_child = not wanted.isdisjoint(map(fold, parents))
    return fold(name) in wanted or (is_child and (OTHER_THINGS | NEGATIONS).isdisjoint(words(name)))


def _listed(categories: Iterable[Category], counts: Counter[Category]) -> str:
    return abridge([f"{category[0]} ({counts[category]})" for category in sorted(categories)], 100)
