"""A codebook of fragments, and locality-constrained linear coding (LLC; Shen et al., 2016, Eq. 7).

A fragment's histogram is square-rooted, smoothed along its thickness bins, projected on principal
components and partly whitened. The last three steps are linear, and are stored as one matrix.

Mirroring only permutes the histogram, so each component is either *even* (unchanged by mirroring) or *odd*
(negated by it), and codewords come in mirrored pairs. One codeword of each pair is stored, and a fragment
and its mirror image have the same code.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy

from shapescope.core.descriptors.fragments import NO_BIN, compute_mirror_permutation
from shapescope.core.descriptors.options import BscpOptions
from shapescope.core.utils.array_types import Array
from shapescope.core.utils.jit import fastmath_kernel, kernel

LLC_REGULARISATION = 1e-4  # added to the local covariance's diagonal, as a fraction of its trace
KMEANS_ITERATION_COUNT = 4
MAX_PCA_FRAGMENTS = 6000
# The part of a count that spreads to each next thickness bin, since one skeleton branch can change the bin.
THICKNESS_SMOOTHING = 0.5
WHITENING_EXPONENT = 0.75  # of each component's standard deviation; without it a few decide the search
MIN_DEVIATION_RATIO = 0.02  # to the largest, so that whitening does not amplify rounding errors
SEARCH_BATCH_SIZE = 96  # fragments whose products with every codeword fit in the CPU cache


class LlcCodes(NamedTuple):
    """The sparse codes of a set of fragments."""

    word_indices: Array  # (fragment_count, neighbour_count): the nearest codewords, nearest first
    weights: Array  # (fragment_count, neighbour_count): each row has an L1 norm of 1
    signs: Array  # (fragment_count, neighbour_count): -1 where the codeword's mirror image is nearer, else 1
    projections: Array  # (fragment_count, dimension_count): the histograms on the principal components


class _SearchIndex(NamedTuple):
    even_words: Array  # (dimension_count // 2, stored_codeword_count)
    odd_words: Array  # (dimension_count // 2, stored_codeword_count)
    half_squared_norms: Array  # (stored_codeword_count,)


@dataclass(frozen=True, eq=False)
class Codebook:
    """A PCA projection of fragment histograms, and k-means centres in the projected space.

    Attributes
    ----------
    components : ndarray of shape (bin_count, dimension_count), float32
        The even components, followed by equally many odd ones.
    words : ndarray of shape (stored_codeword_count, dimension_count), float32
        One codeword of each mirrored pair.
    """

    components: Array
    words: Array

    @classmethod
    def fit(cls, bins: Array, options: BscpOptions) -> Codebook:
        """Run PCA and k-means on fragments and their mirror images.

        Parameters
        ----------
        bins : ndarray of shape (fragment_count, entry_count)
            Rows of `Fragments.bins` in random order, since the first rows initialise k-means.
        options : BscpOptions
            Its `dimensions` are limited to the bin count, and rounded down to an even number.
        """
        components = _fit_projection(bins[:MAX_PCA_FRAGMENTS], options)
        projections = project_root_histograms(bins, components)
        codebook = cls(components, projections[: options.codebook_size // 2].copy())
        for _ in range(KMEANS_ITERATION_COUNT):
            word_indices, signs = codebook._find_nearest_words(projections, 1)
            # Mirror the fragments that are nearer to their codeword's mirror image.
            projections[:, codebook._even_dimension_count :] *= signs
            codebook = cls(
                components, _compute_cluster_means(projections, word_indices[:, 0], codebook.words)
            )
        return codebook

    def encode(self, bins: Array, neighbour_count: int) -> LlcCodes:
        """Compute the LLC code of each row of `Fragments.bins` on its `neighbour_count` nearest codewords."""
        projections = project_root_histograms(bins, self.components)
        word_indices, signs = self._find_nearest_words(projections, min(neighbour_count, len(self.words)))
        weights = _solve_llc_weights(projections, self.words, word_indices, signs)
        return LlcCodes(word_indices, weights, signs, projections)

    @property
    def _even_dimension_count(self) -> int:
        return self.words.shape[1] // 2

    @cached_property
    def _search_index(self) -> _SearchIndex:
        even_words, odd_words = np.split(self.words.T.copy(), 2)
        return _SearchIndex(even_words, odd_words, np.square(self.words).sum(axis=1) / 2)

    def _find_nearest_words(self, projections: Array, neighbour_count: int) -> tuple[Array, Array]:
        """Return the `word_indices` and `signs` of `LlcCodes`."""
        even_words, odd_words, half_squared_norms = self._search_index
        word_indices = np.zeros((len(projections), neighbour_count), np.int64)
        signs = np.empty((len(projections), neighbour_count), np.float32)
        for start in range(0, len(projections), SEARCH_BATCH_SIZE):
            batch = slice(start, start + SEARCH_BATCH_SIZE)
            even_products = projections[batch, : self._even_dimension_count] @ even_words
            odd_products = projections[batch, self._even_dimension_count :] @ odd_words
            _select_nearest_words(
                even_products, odd_products, half_squared_norms, word_indices[batch], signs[batch]
            )
        return word_indices, signs


def _fit_projection(bins: Array, options: BscpOptions) -> Array:
    """Return `Codebook.components`: the product of the smoothing, the PCA and the whitening."""
    mirror_permutation = compute_mirror_permutation(options)
    bin_count = len(mirror_permutation)
    block = scipy.linalg.toeplitz(THICKNESS_SMOOTHING ** np.arange(options.thickness_bins))
    # Thickness is the histogram's last axis.
    smoothing = np.kron(np.eye(bin_count // len(block), dtype=np.float32), block.astype(np.float32))
    histograms = project_root_histograms(bins, smoothing)
    components = _fit_mirrored_pca(histograms, mirror_permutation, min(options.dimensions, bin_count) // 2)
    # Odd components have a zero mean only together with the mirror images.
    deviations = np.sqrt(np.square(histograms @ components).mean(axis=0))
    deviations = np.maximum(deviations / deviations.max(), MIN_DEVIATION_RATIO)
    return smoothing @ (components / deviations**WHITENING_EXPONENT)


def _fit_mirrored_pca(histograms: Array, mirror_permutation: Array, count_per_parity: int) -> Array:
    """Return the leading even components and then the leading odd ones. Centres `histograms` in place."""
    mean = histograms.mean(axis=0)
    histograms -= (mean + mean[mirror_permutation]) / 2
    scatter = histograms.T @ histograms
    identity = np.eye(len(scatter), dtype=np.float32)
    is_first_of_pair = np.arange(len(scatter)) <= mirror_permutation
    components = []
    for parity in (1, -1):
        basis = (identity + parity * identity[mirror_permutation])[:, is_first_of_pair]
        basis /= np.maximum(np.linalg.norm(basis, axis=0), 1)
        _, eigenvectors = scipy.linalg.eigh(basis.T @ scatter @ basis, driver="evd")
        components.append(basis @ eigenvectors[:, ::-1][:, :count_per_parity])
    return np.ascontiguousarray(np.hstack(components))


def _compute_cluster_means(points: Array, assignments: Array, previous_means: Array) -> Array:
    """Return the mean of each cluster's `points`. An empty cluster keeps its previous mean."""
    point_count = len(points)
    membership = scipy.sparse.csr_array(
        (np.ones(point_count, np.float32), (assignments, np.arange(point_count))),
        (len(previous_means), point_count),
    )
    counts = np.bincount(assignments, minlength=len(previous_means))[:, None].astype(np.float32)
    return np.where(counts, membership @ points / np.maximum(counts, 1), previous_means)


