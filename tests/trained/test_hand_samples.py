"""The training samples of `fingers` and `hands`."""

from collections import Counter
from pathlib import Path

import cv2
import numpy as np
import pytest
from support.synthetic_images import make_hand_mask, trace_largest_shape

from shapescope.core import Sample
from shapescope.trained import finger_samples, hand_samples
from shapescope.trained.hand_poses import render_arm

HAND = trace_largest_shape(make_hand_mask()[:345])
PATHS = [Path("IMG_1120.JPG"), Path("IMG_5120.JPG")]


def count_protrusions(mask):
    """Count the parts of an arm that are as thin and as large as a finger."""
    palm = cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_OPEN, cv2.getStructuringElement(2, (27, 27)))
    areas = cv2.connectedComponentsWithStats(mask.view(np.uint8) - palm)[2][1:, cv2.CC_STAT_AREA]
    return np.count_nonzero(areas > 330)


@pytest.mark.parametrize("combination", ["00000", "10000", "01000", "01001", "11001", "11111"])
def test_render_arm_shows_raised_fingers(combination):
    rng = np.random.default_rng(0)
    is_raised = [digit == "1" for digit in combination]
    counts = Counter(count_protrusions(render_arm(is_raised, rng).mask) for _ in range(30))
    assert counts.most_common(1)[0][0] == sum(is_raised)


def test_finger_samples_label_signs_with_counts_and_balance_generated_hands():
    photographed = [Sample.of(HAND, "5", ""), Sample.of(HAND, "8", "")]
    samples = finger_samples.build_training_samples(photographed, PATHS, generated_per_class=2)
    assert [(sample.label, sample.group) for sample in samples[:2]] == [
        ("5", "people 022"),
        ("3", "people 102"),
    ]
    assert [sample.label for sample in samples[2:]] == list("001122334455")
    assert samples == finger_samples.build_training_samples(photographed, PATHS, generated_per_class=2)


def test_hand_samples_keep_variants_of_photograph_in_one_group():
    samples = hand_samples.build_training_samples(
        [Sample.of(HAND, "5", "")], PATHS[:1], generated_per_class=1
    )
    assert [(sample.label, sample.group) for sample in samples[:3]] == [("5", "people 022")] * 3
    assert [sample.label for sample in samples[3:]] == list("123456789")
