"""Measurement, resampling and rasterisation of rings.

A ring is a closed polygon: an (n, 2) array of x, y whose first point is not repeated at its end. An
outline runs clockwise on the screen and has a positive area; a hole runs anticlockwise.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from shapescope.core.utils.array_types import Array, Box, Mask, Points
from shapescope.core.utils.jit import fastmath_kernel, kernel


class Moments(NamedTuple):
    """The area moments of a region, up to the second order."""

    area: float  # square pixels; negative for a hole alone
    centroid: Points  # (2,) x, y
    axis_angle: float  # the angle of the major axis, in radians from +x towards +y
    spread: float  # the root mean square distance of the area from the centroid, in pixels


def compute_moments(rings: Sequence[Points]) -> Moments:
    """Compute the moments of the region inside `rings[0]` and outside any holes that follow it."""
    origin = rings[0][0]
    raw_moments: tuple[float, ...] = (0.0,) * 6
    for ring in rings:
        raw_moments = _add_raw_moments(ring, origin, raw_moments)
    area, m10, m01, m20, m11, m02 = raw_moments
    mean_x = m10 / area
    mean_y = m01 / area
    variance_x = m20 / area - mean_x * mean_x
    covariance = m11 / area - mean_x * mean_y
    variance_y = m02 / area - mean_y * mean_y
    centroid = np.array((origin.item(0) + mean_x, origin.item(1) + mean_y))
    axis_angle = math.atan2(2 * covariance, variance_x - variance_y) / 2
    return Moments(area, centroid, axis_angle, math.sqrt(variance_x + variance_y))


@kernel
def _add_raw_moments(ring: Points, origin: Points, raw_moments: tuple[float, ...]) -> tuple[float, ...]:
    """Add the ring's moments about `origin` to (m00, m10, m01, m20, m11, m02), by Green's theorem."""
    twice_area = sum_x = sum_y = sum_xx = sum_xy = sum_yy = 0.0
    bx = ring[-1, 0] - origin[0]
    by = ring[-1, 1] - origin[1]
    for i in range(len(ring)):
        ax = bx
        ay = by
        bx = ring[i, 0] - origin[0]
        by = ring[i, 1] - origin[1]
        cross = ax * by - bx * ay
        twice_area += cross
        sum_x += cross * (ax + bx)
        sum_y += cross * (ay + by)
        sum_xx += cross * (ax * ax + ax * bx + bx * bx)
        sum_xy += cross * (2 * ax * ay + ax * by + bx * ay + 2 * bx * by)
        sum_yy += cross * (ay * ay + ay * by + by * by)
    m00, m10, m01, m20, m11, m02 = raw_moments
    return (
        m00 + twice_area / 2,
        m10 + sum_x / 6,
        m01 + sum_y / 6,
        m20 + sum_xx / 12,
        m11 + sum_xy / 24,
        m02 + sum_yy / 12,
    )


def compute_hull_area(ring: Points) -> float:
    """Compute the area of a ring's convex hull, in square pixels."""
    return cv2.contourArea(cv2.convexHull(ring.astype(np.float32)))


@kernel
def compute_arc_lengths(ring: Points) -> Array:
    """Return n + 1 values: the arc length from the first point to each of n points, then the perimeter."""
    count = len(ring)
    lengths = np.zeros(count + 1)
    for i in range(count):
        j = i + 1 if i + 1 < count else 0
        dx = ring[j, 0] - ring[i, 0]
        dy = ring[j, 1] - ring[i, 1]
        lengths[i + 1] = lengths[i] + math.sqrt(dx * dx + dy * dy)
    return lengths


