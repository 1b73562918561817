"""The result of classifying one shape."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from shapescope.core.utils.array_types import Array

RANKING_LENGTH = 5
UNKNOWN_CAPTION = "unknown"
KNOWN_ODDS_EXPONENT = 4  # the odds against a shape being of any class are this power of its strangeness


@dataclass(frozen=True, eq=False)
class Prediction:
    """The class scores of one shape, and the label that follows from them."""

    classes: Sequence[str]
    scores: Array  # (class_count,), summing to 1: they assume that the shape belongs to a class
    method: str
    strangeness: float  # above 1 the shape is unlike every training sample
    label_index: int | None  # into `classes`; None for an unknown shape
    notice: str = ""  # for the user: what was assumed about the shape's size, or why it is not comparable

    @classmethod
    def create_empty(cls) -> Prediction:
        """Create the prediction of a model without classes."""
        return cls((), np.zeros(0), "", math.inf, None)

    @property
    def label(self) -> str | None:
        """The predicted class, or None for an unknown shape."""
        return None if self.label_index is None else self.classes[self.label_index]

    @property
    def caption(self) -> str:
        """The text to display: the label, or "unknown"."""
        return UNKNOWN_CAPTION if self.label is None else self.label

    @property
    def known_probability(self) -> float:
        """The probability that the shape belongs to one of `classes`. It is 0.5 at a strangeness of 1."""
        return 1 / (1 + self.strangeness**KNOWN_ODDS_EXPONENT)

    @property
    def confidence(self) -> float:
        """The probability of the top class, which allows for the shape being of none."""
        return float(self.scores.max(initial=0)) * self.known_probability

    @cached_property
    def ranking(self) -> list[tuple[str, float]]:
        """The five most probable classes and their probabilities, in descending order."""
        order = np.argsort(-self.scores, kind="stable")[:RANKING_LENGTH].tolist()
        return [(self.classes[index], float(self.scores[index]) * self.known_probability) for index in order]

    def __repr__(self) -> str:
        return f"Prediction(label={self.label!r}, confidence={self.confidence:.3f}, method={self.method!r})"
