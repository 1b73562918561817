"""Locating the rings of a mask at the edges of its image, to a fraction of a pixel.

Each point moves along its normal to where the colour approaches that of the surroundings most abruptly.
Blur leaves that position unchanged, and the soft edge of a shadow is less abrupt than the object's own.
Where that finds a shadow after all, `shadowed_edges` fits the edge.
Blur does round corners, so these are then extended to where their flanks meet.
"""

import math

import numpy as np

from shapescope.core.geometry import shadowed_edges
from shapescope.core.utils.array_types import Array, ImageArray, Points
from shapescope.core.utils.jit import fastmath_kernel

MIN_RING_POINTS = 32  # the opposite edges of a shorter ring blur into each other
# A profile has a sample at each pixel along the normal. It is longer inside, since masks include shadows.
INNER_STEPS = 7
OUTER_STEPS = 5
SAMPLE_COUNT = INNER_STEPS + OUTER_STEPS + 1
MIN_SLOPE = 1.0  # 8-bit levels per pixel; a point without such an edge stays where it is
# The fractions by which a slope counts less, for each pixel from the ring.
INWARD_PENALTY = 0.1
OUTWARD_PENALTY = 0.18
MAX_SHADOW_EXCESS = 10.0  # 8-bit levels by which a shadow may be brighter than the end of its profile
RAMP_WEIGHT = 0.7  # of the slope two pixels further out, which a soft shadow has too
SHARP_QUANTILE = 0.8  # of a ring's slopes, above which an edge has no shadow
SOFT_SLOPE_RATIO = 0.6  # to that quantile, below which it may have one
SOFT_WIDTH_RATIO = 1.1  # to the width of the sharp edges, above which it may have one
BLUR_FACTOR = 0.9  # `_locate_edge` overestimates the blur, by its interpolation
MIN_BLUR = 0.5  # pixels
MIN_SOFT_PROFILE_COUNT = 3
MIN_CORRECTION = 0.8  # pixels; over a shorter distance the steepest slope is more precise than a fit
AVERAGING_RADIUS = 1  # profiles
MEDIAN_RADIUS = 2  # profiles; removes the shifts that noise or texture has misled
# These radii are in points along the ring.
TANGENT_RADIUS = 3
TURN_RADIUS = 7  # between the ends of the two chords whose angle is a point's turn
FLANK_START = 4  # from a corner to its first point that blur has not moved
FLANK_GROUP_SIZE = 4  # a flank's line passes through the means of two such groups of points
MAX_STRAIGHT_TURN = math.radians(20)
CORNER_TURN_RANGE = (math.radians(30), math.radians(150))
MAX_CORNER_RECESSION = 2.0  # over blur * tan(turn / 2); a corner that recedes further is round in reality
CORNER_SHRINKAGE = 0.25  # of the extension, since an enclosing box takes up only its outward errors
GAUSSIAN_WEIGHTS = np.array((1, 2, 3, 2, 1)) / 9
# Savitzky and Golay's, which shrink no arc.
STRAIGHT_WEIGHTS = np.array((-78, -13, 42, 87, 122, 147, 162, 167, 162, 147, 122, 87, 42, -13, -78)) / 1105


def refine_ring(ring: Points, image: ImageArray) -> Points:
    """Move the points of an outline or a hole to the nearest edge.

    Parameters
    ----------
    ring : ndarray of shape (n, 2)
        With points about a pixel apart, in the direction that `Shape` has.
    image : ndarray of uint8, shape (height, width, 3) or (height, width)

    Returns
    -------
    ndarray of shape (n, 2)
    """
    if len(ring) < MIN_RING_POINTS:
        return ring
    pixels = np.ascontiguousarray(np.atleast_3d(image)).view()
    pixels.flags.writeable = False  # so that Numba compiles one version for all images
    ring = _convolve_ring(ring, GAUSSIAN_WEIGHTS)
    normals = _compute_normals(ring)
    shifts, edges, blur = _locate_edges(ring, normals, pixels)
    _correct_shadowed_edges(ring, normals, pixels, edges, shifts)
    points = _shift_points(ring, normals, shifts)
    return _restore_corners(points, _convolve_ring(points, STRAIGHT_WEIGHTS), blur)


