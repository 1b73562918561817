"""Morphological closing at a fixed scale, which removes slits and narrow gaps from a silhouette."""

import math

import cv2
import numpy as np

from shapescope.core.geometry.outline import trace_shapes
from shapescope.core.geometry.polygon import compute_second_moment
from shapescope.core.geometry.shape import Shape
from shapescope.core.utils.array_types import Array, Mask

RMS_RADIUS_PIXELS = 40  # of the rasterised outline
FRACTIONAL_BITS = 4  # of the vertices that OpenCV rasterises


def close_shape(shape: Shape, radius: float, compression: float = 0.0) -> Shape:
    """Close the region within a shape's outline with a disc.

    Parameters
    ----------
    shape : Shape
    radius : float
        Of the disc, in RMS radii of the outline.
    compression : float
        The fraction, below 1, by which a line is first compressed along its axis. A rounder shape is
        compressed less.

    Returns
    -------
    Shape
        In the coordinates of its own mask, or `shape` itself if nothing can be traced.
    """
    outline = shape.standardised_outline
    outline = outline - compression * compute_second_moment(outline) * outline.conj()
    outline *= RMS_RADIUS_PIXELS / np.sqrt(np.mean(np.abs(outline) ** 2))
    radius_pixels = radius * RMS_RADIUS_PIXELS
    margin = math.ceil(radius_pixels) + 3
    points = np.column_stack((outline.real, outline.imag))
    points += margin - points.min(axis=0)
    width, height = (points.max(axis=0) + margin + 1).astype(int)
    mask = np.zeros((height, width), np.uint8)
    # Unlike `rasterise_rings`, this draws the boundary too, which keeps thin parts connected.
    cv2.fillPoly(mask, [np.rint(points * 2**FRACTIONAL_BITS).astype(np.int32)], [1], shift=FRACTIONAL_BITS)
    dilated = _compute_distances(mask == 0) <= radius_pixels
    closed = _compute_distances(dilated) > radius_pixels - 0.5
    return next(iter(trace_shapes(closed)), shape)


def _compute_distances(mask: Mask) -> Array:
    """Return each pixel's Euclidean distance to the background."""
    return cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