@kernel
def resample_ring(ring: Points, count: int, centre: Points) -> Points:
    """Resample a ring at equal arc lengths.

    Parameters
    ----------
    ring : ndarray of shape (n, column_count)
        Its perimeter must be positive. Any columns after x and y are interpolated too.
    count : int
    centre : ndarray of shape (2,)
        The result starts at the vertex farthest from it, so that the start rotates with the ring.

    Returns
    -------
    ndarray of shape (count, column_count)
    """
    vertex = 0
    max_squared_distance = -1.0
    for i in range(len(ring)):
        squared_distance = (ring[i, 0] - centre[0]) ** 2 + (ring[i, 1] - centre[1]) ** 2
        if squared_distance > max_squared_distance:
            vertex = i
            max_squared_distance = squared_distance

    lengths = compute_arc_lengths(ring)
    perimeter = lengths[-1]
    start_length = lengths[vertex]
    points = np.empty((count, ring.shape[1]))
    for i in range(count):
        arc_length = start_length + i * perimeter / count
        if arc_length >= perimeter:
            arc_length -= perimeter
        if arc_length < lengths[vertex]:
            vertex = 0
        while lengths[vertex + 1] <= arc_length:
            vertex += 1
        successor = vertex + 1 if vertex + 1 < len(ring) else 0
        fraction = (arc_length - lengths[vertex]) / (lengths[vertex + 1] - lengths[vertex])
        for axis in range(ring.shape[1]):
            points[i, axis] = ring[vertex, axis] + fraction * (ring[successor, axis] - ring[vertex, axis])
    return points


@fastmath_kernel
def standardise_ring(ring: Points) -> Array:
    """Convert (n, 2) points to (n,) complex x + iy with zero mean and a root mean square radius of 1.

    The points must be finite and must not all coincide.
    """
    count = len(ring)
    sum_x = sum_y = sum_of_squares = 0.0
    for i in range(count):
        sum_x += ring[i, 0]
        sum_y += ring[i, 1]
    mean_x = sum_x / count
    mean_y = sum_y / count
    for i in range(count):
        sum_of_squares += (ring[i, 0] - mean_x) ** 2 + (ring[i, 1] - mean_y) ** 2
    points = np.empty(count, np.complex128)
    scale = math.sqrt(count / sum_of_squares)
    for i in range(count):
        points[i] = complex((ring[i, 0] - mean_x) * scale, (ring[i, 1] - mean_y) * scale)
    return points


@fastmath_kernel
def compute_second_moment(points: Array) -> complex:
    """Compute the mean square of (n,) complex points from `standardise_ring`.

    Half its argument is the angle of their major axis. Its modulus is 0 for a circle and 1 for a line.
    """
    total = 0j
    for i in range(len(points)):
        total += points[i] * points[i]
    return total / len(points)


def rasterise_rings(rings: Sequence[Points], box: Box) -> Mask:
    """Fill rings by the even-odd rule.

    Parameters
    ----------
    rings : sequence of ndarray of shape (n, 2)
    box : (x, y, width, height)
        The pixels to rasterise, in the coordinates of `rings`.

    Returns
    -------
    ndarray of bool, shape (height, width)
        True where a pixel's centre is inside an odd number of rings.
    """
    left, top, width, height = box
    crossings = np.zeros((height + 1, width), bool)
    for ring in rings:
        _toggle_crossings(ring - np.array((left, top), float), crossings)
    return _accumulate_parity(crossings)[:-1]


@kernel
def _toggle_crossings(ring: Points, crossings: Mask) -> None:
    """Toggle the first pixel at or below each intersection of the ring with a pixel column.

    `crossings` must have a spare last row, which receives the intersections below the box.
    """
    height, width = crossings.shape
    for i in range(len(ring)):
        ax = ring[i - 1, 0]
        ay = ring[i - 1, 1]
        bx = ring[i, 0]
        by = ring[i, 1]
        for x in range(max(math.ceil(min(ax, bx)), 0), min(math.ceil(max(ax, bx)), width)):
            y = min(max(math.ceil(ay + (x - ax) * (by - ay) / (bx - ax)), 0), height - 1)
            crossings[y, x] = not crossings[y, x]


@kernel
def _accumulate_parity(crossings: Mask) -> Mask:
    """Take the cumulative XOR in place. It runs down the columns, so that each row is vectorised."""
    for y in range(1, len(crossings)):
        previous_row = crossings[y - 1]
        row = crossings[y]
        for x in range(len(row)):
            row[x] ^= previous_row[x]
    return crossings
