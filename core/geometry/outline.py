"""Contour tracing: the sub-pixel outlines and holes of the connected components of a mask.

The tracer follows cracks, the edges between a foreground pixel and a background pixel, with the
foreground 8-connected. Unlike `cv2.findContours` it gives a line one pixel wide an area, and its time is
linear in the number of cracks even on a checkerboard.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np

from shapescope.core.geometry.shape import Shape
from shapescope.core.utils.array_types import Array, Box, Mask, Points
from shapescope.core.utils.jit import kernel

MAX_SHAPE_COUNT = 2000  # per mask
MAX_HOLE_COUNT = 64  # per shape
MIN_COMPONENT_PIXELS = 24  # the area below which a component or a hole may be noise
MAX_LARGEST_AREA_RATIO = 100  # largest component's area / a component's area, above which it may be noise
MAX_MASK_AREA_RATIO = 2000  # mask's area / a component's area, above which it may be noise
MAX_HOLE_AREA_RATIO = 200  # shape's area / a hole's area, above which the hole may be noise
MIN_SMALL_OBJECT_COUNT = 8  # from this count on, small components are objects and not noise
NOISE_ROW_STRIDE = 4  # `is_noise` samples one row in this many
MIN_NOISE_EDGE_FRACTION = 0.25  # of the pairs of horizontally adjacent pixels, those that differ
MIN_NOISE_EDGE_COUNT = 256  # in the sampled rows
# Unconnected cracks are at least 0.707 pixels apart, so rings that move less than half of that never cross.
MAX_SMOOTHING_SHIFT = 0.3
SMOOTHING_SIGMA = 1.5  # standard deviation, in cracks
MIN_CRACKS_PER_SIGMA = 16  # limits the smoothing of a short ring


class TracedShapes(NamedTuple):
    """The shapes of a mask, and the counts of the components that were omitted."""

    shapes: list[Shape]  # largest first
    small_count: int  # components below the minimum area
    excess_count: int  # components beyond the maximum count


def trace_shapes(mask: Mask, min_area: int | None = None) -> list[Shape]:
    """Trace the largest `MAX_SHAPE_COUNT` components of a mask, largest first, as `trace_components` does."""
    return trace_components(mask, min_area, MAX_SHAPE_COUNT).shapes


def trace_components(
    mask: Mask,
    min_area: int | None,
    max_count: int,
    corner: tuple[int, int] = (0, 0),
    image_shape: tuple[int, ...] | None = None,
    *,
    is_exact: bool = False,
) -> TracedShapes:
    """Trace the largest 8-connected components of a mask, omitting small components and small holes.

    Parameters
    ----------
    mask : ndarray of bool, shape (height, width)
    min_area : int or None
        In pixels. With None it is derived from the sizes of the mask and its components.
    max_count : int
    corner : (x, y)
        The position of the mask in its image, if it is a crop. Shapes are in the image's coordinates.
    image_shape : (height, width), optional
        The shape of that image, which determines `Shape.cut_off`.
    is_exact : bool
        Whether the mask is free of noise, so that numerous small components are small objects.
    """
    pixels = np.ascontiguousarray(mask).view(np.uint8)
    left, top, width, height = cv2.boundingRect(pixels)
    if width == 0:
        return TracedShapes([], 0, 0)
    rings = _CrackRings(pixels[top : top + height, left : left + width], left + corner[0], top + corner[1])
    areas = rings.component_areas
    large_indices = _rank_by_area(areas, min_area or _choose_min_area(areas, mask.size, is_exact=is_exact))
    image_shape = image_shape or mask.shape
    shapes = [rings.make_shape(index, image_shape) for index in large_indices[:max_count].tolist()]
    small_count = int(np.count_nonzero(areas)) - len(large_indices)
    return TracedShapes(shapes, small_count, len(large_indices) - len(shapes))


def is_noise(mask: Mask) -> bool:
    """Return whether a mask has edges throughout, and more of them than a small image of any shape has."""
    rows = mask[::NOISE_ROW_STRIDE]
    edge_count = np.count_nonzero(rows[:, 1:] != rows[:, :-1])
    return bool(edge_count > max(MIN_NOISE_EDGE_FRACTION * rows.size, MIN_NOISE_EDGE_COUNT))


class _CrackRings:
    """All outlines and holes of a uint8 crop whose first pixel is at (`left`, `top`), before smoothing."""

    def __init__(self, crop: Array, left: int, top: int) -> None:
        padded = cv2.copyMakeBorder(crop, 1, 1, 1, 1, 0, value=[0])
        transitions = np.flatnonzero(padded.ravel()[1:] != padded.ravel()[:-1]) + 1
        crack_count = len(transitions) + np.count_nonzero(padded[1:] != padded[:-1])
        self._cracks = np.empty((crack_count, 2), np.float32)
        self._starts, self._signed_areas, outline_indices = _trace_rings(padded, transitions, self._cracks)
        self._padded_origin = (left - 1, top - 1)
        self._offset = np.array((left - 1.5, top - 1.5))  # from the padded crop's corner to pixel centres
        # Indexed by ring: the pixel count of an outline's component, and 0 for a hole.
        self.component_areas = np.bincount(outline_indices, self._signed_areas)
        hole_indices = np.flatnonzero(self._signed_areas < 0)
        self._hole_indices = hole_indices[np.argsort(outline_indices[hole_indices], kind="stable")]
        self._hole_starts = np.searchsorted(
            outline_indices[self._hole_indices], np.arange(len(self.component_areas) + 1)
        )

    def make_shape(self, outline_index: int, image_shape: tuple[int, ...]) -> Shape:
        image_height, image_width = image_shape[:2]
        x, y, width, height = self._compute_box(outline_index)
        return Shape(
            outline=self._smooth_ring(outline_index),
            holes=tuple(map(self._smooth_ring, self._select_holes(outline_index))),
            area=int(self.component_areas[outline_index]),
            box=(x, y, width, height),
            cut_off=x == 0 or y == 0 or x + width == image_width or y + height == image_height,
        )

    def _get_cracks(self, ring_index: int) -> Array:
        return self._cracks[self._starts[ring_index] : self._starts[ring_index + 1]]

    def _smooth_ring(self, ring_index: int) -> Points:
        return _smooth_cracks(self._get_cracks(ring_index) + self._offset)

    def _compute_box(self, ring_index: int) -> Box:
        # These are pixel corners, which span one more than the pixels between them.
        x, y, width, height = cv2.boundingRect(self._get_cracks(ring_index).astype(np.int32))
        left, top = self._padded_origin
        return left + x, top + y, width - 1, height - 1

    def _select_holes(self, outline_index: int) -> Array:
        """Return the ring indices of an outline's holes that are not noise, largest first."""
        indices = self._hole_indices[self._hole_starts[outline_index] : self._hole_starts[outline_index + 1]]
        min_area = min(MIN_COMPONENT_PIXELS, self.component_areas[outline_index] / MAX_HOLE_AREA_RATIO)
        return indices[_rank_by_area(-self._signed_areas[indices], min_area)[:MAX_HOLE_COUNT]]


