import cv2
import numpy as np
import pytest
from support.segmentation import EMPTY_MASK, detect_shapes
from support.synthetic_images import (
    make_scene_mask,
    render_photograph,
    simulate_camera,
)

from shapescope.core.segmentation.modes.colour import pick_colours


@pytest.mark.parametrize("mode", ["auto", "threshold", "colour", "background"])
def test_specular_highlight_is_not_hole(mode):
    objects = make_scene_mask("circle", "ring")
    image = render_photograph(objects).astype(np.float32)
    image += cv2.GaussianBlur(cv2.circle(np.zeros_like(image), (110, 200), 12, [255] * 3, -1), (0, 0), 3)
    colours = pick_colours(simulate_camera(image), np.array([(150.0, 240)]))
    shapes = detect_shapes(
        simulate_camera(image), mode, background=render_photograph(EMPTY_MASK), colours=colours
    ).shapes
    assert [len(shape.holes) for shape in shapes] == [0, 1]
