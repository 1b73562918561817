"""Data augmentation: changes of viewpoint as random linear transforms, occlusion, and stray pen strokes."""

import math
from dataclasses import replace

import cv2
import numpy as np

from shapescope.core.geometry.outline import trace_shapes
from shapescope.core.geometry.polygon import rasterise_rings
from shapescope.core.geometry.shape import Shape
from shapescope.core.utils.array_types import Array

MAX_AUGMENTED_EXTENT = 600  # pixels across the scaled shape
SCALE_RANGE = (0.45, 1.5)  # sampled log-uniformly
PRESERVED_SCALE_SIGMA = 0.02  # standard deviation of the scale where the size is preserved
DISTORTION_SIGMA = 0.06  # standard deviation of each element of the 2 × 2 matrix
ROTATION_SIGMA = 0.15  # radians
MIN_RETAINED_AREA_FRACTION = 0.8  # of the expected area, in the largest component after rasterising
MAX_RASTERISATION_ATTEMPTS = 4
OCCLUDED_AREA_RANGE = (0.08, 0.35)  # fractions of the area
MAX_QUANTILE_PIXELS = 2000  # from which the position of an occluding edge is estimated
STRAY_LENGTH_RANGE = (0.2, 1.2)  # RMS radii
STRAY_WIDTH_RANGE = (0.02, 0.07)  # RMS radii
STRAY_ANGLE_SIGMA = 0.3  # radians
STRAY_CHORD_POINTS = 25  # of `even_outline`, over which a side's direction is measured
RETRY_SCALE = 1.5  # enlargement from one attempt to the next


def augment_shape(shape: Shape, rng: np.random.Generator, *, preserve_size: bool = False) -> Shape:
    """Apply a small random distortion and rotation, and a random scale unless `preserve_size` is true."""
    scale = min(math.exp(rng.uniform(*np.log(SCALE_RANGE))), MAX_AUGMENTED_EXTENT / max(shape.box[2:]))
    distortion = np.eye(2) + rng.normal(0, DISTORTION_SIGMA, (2, 2))
    if preserve_size:
        scale = rng.normal(1, PRESERVED_SCALE_SIGMA) / math.sqrt(abs(np.linalg.det(distortion)))
    rotation = make_rotation_matrix(rng.normal(0, ROTATION_SIGMA))
    return transform_shape(shape, scale * rotation @ distortion)


def occlude_shape(shape: Shape, rng: np.random.Generator, *, is_cause_known: bool) -> Shape:
    """Hide a random part of a shape behind a straight edge, and return the largest piece that remains.

    If `is_cause_known`, that edge is marked in `Shape.occluded`.
    """
    mask = shape.mask(margin=1)
    direction = make_rotation_matrix(rng.uniform(0, 2 * math.pi))[0]
    rows, columns = np.ogrid[: mask.shape[0], : mask.shape[1]]
    depths = (columns * direction[0]).astype(np.float32) + (rows * direction[1]).astype(np.float32)
    inside_depths = depths[mask]
    stride = len(inside_depths) // MAX_QUANTILE_PIXELS + 1
    edge_depth = np.quantile(inside_depths[::stride], rng.uniform(*OCCLUDED_AREA_RANGE))
    pieces = trace_shapes(mask & (depths > edge_depth))
    if not pieces:
        return shape
    if not is_cause_known:
        return pieces[0]
    return replace(pieces[0], occluded=pieces[0].outline @ direction < edge_depth + 1)


def add_stray_strokes(shape: Shape, rng: np.random.Generator) -> Shape:
    """Attach one or two thin strokes that overshoot along the outline, as a pen does at a corner."""
    spread = shape.moments.spread
    margin = math.ceil(STRAY_LENGTH_RANGE[1] * spread) + 2
    mask = shape.mask(margin).view(np.uint8)
    outline = shape.even_outline - shape.box[:2] + margin
    # A corner is farther from the centroid than the sides beside it.
    weights = np.abs(shape.standardised_outline) ** 4
    for index in rng.choice(len(outline), rng.integers(1, 3), p=weights / weights.sum()):
        chord = outline[index] - outline[(index + rng.choice((-1, 1)) * STRAY_CHORD_POINTS) % len(outline)]
        direction = (
            make_rotation_matrix(rng.normal(0, STRAY_ANGLE_SIGMA)) @ chord / (np.linalg.norm(chord) + 1e-9)
        )
        end = outline[index] + direction * spread * rng.uniform(*STRAY_LENGTH_RANGE)
        width = max(round(spread * rng.uniform(*STRAY_WIDTH_RANGE)), 2)
        cv2.line(mask, outline[index].astype(int).tolist(), end.astype(int).tolist(), [1], width)
    return trace_shapes(mask.view(bool))[0].filled


def transform_shape(shape: Shape, matrix: Array) -> Shape:
    """Apply a linear map to a shape, rasterise it and trace it again.

    Parameters
    ----------
    shape : Shape
    matrix : ndarray of shape (2, 2)
        Multiplies column vectors of x, y.

    Returns
    -------
    Shape
        In the coordinates of its own mask. If rasterising breaks it apart, it is enlarged until it stays
        connected; if that fails too, `shape` is returned.
    """
    for _ in range(MAX_RASTERISATION_ATTEMPTS):
        rings = [(ring - shape.centroid) @ matrix.T for ring in shape.rings]
        left, top = np.floor(rings[0].min(axis=0)).astype(int).tolist()
        width, height = (np.ceil(rings[0].max(axis=0)).astype(int) - (left, top) + 3).tolist()
        components = trace_shapes(rasterise_rings(rings, (left - 1, top - 1, width, height)))
        min_area = MIN_RETAINED_AREA_FRACTION * shape.area * abs(np.linalg.det(matrix))
        if components and components[0].area > min_area:
            return components[0]
        matrix = matrix * RETRY_SCALE
    return shape


def make_rotation_matrix(radians: float) -> Array:
    """Return the (2, 2) matrix that rotates from +x towards +y, which is clockwise on the screen."""
    cosine = math.cos(radians)
    sine = math.sin(radians)
    return np.array(((cosine, -sine), (sine, cosine)))
