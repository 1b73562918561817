"""Contacts between round objects, which show in the outline alone as necks.

A watershed of the distance transform proposes the cuts. Only those between two elliptical parts are
made, so that a dumb-bell, a fish or an animal stays whole.
"""

import cv2
import numpy as np

from shapescope.core.segmentation.image_ops import KERNEL_3X3
from shapescope.core.utils.array_types import Array, Mask
from shapescope.core.utils.jit import kernel

MAX_NECK_RATIO = 0.78  # the half width of a neck, over the radius of the smaller part
MIN_RADIUS = 3.0  # pixels, of a part
# A part's area over that of the ellipse of equal moments: 0.95 for a square, 0.83 for a triangle.
MIN_ELLIPTICITY = 0.965
DEPTH_STEPS = 8  # for each pixel of depth, in the order of flooding


def find_necks(is_object: Mask) -> Mask:
    """Find the pixels of a (height, width) mask along which two round objects touch."""
    x, y, width, height = cv2.boundingRect(is_object.view(np.uint8))
    window = np.s_[max(y - 1, 0) : y + height + 1, max(x - 1, 0) : x + width + 1]
    is_neck = np.zeros_like(is_object)
    is_object = np.ascontiguousarray(is_object[window])
    depths = cv2.distanceTransform(is_object.view(np.uint8), cv2.DIST_L2, 5)
    indices = np.flatnonzero(is_object)
    order = np.argsort(~(DEPTH_STEPS * depths.ravel()[indices]).astype(np.uint16), kind="stable")
    parts = _keep_elliptical_parts(_flood_basins(depths, indices[order]))
    lowest = cv2.erode(np.where(parts > 0, parts, np.float32(np.inf)), KERNEL_3X3)
    is_neck[window] = cv2.dilate(parts, KERNEL_3X3) > lowest
    return is_neck


@kernel
def _find_root(parents: Array, index: int) -> int:
    while parents[index] != index:
        parents[index] = parents[parents[index]]
        index = parents[index]
    return index


@kernel
def _flood_basins(depths: Array, indices: Array) -> Array:
    """Label the basins from 1, adding the flat `indices` deepest first. Those without a neck are merged."""
    height, width = depths.shape
    basins = np.zeros((height, width), np.int32)
    parents = np.arange(len(indices) + 1)
    peaks = np.zeros(len(indices) + 1, np.float32)
    count = 0
    for index in indices:
        y, x = divmod(index, width)
        basin = 0
        deepest = np.float32(0)
        for v in range(max(y - 1, 0), min(y + 2, height)):
            for u in range(max(x - 1, 0), min(x + 2, width)):
                neighbour = _find_root(parents, basins[v, u])
                if neighbour == 0:
                    continue
                radius = min(peaks[basin], peaks[neighbour])
                if (
                    basin
                    and neighbour != basin
                    and (radius < MIN_RADIUS or depths[y, x] > MAX_NECK_RATIO * radius)
                ):
                    peaks[basin] = max(peaks[basin], peaks[neighbour])
                    parents[neighbour] = basin
                elif depths[v, u] > deepest:
                    basin = neighbour
                    deepest = depths[v, u]
        if basin == 0:
            count += 1
            basin = count
            peaks[basin] = depths[y, x]
        basins[y, x] = basin
    for index in indices:
        y, x = divmod(index, width)
        basins[y, x] = _find_root(parents, basins[y, x])
    return basins


@kernel
def _keep_elliptical_parts(basins: Array) -> Array:
    """Return the labels as float32, with 0 for the basins that are not elliptical."""
    moments = np.zeros((basins.max() + 1, 6))
    for y in range(basins.shape[0]):
        for x in range(basins.shape[1]):
            if basins[y, x]:
                for index, term in enumerate((1, x, y, x * x, x * y, y * y)):
                    moments[basins[y, x], index] += term
    labels = np.zeros(len(moments), np.float32)
    for label in range(1, len(moments)):
        area, sum_x, sum_y, sum_xx, sum_xy, sum_yy = moments[label]
        central_xx = sum_xx - sum_x**2 / area
        central_yy = sum_yy - sum_y**2 / area
        central_xy = sum_xy - sum_x * sum_y / area
        determinant = central_xx * central_yy - central_xy**2
        labels[label] = label if area * area > MIN_ELLIPTICITY * 4 * np.pi * np.sqrt(determinant) else 0
    parts = np.empty(basins.shape, np.float32)
    for y in range(basins.shape[0]):
        for x in range(basins.shape[1]):
            parts[y, x] = labels[basins[y, x]]
    return parts
