"""The colour that a plain, unevenly lit background has behind the objects, and how far pixels are from it.

A difference from the background has two parts, both in fractions of its brightness. *Shade* runs along
the background's own colour, as more or less light would. *Tint* is the rest, which no shadow explains.
"""

import math
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from shapescope.core.utils.array_types import Array, ImageArray
from shapescope.core.utils.jit import fastmath_kernel

BLACK_LEVEL = 24  # added to each channel, so that a black background has a direction and a brightness
MIN_TINT_NOISE = 0.022
MIN_SHADE_NOISE = 0.06
GRID_SIDE = 24  # samples
DEGREE = 4
# The degree of each fit, and whether it takes only the border: it starts stiff where the background is
# most certain, then bends and moves in.
SCHEDULE = ((1, True), (2, True), (2, False), (4, False), (4, False))
X_POWERS, Y_POWERS = np.array([(degree - k, k) for degree in range(DEGREE + 1) for k in range(degree + 1)]).T
COLOUR_RADIUS = 60  # 8-bit levels, summed over the channels, within which two colours are near
RIDGE = 0.01  # keeps the surface smooth behind a large object


class BackgroundSurface(NamedTuple):
    """Each pixel's difference from the fitted background, in fractions of its brightness."""

    tints: Array  # (height, width) float32
    shades: Array  # (height, width) float32, negative where the image is darker
    tint_noise: float  # the background itself differs from the fit by up to this much
    shade_noise: float


def fit_background_surface(image: ImageArray) -> BackgroundSurface:
    """Fit a polynomial per channel to the pixels of a small RGB image that agree with its border."""
    height, width = image.shape[:2]
    monomials, is_border = _make_grid()
    # Half a step in from the edge, where scans and videos often have a line.
    samples = cv2.resize(image, (GRID_SIDE, GRID_SIDE), interpolation=cv2.INTER_NEAREST_EXACT).reshape(-1, 3)
    weights = np.zeros((len(X_POWERS), 3), np.float32)
    weights[0] = _find_commonest_colour(samples[is_border])
    for degree, only_border in SCHEDULE:
        is_inlier, tint_noise, shade_noise = _find_inliers(samples, monomials @ weights, is_border)
        term_count = (degree + 1) * (degree + 2) // 2
        terms: Array = monomials[:, :term_count].T * (is_inlier & is_border if only_border else is_inlier)
        normal = terms @ terms.T + np.diag(np.array([1e-6] + [RIDGE] * (term_count - 1), np.float32))
        weights[:term_count] = cv2.solve(normal, terms @ samples, flags=cv2.DECOMP_CHOLESKY)[1]
    # The surface is a sum of products, so rows and columns are evaluated separately.
    table = np.zeros((DEGREE + 1, DEGREE + 1, 3), np.float32)
    table[Y_POWERS, X_POWERS] = weights
    colours = _make_powers(height) @ (_make_powers(width) @ table).reshape(DEGREE + 1, -1)
    tints, shades = _compute_differences(image.ravel(), colours.ravel())
    return BackgroundSurface(
        tints.reshape(height, width), shades.reshape(height, width), tint_noise, shade_noise
    )


def _find_commonest_colour(colours: Array) -> Array:
    """Find the mode of (n, 3) colours, which survives objects that cover half of the border."""
    channels = np.ascontiguousarray(colours.T, np.int16)
    distances = np.abs(channels[:, :, None] - channels[:, None]).sum(axis=0)
    return colours[np.minimum(distances, COLOUR_RADIUS).sum(axis=1).argmin()]


def _find_inliers(samples: Array, fitted: Array, is_border: Array) -> tuple[Array, float, float]:
    """Which samples lie within the border's noise of the surface, and that noise in tint and in shade."""
    tints, shades = _compute_differences(samples.ravel(), fitted.ravel())
    shades = np.abs(shades)
    rank = int(0.42 * np.count_nonzero(is_border))
    tint_noise = max(MIN_TINT_NOISE, 4.5 * float(np.sort(tints[is_border])[rank]))
    shade_noise = max(MIN_SHADE_NOISE, 6 * float(np.sort(shades[is_border])[rank]))
    return (tints <= tint_noise) & (shades <= shade_noise), tint_noise, shade_noise


def _make_powers(count: int) -> Array:
    """Make the powers of the centres of `count` pixels that span -1 to 1."""
    return np.vander((2 * np.arange(count) + 1) / count - 1, DEGREE + 1, increasing=True).astype(np.float32)


@cache
def _make_grid() -> tuple[Array, Array]:
    """Make the monomials of each sample, and whether it lies on the border."""
    rows, columns = np.indices((GRID_SIDE, GRID_SIDE)).reshape(2, -1)
    powers = _make_powers(GRID_SIDE)
    is_border = (np.minimum(rows, columns) == 0) | (np.maximum(rows, columns) == GRID_SIDE - 1)
    return powers[rows][:, Y_POWERS] * powers[columns][:, X_POWERS], is_border


@fastmath_kernel
def _compute_differences(levels: Array, background: Array) -> tuple[Array, Array]:
    """Compute each pixel's tint and shade, from the interleaved RGB levels of image and background."""
    tints = np.empty(len(levels) // 3, np.float32)
    shades = np.empty_like(tints)
    zero = np.float32(0)  # 32 bits, so that twice as many pixels are done at once
    one = np.float32(1)
    for index in range(len(tints)):
        power = product = squared_difference = zero
        for channel in range(3):
            expected = min(max(background[3 * index + channel], zero), np.float32(255))
            difference = np.float32(levels[3 * index + channel]) - expected
            expected += np.float32(BLACK_LEVEL)
            power += expected * expected
            product += difference * expected
            squared_difference += difference * difference
        shade = product / power
        # A dark colour has little room to differ in tint.
        tints[index] = math.sqrt(max(squared_difference / power - shade * shade, zero)) / min(
            max(one + shade, np.float32(0.2)), one
        )
        shades[index] = shade
    return tints, shades
