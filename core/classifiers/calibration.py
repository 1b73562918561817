"""Temperature scaling of a classifier's evidence, and the threshold above which a shape is unknown."""

import math
from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np
import scipy

from shapescope.core.utils.array_types import Array, Mask
from shapescope.core.utils.jit import kernel

FOLD_COUNT = 4
SUFFICIENT_HELD_OUT_COUNT = 150  # samples, after which no further fold is held out
THRESHOLD_Z_SCORE = 1.3  # keeps about 92% of a model's correct predictions
PRIOR_LOG_STD = 0.7  # of the natural logarithm of strangeness
PRIOR_SAMPLE_COUNT = 6  # the weight of `PRIOR_LOG_STD` against held-out samples
MAX_LOG_TEMPERATURE_CHANGE = 3.0  # the natural logarithm of a factor on the default


class Calibration(NamedTuple):
    """The constants that convert evidence to scores and novelty to strangeness."""

    inverse_temperature: float
    unknown_threshold: float = 0.0  # 0 if none was fitted

    @classmethod
    def from_array(cls, array: Array) -> Self:
        """Read the (2,) array of a model file."""
        inverse_temperature, unknown_threshold = array.tolist()
        return cls(float(inverse_temperature), float(unknown_threshold))

    def to_array(self) -> Array:
        """Return the (2,) array of a model file."""
        return np.array((self.inverse_temperature, self.unknown_threshold))


@kernel
def compute_softmax(evidence: Array, inverse_temperature: float) -> Array:
    """Convert (sample_count, class_count) evidence to scores that sum to 1 in each row.

    Every prediction calls this, and SciPy's version has several times the overhead.
    """
    scores = np.empty(evidence.shape)
    for row in range(len(evidence)):
        max_logit = -math.inf
        for value in evidence[row]:
            max_logit = max(max_logit, inverse_temperature * value)
        total = 0.0
        for label in range(evidence.shape[1]):
            scores[row, label] = math.exp(inverse_temperature * evidence[row, label] - max_logit)
            total += scores[row, label]
        for label in range(evidence.shape[1]):
            scores[row, label] /= total
    return scores


def iterate_calibration_folds(labels: Array, groups: Array) -> Iterator[Mask]:
    """Yield the samples to hold out, one fold at a time, until there are enough.

    A fold has every fourth group of each class. A class with a single group is never held out.

    Parameters
    ----------
    labels, groups : ndarray of shape (sample_count,), int

    Yields
    ------
    ndarray of shape (sample_count,), bool
    """
    folds = np.full(len(labels), -1)
    for label in np.unique(labels):
        _, group_ranks = np.unique(groups[labels == label], return_inverse=True)
        if group_ranks.any():
            folds[labels == label] = (group_ranks - 1) % FOLD_COUNT
    for fold in np.unique(folds[folds >= 0]):
        held_out_count = np.count_nonzero((folds >= 0) & (folds < fold))
        if held_out_count < SUFFICIENT_HELD_OUT_COUNT:
            yield folds == fold


def fit_unknown_threshold(novelties: Array) -> float:
    """Return the novelty that few known shapes exceed.

    Parameters
    ----------
    novelties : ndarray of shape (sample_count,)
        Positive values of correctly classified held-out samples, which are about log-normal.
    """
    logs = np.log(novelties)
    sum_of_squares = len(logs) * logs.var() + PRIOR_SAMPLE_COUNT * PRIOR_LOG_STD**2
    variance = sum_of_squares / (len(logs) + PRIOR_SAMPLE_COUNT)
    return math.exp(logs.mean() + THRESHOLD_Z_SCORE * math.sqrt(variance))


def fit_inverse_temperature(evidence: Array, labels: Array, default: float) -> float:
    """Return the factor on held-out evidence that minimises the cross-entropy of its softmax.

    The targets are smoothed by about one wrong sample in total, or ten correct predictions out of ten
    would give scores of 1.

    Parameters
    ----------
    evidence : ndarray of shape (sample_count, class_count)
    labels : ndarray of shape (sample_count,), int
    default : float
        The centre of the search interval.
    """
    sample_count, class_count = evidence.shape
    smoothing = 1 / (sample_count + 2)
    targets = np.full((sample_count, class_count), smoothing / class_count)
    targets[np.arange(sample_count), labels] += 1 - smoothing

    def compute_cross_entropy(log_factor: float) -> float:
        scores = compute_softmax(evidence, default * math.exp(log_factor))
        return -np.sum(targets * np.log(scores + 1e-300))

    bounds = (-MAX_LOG_TEMPERATURE_CHANGE, MAX_LOG_TEMPERATURE_CHANGE)
    optimum = scipy.optimize.minimize_scalar(compute_cross_entropy, bounds=bounds, method="bounded")
    return float(default * np.exp(optimum.x))
