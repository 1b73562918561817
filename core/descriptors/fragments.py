"""Contour fragments and their skeleton-associated shape contexts (Shen et al., 2016, Eq. 5 and 6).

A fragment is the part of an outline between two critical points. Its histogram counts its sample points
by reference point, distance, angle and thickness difference, with the axes in that order.
"""

import math
from typing import NamedTuple

import numpy as np

from shapescope.core.descriptors.options import AngleReference, BscpOptions
from shapescope.core.geometry.curve_evolution import evolve_curve
from shapescope.core.geometry.shape import EVEN_POINT_COUNT, Shape
from shapescope.core.geometry.thickness import compute_outline_thickness
from shapescope.core.utils.array_types import Array, Points
from shapescope.core.utils.jit import fastmath_kernel, kernel

# Bin edges, in units of the fragment's mean distance between reference points and samples.
DISTANCE_EDGES = (0.350, 0.664, 1.137, 1.845)
DISTANCE_BIN_COUNT = len(DISTANCE_EDGES) + 1
ANGLE_BIN_COUNT = 12
# Angle bins are centred on the axes, so that a straight segment does not lie on a bin edge.
TAN_15, TAN_75 = np.tan(np.radians((15, 75))).astype(np.float32)
# In units of the fragment's mean thickness, or of log thickness. The authors' MATLAB release has this value.
OUTER_THICKNESS_EDGE = 1.493
NO_BIN = -1  # marks a sample that coincides with the reference point, and is not counted


class Fragments(NamedTuple):
    """The fragments of one outline. The first is the whole outline."""

    spans: Array  # (fragment_count, 2): the start index into `even_outline`, and the clockwise step count
    midpoints: Points  # (fragment_count, 2): x, y in image pixels
    bins: Array  # (fragment_count, reference_count * sample_count) int16: flat histogram indices or `NO_BIN`


