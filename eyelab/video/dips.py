"""Quick dips in one person's openness: the blinks that never look quite closed.

A partial blink, or one that a slow camera smears, may lower openness only from 0.999 to 0.8. In
log-odds that is a deep dip. So we measure it there, against the same eyes a moment earlier.
"""

from collections import deque
from statistics import median
from typing import NamedTuple

DEPTH = 3.0  # in log-odds: the least fall of a dip, as the mean of both eyes
FRACTION = 0.5  # of the level: very clear eyes waver by more, so their dip must be deeper
EACH_EYE = 0.3  # of that mean, by which each eye must fall. Otherwise it is a wink, or a shadow
RECOVERY = 0.6  # of the deepest fall: a rise of this much ends the dip, and so does one of DEPTH
MEMORY = 0.27  # seconds before a dip, whose median is the level. A blink is sudden
LONGEST_DIP = 0.4  # seconds. Lids that stay lower for longer are a look downwards, or a smile


class Dip(NamedTuple):
    """A dip that has begun."""

    start: float
    level: float
    deepest: float


class DipFinder:
    """Finds the dips of one face, a frame at a time. One eye alone wavers too much for this."""

    def __init__(self, depth: float = DEPTH) -> None:
        self.depth = depth
        self._dip: Dip | None = None
        self._recent: deque[tuple[float, float, float]] = deque()

    def update(self, seconds: float, left: float, right: float) -> float | None:
        """Take in each eye's log-odds of being open. If a dip ends now, returns its start."""
        while self._recent and seconds - self._recent[0][0] > MEMORY:
            self._recent.popleft()
        dip, self._dip, ended = self._dip, None, None
        if dip is None or seconds - dip.start > LONGEST_DIP:
            self._dip = self._begin(seconds, left, right)
        elif self._has_risen(dip, fall := dip.level - (left + right) / 2):
            ended = dip.start
            self._recent.clear()  # or this dip would lower the level, and hide a second blink
        else:
            self._dip = dip._replace(deepest=max(dip.deepest, fall))
        self._recent.append((seconds, left, right))
        return ended

    def _has_risen(self, dip: Dip, fall: float) -> bool:
        """Lids need not return to their level, since people often blink as they look down."""
        return dip.deepest - fall > min(RECOVERY * dip.deepest, self.depth)

    def _begin(self, seconds: float, left: float, right: float) -> Dip | None:
        """A new dip, if both eyes have fallen far enough below their level."""
        if len(self._recent) < 2:
            return None
        _, left_level, right_level = map(median, zip(*self._recent, strict=True))
        level = (left_level + right_level) / 2
        fall = level - (left + right) / 2
        is_shared = min(left_level - left, right_level - right) > EACH_EYE * fall
        is_deep = fall > max(self.depth, FRACTION * level)
        return Dip(seconds, level, fall) if is_deep and is_shared else None
