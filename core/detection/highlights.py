"""Filling of specular highlights.

A highlight looks like a hole in the mask, but a hole cannot be brighter than the background that it shows.
"""

import cv2
import numpy as np

from shapescope.core.geometry.polygon import rasterise_rings
from shapescope.core.geometry.shape import Shape
from shapescope.core.utils.array_types import Array, ImageArray, Mask

MAX_HIGHLIGHT_AREA_FRACTION = 0.25  # of the shape's area
MIN_BRIGHTNESS_EXCESS = 14  # grey levels above the background, for a pixel to count as bright
MIN_BRIGHT_FRACTION = 0.15  # of a highlight's pixels
# The background is sampled at two offsets from the outline.
NEAR_OFFSET_PIXELS = 4
FAR_OFFSET_FRACTION = 0.1  # of the shape's longer side, added to the near offset to clear a soft edge
OFFSET_DIRECTIONS = np.array(((1, 0), (-1, 0), (0, 1), (0, -1)))
MAX_OUTLINE_SAMPLES = 48
BACKGROUND_QUANTILE = 0.9  # of the sampled grey levels


def fill_highlights(mask: Mask, shapes: list[Shape], image: ImageArray) -> bool:
    """Fill the holes that are specular highlights.

    Parameters
    ----------
    mask : ndarray of bool, shape (height, width)
        Modified in place.
    shapes : list of Shape
        Traced from `mask`. They are not updated.
    image : ndarray of uint8, shape (height, width) or (height, width, 3)

    Returns
    -------
    is_modified : bool
        Whether any hole was filled.
    """
    is_modified = False
    for shape in shapes:
        if not shape.holes:
            continue
        offsets = (NEAR_OFFSET_PIXELS, NEAR_OFFSET_PIXELS + FAR_OFFSET_FRACTION * max(shape.box[2:]))
        background_level = max(_measure_background_level(shape, mask, image, offset) for offset in offsets)
        threshold = background_level + MIN_BRIGHTNESS_EXCESS
        if threshold >= 255:
            continue
        for hole in shape.holes:
            x, y, width, height = cv2.boundingRect(np.maximum(hole, 0).astype(np.float32))
            window = np.s_[y : y + height, x : x + width]
            hole_mask = rasterise_rings([hole], (x, y, width, height))
            levels = _compute_grey_levels(image[window][hole_mask])
            is_small = len(levels) < MAX_HIGHLIGHT_AREA_FRACTION * shape.area
            if is_small and np.count_nonzero(levels > threshold) > MIN_BRIGHT_FRACTION * len(levels):
                mask[window] |= hole_mask
                is_modified = True
    return is_modified


def _measure_background_level(shape: Shape, mask: Mask, image: ImageArray, offset: float) -> float:
    """Return the `BACKGROUND_QUANTILE` of the grey levels `offset` pixels outside the outline."""
    outline_samples = shape.outline[:: len(shape.outline) // MAX_OUTLINE_SAMPLES + 1]
    positions = np.concatenate([outline_samples + shift for shift in offset * OFFSET_DIRECTIONS])
    x, y = np.clip(positions.astype(int), 0, np.subtract(mask.shape[::-1], 1)).T
    levels = np.sort(_compute_grey_levels(image[y, x][~mask[y, x]]))
    return float(levels[int(BACKGROUND_QUANTILE * len(levels))]) if len(levels) else 255


def _compute_grey_levels(pixels: Array) -> Array:
    """Average the channels of `pixels`, of shape (pixel_count,) or (pixel_count, 3)."""
    return pixels if pixels.ndim == 1 else pixels @ np.full(3, 1 / 3)
