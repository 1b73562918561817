"""A histogram of tangent directions on an upright grid: the only descriptor that depends on rotation."""

import math

import numpy as np

from shapescope.core.geometry.shape import Shape
from shapescope.core.utils.array_types import Array
from shapescope.core.utils.jit import kernel

GRID_SIZE = 6  # rows, and columns
GRID_EXTENT = 2.4  # the grid's width and height, in RMS radii
DIRECTION_COUNT = 12

_BIN_INDICES = np.arange(GRID_SIZE * GRID_SIZE * DIRECTION_COUNT).reshape(
    GRID_SIZE, GRID_SIZE, DIRECTION_COUNT
)
MIRROR_PERMUTATION = _BIN_INDICES[:, ::-1, -np.arange(DIRECTION_COUNT)].ravel()
ORIENTATION_PERMUTATIONS = np.array(
    (_BIN_INDICES.ravel(), MIRROR_PERMUTATION)
)  # the identity, and the left-right mirror
_MIRRORED_BIN_PAIRS = ORIENTATION_PERMUTATIONS[:, _BIN_INDICES.ravel() < MIRROR_PERMUTATION]


def compute_orientation_histogram(shape: Shape) -> Array:
    """Compute the square root of the orientation histogram.

    Returns
    -------
    ndarray of shape (GRID_SIZE * GRID_SIZE * DIRECTION_COUNT,), float32
        L2-normalised, and ordered by row, column and direction. Mirroring the shape from left to right
        permutes it by `MIRROR_PERMUTATION`.
    """
    return np.sqrt(_accumulate_histogram(shape.standardised_outline).ravel())


def compute_folded_orientation_histogram(shape: Shape) -> Array:
    """Compute the sums and then the absolute differences of mirrored bins, which are mirror-invariant."""
    left, right = compute_orientation_histogram(shape)[_MIRRORED_BIN_PAIRS]
    return np.concatenate((left + right, np.abs(left - right)))


def compute_facing_features(shape: Shape) -> Array:
    """Compute the signed differences of mirrored bins, which folding discards and mirroring negates."""
    left, right = compute_orientation_histogram(shape)[_MIRRORED_BIN_PAIRS]
    return left - right


@kernel
def _accumulate_histogram(outline: Array) -> Array:
    """Bin every second point by row, column and direction, with trilinear interpolation.

    Requires a standardised `outline` of at least four points x + iy.
    """
    point_count = len(outline)
    x_variance = 0.0
    for point in outline:
        x_variance += point.real**2 / point_count
    # Width and height are partly equalised, so that an elongated shape fills the grid.
    width = math.sqrt(x_variance + 1e-6)
    height = math.sqrt(max(1 - x_variance, 0.0) + 1e-6)
    x_scale = 1 / math.sqrt(width * (width + height))
    y_scale = 1 / math.sqrt(height * (width + height))
    histogram = np.zeros((GRID_SIZE, GRID_SIZE, DIRECTION_COUNT), np.float32)
    for i in range(0, point_count, 2):
        tangent = outline[i + 3 - point_count] - outline[i - 3]  # negative indices wrap around
        radians = math.atan2(tangent.imag * y_scale, tangent.real * x_scale)
        # `angle`, `x` and `y` are in bins.
        angle = (radians / (2 * math.pi) + 1) * DIRECTION_COUNT
        x = min(max(outline[i].real * x_scale / GRID_EXTENT + 0.5, 0.0), 0.9999) * (GRID_SIZE - 1)
        y = min(max(outline[i].imag * y_scale / GRID_EXTENT + 0.5, 0.0), 0.9999) * (GRID_SIZE - 1)
        for row in range(int(y), int(y) + 2):
            for column in range(int(x), int(x) + 2):
                weight = (1 - abs(y - row)) * (1 - abs(x - column)) * 2 / point_count
                for direction in range(int(angle), int(angle) + 2):
                    histogram[row, column, direction % DIRECTION_COUNT] += weight * (
                        1 - abs(angle - direction)
                    )
    return histogram