@fastmath_kernel
def _convolve_ring(ring: Points, weights: Array) -> Points:
    count = len(ring)
    smoothed = np.zeros((count, 2))
    for i in range(count):
        for k in range(len(weights)):
            j = _wrap_index(i + k - len(weights) // 2, count)
            smoothed[i, 0] += weights[k] * ring[j, 0]
            smoothed[i, 1] += weights[k] * ring[j, 1]
    return smoothed


@fastmath_kernel
def _wrap_index(index: int, count: int) -> int:
    """Return a valid, possibly negative, index for one from -`count` to 2 * `count`, without dividing."""
    return index - count if index >= count else index


def _correct_shadowed_edges(ring: Points, normals: Points, image: Array, edges: Array, shifts: Array) -> None:
    """Refit, in `shifts`, the edges that are softer than the ring's sharpest."""
    indices, blur = _find_soft_edges(edges)
    if len(indices) >= MIN_SOFT_PROFILE_COUNT:
        profiles = _sample_averaged_profiles(ring, normals, image, indices, shadowed_edges.OFFSETS)
        offsets = shadowed_edges.fit_shadowed_edges(profiles, indices, blur)
        shifts[indices] = np.where(offsets < shifts[indices] - MIN_CORRECTION, offsets, shifts[indices])


@fastmath_kernel
def _compute_normals(ring: Points) -> Points:
    count = len(ring)
    normals = np.empty((count, 2))
    for i in range(count):
        following = _wrap_index(i + TANGENT_RADIUS, count)
        dx = ring[following, 0] - ring[i - TANGENT_RADIUS, 0]
        dy = ring[following, 1] - ring[i - TANGENT_RADIUS, 1]
        inverse_norm = 1 / math.sqrt(dx * dx + dy * dy + 1e-12)
        normals[i, 0] = dy * inverse_norm
        normals[i, 1] = -dx * inverse_norm
    return normals


@fastmath_kernel
def _locate_edges(ring: Points, normals: Points, image: Array) -> tuple[Array, Array, float]:
    """Return the offset and the (height, slope) of the edge at every second point, and the mean blur."""
    profile_count = (len(ring) + 1) // 2
    profiles = np.empty((profile_count, 3 * SAMPLE_COUNT), np.float32)
    for index in range(profile_count):
        i = 2 * index
        x = ring[i, 0] - INNER_STEPS * normals[i, 0]
        y = ring[i, 1] - INNER_STEPS * normals[i, 1]
        _sample_profile(image, x, y, normals[i, 0], normals[i, 1], profiles, index)

    slopes = np.empty(SAMPLE_COUNT - 1)
    shifts = np.empty(profile_count)
    edges = np.empty((profile_count, 2))
    height_sum = slope_sum = 0.0
    for index in range(profile_count):
        _compute_slopes(profiles, index, slopes)
        rim_excess = 0.0
        for channel in range(3):
            rim_excess += profiles[index, 3 * (INNER_STEPS - 1) + channel] - profiles[index, channel - 3]
        # A rim that is brighter than the surroundings is no shadow, whatever edges lie further inside.
        is_bright = rim_excess > 3 * MAX_SHADOW_EXCESS
        shifts[index], height, slope = _locate_edge(slopes, INNER_STEPS - 2 if is_bright else 2)
        edges[index, 0] = height
        edges[index, 1] = slope
        height_sum += height * slope
        slope_sum += slope * slope
    return shifts, edges, height_sum / (slope_sum + 1e-9) / math.sqrt(2 * math.pi)


def _find_soft_edges(edges: Array) -> tuple[Array, float]:
    """Return the indices of the edges that may be a shadow's, and the blur in pixels of the sharpest."""
    heights, slopes = edges.T
    rank = int(SHARP_QUANTILE * len(slopes))
    sharp_slope = max(np.partition(slopes, rank)[rank], MIN_SLOPE)
    is_sharp = slopes >= sharp_slope
    width = float(heights @ is_sharp / (slopes @ is_sharp + 1e-9))
    is_soft = (slopes < SOFT_SLOPE_RATIO * sharp_slope) & (heights >= SOFT_WIDTH_RATIO * width * slopes)
    return np.flatnonzero(is_soft), max(BLUR_FACTOR * width / math.sqrt(2 * math.pi), MIN_BLUR)


@fastmath_kernel
def _sample_averaged_profiles(
    ring: Points, normals: Points, image: Array, indices: Array, offsets: Array
) -> Array:
    """Return the (len(indices), len(offsets), 3) mean profiles around the points `2 * indices`."""
    averages = np.zeros((len(indices), 3 * len(offsets)), np.float32)
    profiles = np.empty((len(ring), 3 * len(offsets)), np.float32)
    is_sampled = np.zeros(len(ring))
    for row in range(len(indices)):
        for step in range(-AVERAGING_RADIUS, AVERAGING_RADIUS + 1):
            i = _wrap_index(2 * (indices[row] + step), len(ring))
            if not is_sampled[i]:
                is_sampled[i] = 1
                x = ring[i, 0] + offsets[0] * normals[i, 0]
                y = ring[i, 1] + offsets[0] * normals[i, 1]
                _sample_profile(image, x, y, normals[i, 0], normals[i, 1], profiles, i)
            for k in range(averages.shape[1]):
                averages[row, k] += profiles[i, k] / (2 * AVERAGING_RADIUS + 1)
    return averages.reshape(len(indices), len(offsets), 3)


@fastmath_kernel
def _shift_points(ring: Points, normals: Points, shifts: Array) -> Points:
    shifted = np.empty((len(ring), 2))
    shift = 0.0
    for i in range(len(ring)):
        if i % 2 == 0:
            shift = _compute_median(shifts, i // 2)
        shifted[i, 0] = ring[i, 0] + shift * normals[i, 0]
        shifted[i, 1] = ring[i, 1] + shift * normals[i, 1]
    return shifted


@fastmath_kernel
def _sample_profile(
    image: Array, x: float, y: float, dx: float, dy: float, profiles: Array, row: int
) -> None:
    """Fill a row of `profiles` with bilinear RGB samples at steps of (dx, dy) from (x, y)."""
    height, width, channel_count = image.shape
    for k in range(profiles.shape[1] // 3):
        u = min(max(x + k * dx, 0.0), width - 1.0)
        v = min(max(y + k * dy, 0.0), height - 1.0)
        # Unsigned indices spare the test for a negative one.
        left = np.uint64(int(u))
        top = np.uint64(int(v))
        right = np.uint64(min(int(u) + 1, width - 1))
        bottom = np.uint64(min(int(v) + 1, height - 1))
        u -= int(u)
        v -= int(v)
        for index in range(3):
            channel = np.uint64(min(index, channel_count - 1))
            upper = (1 - u) * image[top, left, channel] + u * image[top, right, channel]
            lower = (1 - u) * image[bottom, left, channel] + u * image[bottom, right, channel]
            profiles[row, 3 * k + index] = upper + v * (lower - upper)


@fastmath_kernel
def _compute_slopes(profiles: Array, row: int, slopes: Array) -> None:
    """Set `slopes[k]` to the fall, from sample k to the next, in the distance from the outermost colour.

    The profile in `row` is averaged with its two neighbours.
    """
    following = _wrap_index(row + 1, len(profiles))
    outer_distance = 0.0
    for k in range(SAMPLE_COUNT - 2, -1, -1):
        total = 0.0
        for channel in range(3):
            difference = 0.0
            for neighbour in (row - 1, row, following):
                difference += profiles[neighbour, 3 * k + channel] - profiles[neighbour, channel - 3]
            total += difference * difference
        distance = math.sqrt(total / 27)  # the root mean square over 3 channels, of a mean of 3
        slopes[k] = distance - outer_distance
        outer_distance = distance


@fastmath_kernel
def _locate_edge(slopes: Array, first_index: int) -> tuple[float, float, float]:
    """Return the edge's offset from the ring, its height and its slope; or zeros, if there is none."""
    best_index = 0
    best_score = MIN_SLOPE
    for k in range(first_index, len(slopes) - 2):
        score = slopes[k] - RAMP_WEIGHT * max(slopes[k + 2], 0.0)
        offset = k + 0.5 - INNER_STEPS
        score *= 1 - max(-INWARD_PENALTY * offset, OUTWARD_PENALTY * offset)
        if score > best_score:
            best_index = k
            best_score = score
    if best_index == 0:
        return 0.0, 0.0, 0.0
    if slopes[best_index - 1] > slopes[best_index]:
        best_index -= 1
    inner, peak, outer = slopes[best_index - 1], slopes[best_index], slopes[best_index + 1]
    vertex = 0.5 * (outer - inner) / max(2 * peak - inner - outer, 1e-9)  # of the parabola through them
    height = 0.0
    for k in range(max(best_index - 3, 0), min(best_index + 4, len(slopes))):
        height += slopes[k]
    return best_index + 0.5 - INNER_STEPS + min(max(vertex, -0.5), 0.5), height, peak


@fastmath_kernel
def _compute_median(values: Array, index: int) -> float:
    """Return the median of the cyclic `values` within `MEDIAN_RADIUS` of `index`."""
    median = math.inf
    for i in range(index - MEDIAN_RADIUS, index + MEDIAN_RADIUS + 1):
        candidate = values[_wrap_index(i, len(values))]
        rank = 0
        for j in range(index - MEDIAN_RADIUS, index + MEDIAN_RADIUS + 1):
            rank += values[_wrap_index(j, len(values))] <= candidate
        if rank > MEDIAN_RADIUS:
            median = min(median, candidate)
    return median


@fastmath_kernel
def _restore_corners(ring: Points, smoothed: Points, blur: float) -> Points:
    """Return `smoothed` where the ring is nearly straight, and extend each corner that `blur` has rounded."""
    count = len(ring)
    turns = np.empty(count)
    restored = _convolve_ring(ring, GAUSSIAN_WEIGHTS)
    for i in range(count):
        point = _get_point(ring, i)
        chord_product = (_get_point(ring, i + TURN_RADIUS) - point) * (
            point - _get_point(ring, i - TURN_RADIUS)
        ).conjugate()
        turns[i] = abs(math.atan2(chord_product.imag, chord_product.real))
        if turns[i] < MAX_STRAIGHT_TURN:
            restored[i, 0] = smoothed[i, 0]
            restored[i, 1] = smoothed[i, 1]

    for i in range(count):
        is_corner = CORNER_TURN_RANGE[0] < turns[i] < CORNER_TURN_RANGE[1]
        for j in range(i - FLANK_START, i + FLANK_START + 1):
            is_corner = is_corner and turns[_wrap_index(j, count)] <= turns[i]
        if not is_corner:
            continue
        first_point, first_direction = _fit_flank(ring, i, -1)
        second_point, second_direction = _fit_flank(ring, i, 1)
        cross = (first_direction.conjugate() * second_direction).imag
        if abs(cross) < 1e-6:
            continue
        step = ((second_point - first_point).conjugate() * second_direction).imag / cross
        vertex = first_point + step * first_direction
        if abs(vertex - _get_point(ring, i)) < MAX_CORNER_RECESSION * blur * math.tan(turns[i] / 2) + 0.5:
            vertex += CORNER_SHRINKAGE * (_get_point(ring, i) - vertex)
            for side in (-1, 1):
                end = _get_point(restored, i + side * FLANK_START)
                for k in range(FLANK_START):
                    point = vertex + (end - vertex) * (k / FLANK_START)
                    j = _wrap_index(i + side * k, count)
                    restored[j, 0] = point.real
                    restored[j, 1] = point.imag
    return restored


@fastmath_kernel
def _fit_flank(ring: Points, corner_index: int, side: int) -> tuple[complex, complex]:
    """Return a point and the direction of the line before (`side` is -1) or after (1) a corner."""
    near = far = 0j
    for k in range(FLANK_START, FLANK_START + FLANK_GROUP_SIZE):
        near += _get_point(ring, corner_index + side * k)
        far += _get_point(ring, corner_index + side * (k + FLANK_GROUP_SIZE))
    return near * (1 / FLANK_GROUP_SIZE), far - near


@fastmath_kernel
def _get_point(ring: Points, index: int) -> complex:
    index = _wrap_index(index, len(ring))
    return complex(ring[index, 0], ring[index, 1])
