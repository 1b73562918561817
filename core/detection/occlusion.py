"""Marking the stretches of outlines that are due to an occluder: the frame's edge, a hand or an object."""

from collections.abc import Container
from dataclasses import replace

import numpy as np

from shapescope.core.detection.frame_cuts import find_frame_cuts
from shapescope.core.detection.occluders import HandCover, find_object_cover
from shapescope.core.detection.selection import MIN_BOX_IOU, compute_box_iou
from shapescope.core.geometry.shape import Shape
from shapescope.core.segmentation.result import SegmentationResult
from shapescope.core.utils.array_types import Box

HYSTERESIS_SCALE = 0.6  # multiplies the thresholds for a shape that was occluded in the previous frame


class OcclusionMarker:
    """Sets `Shape.occluded` in the frames of one video, or in one still."""

    def __init__(self) -> None:
        self._occluded_boxes: list[Box] = []  # of the previous frame

    def mark_shapes(
        self, shapes: list[Shape], result: SegmentationResult, instances: Container[Shape], *, is_video: bool
    ) -> list[Shape]:
        """Return `shapes`, with a marked copy in the position of each that is occluded.

        Parameters
        ----------
        shapes : list of Shape
        result : SegmentationResult
            In which they were found.
        instances : container of Shape
            Those that were traced from `result.instance_labels`, and neither filled nor clicked on.
        is_video : bool
        """
        previous_boxes = self._occluded_boxes if is_video else []
        frame_box = result.frame_box
        labels = result.instance_labels if len(shapes) > 1 else None
        hand_cover = _create_hand_cover(shapes, result)
        marked_shapes = []
        for shape in shapes:
            was_occluded = any(compute_box_iou(box, shape.box) > MIN_BOX_IOU for box in previous_boxes)
            scale = HYSTERESIS_SCALE if was_occluded else 1.0
            flags = []
            if shape.cut_off:
                flags.append(find_frame_cuts(shape, frame_box, scale, is_exact=result.is_exact))
            if labels is not None and not shape.is_hand and shape in instances:
                flags.append(find_object_cover(shape.outline, labels, scale))
            if hand_cover and not shape.is_hand:
                flags.append(hand_cover.flag_outline(shape, scale))
            is_occluded = any(map(np.count_nonzero, flags))
            marked_shapes.append(replace(shape, occluded=np.any(flags, axis=0)) if is_occluded else shape)
        self._occluded_boxes = [
            shape.box for shape in marked_shapes if is_video and shape.occluded is not None
        ]
        return marked_shapes


def _create_hand_cover(shapes: list[Shape], result: SegmentationResult) -> HandCover | None:
    """Return None unless there are both skin and a shape that is not a hand."""
    skin_mask = result.coarse_skin_mask
    if skin_mask is None or not skin_mask.any() or all(shape.is_hand for shape in shapes):
        return None
    return HandCover(skin_mask, result.frame_box)
