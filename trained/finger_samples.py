"""Training samples for the `fingers` model: photographed hands, and generated ones in every combination."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import cycle, islice, product
from pathlib import Path

import numpy as np

from shapescope.core.data.samples import Sample
from shapescope.core.geometry.outline import trace_shapes
from shapescope.core.geometry.shape import Shape
from shapescope.trained.generated_hands import generate_samples
from shapescope.trained.hand_poses import render_arm
from shapescope.trained.hand_samples import get_group_name

FINGER_COUNT = 5
# In the signs from 6 to 9, the thumb touches one finger.
COUNTS_BY_SIGN = {str(sign): str(sign if sign <= FINGER_COUNT else 3) for sign in range(10)}
GENERATED_PER_CLASS = 750
MEAN_OUTLINE_SIGNS = ("1", "2", "6", "4", "5")
FIST_SEED = 18  # of a fist that shows its knuckles and thumb; a mean of fists is a plain oval
FIST_WRIST_LENGTH = 16  # pixels
# A combination has a digit for each finger from the thumb, which is 1 if it is raised.
COMBINATIONS = ["".join(digits) for digits in product("01", repeat=FINGER_COUNT)]
# How often people show a combination, relative to those that are not listed.
COMBINATION_WEIGHTS = {
    "10000": 4,
    "01000": 8,
    "01100": 8,
    "11000": 4,
    "10001": 2,
    "01001": 2,
    "11100": 4,
    "01110": 3,
    "00111": 3,
    "11001": 2,
    "01111": 8,
}


def build_training_samples(
    photographed_samples: Sequence[Sample],
    paths: Sequence[Path],
    generated_per_class: int = GENERATED_PER_CLASS,
) -> list[Sample]:
    """Return the photographed sign-language digits, labelled with their counts, and then generated hands."""
    samples = [
        replace(sample, label=COUNTS_BY_SIGN[sample.label], group=get_group_name(path))
        for sample, path in zip(photographed_samples, paths, strict=True)
    ]
    rng = np.random.default_rng(0)
    for count in range(FINGER_COUNT + 1):
        samples += generate_samples(str(count), islice(_cycle_combinations(count), generated_per_class), rng)
    return samples


def generate_mean_outline_shapes(photographed_samples: Sequence[Sample]) -> Iterator[tuple[str, Shape]]:
    """Yield candidates for each count's mean outline: upright hands that show it in one common way."""
    for sample in photographed_samples:
        if sample.label in MEAN_OUTLINE_SIGNS:
            yield COUNTS_BY_SIGN[sample.label], sample.decode_shape()
    mask, wrist_row = render_arm([False] * FINGER_COUNT, np.random.default_rng(FIST_SEED))
    yield "0", trace_shapes(mask[: wrist_row + FIST_WRIST_LENGTH])[0]


def _cycle_combinations(count: int) -> Iterator[str]:
    """Repeat the combinations of `count` raised fingers indefinitely, each as often as its weight."""
    combinations = [combination for combination in COMBINATIONS if combination.count("1") == count]
    return cycle(name for name in combinations for _ in range(COMBINATION_WEIGHTS.get(name, 1)))
