"""The masked crop of an object: all that appearance descriptors read, and all that a sample stores."""

from dataclasses import replace

import cv2
import numpy as np
import scipy

from shapescope.core.geometry.polygon import rasterise_rings
from shapescope.core.geometry.shape import Shape
from shapescope.core.io.cutout import CutoutMask
from shapescope.core.io.images import convert_to_image
from shapescope.core.utils.array_types import Array, ImageArray
from shapescope.core.utils.errors import ShapescopeError

MAX_CROP_SIDE = 128  # pixels
MAX_NORMALISED_SIDE_RATIO = 2.5  # of a resized crop's longer side to the square root of the object's area
MAX_LOG_EXPOSURE_CHANGE = 0.35  # the natural logarithm of the gain of an augmented copy
MAX_LOG_BALANCE_CHANGE = 0.12  # the same, of each channel on its own
MIN_INTERIOR_FRACTION = 0.4  # of a mask that erosion must leave; a thinner object keeps its edge pixels
MASK_LEVEL_TOLERANCE = 8  # 8-bit levels from black or white, in a compressed mask
MIN_MASK_FRACTION = 0.9  # of the pixels of a mask, that are black or white
PROBE_COUNT = 24  # pixels along each axis, from which a mask is recognised


def crop_pixels(shape: Shape, image: ImageArray) -> Array | None:
    """Cut an object out of the image in which it was found, in a time that its size does not affect.

    Returns
    -------
    ndarray of shape (height, width, 4), uint8, or None
        The RGBA pixels of ``shape.box``, reduced to at most `MAX_CROP_SIDE` a side. All channels are 0
        outside the object and on its edge, which mixes with the background. None if `image` is a mask.
    """
    image = convert_to_image(image)
    if isinstance(image, CutoutMask) and image.colours is not None:
        image = image.colours
    window = image[shape.box_slices]
    if window.shape[1::-1] != tuple(shape.box[2:]):
        raise ShapescopeError(
            f"image has the shape {image.shape}, which does not contain the box {shape.box}: "
            "pass the image in which the shape was found."
        )
    if image.dtype == bool:
        return None
    pixels = _sample_window(shape, window)
    if not pixels[..., 3].any() or (_is_flat_mask(pixels) and _is_black_and_white(image)):
        return None
    return pixels


def attach_pixels(shape: Shape, image: ImageArray | None) -> Shape:
    """Return `shape` with its crop of `image` as `pixels`, or unchanged without an image."""
    return shape if image is None else replace(shape, pixels=crop_pixels(shape, image))


def resize_crop(pixels: Array, size: tuple[int, int]) -> Array:
    """Resize a crop to (width, height), without mixing the object with the transparent pixels around it."""
    is_reduction = size[0] <= pixels.shape[1]
    resized = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA if is_reduction else cv2.INTER_LINEAR)
    coverage = cv2.extractChannel(resized, 3)
    is_inside = (coverage > coverage.max() // 2).view(np.uint8)
    return _apply_mask(cv2.cvtColor(resized, cv2.COLOR_mRGBA2RGBA), is_inside)


def compute_normalised_size(pixels: Array, area: int) -> tuple[int, int]:
    """Return the (width, height) at which the object of a crop has `area` pixels, or fewer if it is thin."""
    height, width = pixels.shape[:2]
    object_length = cv2.countNonZero(cv2.extractChannel(pixels, 3)) ** 0.5
    scale = area**0.5 / max(object_length, max(width, height) / MAX_NORMALISED_SIDE_RATIO)
    return max(round(width * scale), 1), max(round(height * scale), 1)


def extend_colours(pixels: Array) -> Array:
    """Return the RGB channels of a crop, with each transparent pixel replaced by the nearest opaque one."""
    rows, columns = np.asarray(
        scipy.ndimage.distance_transform_edt(pixels[..., 3] == 0, return_distances=False, return_indices=True)
    )
    return pixels[rows, columns, :3]


def vary_lighting(pixels: Array, rng: np.random.Generator) -> Array:
    """Return a crop under a random exposure and white balance."""
    log_gains = rng.uniform(-MAX_LOG_BALANCE_CHANGE, MAX_LOG_BALANCE_CHANGE, 3)
    log_gains += rng.uniform(-MAX_LOG_EXPOSURE_CHANGE, MAX_LOG_EXPOSURE_CHANGE)
    return cv2.multiply(pixels, (*np.exp(log_gains), 1.0))


def _sample_window(shape: Shape, window: Array) -> Array:
    x, y, width, height = shape.box
    scale = min(MAX_CROP_SIDE / max(width, height), 1)
    size = (max(round(width * scale), 1), max(round(height * scale), 1))
    # Averaging would read every pixel. The descriptors average these samples instead.
    window = cv2.resize(window, size, interpolation=cv2.INTER_LINEAR)
    factors = np.divide(size, (width, height))
    rings = [(ring - (x - 0.5, y - 0.5)) * factors - 0.5 for ring in shape.rings]
    mask: Array = rasterise_rings(rings, (0, 0, *size)).view(np.uint8)
    interior = cv2.erode(mask, np.ones((3, 3), np.uint8), borderType=cv2.BORDER_CONSTANT, borderValue=0)
    if cv2.countNonZero(interior) >= MIN_INTERIOR_FRACTION * cv2.countNonZero(mask):
        mask = interior
    conversion = cv2.COLOR_GRAY2RGBA if window.ndim == 2 else cv2.COLOR_RGB2RGBA
    return _apply_mask(cv2.cvtColor(window, conversion), mask)


def _apply_mask(pixels: Array, mask: Array) -> Array:
    """Make the RGBA `pixels` opaque where `mask` is not 0, and 0 elsewhere."""
    return cv2.bitwise_or(pixels, np.array((0.0, 0, 0, 255)), dst=np.zeros_like(pixels), mask=mask)


def _is_black_and_white(image: Array) -> bool:
    strides = [length // PROBE_COUNT + 1 for length in image.shape[:2]]
    probes = np.atleast_3d(image[:: strides[0], :: strides[1]])
    is_extreme = (probes.max(axis=2) <= MASK_LEVEL_TOLERANCE) | (
        probes.min(axis=2) >= 255 - MASK_LEVEL_TOLERANCE
    )
    return bool(is_extreme.mean() >= MIN_MASK_FRACTION)


def _is_flat_mask(pixels: Array) -> bool:
    object_count = cv2.countNonZero(cv2.extractChannel(pixels, 3))
    for level in (0, 255 - MASK_LEVEL_TOLERANCE):
        is_in_range = cv2.inRange(pixels, (*[level] * 3, 255), (*[level + MASK_LEVEL_TOLERANCE] * 3, 255))
        if cv2.countNonZero(is_in_range) >= MIN_MASK_FRACTION * object_count:
            return True
    return False
