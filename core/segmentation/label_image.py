"""Detection of label images, in which each id or colour is an object."""

import cv2
import numpy as np

from shapescope.core.io.flat_regions import (
    MAX_SMALL_ID,
    SAMPLE_ROW_COUNT,
    find_flat_values,
    has_few_edges,
    remove_void,
)
from shapescope.core.segmentation.binary_image import MIN_CONTRAST
from shapescope.core.segmentation.image_ops import KERNEL_3X3
from shapescope.core.segmentation.instances import InstanceKind
from shapescope.core.segmentation.result import SegmentationResult
from shapescope.core.utils.array_types import Array, ImageArray, get_border_pixels

VOID_COLOUR = 0xC0E0E0  # Pascal VOC's outline (224, 224, 192), packed
MIN_BLACK_BORDER_FRACTION = 0.03  # of the border pixels, for black to be the background
MIN_BACKGROUND_BORDER_FRACTION = 0.5  # the same for any other colour
MIN_PAPER_LEVEL = 200  # in every channel, of a background that outranks black
MAX_ARTWORK_COLOUR_COUNT = 16
MAX_SINGLE_RUN_FRACTION = 0.45  # of the runs of equal pixels in a row, those that are one pixel long


def extract_label_image(image: ImageArray) -> SegmentationResult | None:
    """Return the objects of a label image, or None for a photograph, a two-tone or soft mask, or clip art.

    Parameters
    ----------
    image : ndarray of uint8, shape (height, width) or (height, width, 3)
    """
    if not has_few_edges(image) or _has_soft_edges(image):
        return None
    original_codes = _pack_colours(image)
    if _has_two_values(original_codes):
        return None
    is_grey = original_codes.dtype == np.uint8
    codes = remove_void(original_codes) if is_grey else original_codes * (original_codes != VOID_COLOUR)
    values = find_flat_values(codes)
    if values is None:
        return None
    colours = values[:, None] if is_grey else values[:, None] >> (0, 8, 16) & 255
    background = _choose_background(codes, values, colours)
    if background is None:
        return None
    is_object = values != background
    numbers = (np.cumsum(is_object) * is_object).astype(np.uint16)
    labels = numbers[np.searchsorted(values, codes)]
    has_ids = background == 0 and (not is_grey or values[-1] <= MAX_SMALL_ID or codes is not original_codes)
    if not has_ids and _is_artwork(labels, colours, is_object):
        return None
    kinds = np.full(np.count_nonzero(is_object) + 1, InstanceKind.OBJECT)
    kinds[0] = InstanceKind.BACKGROUND
    return SegmentationResult(
        labels > 0, labels, kinds, is_exact=True, has_reliable_holes=True, is_annotation=bool(background == 0)
    )


def _has_soft_edges(image: ImageArray) -> bool:
    """Test a few rows for runs of one pixel, which rejects most soft masks before the full check."""
    rows = np.atleast_3d(image)[:: len(image) // SAMPLE_ROW_COUNT + 1, :, 0]
    is_edge = rows[:, 1:] != rows[:, :-1]
    single_count = np.count_nonzero(is_edge[:, 1:] & is_edge[:, :-1])
    has_many_singles = single_count > MAX_SINGLE_RUN_FRACTION * np.count_nonzero(is_edge)
    return bool(has_many_singles and np.count_nonzero(np.bincount(rows.ravel())) > MAX_SMALL_ID + 1)


def _pack_colours(image: ImageArray) -> Array:
    """Return one number for each pixel: a uint8 level if `image` is grey, or else an int32 colour."""
    if image.ndim == 2:
        return image
    red, green, blue = cv2.split(image)
    if np.array_equal(red, green) and np.array_equal(red, blue):
        return red
    return cv2.merge((red, green, blue, np.zeros_like(red))).view("<i4")[..., 0]


def _has_two_values(codes: Array) -> bool:
    return bool(((codes == codes.min()) | (codes == codes.max())).all())


def _choose_background(codes: Array, values: Array, colours: Array) -> int | None:
    """Return 0, or the code that fills the border, or None if the regions have no background."""
    border_codes = get_border_pixels(codes)
    border_fractions = np.bincount(np.searchsorted(values, border_codes)) / len(border_codes)
    index = int(border_fractions.argmax())
    has_black = values[0] == 0
    if border_fractions[index] < MIN_BACKGROUND_BORDER_FRACTION:
        return 0 if has_black or values[-1] <= MAX_SMALL_ID else None
    is_black_on_border = has_black and border_fractions[0] >= MIN_BLACK_BORDER_FRACTION
    return 0 if is_black_on_border and colours[index].min() < MIN_PAPER_LEVEL else int(values[index])


def _is_artwork(labels: Array, colours: Array, is_object: Array) -> bool:
    """Return whether a colour is a shade of the background or of all others, or lies inside the others."""
    background_colour = colours[~is_object].astype(int)
    distances = np.abs(colours[is_object] - background_colour).max(axis=1, initial=0)
    if background_colour.any() and distances.min() < MIN_CONTRAST and colours.max() > MAX_SMALL_ID:
        return True
    if len(colours) > MAX_ARTWORK_COLOUR_COUNT or colours.max() <= MAX_SMALL_ID:
        return False
    if np.ptp(colours[is_object], axis=0).max() < MIN_CONTRAST:
        return True
    outer_labels = labels[cv2.erode(labels, KERNEL_3X3) == 0]
    return bool(np.count_nonzero(np.bincount(outer_labels)[1:]) < np.count_nonzero(is_object))
