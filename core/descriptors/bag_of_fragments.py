"""The bag of skeleton-associated contour parts (BSCP; Shen et al., 2016, Eq. 8 and 9).

The LLC codes of a shape's contour fragments are max-pooled over a spatial pyramid, which is aligned
with the shape's principal axis.
"""

import cmath
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from shapescope.core.descriptors.codebook import Codebook, LlcCodes
from shapescope.core.descriptors.fragments import Fragments, find_fragments
from shapescope.core.descriptors.options import BscpOptions
from shapescope.core.geometry.shape import Shape
from shapescope.core.utils.array_types import Array, Mask, Points
from shapescope.core.utils.jit import kernel

KMEANS_FRAGMENTS_PER_CODEWORD = 12
MAX_OCCLUDED_FRACTION = 0.05  # of a fragment's length
MIN_VISIBLE_FRAGMENT_COUNT = 10  # with fewer, all are used


class EncodedFragments(NamedTuple):
    """A shape's fragments, with their LLC codes and their positions in the pyramid."""

    fragments: Fragments
    codes: LlcCodes
    positions: Points  # of the midpoints, from `compute_aligned_positions`

    def compute_cells(self, level: int) -> Array:
        """Return each fragment's column and row at a pyramid `level`, with shape (fragment_count, 2)."""
        return (self.positions * (1 << level)).astype(int)


class AlignedBox(NamedTuple):
    """An outline's bounding box, in a frame whose x axis is the shape's principal axis."""

    rotation: complex  # multiplies an image point x + iy to give its aligned coordinates
    min_corner: Points  # (2,) aligned x, y in pixels
    max_corner: Points


@dataclass(frozen=True)
class BagOfFragments:
    """The BSCP descriptor for one codebook."""

    options: BscpOptions
    codebook: Codebook

    def __call__(self, shape: Shape) -> Array:
        """Compute the maximum weight of each codeword in each region of the pyramid.

        Returns
        -------
        ndarray of shape (region_count * stored_codeword_count,), float32
            L2-normalised, and ordered by level, row, column and codeword.
        """
        encoded = self.encode(shape)
        level_vectors = [
            self.merge_regions(self.pool_codes(encoded, level)).ravel()
            for level in range(self.options.pyramid_levels)
        ]
        vector = np.concatenate(level_vectors)
        return vector / np.sqrt(vector @ vector)

    def encode(self, shape: Shape) -> EncodedFragments:
        """Extract the fragments of `shape`, and compute their LLC codes. An occluded one has no weight."""
        fragments = find_fragments(shape, self.options)
        codes = self.codebook.encode(fragments.bins, self.options.neighbours)
        if shape.even_occluded is not None:
            is_occluded = _find_occluded_fragments(shape.even_occluded, fragments.spans)
            if np.count_nonzero(~is_occluded) >= MIN_VISIBLE_FRAGMENT_COUNT:
                codes.weights[is_occluded] = 0
        return EncodedFragments(fragments, codes, compute_aligned_positions(shape, fragments.midpoints))

    def pool_codes(self, encoded: EncodedFragments, level: int) -> Array:
        """Max-pool the codes within each cell of one pyramid level.

        Returns
        -------
        ndarray of shape (2**level, 2**level, stored_codeword_count), float32
            Indexed by row, column and codeword. Negative weights are ignored.
        """
        return _max_pool_codes(
            encoded.codes.word_indices,
            encoded.codes.weights,
            encoded.compute_cells(level),
            1 << level,
            len(self.codebook.words),
        )

    def merge_regions(self, cells: Array) -> Array:
        """Sum a level's four quadrants, each flipped onto the first, if `options.sum_flips` is set.

        The principal axis fixes the grid only up to a horizontal and a vertical flip. The sum is
        invariant to both.

        Parameters
        ----------
        cells : ndarray of shape (n, n, channel_count)

        Returns
        -------
        ndarray of shape (n // 2, n // 2, channel_count)
            Half of the sum; or `cells` itself if n is 1 or `options.sum_flips` is false.
        """
        half = len(cells) // 2
        if not self.options.sum_flips or half == 0:
            return cells
        merged_rows = cells[:half] + cells[half:][::-1]
        return (merged_rows[:, :half] + merged_rows[:, half:][:, ::-1]) / 2


def fit_codebook(shapes: Sequence[Shape], options: BscpOptions) -> Codebook:
    """Fit a codebook to equally many random fragments of each shape, with a fixed seed."""
    rng = np.random.default_rng(0)
    fragments_per_shape = math.ceil(KMEANS_FRAGMENTS_PER_CODEWORD * options.codebook_size / len(shapes))
    bins = np.concatenate(
        [rng.permutation(find_fragments(shape, options).bins)[:fragments_per_shape] for shape in shapes]
    )
    return Codebook.fit(rng.permutation(bins), options)


def compute_aligned_box(shape: Shape) -> AlignedBox:
    """Compute the bounding box of `shape.even_outline` along its principal axis."""
    rotation = cmath.exp(-1j * shape.moments.axis_angle)
    aligned_outline = shape.even_outline.view(complex) * rotation
    min_corner = np.array((aligned_outline.real.min(), aligned_outline.imag.min()))
    max_corner = np.array((aligned_outline.real.max(), aligned_outline.imag.max()))
    return AlignedBox(rotation, min_corner, max_corner)


def compute_aligned_positions(shape: Shape, points: Points) -> Points:
    """Express points as fractions of the shape's aligned bounding box.

    Parameters
    ----------
    shape : Shape
    points : ndarray of shape (point_count, 2), float64, C-contiguous
        x, y in image pixels.

    Returns
    -------
    ndarray of shape (point_count, 2)
        Positions along and across the principal axis, in [0, 1).
    """
    box = compute_aligned_box(shape)
    aligned_points = (points.view(complex) * box.rotation).view(float)
    fractions = (aligned_points - box.min_corner) / (box.max_corner - box.min_corner)
    return fractions.clip(0, 1 - 1e-9)


def _find_occluded_fragments(is_occluded: Mask, spans: Array) -> Mask:
    """Return which `spans` have more than `MAX_OCCLUDED_FRACTION` of their points in `is_occluded`."""
    cumulative_counts = np.cumulative_sum(np.tile(is_occluded, 2), include_initial=True)
    starts, lengths = spans.T
    return cumulative_counts[starts + lengths] - cumulative_counts[starts] > MAX_OCCLUDED_FRACTION * lengths


@kernel
def _max_pool_codes(
    word_indices: Array, weights: Array, cells: Array, grid_size: int, word_count: int
) -> Array:
    """Return the maximum weight by row, column and codeword.

    Requires `cells` (column, row) in [0, `grid_size`) and `word_indices` in [0, `word_count`).
    """
    pooled = np.zeros((grid_size, grid_size, word_count), np.float32)
    for fragment in range(len(word_indices)):
        region = pooled[cells[fragment, 1], cells[fragment, 0]]
        for rank in range(word_indices.shape[1]):
            word = word_indices[fragment, rank]
            region[word] = max(region[word], weights[fragment, rank])
    return pooled
