"""Finding the line segments that close the gaps in a line drawing.

A join connects two separate strokes. A bridge crosses the opening of a concavity within one shape.
Segments are (2, 2) arrays of x, y, and `stroke_width` is in pixels.
"""

from collections.abc import Iterator

import numpy as np

from shapescope.core.geometry.polygon import compute_hull_area
from shapescope.core.geometry.shape import Shape
from shapescope.core.utils.array_types import Array, Points

MAX_JOIN_FRACTION = 0.08  # a join's length from a stroke's end / the larger diagonal of the strokes' boxes
JOIN_LENGTH_DIVISOR = 3  # shortens that limit for a join between the nearest points of two strokes
MAX_JOIN_SAMPLE_COUNT = 256  # outline points per stroke that are compared
MIN_END_TO_STROKE_RATIO = 8.0  # enclosed area / squared length, of a bridge from an end to any point
MIN_END_TO_END_RATIO = 0.4  # the same for a bridge between two ends, such as at a hand's wrist
MIN_END_TO_END_HULL_FRACTION = 0.12  # enclosed area / convex hull; the gap between a fork's tines is less
MIN_TREE_END_COUNT = 4
MIN_TREE_BRIDGE_RATIO = 1.3  # enclosed area / squared length, of a bridge that closes a branched outline
MAX_END_COUNT = 32  # per outline; bounds the time that a scribble takes
MAX_END_CHORD_WIDTHS = 1.5  # stroke widths between the two sides of a stroke's end


def find_joins(strokes: list[Shape], stroke_width: float) -> Iterator[Points]:
    """Yield short segments between separate strokes: from each end, and between their nearest points."""
    if len(strokes) < 2:
        return
    sampled_outlines = [
        stroke.outline[:: len(stroke.outline) // MAX_JOIN_SAMPLE_COUNT + 1] for stroke in strokes
    ]
    corners, sizes = np.hsplit(np.array([stroke.box for stroke in strokes]), 2)
    diagonals = np.hypot(*sizes.T)
    for index, stroke in enumerate(strokes):
        ends = stroke.outline[_find_stroke_ends(stroke.outline, stroke_width)]
        max_lengths = MAX_JOIN_FRACTION * np.maximum(diagonals, diagonals[index])
        axis_gaps = np.maximum(corners - corners[index] - sizes[index], corners[index] - corners - sizes)
        is_near = axis_gaps.max(axis=1) <= max_lengths
        is_near[index] = False
        for other_index in np.flatnonzero(is_near):
            yield from _join_stroke_pair(
                ends, sampled_outlines[index], sampled_outlines[other_index], max_lengths[other_index]
            )


def is_open_tree(shape: Shape, stroke_width: float) -> bool:
    """Return whether a shape has many ends, none of which comes close to closing an outline."""
    if len(_find_stroke_ends(shape.outline, stroke_width)) < MIN_TREE_END_COUNT:
        return False
    return next(find_bridges(shape, stroke_width, MIN_TREE_BRIDGE_RATIO), None) is None


def find_bridges(
    shape: Shape, stroke_width: float, min_end_to_end_ratio: float = MIN_END_TO_END_RATIO
) -> Iterator[Points]:
    """Yield, for each stroke end, the segment that encloses the most area for its length, if enough."""
    ring = shape.outline
    end_indices = _find_stroke_ends(ring, stroke_width)
    points = (ring - ring[0]).view(complex).ravel()
    swept_areas = np.concatenate(([0], np.cumsum((points[:-1].conj() * points[1:]).imag))) / 2
    min_end_to_end_area = MIN_END_TO_END_HULL_FRACTION * compute_hull_area(ring)
    for end in end_indices:
        # A chord splits the ring into two polygons. One with a negative area is a concavity.
        directions = np.sign(np.arange(len(points)) - end)
        split_areas = directions * (swept_areas - swept_areas[end] + (points.conj() * points[end]).imag / 2)
        enclosed_areas = -np.minimum(split_areas, swept_areas[-1] - split_areas)
        ratios = enclosed_areas / (np.abs(points - points[end]) + 1) ** 2
        is_large = enclosed_areas[end_indices] > min_end_to_end_area
        candidate_ends = end_indices[is_large & (ratios[end_indices] > min_end_to_end_ratio)]
        if ratios.max() > MIN_END_TO_STROKE_RATIO:
            yield ring[[end, ratios.argmax()]]
        elif len(candidate_ends):
            yield ring[[end, candidate_ends[ratios[candidate_ends].argmax()]]]


def _join_stroke_pair(
    ends: Points, points: Points, other_points: Points, max_length: float
) -> Iterator[Points]:
    """Yield the joins from a stroke, given as its `ends` and outline `points`, to another's outline."""
    for end, distances in zip(ends, _compute_pairwise_distances(ends, other_points), strict=True):
        if distances.min() < max_length:
            yield np.array((end, other_points[distances.argmin()]))
    distances = _compute_pairwise_distances(points, other_points)
    if distances.min() < max_length / JOIN_LENGTH_DIVISOR:
        index, other_index = np.unravel_index(distances.argmin(), distances.shape)
        yield np.array((points[index], other_points[other_index]))


def _find_stroke_ends(ring: Points, stroke_width: float) -> Array:
    """Return the indices at which an outline reverses direction around the end of a stroke."""
    radius = min(round(4 * stroke_width) + 4, len(ring) // 4)  # in outline points
    predecessors = np.roll(ring, radius, axis=0)
    successors = np.roll(ring, -radius, axis=0)
    protrusions = (ring - (predecessors + successors) / 2).view(complex).ravel()
    chords = (successors - predecessors).view(complex).ravel()
    is_narrow = np.abs(chords) < MAX_END_CHORD_WIDTHS * stroke_width + 1
    is_convex = (protrusions.conj() * chords).imag > 0
    scores = np.where(is_narrow & is_convex, np.abs(protrusions), 0)
    end_indices: list[int] = []
    while scores.any() and len(end_indices) < MAX_END_COUNT:  # non-maximum suppression
        end = int(scores.argmax())
        end_indices.append(end)
        scores[np.arange(end - radius, end + radius) % len(ring)] = 0
    return np.array(end_indices, int)


def _compute_pairwise_distances(points: Points, other_points: Points) -> Array:
    column = np.ascontiguousarray(points).view(complex)
    row = np.ascontiguousarray(other_points).view(complex).T
    return np.abs(column - row)
