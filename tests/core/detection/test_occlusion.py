from dataclasses import replace

import cv2
import numpy as np
import pytest
from support.segmentation import detect_shapes
from support.synthetic_images import make_figure_mask, render_photograph, trace_largest_shape

from shapescope.core import Settings
from shapescope.core.detection.detector import find_shapes
from shapescope.core.detection.occlusion import OcclusionMarker
from shapescope.core.segmentation.result import SegmentationResult

ROWS, COLUMNS = np.indices((300, 400))


def make_disc(x, y, radius):
    return np.hypot(COLUMNS - x, ROWS - y) < radius


def make_rectangle(left, top, right, bottom):
    return (left <= COLUMNS) & (right > COLUMNS) & (top <= ROWS) & (bottom > ROWS)


def get_fractions(shapes):
    return [shape.occluded_fraction for shape in shapes]


def mark_held_shape(mask, skin_mask):
    coarse_skin_mask = cv2.resize(skin_mask.view(np.uint8), (200, 150)).view(bool)
    result = SegmentationResult(mask, coarse_skin_mask=coarse_skin_mask)
    return OcclusionMarker().mark_shapes([trace_largest_shape(mask)], result, (), is_video=False)[0]


@pytest.mark.parametrize("is_photograph", [False, True])
@pytest.mark.parametrize(
    ("mask", "expected_fraction"),
    [
        (make_disc(0, 150, 80), 2 / (2 + np.pi)),
        (make_disc(399, 299, 80), 2 / (2 + np.pi / 2)),
        (make_disc(79, 150, 80), 0),
        (make_disc(19, 150, 20), 0),
    ],
    ids=["edge", "corner", "tangent", "small tangent"],
)
def test_frame_occludes_cut_but_not_tangent(mask, expected_fraction, is_photograph):
    detection = detect_shapes(render_photograph(mask), "threshold") if is_photograph else detect_shapes(mask)
    assert detection.shapes[0].cut_off
    assert get_fractions(detection.shapes) == pytest.approx([expected_fraction], abs=0.025)


@pytest.mark.parametrize("padding", [0, ((0, 0), (60, 60)), ((0, 5), (0, 5))])
def test_cropped_mask_is_not_occluded(padding):
    (shape,) = detect_shapes(np.pad(np.ones((80, 80), bool), padding)).shapes
    assert shape.occluded is None


def test_region_occludes_shape():
    (shape,) = detect_shapes(make_disc(200, 150, 60), region=(0.5, 0, 1, 1)).shapes
    assert shape.outline[shape.occluded, 0] == pytest.approx(199.5, abs=0.3)
    assert shape.occluded_fraction == pytest.approx(2 / (2 + np.pi), abs=0.02)


def test_wrist_at_frame_is_not_occluded():
    mask = make_rectangle(170, 150, 230, 300)
    hand = replace(trace_largest_shape(mask), is_hand=True)
    assert OcclusionMarker().mark_shapes([hand], SegmentationResult(mask), (), is_video=False) == [hand]


@pytest.mark.parametrize(("x", "y"), [(-20, 150), (200, 320), (0, 0), (400, 290)])
def test_cut_drawing_is_closed_along_frame(x, y):
    disc = make_disc(x, y, 90)
    image = render_photograph(disc & ~make_disc(x, y, 86))
    _, (shape,) = find_shapes(image, Settings(fill_outlines=True))
    assert shape.area == pytest.approx(disc.sum(), rel=0.04)
    assert shape.occluded_fraction == pytest.approx(detect_shapes(disc).shapes[0].occluded_fraction, abs=0.03)


@pytest.mark.parametrize(
    ("lower", "upper", "is_covered"),
    [
        (make_disc(150, 150, 50), make_disc(220, 150, 60), True),
        (make_disc(190, 150, 50), make_rectangle(200, 40, 330, 260), True),
        (make_rectangle(100, 100, 200, 200), make_rectangle(160, 150, 300, 280), True),
        (make_disc(150, 150, 50), make_disc(258, 150, 60), False),
        (make_disc(151, 150, 50), make_rectangle(200, 40, 330, 260), False),
        (make_rectangle(100, 100, 200, 200), make_rectangle(200, 100, 320, 200), False),
        (make_rectangle(100, 100, 200, 200), make_rectangle(200, 140, 320, 240), False),
    ],
    ids=["discs", "card on disc", "cards", "touching discs", "disc at card", "abutting", "staggered"],
)
def test_only_lower_instance_is_occluded(lower, upper, is_covered):
    labels = np.where(upper, 2, lower).astype(np.uint8)
    upper_shape, lower_shape = detect_shapes(labels).shapes
    assert upper_shape.occluded is None
    assert (lower_shape.occluded_fraction > 0.15) if is_covered else (lower_shape.occluded is None)
    assert lower_shape.area == np.count_nonzero(labels == 1)


def test_finger_notch_is_occluded_and_bridged():
    card = make_rectangle(100, 80, 260, 220)
    finger = make_rectangle(210, 135, 270, 165)
    shape = mark_held_shape(card & ~finger, finger | make_rectangle(260, 100, 340, 200))
    assert shape.completed.area == pytest.approx(card.sum(), rel=0.005)
    assert shape.outline[shape.occluded, 0].min() == pytest.approx(209.5, abs=0.5)
    assert 30 / 600 <= shape.occluded_fraction < 140 / 600  # at most the side that the hand touches


def test_end_of_handle_in_fist_is_occluded():
    shape = mark_held_shape(make_rectangle(80, 120, 240, 180), make_rectangle(240, 70, 340, 230))
    assert shape.occluded_fraction == pytest.approx(60 / 440, abs=0.03)


def test_object_in_front_of_hand_is_not_occluded():
    disc = make_disc(200, 150, 60)
    assert mark_held_shape(disc, (COLUMNS > 210) & ~disc).occluded is None
    star = np.pad(make_figure_mask("star", 60), 50)
    assert mark_held_shape(star, ~star).occluded is None


def test_occlusion_has_hysteresis_in_video():
    def mark_frame(marker, x):
        mask = make_disc(x, 150, 80)
        return marker.mark_shapes([trace_largest_shape(mask)], SegmentationResult(mask), (), is_video=True)[0]

    marker = OcclusionMarker()
    is_occluded = [mark_frame(marker, x).occluded is not None for x in (76, 60, 76, 90, 76)]
    assert is_occluded == [False, True, True, False, False]
