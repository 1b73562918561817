"""Training samples for the `hands` model: photographs with and without forearms, and generated hands."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from shapescope.core.data.samples import Sample
from shapescope.core.detection.detector import find_shapes
from shapescope.core.geometry.outline import trace_shapes
from shapescope.core.geometry.shape import Shape
from shapescope.core.model.model import HAND_CLASS
from shapescope.core.settings import Settings
from shapescope.core.utils.array_types import Mask
from shapescope.trained.figure_samples import GENERATORS, make_random_figure
from shapescope.trained.generated_hands import generate_samples
from shapescope.trained.negative_samples import NegativeCounts, build_negative_samples
from shapescope.trained.partition import NEGATIVE_LABEL, Part, PartitionedSamples, get_cyclic_part

SETTINGS = Settings(only_hands=True)  # also of `fingers`
# The raised fingers from the thumb. The sign 0 is a ring, which the generator cannot pose.
COMBINATIONS_BY_SIGN = {
    "1": "01000",
    "2": "01100",
    "3": "11100",
    "4": "01111",
    "5": "11111",
    "6": "01110",
    "7": "01101",
    "8": "01011",
    "9": "00111",
}
GENERATED_PER_CLASS = 120
HAND_HEIGHT = 200  # pixels, after enlargement
PHOTOGRAPHS_PER_PERSON = 10
PEOPLE_PER_GROUP = 5  # in one cross-validation group
FIRST_TEST_PHOTOGRAPH = 5000  # the number in a file name
CALIBRATION_GROUP_PERIOD = 6
NEGATIVE_COUNTS = NegativeCounts(drawings_per_class=9, polygons_per_category=25, random_shapes=1200)
NEGATIVES_PER_FIGURE = 16


class _EnlargedHand(NamedTuple):
    mask: Mask
    palm_radius: float  # of the largest inscribed disc, in pixels


def parse_photograph_number(path: Path) -> int:
    """Parse the first number in the file name. One person's photographs have nearby numbers."""
    return int(re.findall(r"\d+", path.stem)[0])


def get_group_name(path: Path) -> str:
    """Return the cross-validation group of a photograph, which a few people share."""
    return f"people {parse_photograph_number(path) // (PEOPLE_PER_GROUP * PHOTOGRAPHS_PER_PERSON):03}"


def partition_samples(samples: Iterable[Sample]) -> PartitionedSamples:
    """Divide samples by their groups. The people from `FIRST_TEST_PHOTOGRAPH` on are the test."""
    partitioned = []
    for sample in samples:
        group_number = int(sample.group.split()[-1])
        part = Part.TRAINING if group_number % CALIBRATION_GROUP_PERIOD else Part.CALIBRATION
        if group_number * PEOPLE_PER_GROUP * PHOTOGRAPHS_PER_PERSON >= FIRST_TEST_PHOTOGRAPH:
            part = Part.TEST
        partitioned.append((sample, part))
    return partitioned


@cache
def build_negatives(data_directory: Path) -> PartitionedSamples:
    """Return other things and generated figures, cut wherever detection would take them to have a wrist."""
    negatives = build_negative_samples(data_directory, NEGATIVE_COUNTS, excluded_classes={HAND_CLASS})
    rng = np.random.default_rng(0)
    for index, label in enumerate(list(GENERATORS) * NEGATIVES_PER_FIGURE):
        sample = Sample.of(make_random_figure(label, rng), NEGATIVE_LABEL, f"figure {label}")
        negatives.append((sample, get_cyclic_part(index // len(GENERATORS))))
    return [
        (Sample.of(remove_forearm(sample.decode_shape()), sample.label, sample.group), part)
        for sample, part in negatives
    ]


def build_training_samples(
    photographed_samples: Sequence[Sample],
    paths: Sequence[Path],
    generated_per_class: int = GENERATED_PER_CLASS,
) -> list[Sample]:
    """Return three consecutive variants of each photographed sample, and then generated hands."""
    rng = np.random.default_rng(0)
    samples = []
    for sample, path in zip(photographed_samples, paths, strict=True):
        shape = sample.decode_shape()
        # The whole forearm stands for an arm whose wrist is not found.
        variants = (shape, remove_forearm(add_forearm(shape, rng)), add_forearm(shape, rng))
        samples += [Sample.of(variant, sample.label, get_group_name(path)) for variant in variants]
    for sign, combination in COMBINATIONS_BY_SIGN.items():
        samples += generate_samples(sign, [combination] * generated_per_class, rng)
    return samples


def remove_forearm(shape: Shape) -> Shape:
    """Cut an arm at the wrist, as detection does with a ready-made mask."""
    _, shapes = find_shapes(shape.mask(margin=1), SETTINGS)
    return shapes[0]


def add_forearm(shape: Shape, rng: np.random.Generator) -> Shape:
    """Enlarge an upright hand, and extend it downwards with a random synthetic forearm."""
    hand = _enlarge_hand(shape)
    wrist_row = len(hand.mask) - HAND_HEIGHT // 16
    left, right = np.flatnonzero(hand.mask[wrist_row])[[0, -1]] + HAND_HEIGHT
    padding = ((0, 2 * HAND_HEIGHT), (HAND_HEIGHT, HAND_HEIGHT))
    canvas = np.pad(hand.mask[: wrist_row + 1], padding).view(np.uint8)

    # Points and directions are x + iy.
    length = HAND_HEIGHT * rng.uniform(0.15, 1.4)
    direction = np.exp(1j * (np.pi / 2 + rng.normal(0, 0.22)))
    wrist_radius = min((right - left) / 2, hand.palm_radius * rng.uniform(0.65, 0.9))
    elbow_radius = wrist_radius + length * rng.uniform(0, 0.1)
    cut_direction = 1j * direction * (1 + 1j * rng.normal(0, 0.35))
    start = complex((left + right) / 2, wrist_row)
    wrist = start + 0.1 * length * direction
    elbow = start + length * direction
    vertices = (
        complex(right, wrist_row),
        wrist + wrist_radius,
        elbow - elbow_radius * cut_direction,
        elbow + elbow_radius * cut_direction,
        wrist - wrist_radius,
        complex(left, wrist_row),
    )
    cv2.fillPoly(canvas, [np.array([(vertex.real, vertex.imag) for vertex in vertices], np.int32)], [1])
    return trace_shapes(canvas.view(bool))[0]


def _enlarge_hand(shape: Shape) -> _EnlargedHand:
    scale = HAND_HEIGHT / shape.box[3]
    grey = cv2.resize(shape.mask(margin=1) * np.uint8(255), None, fx=scale, fy=scale)
    mask = cv2.GaussianBlur(grey, (0, 0), 0.5 * scale) > 127
    return _EnlargedHand(mask, float(cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, 3).max()))
