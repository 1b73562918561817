"""A logistic model of whether a classifier's top class is right, for classifiers trained with negatives."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from shapescope.core.classifiers.prediction import KNOWN_ODDS_EXPONENT
from shapescope.core.utils.array_types import Array
from shapescope.core.utils.jit import kernel

CUE_COUNT = 5
MAX_LOG_ODDS = 50.0


@dataclass(frozen=True, eq=False)
class Verifier:
    """The log-odds that a shape belongs to its top class, as a linear function of `compute_cues`."""

    weights: Array  # (CUE_COUNT,)
    biases: Array  # (class_count,), by the top class

    @classmethod
    def from_array(cls, array: Array) -> Self:
        """Read the (CUE_COUNT + class_count,) array of a model file."""
        return cls(array[:CUE_COUNT], array[CUE_COUNT:])

    def to_array(self) -> Array:
        """Return the (CUE_COUNT + class_count,) array of a model file."""
        return np.concatenate((self.weights, self.biases))

    def compute_strangeness(self, cues: Array, label: int) -> float:
        """Return the strangeness of a shape whose top class is `label`. It is 1 at even odds."""
        log_odds = float(cues @ self.weights + self.biases[label])
        return math.exp(-max(log_odds, -MAX_LOG_ODDS) / KNOWN_ODDS_EXPONENT)


@kernel
def compute_cues(
    evidence: Array, class_count: int, label: int, class_distance: float, negative_distance: float
) -> Array:
    """Return the (CUE_COUNT,) inputs of a `Verifier`.

    Parameters
    ----------
    evidence : ndarray of shape (class_count + background_count,)
        For the model's classes, and then for the background classes, which are clusters of negatives.
    class_count : int
    label : int
        The class to verify.
    class_distance, negative_distance : float
        In descriptor space, to the nearest exemplar of that class and to the nearest negative.
    """
    if not 0 <= label < class_count < len(evidence):
        raise ValueError("evidence has no background class, or label is out of range")
    rival_evidence = evidence.min()
    for other in range(class_count):
        if other != label:
            rival_evidence = max(rival_evidence, evidence[other])
    cues = np.empty(CUE_COUNT)
    cues[0] = evidence[label]
    cues[1] = rival_evidence
    cues[2] = evidence[class_count:].max()
    cues[3] = math.log(class_distance)
    cues[4] = math.log(negative_distance)
    return cues
