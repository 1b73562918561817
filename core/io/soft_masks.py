"""Thresholding of a soft mask whose parts differ in strength, such as two pens or a translucent cut-out."""

import cv2
import numpy as np

from shapescope.core.utils.array_types import Array, Mask

# Fractions of the highest level in the image.
STRONG_FRACTION = 0.75
MIN_PEAK_FRACTION = 0.25  # of a faint part; compression artefacts and ruled lines are weaker
MIN_FAINT_PIXELS = 24
MAX_FAINT_PART_COUNT = 2000  # the largest are examined
EDGE_RADIUS = 2  # pixels around a strong part, that belong to its own soft edge
EDGE_KERNEL = np.ones((2 * EDGE_RADIUS + 1,) * 2, np.uint8)
MIN_SHARP_FRACTION = 0.3  # of the pixels along a faint part's edge, those with a step of over half its peak


def threshold_soft_mask(levels: Array, min_peak_fraction: float = MIN_PEAK_FRACTION) -> Mask:
    """Cut each part at half of its own level, if it has a sharp edge, unlike a shadow or a blur.

    Parameters
    ----------
    levels : ndarray of uint8, shape (height, width)
        The opacity, or the distance from the background colour.
    min_peak_fraction : float
        Of the highest level. A fainter part is background.
    """
    max_level = int(levels.max())
    mask: Mask = levels > max_level // 2
    min_peak = min_peak_fraction * max_level
    strong_level = int(STRONG_FRACTION * max_level)
    faint = cv2.inRange(levels, int(min_peak / 2) + 1, strong_level)
    if cv2.countNonZero(faint) < MIN_FAINT_PIXELS:
        return mask
    faint = cv2.bitwise_and(faint, cv2.inRange(cv2.dilate(levels, EDGE_KERNEL), 0, strong_level))
    if cv2.countNonZero(faint) < MIN_FAINT_PIXELS:
        return mask
    _, labels, statistics, _ = cv2.connectedComponentsWithStats(faint)
    areas = statistics[1:, cv2.CC_STAT_AREA]
    largest_indices = np.argsort(-areas)[:MAX_FAINT_PART_COUNT]
    for label in largest_indices[areas[largest_indices] >= MIN_FAINT_PIXELS] + 1:
        x, y, width, height, _ = statistics[label]
        rows = slice(max(y - EDGE_RADIUS, 0), y + height + EDGE_RADIUS)
        columns = slice(max(x - EDGE_RADIUS, 0), x + width + EDGE_RADIUS)
        mask[rows, columns] |= _cut_faint_part(
            levels[rows, columns], labels[rows, columns] == label, min_peak
        )
    return mask


def _cut_faint_part(levels: Array, part: Mask, min_peak: float) -> Mask:
    """Return the pixels in and around `part` above half of its peak, or none if it is too faint or soft."""
    peak = int(levels[part].max())
    is_above = levels > peak // 2
    min_levels = cv2.erode(levels, np.ones((3, 3), np.uint8))
    steps = (levels - min_levels)[part & is_above & (min_levels <= peak // 2)]
    if peak < min_peak or np.count_nonzero(steps > peak // 2) <= MIN_SHARP_FRACTION * len(steps):
        return np.zeros_like(part)
    return is_above & cv2.dilate(part.view(np.uint8), EDGE_KERNEL).view(bool)
