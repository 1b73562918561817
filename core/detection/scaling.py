"""Giving traced shapes what their measurement needs: precise edges, a scale and the frame's size."""

from dataclasses import replace

import cv2
import numpy as np

from shapescope.core.geometry.measurements import compute_enclosed_area
from shapescope.core.geometry.scale import ManualScale, Scale
from shapescope.core.geometry.shape import Shape
from shapescope.core.geometry.subpixel_edges import refine_ring
from shapescope.core.segmentation.mat_finder import Mat
from shapescope.core.segmentation.mat_layout import MAT_SIZE
from shapescope.core.utils.array_types import ImageArray, Points

MAX_AREA_CHANGE = 0.4  # the fraction by which sub-pixel edges may differ from the mask
MAT_EDGE_TOLERANCE = 2  # pixels from the mat's edge, within which an outline touches it


def attach_scale(
    shapes: list[Shape],
    image: ImageArray,
    mat: Mat | None,
    manual_scale: ManualScale | None,
    *,
    is_exact: bool,
) -> list[Shape]:
    """Return copies of `shapes` that have `frame_size`, `scale` and `subpixel_rings`.

    Parameters
    ----------
    shapes : list of Shape
    image : ndarray of shape (height, width, 3) or (height, width)
        In which they were found.
    mat : Mat or None
        It overrides `manual_scale`. A shape that reaches its edge is `cut_off`.
    manual_scale : ManualScale or None
    is_exact : bool
        Whether the rings are to be measured as they were traced.
    """
    frame_size = (image.shape[1], image.shape[0])
    scale = None
    if manual_scale:
        scale = Scale.from_factor(manual_scale.convert_to_resolution(frame_size).mm_per_pixel)
    image = np.ascontiguousarray(image)
    return [
        replace(
            shape,
            frame_size=frame_size,
            scale=select_scale(shape, mat, scale),
            subpixel_rings=None if is_exact else _refine_rings(shape, image),
            cut_off=shape.cut_off or (mat is not None and _touches_edge(shape, mat)),
        )
        for shape in shapes
    ]


def select_scale(shape: Shape, mat: Mat | None, default: Scale | None) -> Scale | None:
    """Return the scale of `mat` if it can measure `shape`, and otherwise `default`."""
    return Scale(mat.matrix) if mat and mat.is_measurable(shape.outline) else default


def _refine_rings(shape: Shape, image: ImageArray) -> tuple[Points, ...] | None:
    """Return None if the edges that were found cannot be the shape's, as with a thin or textured one."""
    rings = tuple(refine_ring(ring, image) for ring in shape.rings)
    return rings if abs(compute_enclosed_area(rings) / shape.area - 1) < MAX_AREA_CHANGE else None


def _touches_edge(shape: Shape, mat: Mat) -> bool:
    points = cv2.perspectiveTransform(shape.outline[None], mat.matrix)[0]
    # The distance inside the nearest edge, in millimetres. A clicked shape may lie beside the mat.
    depth = min(points.min(), (MAT_SIZE - points).min())
    return bool(abs(depth) < MAT_EDGE_TOLERANCE * Scale(mat.matrix).compute_mm_per_pixel(shape.centroid))
