"""Estimation of the change in a camera's exposure and white balance between two images of one scene.

In the kernels, `samples` and `reference_samples` are float32 colours of shape (sample_count, 3), and
`coefficients` has shape (2, 3): the gain of each channel, then its offset.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from shapescope.core.utils.array_types import Array, ImageArray, Mask
from shapescope.core.utils.jit import kernel

GRID_SIZE = 28  # samples along each side of the image
HYPOTHESIS_COUNT = 48  # gains that are tried besides the identity, each from one sample
HYPOTHESIS_STRIDE = 331  # samples; a prime, which scatters the hypotheses over the image
REFINEMENT_COUNT = 3  # iterations of reweighted least squares
SATURATION_LEVEL = 248  # min 8-bit level of a channel that may have been clipped
FOREGROUND_WEIGHT = 0.15  # relative weight of a sample that was foreground in the previous frame
MIN_NOISE = 1.5  # levels
MIN_GAIN = 0.05


class ExposureFit(NamedTuple):
    """A reference level appears as ``gains * level + offsets``, in each channel.

    Attributes
    ----------
    gains : ndarray of float32, shape (3,)
    offsets : ndarray of float32, shape (3,)
        In levels.
    noise : float
        The mean residual of the inliers, in levels.
    """

    gains: Array
    offsets: Array
    noise: float


def fit_exposure(image: ImageArray, reference_image: Array, foreground_mask: Mask) -> ExposureFit:
    """Fit the mapping from `reference_image` to `image` that most of the scene supports.

    Parameters
    ----------
    image, reference_image : ndarray, shape (height, width, 3)
        RGB levels from 0 to 255.
    foreground_mask : ndarray of bool, shape (height, width)
        Pixels that probably show an object. They have less weight, as has the centre of the image.
    """
    indices, grid_weights = _build_sample_grid(*foreground_mask.shape)
    samples = image.reshape(-1, 3).take(indices, axis=0).astype(np.float32)
    reference_samples = reference_image.reshape(-1, 3).take(indices, axis=0).astype(np.float32)
    prior_weights = np.where(foreground_mask.take(indices), FOREGROUND_WEIGHT * grid_weights, grid_weights)
    coefficients = np.zeros((2, 3), np.float32)
    noise = _fit_coefficients(samples, reference_samples, prior_weights, coefficients)
    return ExposureFit(coefficients[0], coefficients[1], max(noise, MIN_NOISE))


@lru_cache(maxsize=4)
def _build_sample_grid(height: int, width: int) -> tuple[Array, Array]:
    """Return the flat pixel indices of the samples, and weights that increase towards the border."""
    relative_y, relative_x = (np.indices((GRID_SIZE, GRID_SIZE)).reshape(2, -1) + 0.5) / GRID_SIZE
    indices = (relative_y * height).astype(int) * width + (relative_x * width).astype(int)
    centre_distance = 2 * np.maximum(abs(relative_y - 0.5), abs(relative_x - 0.5))
    return indices, 0.1 + centre_distance**3


@kernel
def _fit_coefficients(
    samples: Array, reference_samples: Array, prior_weights: Array, coefficients: Array
) -> float:
    """Refine the best-supported hypothesis into the zeroed `coefficients`. Return the noise in levels."""
    hypothesis = np.zeros((2, 3), np.float32)
    max_support = -1.0
    for hypothesis_index in range(HYPOTHESIS_COUNT + 1):
        seed_index = hypothesis_index * HYPOTHESIS_STRIDE % len(samples)
        for channel in range(3):
            gain = (samples[seed_index, channel] + 2) / (reference_samples[seed_index, channel] + 2)
            hypothesis[0, channel] = gain if hypothesis_index > 0 else 1.0
        support = 0.0
        for index in range(0, len(samples), 3):
            inlier_weight = _compute_inlier_weight(samples, reference_samples, index, hypothesis)
            support += prior_weights[index] * inlier_weight
        # A camera does not turn one colour into another, as a large plain object would.
        gain_ratio = max(hypothesis[0, 0], hypothesis[0, 2]) / min(hypothesis[0, 0], hypothesis[0, 2])
        support /= 1 + 4 * (gain_ratio - 1) ** 2
        if support > max_support:
            max_support = support
            for channel in range(3):
                coefficients[0, channel] = hypothesis[0, channel]

    weights = np.empty(len(samples))
    for _ in range(REFINEMENT_COUNT):
        for index in range(len(samples)):
            inlier_weight = _compute_inlier_weight(samples, reference_samples, index, coefficients)
            weights[index] = prior_weights[index] * inlier_weight
        for channel in range(3):
            _fit_channel(samples, reference_samples, weights, channel, coefficients)

    inlier_count = 1e-9
    residual_sum = 1e-9
    for index in range(len(samples)):
        if weights[index] > 0 and max(samples[index, 1], reference_samples[index, 1]) < SATURATION_LEVEL:
            inlier_count += 1
            residual_sum += _compute_residual(samples, reference_samples, index, coefficients)
    return residual_sum / inlier_count


@kernel
def _compute_residual(samples: Array, reference_samples: Array, index: int, coefficients: Array) -> float:
    """Return a sample's max error over the channels. Only darkening counts against a saturated reference."""
    residual = 0.0
    for channel in range(3):
        reference_level = reference_samples[index, channel]
        expected_level = min(coefficients[0, channel] * reference_level + coefficients[1, channel], 255)
        difference = samples[index, channel] - expected_level
        residual = max(residual, -difference if reference_level >= SATURATION_LEVEL else abs(difference))
    return residual


@kernel
def _compute_inlier_weight(
    samples: Array, reference_samples: Array, index: int, coefficients: Array
) -> float:
    """Return a weight from 1 for an exact fit to 0 at a tolerance that increases with brightness."""
    residual = _compute_residual(samples, reference_samples, index, coefficients)
    tolerance = 10 + 0.06 * samples[index, 1]
    return max(1 - (residual / tolerance) ** 2, 0.0)


@kernel
def _fit_channel(
    samples: Array, reference_samples: Array, weights: Array, channel: int, coefficients: Array
) -> None:
    """Update one channel of `coefficients` by weighted least squares, with the reference level as x."""
    weight_sum = 0.0
    x_sum = 0.0
    y_sum = 0.0
    xx_sum = 0.0
    xy_sum = 0.0
    for index in range(len(samples)):
        x = reference_samples[index, channel]
        y = samples[index, channel]
        if max(y, x) < SATURATION_LEVEL:
            weight = weights[index]
            weight_sum += weight
            x_sum += weight * x
            y_sum += weight * y
            xx_sum += weight * x * x
            xy_sum += weight * x * y
    # Regularise the offset towards zero, because a plain scene cannot distinguish it from a gain.
    weight_sum = 1.02 * weight_sum + 1
    # Regularise the gain towards its current value.
    xx_sum += 100
    xy_sum += 100 * coefficients[0, channel]
    gain = max((weight_sum * xy_sum - x_sum * y_sum) / (weight_sum * xx_sum - x_sum * x_sum), MIN_GAIN)
    coefficients[0, channel] = gain
    coefficients[1, channel] = (y_sum - gain * x_sum) / weight_sum
