"""The texture descriptor: pooled random features of the local grey-level structure inside a shape.

No measure changes with rotation, reflection or size, and all are relative to the object's brightness.
"""

import math
from functools import cache

import cv2
import numpy as np

from shapescope.core.descriptors.colour import select_object_indices
from shapescope.core.descriptors.pixel_crop import compute_normalised_size, resize_crop
from shapescope.core.utils.array_types import Array
from shapescope.core.utils.jit import fastmath_kernel

TEXTURE_FEATURE_COUNT = 256
OBJECT_AREA = 2000  # pixels, to which the object is resized
MAX_POINT_COUNT = 400  # at which the measures are taken
MEASURE_COUNT = 11
MARGIN = 2  # pixels around the reduced image, so that every point has neighbours
FINE_SIGMA = 0.6  # pixels, of each of three blurs
MEDIUM_SIGMA = 1.4
COARSE_SIGMA = 3.5
DARK_LEVEL = 13.0  # 8-bit levels added to the object's brightness, so that noise on black is no texture
MIN_CONTRAST = 0.01  # of that brightness, below which a response is mostly noise
MIN_GRAIN_VARIANCE = 0.05**2


def compute_texture_features(pixels: Array) -> Array:
    """Return the (TEXTURE_FEATURE_COUNT,) float32 descriptor of a result of `crop_pixels`."""
    size = compute_normalised_size(pixels, OBJECT_AREA)
    if size[0] > pixels.shape[1]:
        pixels = resize_crop(pixels, size)
    sums, squares = _accumulate_levels(np.ascontiguousarray(pixels), *size)
    mask = sums[..., 1] >= sums[..., 1].max() / 2
    rows, columns = np.divmod(select_object_indices(mask, MAX_POINT_COUNT), mask.shape[1])
    depths = cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, 3)
    blurs = [
        cv2.GaussianBlur(sums, (2 * round(2 * sigma) + 1,) * 2, sigma, borderType=cv2.BORDER_CONSTANT)
        for sigma in (FINE_SIGMA, MEDIUM_SIGMA, COARSE_SIGMA)
    ]
    measures = _compute_measures(sums, squares, blurs[0], blurs[1], blurs[2], depths, rows, columns)
    return _pool_responses(measures, *_draw_weights())


@fastmath_kernel
def _accumulate_levels(pixels: Array, width: int, height: int) -> tuple[Array, Array]:
    """Reduce a crop to `width` × `height` by bilinear splatting, inside an empty margin of `MARGIN` pixels.

    Returns
    -------
    sums : ndarray of shape (height + 2 * MARGIN, width + 2 * MARGIN, 2)
        Of the weighted grey levels, and of the weights. Their ratio ignores what is outside the object.
    squares : ndarray of shape (height + 2 * MARGIN, width + 2 * MARGIN)
        The sums of the weighted squared levels.
    """
    sums = np.zeros((height + 2 * MARGIN, width + 2 * MARGIN, 2), np.float32)
    squares = np.zeros(sums.shape[:2], np.float32)
    line = np.empty((3, sums.shape[1]), np.float32)  # the three sums of one row of `pixels`
    x_scale = width / pixels.shape[1]
    for row in range(pixels.shape[0]):
        line[:] = 0
        for column in range(pixels.shape[1]):
            if pixels[row, column, 3]:
                level = (
                    0.3 * pixels[row, column, 0]
                    + 0.59 * pixels[row, column, 1]
                    + 0.11 * pixels[row, column, 2]
                )
                x = (column + 0.5) * x_scale + MARGIN - 0.5
                left = np.uint32(x)  # unsigned, so that indexing tests no sign
                for channel, value in enumerate((level, 1.0, level * level)):
                    line[channel, left] += (left + 1 - x) * value
                    line[channel, left + np.uint32(1)] += (x - left) * value
        y = (row + 0.5) * height / pixels.shape[0] + MARGIN - 0.5
        for target_row in range(int(y), int(y) + 2):
            weight = np.float32(1 - abs(target_row - y))
            for column in range(line.shape[1]):
                sums[target_row, column, 0] += weight * line[0, column]
                sums[target_row, column, 1] += weight * line[1, column]
                squares[target_row, column] += weight * line[2, column]
    return sums, squares


