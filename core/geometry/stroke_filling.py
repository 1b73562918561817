"""Conversion of line drawings to filled shapes.

Strokes that nearly meet are joined, concavities that are nearly closed are bridged, and whatever the
strokes then enclose is filled. Solid objects in the same mask are unchanged. A `size` is the width and
height of a mask, in pixels.
"""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from shapescope.core.geometry.outline import trace_shapes
from shapescope.core.geometry.polygon import compute_hull_area, compute_moments, rasterise_rings
from shapescope.core.geometry.shape import Shape
from shapescope.core.geometry.stroke_gaps import find_bridges, find_joins, is_open_tree
from shapescope.core.utils.array_types import Mask, Points

MAX_STROKE_WIDTH_FRACTION = 0.05  # of the diagonal of a drawing's box; a washer is thicker
MAX_STROKE_WIDTH_RATIO = 1.5  # a further stroke's width / that of the largest line drawing in the mask
MIN_HOLLOW_AREA_RATIO = 1.5  # area inside the outline / foreground area, of a hollow shape
MIN_SPARSE_AREA_RATIO = 5  # convex hull's area / foreground area, of a sparse shape
MIN_THICK_DEPTH_WIDTHS = 0.6  # mean widths from the background to a pixel in a thick part
MAX_THICK_FRACTION = 0.06  # of the area of a uniformly thin shape
WIDTH_QUANTILES = (0.2, 0.8)  # of the widths along a shape, that stand for its narrow and wide parts
MAX_OPEN_WIDTH_RATIO = 1.5  # wide / narrow, of a pen's stroke
MAX_HOLLOW_WIDTH_RATIO = 2.5  # the same, of a closed one, which may have been drawn over
RIDGE_TOLERANCE = 0.3  # pixels by which a depth on the centre line is below its neighbours'
DEPTH_TOLERANCE = 0.6  # pixels by which rasterisation varies the depth of a stroke
MIN_ROUND_HULL_FRACTION = 0.75  # convex hull's area / enclosing circle's area, of a round shape
RING_POINT_SPACING = 0.8  # pixels, on average
CANONICAL_EXTENT = 256  # pixels across a drawing, as in the training samples of `sketches`
CANONICAL_STROKE_WIDTH = 3  # pixels, likewise
MIN_EXTENT_FRACTION = 0.1  # of the canvas; limits the enlargement of a dot
SUBPIXEL_BITS = 4  # of OpenCV's fixed-point coordinates


def draw_strokes(strokes: Sequence[Points], width: int, size: tuple[int, int]) -> Mask:
    """Rasterise (n, 2) polylines, `width` pixels wide, into a mask of `size`. A single point draws a dot."""
    pixels = np.zeros(size[::-1], np.uint8)
    polylines = [
        np.round(np.vstack((stroke[:1], stroke)) * 2**SUBPIXEL_BITS).astype(np.int32) for stroke in strokes
    ]
    cv2.polylines(pixels, polylines, isClosed=False, color=[1], thickness=width, shift=SUBPIXEL_BITS)
    return pixels.view(bool)


def fill_outlines(
    shapes: list[Shape], size: tuple[int, int], min_area: int | None = None, *, is_exact: bool = False
) -> list[Shape]:
    """Close and fill the line drawings among the shapes of a mask.

    Parameters
    ----------
    shapes : list of Shape
        Largest first.
    size : (width, height)
    min_area : int, optional
        In pixels, as in `trace_shapes`.
    is_exact : bool
        Whether the mask was ready-made, so that a pen's strokes have a constant width in it.

    Returns
    -------
    list of Shape
        The filled drawings, and the solid shapes outside them, largest first. `shapes` itself if it holds no
        line drawing.
    """
    thin_shapes = [shape for shape in shapes if _is_thin(shape)]
    drawings = [shape for shape in thin_shapes if not (is_exact and _is_thin_object(shape))]
    if not drawings:
        return shapes
    stroke_width = _estimate_mean_width(drawings[0])
    max_width = MAX_STROKE_WIDTH_RATIO * stroke_width
    stroke_set = set(drawings) | {shape for shape in shapes if _estimate_mean_width(shape) < max_width}
    strokes = [shape for shape in shapes if shape in stroke_set]
    filled_mask, _ = _close_and_fill(strokes, stroke_width, size, min_area)
    solid_shapes = [
        shape for shape in shapes if shape not in stroke_set and not filled_mask[_find_top_pixel(shape)]
    ]
    return sorted(trace_shapes(filled_mask, min_area) + solid_shapes, key=lambda shape: -shape.area)


