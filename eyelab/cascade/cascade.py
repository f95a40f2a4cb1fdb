"""A cascade: boosted stages in a row, each of which throws out most of the windows left."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from eyelab.arrays import Bools, Floats, Image, Ints
from eyelab.cascade.haar import check_features, pixel_weights, stack_features
from eyelab.cascade.scan import BINS, Corners, scan
from eyelab.cascade.windows import Windows, sample_windows
from eyelab.options import check_range
from eyelab.storage import Arrays, component, nest, numbered

CHUNK = 8192  # samples prepared at a time, which keeps memory flat
MIN_WINDOWS_FOR_16_BITS = 2000  # with fewer, copying the integral image costs more than it saves
MAX_WINDOW = 128  # pixels; the sum of a larger window's squares would overflow int32


@dataclass(frozen=True, eq=False, repr=False)
class Stage:
    """Weak learners whose votes are added to a window's score, and the score needed to go on."""

    features: Ints  # (learners, corners, 3)
    binning: Floats  # (learners, 2): low and gain
    votes: Floats  # (learners, BINS)
    threshold: float
    # Measured in training, on the samples that reached this stage:
    detection_rate: float = np.nan
    false_alarm_rate: float = np.nan
    seconds: float = np.nan
    # Our addition. If false, each window starts this stage at 0, as in Viola and Jones's cascade.
    carry_scores: bool = True

    def __len__(self) -> int:
        return len(self.features)

    def __repr__(self) -> str:
        return (
            f"Stage({len(self)} features, detection {self.detection_rate:.3f}, "
            f"false alarms {self.false_alarm_rate:.3f})"
        )


class Cascade:
    """Boosted stages in a row. It accepts a window of `size` pixels a side that passes them all.

    With no stages, it accepts every window that is not blank. `ending` says why training stopped.
    """

    def __init__(self, size: int, stages: Sequence[Stage] = (), ending: str = "") -> None:
        check_range("the window's size", size, 1, MAX_WINDOW, whole=True)
        self.size, self.stages = size, tuple(stages)
        self.ending = ending
        for stage in self.stages:
            check_features(stage.features, size)
            if stage.binning.shape != (len(stage), 2) or stage.votes.shape != (len(stage), BINS):
                raise ValueError("a stage's features, bins and votes differ in number")
            total = stage.binning.sum() + stage.votes.sum()
            if not np.isfinite(total) or np.isnan(stage.threshold):
                raise ValueError("a stage holds NaN or infinity")
        self._features = stack_features([feature for s in stages for feature in s.features])
        self._arrays = (
            Corners(self._features),
            np.concatenate([np.empty((0, 2)), *(s.binning for s in stages)], dtype=np.float32),
            np.concatenate([np.empty((0, BINS)), *(s.votes for s in stages)], dtype=np.float32),
            np.cumsum([len(stage) for stage in stages], dtype=np.int64),
            np.array([stage.threshold for stage in stages], np.float32),
            np.array([stage.carry_scores for stage in stages], bool),
        )

    @property
    def feature_count(self) -> int:
        """The number of features in all the stages."""
        return sum(len(stage) for stage in self.stages)

    @cached_property
    def fits_16_bits(self) -> bool:
        """Whether no response can pass 2**15. Sums that wrap around at 16 bits are then exact."""
        pictures = (pixel_weights(feature, self.size) for feature in self._features)
        return all(255 * max(p[p > 0].sum(), -p[p < 0].sum()) < 2**15 for p in pictures)

    def head(self, count: int) -> "Cascade":
        """The cascade of only the first `count` stages."""
        return Cascade(self.size, self.stages[:count])

    def scan(self, windows: Windows) -> tuple[Ints, Floats]:
        """The numbers of the windows that pass every stage, and their scores."""
        if windows.size != self.size:
            raise ValueError(f"the cascade is for windows of {self.size}, not {windows.size}")
        if len(windows.integral) > MIN_WINDOWS_FOR_16_BITS and self.fits_16_bits:
            windows = windows._replace(integral=windows.integral.astype(np.int16))
        return scan(windows, *self._arrays)

    def score(self, samples: Image) -> Floats:
        """The score of each of `samples` (n, size, size), or -inf where a stage rejects it."""
        scores = np.full(len(samples), -np.inf)
        for start in range(0, len(samples), CHUNK):
            numbers, passed = self.scan(sample_windows(samples[start : start + CHUNK]))
            scores[start + numbers] = passed
        return scores

    def accepts(self, samples: Image) -> Bools:
        """Whether each of `samples` (n, size, size) passes every stage."""
        return self.score(samples) > -np.inf

    def to_arrays(self) -> Arrays:
        """The cascade as named arrays, for a model file."""
        arrays: dict[str, np.ndarray] = {
            "size": np.array(self.size),
            "ending": np.array(self.ending),
        }
        for number, stage in enumerate(self.stages):
            fields = {key: np.asarray(value) for key, value in vars(stage).items()}
            del fields["seconds"]  # without its timing, one seed gives one file
            arrays |= nest(f"stages/{number}", fields)
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Cascade":
        """The reverse of `to_arrays`."""
        stages = [
            Stage(
                fields["features"].astype(np.int32),
                fields["binning"],
                fields["votes"],
                float(fields["threshold"]),
                float(fields["detection_rate"]),
                float(fields["false_alarm_rate"]),
                carry_scores=bool(fields.get("carry_scores", True)),  # older files all carry
            )
            for fields in numbered(component("stages", arrays))
        ]
        return cls(int(arrays["size"]), stages, str(arrays["ending"]))

    def __repr__(self) -> str:
        return f"Cascade({len(self.stages)} stages, {self.feature_count} features)"
