"""Rasterisation of a skeleton to lines that are one pixel wide.

Rounding a skeleton's points creates small loops and thick corners, and ordinary thinning shortens branches.
So a band around the skeleton is filled where it encloses no hole of the shape, and then thinned by removing
only simple pixels, which preserves its topology, and never the pixel of an endpoint.
"""

from collections import deque
from collections.abc import Iterable
from functools import cache

import cv2
import numpy as np

from shapescope.core.geometry.polygon import rasterise_rings
from shapescope.core.geometry.shape import Shape
from shapescope.core.geometry.skeleton import Skeleton
from shapescope.core.utils.array_types import Mask, Points

MARGIN = 1  # pixels of background around the shape, so that each of its pixels has eight neighbours
# The x, y offsets in cyclic order. Those with an even index share a side with the pixel.
NEIGHBOUR_OFFSETS = ((1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1))


def rasterise_skeletons(skeletons: Iterable[tuple[Shape, Skeleton]], height: int, width: int) -> Mask:
    """Rasterise skeletons in the frame of their image.

    Parameters
    ----------
    skeletons : iterable of (Shape, Skeleton)
        Each shape, with its skeleton at any stage of pruning.
    height, width : int
        Of the image, in pixels.

    Returns
    -------
    ndarray of bool, shape (height, width)
        Each skeleton is 8-connected, and has one loop for each hole.
    """
    raster = np.zeros((height, width), np.bool_)
    for shape, skeleton in skeletons:
        origin = np.array(shape.box[:2]) - MARGIN
        x, y = (np.argwhere(_rasterise_in_box(shape, skeleton, origin))[:, ::-1] + origin).T
        is_in_frame = (x >= 0) & (x < width) & (y >= 0) & (y < height)
        raster[y[is_in_frame], x[is_in_frame]] = True
    return raster


def _rasterise_in_box(shape: Shape, skeleton: Skeleton, origin: Points) -> Mask:
    """Return the skeleton within `shape.mask(MARGIN)`, whose first pixel is at x, y `origin`."""
    mask = shape.mask(MARGIN)
    last_pixel = np.array(mask.shape[::-1]) - 1 - MARGIN
    pixels = np.rint(skeleton.points - origin).clip(MARGIN, last_pixel).astype(np.int32)
    lines = np.zeros(mask.shape, np.uint8)
    paths = [pixels[branch] for branch in skeleton.branches] or [pixels[[0, 0]]]
    cv2.polylines(lines, paths, False, (1,))
    mask |= lines > 0  # the mask of a smoothed outline has gaps where the shape is thinner than a pixel
    band = mask & (cv2.dilate(lines, np.ones((3, 3), np.uint8)) > 0)
    band = _fill_false_loops(band, (hole - origin for hole in shape.holes))
    is_endpoint = _mark_nearest_pixels(band, skeleton.endpoints - origin)
    # The pixels beside the lines are removed first, so that the result follows the lines.
    band = _remove_simple_pixels(band, is_endpoint | (lines > 0))
    return _remove_simple_pixels(band, is_endpoint)


def _fill_false_loops(band: Mask, holes: Iterable[Points]) -> Mask:
    """Fill the regions that `band` encloses, except the one that has most of each of the rings `holes`."""
    region_count, label_image = cv2.connectedComponents((~band).view(np.uint8), connectivity=4)
    labels = np.asarray(label_image, np.int32)
    is_filled = np.ones(region_count, np.bool_)
    is_filled[labels[0, 0]] = False
    for hole in holes:
        x, y, width, height = cv2.boundingRect(hole.astype(np.float32))
        hole_labels = labels[y : y + height, x : x + width][rasterise_rings([hole], (x, y, width, height))]
        if hole_labels.any():  # label 0 is `band` itself
            is_filled[np.bincount(hole_labels[hole_labels > 0]).argmax()] = False
    return is_filled[labels]


def _mark_nearest_pixels(band: Mask, points: Points) -> Mask:
    """Mark the pixel of `band` that is nearest to each of the (n, 2) x, y `points`, within one pixel."""
    candidates = np.rint(points).astype(int)[:, None] + np.array(((0, 0), *NEIGHBOUR_OFFSETS))
    candidates = candidates.clip(0, np.array(band.shape[::-1]) - 1)
    distances = np.linalg.norm(candidates - points[:, None], axis=2)
    distances[~band[candidates[..., 1], candidates[..., 0]]] = np.inf
    x, y = candidates[np.arange(len(points)), distances.argmin(axis=1)].T
    is_marked = np.zeros_like(band)
    is_marked[y, x] = True
    return is_marked


def _remove_simple_pixels(band: Mask, is_fixed: Mask) -> Mask:
    """Remove simple pixels outside `is_fixed` until none is left. The border of `band` must be empty."""
    is_simple = _tabulate_simple_neighbourhoods()
    offsets = [y * band.shape[1] + x for x, y in NEIGHBOUR_OFFSETS]
    pixels = bytearray(band.tobytes())
    fixed_pixels = is_fixed.tobytes()
    queue = deque(np.flatnonzero(band & ~is_fixed).tolist())
    while queue:
        index = queue.popleft()
        if not pixels[index] or fixed_pixels[index]:
            continue
        if is_simple[bytes([pixels[index + offset] for offset in offsets])]:
            pixels[index] = 0
            queue.extend([index + offset for offset in offsets if pixels[index + offset]])
    return np.frombuffer(pixels, np.bool_).reshape(band.shape)


@cache
def _tabulate_simple_neighbourhoods() -> dict[bytes, bool]:
    """Map the values at `NEIGHBOUR_OFFSETS` to whether removing the centre preserves the topology.

    It does if exactly one empty side is followed by foreground before the next side: the 8-connectivity
    number is then 1.
    """
    table = {}
    for code in range(256):
        values = bytes((code >> bit) & 1 for bit in range(8))
        connectivity_number = sum(
            not values[side] and (values[side + 1] or values[(side + 2) % 8]) for side in range(0, 8, 2)
        )
        table[values] = connectivity_number == 1
    return table
