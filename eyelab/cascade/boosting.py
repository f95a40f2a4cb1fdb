"""AdaBoost over binned features of any kind, with stumps or look-up tables as weak learners.

A feature reaches this file only as its *levels*: the bin that each sample's value falls in.
A weak learner is then a table of one vote per bin, positive for "yes".
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from eyelab.arrays import Bools, Floats, Ints
from eyelab.compiled import kernel

# Histograms (features, 2, bins) in, each feature's best votes (features, bins) out.
Learner = Callable[[Floats], Floats]
# Levels (features, samples) in, each feature's loss under the present weights out.
LossOf = Callable[[Ints], Floats]
# Finds a feature of low loss, and returns it with its levels (samples,).
Search = Callable[[LossOf], tuple[Any, Ints]]

SMOOTHING = 1e-3  # the weight that an empty bin is taken to hold, which keeps its vote finite


class Round(NamedTuple):
    """What one round of boosting chose, and the samples' state after it."""

    feature: Any
    votes: Floats  # for each bin
    scores: Floats  # each sample's votes so far, summed
    weights: Floats  # for the next round


@kernel
def weighted_histograms(levels: Ints, labels: Bools, weights: Floats, bins: int) -> Floats:
    """The weight of the negatives [f, 0] and of the positives [f, 1] in each bin of feature f."""
    if not levels.shape[1] == len(labels) == len(weights):
        raise ValueError("each sample needs a level, a label and a weight")
    histograms = np.zeros((len(levels), 2, bins))
    for feature in range(len(levels)):
        for sample in range(len(labels)):
            level = np.uint64(levels[feature, sample])
            if level >= bins:
                raise ValueError("a level lies outside the bins")
            histograms[feature, np.uint8(labels[sample]), level] += weights[sample]
    return histograms


def stump(histograms: Floats) -> Floats:
    """Discrete AdaBoost: vote -alpha up to the best split and +alpha above it, or the reverse."""
    below = histograms.cumsum(axis=2)
    # Saying "yes" above a split is wrong on the positives below it and the negatives above it.
    errors = below[:, 1] + below[:, 0, -1:] - below[:, 0]
    # An error over 1/2 gives a negative alpha, which is the same stump turned round.
    split = np.abs(errors - 0.5).argmax(axis=1, keepdims=True)
    error = np.take_along_axis(errors, split, axis=1).clip(1e-10, 1 - 1e-10)
    alpha = 0.5 * np.log((1 - error) / error)
    return np.where(np.arange(histograms.shape[2]) > split, alpha, -alpha)


def lookup_table(histograms: Floats) -> Floats:
    """Real AdaBoost: each bin votes 1/2 log(W+ / W-), from the weight of each class in it."""
    return 0.5 * np.log((histograms[:, 1] + SMOOTHING) / (histograms[:, 0] + SMOOTHING))


LEARNERS: dict[str, Learner] = {"stump": stump, "lookup_table": lookup_table}


def exponential_loss(histograms: Floats, votes: Floats) -> Floats:
    """Z = sum_i w_i exp(-y_i h(x_i)), the total weight that each feature's `votes` would leave."""
    return (histograms[:, 0] * np.exp(votes) + histograms[:, 1] * np.exp(-votes)).sum(axis=1)


def reweight(weights: Floats, labels: Bools, votes: Floats) -> Floats:
    """w <- w exp(-y h(x)) / Z: a sample gains weight when the vote on it was wrong."""
    weights = weights * np.exp(np.where(labels, -votes, votes))
    return weights / weights.sum()


def best_of(levels: Ints) -> Search:
    """The search that tries every row of `levels` (features, samples), and names one by number."""

    def search(loss_of: LossOf) -> tuple[int, Ints]:
        best = int(loss_of(levels).argmin())
        return best, levels[best]

    return search


def adaboost(
    search: Search,
    labels: Bools,
    bins: int,
    learner: Learner = lookup_table,
    weights: Floats | None = None,
) -> Iterator[Round]:
    """Rounds of boosting, for as long as the caller wants more. Weights start equal by default."""
    labels = np.asarray(labels) > 0
    current = np.full(len(labels), 1 / len(labels)) if weights is None else weights / weights.sum()
    scores = np.zeros(len(labels))

    def loss_of(levels: Ints) -> Floats:
        histograms = weighted_histograms(levels, labels, current, bins)
        return exponential_loss(histograms, learner(histograms))

    while True:
        feature, levels = search(loss_of)
        votes = learner(weighted_histograms(levels[None], labels, current, bins))[0]
        scores = scores + votes[levels]
        current = reweight(current, labels, votes[levels])
        yield Round(feature, votes, scores, current)
