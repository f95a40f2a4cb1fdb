"""`EyeTracker`: follow the known faces, search for others now and then, and number them."""

import math
import time
from itertools import count, islice

from numpy.typing import ArrayLike

from eyelab.arrays import Image
from eyelab.cascade.additions.face_finder import face_box, size_inside
from eyelab.cascade.locator import EyeLocator
from eyelab.geometry import FACE_SIZE
from eyelab.images import as_grey, image_size
from eyelab.options import check_range
from eyelab.video.face import TrackedFace
from eyelab.video.following import Follower
from eyelab.video.matching import Seen, distance, match, separate
from eyelab.video.smoothing import BETA, MIN_CUTOFF, OneEuroFilter
from eyelab.video.track import Sighting, Track

LARGE_FACE = 1 / 8  # of the frame's short side
FULL_SEARCH_EVERY = 10  # times `search_every`: smaller faces take most of a search's time
MUCH_LARGER = 1.3  # than a known face, for a new one to take its place under `max_faces`
TOUCHING = 2.2  # eye distances within which one head may cover a part of another
ROUNDING = 0.002  # seconds by which a file's time stamps may be off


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
        self.tracks: list[Track] = []  # with those lost less than `patience` ago
        self._seconds = self._searched_at = self._fully_searched_at = -math.inf
        self._size = (0, 0)

    def update(self, frame: ArrayLike, seconds: float | None = None) -> list[TrackedFace]:
        """The faces in the next frame, largest first: as from `locate`, but each with its `track`.

        `seconds` is the frame's time. The default is now, which suits a camera but not a file.
        An earlier time than the last, or a frame of another size, starts a new clip.
        """
        self.locator.check_prediction_ranges()  # they can be changed between frames
        frame, seconds = as_grey(frame), time.perf_counter() if seconds is None else float(seconds)
        if not math.isfinite(seconds):
            raise ValueError(f"seconds must be the frame's time, not {seconds}")
        if seconds < self._seconds or image_size(frame) != self._size:
            self.reset()
        self._seconds, self._size = seconds, image_size(frame)
        self.tracks = [one for one in self.tracks if not (one.is_lost and self._is_overdue(one))]

        follower = Follower(self.locator, frame, seconds)
        seen = {track: sighting for track in self.tracks if (sighting := follower.follow(track))}
        separate(seen, seconds)
        if found := self._search(follower, seen):
            for sighting in match(found, self.tracks, seen, seconds):
                self._start_track(sighting, frame, seen)
        self._renumber_strangers(follower, seen)
        for track in self.tracks:
            track.is_lost = track not in seen
        faces = [track.update(sighting, seconds, self._size) for track, sighting in seen.items()]
        return sorted(faces, key=lambda face: -face.area)

    def _is_overdue(self, track: Track) -> bool:
        return self._seconds - track.motion.seconds > self.patience

    def _search(self, follower: Follower, seen: Seen) -> list[Sighting]:
        """The faces that a search finds, if one is due. While a face is missing, it always is."""
        now, min_face, large = self._seconds, self.locator.min_face, LARGE_FACE * min(self._size)
        missing = [track for track in self.tracks if track.is_certain and track not in seen]
        if seen and not missing and now - self._searched_at < self.search_every - ROUNDING:
            return []
        self._searched_at = now
        if now - self._fully_searched_at >= FULL_SEARCH_EVERY * self.search_every - ROUNDING:
            self._fully_searched_at = now
        elif min_face is None and all(FACE_SIZE * one.clear.size >= large for one in missing):
            min_face = large
        # Painting over the known faces saves verifying them, and locating their eyes again.
        rest = follower.frame.copy()
        for sighting in seen.values():
            if sighting.step != "align":
                x0, y0, x1, y1 = face_box(sighting.face.eyes, self._size).tolist()
                box = rest[y0:y1, x0:x1]
                box[:] = box.sum() // max(box.size, 1)  # its mean, which adds no contrast
        min_score = max(self.locator.min_score, 0.5)  # a less likely face could not be followed
        found = self.locator.face_finder_.search(rest, min_face, None, min_score)
        return list(islice(follower.sightings(found, "search"), self.locator.max_faces))

    def _start_track(self, sighting: Sighting, frame: Image, seen: Seen) -> None:
        """Under `max_faces`, the new track must take the place of a lost or much smaller one."""
        if len(self.tracks) >= (self.locator.max_faces or math.inf):
            sizes = {track: size_inside(one.face.eyes, self._size) for track, one in seen.items()}
            least = min(self.tracks, key=lambda one: (sizes.get(one, -1), one.motion.size))
            size = size_inside(sighting.face.eyes, self._size)
            if least in seen and size < MUCH_LARGER * sizes[least]:
                return
            self._end_track(least, seen)
        smooth = OneEuroFilter(self.min_cutoff, self.beta)
        self.tracks.append(Track(next(self._numbers), sighting, frame, self._seconds, smooth))
        seen[self.tracks[-1]] = sighting

    def _end_track(self, track: Track, seen: Seen) -> None:
        self.tracks.remove(track)
        seen.pop(track, None)

    def _renumber_strangers(self, follower: Follower, seen: Seen) -> None:
        """End each track that has come to follow somebody else, who gets a new one."""
        for track, sighting in list(seen.items()):
            stranger = follower.stranger(track, sighting, self._is_overdue(track))
            others = (other for other in seen.values() if other is not sighting)
            if stranger and all(distance(stranger, other) > TOUCHING for other in others):
                self._end_track(track, seen)
                self._start_track(stranger, follower.frame, seen)
