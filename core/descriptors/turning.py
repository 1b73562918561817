"""Multi-scale turning angles of an outline, from a leaf's teeth to a quarter of the perimeter.

They capture the concavities and fine margins that side profiles miss.
"""

import math

import numpy as np

from shapescope.core.descriptors.random_features import RandomReluFeatures
from shapescope.core.geometry.polygon import resample_ring, standardise_ring
from shapescope.core.geometry.shape import EVEN_POINT_COUNT, Shape
from shapescope.core.utils.array_types import Array
from shapescope.core.utils.jit import fastmath_kernel

SCALE_COUNT = 8  # scale s spans 2**s outline points on each side of a view's point
MIN_STRAIGHTNESS_SCALE = 3  # arcs at smaller scales are always straight
TANGENT_SCALE = 3  # the scale whose chord estimates the tangent
VIEW_COUNT = 128
TURNING_FEATURE_COUNT = 1024
# The mean and standard deviation of each measure of `_measure_views`, over drawings, leaves and hands.
EVEN_MEANS = (0.01, 0.02, 0.04, 0.07, 0.13, 0.26, 0.49, 0.99, 0.92, 0.85, 0.75, 0.61, 0.35, -0.61, 0.95)
EVEN_DEVIATIONS = (0.18, 0.19, 0.24, 0.33, 0.43, 0.52, 0.49, 0.43, 0.14, 0.18, 0.21, 0.2, 0.12, 0.49, 0.32)
ODD_DEVIATIONS = (0.62, 0.07, 0.08, 0.09, 0.13, 0.19, 0.24, 0.2)
EVEN_MEASURE_COUNT = len(EVEN_DEVIATIONS)
ODD_MEASURE_COUNT = len(ODD_DEVIATIONS)

OCCLUSION_MARGIN = 10  # points of `even_outline` beside an occluder, whose corners are not the object's
MIN_VISIBLE_FRACTION = 0.2  # of the views; with fewer, all are used

FINE_POINT_COUNT = 2 * EVEN_POINT_COUNT
FINE_VIEW_COUNT = 4 * VIEW_COUNT
FINE_SCALE_COUNT = 7
FINE_FEATURE_COUNT = 512
FINE_EVEN_DEVIATIONS = (0.08, 0.08, 0.1, 0.13, 0.18, 0.24, 0.3)
FINE_ODD_DEVIATIONS = (0.03, 0.035, 0.04, 0.05, 0.07)


class TurningDescriptor:
    """Random ReLU features of turning angles, with a view at each of `VIEW_COUNT` outline points."""

    def __init__(self) -> None:
        self.random_features = RandomReluFeatures(
            TURNING_FEATURE_COUNT,
            np.array(EVEN_MEANS),
            np.array(EVEN_DEVIATIONS + ODD_DEVIATIONS),
            sparsity=1,
        )

    def __call__(self, shape: Shape) -> Array:
        """Return `TURNING_FEATURE_COUNT` float32 features, invariant to scale, rotation and mirroring."""
        return _pool_visible_views(self.random_features, *self.compute_views(shape), shape)

    def compute_views(self, shape: Shape) -> tuple[Array, Array]:
        """Measure the outline at evenly spaced points.

        Returns
        -------
        even : ndarray of shape (VIEW_COUNT, EVEN_MEASURE_COUNT), float32
            The first `SCALE_COUNT` columns are turning angles: 1 is a right angle, and convex is positive.
        odd : ndarray of shape (VIEW_COUNT, ODD_MEASURE_COUNT), float32
        """
        return _measure_views(shape.standardised_outline, VIEW_COUNT)


class FineTurningDescriptor:
    """A turning descriptor for teeth and corners: twice the resolution, and only the small-scale angles."""

    def __init__(self) -> None:
        deviations = np.array(FINE_EVEN_DEVIATIONS + FINE_ODD_DEVIATIONS)
        self.random_features = RandomReluFeatures(
            FINE_FEATURE_COUNT, np.zeros(FINE_SCALE_COUNT), deviations, sparsity=1
        )

    def __call__(self, shape: Shape) -> Array:
        """Return `FINE_FEATURE_COUNT` float32 features, L2-normalised."""
        features = _pool_visible_views(self.random_features, *self.compute_views(shape), shape)
        return features / np.sqrt(features @ features)

    def compute_views(self, shape: Shape) -> tuple[Array, Array]:
        """Measure the outline at evenly spaced points.

        Returns
        -------
        even : ndarray of shape (FINE_VIEW_COUNT, FINE_SCALE_COUNT), float32
            Turning angles: 1 is a right angle, and convex is positive.
        odd : ndarray of shape (FINE_VIEW_COUNT, FINE_SCALE_COUNT - 2), float32
            The chord's rotation between consecutive scales, in the same unit.
        """
        outline = standardise_ring(resample_ring(shape.outline, FINE_POINT_COUNT, shape.centroid))
        even, odd = _measure_views(outline, FINE_VIEW_COUNT)
        return even[:, :FINE_SCALE_COUNT].copy(), odd[:, 1 : FINE_SCALE_COUNT - 1].copy()


