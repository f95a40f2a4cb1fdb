"""Whether one model is really better than another, or was only lucky with a few images."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from eyelab.arrays import Floats
from eyelab.evaluation import Report

CONFIDENCE = 0.95


@dataclass(frozen=True)
class Comparison:
    """The second model's score minus the first's, with its 95% confidence interval."""

    difference: float
    low: float
    high: float
    measure: str  # what the score is, in words
    count: int  # of the independent units that the interval rests on
    unit: str  # what those are: "people", "photos" or "people and photos"

    def verdict(self, first: str, second: str) -> str:
        """The comparison in words, for models with these names."""
        if self.low > 0 or self.high < 0:
            conclusion = f"So {second} is {'better' if self.low > 0 else 'worse'} than {first}."
        else:
            conclusion = "The interval includes 0, so these images do not show which is better."
        basis = f"paired over {self.count} {self.unit}" if self.count > 1 else "from one photo"
        return (
            f"{self.measure}, {second} minus {first}: {self.difference:+.3f} ({CONFIDENCE:.0%} "
            f"interval {self.low:+.3f} to {self.high:+.3f}, {basis}). {conclusion}"
        )


def compare(first: Report, second: Report) -> Comparison:
    """Compare two models by the reports that `evaluate` gave for the same images.

    Photos of one person tend to succeed or fail together, so the interval counts people. If
    nobody is named, or only one person, it counts photos.
    """
    data = first.data
    if type(first) is not type(second) or not np.array_equal(data.names, second.data.names):
        raise ValueError("two reports can be compared only if they are of the same images")
    people = len(set(data.persons[data.is_named]))
    by_person = people > 1
    _, unit_of = np.unique(data.groups if by_person else data.photos, return_inverse=True)
    count = int(unit_of.max()) + 1
    unit = "photos" if not by_person else "people" if count == people else "people and photos"
    difference = second.score - first.score
    if count < 2:
        return Comparison(difference, -1.0, 1.0, first.measure, count, unit)
    # The jackknife: see how much the difference moves when each unit in turn is left out.
    differences = _scores_without_each(second, unit_of) - _scores_without_each(first, unit_of)
    variance = (count - 1) * differences.var()
    # Six images on which both models agree do not prove them equal. So add the variance of two
    # more images, of which each model wins one.
    variance += 2 / (len(data) + 2) ** 2
    # Student's t, and not 1.96, since a few units give only a rough variance.
    half_width = float(stdtrit(count - 1, (1 + CONFIDENCE) / 2) * np.sqrt(variance))
    low, high = max(difference - half_width, -1.0), min(difference + half_width, 1.0)
    return Comparison(difference, low, high, first.measure, count, unit)


def _scores_without_each(report: Report, unit_of: np.ndarray) -> Floats:
    """The report's score with each unit left out in turn. `unit_of` gives each image's unit."""
    numerator, denominator = (np.bincount(unit_of, weights) for weights in report.score_terms())
    numerator, denominator = numerator.sum() - numerator, denominator.sum() - denominator
    return np.divide(numerator, denominator, out=np.ones(len(numerator)), where=denominator > 0)
