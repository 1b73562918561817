import cv2
import numpy as np
import pytest
from support.segmentation import COLOUR_PAIRS, THREE_OBJECTS, detect_shapes
from support.synthetic_images import (
    compute_iou,
    make_figure_mask,
    paint_mask,
    render_photograph,
    simulate_camera,
)


@pytest.mark.parametrize("appearance", COLOUR_PAIRS)
def test_auto_finds_every_object_under_uneven_light(appearance):
    detection = detect_shapes(render_photograph(THREE_OBJECTS, *COLOUR_PAIRS[appearance]))
    assert compute_iou(detection.mask, THREE_OBJECTS) > 0.92
    assert sorted(len(shape.holes) for shape in detection.shapes) == [0, 0, 1]


@pytest.mark.parametrize("size", [(61, 47), (333, 251), (1921, 1083)])
def test_auto_handles_any_image_size(size):
    expected = cv2.resize(np.pad(make_figure_mask("heart", 300), 90) * np.uint8(255), size) > 127
    assert compute_iou(detect_shapes(render_photograph(expected)).mask, expected) > 0.9


def test_auto_treats_differently_lit_cloth_as_background():
    horse = np.pad(make_figure_mask("fish", 70), 48)
    cloth = paint_mask(
        np.full((*horse.shape, 3), (90, 110, 200)), np.indices(horse.shape)[0] < 60, (35, 45, 95)
    )
    assert (
        compute_iou(detect_shapes(simulate_camera(paint_mask(cloth, horse, (150, 90, 40)))).mask, horse)
        > 0.93
    )


def test_auto_finds_photographed_pen_outline(sketches):
    ink = np.zeros((480, 640), np.uint8)
    cv2.polylines(ink, [np.array(((150, 380), (320, 90), (490, 380), (170, 384)))], False, 1, 3)
    (shape,) = sketches.find_shapes(render_photograph(ink > 0, (30, 30, 40)))
    assert shape.area == pytest.approx(340 * 290 / 2, rel=0.1)
    assert sketches.classify(shape).label == "triangle"


def test_auto_finds_nothing_on_empty_desk():
    assert detect_shapes(render_photograph(np.zeros((480, 640), bool), noise_sigma=5)).shapes == []
