"""The stretches of an outline along which a hand or another object lies on top of an object.

Sharing a boundary does not tell which of two things is in front. The one behind is concave along it, or ends
there at two T-junctions: its own outline has corners, while that of the other runs straight on.
"""

import math

import cv2
import numpy as np

from shapescope.core.geometry.notches import find_notches, find_stretches
from shapescope.core.geometry.shape import Shape
from shapescope.core.utils.array_types import Array, Box, Mask, Points
from shapescope.core.utils.jit import kernel

# A probe distance is how far outside an outline its neighbour is looked up, in pixels of the label image.
OBJECT_PROBE_DISTANCE = 1.5
SKIN_PROBE_DISTANCE = 2.5  # the network leaves a gap between an object and a hand
TANGENT_RADIUS = 3  # outline points on each side, for a normal; every outline has more
MAX_GAP_FRACTION = 0.02  # of the outline; a shorter interruption of a shared boundary is noise
MIN_SHARED_FRACTION = 0.06  # of the outline; along less, two things merely touch
MIN_SHARED_POINT_COUNT = 12
MIN_CONCAVITY = 0.1  # the mean depth of a shared boundary over the length of its chord
MIN_MEAN_DEPTH = 1.2  # probe distances
MAX_CONVEXITY = 0.1  # like `MIN_CONCAVITY`, of a boundary between T-junctions
ARM_FRACTION = 0.04  # of the outline, over which each direction at a junction is measured
MIN_ARM_POINT_COUNT = 6
MIN_CORNER_ANGLE = 0.7  # radians
MIN_NOTCH_DEPTH = 0.06  # of the square root of an object's area, for a finger's notch
MIN_SKIN_FRACTION = 0.002  # of the image; a smaller patch of skin is noise
MAX_SKIN_GAP = (
    0.08  # of an object's root area, between a notch and the skin, of which the network finds only a part
)
MAX_FINGER_GAP_FRACTION = 0.1  # of the outline; a shorter stretch between two near the skin is near it too
MAX_HELD_FRACTION = 0.8  # of the outline; an object with more skin around it lies on the hand


@kernel
def find_object_cover(outline: Points, labels: Array, threshold_scale: float) -> Mask:
    """Flag the points of an outline at which another instance lies on top.

    Parameters
    ----------
    outline : ndarray of shape (n, 2)
        As it was traced from `labels`, which starts on the left side of a pixel.
    labels : ndarray of uint16, shape (height, width)
    threshold_scale : float
        Multiplies the least length, depth and angle.
    """
    points = np.empty(len(outline), np.complex128)
    for i in range(len(outline)):
        points[i] = complex(outline[i, 0], outline[i, 1])
    neighbours = _find_neighbours(points, labels, _get_label(labels, points[0] + 0.5), OBJECT_PROBE_DISTANCE)
    return _flag_covered_stretches(points, neighbours, labels, OBJECT_PROBE_DISTANCE, threshold_scale)


class HandCover:
    """Finds where the hands of one image are in front of its objects.

    Parameters
    ----------
    skin_mask : ndarray of bool, shape (rows, columns)
    frame_box : (x, y, width, height)
        The pixels of the image that `skin_mask` spans.
    """

    def __init__(self, skin_mask: Mask, frame_box: Box) -> None:
        skin_mask = _remove_small_components(skin_mask)
        self._labels = skin_mask.astype(np.uint16)
        self._distances = cv2.distanceTransform(
            (~skin_mask).view(np.uint8), cv2.DIST_L1, 3, dstType=cv2.CV_8U
        )
        self._corner = np.subtract(frame_box[:2], 0.5)
        self._scales = np.divide(skin_mask.shape[::-1], frame_box[2:])

    def flag_outline(self, shape: Shape, threshold_scale: float) -> Mask:
        """Flag the covered points of `shape.outline`. `threshold_scale` multiplies the thresholds."""
        positions = (shape.outline - self._corner) * self._scales
        columns, rows = positions.astype(int).T
        distances = self._distances[
            rows.clip(0, len(self._labels) - 1), columns.clip(0, self._labels.shape[1] - 1)
        ]
        size = math.sqrt(shape.area)
        scale = float(self._scales.mean())
        is_near = distances <= max(MAX_SKIN_GAP * size * scale, SKIN_PROBE_DISTANCE)
        if not is_near.any():
            return is_near
        points = (positions - 0.5).view(complex).ravel()
        neighbours = _find_neighbours(points, self._labels, 0, SKIN_PROBE_DISTANCE)
        if threshold_scale * np.count_nonzero(neighbours) > MAX_HELD_FRACTION * len(points):
            return np.zeros_like(is_near)
        is_covered = _flag_covered_stretches(
            points, neighbours, self._labels, SKIN_PROBE_DISTANCE, threshold_scale
        )
        # A hand may be behind the object and yet have its fingertips in front, along one shared boundary.
        for gap in find_stretches(~is_near):
            is_near[gap] = len(gap) < MAX_FINGER_GAP_FRACTION * len(points)
        min_depth = threshold_scale * max(MIN_NOTCH_DEPTH * size, SKIN_PROBE_DISTANCE / scale)
        for notch in find_notches(shape.outline, is_near, min_depth):
            is_covered[notch] = True
        return is_covered


