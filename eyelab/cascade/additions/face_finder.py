"""Finding faces: a quick first stage proposes candidates, and a careful network verifies them.

The search goes through an image pyramid, from large faces to small ones. Non-maximum suppression
follows each step, so that each has fewer candidates to look at than the one before.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from eyelab.arrays import Floats, Image, Ints, Size
from eyelab.cascade.additions.proposer import HaarProposer, LabelMapProposer
from eyelab.cascade.additions.pyramid import Pyramid, plan_search
from eyelab.cascade.additions.suppression import (
    NOTHING,
    Candidates,
    face_centre,
    is_outside,
    join,
    merge,
    suppress,
)
from eyelab.cascade.additions.verifier import ANCHORS, EYES, Verifier
from eyelab.geometry import FACE_SIZE
from eyelab.images import as_grey, image_size
from eyelab.options import check_range
from eyelab.storage import Arrays, component, nest, numbered

# By default, the smallest face has this many pixels, or this fraction of the image's short side.
DEFAULT_FACE, DEFAULT_FRACTION = 24.0, 1 / 60
TOO_SMALL = 0.7  # of `min_face`: a face's size is only estimated, so one near the limit is kept
CERTAIN = 2.0  # the log-odds of a face that a finer level is unlikely to overrule


class SearchTrace(NamedTuple):
    """A record of one search. Only the scores within one of its steps can be compared."""

    pyramids: list[Image]  # the packed pyramids that were scanned, in order
    windows: int  # the positions that were scored: cells of the label map, or Haar windows
    steps: dict[str, Candidates]  # by each step's name, the eyes and scores that it kept

    def __repr__(self) -> str:
        kept = {name: len(found.points) for name, found in self.steps.items()}
        return f"<SearchTrace of {self.windows} windows, whose steps kept {kept}>"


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
        """The rough eyes (n, 2, 2) and log-odds (n,) of the faces in an image, largest first.

        The settings are those of `EyeLocator`.
        """
        check_range("min_score", min_score, 0.001, 0.999)
        points, log_odds = self.search(as_grey(image), min_face, max_faces, min_score)
        return Candidates(points[:max_faces, EYES].copy(), log_odds[:max_faces])

    def search(
        self, image: Image, min_face: float | None, max_faces: int | None, min_score: float
    ) -> Candidates:
        """As `find`, but with all the points of each face, and any more faces seen on the way."""
        floor, size = math.log(min_score / (1 - min_score)), image_size(image)
        least = _least_distance(image, min_face)
        faces, certain = NOTHING, NOTHING.points
        for pyramid, searched_to in plan_search(size, self.proposer.levels, least):
            *_, found = self.steps(image, pyramid, min(floor, 0.0), certain)
            if len(found.points):
                faces = suppress(join(faces, found), floor)
                certain = faces.points[faces.log_odds > CERTAIN]
            if max_faces and len(certain) >= max_faces:
                large = [face for face in certain if size_inside(face, size) >= searched_to]
                if len(large) >= max_faces:
                    break  # no later pyramid could hold a larger face
        distances = [math.dist(*anchors) for anchors in faces.points[:, ANCHORS].tolist()]
        kept = [face for face, distance in enumerate(distances) if distance >= TOO_SMALL * least]
        return faces.take(sorted(kept, key=lambda face: -size_inside(faces.points[face], size)))

    def steps(
        self, image: Image, pyramid: Pyramid, floor: float = 0.0, known: Floats = NOTHING.points
    ) -> Iterator[Candidates]:
        """The candidates in one pyramid after each step, with log-odds above `floor`.

        Those inside a `known` face are not verified, since they would only be suppressed.
        """
        for found in self.proposer.propose(pyramid.draw(image), pyramid, floor):
            yield found
        if len(known):
            found = found.take(is_outside(found.points, known).nonzero()[0])
        for verifier in self.verifiers:
            if len(found.points):
                found = merge(verifier.review(image, found), floor)
            yield found

    def trace(self, image: ArrayLike, min_face: float | None = None) -> SearchTrace:
        """Record what each step of `find` keeps, without its short cut past known faces.

        The last step, "suppression", holds what `find` returns.
        """
        image = as_grey(image)
        least = _least_distance(image, min_face)
        plan = plan_search(image_size(image), self.proposer.levels, least)
        steps = dict.fromkeys(self.proposer.step_names(len(self.verifiers)), NOTHING)
        for pyramid, _ in plan:
            for name, (points, scores) in zip(steps, self.steps(image, pyramid), strict=True):
                steps[name] = join(steps[name], Candidates(points[:, EYES], scores))
        return SearchTrace(
            pyramids=[pyramid.draw(image) for pyramid, _ in plan],
            windows=sum(int(self.proposer.scanned(pyramid).sum()) for pyramid, _ in plan),
            steps=steps | {"suppression": self.find(image, min_face)},
        )

    def check(self, image: Image, guesses: Floats) -> Candidates:
        """Run the verifiers on `guesses` at the eyes, with no search. Only a face's are moved."""
        found = Candidates(guesses, np.full(len(guesses), self.proposer.guess_log_odds))
        for verifier in self.verifiers:
            found = verifier.review(image, found)
        unseen = found.log_odds <= 0
        found.points[unseen, ANCHORS] = found.points[unseen, EYES] = guesses[unseen]
        return found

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
    """The box of a face with these (2, 2) `eyes`, clipped to an image of `size`.

    It is an upright square, 2.2 eye distances wide.
    """
    pair = eyes.tolist()
    (x, y), half = face_centre(pair), FACE_SIZE * math.dist(*pair) / 2
    edges = zip((x - half, y - half, x + half, y + half), size + size, strict=True)
    return np.array([min(max(round(edge + 0.5), 0), limit) for edge, limit in edges])


def size_inside(points: Floats, size: Size) -> float:
    """A face's size as an eye distance, counting only its part inside an image of `size`."""
    x0, y0, x1, y1 = face_box(points[ANCHORS], size).tolist()
    return math.sqrt((x1 - x0) * (y1 - y0)) / FACE_SIZE
