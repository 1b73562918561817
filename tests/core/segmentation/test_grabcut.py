import numpy as np
from support.segmentation import ROOM, TWO_OBJECTS, YELLOW, detect_shapes
from support.synthetic_images import (
    compute_iou,
    make_scene_mask,
    paint_mask,
    simulate_camera,
)

from shapescope.core.segmentation.options import GrabCutPrompt, GrabCutStroke


def test_grabcut_follows_box_and_strokes():
    star = make_scene_mask("star")
    box = np.array(((25.0, 115), (225, 315)))
    image = simulate_camera(paint_mask(ROOM, TWO_OBJECTS, YELLOW))
    assert (
        compute_iou(detect_shapes(image, cutout=GrabCutPrompt(box)).mask, star) > 0.7
    )  # it takes a mudguard as well
    mudguard = GrabCutStroke(np.array([(180.0, 225), (205, 245)]), 12, is_foreground=False)
    assert compute_iou(detect_shapes(image, cutout=GrabCutPrompt(box, (mudguard,))).mask, star) > 0.93
    strokes = (
        GrabCutStroke(np.array([(125.0, 215)]), 20, is_foreground=False),
        GrabCutStroke(np.array([(60.0, 400)]), 20, is_foreground=True),
    )
    mask = detect_shapes(image, cutout=GrabCutPrompt(box, strokes)).mask
    assert (mask[215, 125], mask[400, 60]) == (False, True)
