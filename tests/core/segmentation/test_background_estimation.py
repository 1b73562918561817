import cv2
import numpy as np
from support.segmentation import ROOM, TWO_OBJECTS, YELLOW, detect_shapes
from support.synthetic_images import (
    compute_iou,
    paint_mask,
)

from shapescope.core.segmentation.background_estimation import estimate_background
from shapescope.core.sources.files import open_path


def test_estimate_background_removes_mostly_stationary_object(tmp_path):
    writer = cv2.VideoWriter(str(tmp_path / "a.mp4"), cv2.VideoWriter.fourcc(*"mp4v"), 10, (640, 480))
    for index in range(21):
        writer.write((paint_mask(ROOM, TWO_OBJECTS, YELLOW) if index < 17 else ROOM)[..., ::-1].copy())
    writer.release()
    with open_path(tmp_path / "a.mp4") as clip:
        empty = estimate_background(clip)
        assert (
            compute_iou(detect_shapes(clip.read().image, "background", background=empty).mask, TWO_OBJECTS)
            > 0.9
        )
    assert np.abs(empty[TWO_OBJECTS].astype(int) - ROOM[TWO_OBJECTS]).mean() < 10
