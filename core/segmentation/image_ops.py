"""Image operations that the segmentation modes share."""

import cv2
import numpy as np

from shapescope.core.utils.array_types import Array, ImageArray, Mask
from shapescope.core.utils.jit import kernel

DEFAULT_MAX_PIXELS = 40_000  # pixel count of a downsampled image that is used for statistics
MAX_WORKING_PIXELS = 130_000  # pixel count of a downsampled image that is segmented
KERNEL_3X3 = np.ones((3, 3), np.uint8)


def convert_to_uint8(image: ImageArray) -> ImageArray:
    """Convert a boolean `image` to levels of 0 and 255. An 8-bit image is returned unchanged."""
    return image * np.uint8(255) if image.dtype == bool else image


def convert_to_rgb(image: ImageArray) -> ImageArray:
    """Convert a boolean, grey or RGB `image` to uint8 of shape (height, width, 3)."""
    image = convert_to_uint8(image)
    return cv2.cvtColor(image, cv2.COLOR_GRAY2RGB) if image.ndim == 2 else image


def label_components(mask: Array, connectivity: int = 8) -> tuple[int, Array]:
    """Label the 4- or 8-connected components of a bool or uint8 `mask`.

    Returns
    -------
    label_count : int
        The number of labels, including the background's 0.
    labels : ndarray of int32, shape (height, width)
    """
    return cv2.connectedComponents(mask.view(np.uint8), connectivity=connectivity)


def downsample(image: ImageArray, max_pixels: int = DEFAULT_MAX_PIXELS) -> tuple[ImageArray, int]:
    """Halve `image` until it has at most `max_pixels` pixels, or a side of one pixel.

    Halving is OpenCV's fastest way to average, and averaging keeps thin lines visible.

    Returns
    -------
    downsampled_image : ndarray of uint8
        Of height ``height // downsample_factor`` and width ``width // downsample_factor``.
    downsample_factor : int
        A power of two.
    """
    image = convert_to_uint8(image)
    downsample_factor = 1
    while image.shape[0] * image.shape[1] > max_pixels and min(image.shape[:2]) >= 2:
        height = image.shape[0] // 2
        width = image.shape[1] // 2
        image = cv2.resize(image[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA)
        downsample_factor *= 2
    return image, downsample_factor


def dilate_mask(mask: Mask, radius: int) -> Mask:
    """Dilate `mask` by a square of side `2 * radius + 1` pixels."""
    return cv2.dilate(mask.view(np.uint8), KERNEL_3X3, iterations=radius).view(bool)


def erode_mask(mask: Mask, radius: int) -> Mask:
    """Erode `mask` by a square of side `2 * radius + 1` pixels."""
    return cv2.erode(mask.view(np.uint8), KERNEL_3X3, iterations=radius).view(bool)


def compute_local_ranges(image: Array) -> Array:
    """Return the maximum minus the minimum within each pixel's 3 × 3 neighbourhood."""
    return cv2.morphologyEx(image, cv2.MORPH_GRADIENT, KERNEL_3X3)


def compute_label_sums(labels: Array, count: int, values: Array) -> Array:
    """Return the sum of `values` within each of `count` labels, with 0 for the background's."""
    return _sum_by_label(
        labels.astype(np.int32, copy=False).ravel(), count, values.astype(np.float32, copy=False).ravel()
    )


@kernel
def _sum_by_label(labels: Array, count: int, values: Array) -> Array:
    sums = np.zeros(count)
    label = 0
    total = 0.0  # of the current run, which is faster than adding each value to `sums`
    for index in range(len(labels)):
        if labels[index] != label:
            sums[label] += total
            label = labels[index]
            total = 0.0
        if label:
            total += values[index]
    sums[label] += total
    return sums


def select_components(mask: Mask, seeds: Mask) -> Mask:
    """Return the 8-connected components of `mask` that overlap `seeds`."""
    count, labels = label_components(mask)
    return (compute_label_sums(labels, count, seeds) > 0).take(labels)


def make_border_mask(shape: tuple[int, ...]) -> Mask:
    """Return a mask of the outermost pixels."""
    mask = np.ones(shape, bool)
    mask[1:-1, 1:-1] = False
    return mask


def resize_mask(mask: Mask, shape: tuple[int, ...]) -> Mask:
    """Resize `mask` to the height and width in `shape`, by nearest neighbour."""
    return cv2.resize(mask.view(np.uint8), shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT).view(bool)


def compute_max_difference(first: ImageArray, second: ImageArray) -> Array:
    """Return the largest absolute difference among the channels of two 8-bit RGB images, per pixel."""
    red, green, blue = cv2.split(cv2.absdiff(first, second))
    return cv2.max(cv2.max(red, green), blue)
