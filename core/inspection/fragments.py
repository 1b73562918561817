"""Intermediate results of BSCP for one shape: fragments, shape contexts, codewords and pyramid cells."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy

from shapescope.core.descriptors.bag_of_fragments import BagOfFragments, compute_aligned_box
from shapescope.core.descriptors.fragments import (
    ANGLE_BIN_COUNT,
    DISTANCE_BIN_COUNT,
    DISTANCE_EDGES,
    NO_BIN,
    compute_reference_positions,
    sample_along_fragment,
)
from shapescope.core.descriptors.options import AngleReference
from shapescope.core.geometry.polygon import compute_arc_lengths
from shapescope.core.geometry.shape import EVEN_POINT_COUNT, Shape
from shapescope.core.geometry.thickness import compute_outline_thickness
from shapescope.core.inspection.codeword_prototypes import PROTOTYPE_POSITIONS, align_curve, orient_curve
from shapescope.core.utils.array_types import Array, Mask, Points


class ShapeContext(NamedTuple):
    """The shape context of one fragment at one of its reference points."""

    samples: Points  # (sample_count, 2): x, y in image pixels
    references: Points  # (reference_count, 2): all of the fragment's reference points
    bins: Array  # (sample_count, 3): the distance, angle and thickness bin, or -1 at the reference point
    histogram: Array  # (DISTANCE_BIN_COUNT, ANGLE_BIN_COUNT, thickness_bins)
    radii: Array  # of the edges between the distance bins, in pixels
    axis: float | None  # the direction of angle 0, in radians; None if it is each sample's tangent


class CodewordMatch(NamedTuple):
    """One codeword of a fragment's LLC code."""

    number: int  # the index into the codebook
    weight: float
    is_mirrored: bool
    curve: Points | None  # the codeword's prototype, rotated to fit the fragment; None if it has none


