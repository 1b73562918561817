import numpy as np
import pytest
from support.segmentation import EMPTY_MASK, THREE_OBJECTS, TWO_OBJECTS, detect_shapes
from support.synthetic_images import make_scene_mask, render_photograph

from shapescope.core import ShapescopeError
from shapescope.core.segmentation.options import Mode


@pytest.mark.parametrize("mode", ["auto", "threshold", "colour", "background"])
def test_region_crops_shapes_and_marks_cut_off(mode):
    image = render_photograph(TWO_OBJECTS)
    empty = render_photograph(EMPTY_MASK)
    (ring,) = detect_shapes(image, mode, background=empty, region=(0.35, 0.1, 0.8, 0.8)).shapes
    assert (len(ring.holes), ring.cut_off) == (1, False)
    assert ring.centroid == pytest.approx((310, 200), abs=2)
    assert detect_shapes(image, mode, background=empty, region=(0, 0.1, 0.22, 0.8)).shapes[0].cut_off


@pytest.mark.parametrize("size", [(480, 640), (720, 1280)])
@pytest.mark.parametrize("mode", ["auto", "threshold", "colour", "background"])
def test_least_size_filters_small_objects(mode, size):
    parts = make_scene_mask("star", size=size)
    for x in range(300, 600, 37):
        parts[200 + x // 9 :, x : x + 5][:5] = True
    image = render_photograph(parts)
    options = {"background": render_photograph(np.zeros(size, bool)), "rule": "adaptive"}
    areas = [shape.area for shape in detect_shapes(image, mode, least_size=15, **options).shapes]
    assert areas[1:] == pytest.approx([25] * 9, abs=12)
    assert len(detect_shapes(image, mode, least_size=100, **options).shapes) == 1


def test_detector_drops_small_components_and_holes():
    mask = THREE_OBJECTS.copy()
    mask[400:403, 50:600:40] = True
    mask[215, 125] = False
    assert sorted(len(shape.holes) for shape in detect_shapes(mask).shapes) == [0, 0, 1]


@pytest.mark.parametrize("mode", Mode)
@pytest.mark.parametrize("level", [0, 130, 255])
@pytest.mark.parametrize("size", [(1, 1), (1, 50), (3, 2, 3), (481, 643, 3)])
def test_detector_finds_nothing_in_uniform_image(mode, level, size):
    blank = np.full(size, level, np.uint8)
    assert detect_shapes(blank, mode=mode, background=blank, without_people=True).shapes == []


@pytest.mark.parametrize("array", [np.zeros((0, 4)), np.zeros(9), np.zeros((4, 4, 7)), np.array([["a"]])])
def test_detector_rejects_non_image_array(array):
    with pytest.raises(ShapescopeError, match="not a picture"):
        detect_shapes(array)
