"""`EyeTracker`: when to search for faces, and which face belongs to which track."""

import math
import time
from itertools import combinations, count, islice, product

from numpy.typing import ArrayLike

from eyelab.arrays import Floats, Image
from eyelab.cascade.additions.face_finder import face_box
from eyelab.cascade.additions.suppression import SAME_FACE, face_centre
from eyelab.cascade.locator import EyeLocator
from eyelab.geometry import FACE_SIZE, box_areas
from eyelab.images import as_grey, image_size
from eyelab.options import check_range
from eyelab.video.following import Sighting, Track, TrackedFace, eyes_seen, sight_each
from eyelab.video.smoothing import BETA, MIN_CUTOFF, OneEuroFilter

LARGE_FACE = 1 / 8  # of the frame's short side
FULL_SEARCH_EVERY = 10  # times `search_every`: smaller faces take most of a search's time
MAX_MISMATCH = 1.0  # for a face that a search finds to be one that was lost
CLOSE_MATCH = 0.5  # for it to be one that is being aligned somewhere else
MUCH_LARGER = 1.3  # than a known face, for a new one to take its place under `max_faces`
HIDING = 1.7  # eye distances within which a face with a hidden eye is taken to be behind another
TOUCHING = 2.2  # eye distances within which one head may cover a part of another
ROUNDING = 0.002  # seconds by which a file's time stamps may be off

Seen = dict[Track, Sighting]


