"""Detection of a sheet, a board or a plate that carries objects and does not fill the image."""

from collections.abc import Iterator

import cv2
import numpy as np

from shapescope.core.segmentation.image_ops import erode_mask
from shapescope.core.segmentation.region_proposals import MIN_BORDER_DETECTED_FRACTION, RegionProposals
from shapescope.core.utils.array_types import Array, ImageArray, Mask

MIN_AREA_FRACTION = 0.1  # of the image
MIN_SOLIDITY = 0.93  # the area over that of the convex hull
MIN_RECTANGULARITY = 0.85  # the area over that of the smallest rotated bounding box
MAX_PLATE_SATURATION = 0.35  # of a sheet that is not rectangular, which is otherwise a fruit
MAX_VARIATION = 0.05  # the variance of the grey levels, over their squared mean
RIM_WIDTH = 3  # pixels
# Fractions that the network takes for objects.
MAX_RIM_OBJECT_FRACTION = 0.15
MIN_SHEET_OBJECT_FRACTION = 0.005  # of a rectangular sheet
MIN_PLATE_OBJECT_FRACTION = 0.08  # of a round one, which could be an apple with its stalk


def find_sheets(regions: RegionProposals, is_accepted: Array, image: ImageArray) -> Iterator[Mask]:
    """Yield a filled (height, width) mask for each accepted region that is a sheet in the RGB `image`."""
    is_candidate = is_accepted & (regions.areas > MIN_AREA_FRACTION / 2 * regions.mask.size)
    is_candidate &= regions.detected_fractions < MIN_BORDER_DETECTED_FRACTION
    for label in np.flatnonzero(is_candidate):
        if regions.variations[label] < MAX_VARIATION:
            sheet = _fill_sheet(regions.labels == label, regions.object_mask, image)
            if sheet is not None:
                yield sheet


def _fill_sheet(region: Mask, object_mask: Mask, image: ImageArray) -> Mask | None:
    """Return the filled region, if it is a large convex surface within which the network sees objects."""
    contours, _ = cv2.findContours(region.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    outline = max(contours, key=len)
    area = cv2.contourArea(outline)
    if area < max(MIN_AREA_FRACTION * region.size, MIN_SOLIDITY * cv2.contourArea(cv2.convexHull(outline))):
        return None
    _, (width, height), _ = cv2.minAreaRect(outline)
    is_rectangular = area > MIN_RECTANGULARITY * width * height
    colour = cv2.mean(image, region.view(np.uint8))[:3]
    if not is_rectangular and min(colour) < (1 - MAX_PLATE_SATURATION) * max(colour):
        return None
    filled = cv2.fillPoly(np.zeros(region.shape, np.uint8), [outline], [1]).view(bool)
    interior = erode_mask(filled, RIM_WIDTH)
    has_free_rim = object_mask[filled & ~interior].mean() < MAX_RIM_OBJECT_FRACTION
    min_object_fraction = MIN_SHEET_OBJECT_FRACTION if is_rectangular else MIN_PLATE_OBJECT_FRACTION
    return filled if has_free_rim and object_mask[interior].mean() > min_object_fraction else None
