"""Deciding which face belongs to which track."""

import math
from itertools import combinations, product

import numpy as np

from eyelab.cascade.additions.suppression import SAME_FACE, face_centre
from eyelab.video.templates import correlation
from eyelab.video.track import Sighting, Track

MAX_MISMATCH = 1.0  # for a face that a search finds to be one that was lost
CLOSE_MATCH = 0.5  # for it to be one that is being aligned somewhere else
HIDING = 1.7  # eye distances within which a face with a hidden eye is taken to be behind another

Seen = dict[Track, Sighting]  # the tracks that have a face in this frame


def separate(seen: Seen, seconds: float) -> None:
    """Of two tracks that have ended on one face, only the better fit stays in `seen`."""
    for a, b in combinations(list(seen), 2):
        if a in seen and b in seen and are_one_face(seen[a], seen[b]):
            pairs = product((a, b), (seen.pop(a), seen.pop(b)))
            track, sighting = min(pairs, key=lambda pair: mismatch(pair[0], pair[1], seconds))
            seen[track] = sighting


def match(found: list[Sighting], tracks: list[Track], seen: Seen, seconds: float) -> list[Sighting]:
    """Give the faces `found` to the `tracks` that they fit, in `seen`. Returns the other faces."""
    new = {}
    for index, sighting in enumerate(found):
        owner = next((track for track in seen if are_one_face(seen[track], sighting)), None)
        if owner is None:
            new[index] = sighting
        elif sighting.eyes_seen > seen[owner].eyes_seen:
            seen[owner] = sighting
    limits = {track: MAX_MISMATCH for track in tracks if track not in seen}
    limits |= {track: CLOSE_MATCH for track in seen if seen[track].step == "align"}
    costs = {(track, i): mismatch(track, new[i], seconds) for track in limits for i in new}
    for track, index in sorted(costs, key=costs.__getitem__):  # the best pairs first
        if track in limits and index in new and costs[track, index] < limits[track]:
            seen[track] = new.pop(index)
            del limits[track]
    return list(new.values())


def mismatch(track: Track, sighting: Sighting, seconds: float) -> float:
    """How badly `sighting` fits `track`, by its looks, size and position. 0 is perfect."""
    clear = track.clear
    likely = np.array([track.motion.expected(seconds), clear.expected(seconds), clear.eyes])
    away = np.abs(sighting.face.eyes - likely).max(axis=(1, 2)).min() / clear.size
    resized = abs(math.log(sighting.size / clear.size))
    unlike = 1 - correlation(track.lasting, sighting.template)
    return unlike + resized / 2 + math.log1p(away) / 4


def distance(a: Sighting, b: Sighting) -> float:
    """Between two faces, in the larger one's eye distances."""
    return math.dist(face_centre(a.face.eyes), face_centre(b.face.eyes)) / max(a.size, b.size)


def are_one_face(a: Sighting, b: Sighting) -> bool:
    """Whether two sightings are too close together to be two faces."""
    return distance(a, b) < (SAME_FACE if a.eyes_seen == b.eyes_seen == 2 else HIDING)
