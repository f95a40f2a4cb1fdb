"""Splitting labelled images by person, so that a model is tested on people new to it."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from eyelab.arrays import Bools
from eyelab.data.sets import LabelledImages, link_by_sharing

Data = TypeVar("Data", bound=LabelledImages)


def hold_out(data: Data, share: float = 0.2, random_state: int = 0) -> tuple[Data, Data]:
    """Split `data` into a part to train on, and a part with a `share` of the people to test on.

    If nobody is named, or only one person, it is split by photo. An image without eyes needs no
    person.
    """
    held = choose_held_out(data, share, random_state)
    return data.subset(~held), data.subset(held)


def choose_held_out(data: LabelledImages, fraction: float, random_state: int) -> Bools:
    """A mask of the images that go into the second part of `hold_out`."""
    if not 0 < fraction < 1:
        raise ValueError(f"the fraction to hold out must be between 0 and 1, not {fraction}")
    named, photos = data.is_named, data.photos
    unnamed = data.names[~named & data.has_eyes]
    if len(unnamed) and (named & data.has_eyes).any():
        raise ValueError(
            f"{unnamed[0]} names no person while other images do, so a held-out person could be "
            "among those trained on: name the person of every image with eyes, or of none"
        )
    rng = np.random.default_rng(random_state)
    if len(unnamed) or len(set(data.persons[named])) < 2:
        return _choose_groups(photos, fraction, rng, at_least=1)
    held = np.zeros(len(data), bool)
    groups = _linked_groups(data.persons[named], photos[named], fraction)
    held[named] = _choose_groups(groups, fraction, rng, at_least=1)
    # Photos without people are split separately, or they could fill one part by themselves.
    has_no_person = ~np.isin(photos, photos[named])
    held[~named] = np.isin(photos[~named], photos[held])
    held[has_no_person] = _choose_groups(photos[has_no_person], fraction, rng, at_least=0)
    return held


def _choose_groups(
    groups: NDArray[np.str_], fraction: float, rng: np.random.Generator, at_least: int
) -> Bools:
    """A mask of a random `fraction` of the distinct `groups`, with `at_least` on each side."""
    distinct = np.unique(groups)
    if len(distinct) < 2 * at_least:
        raise ValueError("holding out needs at least two different labelled photos")
    count = np.clip(round(fraction * len(distinct)), at_least, len(distinct) - at_least)
    return np.isin(groups, rng.permutation(distinct)[:count])


def _linked_groups(
    persons: NDArray[np.str_], photos: NDArray[np.str_], fraction: float
) -> NDArray[np.str_]:
    """Each entry's group: people who appear in a photo together get one name, and stay together.

    A group of more than `fraction` of all people, as in a class photo, would unbalance the split.
    Its people keep their own names.
    """
    linked = link_by_sharing(zip(persons, photos, strict=True))
    most = fraction * len(linked)
    return np.array([linked[who] if linked.subset_size(who) <= most else who for who in persons])
