"""A soft polar histogram of an outline's points, by sector, ring and tangent direction.

Sectors are counted from the principal axis. A direction is measured from the tangent of the circle
about the centroid that passes through the point.
"""

import cmath
import math
from typing import NamedTuple

import numpy as np

from shapescope.core.descriptors.random_features import RandomWeights, generate_random_weights
from shapescope.core.geometry.polygon import compute_second_moment
from shapescope.core.geometry.shape import Shape
from shapescope.core.utils.array_types import Array
from shapescope.core.utils.jit import fastmath_kernel


class PolarBins(NamedTuple):
    """The bins within each sector."""

    ring_count: int
    direction_count: int
    inner_radius: float  # of the first ring, in RMS radii
    outer_radius: float  # of the last ring, in RMS radii


SECTOR_COUNT = 16
COARSE_RING_COUNT = 3
COARSE_DIRECTION_COUNT = 10
COARSE_BINS_PER_SECTOR = COARSE_RING_COUNT * COARSE_DIRECTION_COUNT
COARSE_BINS = PolarBins(COARSE_RING_COUNT, COARSE_DIRECTION_COUNT, inner_radius=0.5, outer_radius=1.4)
FINE_BINS = PolarBins(ring_count=4, direction_count=12, inner_radius=0.35, outer_radius=1.5)

# The fraction by which a line is compressed along its axis. It makes an elongated shape fill the bins.
MAX_COMPRESSION = 0.3
ADJACENT_SECTOR_WEIGHT = 0.4  # the blur across sectors represents those that a view skips
ROOT_EPSILON = 1e-4  # added to each bin, since the square root has an infinite slope at 0
POLAR_FEATURE_COUNT = 512
VIEW_OFFSET_COUNT = SECTOR_COUNT // 4 + 1  # a view reads every second sector, up to the opposite one
# Rows: identity, mirror, half turn, both. This Hadamard matrix is its own inverse, up to a factor of 4.
FLIP_SIGNS = np.array(((1, 1, 1, 1), (1, -1, 1, -1), (1, 1, -1, -1), (1, -1, -1, 1)), np.float32)


def _compute_fine_permutations() -> Array:
    """Return the permutation of the fine histogram for each rotation, and then for each mirrored rotation."""
    histogram_shape = (SECTOR_COUNT, FINE_BINS.ring_count, FINE_BINS.direction_count)
    indices = np.arange(math.prod(histogram_shape)).reshape(histogram_shape)
    permutations: list[Array] = []
    for flipped in (indices, indices[::-1, :, ::-1]):
        permutations.extend(np.roll(flipped, shift, axis=0).ravel() for shift in range(SECTOR_COUNT))
    return np.array(permutations)


POLAR_PERMUTATIONS = _compute_fine_permutations()


