"""AdaBoost over binned features of any kind, with stumps or look-up tables as weak learners.

A feature reaches this file only as its *levels*: the bin that each sample's value falls in.
A weak learner is then a table of one vote per bin, positive for "yes".
"""

from collections.abc import Callable, Iterator
from functools import partial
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
    """Discrete AdaBoost: vote -alpha up to the best split and +alpha above it, or the reverse.

    It turns `weighted_histograms` (features, 2, bins), in which each feature's weights add up to 1,
    into votes (features, bins). alpha = 1/2 log((1 - e) / e), where e is the weighted error.
    """
    below = histograms.cumsum(axis=2)
    # Saying "yes" above a split is wrong on the positives below it and the negatives above it.
    errors = below[:, 1] + below[:, 0, -1:] - below[:, 0]
    # An error over 1/2 gives a negative alpha, which is the same stump turned round.
    split = np.abs(errors - 0.5).argmax(axis=1, keepdims=True)
    error = np.take_along_axis(errors, split, axis=1).clip(1e-10, 1 - 1e-10)
    alpha = 0.5 * np.log((1 - error) / error)
    return np.where(np.arange(histograms.shape[2]) > split, alpha, -alpha)


def lookup_table(histograms: Floats) -> Floats:
    """Real AdaBoost: each bin votes 1/2 log(W+ / W-), from the weight of each class in it.

    It turns `weighted_histograms` (features, 2, bins) into votes (features, bins).
    """
    return 0.5 * np.log((histograms[:, 1] + SMOOTHING) / (histograms[:, 0] + SMOOTHING))


LEARNERS: dict[str, Learner] = {"stump": stump, "lookup_table": lookup_table}


def exponential_loss(histograms: Floats, votes: Floats) -> Floats:
    """Z = sum_i w_i exp(-y_i h(x_i)), the total weight that each feature's `votes` would leave."""
    return (histograms[:, 0] * np.exp(votes) + histograms[:, 1] * np.exp(-votes)).sum(axis=1)


def reweight(weights: Floats, labels: Bools, votes: Floats) -> Floats:
    """The samples' weights after a round of AdaBoost: w <- w exp(-y h(x)) / Z. They add up to 1.

    `labels` is True for a positive, and `votes` holds h(x) times alpha. A sample gains weight if
    the vote on it was wrong.
    """
    weights = weights * np.exp(np.where(labels, -votes, votes))
    return weights / weights.sum()


def best_of(levels: Ints) -> Search:
    """A search for `adaboost` that tries every feature in every round, and names it by its row.

    `levels` (features, samples) holds the bin that each sample falls in, counted from 0.
    """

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
    """Rounds of boosting, for as long as the caller wants more (Freund and Schapire).

    The numbered comments in the code are the steps of lesson 6.

    Parameters
    ----------
    search : callable
        Finds a good feature in each round: `best_of(levels)`, or a `FeatureSearch`.
    labels : array of shape (samples,)
        True or +1 for a positive, and False or -1 for a negative.
    bins : int
        The number of bins that a feature's values are sorted into.
    learner : callable
        The kind of weak learner: `stump`, `lookup_table` or a function like them.
    weights : array of shape (samples,), optional
        How much each sample counts at the start. By default all count the same.

    Yields
    ------
    Round
        The chosen feature and its votes, and the samples' scores and weights after it.

    Examples
    --------
    >>> search, labels = best_of(np.array([[0, 1, 2, 3, 4]])), np.array([-1, -1, 1, 1, -1])
    >>> next(adaboost(search, labels, bins=5, learner=stump)).weights.round(3).tolist()
    [0.125, 0.125, 0.125, 0.125, 0.5]
    """
    labels = np.asarray(labels) > 0
    weights = np.full(len(labels), 1 / len(labels)) if weights is None else weights / weights.sum()
    scores = np.zeros(len(labels))
    while True:
        # 1. Find the weak learner h_t that does best under the present weights.
        feature, levels = search(partial(_losses, labels, weights, bins, learner))
        # 2. Set its vote in each bin. A stump's is alpha_t h_t.
        votes = learner(weighted_histograms(levels[None], labels, weights, bins))[0]
        # 3. Reweight: w <- w exp(-y alpha_t h_t(x)) / Z_t
        weights = reweight(weights, labels, votes[levels])
        # 4. Add the vote to each sample's score: H(x) = sum_t alpha_t h_t(x)
        scores = scores + votes[levels]
        yield Round(feature, votes, scores, weights)


def _losses(labels: Bools, weights: Floats, bins: int, learner: Learner, levels: Ints) -> Floats:
    """Each feature's Z. Among stumps, the least Z goes with the least weighted error."""
    histograms = weighted_histograms(levels, labels, weights, bins)
    return exponential_loss(histograms, learner(histograms))
