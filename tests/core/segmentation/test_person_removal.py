import cv2
import numpy as np
from support.segmentation import ROOM, SKIN, detect_shapes
from support.synthetic_images import (
    add_face,
    compute_iou,
    make_hand_mask,
    make_scene_mask,
    paint_mask,
    simulate_camera,
)


def test_without_people_removes_hand_sleeve_and_face():
    star = np.roll(make_scene_mask("star"), (-90, 330), (0, 1))
    arm = np.zeros((480, 640), np.uint8)
    cv2.line(arm, (455, 200), (470, 380), 1, 50)
    sleeve = cv2.rectangle(np.zeros_like(arm), (425, 370), (515, 480), 1, -1)
    image = paint_mask(
        paint_mask(paint_mask(add_face(ROOM), arm, SKIN), sleeve, (20, 130, 40)), star, (200, 30, 160)
    )
    detection = detect_shapes(simulate_camera(image), "background", background=ROOM, without_people=True)
    assert len(detection.shapes) == 1
    assert compute_iou(detection.mask, star) > 0.85


def test_without_people_keeps_isolated_skin_coloured_object():
    image = paint_mask(paint_mask(ROOM, make_hand_mask(), SKIN), make_scene_mask("star"), SKIN)
    mask = detect_shapes(image, "background", background=ROOM, without_people=True).mask
    assert compute_iou(mask, make_scene_mask("star")) > 0.95
