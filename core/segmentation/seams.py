"""Merging of the instances into which the network has cut one object.

A true contact shows in the source: as an edge or a dark line along it, or as a notch at its ends.
"""

import cv2
import numpy as np

from shapescope.core.segmentation.image_ops import KERNEL_3X3
from shapescope.core.segmentation.instances import InstanceKind
from shapescope.core.utils.array_types import Array, ImageArray, Mask

WINDOW_MARGIN = 3  # coarse pixels around a seam
SEARCH_RADIUS = 1.5  # coarse pixels from a seam, within which a true contact may lie
MAX_COLOUR_RANGE = 14  # 8-bit levels along an invisible seam, after smoothing
MAX_RELATIVE_RANGE = 0.15  # of the contrast between the object and the background
MIN_STRIP_PIXELS = 12
NOTCH_RADIUS = 1.5  # coarse pixels
# The foreground's fraction of a square around the end of a seam. It is 0.5 on a straight edge.
MAX_END_COVERAGE = 0.62


def merge_false_seams(labels: Array, coarse_labels: Array, kinds: Array, image: ImageArray) -> None:
    """Give adjacent objects one label, in place, if nothing in `image` separates them.

    Parameters
    ----------
    labels : ndarray of uint16, shape (height, width)
    coarse_labels : ndarray of uint16, shape (rows, columns)
        From which `labels` were upsampled.
    kinds : ndarray
        The `InstanceKind` of each label.
    image : ndarray of uint8, shape (height, width, 3)
    """
    upper_labels = cv2.dilate(coarse_labels, KERNEL_3X3)
    points = cv2.findNonZero(((upper_labels != coarse_labels) & (coarse_labels > 0)).view(np.uint8))
    if points is None:
        return
    points = points.reshape(-1, 2)
    columns, rows = points.T
    pair_keys = coarse_labels[rows, columns].astype(int) * len(kinds) + upper_labels[rows, columns]
    scale = labels.shape[1] / coarse_labels.shape[1]
    roots = np.arange(len(kinds), dtype=labels.dtype)
    for key in np.unique(pair_keys).tolist():
        first, second = divmod(key, len(kinds))
        if kinds[first] == kinds[second] == InstanceKind.OBJECT:
            x, y, width, height = cv2.boundingRect(points[pair_keys == key])
            window = tuple(
                slice(
                    max(int((start - WINDOW_MARGIN) * scale), 0),
                    int((start + length + WINDOW_MARGIN) * scale),
                )
                for start, length in ((y, height), (x, width))
            )
            if _is_false_seam(labels[window] == first, labels[window] == second, image[window], scale):
                roots[roots == roots[second]] = roots[first]
    for label in np.flatnonzero(roots != np.arange(len(kinds))).tolist():
        np.putmask(labels, labels == label, roots[label])


def _is_false_seam(first: Mask, second: Mask, image: ImageArray, scale: float) -> bool:
    """Return whether two masks meet in one colour and without a notch. A coarse pixel has `scale` pixels."""
    union = (first | second).view(np.uint8)
    near_first, near_second = (cv2.dilate(mask.view(np.uint8), KERNEL_3X3) > 0 for mask in (first, second))
    seam = union * (near_first & near_second)
    is_end = seam > cv2.erode(union, KERNEL_3X3)
    if not is_end.any() or union.all():
        return False
    side = 2 * max(round(NOTCH_RADIUS * scale), 2) + 1
    if cv2.blur(union.astype(np.float32), (side, side))[is_end].mean() > MAX_END_COVERAGE + 0.5 / side:
        return False
    # The mask's rim is blurred, and may include a shadow.
    interior = cv2.erode(union, KERNEL_3X3, iterations=max(round(scale), 2))
    is_strip = np.logical_and(cv2.dilate(seam, KERNEL_3X3, iterations=round(SEARCH_RADIUS * scale)), interior)
    colours = cv2.blur(image, (3, 3))[is_strip]
    if len(colours) < MIN_STRIP_PIXELS:
        return False
    low, median, high = np.sort(colours, axis=0)[np.array((1, 10, 19)) * len(colours) // 20].astype(int)
    contrast = np.abs(median - cv2.mean(image, 1 - union)[:3]).max()
    return bool((high - low).max() < min(MAX_COLOUR_RANGE, MAX_RELATIVE_RANGE * contrast))
