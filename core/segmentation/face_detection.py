"""Head detection for the modes that do not use the network."""

import math
from functools import cache
from typing import Any

import cv2
import numpy as np

from shapescope.core.segmentation.context import SegmentationContext
from shapescope.core.segmentation.image_ops import downsample
from shapescope.core.segmentation.options import Region
from shapescope.core.utils.array_types import Array, ImageArray, Mask

SEARCH_PIXELS = 160 * 120
WINDOW_SIDE = 24  # pixels; the cascade's own, so that faces from a fifth of the image's height are found
INTERVAL_SECONDS = 0.5  # between searches
LOST_TIMEOUT_SECONDS = 4.0  # for which a face that turns away still counts
MIN_NEIGHBOUR_COUNT = 6  # detections; with fewer, many hands count as faces
HEAD_BOX = np.array((-0.2, -0.35, 1.2, 1.9))  # hair, ears and neck, in units of the face's box


class FaceDetector:
    """Searches only at intervals, since a search takes longer than the rest of a frame."""

    def __init__(self) -> None:
        self._heads: list[Region] = []
        self._search_timestamp = math.nan
        self._found_timestamp = math.nan
        self._timeout_seconds = 0.0

    def compute_head_mask(self, context: SegmentationContext) -> Mask:
        """Boxes around the heads, at the size of `context.cropped_image`."""
        timestamp = context.timestamp or 0
        if not 0 < timestamp - self._search_timestamp < INTERVAL_SECONDS:
            elapsed_seconds = timestamp - self._found_timestamp
            if heads := _find_heads(context.image):
                # A fist can pass for a face, but seldom twice.
                self._timeout_seconds = (
                    LOST_TIMEOUT_SECONDS if 0 < elapsed_seconds < LOST_TIMEOUT_SECONDS else 0
                )
                self._heads = heads
                self._found_timestamp = timestamp
            elif not 0 < elapsed_seconds < self._timeout_seconds:
                self._heads = []
            self._search_timestamp = timestamp
        mask = np.zeros(context.image.shape[:2], bool)
        for head in self._heads:
            mask[head.get_window(mask.shape)] = True
        return mask[context.window]


def _find_heads(image: ImageArray) -> list[Region]:
    """Find a region around each face that looks at the camera. They may reach past the image."""
    downsampled_image, _ = downsample(image, 4 * SEARCH_PIXELS)
    grey = downsampled_image if image.ndim == 2 else cv2.cvtColor(downsampled_image, cv2.COLOR_RGB2GRAY)
    scale = min(math.sqrt(SEARCH_PIXELS / grey.size), 1)
    if min(grey.shape) * scale <= 2 * WINDOW_SIDE:
        return []
    grey = cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    faces = _load_cascade().detect_multi_scale(
        grey, 1.2, 1, (WINDOW_SIDE,) * 2, (min(grey.shape),) * 2, min_neighbor_number=MIN_NEIGHBOUR_COUNT
    )
    boxes: list[Array] = [
        (np.tile((face["c"], face["r"]), 2) + HEAD_BOX * face["width"]) / np.tile(grey.shape[::-1], 2)
        for face in faces
    ]
    return [Region(*box.tolist()) for box in boxes]


@cache
def _load_cascade() -> Any:
    from skimage import data, feature  # slow to import, and most runs look for no face

    return feature.Cascade(data.lbp_frontal_face_cascade_filename())  # type: ignore[no-untyped-call]
