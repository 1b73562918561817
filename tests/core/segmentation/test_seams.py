"""Merging of the parts of one object, and the contacts that must remain."""

import cv2
import numpy as np
import pytest

from shapescope.core.segmentation.instances import InstanceKind
from shapescope.core.segmentation.seams import merge_false_seams

ROWS, COLUMNS = np.indices((120, 200))
BAR = (abs(ROWS - 60) < 14) & (abs(COLUMNS - 100) < 80)
DISCS = np.hypot(ROWS - 60, abs(COLUMNS - 100) - 34) < 38


def count_objects(mask, tones, second_kind=InstanceKind.OBJECT):
    labels = (mask * np.where(COLUMNS < 100, 1, 2)).astype(np.uint16)
    noise = np.random.default_rng(0).normal(0, 3, (*mask.shape, 3))
    image = (cv2.GaussianBlur(np.where(mask, tones, 220.0), (0, 0), 1)[..., None] + noise).astype(np.uint8)
    kinds = np.array((InstanceKind.BACKGROUND, InstanceKind.OBJECT, second_kind))
    merge_false_seams(labels, labels[2::4, 2::4].copy(), kinds, image)
    assert np.array_equal(labels > 0, mask)
    return len(np.unique(labels[mask]))


def test_halves_of_uniform_bar_are_merged():
    assert count_objects(BAR, 90) == 1


@pytest.mark.parametrize(
    ("mask", "tones"),
    [
        pytest.param(DISCS, 90, id="notch"),
        pytest.param(BAR, np.where(COLUMNS < 100, 90, 120), id="edge"),
        pytest.param(BAR, np.where(abs(COLUMNS - 100) < 2, 50, 90), id="dark line"),
    ],
)
def test_visible_contact_remains(mask, tones):
    assert count_objects(mask, tones) == 2


def test_hand_is_not_merged():
    assert count_objects(BAR, 90, InstanceKind.HAND) == 2