def find_fragments(shape: Shape, options: BscpOptions) -> Fragments:
    """Extract the whole outline, and one fragment for each ordered pair of critical points."""
    spans = _find_spans(shape, options)
    bins = _compute_shape_context_bins(
        np.tile(_compute_outline_channels(shape, options), 2),
        spans,
        np.linspace(0, 1, options.fragment_samples, dtype=np.float32),
        compute_reference_positions(options.reference_points),
        compute_thickness_edges(options.thickness_bins),
        options.angles == AngleReference.CHORD,
        options.log_thickness,
    )
    midpoints = shape.even_outline[(spans[:, 0] + spans[:, 1] // 2) % EVEN_POINT_COUNT]
    return Fragments(spans, midpoints, bins.reshape(len(spans), -1))


def sample_along_fragment(values: Array, span: Array, positions: Array) -> Array:
    """Interpolate per-point values linearly along a fragment, in float32 as the descriptor does.

    Parameters
    ----------
    values : ndarray of shape (EVEN_POINT_COUNT, channel_count)
        One row for each point of `even_outline`.
    span : ndarray of shape (2,)
        A row of `Fragments.spans`.
    positions : ndarray of shape (position_count,)
        Fractions of the fragment's length, in [0, 1].

    Returns
    -------
    ndarray of shape (position_count, channel_count), float64
    """
    channels = np.array(values.reshape(EVEN_POINT_COUNT, -1).T, np.float32, order="C")
    samples = np.empty((len(channels), len(positions)), np.float32)
    _interpolate_channels(
        np.tile(channels, 2), span[0], span[1], positions.astype(np.float32), len(channels), samples
    )
    return np.array(samples.T, float, order="C")


def compute_reference_positions(count: int) -> Array:
    """Return `count` evenly spaced fractions of a fragment's length from 0 to 1, or only 0.5 if it is 1."""
    if count > 1:
        return np.linspace(0, 1, count, dtype=np.float32)
    return np.full(1, 0.5, np.float32)


def compute_thickness_edges(bin_count: int) -> Array:
    """Return the `bin_count` - 1 edges of the thickness difference, in the unit of `OUTER_THICKNESS_EDGE`.

    The middle bin is wide, since small differences are mostly noise in the skeleton.
    """
    uniform_edges = np.linspace(-1, 1, bin_count - 1) if bin_count > 2 else np.zeros(bin_count - 1)
    return (OUTER_THICKNESS_EDGE * np.sign(uniform_edges) * np.sqrt(np.abs(uniform_edges))).astype(np.float32)


def compute_mirror_permutation(options: BscpOptions) -> Array:
    """Return the flat index to which mirroring, which reverses a fragment, maps each histogram bin."""
    histogram_shape = (options.reference_points, DISTANCE_BIN_COUNT, ANGLE_BIN_COUNT, options.thickness_bins)
    indices = np.arange(math.prod(histogram_shape)).reshape(histogram_shape)
    mirrored_angles = ANGLE_BIN_COUNT // 2 - np.arange(ANGLE_BIN_COUNT)
    return indices[::-1, :, mirrored_angles].ravel()


def _find_spans(shape: Shape, options: BscpOptions) -> Array:
    min_point_count = min(options.fewest_points, options.most_points)
    critical_indices = evolve_curve(
        shape.even_outline, options.relevance, min_point_count, options.most_points
    )
    step_counts = (critical_indices - critical_indices[:, None]).ravel() % EVEN_POINT_COUNT
    # The first pair joins a point to itself. It becomes the whole outline, and other such pairs are dropped.
    step_counts[0] = EVEN_POINT_COUNT
    starts = critical_indices.repeat(len(critical_indices))
    starts[0] = 0
    return np.column_stack((starts, step_counts))[step_counts > 0]


def _compute_outline_channels(shape: Shape, options: BscpOptions) -> Array:
    """Return x, y, thickness, tangent x and tangent y, with shape (5, EVEN_POINT_COUNT)."""
    thickness = compute_outline_thickness(shape, interpolate=options.interpolate_thickness)
    if options.log_thickness:
        thickness = np.log(thickness)
    outline = shape.standardised_outline
    tangents = np.roll(outline, -2) - np.roll(outline, 2)
    return np.array((outline.real, outline.imag, thickness, tangents.real, tangents.imag), np.float32)


@kernel
def _interpolate_channels(
    channels: Array, start: int, step_count: int, positions: Array, channel_count: int, samples: Array
) -> None:
    """Fill the first `channel_count` rows of `samples` with `channels` at `positions` along a span.

    Requires `positions` in [0, 1], `step_count` >= 1, and more than `start` + `step_count` columns.
    """
    for i in range(len(positions)):
        offset = np.float32(step_count) * positions[i]
        whole_steps = min(np.uint32(offset), np.uint32(step_count - 1))
        fraction = offset - np.float32(whole_steps)
        index = np.uint32(start + whole_steps)
        for channel in range(channel_count):
            value = channels[channel, index]
            samples[channel, i] = value + fraction * (channels[channel, index + np.uint32(1)] - value)


@fastmath_kernel
def _compute_shape_context_bins(
    channels: Array,
    spans: Array,
    sample_positions: Array,
    reference_positions: Array,
    thickness_edges: Array,
    is_chord_relative: bool,  # noqa: FBT001
    is_log_thickness: bool,  # noqa: FBT001
) -> Array:
    """Return the flat histogram index by fragment, reference point and sample.

    Requires `channels` to be `_compute_outline_channels` repeated twice, so that no span wraps around.
    """
    sample_count = len(sample_positions)
    reference_count = len(reference_positions)
    thickness_bin_count = np.int32(len(thickness_edges) + 1)
    bins = np.empty((len(spans), reference_count, sample_count), np.int16)
    samples = np.empty((5, sample_count), np.float32)
    references = np.empty((5, reference_count), np.float32)
    distances = np.empty((reference_count, sample_count), np.float32)
    thickness_bins = np.empty(sample_count, np.int32)
    xs = samples[0]
    ys = samples[1]
    thickness = samples[2]
    axis_xs = samples[3]  # angles are measured from this direction: the tangent or the chord
    axis_ys = samples[4]
    zero = np.float32(0)
    for fragment in range(len(spans)):
        start = spans[fragment, 0]
        step_count = spans[fragment, 1]
        channel_count = 3 if is_chord_relative else 5
        _interpolate_channels(channels, start, step_count, sample_positions, channel_count, samples)
        _interpolate_channels(channels, start, step_count, reference_positions, 3, references)
        if is_chord_relative:
            inset = 1 if step_count == EVEN_POINT_COUNT else 0  # the whole outline's ends coincide
            for i in range(sample_count):
                axis_xs[i] = xs[sample_count - 1 - inset] - xs[inset]
                axis_ys[i] = ys[sample_count - 1 - inset] - ys[inset]

        # Dividing by the mean distance and the mean thickness makes the bins scale-invariant.
        total_distance = zero
        total_thickness = zero
        for i in range(sample_count):
            total_thickness += thickness[i]
        for reference in range(reference_count):
            x = references[0, reference]
            y = references[1, reference]
            for i in range(sample_count):
                distances[reference, i] = math.sqrt((xs[i] - x) * (xs[i] - x) + (ys[i] - y) * (ys[i] - y))
                total_distance += distances[reference, i]
        inverse_mean_distance = np.float32(distances.size / total_distance)
        thickness_unit = np.float32(1 if is_log_thickness else total_thickness / sample_count)

        for reference in range(reference_count):
            x = references[0, reference]
            y = references[1, reference]
            first_ring = np.int32(reference * DISTANCE_BIN_COUNT)
            for i in range(sample_count):
                thickness_bins[i] = 0
            for edge in thickness_edges:
                threshold = references[2, reference] + edge * thickness_unit
                for i in range(sample_count):
                    thickness_bins[i] += thickness[i] > threshold
            for i in range(sample_count):
                distance = distances[reference, i] * inverse_mean_distance
                ring = first_ring  # the flat index of the reference point and the distance bin
                for edge in DISTANCE_EDGES:
                    ring = np.int32(ring + (distance > np.float32(edge)))
                # Bin the angle within the first quadrant by its slope, and reflect it into its quadrant.
                dot = axis_xs[i] * (xs[i] - x) + axis_ys[i] * (ys[i] - y)
                cross = axis_xs[i] * (ys[i] - y) - axis_ys[i] * (xs[i] - x)
                run = abs(dot)
                rise = abs(cross)
                angle_bin = np.int32((rise > run * TAN_15) + (rise > run) + (rise > run * TAN_75))
                angle_bin = np.int32(ANGLE_BIN_COUNT // 2 - angle_bin) if dot < zero else angle_bin
                angle_bin = (
                    np.int32(ANGLE_BIN_COUNT - angle_bin) if cross < zero and angle_bin > 0 else angle_bin
                )
                index = np.int16(
                    (ring * ANGLE_BIN_COUNT + angle_bin) * thickness_bin_count + thickness_bins[i]
                )
                bins[fragment, reference, i] = index if distance > np.float32(1e-3) else np.int16(NO_BIN)
    return bins
