import io

import cv2
import numpy as np
import pytest
from PIL import Image
from support.segmentation import detect_shapes
from support.synthetic_images import compute_iou, make_figure_mask, render_photograph

from shapescope.core import Segmentation, Settings
from shapescope.core.detection.detector import ShapeDetector

STAR = np.pad(make_figure_mask("star", 60), ((70, 90), (120, 100)))
PICTURES = {
    "photograph": render_photograph(STAR),
    "mask": np.dstack([~STAR * np.uint8(255)] * 3),
}


def add_margins(picture, rows, columns, level=0):
    """Return the padded picture, and the star's mask in it."""
    return np.pad(picture, (rows, columns, (0, 0)), constant_values=level), np.pad(STAR, (rows, columns))


def assert_is_star(detection, expected):
    assert len(detection.shapes) == 1
    assert compute_iou(detection.mask, expected) > 0.93


def compress_as_jpeg(image):
    file = io.BytesIO()
    Image.fromarray(image).save(file, "jpeg", quality=80)
    return np.array(Image.open(file))


@pytest.mark.parametrize("kind", PICTURES)
@pytest.mark.parametrize(
    ("rows", "columns"),
    [((0, 0), (250, 250)), ((53, 53), (0, 0)), ((1, 1), (1, 1)), ((12, 20), (9, 14)), ((0, 25), (18, 0))],
    ids=["pillarbox", "letterbox", "hairline", "frame", "two sides"],
)
def test_black_border_is_not_an_object(kind, rows, columns):
    image, expected = add_margins(PICTURES[kind], rows, columns)
    assert_is_star(detect_shapes(image), expected)


@pytest.mark.parametrize("mode", ["auto", "threshold", "colour"])
def test_compressed_bars_are_ignored_in_every_mode(mode):
    image, expected = add_margins(PICTURES["photograph"], (0, 0), (203, 203))
    assert_is_star(detect_shapes(compress_as_jpeg(image), mode), expected)


def test_white_bars_around_mask_are_ignored():
    image, expected = add_margins(~PICTURES["mask"], (0, 0), (90, 90), 255)
    assert_is_star(detect_shapes(image), expected)


@pytest.mark.parametrize("mode", ["auto", "threshold"])
@pytest.mark.parametrize("angle", [0, 1, -3])
def test_noisy_skewed_scan_border_is_ignored(angle, mode):
    image, expected = add_margins(PICTURES["photograph"], (16, 12), (10, 18), 25)
    matrix = cv2.getRotationMatrix2D((200, 150), angle, 1)
    image = cv2.warpAffine(image, matrix, image.shape[1::-1], borderValue=(25, 25, 25))
    expected = cv2.warpAffine(expected * np.uint8(255), matrix, image.shape[1::-1]) > 127
    noise = np.random.default_rng(0).normal(0, 7, image.shape[:2])[..., None]
    assert_is_star(detect_shapes(np.clip(image + noise, 0, 255).astype(np.uint8), mode), expected)


@pytest.mark.parametrize("kind", PICTURES)
@pytest.mark.parametrize("has_title_bar", [False, True])
@pytest.mark.parametrize("is_flattened", [False, True])
def test_window_shadow_is_ignored(kind, has_title_bar, is_flattened):
    picture = PICTURES[kind].copy()
    if has_title_bar:
        picture[:28] = 150
        for x in (14, 32, 50):
            cv2.circle(picture, (x, 14), 6, (250, 90, 80), cv2.FILLED, cv2.LINE_AA)
    rgb, expected = add_margins(picture, (30, 50), (40, 40))
    rectangle = np.pad(np.full(STAR.shape, 255, np.uint8), ((30, 50), (40, 40)))
    window = cv2.morphologyEx(
        rectangle, cv2.MORPH_OPEN, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (15, 15))
    )
    rgb[window == 0] = 0
    alpha = np.maximum(window, cv2.GaussianBlur(np.roll(rectangle, 10, axis=0), (0, 0), 10) // 2)
    image = rgb + ~alpha[..., None] if is_flattened else np.dstack((rgb, alpha))
    assert_is_star(detect_shapes(image), expected)


def test_video_bars_are_ignored_until_they_go():
    image, expected = add_margins(PICTURES["photograph"], (0, 0), (200, 200))
    detector = ShapeDetector()
    for index in range(8):
        detection = detector.detect(image, Settings(), Segmentation(), index / 10)
    assert_is_star(detection, expected)
    detection = detector.detect(render_photograph(expected), Settings(), Segmentation(), 1)
    assert detection.segmentation_result.window is None


def make_plate(hole=None, margin=6):
    mask = np.pad(np.ones((200, 200), np.uint8), margin)
    if hole == "round":
        cv2.circle(mask, (80, 90), 30, [0], cv2.FILLED)
    elif hole == "outline":
        mask[margin + 8 : -margin - 8, margin + 8 : -margin - 8] = 0
    elif hole == "slot":
        mask[:100, 100:112] = 0
    return mask.view(bool)


@pytest.mark.parametrize("is_dark", [False, True])
@pytest.mark.parametrize("margin", [3, 40])
@pytest.mark.parametrize("hole", [None, "round", "outline", "slot"])
def test_rectangular_object_is_not_a_picture(hole, margin, is_dark):
    mask = make_plate(hole, margin)
    assert np.array_equal(detect_shapes((mask ^ is_dark) * np.uint8(255)).mask, mask)
