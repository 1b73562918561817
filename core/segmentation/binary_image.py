"""Detection of images that are already masks: two tones, with intermediate tones only along edges."""

import cv2
import numpy as np

from shapescope.core.io.soft_masks import threshold_soft_mask
from shapescope.core.utils.array_types import Array, ImageArray, Mask, get_border_pixels

NOISE_TOLERANCE = 3  # max grey levels that JPEG adds to a flat background
MIN_FLAT_BORDER_FRACTION = 0.45  # of the border pixels, within NOISE_TOLERANCE of the background colour
MIN_CONTRAST = 24  # grey levels; below it only a clean mask on black is accepted
BLOCK_SIDE = 8  # pixels, as in JPEG
MAX_NOISY_FRACTION = 0.6  # of the blocks without an edge; the blur of a soft mask reaches some
# Side lengths of a square patch of a third tone, in pixels.
MIN_PATCH_SIZE = 5  # the smallest that is not an edge
MAX_PATCH_SIZE = 127  # the largest that any blur explains
# Max side lengths of such a patch, in widths of the sharpest edge. Most blurred masks have midtone patches
# under 3, and most shaded objects over 4.
MAX_MIDTONE_PATCH_RATIO = 3
MAX_FAINT_PATCH_RATIO = 2  # for midtones that are closer to the background than to the foreground
MAX_PEN_FRACTION = 0.04  # of the shorter side: the width of a lighter pen on pure white or black
MAX_PEN_WIDTH = 12  # pixels
MIN_WIDE_BLUR = 4  # pixels across the sharpest edge, of a mask whose fine parts the blur may dim
MIN_BLURRED_CONTRAST = 128  # grey levels, of such a mask
MAX_BLUR_RESIDUAL = 4  # grey levels by which a 3 × 3 mean changes such a mask, which has no texture


