"""The stretches of an outline along which the edge of the frame cuts an object."""

import numpy as np

from shapescope.core.geometry.notches import find_stretches
from shapescope.core.geometry.shape import Shape
from shapescope.core.utils.array_types import Array, Box, Mask

EXACT_TOLERANCE = 0.3  # pixels between the edge and a point on it, in a ready-made mask
TOLERANCE_FRACTION = 0.004  # of the outline's point count: the further pixels in a photograph
MAX_TOLERANCE = 3.0  # pixels
MIN_CUT_POINT_COUNT = 8
MIN_CUT_FRACTION = 0.03  # of the outline
SLOPE_FRACTION = 0.02  # of the outline, over which the slope beside a cut is measured
MIN_SLOPE_POINT_COUNT = 4
MIN_CUT_SLOPE = 0.5  # the sine of the angle at which the outline leaves the edge; a tangent's is lower
MAX_CROP_MARGIN = 0.2  # of the frame's width or height: both margins of an image that is cropped to a shape
MIN_CLOSE_UP_CUT_FRACTION = 0.08  # of the outline, for a cut of a shape that spans a photograph
MAX_WRIST_FRACTION = 0.25  # of a hand's outline


def measure_margins(box: Box, frame_box: Box) -> tuple[int, int, int, int]:
    """Return the pixels between `box` and the left, top, right and bottom of `frame_box`."""
    left = box[0] - frame_box[0]
    top = box[1] - frame_box[1]
    return left, top, frame_box[2] - left - box[2], frame_box[3] - top - box[3]


def is_cropped_to_shape(shape: Shape, frame_box: Box, *, is_exact: bool) -> bool:
    """Return whether `shape` spans the frame in both directions or, in a ready-made mask, in either."""
    return _count_spanned_axes(shape, frame_box) >= (1 if is_exact else 2)


def find_frame_cuts(shape: Shape, frame_box: Box, threshold_scale: float, *, is_exact: bool) -> Mask:
    """Flag the points of `shape.outline` at which the object continues beyond the frame.

    Parameters
    ----------
    shape : Shape
    frame_box : (x, y, width, height)
        The pixels that were segmented.
    threshold_scale : float
        Multiplies the least length and slope of a cut.
    is_exact : bool
        Whether the mask was ready-made.

    Returns
    -------
    ndarray of bool, shape (len(shape.outline),)
    """
    point_count = len(shape.outline)
    is_cut = np.zeros(point_count, bool)
    if is_cropped_to_shape(shape, frame_box, is_exact=is_exact):
        return is_cut
    min_fraction = MIN_CLOSE_UP_CUT_FRACTION if _count_spanned_axes(shape, frame_box) else MIN_CUT_FRACTION
    min_point_count = threshold_scale * max(min_fraction * point_count, MIN_CUT_POINT_COUNT)
    tolerance = min(EXACT_TOLERANCE + (0 if is_exact else TOLERANCE_FRACTION * point_count), MAX_TOLERANCE)
    distances = _measure_edge_distances(shape, frame_box)
    cuts = [
        stretch
        for stretch in find_stretches(distances <= tolerance)
        if len(stretch) >= min_point_count
        and _measure_slope(shape, distances, stretch) >= threshold_scale * MIN_CUT_SLOPE
    ]
    cuts.sort(key=len)
    if shape.is_hand and cuts and len(cuts[-1]) <= MAX_WRIST_FRACTION * point_count:
        cuts.pop()
    for stretch in cuts:
        is_cut[stretch] = True
    return is_cut


def _count_spanned_axes(shape: Shape, frame_box: Box) -> int:
    return sum(shape.box[axis] > (1 - MAX_CROP_MARGIN) * frame_box[axis] for axis in (2, 3))


def _measure_edge_distances(shape: Shape, frame_box: Box) -> Array:
    left, top, width, height = frame_box
    x = shape.outline[:, 0] - (left - 0.5)
    y = shape.outline[:, 1] - (top - 0.5)
    # A clicked object may extend beyond a region.
    return np.abs(np.minimum(np.minimum(x, width - x), np.minimum(y, height - y)))


def _measure_slope(shape: Shape, distances: Array, stretch: Array) -> float:
    """Return the sine of the steeper of the angles at which the outline leaves the edge beside `stretch`."""
    step = max(round(SLOPE_FRACTION * len(distances)), MIN_SLOPE_POINT_COUNT)
    ends = stretch[[0, -1]]
    beyond = (ends + np.array((-step, step))) % len(distances)
    lengths = np.hypot(*(shape.outline[beyond] - shape.outline[ends]).T)
    return float(((distances[beyond] - distances[ends]) / lengths.clip(1)).max())