@fastmath_kernel
def project_root_histograms(bins: Array, components: Array) -> Array:
    """Project the square root of each fragment's L1-normalised histogram.

    Most bins are empty, so only the occupied ones are visited.

    Parameters
    ----------
    bins : ndarray of shape (fragment_count, entry_count), int16
        Each entry must be `NO_BIN` or in [0, bin_count).
    components : ndarray of shape (bin_count, dimension_count), float32

    Returns
    -------
    ndarray of shape (fragment_count, dimension_count), float32
    """
    projections = np.zeros((len(bins), components.shape[1]), np.float32)
    counts = np.zeros(len(components), np.int32)
    occupied_bins = np.empty(bins.shape[1] + 1, np.uint16)
    roots_by_count = np.sqrt(np.arange(bins.shape[1] + 1) / bins.shape[1]).astype(np.float32)
    for fragment in range(len(bins)):
        projection = projections[fragment]
        occupied_count = 0
        for entry in bins[fragment]:
            if entry != NO_BIN:
                bin_index = np.uint16(entry)
                # Branchless append: the next entry overwrites this one unless the bin was empty.
                occupied_bins[occupied_count] = bin_index
                occupied_count += counts[bin_index] == 0
                counts[bin_index] += 1
        for bin_index in occupied_bins[:occupied_count]:
            root = roots_by_count[counts[bin_index]]
            counts[bin_index] = 0
            for k in range(len(projection)):
                projection[k] += root * components[bin_index, k]
    return projections


