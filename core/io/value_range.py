"""Rescaling of 16-bit, 32-bit and floating-point pixels to 8 bits, with a range that outliers do not set."""

import cv2
import numpy as np

from shapescope.core.utils.array_types import Array, Mask, get_border_pixels

MAX_MAGNITUDE = 1e30  # beyond it, a value marks missing data
MIN_NO_DATA_GAP = 4  # from a no-data value to the nearest other value, in spans of the other values
MAX_NO_DATA_FRACTION = 0.5  # of the pixels; with more, the valid ones are the object
MEDIAN_SIZE = 5  # pixels; the filter removes clusters of up to 12 hot pixels
MIN_CONTENT_SPAN = 5  # of the median-filtered values, in median differences between neighbours
MIN_OUTLIER_DISTANCE = 1  # from the median-filtered range, in its spans
OUTLIER_HEADROOM = 0.25  # of that span, so that a clipped object still differs from its surroundings
MAX_OFFSET_RATIO = 4  # minimum / span, above which the minimum and not 0 becomes black
NOISE_ROW_COUNT = 64  # rows from which the noise is estimated


def rescale_to_uint8(array: Array) -> Array:
    """Map the range from 0, or from a negative or distant minimum, to the maximum onto 0 to 255.

    Hot and dead pixels are clipped. NaN, infinities and no-data values become background.

    Parameters
    ----------
    array : ndarray of shape (height, width) or (height, width, 3)
    """
    with np.errstate(over="ignore"):
        values = array.astype(np.float32)
    is_missing = ~(np.abs(values) < MAX_MAGNITUDE)
    is_missing |= _find_no_data(values, ~is_missing)
    if is_missing.all():
        return np.zeros(array.shape, np.uint8)
    if is_missing.any():
        _fill_missing(values, is_missing)
    low = float(values.min())
    high = float(values.max())
    content_range = _measure_content_range(values)
    if content_range:
        content_low, content_high = content_range
        span = content_high - content_low
        if low < content_low - MIN_OUTLIER_DISTANCE * span:
            low = content_low - OUTLIER_HEADROOM * span
        if high > content_high + MIN_OUTLIER_DISTANCE * span:
            high = content_high + OUTLIER_HEADROOM * span
    if content_range is None or low <= MAX_OFFSET_RATIO * (high - low):
        low = min(low, 0)
    np.clip(values, low, high, out=values)
    values -= low
    values *= 255 / (high - low or 1)
    return values.round().astype(np.uint8)


def _find_no_data(values: Array, is_valid: Mask) -> Mask:
    """Find the pixels of an extreme value that is far from all others, and negative or on the border."""
    is_no_data = np.zeros(values.shape, bool)
    for extreme in (values.min(where=is_valid, initial=np.inf), values.max(where=is_valid, initial=-np.inf)):
        is_extreme = values == extreme
        is_other = is_valid & ~is_extreme
        if extreme == 0 or not is_other.any() or not (extreme < 0 or get_border_pixels(is_extreme).any()):
            continue
        low = values.min(where=is_other, initial=np.inf)
        high = values.max(where=is_other, initial=-np.inf)
        if max(low - extreme, extreme - high) > MIN_NO_DATA_GAP * (high - low) > 0:
            # If the other pixels show nothing, the extreme ones are a saturated object.
            others = np.where(is_other, values, np.median(values[is_other]))
            if _measure_content_range(others, is_other):
                is_no_data |= is_extreme
    return is_no_data


def _fill_missing(values: Array, is_missing: Mask) -> None:
    """Give missing pixels the background's value in place, or black if they alone outline the object."""
    valid_values = values[~is_missing]
    border_values = get_border_pixels(values)[~get_border_pixels(is_missing)]
    values[is_missing] = np.median(border_values if border_values.size else valid_values)
    if is_missing.mean() > MAX_NO_DATA_FRACTION or not _measure_content_range(values, ~is_missing):
        values[is_missing] = 2 * valid_values.min(initial=0)


def _measure_content_range(values: Array, is_valid: Mask | None = None) -> tuple[float, float] | None:
    """Return the range of the median-filtered `values`, or None if it is no wider than their noise."""
    filtered = cv2.medianBlur(np.ascontiguousarray(values), MEDIAN_SIZE)
    low = float(filtered.min())
    high = float(filtered.max())
    stride = len(values) // NOISE_ROW_COUNT + 1
    differences = np.abs(np.diff(values[::stride], axis=1))
    if is_valid is not None:
        differences = differences[is_valid[::stride, 1:]]
    noise = float(np.median(differences)) if differences.size else 0
    return (low, high) if high - low > MIN_CONTENT_SPAN * noise else None