def fill_strokes(strokes: Sequence[Points], size: tuple[int, int]) -> Mask:
    """Close and fill (n, 2) polylines, and rasterise them into a mask of `size`.

    Gaps are closed at a canonical extent and stroke width, so the result does not depend on the scale.
    """
    points = np.concatenate(strokes)
    scale = max(np.ptp(points, axis=0).max(), MIN_EXTENT_FRACTION * max(size)) / CANONICAL_EXTENT
    margin = 2 * CANONICAL_STROKE_WIDTH
    corner = points.min(axis=0) - margin * scale
    canonical_size = (CANONICAL_EXTENT + 2 * margin, CANONICAL_EXTENT + 2 * margin)
    canonical_strokes = [(stroke - corner) / scale for stroke in strokes]
    shapes = trace_shapes(draw_strokes(canonical_strokes, CANONICAL_STROKE_WIDTH, canonical_size), min_area=1)
    filled_mask, links = _close_and_fill(shapes, _estimate_mean_width(shapes[0]), canonical_size, min_area=1)

    # The lines are drawn again at full resolution, over a fill that is eroded to stay within their edges.
    scaled_links = [link * scale + corner for link in links]
    mask = draw_strokes([*strokes, *scaled_links], math.ceil(CANONICAL_STROKE_WIDTH * scale), size)
    interior = cv2.erode(filled_mask * np.uint8(255), np.ones((3, 3), np.uint8))
    left, top = np.clip(np.floor(corner), 0, np.subtract(size, 1)).astype(int).tolist()
    side_length = math.ceil(len(interior) * scale)
    crop = mask[top : top + side_length, left : left + side_length]
    matrix = np.column_stack((scale * np.eye(2), corner - (left, top)))
    crop |= cv2.warpAffine(interior, matrix, crop.shape[::-1]) > 127
    return mask


def are_drawings(shapes: Sequence[Shape]) -> bool:
    """Return whether most shapes are line drawings. If nearly all are round, they are O-rings or circlips."""
    drawings = [shape for shape in shapes if _is_thin(shape) and not _is_thin_object(shape)]
    non_round_count = sum(not _is_round(shape) for shape in drawings)
    return len(drawings) > len(shapes) / 2 and non_round_count > len(shapes) / 3


def are_closed_drawings(shapes: Sequence[Shape]) -> bool:
    """Return whether most shapes are thin outlines that enclose an area."""
    return sum(_is_hollow(shape) and _is_thin(shape) for shape in shapes) > len(shapes) / 2


def _close_and_fill(
    strokes: list[Shape], stroke_width: float, size: tuple[int, int], min_area: int | None
) -> tuple[Mask, list[Points]]:
    """Return the filled mask of the strokes, and the segments that were added to close them."""
    link_width = max(round(stroke_width) - 2, 1)
    links = list(find_joins(strokes, stroke_width))
    mask = draw_strokes(links, link_width, size)
    _fill_interiors(mask, strokes)
    for shape in trace_shapes(mask, min_area):
        links.extend(find_bridges(shape, stroke_width))
    mask |= draw_strokes(links, link_width, size)
    _fill_interiors(mask, trace_shapes(mask, min_area))
    return mask, links


def _fill_interiors(mask: Mask, shapes: list[Shape]) -> None:
    """Set all pixels inside the shapes' outlines, in place."""
    for shape in shapes:
        mask[shape.box_slices] |= rasterise_rings([shape.outline], shape.box)


def _estimate_mean_width(shape: Shape) -> float:
    perimeter = RING_POINT_SPACING * sum(map(len, shape.rings))
    return 2 * shape.area / perimeter


def _is_hollow(shape: Shape) -> bool:
    return compute_moments([shape.outline]).area > MIN_HOLLOW_AREA_RATIO * shape.area


def _is_thin(shape: Shape) -> bool:
    """Return whether a shape is thin and also hollow, sparse or uniformly thin, unlike a fork or a sword."""
    mean_width = _estimate_mean_width(shape)
    if mean_width > MAX_STROKE_WIDTH_FRACTION * math.hypot(*shape.box[2:]):
        return False
    if _is_hollow(shape):
        return True
    if compute_hull_area(shape.outline) > MIN_SPARSE_AREA_RATIO * shape.area:
        return True
    depths = cv2.distanceTransform(shape.mask(margin=1).view(np.uint8), cv2.DIST_L2, 3)
    thick_area = np.count_nonzero(depths > MIN_THICK_DEPTH_WIDTHS * mean_width + 1)
    return bool(thick_area < MAX_THICK_FRACTION * shape.area)


def _is_thin_object(shape: Shape) -> bool:
    """Return whether a thin shape varies in width, or branches without enclosing anything, as plants do."""
    depths = cv2.distanceTransform(shape.mask(margin=1).view(np.uint8), cv2.DIST_L2, 5)
    is_ridge = (depths > 0) & (depths >= cv2.dilate(depths, np.ones((3, 3), np.uint8)) - RIDGE_TOLERANCE)
    narrow_depth, wide_depth = np.quantile(depths[is_ridge], WIDTH_QUANTILES)
    is_hollow = _is_hollow(shape)
    max_ratio = MAX_HOLLOW_WIDTH_RATIO if is_hollow else MAX_OPEN_WIDTH_RATIO
    if wide_depth > max_ratio * narrow_depth + DEPTH_TOLERANCE:
        return True
    return not is_hollow and is_open_tree(shape, _estimate_mean_width(shape))


def _is_round(shape: Shape) -> bool:
    _, radius = cv2.minEnclosingCircle(shape.outline.astype(np.float32))
    return compute_hull_area(shape.outline) >= MIN_ROUND_HULL_FRACTION * math.pi * radius * radius


def _find_top_pixel(shape: Shape) -> tuple[int, int]:
    """Return the row and column of a pixel in the shape's top row."""
    x, y = shape.outline[shape.outline[:, 1].argmin()]
    return math.ceil(y), round(x)