@kernel
def _select_nearest_words(
    even_products: Array, odd_products: Array, half_squared_norms: Array, word_indices: Array, signs: Array
) -> None:
    """Fill `word_indices` and `signs` with each row's nearest codewords, by insertion sort.

    Minimising |x - w|² maximises the score x·w - |w|²/2, and the nearer codeword of a mirrored pair is
    the one whose odd product is positive. Requires `word_indices` to be zero-filled, and to have at
    least one column and no more columns than there are codewords.
    """
    word_count = len(half_squared_norms)
    last_rank = word_indices.shape[1] - 1
    scores = np.empty(word_count, np.float32)
    top_scores = np.empty(last_rank + 1, np.float32)
    for row in range(len(even_products)):
        for word in range(word_count):
            scores[word] = even_products[row, word] + abs(odd_products[row, word]) - half_squared_norms[word]
        for rank in range(last_rank + 1):
            top_scores[rank] = -np.inf
        min_top_score = top_scores[last_rank]
        for word in range(word_count):
            if scores[word] > min_top_score:
                rank = last_rank
                while rank and top_scores[rank - 1] < scores[word]:
                    top_scores[rank] = top_scores[rank - 1]
                    word_indices[row, rank] = word_indices[row, rank - 1]
                    rank -= 1
                top_scores[rank] = scores[word]
                word_indices[row, rank] = word
                min_top_score = top_scores[last_rank]
        for rank in range(last_rank + 1):
            signs[row, rank] = -1 if odd_products[row, word_indices[row, rank]] < 0 else 1


@fastmath_kernel
def _solve_llc_weights(projections: Array, words: Array, word_indices: Array, signs: Array) -> Array:
    """Solve (C + λ trace(C) I) w = 1 for each row, and L1-normalise w.

    C is the Gram matrix of the offsets from the projection to its nearest codewords. Requires
    `word_indices` and `signs` from `_select_nearest_words` for the same `projections` and `words`.
    """
    neighbour_count = word_indices.shape[1]
    dimension_count = words.shape[1]
    weights = np.empty(word_indices.shape, np.float32)
    offsets = np.empty((neighbour_count, dimension_count), np.float32)
    augmented = np.empty((neighbour_count, neighbour_count + 1))  # the last column is the right-hand side
    for row in range(len(projections)):
        trace = 0.0
        for i in range(neighbour_count):
            word = words[word_indices[row, i]]
            sign = signs[row, i]
            for k in range(dimension_count):
                coordinate = word[k] * (sign if k >= dimension_count // 2 else np.float32(1))
                offsets[i, k] = coordinate - projections[row, k]
            for j in range(i + 1):
                product = np.float32(0)
                for k in range(dimension_count):
                    product += offsets[i, k] * offsets[j, k]
                augmented[i, j] = product
                augmented[j, i] = product
            trace += augmented[i, i]
        for i in range(neighbour_count):
            augmented[i, i] = augmented[i, i] + LLC_REGULARISATION * trace + 1e-12
            augmented[i, neighbour_count] = 1
        # The matrix is positive definite, so Gauss-Jordan elimination needs no pivoting.
        for i in range(neighbour_count):
            for j in range(neighbour_count):
                factor = 0.0 if j == i else augmented[j, i] / augmented[i, i]
                for k in range(i, neighbour_count + 1):
                    augmented[j, k] -= factor * augmented[i, k]
        l1_norm = 0.0
        for i in range(neighbour_count):
            l1_norm += abs(augmented[i, neighbour_count] / augmented[i, i])
        for i in range(neighbour_count):
            weights[row, i] = augmented[i, neighbour_count] / augmented[i, i] / l1_norm
    return weights
