"""Closing a pen outline along the edge of the frame that cuts it."""

from dataclasses import replace

import cv2
import numpy as np

from shapescope.core.detection.frame_cuts import is_cropped_to_shape, measure_margins
from shapescope.core.geometry.outline import trace_components
from shapescope.core.geometry.shape import Shape
from shapescope.core.utils.array_types import Box

MAX_GAP_FRACTION = 0.01  # of the frame's shorter side, by which a stroke may stop short of the edge
MIN_ENCLOSED_AREA_RATIO = 0.5  # to the drawing's own area; a filled star's tips enclose less
MIN_CONTACT_FRACTION = 0.15  # of the outline's point count, in pixels along the edge, of a filled drawing


def close_along_frame(drawing: Shape, frame_box: Box, *, is_exact: bool) -> Shape:
    """Fill what an open `drawing` encloses with the edge of `frame_box`, or extend a filled one up to it."""
    margins = measure_margins(drawing.box, frame_box)
    gap = round(MAX_GAP_FRACTION * min(frame_box[2:]))
    if (
        min(margins) > (0 if is_exact else gap // 2)
        or min(drawing.box[2:]) <= 2 * gap
        or is_cropped_to_shape(drawing, frame_box, is_exact=is_exact)
    ):
        return drawing
    # These and `insets` have the layout of `np.pad`: (top, bottom), (left, right).
    side_margins = np.reshape(margins, (2, 2)).T[::-1]
    is_at_edge = side_margins <= gap
    insets = (gap - side_margins) * is_at_edge
    (top, bottom), (left, right) = insets.tolist()
    mask = drawing.mask()
    inner = mask[top : mask.shape[0] - bottom, left : mask.shape[1] - right]
    walled = np.pad(np.pad(inner, is_at_edge.astype(int), constant_values=True), 1).view(np.uint8)
    is_foreground = cv2.floodFill(walled, None, (0, 0), [2])[1] != 2
    filled = is_foreground[1 + is_at_edge[0, 0] :, 1 + is_at_edge[1, 0] :][: len(inner), : inner.shape[1]]

    if np.count_nonzero(filled & ~inner) < MIN_ENCLOSED_AREA_RATIO * drawing.area:
        filled = inner
        sides = (inner[0], inner[-1], inner[:, 0], inner[:, -1])
        contact_length = np.dot([np.count_nonzero(side) for side in sides], is_at_edge.ravel())
        if contact_length < MIN_CONTACT_FRACTION * len(drawing.outline):
            return drawing
    extensions = side_margins.clip(0) * is_at_edge
    closed = np.pad(filled, insets + extensions, mode="edge") | np.pad(mask, extensions)
    corner = drawing.box[0] - int(extensions[1, 0]), drawing.box[1] - int(extensions[0, 0])
    return replace(trace_components(closed, 1, 1, corner).shapes[0].filled, cut_off=True)
