import cv2
import numpy as np
import pytest
from support.segmentation import EMPTY_MASK, ROOM, TWO_OBJECTS, YELLOW, detect_shapes
from support.synthetic_images import (
    compute_iou,
    make_scene_mask,
    paint_mask,
    render_cluttered_background,
    render_photograph,
    simulate_camera,
)

from shapescope.core import Segmentation, ShapescopeError
from shapescope.core.segmentation.segmenter import Segmenter


@pytest.mark.parametrize("gains", [1, 0.7, 1.3, (1.15, 1, 0.85)])
def test_background_compensates_exposure_and_white_balance(gains):
    assert detect_shapes(simulate_camera(ROOM, gains), "background", background=ROOM).shapes == []
    detection = detect_shapes(
        simulate_camera(paint_mask(ROOM, TWO_OBJECTS, YELLOW), gains), "background", background=ROOM
    )
    assert compute_iou(detection.mask, TWO_OBJECTS) > 0.95
    assert sorted(len(shape.holes) for shape in detection.shapes) == [0, 1]


def test_background_separates_shadow_from_equally_dark_object():
    star = make_scene_mask("star")
    wall = render_photograph(EMPTY_MASK, background=(200, 200, 200))
    shadows = 0.15 * np.roll(star, (40, 50), (0, 1)) + 0.3 * np.roll(star, 300, 1)
    image = paint_mask(wall * (1 - cv2.GaussianBlur(shadows, (0, 0), 9)[..., None]), star, 0.7 * wall)
    assert compute_iou(detect_shapes(simulate_camera(image), "background", background=wall).mask, star) > 0.9


def test_background_finds_uniform_object_filling_frame():
    wall = np.full((240, 320, 3), 200, np.uint8)
    card = np.pad(np.ones((200, 260), bool), ((20,), (30,)))
    assert (
        compute_iou(
            detect_shapes(simulate_camera(paint_mask(wall, card, 130)), "background", background=wall).mask,
            card,
        )
        > 0.95
    )


def test_background_adapts_to_drift_without_absorbing_object():
    empty = render_cluttered_background((240, 320))
    star = make_scene_mask("star")[::2, ::2]
    segmenter = Segmenter()
    options = Segmentation("background", background=empty)
    sunbeam = np.exp(-(((np.arange(320) - 230) / 40) ** 2))[:, None] * (90, 50, 0)
    for second in range(200):
        image = simulate_camera(
            paint_mask(np.minimum(empty + sunbeam * second / 200, 255), star, YELLOW), seed=second
        )
        mask = segmenter.segment(image, options, second).mask
    assert compute_iou(mask, star) > 0.9
    assert compute_iou(Segmenter().segment(image, options).mask, star) < 0.5


def test_background_has_no_residue_after_long_shadow():
    wall = np.full((240, 320, 3), 200, np.uint8)
    segmenter = Segmenter()
    options = Segmentation("background", background=wall)
    shadow = cv2.GaussianBlur(0.5 * make_scene_mask("circle")[::2, ::2], (0, 0), 10)[..., None]
    for second in range(30):
        assert not segmenter.segment(
            simulate_camera(wall * (1 - shadow), seed=second), options, second
        ).mask.any()
    assert not segmenter.segment(simulate_camera(wall), options, 30).mask.any()


def test_background_image_needs_same_aspect_ratio():
    image = paint_mask(ROOM, TWO_OBJECTS, YELLOW)
    assert (
        compute_iou(
            detect_shapes(image, "background", background=render_cluttered_background((900, 1200))).mask,
            TWO_OBJECTS,
        )
        > 0.95
    )
    with pytest.raises(ShapescopeError, match="other proportions"):
        detect_shapes(image, "background", background=render_cluttered_background((360, 640)))
