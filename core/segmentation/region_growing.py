"""Segmentation of the object under a point from its colour alone, for objects that the network misses."""

from collections.abc import Iterator
from itertools import pairwise

import cv2
import numpy as np

from shapescope.core.segmentation.image_ops import KERNEL_3X3, compute_local_ranges, downsample, resize_mask
from shapescope.core.segmentation.mask_refinement import upsample_mask
from shapescope.core.segmentation.prompting import Patch
from shapescope.core.utils.array_types import Array, ImageArray, Mask, Points, get_border_pixels

MAX_COARSE_PIXELS = 40_000  # of the downsampled crop in which regions grow
MEDIAN_SIZE = 5  # coarse pixels; removes print and texture
SEED_RADIUS = 2  # coarse pixels around the point, whose median is the object's colour
LAB_WEIGHTS = np.array((0.5, 1.5, 1.5), np.float32)  # shading changes the lightness most
TOLERANCES = np.geomspace(5, 70, 14)  # weighted Lab distances from the object's colour
MIN_REGION_PIXELS = 12  # coarse pixels
MAX_BORDER_FRACTION = 0.08  # of the crop's border; a region that covers more is the background
EDGE_QUANTILE = 0.25  # of the gradient along an outline, so that most of the outline must be an edge
MIN_EDGE_CONTRAST = 6.0  # weighted Lab levels across the outline
AREA_EXPONENT = 0.15  # favours a whole object over a part with equally strong edges
LAST_STABILITY = 0.7  # the largest region's area, as a fraction of that at a higher tolerance
MIN_TRACKING_IOU = 0.5  # between a region and the object's mask in the previous frame


def grow_region(
    image: ImageArray, point: Points, window: tuple[slice, slice], expected: Patch | None = None
) -> Patch | None:
    """Find the region of similar colour around `point` that is best enclosed by edges.

    Parameters
    ----------
    image : ndarray of uint8, shape (height, width, 3)
    point : ndarray of shape (2,)
        The x and y in `image`.
    window : tuple of slice
        The rows and columns to search.
    expected : Patch, optional
        The object's predicted mask in a video. The region must resemble it.

    Returns
    -------
    patch : Patch or None
        The region with its holes filled, or None if no region has an outline of edges.
    """
    crop = np.ascontiguousarray(image[window])
    coarse_image, factor = downsample(crop, MAX_COARSE_PIXELS)
    lab = cv2.cvtColor(cv2.medianBlur(coarse_image, MEDIAN_SIZE), cv2.COLOR_RGB2Lab) * LAB_WEIGHTS
    gradient = _compute_norm(compute_local_ranges(lab))
    seed = (point - (window[1].start, window[0].start)) // factor
    x, y = seed.clip(0, np.subtract(lab.shape[1::-1], 1)).astype(int).tolist()
    expected_mask = None
    if expected:
        expected_mask = resize_mask(expected.crop_mask(window), lab.shape)
    best_score = 0.0
    best_region = None
    candidates = list(_generate_regions(lab, x, y))
    areas = [int(np.count_nonzero(region)) for region, _ in candidates]
    areas.append(round(max(areas, default=0) / LAST_STABILITY))
    for (region, outline), (area, next_area) in zip(candidates, pairwise(areas), strict=True):
        contrast = float(np.quantile(gradient[outline[:, 1], outline[:, 0]], EDGE_QUANTILE))
        stability = area / next_area
        # A leak into the surroundings lowers the solidity, and tends to reach the border.
        solidity = min(area / max(cv2.contourArea(cv2.convexHull(outline)), 1), 1)
        border_penalty = get_border_pixels(region).mean() / MAX_BORDER_FRACTION
        score = contrast * area**AREA_EXPONENT * solidity * stability * (1 - border_penalty)
        if expected_mask is not None:
            iou = np.count_nonzero(region & expected_mask) / np.count_nonzero(region | expected_mask)
            score *= max(iou - MIN_TRACKING_IOU, 0)
        if contrast >= MIN_EDGE_CONTRAST and score > best_score:
            best_score = score
            best_region = region
    if best_region is None:
        return None
    mask = upsample_mask(best_region, coarse_image, crop, factor)
    return Patch(window, mask) if mask.any() else None


def _compute_norm(vectors: Array) -> Array:
    return np.sqrt(np.einsum("...c,...c", vectors, vectors))


def _generate_regions(lab: Array, x: int, y: int) -> Iterator[tuple[Mask, Array]]:
    """Yield the filled region around `x` and `y`, and its (n, 2) outline, for each of `TOLERANCES`."""
    seed_window = np.s_[
        max(y - SEED_RADIUS, 0) : y + SEED_RADIUS + 1, max(x - SEED_RADIUS, 0) : x + SEED_RADIUS + 1
    ]
    distance = _compute_norm(lab - np.median(lab[seed_window], axis=(0, 1)))
    for tolerance in TOLERANCES:
        # The opening cuts thin bridges to neighbours of the same colour.
        is_similar = cv2.morphologyEx((distance < tolerance).view(np.uint8), cv2.MORPH_OPEN, KERNEL_3X3)
        if not is_similar[y, x]:
            continue
        cv2.floodFill(is_similar, None, (x, y), [2])
        component = is_similar == 2
        if get_border_pixels(component).mean() > MAX_BORDER_FRACTION:
            return
        (outline,), _ = cv2.findContours(component.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
        region = cv2.drawContours(np.zeros_like(is_similar), [outline], 0, [1], cv2.FILLED).view(bool)
        if np.count_nonzero(region) >= MIN_REGION_PIXELS:
            yield region, outline[:, 0]
