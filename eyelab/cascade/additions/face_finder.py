"""Finding faces: a quick first stage proposes candidates, and a careful network verifies them.

The search goes through an image pyramid, from large faces to small ones. Non-maximum suppression
follows each step, so that each has fewer candidates to look at than the one before.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from eyelab.arrays import Floats, Image, Ints, Size
from eyelab.cascade.additions import suppression
from eyelab.cascade.additions.proposer import HaarProposer, LabelMapProposer
from eyelab.cascade.additions.pyramid import Pyramid, plan_search
from eyelab.cascade.additions.search_trace import SearchTrace
from eyelab.cascade.additions.suppression import NOTHING, Candidates, face_centre, join, suppress
from eyelab.cascade.additions.verifier import ANCHORS, EYES, Verifier
from eyelab.geometry import FACE_SIZE, box_areas
from eyelab.images import as_grey, image_size
from eyelab.options import check_range
from eyelab.storage import Arrays, component, nest, numbered

# By default, the smallest face has this many pixels, or this fraction of the image's short side.
DEFAULT_FACE, DEFAULT_FRACTION = 24.0, 1 / 60
TOO_SMALL = 0.7  # of `min_face`: a face's size is only estimated, so one near the limit is kept
CERTAIN = 2.0  # the log-odds of a face that a finer level is unlikely to overrule


@dataclass(frozen=True, eq=False)
class FaceFinder:
    """Finds faces, and guesses where their eyes are."""

    proposer: LabelMapProposer | HaarProposer  # the first stage
    verifiers: Sequence[Verifier]  # the passes over its candidates, in the order in which they run

    def find(
        self,
        image: Image,
        min_face: float | None = None,
        max_faces: int | None = None,
        min_score: float = 0.5,
    ) -> Candidates:
        """Search an image from large faces to small ones, one packed pyramid at a time.

        Parameters
        ----------
        image : uint8 array of shape (height, width)
        min_face, max_faces, min_score
            As in `EyeLocator`.

        Returns
        -------
        eyes : array of shape (n, 2, 2)
            A rough guess for each face, largest face first.
        log_odds : array of shape (n,)
            All are above the log-odds of `min_score`.
        """
        check_range("min_score", min_score, 0.001, 0.999)
        points, log_odds = self.search(as_grey(image), min_face, max_faces, min_score)
        return points[:max_faces, EYES].copy(), log_odds[:max_faces]

    def search(
        self, image: Image, min_face: float | None, max_faces: int | None, min_score: float
    ) -> Candidates:
        """As `find`, but with all the points of each face, and any more faces seen on the way."""
        floor, (points, log_odds), sizes = math.log(min_score / (1 - min_score)), NOTHING, []
        size, least = image_size(image), _least_distance(image, min_face)
        for pyramid, done in plan_search(size, self.proposer.levels, least):
            known = points[log_odds > CERTAIN]
            *_, found = self.steps(image, pyramid, pyramid.draw(image), min(floor, 0.0), known)
            if len(found[0]):
                points, log_odds = suppress(*join((points, log_odds), found), True, floor)
                boxes = (face_box(pair, size) for pair in points[:, ANCHORS])  # cut by the border
                sizes = [math.sqrt(box_areas(box)) / FACE_SIZE for box in boxes]
            faces = zip(sizes, log_odds.tolist(), strict=True)
            if max_faces and sum(s >= done and odds > CERTAIN for s, odds in faces) >= max_faces:
                break  # no later pyramid could hold a larger face
        kept = [face for face, p in enumerate(points) if math.dist(*p[:2]) >= TOO_SMALL * least]
        kept.sort(key=lambda face: -sizes[face])
        return points.take(kept, axis=0), log_odds.take(kept)

    def steps(
        self, image: Image, pyramid: Pyramid, packed: Image, floor: float, known: Floats
    ) -> Iterator[Candidates]:
        """The candidates in one `packed` pyramid after each step, with log-odds above `floor`."""
        for found in self.proposer.propose(packed, pyramid, floor):
            yield found
        if len(known):  # a candidate inside a face that is known would only be suppressed
            is_new = suppression.is_outside(found[0], known)
            found = found[0][is_new], found[1][is_new]
        for verifier in self.verifiers:
            if len(found[0]):
                found = suppress(*verifier.review(image, *found), False, floor)
            yield found

    def trace(self, image: ArrayLike, min_face: float | None = None) -> SearchTrace:
        """Record what each step of `find` keeps, without its short cut past known faces.

        Parameters
        ----------
        image : array of shape (height, width) or (height, width, channels)
        min_face : float, optional
            As in `find`.

        Returns
        -------
        SearchTrace
            Its last step holds what `find` returns.

        Examples
        --------
        >>> import eyelab, skimage.data
        >>> trace = eyelab.EyeLocator.pretrained().face_finder_.trace(skimage.data.astronaut())
        >>> list(trace.steps)
        ['label map', 'proposals', 'verifier, pass 1', 'verifier, pass 2', 'suppression']
        >>> eyes, scores = trace.steps["suppression"]
        >>> eyes.shape
        (1, 2, 2)
        """
        image, (pattern, first) = as_grey(image), self.proposer.verifier_names
        passes = (pattern.format(first + number) for number in range(len(self.verifiers)))
        names, least = [*self.proposer.step_names, *passes], _least_distance(image, min_face)
        trace = SearchTrace(image_size(image), steps=dict.fromkeys(names, NOTHING))
        for pyramid, _ in plan_search(image_size(image), self.proposer.levels, least):
            packed = pyramid.draw(image)
            trace.pyramids.append(packed)
            trace.windows += int(self.proposer.scanned(pyramid).sum())
            steps = self.steps(image, pyramid, packed, 0.0, NOTHING[0])
            for name, (points, scores) in zip(names, steps, strict=True):
                trace.steps[name] = join(trace.steps[name], (points[:, EYES], scores))
        trace.steps["suppression"] = self.find(image, min_face)
        return trace

    def check(self, image: Image, guesses: Floats) -> Candidates:
        """Run the verifiers on `guesses` at the eyes, with no search. Only a face's are moved."""
        points, log_odds = guesses, np.full(len(guesses), self.proposer.guess_log_odds)
        for verifier in self.verifiers:
            points, log_odds = verifier.review(image, points, log_odds)
        unseen = log_odds <= 0
        points[unseen, ANCHORS] = points[unseen, EYES] = guesses[unseen]
        return points, log_odds

    def to_arrays(self) -> Arrays:
        arrays = dict(nest("proposer", self.proposer.to_arrays()))
        for number, one in enumerate(self.verifiers):
            is_repeat = number and one.reader is self.verifiers[number - 1].reader
            own = {"weights": one.weights} if is_repeat else one.to_arrays()
            arrays |= nest(f"verifiers/{number}", own)
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        first, verifiers = component("proposer", arrays), list[Verifier]()
        kind = HaarProposer if component("cascade", first) else LabelMapProposer
        for part in numbered(component("verifiers", arrays)):
            last_reader = verifiers[-1].reader if verifiers else None
            verifiers.append(Verifier.from_arrays(part, last_reader))
        if not verifiers:
            raise ValueError("a face finder needs a verifier")
        return cls(kind.from_arrays(first), verifiers)


def _least_distance(image: Image, min_face: float | None) -> float:
    """The eye distance of the smallest face to search for."""
    if min_face is None:
        min_face = max(DEFAULT_FACE, DEFAULT_FRACTION * min(image.shape))
    check_range("min_face, in pixels,", min_face, 1, 1_000_000)
    return min_face / FACE_SIZE


def face_box(eyes: Floats, size: Size) -> Ints:
    """Make the box of a face from its eyes: an upright square, 2.2 eye distances wide.

    Parameters
    ----------
    eyes : array of shape (2, 2)
        The (x, y) of both eyes.
    size : tuple of (width, height)
        The box is clipped to an image of this size.

    Returns
    -------
    int array of shape (4,)
        (x0, y0, x1, y1).

    Examples
    --------
    >>> face_box(np.array([(34.5, 39.5), (64.5, 39.5)]), (100, 70)).tolist()
    [17, 17, 83, 70]
    """
    (x, y), half = map(float, face_centre(eyes)), FACE_SIZE * math.dist(*eyes.tolist()) / 2
    edges = zip((x - half, y - half, x + half, y + half), size + size, strict=True)
    return np.array([min(max(round(edge + 0.5), 0), limit) for edge, limit in edges])
