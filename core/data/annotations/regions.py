"""Polygons and run-length encodings (RLE), as masks that are cropped to their bounding boxes.

The C code of pycocotools trusts its arguments, so every value is validated before it gets there.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from shapescope.core.utils.array_types import Array, Mask, Points
from shapescope.core.utils.errors import ShapescopeError

MAX_COORDINATE = 10_000_000  # pixels; also the maximum width and height of an image
MAX_BOX_PIXEL_COUNT = 64_000_000  # of one annotation's bounding box
MAX_PERIMETER = 1_000_000  # pixels, of all polygons of one annotation
MIN_VERTEX_COUNT = 3
# A compressed RLE stores each count in groups of 5 bits, lowest first, with one character for each group.
RLE_CHARACTER_OFFSET = 48
RLE_GROUP_BITS = 5
RLE_SIGN_FLAG = 16
RLE_CONTINUATION_FLAG = 32
MAX_RLE_GROUP_COUNT = 10  # of one count


class ImageSize(NamedTuple):
    """The size of an image, in pixels."""

    width: int
    height: int


@dataclass(frozen=True, eq=False)
class Region:
    """The pixels of one annotated object.

    Attributes
    ----------
    mask : ndarray of bool, shape (height, width)
    left, top : int
        The position of `mask` in the annotated image.
    image_size : ImageSize or None
        That of the annotated image, if it is known.
    id, label : str
        Not empty if they replace those of the annotation, as for the objects of a label image.
    """

    mask: Mask
    left: int
    top: int
    image_size: ImageSize | None
    id: str = ""
    label: str = ""


def parse_image_size(width: object, height: object) -> ImageSize | None:
    """Return the size that an annotation file declares, or None if it is missing or invalid."""
    try:
        size = ImageSize(int(float(str(width))), int(float(str(height))))
    except ValueError, OverflowError:
        return None
    return size if min(size) > 0 and max(size) <= MAX_COORDINATE else None


def parse_points(coordinates: Any) -> Points:
    """Convert a list of x, y pairs, flat or nested, to an array of shape (n, 2), or raise ShapescopeError."""
    try:
        values = np.array(coordinates, float)
    except TypeError, ValueError, OverflowError:
        raise ShapescopeError("its coordinates are not a list of numbers") from None
    if values.size % 2 or values.shape[1:] not in ((), (2,)):
        raise ShapescopeError(f"its {values.size} coordinates do not form x, y pairs")
    if not (np.abs(values) <= MAX_COORDINATE).all():
        raise ShapescopeError(f"a coordinate is not a number within ±{MAX_COORDINATE:,}")
    return values.reshape(-1, 2)


def rasterise_polygons(polygons: Sequence[Points], image_size: ImageSize | None) -> Region:
    """Fill the union of polygons, with the pixels that pycocotools would fill in the whole image.

    Parameters
    ----------
    polygons : sequence of ndarray of shape (n, 2)
        As from `parse_points`. The origin is the top left corner of the first pixel.
    image_size : ImageSize or None
        The polygons are clipped to it.
    """
    from pycocotools import mask as coco_mask

    polygons = [polygon for polygon in polygons if len(polygon) >= MIN_VERTEX_COUNT]
    if not polygons:
        raise ShapescopeError(f"its polygon has fewer than {MIN_VERTEX_COUNT} vertices")
    perimeter = sum(np.hypot(*(polygon - np.roll(polygon, 1, axis=0)).T).sum() for polygon in polygons)
    if perimeter > MAX_PERIMETER:
        raise ShapescopeError(f"its perimeter exceeds the limit of {MAX_PERIMETER:,} pixels")
    vertices = np.concatenate(polygons)
    if np.abs(vertices).max() <= 1:
        raise ShapescopeError("its coordinates lie between 0 and 1, and so are not in pixels")
    corners = np.array([np.floor(vertices.min(axis=0)), np.floor(vertices.max(axis=0)) + 1], int)
    if image_size:
        corners = corners.clip(0, image_size)
    left, top = corners[0].tolist()
    width, height = (corners[1] - corners[0]).tolist()
    _check_box_size(width, height)
    shifted = [(polygon - corners[0]).ravel().tolist() for polygon in polygons]
    encoding = coco_mask.merge(coco_mask.frPyObjects(shifted, height, width))
    counts = _decompress_counts(encoding["counts"])
    return Region(_expand_counts(counts, width, height), left, top, image_size)


def decode_rle(counts: object, image_size: ImageSize) -> Region:
    """Decode a COCO RLE within its bounding box. `pycocotools.mask.decode` would allocate the whole image.

    Parameters
    ----------
    counts : str or list of int
        The lengths of alternating runs of background and foreground, column by column; compressed if text.
    image_size : ImageSize
    """
    lengths = _parse_counts(counts)
    image_width, image_height = image_size
    pixel_count = image_width * image_height
    if lengths.min(initial=0) < 0 or lengths.sum(dtype=float) != pixel_count:
        raise ShapescopeError(f"its RLE counts do not add up to {image_width} × {image_height} pixels")
    runs = np.cumsum(lengths)[: len(lengths) // 2 * 2].reshape(-1, 2)
    runs = runs[runs[:, 0] < runs[:, 1]]
    if not len(runs):
        raise ShapescopeError("its RLE has no foreground pixel")
    columns, rows = np.divmod(runs - (0, 1), image_height)  # of each run's first and last pixel
    spans_columns = (columns[:, 0] != columns[:, 1]).any()
    top, bottom = (0, image_height) if spans_columns else (int(rows.min()), int(rows.max()) + 1)
    left = int(columns.min())
    width, height = int(columns.max()) + 1 - left, bottom - top
    _check_box_size(width, height)
    bounds = (columns - left) * height + rows - top + (0, 1)
    box_counts = np.diff(bounds.ravel(), prepend=0, append=width * height)
    return Region(_expand_counts(box_counts, width, height), left, top, image_size)


def encode_rle(mask: Mask, left: int, top: int, image_size: ImageSize) -> str:
    """Return the compressed COCO RLE counts of an image that is empty but for `mask` at (`left`, `top`)."""
    from pycocotools import mask as coco_mask

    width, height = image_size
    columns, rows = np.nonzero(np.diff(mask.T, axis=1, prepend=False, append=False))
    # A run that continues in the next column ends and starts at the same index.
    bounds, repeat_counts = np.unique((columns + left) * height + rows + top, return_counts=True)
    counts = np.diff(np.union1d(bounds[repeat_counts == 1], [width * height]), prepend=0)
    encoding = coco_mask.frPyObjects({"size": [height, width], "counts": counts.tolist()}, height, width)
    return encoding["counts"].decode("ascii")


def merge_regions(regions: Sequence[Region], image_size: ImageSize | None) -> Region:
    """Return the union of `regions`, clipped to `image_size`."""
    boxes = np.array([(region.left, region.top, *region.mask.shape[::-1]) for region in regions])
    corners = np.array([boxes[:, :2].min(axis=0), (boxes[:, :2] + boxes[:, 2:]).max(axis=0)])
    _check_box_size(*(corners[1] - corners[0]).tolist())
    mask = np.zeros((corners[1] - corners[0])[::-1], bool)
    for region, (x, y) in zip(regions, boxes[:, :2] - corners[0], strict=True):
        mask[y : y + region.mask.shape[0], x : x + region.mask.shape[1]] |= region.mask
    clipped_corners = corners.clip(0, image_size) if image_size else corners
    (left, top), (right, bottom) = clipped_corners - corners[0]
    _check_box_size(right - left, bottom - top)
    x, y = clipped_corners[0].tolist()
    return Region(mask[top:bottom, left:right], x, y, image_size)


def _check_box_size(width: int, height: int) -> None:
    if min(width, height) <= 0:
        raise ShapescopeError("it lies outside the image")
    if width * height > MAX_BOX_PIXEL_COUNT:
        raise ShapescopeError(
            f"its bounding box of {width:,} × {height:,} exceeds the limit of {MAX_BOX_PIXEL_COUNT:,} pixels"
        )


def _parse_counts(counts: object) -> Array:
    if isinstance(counts, str):
        return _decompress_counts(counts.encode("utf-8", "replace"))
    if isinstance(counts, list) and all(
        isinstance(count, int | float) and abs(count) <= MAX_COORDINATE**2 and count % 1 == 0
        for count in counts
    ):
        return np.array(counts, np.int64)
    raise ShapescopeError("its RLE counts are neither text nor a list of integers")


def _decompress_counts(text: bytes) -> Array:
    """Decode compressed RLE counts, for which pycocotools has no Python function."""
    codes = np.frombuffer(text, np.uint8).astype(np.int64) - RLE_CHARACTER_OFFSET
    last_indices = np.flatnonzero(codes < RLE_CONTINUATION_FLAG)
    group_counts = np.diff(last_indices, prepend=-1)
    is_complete = len(codes) > 0 and group_counts.sum() == len(codes)
    is_in_range = ((codes >= 0) & (codes < 2 * RLE_CONTINUATION_FLAG)).all()
    if not (is_complete and is_in_range and group_counts.max() <= MAX_RLE_GROUP_COUNT):
        raise ShapescopeError("its compressed RLE counts are malformed")
    first_indices = last_indices + 1 - group_counts
    shifts = RLE_GROUP_BITS * (np.arange(len(codes)) - first_indices.repeat(group_counts))
    counts = np.add.reduceat(codes % RLE_CONTINUATION_FLAG << shifts, first_indices)
    counts -= (codes[last_indices] >= RLE_SIGN_FLAG).astype(np.int64) << RLE_GROUP_BITS * group_counts
    # From the fourth on, a value is the difference to the count two before it.
    counts[1::2] = np.cumsum(counts[1::2])
    counts[2::2] = np.cumsum(counts[2::2])
    return counts


def _expand_counts(counts: Array, width: int, height: int) -> Mask:
    return (np.arange(len(counts)) % 2 == 1).repeat(counts).reshape(width, height).T