def _choose_min_area(areas: Array, mask_area: int, *, is_exact: bool) -> float:
    """Return the area in pixels below which a component is noise.

    Noise is small relative to both the largest component and the mask, and the largest component is never
    noise, even as a single pixel. In an exact mask, numerous components that fail only the relative test
    are objects.
    """
    max_area = areas.max()
    min_area = max(
        MIN_COMPONENT_PIXELS, min(max_area / MAX_LARGEST_AREA_RATIO, mask_area / MAX_MASK_AREA_RATIO)
    )
    if (
        is_exact
        and np.count_nonzero((areas >= MIN_COMPONENT_PIXELS) & (areas < min_area)) >= MIN_SMALL_OBJECT_COUNT
    ):
        min_area = MIN_COMPONENT_PIXELS
    return min(max_area / 2, min_area)


def _rank_by_area(areas: Array, min_area: float) -> Array:
    """Return the indices of the areas of at least `min_area`, largest first."""
    indices = np.flatnonzero(areas >= min_area)
    return indices[np.argsort(-areas[indices], kind="stable")]


@kernel
def _trace_rings(padded: Array, transitions: Array, cracks: Array) -> tuple[Array, Array, Array]:
    """Follow every ring of cracks.

    Parameters
    ----------
    padded : ndarray of uint8, shape (height, width)
        The mask. Its outermost pixels must be background.
    transitions : ndarray of int
        The flat indices, ascending, of all pixels with a crack on their left.
    cracks : ndarray of shape (crack_count, 2)
        Receives the x, y of the crack midpoints, ring by ring, measured from the top left corner of `padded`.

    Returns
    -------
    starts : ndarray of shape (ring_count + 1,)
        The bounds of the rings in `cracks`.
    signed_areas : ndarray of shape (ring_count,)
        In pixels; negative for a hole.
    outline_indices : ndarray of shape (ring_count,)
        For a hole, the ring index of its outline; for an outline, its own.
    """
    starts = np.zeros(len(transitions) // 2 + 1, np.int64)
    signed_areas = np.zeros(len(transitions) // 2, np.int64)
    outline_indices = np.zeros(len(transitions) // 2, np.int64)
    visited_by = np.zeros(padded.shape, np.int32)  # outline index + 1, for the crack on a pixel's left
    ring_count = crack_count = outline_index = 0
    for pixel in transitions:
        row, column = divmod(pixel, padded.shape[1])
        if visited_by[row, column]:
            outline_index = visited_by[row, column] - 1
            continue
        # A ring that the scan first meets as it leaves the foreground is a hole of the last outline.
        if padded[row, column] != 0:
            outline_index = ring_count
            start_y = row + 1
            start_dy = -1
        else:
            start_y = row
            start_dy = 1
        x = column
        y = start_y
        dx = 0
        dy = start_dy
        while True:
            cracks[crack_count, 0] = x + dx / 2
            cracks[crack_count, 1] = y + dy / 2
            crack_count += 1
            if dy:
                visited_by[min(y, y + dy), x] = outline_index + 1
                signed_areas[ring_count] += x * dy
            x += dx
            y += dy
            if padded[y + (dy - dx - 1) // 2, x + (dx + dy - 1) // 2]:  # the pixel ahead on the left
                dx, dy = dy, -dx
            elif not padded[y + (dy + dx - 1) // 2, x + (dx - dy - 1) // 2]:  # the pixel ahead on the right
                dx, dy = -dy, dx
            if x == column and y == start_y and dy == start_dy:
                break
        outline_indices[ring_count] = outline_index
        ring_count += 1
        starts[ring_count] = crack_count
    return starts[: ring_count + 1], signed_areas[:ring_count], outline_indices[:ring_count]


@kernel
def _smooth_cracks(ring: Points) -> Points:
    """Gaussian-filter a ring of crack midpoints, limiting each shift so that no pixel changes sides."""
    count = len(ring)
    sigma = min(SMOOTHING_SIGMA, count / MIN_CRACKS_PER_SIGMA)
    radius = int(3 * sigma)
    weights = np.empty(2 * radius + 1)
    weight_sum = 0.0
    for k in range(len(weights)):
        weights[k] = math.exp(-0.5 * ((k - radius) / sigma) ** 2)
        weight_sum += weights[k]

    # A flat array of x, y, padded by wrapping around, lets the convolution be vectorised.
    padded = np.empty(2 * (count + 2 * radius))
    shifts = np.zeros(2 * count)
    for i in range(count + 2 * radius):
        j = i - radius - count if i - radius >= count else i - radius
        padded[2 * i] = ring[j, 0]
        padded[2 * i + 1] = ring[j, 1]
    for k in range(len(weights)):
        weight = weights[k]
        centres = padded[2 * radius :]
        neighbours = padded[2 * k :]
        for i in range(2 * count):
            shifts[i] += weight * (neighbours[i] - centres[i])

    smoothed = np.empty((count, 2))
    for i in range(count):
        dx = shifts[2 * i]
        dy = shifts[2 * i + 1]
        scale = 1 / max(weight_sum, math.sqrt(dx * dx + dy * dy) / MAX_SMOOTHING_SHIFT)
        smoothed[i, 0] = ring[i, 0] + scale * dx
        smoothed[i, 1] = ring[i, 1] + scale * dy
    return smoothed