def extract_binary_mask(image: ImageArray) -> Mask | None:
    """Return the mask that `image` represents, or None if it is a photograph.

    Parameters
    ----------
    image : ndarray of uint8 or bool, shape (height, width) or (height, width, 3)
        The median colour of its border is taken as the background.

    Returns
    -------
    mask : ndarray of bool, shape (height, width), or None
    """
    if image.dtype == bool:
        return image
    channel_count = 1 if image.ndim == 2 else image.shape[2]
    border_pixels = get_border_pixels(image)
    stride = max(len(border_pixels) // 1000, 1)
    border_samples = border_pixels[::stride].reshape(-1, channel_count).astype(np.int16)
    background_colour = np.sort(border_samples, axis=0)[(len(border_samples) - 1) // 2]
    flat_fraction = np.mean(np.abs(border_samples - background_colour) <= NOISE_TOLERANCE)
    has_pure_border = (
        flat_fraction == 1 and np.isin(background_colour, (0, 255)).all()
    )  # as a blurred mask has
    if flat_fraction < MIN_FLAT_BORDER_FRACTION or (
        not has_pure_border and _is_shaded(image, background_colour)
    ):
        return None
    if _has_sensor_noise(image):
        return None
    distance = _compute_colour_distance(image, background_colour)
    contrast = int(distance.max())
    midtones = cv2.inRange(distance, contrast // 12 + 1, contrast - contrast // 12 - 1)
    if contrast < MIN_CONTRAST and (image.min() > 0 or midtones.any()):
        return None  # faint noise or shading, unlike a mask of 0 and 1
    max_line_width = min(MAX_PEN_FRACTION * min(distance.shape), MAX_PEN_WIDTH) if has_pure_border else 0
    if _has_patch(midtones, max_line_width) and not _is_explained_by_blur(distance, midtones, contrast):
        return None
    return threshold_soft_mask(distance)


def _has_sensor_noise(image: ImageArray) -> bool:
    """Return whether the blocks without an edge vary. In a mask they are constant, even in a JPEG file."""
    row_count, column_count = (size // BLOCK_SIDE for size in image.shape[:2])
    if min(row_count, column_count) < 2:
        return False
    channel = image if image.ndim == 2 else image[..., 1]
    blocks = channel[: row_count * BLOCK_SIDE, : column_count * BLOCK_SIDE].reshape(
        row_count, BLOCK_SIDE, -1, BLOCK_SIDE
    )
    blocks = blocks[:: row_count // 12 + 1, 2:-2, :: column_count // 12 + 1, 2:-2]
    ranges = np.ptp(blocks.transpose(1, 3, 0, 2).reshape((BLOCK_SIDE - 4) ** 2, -1), axis=0)
    is_noisy = (ranges > 1) & (ranges < MIN_CONTRAST)
    return bool(np.count_nonzero(is_noisy) > MAX_NOISY_FRACTION * np.count_nonzero(ranges < MIN_CONTRAST))


def _has_patch(mask: Array, side_length: float) -> bool:
    """Return whether the uint8 `mask` contains a filled square of `side_length` pixels."""
    side_length = int(np.clip(side_length, MIN_PATCH_SIZE, MAX_PATCH_SIZE))
    return bool(cv2.erode(mask, np.ones((side_length, side_length), np.uint8)).any())


def _is_explained_by_blur(distance: Array, midtones: Array, contrast: int) -> bool:
    """Return whether a blur as wide as the sharpest edge accounts for all `midtones`."""
    max_vertical_gradient = cv2.norm(distance[1:], distance[:-1], cv2.NORM_INF)
    max_horizontal_gradient = cv2.norm(distance[:, 1:], distance[:, :-1], cv2.NORM_INF)
    edge_width = contrast / max(max_vertical_gradient, max_horizontal_gradient, 1)
    max_patch_size = MAX_MIDTONE_PATCH_RATIO * edge_width
    if edge_width >= MIN_WIDE_BLUR and _is_smooth_and_connected(distance, contrast):
        return True
    if max_patch_size <= MIN_PATCH_SIZE or _has_patch(midtones, max_patch_size):
        return False
    faint_midtones = midtones * (distance <= contrast // 2)
    return not _has_patch(faint_midtones, MAX_FAINT_PATCH_RATIO * edge_width)


def _is_smooth_and_connected(distance: Array, contrast: int) -> bool:
    """Return whether `distance` has no texture, and each of its components exceeds half of `contrast`."""
    if (
        contrast < MIN_BLURRED_CONTRAST
        or cv2.norm(distance, cv2.blur(distance, (3, 3)), cv2.NORM_INF) > MAX_BLUR_RESIDUAL
    ):
        return False
    label_count, labels = cv2.connectedComponents((distance > contrast // 12).view(np.uint8))
    return len(np.unique(labels[distance > contrast // 2])) == label_count - 1


def _compute_colour_distance(image: ImageArray, colour: Array) -> Array:
    """Return each pixel's Chebyshev distance from `colour`, as uint8 of shape (height, width)."""
    height, width = image.shape[:2]
    colour_row = np.tile(colour.astype(np.uint8), (1, width))
    difference = cv2.absdiff(image.reshape(height, -1), cv2.repeat(colour_row, height, 1))
    if image.ndim == 2:
        return difference
    red, green, blue = cv2.split(difference.reshape(image.shape))
    return cv2.max(cv2.max(red, green), blue)


def _is_shaded(image: ImageArray, background_colour: Array) -> bool:
    """Test a sparse grid of pixels for shading, which rejects most camera frames before the full check."""
    stride = max(min(image.shape[:2]) // 48, 1)
    if stride < 4:
        return False
    distance = _compute_colour_distance(np.ascontiguousarray(image[::stride, ::stride]), background_colour)
    is_midtone = (distance > NOISE_TOLERANCE) & (distance < int(distance.max()) - 4 * NOISE_TOLERANCE)
    return bool(is_midtone.mean() > 0.2) and _has_patch(is_midtone.view(np.uint8), 7)
