"""Colours as bins of log(red / green), log(green / blue) and brightness.

More or less light leaves the two ratios alone, and a tinted light shifts them all by one amount.
"""

import cv2
import numpy as np

from shapescope.core.utils.array_types import Array, ImageArray
from shapescope.core.utils.jit import kernel

BLACK_LEVEL = 8  # keeps the ratios of dark, noisy pixels near grey
RATIO_STEP = 0.04  # the width of a bin, as a logarithm
RATIO_BIN_COUNT = 44
GREY_BIN = 14  # skin lies on the warm side
BRIGHTNESS_BIN_COUNT = 6
TABLE_SHAPE = (RATIO_BIN_COUNT, RATIO_BIN_COUNT, BRIGHTNESS_BIN_COUNT)
SCALED_LOGS = np.round(16 * np.log(np.arange(256) + BLACK_LEVEL) / RATIO_STEP).astype(np.int32)
BIN_RATIOS = (np.arange(RATIO_BIN_COUNT, dtype=np.float32) - GREY_BIN + 0.5) * RATIO_STEP  # at the centres


def compute_colour_bins(image: ImageArray) -> Array:
    """For each pixel of an RGB image, its index in a flattened table of `TABLE_SHAPE`."""
    return _compute_bins(image, SCALED_LOGS)


def compute_histogram(bins: Array, weights: Array | None = None) -> Array:
    """Compute counts in a table of `TABLE_SHAPE`, spread a little to neighbouring colours."""
    counts = np.bincount(bins.ravel(), None if weights is None else weights.ravel(), np.prod(TABLE_SHAPE))
    return cv2.GaussianBlur(counts.astype(np.float32).reshape(TABLE_SHAPE), (3, 3), 0)


@kernel
def _compute_bins(image: ImageArray, logs: Array) -> Array:
    bins = np.empty(image.shape[:2], np.int64)
    for y in range(image.shape[0]):
        for x in range(image.shape[1]):
            red = image[y, x, 0]
            green = image[y, x, 1]
            blue = image[y, x, 2]
            redness = min(max((logs[red] - logs[green] >> 4) + GREY_BIN, 0), RATIO_BIN_COUNT - 1)
            yellowness = min(max((logs[green] - logs[blue] >> 4) + GREY_BIN, 0), RATIO_BIN_COUNT - 1)
            brightness = max(red, green, blue) * BRIGHTNESS_BIN_COUNT >> 8
            bins[y, x] = (redness * RATIO_BIN_COUNT + yellowness) * BRIGHTNESS_BIN_COUNT + brightness
    return bins