class PolarHistogramDescriptor:
    """Random ReLU features of the coarse histogram, with one view starting at each sector.

    A mirror and a half turn only permute bins. From the sums and differences of the permuted bins, one
    matrix product gives a feature's pre-activation for all four flips.
    """

    def __init__(self) -> None:
        even_weights, odd_weights, self._bias = generate_polar_weights()
        # A view's even and odd measures are the sums and differences of the sectors ahead and the mirrored
        # sectors behind. Both are linear, so they reduce to one weight for each bin.
        bin_weights = np.zeros(
            (SECTOR_COUNT, COARSE_RING_COUNT, COARSE_DIRECTION_COUNT, POLAR_FEATURE_COUNT), np.float32
        )
        offsets = 2 * np.arange(VIEW_OFFSET_COUNT)
        view_shape = (VIEW_OFFSET_COUNT, *bin_weights.shape[1:])
        bin_weights[offsets] += (even_weights + odd_weights).reshape(view_shape)
        bin_weights[-offsets, :, ::-1] += (even_weights - odd_weights).reshape(view_shape)
        orbits = _compute_flip_orbits()
        self._weights = np.tensordot(FLIP_SIGNS / 4, bin_weights.reshape(-1, POLAR_FEATURE_COUNT)[orbits], 1)
        view_starts = COARSE_BINS_PER_SECTOR * np.arange(SECTOR_COUNT // 2)
        self._bin_indices = (orbits[:, None] + view_starts[:, None]).reshape(4, -1)

    def __call__(self, shape: Shape) -> Array:
        """Return `POLAR_FEATURE_COUNT` float32 features, invariant to scale, rotation and mirroring."""
        roots = _compute_blurred_roots(compute_polar_histogram(shape.standardised_outline, COARSE_BINS))
        flip_components = FLIP_SIGNS @ roots.take(self._bin_indices, mode="wrap")
        products = flip_components.reshape(4, SECTOR_COUNT // 2, -1) @ self._weights
        return _pool_over_flips(products, self._bias)


def generate_polar_weights() -> RandomWeights:
    """Generate the fixed weights of `PolarHistogramDescriptor`."""
    # Most of an outline runs around the centroid as a circle does, so the mean peaks at direction 0.
    cosines = np.cos((np.arange(COARSE_DIRECTION_COUNT) + 0.5) * 2 * np.pi / COARSE_DIRECTION_COUNT)
    even_means = np.tile(0.035 + 0.15 * np.maximum(cosines, 0) ** 2, VIEW_OFFSET_COUNT * COARSE_RING_COUNT)
    scales = np.full(2 * VIEW_OFFSET_COUNT * COARSE_BINS_PER_SECTOR, 0.055)
    return generate_random_weights(POLAR_FEATURE_COUNT, even_means, scales, sparsity=0.5)


def compute_fine_polar_histogram(shape: Shape) -> Array:
    """Compute the square root of the histogram with `FINE_BINS`.

    Returns
    -------
    ndarray of shape (SECTOR_COUNT * ring_count * direction_count,), float32
        L2-normalised. Rotating or mirroring the shape permutes it by a row of `POLAR_PERMUTATIONS`.
    """
    return np.sqrt(compute_polar_histogram(shape.standardised_outline, FINE_BINS).ravel())


def compute_polar_histogram(outline: Array, bins: PolarBins) -> Array:
    """Bin every second point of an outline, with trilinear interpolation.

    Parameters
    ----------
    outline : ndarray of shape (point_count,), complex
        A standardised outline x + iy with an even point_count, such as `Shape.standardised_outline`.
    bins : PolarBins

    Returns
    -------
    ndarray of shape (SECTOR_COUNT, ring_count, direction_count), float32
        Sums to 1.
    """
    moment = compute_second_moment(outline)
    rotation = cmath.exp(-0.5j * cmath.phase(moment))
    xs, ys = _compute_positions_and_directions(outline, rotation, MAX_COMPRESSION * abs(moment))
    return _accumulate_histogram(np.sqrt(xs[0] ** 2 + ys[0] ** 2), np.arctan2(ys, xs), *bins)


def _compute_flip_orbits() -> Array:
    """Return a quarter of the coarse bins that one view reads, under each flip of `FLIP_SIGNS`, one a row."""
    indices = np.arange(SECTOR_COUNT * COARSE_BINS_PER_SECTOR).reshape(
        SECTOR_COUNT, COARSE_RING_COUNT, COARSE_DIRECTION_COUNT
    )
    mirrored = indices[-np.arange(SECTOR_COUNT), :, ::-1]
    half_turn = SECTOR_COUNT // 2
    flips = (indices, mirrored, np.roll(indices, half_turn, axis=0), np.roll(mirrored, half_turn, axis=0))
    return np.array([flip[:half_turn:2, :, : COARSE_DIRECTION_COUNT // 2].ravel() for flip in flips])


@fastmath_kernel
def _compute_positions_and_directions(
    outline: Array, rotation: complex, compression: float
) -> tuple[Array, Array]:
    """Return x and y of every second point (row 0), and of its tangent relative to the circle's (row 1).

    Requires `rotation` to map the principal axis to the x axis, along which the outline is compressed,
    and an even number of at least four points.
    """
    point_count = len(outline)
    xs = np.empty((2, point_count // 2), np.float32)
    ys = np.empty((2, point_count // 2), np.float32)
    scale = 1 / math.sqrt(1 + compression**2 - 2 * compression**2 / MAX_COMPRESSION)  # restores RMS radius 1
    for i in range(0, point_count, 2):
        position = outline[i] * rotation
        tangent = (outline[i + 3 - point_count] - outline[i - 3]) * rotation  # negative indices wrap around
        position = (position - compression * position.conjugate()) * scale
        direction = (tangent - compression * tangent.conjugate()) * (1j * position).conjugate()
        xs[0, i // 2] = position.real
        ys[0, i // 2] = position.imag
        xs[1, i // 2] = direction.real
        ys[1, i // 2] = direction.imag
    return xs, ys


@fastmath_kernel
def _accumulate_histogram(
    radii: Array,
    angles: Array,
    ring_count: int,
    direction_count: int,
    inner_radius: float,
    outer_radius: float,
) -> Array:
    """Split each point's weight between the two nearest sectors, rings and directions.

    Requires `ring_count` >= 2, and `angles` in [-π, π]: polar angles in row 0, and directions in row 1.
    """
    histogram = np.zeros((SECTOR_COUNT, ring_count, direction_count), np.float32)
    for i in range(len(radii)):
        # `sector`, `ring` and `direction` are in bins.
        sector = (angles[0, i] / (2 * math.pi) + 1) * SECTOR_COUNT
        ring = min(max((radii[i] - inner_radius) / (outer_radius - inner_radius), 0.0), 0.9999) * (
            ring_count - 1
        )
        direction = (angles[1, i] / (2 * math.pi) + 1) * direction_count - 0.5
        lower_direction = np.uint32(direction) % np.uint32(direction_count)
        upper_weight = direction - int(direction)
        upper_direction = (
            lower_direction + np.uint32(1) if lower_direction + 1 < direction_count else np.uint32(0)
        )
        for sector_step, sector_weight in ((0, int(sector) + 1 - sector), (1, sector - int(sector))):
            for ring_step, ring_weight in ((0, int(ring) + 1 - ring), (1, ring - int(ring))):
                sector_index = np.uint32((int(sector) + sector_step) % SECTOR_COUNT)
                ring_index = np.uint32(int(ring) + ring_step)
                weight = sector_weight * ring_weight * (1 / len(radii))
                histogram[sector_index, ring_index, lower_direction] += weight * (1 - upper_weight)
                histogram[sector_index, ring_index, upper_direction] += weight * upper_weight
    return histogram


@fastmath_kernel
def _compute_blurred_roots(histogram: Array) -> Array:
    """Blur across sectors, and take square roots. Requires a histogram with `COARSE_BINS`."""
    roots = np.empty_like(histogram)
    for sector in range(SECTOR_COUNT):
        for ring in range(COARSE_RING_COUNT):
            for direction in range(COARSE_DIRECTION_COUNT):
                previous_value = histogram[sector - 1, ring, direction]
                next_value = histogram[sector + 1 - SECTOR_COUNT, ring, direction]
                adjacent_sum = previous_value + next_value
                blurred = histogram[sector, ring, direction] + ADJACENT_SECTOR_WEIGHT * adjacent_sum
                roots[sector, ring, direction] = math.sqrt(blurred + ROOT_EPSILON)
    return roots


@fastmath_kernel
def _pool_over_flips(products: Array, bias: Array) -> Array:
    """Return the square root of each feature's mean ReLU response over all views and flips.

    Requires `products` of shape (4, SECTOR_COUNT // 2, POLAR_FEATURE_COUNT).
    """
    totals = np.zeros(POLAR_FEATURE_COUNT, np.float32)
    zero = np.float32(0)
    for view in range(products.shape[1]):
        for flip in range(4):
            sign_0 = FLIP_SIGNS[flip, 0]
            sign_1 = FLIP_SIGNS[flip, 1]
            sign_2 = FLIP_SIGNS[flip, 2]
            sign_3 = FLIP_SIGNS[flip, 3]
            for feature in range(POLAR_FEATURE_COUNT):
                activation = sign_0 * products[0, view, feature] + sign_1 * products[1, view, feature]
                activation += sign_2 * products[2, view, feature] + sign_3 * products[3, view, feature]
                totals[feature] += max(activation + bias[feature], zero)
    for feature in range(POLAR_FEATURE_COUNT):
        totals[feature] = math.sqrt(totals[feature] / (SECTOR_COUNT * POLAR_FEATURE_COUNT))
    return totals
