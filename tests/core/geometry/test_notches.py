from dataclasses import replace

import cv2
import numpy as np
import pytest
from support.synthetic_images import make_blob_mask, trace_largest_shape

from shapescope.core import Inspection, Sample
from shapescope.core.geometry.notches import find_stretches


def make_occluded_shape(mask, occluder):
    shape = trace_largest_shape(mask & ~occluder)
    columns, rows = shape.outline.round().astype(int).T
    is_near = cv2.dilate(occluder.view(np.uint8), np.ones((3, 3), np.uint8)) > 0
    return replace(shape, occluded=is_near[rows, columns])


def make_notched_square():
    mask = np.pad(np.ones((100, 100), bool), 20)
    finger = np.zeros_like(mask)
    finger[50:80, :70] = True
    return make_occluded_shape(mask, finger)


def test_find_stretches_wraps_around():
    stretches = find_stretches(np.array([1, 0, 1, 0, 0, 1, 1], bool))
    assert [stretch.tolist() for stretch in stretches] == [[2], [5, 6, 0]]


def test_completed_is_shape_itself_without_occlusion():
    shape = trace_largest_shape(make_blob_mask(0))
    assert shape.completed is shape
    assert shape.occluded_fraction == 0


def test_completed_bridges_notch():
    shape = make_notched_square()
    assert shape.area == 10_000 - 30 * 50
    assert shape.completed.area == pytest.approx(10_000, abs=15)
    assert shape.completed.completed is shape.completed
    assert shape.occluded_fraction == pytest.approx(30 / 400, abs=0.01)


def test_sample_stores_completed_shape():
    assert Sample.of(make_notched_square(), "square", "a").decode_shape().area == 10_000


def test_inspection_explains_completed_shape(sketches):
    shape = make_notched_square()
    inspection = Inspection(sketches, shape)
    assert inspection.fragments.shape is shape.completed
    assert inspection.geometry()["area"] == shape.area
    assert inspection.prediction.scores == pytest.approx(sketches.classify(shape.completed, "best").scores)


def test_completed_keeps_notch_whose_chord_would_cross_outline():
    mask = np.zeros((140, 140), bool)
    mask[20:120, 20:120] = True
    mask[40:100, 40:120] = False
    mask[40:74, 110:120] = True
    mask[66:74, 60:120] = True  # a hook that extends into the notch
    shape = trace_largest_shape(mask)
    x, y = shape.outline.T
    shape = replace(
        shape, occluded=(x > 30) & (x < 80) & (y > 30) & (y < 110) & ((x < 50) | (abs(y - 70) > 20))
    )
    assert shape.completed is shape


@pytest.mark.parametrize("seed", range(12))
def test_completed_contains_visible_pixels(seed):
    mask = np.pad(make_blob_mask(seed), 2)
    rng = np.random.default_rng(seed)
    occluder = np.zeros(mask.shape, np.uint8)
    for x, y in rng.permutation(trace_largest_shape(mask).outline)[:5].astype(int).tolist():
        cv2.circle(occluder, (x, y), int(rng.integers(5, 25)), 1, cv2.FILLED)
    shape = make_occluded_shape(mask, occluder.view(bool))
    completed_mask = shape.completed.mask()
    assert shape.completed.area > shape.area
    assert np.count_nonzero(completed_mask) == pytest.approx(shape.completed.area, rel=0.005)
    assert np.count_nonzero(shape.mask() & ~completed_mask) < 0.002 * shape.area
