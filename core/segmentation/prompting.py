"""Segmentation of the object under a given point."""

from typing import NamedTuple

import cv2
import numpy as np

from shapescope.core.segmentation.edge_refinement import refine_edges
from shapescope.core.segmentation.image_ops import label_components
from shapescope.core.segmentation.network import Channel, compute_logits, resize_for_network
from shapescope.core.utils.array_types import Box, ImageArray, Mask, Points

CROP_FACTOR = 2.0  # the side of a crop, in multiples of its object's longer side
MIN_CROP_SIDE = 48  # source pixels


class Patch(NamedTuple):
    """A mask that covers a part of an image."""

    window: tuple[slice, slice]
    mask: Mask

    @property
    def corner(self) -> Points:
        """The x and y in the image of the mask's first pixel."""
        return np.array((self.window[1].start, self.window[0].start), float)

    def compute_box(self) -> Box:
        """Return the mask's bounding box in the image, as x, y, width and height."""
        x, y, width, height = cv2.boundingRect(self.mask.view(np.uint8))
        return x + self.window[1].start, y + self.window[0].start, width, height

    def translate(self, shift: Points) -> Patch:
        """Return the patch moved by the x and y `shift`. Its window may then exceed the image."""
        x, y = shift.round().astype(int).tolist()
        rows, columns = self.window
        return Patch(
            (slice(rows.start + y, rows.stop + y), slice(columns.start + x, columns.stop + x)), self.mask
        )

    def crop_mask(self, window: tuple[slice, slice]) -> Mask:
        """Return the mask as it lies in another `window` of the image."""
        rows, columns = window
        offset = self.corner - (columns.start, rows.start)
        size = columns.stop - columns.start, rows.stop - rows.start
        return cv2.warpAffine(self.mask.view(np.uint8), np.c_[np.eye(2), offset], size).view(bool)

    def find_innermost_point(self) -> Points:
        """Find the x and y in the image of the pixel that is farthest from the mask's edge."""
        padded = np.pad(self.mask, 1).view(np.uint8)
        location = cv2.minMaxLoc(cv2.distanceTransform(padded, cv2.DIST_L2, 3))[3]
        return self.corner + location - 1


def get_window_around(box: Box, shape: tuple[int, ...]) -> tuple[slice, slice]:
    """Return the slices of a square crop that shows `box` in its context, within an image of `shape`."""
    x, y, width, height = box
    radius = max(CROP_FACTOR * max(width, height), MIN_CROP_SIDE) / 2
    rows, columns = (
        slice(min(max(round(centre - radius), 0), size - 1), min(max(round(centre + radius), 1), size))
        for centre, size in ((y + height / 2, shape[0]), (x + width / 2, shape[1]))
    )
    return rows, columns


def segment_at_point(
    image: ImageArray, point: Points, window: tuple[slice, slice], pixel_count: int
) -> Patch | None:
    """Segment the object at the x and y `point` of an RGB image, or return None if there is none.

    The network sees only `window`, resized to about `pixel_count` pixels.
    """
    crop = np.ascontiguousarray(image[window])
    coarse_image = resize_for_network(crop, pixel_count)
    coarse_size = np.array(coarse_image.shape[1::-1])
    click = (point - (window[1].start, window[0].start) + 0.5) * coarse_size / crop.shape[1::-1] - 0.5
    x, y = click.round().clip(0, coarse_size - 1).astype(int).tolist()
    logits = compute_logits(coarse_image, (x, y))[Channel.SELECTED]
    _, components = label_components(logits > 0)
    label = components[max(y - 2, 0) : y + 3, max(x - 2, 0) : x + 3].max()
    if label == 0:
        return None
    mask = refine_edges((components == label).astype(np.uint16), logits, coarse_image, crop) > 0
    return Patch(window, mask) if mask.any() else None
