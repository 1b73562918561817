"""Interpretation of an alpha channel: a cut-out, a stencil, the background of labels, or a margin."""

import cv2
import numpy as np

from shapescope.core.io.cutout import CutoutMask
from shapescope.core.io.flat_regions import convert_ids_to_image
from shapescope.core.io.soft_masks import threshold_soft_mask
from shapescope.core.utils.array_types import Array, ImageArray, Mask, get_border_pixels

MIN_TRIMMED_OPAQUE_FRACTION = 0.9  # of all pixels, for an alpha channel that only trims the image
MIN_TRIMMED_BORDER_FRACTION = 0.25  # of the border pixels, that are opaque in a trimmed image
MIN_STENCIL_BORDER_FRACTION = 0.9  # of the border pixels, that are opaque in a stencil
MAX_UNIFORM_COLOUR_RANGE = 24  # 8-bit levels by which compression may vary a single colour
MIN_OPACITY_FRACTION = 0.1  # of the highest opacity, for a translucent part of a cut-out
MIN_WINDOW_ALPHA = 250
MIN_WINDOW_FRACTION = 0.3  # of the image, that the opaque rectangle of a window covers
MIN_WINDOW_RECTANGULARITY = 0.98  # opaque pixels / those of their bounding box
MIN_SHADOW_WIDTH = 3  # pixels, on average around a window
LABEL_SAMPLE_STRIDE = 8  # pixels between the samples that reject a photograph
MAX_SAMPLED_LABEL_COUNT = 256


def resolve_alpha(rgba: Array) -> ImageArray:
    """Return the mask in the alpha channel, or the RGB channels if the alpha channel only trims them.

    A label image on a transparent background is returned with a colour for each id, on black.

    Parameters
    ----------
    rgba : ndarray of uint8, shape (height, width, 4)
    """
    rgb = rgba[..., :3]
    alpha = np.ascontiguousarray(rgba[..., 3])
    is_opaque = alpha > alpha.max() // 2
    if is_opaque.all():
        return rgb
    is_window = alpha >= MIN_WINDOW_ALPHA
    if _is_window(is_window, alpha) and _has_several_colours(rgb, is_window):
        return rgb * is_window[..., None]  # segmentation leaves out the black frame
    opaque_border_fraction = get_border_pixels(is_opaque).mean()
    # A screenshot with rounded corners is an example of a trimmed image.
    is_trimmed = (
        is_opaque.mean() > MIN_TRIMMED_OPAQUE_FRACTION
        and opaque_border_fraction > MIN_TRIMMED_BORDER_FRACTION
    )
    if is_trimmed and _has_several_colours(rgb, is_opaque):
        return rgb
    has_opaque_corners = is_opaque[[0, 0, -1, -1], [0, -1, 0, -1]].all()
    if opaque_border_fraction > MIN_STENCIL_BORDER_FRACTION and has_opaque_corners:
        return ~is_opaque
    label_image = _extract_labels(rgb, alpha, is_opaque)
    if label_image is not None:
        return label_image
    return CutoutMask.from_mask(_extract_cutout(rgb, alpha, is_opaque), np.ascontiguousarray(rgb))


def _is_window(is_window: Mask, alpha: Array) -> bool:
    """Return whether the pixels of `is_window` form a large rectangle with a shadow, or between two bars."""
    x, y, width, height = cv2.boundingRect(is_window.view(np.uint8))
    area = np.count_nonzero(is_window)
    if area < max(MIN_WINDOW_FRACTION * alpha.size, MIN_WINDOW_RECTANGULARITY * width * height):
        return False
    has_shadow = np.count_nonzero(alpha) - area > MIN_SHADOW_WIDTH * 2 * (width + height)
    has_bars = (width == alpha.shape[1] and y > 0) or (height == alpha.shape[0] and x > 0)
    return bool(has_shadow or has_bars)


def _has_several_colours(rgb: Array, mask: Mask) -> bool:
    return any(np.ptp(rgb[..., channel][mask]) > MAX_UNIFORM_COLOUR_RANGE for channel in range(3))


def _extract_labels(rgb: Array, alpha: Array, is_opaque: Mask) -> Array | None:
    """Return the label image, or None if an edge is soft or one colour lies inside others, as in clip art."""
    if not is_opaque.any() or not np.array_equal(alpha, is_opaque * alpha.max()):
        return None
    red, green, blue = (rgb[..., channel].astype(np.int32) for channel in range(3))
    ids = (1 << 24 | red << 16 | green << 8 | blue) * is_opaque
    if len(np.unique(ids[::LABEL_SAMPLE_STRIDE, ::LABEL_SAMPLE_STRIDE])) > MAX_SAMPLED_LABEL_COUNT:
        return None
    is_inner = cv2.erode(is_opaque.view(np.uint8), np.ones((3, 3), np.uint8)).view(bool)
    if not _has_several_colours(rgb, is_opaque) or not np.isin(ids[is_inner], ids[~is_inner]).all():
        return None
    return convert_ids_to_image(ids)


def _extract_cutout(rgb: Array, alpha: Array, is_opaque: Mask) -> Mask:
    """Return the opaque and translucent parts. Translucent black beside a coloured object is its shadow."""
    mask = threshold_soft_mask(alpha, MIN_OPACITY_FRACTION)
    is_translucent = mask & ~is_opaque
    if is_translucent.any() and rgb[is_opaque].max() > MAX_UNIFORM_COLOUR_RANGE:
        mask[is_translucent] = rgb[is_translucent].max(axis=1) > MAX_UNIFORM_COLOUR_RANGE
    return mask
