import cv2
import numpy as np
import pytest
from PIL import Image
from support.segmentation import detect_shapes

from shapescope.core import read_image

ROWS, COLUMNS = np.indices((120, 300))


def make_discs(ids, dtype):
    """Draw a row of overlapping discs."""
    labels = np.zeros(ROWS.shape, dtype)
    for index, value in enumerate(ids):
        labels[np.hypot(ROWS - 60, COLUMNS - 50 - 55 * index) < 30 + index] = value
    return labels


def count_ids(labels):
    return sorted(np.unique(labels[labels > 0], return_counts=True)[1])


def measure_areas(image):
    return sorted(shape.area for shape in detect_shapes(image).shapes)


@pytest.mark.parametrize(
    ("ids", "dtype", "suffix"),
    [
        ((1, 2), np.uint8, "png"),
        ((85, 170, 255), np.uint8, "png"),
        ((1, 2, 3, 4), np.uint16, "png"),
        ((1, 26_001, 26_002, 65_535), np.uint16, "png"),
        ((7, 2_000_000_000, 2_000_000_001), np.int32, "tif"),
        ((1, 2, 3), np.float32, "tif"),
    ],
)
def test_each_id_is_a_shape(tmp_path, ids, dtype, suffix):
    labels = make_discs(ids, dtype)
    Image.fromarray(labels).save(tmp_path / f"a.{suffix}")
    assert measure_areas(read_image(tmp_path / f"a.{suffix}")) == count_ids(labels)
    assert measure_areas(labels) == count_ids(labels)


@pytest.mark.parametrize("margin", [0, 5])
def test_hundreds_of_touching_ids_are_separate(margin):
    labels = np.pad(np.arange(400).reshape(20, 20).repeat(6, 0).repeat(7, 1), margin)
    assert measure_areas(labels) == [42] * 399


def test_minus_one_is_background():
    labels = make_discs((1, 2, 3), np.int64)
    assert measure_areas(labels - 1) == count_ids(labels)


def test_each_component_of_a_class_is_a_shape():
    labels = make_discs((1, 2), np.uint8)
    labels[5:15, 250:260] = 1
    assert len(measure_areas(labels)) == 3


def test_thin_ids_are_shapes():
    labels = np.zeros((100, 100), np.uint8)
    labels[50, 10:90] = 1
    labels[51:90, 30] = 2
    assert measure_areas(labels) == [39, 80]


@pytest.mark.parametrize("background", [(0, 0, 0), (255, 255, 255), (68, 1, 84)])
def test_each_colour_is_a_shape(background):
    labels = make_discs((1, 2, 3), np.uint8)
    palette = np.array((background, (128, 0, 0), (0, 128, 0), (128, 128, 0)), np.uint8)
    assert measure_areas(palette[labels]) == count_ids(labels)


@pytest.mark.parametrize("ids", [(1,), (1, 2)])
@pytest.mark.parametrize("has_palette", [False, True])
def test_void_outline_is_background(tmp_path, ids, has_palette):
    labels = make_discs(ids, np.uint8)
    is_void = cv2.morphologyEx(labels, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8)) > 0
    image = Image.fromarray(labels | is_void * np.uint8(255))
    if has_palette:
        image.putpalette([0, 0, 0, 128, 0, 0, 0, 128, 0, *[0] * 756, 224, 224, 192])
    image.save(tmp_path / "a.png")
    assert measure_areas(read_image(tmp_path / "a.png")) == count_ids(labels * ~is_void)


def test_nearly_equal_whites_are_one_mask():
    labels = make_discs((248, 250), np.uint8)
    assert measure_areas(labels) == [np.count_nonzero(labels)]


def test_outlined_clip_art_is_one_shape():
    image = np.full((200, 200, 3), 255, np.uint8)
    cv2.circle(image, (100, 100), 70, (0, 0, 0), cv2.FILLED)
    cv2.circle(image, (100, 100), 62, (250, 200, 0), cv2.FILLED)
    assert measure_areas(image) == pytest.approx([np.pi * 70**2], rel=0.03)


def test_anti_aliased_logo_is_not_a_label_image():
    palette = np.array(((255, 255, 255), (200, 0, 0), (0, 0, 200)), np.uint8)
    image = cv2.resize(
        palette[make_discs((1, 2), np.uint8)], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA
    )
    assert len(measure_areas(image)) == 1


@pytest.mark.parametrize("line_type", [cv2.LINE_8, cv2.LINE_AA])
@pytest.mark.parametrize("level", [110, 130, 180])
def test_light_pen_beside_dark_pen_is_kept(level, line_type):
    image = np.full((200, 400), 255, np.uint8)
    cv2.circle(image, (100, 100), 70, [0], 2, line_type)
    cv2.circle(image, (300, 100), 70, [level], 2, line_type)
    assert [len(shape.holes) for shape in detect_shapes(image).shapes] == [1, 1]


def test_widely_blurred_mask_is_cut_half_way():
    mask = np.zeros((300, 400), np.uint8)
    mask[80:220, 60:200] = 255
    mask[146:155, 200:340] = 255
    mask[80:220, 200:300:12] = 255
    blurred = cv2.GaussianBlur(mask, (0, 0), 6)
    assert np.array_equal(detect_shapes(blurred).foreground, blurred > 127)