@fastmath_kernel
def _compute_measures(
    sums: Array,
    squares: Array,
    fine: Array,
    medium: Array,
    coarse: Array,
    depths: Array,
    rows: Array,
    columns: Array,
) -> Array:
    """Return the (point_count, MEASURE_COUNT) measures, each about in [-1, 1]. No point is on the border."""
    gain = 1 / ((squares.sum() / sums[..., 1].sum()) ** 0.5 + DARK_LEVEL)
    radii = np.hypot(rows - rows.mean(), columns - columns.mean()) + 1e-6
    mean_radius = radii.mean()
    max_depth = depths.max()
    measures = np.empty((len(rows), MEASURE_COUNT), np.float32)
    for index in range(len(rows)):
        y = rows[index]
        x = columns[index]
        fine_level = gain * _get_level(fine, y, x)
        medium_level = gain * _get_level(medium, y, x)
        coarse_level = gain * _get_level(coarse, y, x)
        # The variance within one pixel, of a pattern that is too fine for the reduced image.
        grain = gain**2 * abs(squares[y, x] / (sums[y, x, 1] + 1e-9) - _get_level(sums, y, x) ** 2)
        point = measures[index]
        point[0] = 2 * math.sqrt(fine_level) - 1.7
        point[1] = 2 * math.sqrt(coarse_level) - 1.7
        point[2] = 4 * (fine_level - medium_level)
        point[3] = 3 * (medium_level - coarse_level)
        point[4] = 3 * math.sqrt(math.sqrt(grain + MIN_GRAIN_VARIANCE)) - 1.2
        point[5], point[6] = _measure_derivatives(fine, y, x, FINE_SIGMA, gain)
        point[7], point[8] = _measure_derivatives(medium, y, x, MEDIUM_SIGMA, gain)
        point[9] = 2.5 * math.sqrt(depths[y, x] / max_depth) - 1.4
        point[10] = 1.5 * (radii[index] / mean_radius - 1)
    return measures


@fastmath_kernel
def _get_level(sums: Array, y: int, x: int) -> float:
    return sums[y, x, 0] / (sums[y, x, 1] + 1e-9)


@fastmath_kernel
def _measure_derivatives(sums: Array, y: int, x: int, sigma: float, gain: float) -> tuple[float, float]:
    """Return the strength of an edge, and that of a line as opposed to a spot."""
    left, right = _get_level(sums, y, x - 1), _get_level(sums, y, x + 1)
    top, bottom = _get_level(sums, y - 1, x), _get_level(sums, y + 1, x)
    falling = _get_level(sums, y - 1, x - 1) + _get_level(sums, y + 1, x + 1)
    rising = _get_level(sums, y + 1, x - 1) + _get_level(sums, y - 1, x + 1)
    edge = ((right - left) ** 2 + (bottom - top) ** 2) * (gain * sigma / 2) ** 2
    line = ((left + right - top - bottom) ** 2 + (falling - rising) ** 2 / 4) * (gain * sigma**2) ** 2
    floor = MIN_CONTRAST**2
    return 3 * math.sqrt(math.sqrt(edge + floor)) - 1, 3 * math.sqrt(math.sqrt(line + floor)) - 1


@fastmath_kernel
def _pool_responses(measures: Array, directions: Array, thresholds: Array) -> Array:
    """Return the square root of the mean rectified response to each direction."""
    totals = np.zeros(TEXTURE_FEATURE_COUNT, np.float32)
    for point in range(len(measures)):
        for feature in range(TEXTURE_FEATURE_COUNT):
            response = -thresholds[feature]
            for measure in range(MEASURE_COUNT):
                response += measures[point, measure] * directions[measure, feature]
            totals[feature] += max(response, np.float32(0))
    return np.sqrt(totals / np.float32(len(measures) * TEXTURE_FEATURE_COUNT))


@cache
def _draw_weights() -> tuple[Array, Array]:
    rng = np.random.default_rng(0)
    directions = rng.standard_normal((MEASURE_COUNT, TEXTURE_FEATURE_COUNT), np.float32)
    return directions / np.linalg.norm(directions, axis=0), rng.random(TEXTURE_FEATURE_COUNT, np.float32)