class EyeTracker:
    """Follows faces and their eyes through a video, a frame at a time.

    Parameters
    ----------
    locator : EyeLocator, optional
        The default is the shipped one. Its `min_face` and `max_faces` apply here too. A face must
        score above its `min_score`, and above 0.5, to be given a track.
    search_every : float
        Seconds between searches for new faces. Faces narrower than an eighth of the frame's short
        side are sought a tenth as often, unless the locator has a `min_face`.
    patience : float
        Seconds for which a face that is out of sight keeps its number.
    min_cutoff, beta : float
        Of the `OneEuroFilter` that smooths the eyes, with speed in eye distances a second.
        `min_cutoff=math.inf` turns it off.

    Attributes
    ----------
    tracks : list of Track
        The faces that are being followed, and those lost less than `patience` ago.

    Examples
    --------
    >>> import skimage.data
    >>> tracker, photo = EyeTracker(), skimage.data.astronaut()
    >>> for number in range(3):  # the picture slides to the left
    ...     [face] = tracker.update(photo[:, 5 * number :][:, :400], seconds=number / 30)
    ...     print(face.track, face.visible.tolist())
    1 [True, True]
    1 [True, True]
    1 [True, True]
    """

    def __init__(
        self,
        locator: EyeLocator | None = None,
        *,
        search_every: float = 1 / 3,
        patience: float = 1.5,
        min_cutoff: float = MIN_CUTOFF,
        beta: float = BETA,
    ) -> None:
        self.locator = EyeLocator.pretrained() if locator is None else locator
        if not isinstance(self.locator, EyeLocator):
            raise TypeError(f"EyeTracker needs an EyeLocator, not a {type(locator).__name__}")
        self.locator.locate([[0]])  # raises now if it is untrained, or has a bad setting
        check_range("search_every, in seconds,", search_every, 0)
        check_range("patience, in seconds,", patience, 0)
        OneEuroFilter(min_cutoff, beta)  # likewise
        self.search_every, self.patience = search_every, patience
        self.min_cutoff, self.beta = min_cutoff, beta
        self._numbers = count(1)
        self.reset()

    def __repr__(self) -> str:
        return f"<EyeTracker with the tracks {[track.number for track in self.tracks]}>"

    def reset(self) -> None:
        """Forget every face, as before another clip. No track's number is used twice."""
        self.tracks: list[Track] = []
        self._seconds = self._searched_at = self._fully_searched_at = -math.inf
        self._size = (0, 0)

    def update(self, frame: ArrayLike, seconds: float | None = None) -> list[TrackedFace]:
        """Find the faces in the next frame.

        Parameters
        ----------
        frame : array of shape (height, width) or (height, width, channels)
        seconds : float, optional
            When the frame was taken. The default is now, which suits a camera but not a file.
            An earlier time than the last, or a frame of another size, starts a new clip.

        Returns
        -------
        list of TrackedFace
            Largest first: faces as from `EyeLocator.locate`, smoothed, each with its `track`.
        """
        frame, seconds = as_grey(frame), time.perf_counter() if seconds is None else float(seconds)
        if not math.isfinite(seconds):
            raise ValueError(f"seconds must be the frame's time, not {seconds}")
        if seconds < self._seconds or image_size(frame) != self._size:
            self.reset()
        self._seconds, self._size = seconds, image_size(frame)
        self.tracks = [
            track
            for track in self.tracks
            if not track.is_lost or seconds - track.motion.seconds <= self.patience
        ]
        seen = self._follow(frame)
        if found := self._search(frame, seen):
            self._add(self._match(found, seen), frame, seen)
        self._renumber_strangers(frame, seen)
        for track in self.tracks:
            track.is_lost = track not in seen
        faces = [track.accept(sighting, seconds, self._size) for track, sighting in seen.items()]
        return sorted(faces, key=lambda face: -box_areas(face.box))

    def _follow(self, frame: Image) -> Seen:
        """Each track's face. Of two tracks that end on one face, the better fit keeps it."""
        seen = {}
        for track in self.tracks:
            if sighting := track.follow(self.locator, frame, self._seconds):
                seen[track] = sighting
        for a, b in combinations(list(seen), 2):
            if a in seen and b in seen and _overlap(seen[a], seen[b]):
                pairs = product((a, b), (seen.pop(a), seen.pop(b)))
                track, sighting = min(pairs, key=lambda p: p[0].mismatch(p[1], self._seconds))
                seen[track] = sighting
        return seen

    def _search(self, frame: Image, seen: Seen) -> list[Sighting]:
        """The faces that a search finds, if one is due. While a face is missing, it always is."""
        now, min_face = self._seconds, self.locator.min_face
        is_missing = not seen or any(one.is_certain and one not in seen for one in self.tracks)
        if not is_missing and now - self._searched_at < self.search_every - ROUNDING:
            return []
        self._searched_at = now
        is_full = now - self._fully_searched_at >= FULL_SEARCH_EVERY * self.search_every - ROUNDING
        if is_full:
            self._fully_searched_at = now
        elif min_face is None:
            large = LARGE_FACE * min(self._size)
            lost = (one for one in self.tracks if one.is_certain and one not in seen)
            min_face = None if any(FACE_SIZE * one.clear.size < large for one in lost) else large
        # Painting over the known faces saves verifying them, and locating their eyes again.
        rest = frame.copy()
        for sighting in seen.values():
            if sighting.step != "align":
                x0, y0, x1, y1 = face_box(sighting.face.eyes, self._size).tolist()
                box = rest[y0:y1, x0:x1]
                box[:] = box.sum() // max(box.size, 1)  # its mean, which adds no contrast
        min_score = max(self.locator.min_score, 0.5)  # a less likely face could not be followed
        found = self.locator.face_finder_.search(rest, min_face, None, min_score)
        sightings = sight_each(self.locator, frame, found, "search")
        return list(islice(sightings, self.locator.max_faces))

    def _match(self, found: list[Sighting], seen: Seen) -> list[Sighting]:
        """Give the faces `found` to the tracks that they fit, in `seen`. Returns the rest."""
        new = {}
        for index, sighting in enumerate(found):
            owner = next((track for track in seen if _overlap(seen[track], sighting)), None)
            if owner is None:
                new[index] = sighting
            elif eyes_seen(sighting) > eyes_seen(seen[owner]):
                seen[owner] = sighting
        limits = {track: MAX_MISMATCH for track in self.tracks if track not in seen}
        limits |= {track: CLOSE_MATCH for track in seen if seen[track].step == "align"}
        pairs = {(one, i): one.mismatch(new[i], self._seconds) for one in limits for i in new}
        for track, index in sorted(pairs, key=pairs.__getitem__):
            if track in limits and index in new and pairs[track, index] < limits[track]:
                seen[track] = new.pop(index)
                del limits[track]
        return list(new.values())

    def _add(self, new: list[Sighting], frame: Image, seen: Seen) -> None:
        """Start a track for each `new` face, as far as the locator's `max_faces` allows."""
        for sighting in new:
            if len(self.tracks) >= (self.locator.max_faces or math.inf):
                sizes = {track: self._size_inside(one) for track, one in seen.items()}
                least = min(self.tracks, key=lambda one: (sizes.get(one, -1), one.motion.size))
                if least in seen and self._size_inside(sighting) < MUCH_LARGER * sizes[least]:
                    continue
                self.tracks.remove(least)
                seen.pop(least, None)
            smooth = OneEuroFilter(self.min_cutoff, self.beta)
            self.tracks.append(Track(next(self._numbers), sighting, frame, self._seconds, smooth))
            seen[self.tracks[-1]] = sighting

    def _size_inside(self, sighting: Sighting) -> float:
        """The size of the part of a face that is inside the frame."""
        return math.sqrt(box_areas(face_box(sighting.face.eyes, self._size)))

    def _renumber_strangers(self, frame: Image, seen: Seen) -> None:
        """End each track that has come to follow somebody else, who gets a new one."""
        for track, sighting in list(seen.items()):
            stranger = track.stranger(self.locator, frame, sighting, self._seconds, self.patience)
            others = (other for other in seen.values() if other is not sighting)
            if stranger and all(_apart(stranger, other) > TOUCHING for other in others):
                self.tracks.remove(track)
                del seen[track]
                self._add([stranger], frame, seen)


def _size(eyes: Floats) -> float:
    return math.dist(*eyes.tolist())


def _apart(a: Sighting, b: Sighting) -> float:
    """The distance between two faces, in the larger one's eye distances."""
    distance = math.dist(face_centre(a.face.eyes), face_centre(b.face.eyes))
    return distance / max(_size(a.face.eyes), _size(b.face.eyes))


def _overlap(a: Sighting, b: Sighting) -> bool:
    """Whether two sightings are too close together to be two faces."""
    return _apart(a, b) < (SAME_FACE if eyes_seen(a) == eyes_seen(b) == 2 else HIDING)
