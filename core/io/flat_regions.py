"""Recognition of arrays that consist of constant regions with hard edges, as label images do."""

import cv2
import numpy as np

from shapescope.core.utils.array_types import Array, get_border_pixels

MAX_REGION_COUNT = 65_535  # distinct values, as many as a uint16 label image numbers
SAMPLE_ROW_COUNT = 32  # rows of the test that rejects photographs
MAX_EDGE_FRACTION = 0.5  # of the horizontally adjacent pixel pairs, those that differ
MIN_SOLID_FRACTION = 0.9  # of the pixels along edges, those whose value fills a 3 × 3 block somewhere
MAX_SMALL_ID = 23  # up to this value, levels are too dark to be tones
MIN_LINE_FRACTION = 0.97  # of the pixels with a small id, those that have an equal 8-neighbour
MAX_SHADING_STEP = 2  # levels between the bands of a smooth gradient
MAX_SHADING_FRACTION = 0.6  # of the edges, those between such bands
MIN_SHADING_LEVEL_COUNT = 9
VOID_ID = 255  # marks unlabelled pixels, as in Pascal VOC and Cityscapes
MAX_ID_BESIDE_VOID = 63  # with a higher id in the image, `VOID_ID` is an object's
MAX_VOID_AREA_RATIO = 5  # void pixels / labelled pixels
COLOUR_BITS = 21  # 7 in each channel, whose highest bit is set
COLOUR_MULTIPLIER = 1_296_121  # odd, so that it permutes the colours; consecutive ids get distant ones


def has_few_edges(image: Array) -> bool:
    """Return whether most pixels of a few rows equal their neighbour, which sensor noise prevents."""
    rows = image[:: len(image) // SAMPLE_ROW_COUNT + 1]
    return bool(np.count_nonzero(rows[:, 1:] != rows[:, :-1]) <= MAX_EDGE_FRACTION * rows.size)


def find_flat_values(values: Array) -> Array | None:
    """Return the sorted distinct values of an array of constant regions, or None if it has soft edges.

    Parameters
    ----------
    values : ndarray of shape (height, width)
        Integer ids, grey levels or packed colours.
    """
    is_horizontal_edge = values[:, 1:] != values[:, :-1]
    is_vertical_edge = values[1:] != values[:-1]
    first = np.concatenate((values[:, :-1][is_horizontal_edge], values[:-1][is_vertical_edge]))
    second = np.concatenate((values[:, 1:][is_horizontal_edge], values[1:][is_vertical_edge]))
    distinct, edge_counts = np.unique(np.concatenate((first, second)), return_counts=True)
    if not 0 < len(distinct) <= MAX_REGION_COUNT or min(values.shape) < 3:
        return None
    steps = np.abs(first.astype(np.int64) - second.astype(np.int64))
    if len(distinct) >= MIN_SHADING_LEVEL_COUNT and np.mean(steps <= MAX_SHADING_STEP) > MAX_SHADING_FRACTION:
        return None
    is_varied = is_horizontal_edge[:, 1:] | is_horizontal_edge[:, :-1]  # within 3 pixels of a row
    is_varied = is_varied[:-2] | is_varied[1:-1] | is_varied[2:]
    is_varied |= is_vertical_edge[1:, 1:-1] | is_vertical_edge[:-1, 1:-1]
    is_run_start = ~is_varied
    is_run_start[:, 1:] &= is_varied[:, :-1]
    is_solid = np.isin(distinct, values[1:-1, 1:-1][is_run_start])
    if edge_counts[is_solid].sum() >= MIN_SOLID_FRACTION * edge_counts.sum():
        return distinct
    has_small_ids = distinct[0] == 0 and distinct[-1] <= MAX_SMALL_ID
    return distinct if has_small_ids and _consists_of_lines(values) else None


def remove_void(ids: Array) -> Array:
    """Return `ids`, of shape (height, width), with 0 for `VOID_ID` if that marks unlabelled pixels."""
    if ids.max() != VOID_ID:
        return ids
    is_void = ids == VOID_ID
    labelled = ids * ~is_void
    is_minority = np.count_nonzero(is_void) < MAX_VOID_AREA_RATIO * np.count_nonzero(labelled)
    return labelled if is_minority and labelled.max() <= MAX_ID_BESIDE_VOID else ids


def convert_ids_to_image(array: Array) -> Array | None:
    """Give each id of a label array its own 8-bit colour, on black.

    Parameters
    ----------
    array : ndarray of shape (height, width)
        Of any numeric type. The background is 0, or -1 if that fills most of the border.

    Returns
    -------
    image : ndarray of uint8, or None
        RGB, or 0 and 1 for a single small id. None if `array` is not a label array.
    """
    if not (has_few_edges(array) and array.min() in (0, -1) and array.max() < 2**63):
        return None
    if array.dtype.kind == "f" and not np.array_equal(array, np.floor(array)):
        return None
    ids = array.astype(np.int64)
    ids = ids + 1 if np.median(get_border_pixels(ids)) < 0 else np.maximum(ids, 0)
    ids = remove_void(ids)
    distinct = find_flat_values(ids)
    if distinct is None:
        return None
    if len(distinct) == 2:
        return (ids > 0).view(np.uint8) if distinct[1] < VOID_ID else None
    codes = np.arange(len(distinct)) * COLOUR_MULTIPLIER % 2**COLOUR_BITS
    colours = (codes[:, None] >> (0, 7, 14)).astype(np.uint8) | 128
    colours[0] = 0
    return colours[np.searchsorted(distinct, ids)]


def _consists_of_lines(ids: Array) -> bool:
    """Return whether nearly every non-zero pixel has an equal neighbour, unlike those of faint noise."""
    height, width = ids.shape
    padded = cv2.copyMakeBorder(ids.astype(np.uint8), 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=[0])
    has_equal_neighbour = np.zeros(ids.shape, bool)
    for row, column in np.ndindex(3, 3):
        if (row, column) != (1, 1):
            has_equal_neighbour |= padded[row : row + height, column : column + width] == ids
    return bool(has_equal_neighbour[ids > 0].mean() >= MIN_LINE_FRACTION)
