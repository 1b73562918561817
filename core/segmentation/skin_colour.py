"""Skin by its colour alone.

Skin of any darkness has much the same ratios of red to green to blue. That gives a prior, which colours
that line the image's border weaken. The image's own skin and background then refine it.
"""

import math

import cv2
import numpy as np

from shapescope.core.segmentation.chromaticity import (
    BIN_RATIOS,
    BLACK_LEVEL,
    BRIGHTNESS_BIN_COUNT,
    compute_colour_bins,
    compute_histogram,
)
from shapescope.core.segmentation.image_ops import KERNEL_3X3
from shapescope.core.segmentation.mask_refinement import resolve_uncertain_pixels
from shapescope.core.utils.array_types import Array, ImageArray, Mask, get_border_pixels

# Of skin, in the plane of the two logarithmic ratios.
HUE = 0.6  # radians from redness towards yellowness
HUE_SPREAD = 0.5
MIN_SATURATION = 0.17  # the distance from grey
MAX_SATURATION = 0.85
BRIGHTNESS_WEIGHTS = np.array((0.5, 1, 1, 1, 1, 1), np.float32)  # the darkest colours are mostly noise
WHITE_BALANCE_WEIGHT = 0.5  # the palest part of the border may be a tinted wall, and not tinted light
MIN_PEAK_PROBABILITY = 0.25  # at which an image's likeliest patches are skin
SAMPLE_STRIDE = 2  # pixels
ROUND_COUNT = 2
CERTAIN_PROBABILITY = 0.88
POSSIBLE_PROBABILITY = 0.06


def find_skin_by_colour(image: ImageArray, is_excluded: Mask) -> Mask:
    """Find the pixels of a small RGB image that have the colour of its skin, except `is_excluded`."""
    bins = compute_colour_bins(image)
    inset = np.s_[2:-2, 2:-2]  # videos often have a line at the edge
    sampled_bins = np.ascontiguousarray(bins[::SAMPLE_STRIDE, ::SAMPLE_STRIDE])
    border_bins = get_border_pixels(bins[inset])
    border_ratios = compute_histogram(border_bins) / border_bins.size
    border_ratios /= compute_histogram(sampled_bins) / sampled_bins.size + 1e-4
    prior = _compute_prior(*_estimate_colour_cast(get_border_pixels(image[inset]))) / (1 + border_ratios**2)
    table = prior
    for _ in range(ROUND_COUNT):
        table = _update_probabilities(table, prior, sampled_bins)
    probabilities = cv2.blur(table.take(bins), (3, 3)) * ~is_excluded
    is_certain = cv2.erode(probabilities, KERNEL_3X3) > CERTAIN_PROBABILITY
    return resolve_uncertain_pixels(is_certain, probabilities > POSSIBLE_PROBABILITY, image)


def _estimate_colour_cast(colours: Array) -> tuple[float, float]:
    """Estimate the light's redness and yellowness from the palest of (n, 3) colours, if nearly white."""
    palest = np.argsort(np.minimum.reduce(colours.T))[int(0.85 * len(colours)) :]
    red, green, blue = np.log(colours[palest].mean(axis=0) + BLACK_LEVEL).tolist()
    redness = red - green
    yellowness = green - blue
    weight = WHITE_BALANCE_WEIGHT * _compute_sigmoid(0.25 - redness, 0.03)
    weight *= _compute_sigmoid(0.45 - math.hypot(redness, yellowness), 0.05)
    return float(weight * redness), float(weight * yellowness)


def _compute_prior(redness: float, yellowness: float) -> Array:
    across = BIN_RATIOS[:, None] - redness
    down = BIN_RATIOS - yellowness
    hue_errors = ((np.arctan2(down, across) - HUE) / HUE_SPREAD) ** 2
    saturations = np.sqrt(across**2 + down**2)
    prior = np.exp(-np.minimum(hue_errors**2 / 2, 20))
    prior *= _compute_sigmoid(saturations - MIN_SATURATION, 0.035)
    prior *= _compute_sigmoid(MAX_SATURATION - saturations, 0.07)
    return prior[..., None] * BRIGHTNESS_WEIGHTS


def _update_probabilities(table: Array, prior: Array, bins: Array) -> Array:
    """Bayes' rule, with the colours of the likely patches against those of everything away from them."""
    patches = cv2.blur(table.take(bins), (3, 3))
    rank = int(0.98 * patches.size)
    peak = np.partition(patches.ravel(), rank)[rank]
    weights = np.clip(2.5 / max(peak, MIN_PEAK_PROBABILITY) * patches - 1, 0, 1)
    skin = cv2.GaussianBlur(compute_histogram(bins, weights), (7, 7), 1.4)
    # The same skin may be lit more or less elsewhere.
    mean_over_brightness = skin @ np.full((BRIGHTNESS_BIN_COUNT, 1), 1 / BRIGHTNESS_BIN_COUNT, np.float32)
    skin = (0.6 * skin + 0.4 * mean_over_brightness) * (prior + 0.2)
    return skin / (skin + 0.18 * compute_histogram(bins, 1 - cv2.dilate(weights, KERNEL_3X3)) + 0.02)


def _compute_sigmoid(value: Array | float, width: float) -> Array:
    return 0.5 + 0.5 * np.tanh(value / (2 * width))
