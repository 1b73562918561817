"""Pooling of fixed random ReLU features, which makes a descriptor invariant to rotation and mirroring.

A shape is measured in many *views*: from each of its sides, or at each point of its outline. Rotating
the shape only permutes the views. Each view has *even* measures, which mirroring leaves unchanged, and
*odd* measures, which it negates. A feature's mean response over all views and both signs of the odd
measures is therefore invariant to both transformations.
"""

import math
from typing import NamedTuple

import numpy as np

from shapescope.core.utils.array_types import Array
from shapescope.core.utils.jit import fastmath_kernel

TILE_SIZE = 4  # views, and measures, in a tile of `_multiply_tile_row`, which is unrolled for this value
_ZERO_SUMS = (np.float32(0),) * TILE_SIZE


class RandomWeights(NamedTuple):
    """The float32 parameters of a layer of random features."""

    even: Array  # (even_count, feature_count)
    odd: Array  # (odd_count, feature_count)
    bias: Array  # (feature_count,)


def generate_random_weights(
    feature_count: int, even_means: Array, scales: Array, sparsity: float
) -> RandomWeights:
    """Draw Gaussian weights that include the standardisation of the measures.

    Parameters
    ----------
    feature_count : int
    even_means : ndarray of shape (even_count,)
        The typical value of each even measure. Odd measures have a mean of 0.
    scales : ndarray of shape (even_count + odd_count,)
        The typical standard deviation of each even measure, and then of each odd one. The length of this
        array is the random seed.
    sparsity : float
        The mean activation threshold, in standard deviations from the mean in a feature's direction.
    """
    # RandomState's streams are frozen, so saved models stay valid under every NumPy version.
    rng = np.random.RandomState(len(scales))
    weights = rng.standard_normal((len(scales), feature_count)) / (scales[:, None] * math.sqrt(len(scales)))
    even_weights, odd_weights = np.split(weights.astype(np.float32), [len(even_means)])
    bias = 0.5 * rng.standard_normal(feature_count) - sparsity - even_means @ even_weights
    return RandomWeights(even_weights, odd_weights, bias.astype(np.float32))


class RandomReluFeatures:
    """A ReLU layer with the weights of `generate_random_weights`, averaged over views."""

    def __init__(self, feature_count: int, even_means: Array, scales: Array, sparsity: float) -> None:
        weights = generate_random_weights(feature_count, even_means, scales, sparsity)
        self._even_weights = _pad_to_whole_tiles(weights.even)
        self._odd_weights = _pad_to_whole_tiles(weights.odd)
        self._bias = weights.bias

    def pool(self, even: Array, odd: Array) -> Array:
        """Compute the square root of each feature's mean response.

        Parameters
        ----------
        even : ndarray of shape (view_count, even_count), float32
        odd : ndarray of shape (view_count, odd_count), float32

        Returns
        -------
        ndarray of shape (feature_count,), float32
            The responses to both signs of `odd` are summed, and the mean is divided by feature_count.
        """
        return _pool_responses(even, odd, self._even_weights, self._odd_weights, self._bias)

    def compute_view_fractions(self, even: Array, odd: Array) -> Array:
        """Compute each view's fraction of each feature's response, for the arguments of `pool`.

        Returns
        -------
        ndarray of shape (view_count, feature_count)
            Each column sums to 1. A feature that no view activates is divided equally.
        """
        pooled_by_view = [self.pool(even[[view]], odd[[view]]) for view in range(len(even))]
        responses = np.square(pooled_by_view, dtype=float) + 1e-30
        return responses / responses.sum(axis=0)


def _pad_to_whole_tiles(weights: Array) -> Array:
    return np.pad(weights, ((0, -len(weights) % TILE_SIZE), (0, 0)))


@fastmath_kernel
def _pool_responses(even: Array, odd: Array, even_weights: Array, odd_weights: Array, bias: Array) -> Array:
    """Compute `RandomReluFeatures.pool`. Requires weights from `_pad_to_whole_tiles`.

    The products of `TILE_SIZE` views stay in the CPU cache, which two whole matrix products would not.
    """
    view_count = len(even)
    feature_count = len(bias)
    totals = np.zeros(feature_count, np.float32)
    zero = np.float32(0)
    even_products = np.empty((TILE_SIZE, feature_count), np.float32)
    odd_products = np.empty((TILE_SIZE, feature_count), np.float32)
    for first_view in range(0, view_count, TILE_SIZE):
        _multiply_tile_row(even, first_view, even_weights, even_products)
        _multiply_tile_row(odd, first_view, odd_weights, odd_products)
        for view in range(min(TILE_SIZE, view_count - first_view)):
            for feature in range(feature_count):
                even_term = even_products[view, feature] + bias[feature]
                odd_term = odd_products[view, feature]
                totals[feature] += max(even_term + odd_term, zero) + max(even_term - odd_term, zero)
    for feature in range(feature_count):
        totals[feature] = math.sqrt(totals[feature] / (view_count * feature_count))
    return totals


@fastmath_kernel
def _multiply_tile_row(measures: Array, first_view: int, weights: Array, products: Array) -> None:
    """Set `products` to `measures[first_view : first_view + 4] @ weights`.

    Each 4 × 4 tile of `measures`, with rows a, b, c and d, stays in the CPU's registers. Requires
    `weights` from `_pad_to_whole_tiles`.
    """
    for k in range(0, len(weights), TILE_SIZE):
        a = _load_four_measures(measures, first_view, k)
        b = _load_four_measures(measures, first_view + 1, k)
        c = _load_four_measures(measures, first_view + 2, k)
        d = _load_four_measures(measures, first_view + 3, k)
        for j in range(products.shape[1]):
            w = (weights[k, j], weights[k + 1, j], weights[k + 2, j], weights[k + 3, j])
            sums = (products[0, j], products[1, j], products[2, j], products[3, j]) if k else _ZERO_SUMS
            products[0, j] = sums[0] + a[0] * w[0] + a[1] * w[1] + a[2] * w[2] + a[3] * w[3]
            products[1, j] = sums[1] + b[0] * w[0] + b[1] * w[1] + b[2] * w[2] + b[3] * w[3]
            products[2, j] = sums[2] + c[0] * w[0] + c[1] * w[1] + c[2] * w[2] + c[3] * w[3]
            products[3, j] = sums[3] + d[0] * w[0] + d[1] * w[1] + d[2] * w[2] + d[3] * w[3]


@fastmath_kernel
def _load_four_measures(measures: Array, view: int, k: int) -> tuple[float, float, float, float]:
    """Return `measures[view, k : k + 4]`, with both indices clamped. Requires `k` within the row.

    A repeated measure meets a weight of zero, and the products of a repeated view are not used.
    """
    row = measures[min(view, len(measures) - 1)]
    last = measures.shape[1] - 1
    return row[k], row[min(k + 1, last)], row[min(k + 2, last)], row[min(k + 3, last)]
