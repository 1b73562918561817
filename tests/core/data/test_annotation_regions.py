import tracemalloc

import numpy as np
import pytest
from pycocotools import mask as coco_mask

from shapescope.core import ShapescopeError
from shapescope.core.data.annotations.regions import ImageSize, decode_rle, encode_rle, rasterise_polygons

SIZE = ImageSize(37, 23)


def encode_reference(mask):
    return coco_mask.encode(np.asfortranarray(mask, np.uint8))["counts"].decode()


def paste_region(region):
    mask = np.zeros(SIZE[::-1], bool)
    height, width = region.mask.shape
    mask[region.top : region.top + height, region.left : region.left + width] = region.mask
    return mask


def test_rle_agrees_with_pycocotools():
    rng = np.random.default_rng(0)
    for index in range(60):
        mask = np.zeros(SIZE[::-1], bool)
        top, left = rng.integers(0, 10, 2) * (index % 3 > 0)
        window = np.s_[top : None if index % 2 else 20, left : None if index % 4 else 30]
        mask[window] = rng.random(mask[window].shape) < rng.choice([0.2, 0.9, 1])
        assert np.array_equal(paste_region(decode_rle(encode_reference(mask), SIZE)), mask)
        assert encode_rle(mask[window], left, top, SIZE) == encode_reference(mask)


def test_rasterise_polygons_agrees_with_pycocotools():
    rng = np.random.default_rng(0)
    for _ in range(60):
        polygons = list(rng.integers(-40, 320, (2, 5, 2)) / 8)
        parts = coco_mask.frPyObjects([polygon.ravel().tolist() for polygon in polygons], *SIZE[::-1])
        mask = paste_region(rasterise_polygons(polygons, SIZE))
        assert encode_reference(mask) == coco_mask.merge(parts)["counts"].decode()


def test_decode_rle_allocates_only_the_bounding_box():
    side = 1_000_000
    tracemalloc.start()
    region = decode_rle([5 * side + 7, 3, side - 3, 3, side * side - 6 * side - 10], ImageSize(side, side))
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (region.left, region.top, region.mask.shape) == (5, 7, (3, 2))
    assert peak_bytes < 1_000_000


@pytest.mark.parametrize("counts", ["", "o", "é", "o" * 40 + "0", [900, -49], [5, 5], [851], [None], 7])
def test_decode_rle_rejects_invalid_counts(counts):
    with pytest.raises(ShapescopeError, match="RLE"):
        decode_rle(counts, SIZE)
