"""Simplified geometry and pixels for painting, prepared so that the GUI thread computes neither."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from shapescope.core.detection.tracking import TrackedObject
from shapescope.core.geometry.notches import find_stretches
from shapescope.core.geometry.shape import Shape
from shapescope.core.geometry.simplify import simplify_paths, simplify_ring
from shapescope.core.geometry.skeleton import Skeleton
from shapescope.core.pipeline import FrameResult
from shapescope.core.segmentation.image_ops import downsample
from shapescope.core.utils.array_types import Array, ImageArray, Mask, Points

MIN_TOLERANCE = 0.3  # image pixels by which a simplified line may deviate
# Outline points in a frame. Above it the tolerance grows in proportion, because painting costs per vertex.
MAX_FULL_DETAIL_POINTS = 6000
CORNER_RADIUS = 5  # points of `even_outline` beside an occluded stretch, whose corners are not the object's


@dataclass(frozen=True, eq=False)
class OverlayGeometry:
    """The lines and points to paint for one object, in image coordinates."""

    tracked_object: TrackedObject
    rings: list[Array]  # (n, 2, 2) line segments for the outline and for each hole
    skeleton: Array  # (n, 2, 2) line segments
    endpoints: Points
    critical_points: Points
    # The polylines of an occluded outline. Both are empty if nothing is occluded.
    visible_paths: list[Points] = field(default_factory=list)
    occluded_paths: list[Points] = field(default_factory=list)


def build_frame_geometry(frame_result: FrameResult) -> list[OverlayGeometry]:
    """Simplify a frame's objects. A noise frame gets only outlines: its skeletons would stall the video."""
    return build_object_geometry(frame_result.objects, is_outline_only=frame_result.detection.is_noise)


def build_object_geometry(
    tracked_objects: list[TrackedObject], *, is_outline_only: bool = False
) -> list[OverlayGeometry]:
    """Simplify all objects with one tolerance, which depends on their total number of outline points."""
    point_count = sum(len(ring) for tracked_object in tracked_objects for ring in tracked_object.shape.rings)
    tolerance = MIN_TOLERANCE * max(point_count / MAX_FULL_DETAIL_POINTS, 1)
    return [
        _simplify_object(tracked_object, tolerance, is_outline_only=is_outline_only)
        for tracked_object in tracked_objects
    ]


def _simplify_object(
    tracked_object: TrackedObject, tolerance: float, *, is_outline_only: bool
) -> OverlayGeometry:
    shape = tracked_object.shape
    rings = [simplify_ring(ring, tolerance) for ring in shape.rings]
    if is_outline_only:
        return OverlayGeometry(tracked_object, rings, np.empty((0, 2, 2)), np.empty((0, 2)), np.empty((0, 2)))
    if shape.scale:
        _ = shape.rotated_box  # cached for the dimension lines
    skeleton = _remove_occluded_spurs(shape.completed)
    segments = simplify_paths(skeleton.points, *skeleton.traverse_branches(), tolerance)
    critical_points = _select_visible_critical_points(shape.completed)
    paths = _split_outline(shape, tolerance) if shape.occluded is not None else ([], [])
    return OverlayGeometry(tracked_object, rings, segments, skeleton.endpoints, critical_points, *paths)


def _split_outline(shape: Shape, tolerance: float) -> tuple[list[Points], list[Points]]:
    """Simplify the outline of an occluded `shape` into its visible and its occluded (n, 2) polylines."""
    assert shape.occluded is not None
    is_visible = ~shape.occluded
    is_visible |= np.roll(is_visible, 1) | np.roll(is_visible, -1)  # so that the polylines share their ends
    return (
        _simplify_stretches(shape.outline, is_visible, tolerance),
        _simplify_stretches(shape.outline, shape.occluded, tolerance),
    )


def _simplify_stretches(outline: Points, flags: Mask, tolerance: float) -> list[Points]:
    polylines = []
    for stretch in find_stretches(flags):
        segments = simplify_paths(outline, stretch, np.array((0, len(stretch))), tolerance)
        polylines.append(np.vstack((segments[:, 0], segments[-1, 1])))
    return polylines


def _remove_occluded_spurs(shape: Shape) -> Skeleton:
    """Return the skeleton without the terminal branches that end at an occluded stretch."""
    skeleton = shape.skeleton
    if shape.occluded is None:
        return skeleton
    is_occluded = np.pad(shape.occluded, (0, len(skeleton.boundary) - len(shape.occluded)))
    is_retained = np.ones(len(skeleton.points), bool)
    for branch in skeleton.branches:
        path = branch if skeleton.degrees[branch[0]] == 1 else branch[::-1]
        is_spur = skeleton.degrees[path[0]] == 1 and skeleton.degrees[path[-1]] > 1
        if is_spur and is_occluded[skeleton.generating_indices[path[0]]].any():
            is_retained[path[:-1]] = False
    return skeleton.extract_subgraph(is_retained)


def _select_visible_critical_points(shape: Shape) -> Points:
    if shape.even_occluded is None:
        return shape.critical_points
    radius = CORNER_RADIUS * np.hypot(*np.diff(shape.even_outline, axis=0).T).max()
    offsets = shape.critical_points[:, None] - shape.even_outline[shape.even_occluded]
    return shape.critical_points[(np.hypot(*offsets.T) > radius).all(axis=0)]


def convert_to_bgra(image: ImageArray, max_pixels: int) -> Array:
    """Downsample a grey or RGB `image` to `max_pixels`, and convert it to BGRA, which Qt scales fastest."""
    image, _ = downsample(image, max_pixels)
    return cv2.cvtColor(image, cv2.COLOR_GRAY2BGRA if image.ndim == 2 else cv2.COLOR_RGB2BGRA)