def select_visible_views(shape: Shape, view_count: int) -> Array | slice:
    """Return the index of those of `view_count` evenly spaced views that see no occluded outline."""
    if shape.even_occluded is None:
        return slice(None)
    wrapped = np.pad(shape.even_occluded, OCCLUSION_MARGIN, mode="wrap")
    occluded_counts = np.convolve(wrapped, np.ones(2 * OCCLUSION_MARGIN + 1), "valid")
    indices = np.flatnonzero(occluded_counts[:: EVEN_POINT_COUNT // view_count] == 0)
    return indices if len(indices) >= MIN_VISIBLE_FRACTION * view_count else slice(None)


def _pool_visible_views(random_features: RandomReluFeatures, even: Array, odd: Array, shape: Shape) -> Array:
    visible = select_visible_views(shape, len(even))
    return random_features.pool(even[visible], odd[visible])


@fastmath_kernel
def _compute_pseudo_angle(value: complex) -> float:
    """Return a cheap substitute for the phase, which rises from -2 to 2 as the phase does from -π to π."""
    pseudo_sine = value.imag / (abs(value.real) + abs(value.imag) + 1e-30)
    return pseudo_sine if value.real >= 0 else math.copysign(2.0, pseudo_sine) - pseudo_sine


@fastmath_kernel
def _compute_length(value: complex) -> float:
    return math.sqrt(value.real**2 + value.imag**2)


@fastmath_kernel
def _blur_ring(values: Array, offset: int, blurred: Array) -> None:
    """Fill `blurred` with the cyclic convolution of `values` with (1, 2, 1) / 4, with taps `offset` apart.

    Requires distinct arrays of one length, at least 2 * `offset`. The ends have a separate loop, since
    wrapping around would prevent vectorisation of the interior.
    """
    centres = values[offset:]
    ahead = values[2 * offset :]
    interior = blurred[offset:]
    for i in range(len(ahead)):
        interior[i] = 0.5 * centres[i] + 0.25 * (values[i] + ahead[i])
    for i in range(-offset, offset):
        blurred[i] = 0.5 * values[i] + 0.25 * (values[i - offset] + values[i + offset])


@fastmath_kernel
def _measure_views(outline: Array, view_count: int) -> tuple[Array, Array]:
    """Return the even and odd measures at `view_count` points of an outline.

    Even: the turning angle at each scale; the ratio of chord to arc from `MIN_STRAIGHTNESS_SCALE` up; the
    point's offset from the centroid normal to the tangent; and its distance from the centroid.
    Odd: that offset along the tangent; and the chord's rotation from each scale to the next.

    Requires a standardised, evenly spaced `outline` x + iy, whose length is a multiple of `view_count`
    and at least 2**(SCALE_COUNT - 1).
    """
    point_count = len(outline)
    even = np.empty((view_count, EVEN_MEASURE_COUNT), np.float32)
    odd = np.empty((view_count, ODD_MEASURE_COUNT), np.float32)
    spacing = 0.0
    for i in range(point_count):
        spacing += _compute_length(outline[i] - outline[i - 1])
    spacing /= point_count
    smoothed = outline.copy()
    scratch = outline.copy()
    previous_chords = np.zeros(view_count, np.complex128)
    for scale in range(SCALE_COUNT):
        arc_steps = 1 << scale
        if scale:
            # x and y are interleaved, so the taps are `arc_steps` / 2 points apart.
            _blur_ring(smoothed.view(np.float64), arc_steps, scratch.view(np.float64))
            smoothed, scratch = scratch, smoothed
        for view in range(view_count):
            i = view * (point_count // view_count)
            incoming = smoothed[i] - smoothed[i - arc_steps]
            outgoing = smoothed[i + arc_steps - point_count] - smoothed[i]
            chord = incoming + outgoing
            even[view, scale] = _compute_pseudo_angle(outgoing * incoming.conjugate())
            if scale:
                odd[view, scale] = _compute_pseudo_angle(chord * previous_chords[view].conjugate())
            if scale >= MIN_STRAIGHTNESS_SCALE:
                straightness = _compute_length(chord) / (2 * arc_steps * spacing)
                even[view, SCALE_COUNT + scale - MIN_STRAIGHTNESS_SCALE] = straightness
            if scale == TANGENT_SCALE:
                offset = outline[i] * chord.conjugate() * (1 / (_compute_length(chord) + 1e-9))
                even[view, -2] = offset.imag
                even[view, -1] = _compute_length(outline[i])
                odd[view, 0] = offset.real
            previous_chords[view] = chord
    return even, odd
