"""Geometric detection of hard shadows and printed patterns on a plain background."""

import cv2
import numpy as np

from shapescope.core.segmentation.image_ops import dilate_mask, erode_mask
from shapescope.core.utils.array_types import Array, Mask

MAX_SHADOW_SHADE = -0.35  # the change in brightness, as a fraction of the background's
SHADOW_AREA_RANGE = (0.06, 0.7)  # over the area of what casts it
MIN_SHADOW_IOU = 0.7  # with the area that the object sweeps
MIN_SHADOW_CONTACT = 0.27  # of the object's boundary; the dark end of a battery has less
DIRECTION_OFFSETS = (-0.35, 0, 0.35)  # radians
MAX_VISIBLE_FRACTION = 0.01  # of a convex object, that may look like the background
MIN_PRINT_FRACTION = 0.01  # of a convex object; less is left to the edges' refinement


def find_hard_shadow(region: Mask, shades: Array) -> Mask | None:
    """Find the dark part of a region, if that is what its other part covers when it is shifted.

    Parameters
    ----------
    region : ndarray of bool, shape (height, width)
    shades : ndarray of shape (height, width)
        As in `BackgroundSurface`.
    """
    dark = region & (shades < MAX_SHADOW_SHADE)
    body = dilate_mask(erode_mask(region & ~dark, 1), 1)  # without the dark part's blurred rim
    dark_area = np.count_nonzero(dark)
    if not SHADOW_AREA_RANGE[0] < dark_area / (np.count_nonzero(body) + 1) < SHADOW_AREA_RANGE[1]:
        return None
    boundary = body & ~erode_mask(body, 1)
    is_contact = boundary & dilate_mask(dark, 2)
    contact_length = np.count_nonzero(is_contact)
    if contact_length < MIN_SHADOW_CONTACT * np.count_nonzero(boundary):
        return None
    row_offset, column_offset = np.argwhere(dark).mean(axis=0) - np.argwhere(body).mean(axis=0)
    angles = np.arctan2(row_offset, column_offset) + np.array(DIRECTION_OFFSETS)
    for angle in angles:
        for length in dark_area / contact_length * np.array((1.2, 1.6, 2.1)):
            matrix = np.column_stack((np.eye(2), length * np.array((np.cos(angle), np.sin(angle)))))
            swept = (cv2.warpAffine(body * np.uint8(255), matrix, body.shape[::-1]) > 127) & ~body
            if np.count_nonzero(swept & dark) > MIN_SHADOW_IOU * np.count_nonzero(swept | dark):
                return dilate_mask(dark, 2) & ~body
    return None


def find_print(detected_mask: Mask, is_background: Mask) -> Mask | None:
    """Find what lies between the parts of `detected_mask`, if their convex hull shows no background."""
    if not detected_mask.any():
        return None
    points = np.concatenate(
        cv2.findContours(detected_mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    )
    hull = cv2.fillConvexPoly(np.zeros(detected_mask.shape, np.uint8), cv2.convexHull(points), [1]).view(bool)
    area = np.count_nonzero(hull)
    is_print = hull & ~detected_mask
    is_convex = np.count_nonzero(is_print & is_background) < MAX_VISIBLE_FRACTION * area
    has_print = np.count_nonzero(erode_mask(is_print, 1)) > MIN_PRINT_FRACTION * area
    return is_print & ~is_background if is_convex and has_print else None
