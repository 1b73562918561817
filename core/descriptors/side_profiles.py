"""Side profiles (Koriukalov and Tereshchenko, 2019), and a rotation-invariant descriptor of them.

A side profile holds, for each row of a rotated shape's bounding box, the distance from the box's left
edge to the outline.
"""

import cmath
import math
from typing import NamedTuple

import numpy as np

from shapescope.core.descriptors.random_features import RandomReluFeatures
from shapescope.core.geometry.polygon import compute_second_moment
from shapescope.core.geometry.shape import Shape
from shapescope.core.utils.array_types import Array
from shapescope.core.utils.jit import fastmath_kernel, kernel

# The typical leading DCT coefficients of a profile's square root. Higher coefficients are discarded.
COEFFICIENT_MEANS = np.array((0.92, 0, 0.12, 0, 0.04, 0, 0.02, 0, 0.01, 0), np.float32)
COEFFICIENT_COUNT = len(COEFFICIENT_MEANS)
COEFFICIENT_SCALE = 0.12  # the typical standard deviation of a coefficient
SIDE_FEATURE_COUNT = 384


class SideScan(NamedTuple):
    """The arguments and the result of `scan_sides`."""

    outline: Array  # (point_count,) standardised x + iy
    start_angle: float  # radians, clockwise
    profiles: Array  # (rotation_count, row_count), in RMS radii


class SideProfileDescriptor:
    """Random ReLU features of side profiles. A view is a profile with those ±45°, ±90° and 180° from it."""

    def __init__(self, rotation_count: int, row_count: int) -> None:
        self._rotation_count = rotation_count
        self._row_count = row_count
        row_centres = (np.arange(row_count)[:, None] + 0.5) / row_count
        cosines = np.cos(np.pi * row_centres * np.arange(COEFFICIENT_COUNT))
        self._dct_basis = (cosines * math.sqrt(2) / row_count).astype(np.float32)
        mean_views, _ = _assemble_views(np.tile(COEFFICIENT_MEANS, (rotation_count, 1)))
        scales = np.full(6 * COEFFICIENT_COUNT, COEFFICIENT_SCALE)
        self._random_features = RandomReluFeatures(SIDE_FEATURE_COUNT, mean_views[0], scales, sparsity=0.3)

    def __call__(self, shape: Shape) -> Array:
        """Return `SIDE_FEATURE_COUNT` float32 features, invariant to scale, rotation and mirroring."""
        coefficients = np.sqrt(self.scan(shape).profiles) @ self._dct_basis
        return self._random_features.pool(*_assemble_views(coefficients))

    def scan(self, shape: Shape) -> SideScan:
        """Scan the profiles of every second point of `shape.standardised_outline`."""
        outline = shape.standardised_outline[::2].copy()
        # Starting at the principal axis gives equal profiles at any angle, not only at multiples of 360°/U.
        start_angle = -cmath.phase(compute_second_moment(outline)) / 2
        profiles = scan_sides(outline, self._rotation_count, self._row_count, start_angle)
        return SideScan(outline, start_angle, profiles)


@kernel
def scan_sides(outline: Array, rotation_count: int, row_count: int, start_angle: float) -> Array:
    """Compute an outline's left profile at each rotation, by scan-converting its edges.

    Parameters
    ----------
    outline : ndarray of shape (point_count,), complex
        x + iy. It must be clockwise with y down, and have a positive height at every rotation.
    rotation_count, row_count : int
        U and V.
    start_angle : float
        Rotation u is clockwise by `start_angle` + 2πu / `rotation_count` radians.

    Returns
    -------
    ndarray of shape (rotation_count, row_count), float32
        The distance from the bounding box's left edge to the outline at the centre of each row, from
        the top down, in the units of `outline`.
    """
    point_count = len(outline)
    profiles = np.empty((rotation_count, row_count), np.float32)
    xs = np.empty(point_count)
    ys = np.empty(point_count)
    rows_above = np.empty(point_count, np.int64)  # the number of row centres above each point
    upward_edges = np.empty(point_count, np.int64)  # edge i runs from point i - 1 to point i
    for rotation in range(rotation_count):
        angle = start_angle + 2 * math.pi * rotation / rotation_count
        left, top, bottom = _rotate_points(outline, angle, xs, ys)
        for i in range(point_count):
            ys[i] = (ys[i] - top) * (row_count / (bottom - top)) + 0.5  # row r has its centre at r + 1
        # A clockwise outline runs upwards on the left. Listing those edges first avoids a branch per edge.
        edge_count = 0
        for i in range(point_count):
            rows_above[i] = int(ys[i])
            upward_edges[edge_count] = i
            edge_count += rows_above[i] < int(ys[i - 1])
        profile = profiles[rotation]
        for row in range(row_count):
            profile[row] = math.inf
        for edge in range(edge_count):
            i = upward_edges[edge]
            slope = (xs[i - 1] - xs[i]) / (ys[i - 1] - ys[i])
            for row in range(rows_above[i], rows_above[i - 1]):
                profile[row] = min(profile[row], max(xs[i] + (row + 1 - ys[i]) * slope - left, 0.0))
    return profiles


@fastmath_kernel
def _rotate_points(outline: Array, angle: float, xs: Array, ys: Array) -> tuple[float, float, float]:
    """Fill `xs` and `ys` with the rotated points, and return the left, top and bottom of their box.

    Requires `xs` and `ys` to be as long as `outline`.
    """
    cosine = math.cos(angle)
    sine = math.sin(angle)
    left = 1e300
    top = 1e300
    bottom = -1e300
    for i in range(len(outline)):
        x = outline[i].real * cosine - outline[i].imag * sine
        y = outline[i].real * sine + outline[i].imag * cosine
        xs[i] = x
        ys[i] = y
        left = min(left, x)
        top = min(top, y)
        bottom = max(bottom, y)
    return left, top, bottom


@kernel
def _assemble_views(coefficients: Array) -> tuple[Array, Array]:
    """Return each view's even and odd measures. Requires shape (rotation_count, COEFFICIENT_COUNT).

    Mirroring reverses each profile, which negates its odd coefficients, and swaps the profiles ahead of
    it with those behind it.
    """
    rotation_count = len(coefficients)
    even = np.empty((rotation_count, 3 * COEFFICIENT_COUNT), np.float32)
    odd = np.empty((rotation_count, 3 * COEFFICIENT_COUNT), np.float32)
    for view in range(rotation_count):
        for k in range(COEFFICIENT_COUNT):
            # Block 0 holds the view's profile and the opposite one; blocks 1 and 2 those at ±45° and ±90°.
            measures = odd if k % 2 else even
            measures[view, k // 2] = coefficients[view, k]
            measures[view, (COEFFICIENT_COUNT + k) // 2] = coefficients[view - rotation_count // 2, k]
            for block, offset in ((1, rotation_count // 8), (2, rotation_count // 4)):
                ahead = coefficients[(view + offset) % rotation_count, k]
                behind = coefficients[view - offset, k] * (1 - 2 * (k % 2))
                even[view, block * COEFFICIENT_COUNT + k] = 0.7 * (ahead + behind)
                odd[view, block * COEFFICIENT_COUNT + k] = 0.7 * (ahead - behind)
    return even, odd
