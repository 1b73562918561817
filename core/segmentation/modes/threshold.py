"""The `threshold` mode: the foreground is everything darker, or lighter, than a grey level."""

import cv2
import numpy as np

from shapescope.core.segmentation.context import SegmentationContext
from shapescope.core.segmentation.image_ops import downsample
from shapescope.core.segmentation.options import Polarity, Segmentation, ThresholdRule
from shapescope.core.segmentation.result import SegmentationResult
from shapescope.core.utils.array_types import ImageArray, Mask, get_border_pixels

MIN_CONTRAST = 10  # grey levels; Otsu's method splits anything, even the noise of an empty image


class ThresholdMode:
    """Threshold the grey image by `options.rule` and `options.polarity`."""

    def segment(self, context: SegmentationContext) -> SegmentationResult:
        """Segment the cropped image at full resolution."""
        image = context.cropped_image
        grey_image = image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
        if context.options.rule == ThresholdRule.ADAPTIVE:
            return SegmentationResult(_apply_adaptive_threshold(grey_image, context.options.polarity))
        return SegmentationResult(_apply_global_threshold(grey_image, context.options))


def _apply_global_threshold(grey_image: ImageArray, options: Segmentation) -> Mask:
    is_fixed = options.rule == ThresholdRule.FIXED
    threshold = options.level - 1 if is_fixed else _compute_otsu_threshold(grey_image)
    if threshold is None:
        return np.zeros(grey_image.shape, bool)
    light_mask = grey_image > threshold
    if options.polarity == Polarity.AUTO:
        is_foreground_dark = bool(get_border_pixels(light_mask).mean() > 0.5)
    else:
        is_foreground_dark = options.polarity == Polarity.DARK
    return ~light_mask if is_foreground_dark else light_mask


def _compute_otsu_threshold(grey_image: ImageArray) -> float | None:
    """Return the highest level of the dark class, or None if `grey_image` has too little contrast."""
    threshold, light_mask = cv2.threshold(grey_image, 0, 1, cv2.THRESH_OTSU)
    downsampled_image = downsample(grey_image)[0]  # averaged, so that noise does not count as contrast
    is_binary = threshold == 0 and grey_image.max() == 1
    if light_mask.any() and (is_binary or np.ptp(downsampled_image) >= MIN_CONTRAST):
        return threshold
    return None


def _apply_adaptive_threshold(grey_image: ImageArray, polarity: Polarity) -> Mask:
    """Apply Otsu's method to the difference from the local background.

    The background is a morphological closing or opening. A local mean would leave large objects hollow.
    """
    downsampled_image = cv2.blur(downsample(grey_image)[0], (3, 3))
    if polarity == Polarity.AUTO:
        is_foreground_dark = _is_foreground_dark(downsampled_image)
    else:
        is_foreground_dark = polarity == Polarity.DARK
    kernel_size = min(downsampled_image.shape) * 2 // 3 | 1
    structuring_element = np.ones((kernel_size, kernel_size), np.uint8)
    operation = cv2.MORPH_CLOSE if is_foreground_dark else cv2.MORPH_OPEN
    downsampled_background = cv2.morphologyEx(downsampled_image, operation, structuring_element)
    background = cv2.resize(downsampled_background, grey_image.shape[::-1])
    if is_foreground_dark:
        difference = cv2.subtract(background, grey_image)
    else:
        difference = cv2.subtract(grey_image, background)
    threshold = _compute_otsu_threshold(difference)
    if threshold is None:
        return np.zeros(grey_image.shape, bool)
    return difference > max(threshold, MIN_CONTRAST)


def _is_foreground_dark(grey_image: ImageArray) -> bool:
    """Guess the polarity from the skew of the residual from a surface fitted to the border pixels.

    The surface is quadratic, because a plane would take the centre of a vignette for a light object.
    """
    height, width = grey_image.shape
    y, x = np.meshgrid(np.linspace(-1, 1, height), np.linspace(-1, 1, width), indexing="ij", sparse=True)
    monomials = np.broadcast_arrays(np.ones(1), x, y, x * y, x * x, y * y)
    design_matrix = np.column_stack([get_border_pixels(monomial) for monomial in monomials])
    border_levels = get_border_pixels(grey_image)
    coefficients = np.linalg.lstsq(design_matrix, border_levels)[0]
    # Refit without the outliers, which are objects that touch the border.
    errors = np.abs(border_levels - design_matrix @ coefficients)
    is_inlier = errors <= 2 * np.median(errors)
    coefficients = np.linalg.lstsq(design_matrix[is_inlier], border_levels[is_inlier])[0]
    residuals = grey_image - np.tensordot(coefficients, monomials, axes=1)
    return bool(np.sum(residuals * residuals * residuals) <= 0)