class FragmentInspection:
    """The fragments of a shape, as a `BagOfFragments` encodes them.

    A `fragment` parameter is an index into `spans`. A disc is a point of `shape.solid.skeleton` with its
    radius. Coordinates are x, y in image pixels.

    Parameters
    ----------
    shape : Shape
    bag : BagOfFragments
    get_prototypes : callable
        Takes codeword indices, and returns `compute_codeword_prototypes` for at least those codewords.

    Attributes
    ----------
    spans : ndarray of shape (fragment_count, 2)
        The start index into `shape.even_outline`, and the step count. The first is the whole outline.
    critical : ndarray of shape (critical_point_count,)
        The ascending indices of the critical points in `shape.even_outline`.
    """

    def __init__(self, shape: Shape, bag: BagOfFragments, get_prototypes: Callable[[Array], Array]) -> None:
        self.shape = shape
        self.bag = bag
        self._get_prototypes = get_prototypes
        self.encoded = bag.encode(shape)
        self.spans = self.encoded.fragments.spans
        self.critical_indices = np.unique(self.spans[1:, 0])

    @cached_property
    def thickness(self) -> Array:
        """The thickness at each point of `even_outline`, in pixels."""
        return compute_outline_thickness(self.shape, interpolate=self.bag.options.interpolate_thickness)

    @cached_property
    def end_indices(self) -> Array:
        """Each fragment's two ends, as indices into `critical_indices`; -1 for the whole outline."""
        ends = np.searchsorted(self.critical_indices, self.spans.cumsum(axis=1) % EVEN_POINT_COUNT)
        ends[0] = -1
        return ends

    @cached_property
    def mean_thickness(self) -> Array:
        """The mean thickness along each fragment, in pixels."""
        starts, step_counts = self.spans.T
        cumulative_thickness = np.cumsum(np.tile(self.thickness, 2))
        return (cumulative_thickness[starts + step_counts] - cumulative_thickness[starts]) / step_counts

    def between(self, first: int, last: int) -> int:
        """Find the fragment that runs clockwise between two indices into `critical_indices`.

        Equal indices give fragment 0, the whole outline.
        """
        return int((self.end_indices == (first, last)).all(axis=1).argmax())

    def points(self, fragment: int) -> Points:
        """Return the fragment's points of `even_outline`, with shape (step_count + 1, 2)."""
        return self.shape.even_outline[self._get_outline_indices(fragment)]

    def find_touching_discs(self, fragment: int) -> Mask:
        """Return whether each disc touches the fragment, with shape (disc_count,)."""
        start, step_count = self.spans[fragment]
        return ((self._generating_positions - start) % EVEN_POINT_COUNT <= step_count).any(axis=1)

    def links(self, fragment: int) -> Array:
        """Return, for each of the fragment's `points`, the index of the disc that touches nearest to it."""
        return self._nearest_discs[self._get_outline_indices(fragment)]

    def detail(self, fragment: int, reference: int) -> ShapeContext:
        """Return the fragment's shape context at the reference point with index `reference`."""
        options = self.bag.options
        samples = self._sample_fragment(fragment, np.linspace(0, 1, options.fragment_samples))
        references = self._sample_fragment(fragment, compute_reference_positions(options.reference_points))

        histogram_shape = (DISTANCE_BIN_COUNT, ANGLE_BIN_COUNT, options.thickness_bins)
        bin_count = math.prod(histogram_shape)
        entries = self.encoded.fragments.bins[fragment].reshape(len(references), -1)[reference]
        is_counted = entries != NO_BIN
        flat_bins = entries % bin_count  # drops the axis of the reference points
        bins = np.column_stack(np.unravel_index(flat_bins, histogram_shape))
        bins[~is_counted] = -1
        histogram = np.bincount(flat_bins[is_counted], minlength=bin_count).reshape(histogram_shape)

        mean_distance = np.linalg.norm(samples - references[:, None], axis=-1).mean()
        radii = mean_distance * np.array(DISTANCE_EDGES)
        axis = None
        if options.angles == AngleReference.CHORD:
            inset = 1 if fragment == 0 else 0  # the whole outline's ends coincide
            chord_x, chord_y = samples[-1 - inset] - samples[inset]
            axis = float(np.arctan2(chord_y, chord_x))
        return ShapeContext(samples, references, bins, histogram, radii, axis)

    def words(self, fragment: int) -> list[CodewordMatch]:
        """Return the codewords of the fragment's LLC code, nearest first."""
        codes = self.encoded.codes
        fragment_curve = self._sample_fragment(fragment, PROTOTYPE_POSITIONS)
        matches = []
        for word, weight, sign in zip(
            codes.word_indices[fragment], codes.weights[fragment], codes.signs[fragment], strict=True
        ):
            prototype = self._prototypes[word]
            curve = align_curve(orient_curve(prototype, sign), fragment_curve) if prototype.any() else None
            matches.append(CodewordMatch(int(word), float(weight), bool(sign < 0), curve))
        return matches

    def cell(self, fragment: int, level: int) -> tuple[int, int]:
        """Return the column and row of the fragment's midpoint at a pyramid `level`."""
        column, row = self.encoded.compute_cells(level)[fragment].tolist()
        return column, row

    def compute_pyramid_corners(self, level: int) -> Array:
        """Compute a level's cell corners by row and column, with shape (2**level + 1, 2**level + 1, 2)."""
        box = compute_aligned_box(self.shape)
        xs, ys = np.linspace(box.min_corner, box.max_corner, (1 << level) + 1).T
        corners = (xs + 1j * ys[:, None]) / box.rotation
        return corners[..., None].view(float)

    def compute_contributions(self, entries: Array) -> Array:
        """Attribute a value for each entry of the bag's vector to the fragments that set that entry.

        Parameters
        ----------
        entries : ndarray
            One value for each entry of `bag(shape)`, such as its term of a linear score.

        Returns
        -------
        ndarray of shape (fragment_count,)
            Each value is divided among the fragments that won the max-pooling, by their LLC weights.
        """
        codes = self.encoded.codes
        word_count = len(self.bag.codebook.words)
        contributions = np.zeros(len(self.spans))
        for level in range(self.bag.options.pyramid_levels):
            pooled = self.bag.pool_codes(self.encoded, level)
            columns, rows = self.encoded.compute_cells(level).T[..., None]
            regions = self._compute_cell_regions(level)
            entry_indices = regions[rows, columns] * word_count + codes.word_indices
            is_maximum = codes.weights == pooled[rows, columns, codes.word_indices]
            winning_weights = np.where(is_maximum, codes.weights, 0).astype(float)
            totals = np.bincount(entry_indices.ravel(), winning_weights.ravel())[entry_indices] + 1e-300
            contributions += (entries[entry_indices] * winning_weights / totals).sum(axis=1)
            entries = entries[(regions.max() + 1) * word_count :]
        return contributions

    def _compute_cell_regions(self, level: int) -> Array:
        """Return the index of the region into which each cell of a level is merged, by row and column."""
        grid_size = 1 << level
        cell_count = grid_size * grid_size
        one_hot_cells = np.eye(cell_count).reshape(grid_size, grid_size, cell_count)
        membership = self.bag.merge_regions(one_hot_cells).reshape(-1, grid_size, grid_size)
        return membership.argmax(axis=0)

    def _get_outline_indices(self, fragment: int) -> Array:
        start, step_count = self.spans[fragment]
        return (start + np.arange(step_count + 1)) % EVEN_POINT_COUNT

    def _sample_fragment(self, fragment: int, positions: Array) -> Points:
        return sample_along_fragment(self.shape.even_outline, self.spans[fragment], positions)

    @cached_property
    def _prototypes(self) -> Array:
        return self._get_prototypes(self.encoded.codes.word_indices)

    @cached_property
    def _generating_positions(self) -> Array:
        """The discs' generating points, as (disc_count, 3) fractional indices into `even_outline`."""
        arc_lengths = compute_arc_lengths(self.shape.outline)
        start = np.hypot(*(self.shape.outline - self.shape.even_outline[0]).T).argmin()
        positions = (arc_lengths - arc_lengths[start]) / arc_lengths[-1] % 1 * EVEN_POINT_COUNT
        return positions[self.shape.filled.skeleton.generating_indices]

    @cached_property
    def _nearest_discs(self) -> Array:
        """For each point of `even_outline`, the disc with the nearest generating point along the outline."""
        positions = self._generating_positions.reshape(-1, 1) % EVEN_POINT_COUNT
        cyclic_tree = scipy.spatial.cKDTree(positions, boxsize=np.array([float(EVEN_POINT_COUNT)]))
        _, nearest_positions = cyclic_tree.query(np.arange(EVEN_POINT_COUNT, dtype=float)[:, None])
        return np.asarray(nearest_positions) // 3