def _remove_small_components(skin_mask: Mask) -> Mask:
    pixels = skin_mask.astype(np.uint8)
    contours, _ = cv2.findContours(pixels, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    specks = [contour for contour in contours if cv2.contourArea(contour) < MIN_SKIN_FRACTION * pixels.size]
    return cv2.drawContours(pixels, specks, -1, [0], cv2.FILLED).view(bool)


@kernel
def _get_label(labels: Array, point: complex) -> int:
    row = round(point.imag)
    column = round(point.real)
    if 0 <= row < labels.shape[0] and 0 <= column < labels.shape[1]:
        return int(labels[row, column])
    return 0


@kernel
def _find_neighbours(points: Array, labels: Array, own_label: int, probe_distance: float) -> Array:
    """Return the label outside each of the complex `points`, or 0 for `own_label`. Short gaps are closed."""
    count = len(points)
    neighbours = np.zeros(count, np.int64)
    last_index = -1
    for i in range(count):
        tangent = points[i + TANGENT_RADIUS - count] - points[i - TANGENT_RADIUS]
        length = math.sqrt(tangent.real**2 + tangent.imag**2) + 1e-9
        label = _get_label(labels, points[i] - 1j * tangent * (probe_distance / length))
        if label != own_label and label != 0:
            neighbours[i] = label
            last_index = i
    if last_index >= 0:
        last_index -= count
        for i in range(count):
            if neighbours[i] != 0:
                if neighbours[i] == neighbours[last_index] and i - last_index <= MAX_GAP_FRACTION * count + 2:
                    for j in range(last_index + 1, i):
                        neighbours[j] = neighbours[i]
                last_index = i
    return neighbours


@kernel
def _flag_covered_stretches(
    points: Array, neighbours: Array, labels: Array, probe_distance: float, threshold_scale: float
) -> Mask:
    """Flag each long stretch with one neighbour that is concave, or that ends at two T-junctions."""
    count = len(points)
    is_covered = np.zeros(count, np.bool_)
    min_point_count = threshold_scale * max(MIN_SHARED_FRACTION * count, MIN_SHARED_POINT_COUNT)
    min_angle = threshold_scale * MIN_CORNER_ANGLE
    for first in range(count):
        label = neighbours[first]
        if label == 0 or label == neighbours[first - 1]:
            continue
        last = first
        notch_area = 0.0
        while neighbours[(last + 1) % count] == label:
            offset = points[last % count] - points[first]
            last += 1
            notch_area -= (offset.conjugate() * (points[last % count] - points[first])).imag / 2
        if last - first < min_point_count:
            continue
        chord_length = abs(points[last % count] - points[first]) + 1e-9
        mean_depth = notch_area / chord_length
        min_depth = threshold_scale * max(MIN_CONCAVITY * chord_length, MIN_MEAN_DEPTH * probe_distance)
        arm = min(max(round(ARM_FRACTION * count), MIN_ARM_POINT_COUNT), last - first)
        if mean_depth > min_depth or (
            threshold_scale * mean_depth > -MAX_CONVEXITY * chord_length
            and _is_t_junction(points, first, -arm, labels, label, probe_distance, min_angle)
            and _is_t_junction(points, last, arm, labels, label, probe_distance, min_angle)
        ):
            for i in range(first, last + 1):
                is_covered[i % count] = True
    return is_covered


@kernel
def _is_t_junction(
    points: Array, index: int, arm: int, labels: Array, label: int, probe_distance: float, min_angle: float
) -> bool:
    """Return whether the outline turns away at the end of a shared boundary, while `label` runs straight on.

    The boundary ends at `index`, and the signed `arm` counts the points from there away from it.
    """
    count = len(points)
    sign = 1 if arm > 0 else -1
    end = points[index % count]
    incoming = end - points[(index - arm) % count]
    turn = (points[(index + arm) % count] - end) * incoming.conjugate()
    if sign * np.arctan2(turn.imag, turn.real) < min_angle:
        return False
    direction = incoming / abs(incoming)
    distance = max(abs(incoming), 3 * probe_distance)
    probe = end + direction * complex(distance, -sign * (probe_distance + distance / 4))
    return bool(_get_label(labels, probe) == label)
