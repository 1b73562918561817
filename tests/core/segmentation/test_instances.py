"""The steps between the network's logits and shapes, on logits that are given."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.synthetic_images import compute_iou, make_blob_mask, render_photograph

from shapescope.core.detection.instance_tracing import trace_instances
from shapescope.core.segmentation.background_surface import fit_background_surface
from shapescope.core.segmentation.edge_refinement import refine_edges
from shapescope.core.segmentation.instances import InstanceKind
from shapescope.core.segmentation.network import Channel
from shapescope.core.segmentation.result import SegmentationResult
from shapescope.core.segmentation.subjects import find_instances
from shapescope.core.segmentation.temporal_filter import TemporalFilter

IMAGE = np.full((96, 128, 3), 128, np.uint8)
BOX = np.s_[20:50, 30:70]
ARM = cv2.line(cv2.circle(np.zeros((96, 128), np.uint8), (40, 30), 15, 1, -1), (40, 30), (40, 120), 1, 20) > 0


def make_logits(level=8.0, **windows):
    logits = np.full((len(Channel), *IMAGE.shape[:2]), -8, np.float32)
    for name, window in windows.items():
        logits[Channel[name.upper()]][window] = level
    return logits


def get_areas(instances, kind):
    areas = instances.areas[instances.kinds == kind]
    return sorted(areas[areas > 0].tolist())


def test_find_instances_splits_at_contact_and_loses_no_pixel():
    instances = find_instances(make_logits(object=BOX, contact=np.s_[:, 48:52]))
    assert get_areas(instances, InstanceKind.OBJECT) == [600, 600]


def test_find_instances_ignores_contact_that_cuts_off_sliver():
    instances = find_instances(make_logits(object=BOX, contact=np.s_[:, 31:34]))
    assert get_areas(instances, InstanceKind.OBJECT) == [1200]


def test_find_instances_separates_hand_from_forearm():
    instances = find_instances(make_logits(skin=ARM, forearm=np.s_[50:]))
    is_hand = instances.kinds.take(instances.labels) == InstanceKind.HAND
    assert is_hand[ARM & (np.arange(96) < 46)[:, None]].all()
    assert not is_hand[56:].any()
    assert np.array_equal(instances.labels > 0, ARM)


def test_find_instances_drops_hand_that_holds_object():
    instances = find_instances(make_logits(object=BOX, skin=np.s_[50:80, 35:65], holding=np.s_[:]))
    assert np.array_equal(instances.labels > 0, make_logits(object=BOX)[Channel.OBJECT] > 0)


def test_select_drops_forearm_without_hand():
    instances = find_instances(make_logits(skin=ARM, forearm=np.s_[50:]))
    assert not instances.select(instances.kinds != InstanceKind.HAND).labels.any()


@given(seed=st.integers(0, 30))
def test_refine_edges_recovers_mask_from_shifted_coarse_one(seed):
    expected = np.pad(make_blob_mask(seed, 150), 40)
    image = render_photograph(expected)
    coverage = cv2.resize(
        np.roll(expected, 2, axis=1).astype(np.float32), (100, 100), interpolation=cv2.INTER_AREA
    )
    logits = 12 * cv2.GaussianBlur(coverage, (0, 0), 0.8) - 6
    coarse_image = cv2.resize(image, (100, 100), interpolation=cv2.INTER_AREA)
    assert (
        compute_iou(refine_edges((logits > 0).astype(np.uint16), logits, coarse_image, image) > 0, expected)
        > 0.99
    )


@given(seed=st.integers(0, 99))
def test_trace_instances_matches_label_image(seed):
    labels = (
        np.random.default_rng(seed).permutation(12).reshape(3, 4).astype(np.uint16).repeat(7, 0).repeat(5, 1)
    )
    result = SegmentationResult(labels > 0, labels, np.full(12, InstanceKind.OBJECT))
    shapes = trace_instances(result, 1, 20).shapes
    assert sorted(np.unique(labels[shape.box_slices][shape.mask()]).tolist() for shape in shapes) == [
        [n] for n in range(1, 12)
    ]
    assert {shape.area for shape in shapes} == {35}


def test_fit_background_surface_sees_through_object_and_uneven_light():
    mask = np.pad(make_blob_mask(1, 50), 30)
    surface = fit_background_surface(render_photograph(mask, noise_sigma=1))
    assert compute_iou(surface.shades < -0.3, mask) > 0.97
    assert np.abs(surface.shades[cv2.dilate(mask.view(np.uint8), np.ones((7, 7))) == 0]).max() < 0.04


def filter_frames(levels, images=None):
    """For each frame, whether an object with that logit is visibility."""
    temporal_filter = TemporalFilter()
    visibility = []
    for index, level in enumerate(levels):
        image = IMAGE if images is None else images[index]
        logits = temporal_filter.smooth_logits(make_logits(level, object=BOX), image, index / 30)
        visibility.append(bool(temporal_filter.confirm_instances(find_instances(logits)).labels.any()))
    return visibility


@pytest.mark.parametrize(
    ("levels", "expected"),
    [([6] * 5 + [-2] + [6] * 5, True), ([-3] * 5 + [3] + [-3] * 5, False), ([6] + [0.5, 2.5] * 10, True)],
    ids=["dropout", "blip", "doubt"],
)
def test_temporal_filter_does_not_flicker(levels, expected):
    assert set(filter_frames(levels)) == {expected}


def test_temporal_filter_follows_change_of_image_at_once():
    covered = IMAGE.copy()
    covered[BOX] = 20
    assert filter_frames([-8, -8, 8, 8, -8], [IMAGE, IMAGE, covered, covered, IMAGE]) == [0, 0, 1, 1, 0]
