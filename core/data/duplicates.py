"""Finding samples that are copies of each other, so that no split separates them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import cv2
import numpy as np
import scipy

from shapescope.core.data.samples import Sample, decode_mask
from shapescope.core.descriptors.size import SizeUnit, compute_size_factor
from shapescope.core.geometry.shape import Shape
from shapescope.core.utils.array_types import Array, ImageArray

NEIGHBOUR_COUNT = 4  # candidates of each sample, which bounds the work among many similar shapes
MAX_MOMENT_DIFFERENCE = 0.5  # pixels, between the moments of two masks that are compared
MAX_OUTLINE_DISTANCE = 0.05  # pixels on average, between two copies of a mask
# Recompression moves the outline that segmentation finds, so that of a copied image may differ by more.
MAX_MISMATCH_FRACTION = 0.1  # of the mask's area
THUMBNAIL_SIZE = 32  # pixels a side
MAX_LEVEL_DIFFERENCE = 2.5  # 8-bit levels, at any pixel of the thumbnails of two copies of an image
# Image pixels along each thumbnail pixel. With fewer, compression errors average out less.
MIN_AVERAGING_LENGTH = 20
MAX_CENTROID_SHIFT = 0.02  # of the image's width or height
MAX_SIZE_DIFFERENCE = 0.02  # relative, between the sizes of a pixel in two copies
CROP_THUMBNAIL_SIZE = 3  # pixels a side
MAX_CACHED_MASK_COUNT = 20_000


def compute_image_signature(image: ImageArray, shape: Shape) -> Array:
    """Describe an image and the position of its shape, as `find_originals` compares them.

    Returns
    -------
    ndarray of float16, shape (4 + THUMBNAIL_SIZE ** 2,)
        The signatures of an image and of a recompressed copy differ by less than 1 in every element.
    """
    pixels = image * np.uint8(255) if image.dtype == bool else image
    thumbnail = cv2.resize(pixels, (THUMBNAIL_SIZE, THUMBNAIL_SIZE), interpolation=cv2.INTER_AREA)
    grey_levels = thumbnail if thumbnail.ndim == 2 else cv2.cvtColor(thumbnail, cv2.COLOR_RGB2GRAY)
    size = np.array(image.shape[1::-1])
    position = shape.centroid / size / MAX_CENTROID_SHIFT
    tolerance = MAX_LEVEL_DIFFERENCE * max(MIN_AVERAGING_LENGTH * THUMBNAIL_SIZE / size.min(), 1)
    signature = np.concatenate(
        [np.minimum(size, np.finfo(np.float16).max), position, grey_levels.ravel() / tolerance]
    )
    return signature.astype(np.float16)


def find_originals(
    samples: Sequence[Sample], *, compare_crops: bool = False, size_unit: SizeUnit | None = None
) -> list[int]:
    """Find the samples that have the same mask, or nearly, or that come from copies of one image.

    Parameters
    ----------
    samples : sequence of Sample
        Their labels are ignored. Those without an `image_signature` are compared by their masks alone.
    compare_crops : bool
        Whether copies must also have the same colours, as in a model with the setting `appearance`.
    size_unit : SizeUnit, optional
        The unit in which copies must also have the same size, as in a model with the setting `sized`.

    Returns
    -------
    list of int
        For each sample, the index of the first of its copies, which may be its own.
    """
    factors = [compute_size_factor(size_unit, sample.frame_size, sample.mm_per_pixel) for sample in samples]
    first_indices: dict[tuple[bytes, float], int] = {}
    pairs = [
        (
            first_indices.setdefault(
                (sample.get_content_key(with_crop=compare_crops), factors[index]), index
            ),
            index,
        )
        for index, sample in enumerate(samples)
    ]
    group_sizes = Counter(sample.group for sample in samples)
    attributes = [
        np.append(
            _compute_crop_signature(sample) if compare_crops else (), np.log(factor) / MAX_SIZE_DIFFERENCE
        ).astype(np.float32)
        for sample, factor in zip(samples, factors, strict=True)
    ]
    moments = {
        index: np.append(_compute_moments(samples[index].png) / MAX_MOMENT_DIFFERENCE, attributes[index])
        for index in first_indices.values()
    }
    for first, second in _find_neighbours(moments):
        # Among the many frames of two recordings, some are nearly equal by chance.
        if min(group_sizes[samples[first].group], group_sizes[samples[second].group]) == 1:
            outline_distance, _ = _compare_masks(samples[first], samples[second])
            if outline_distance <= MAX_OUTLINE_DISTANCE:
                pairs.append((first, second))
    signatures = {
        index: np.append(sample.image_signature, attributes[index])
        for index, sample in enumerate(samples)
        if sample.image_signature is not None
    }
    for first, second in _find_neighbours(signatures):
        if samples[first].group != samples[second].group:
            _, mismatch_fraction = _compare_masks(samples[first], samples[second])
            if mismatch_fraction <= MAX_MISMATCH_FRACTION:
                pairs.append((first, second))
    return _find_component_roots(len(samples), pairs)


def count_duplicates(original_indices: Sequence[int]) -> int:
    """Count the samples that copy an earlier one, in a result of `find_originals`."""
    return len(original_indices) - len(set(original_indices))


def merge_duplicate_groups(samples: Sequence[Sample], original_indices: Sequence[int]) -> list[Sample]:
    """Return `samples` with the groups that share a duplicate merged, under the name of the first."""
    first_indices: dict[str, int] = {}
    pairs = [(first_indices.setdefault(sample.group, index), index) for index, sample in enumerate(samples)]
    roots = _find_component_roots(len(samples), [*pairs, *enumerate(original_indices)])
    return [replace(sample, group=samples[root].group) for sample, root in zip(samples, roots, strict=True)]


def _find_component_roots(node_count: int, edges: list[tuple[int, int]]) -> list[int]:
    """Return the lowest index in the connected component of each node."""
    if not edges:
        return list(range(node_count))
    graph = scipy.sparse.coo_array((np.ones(len(edges)), np.transpose(edges)), (node_count, node_count))
    _, components = scipy.sparse.csgraph.connected_components(graph, directed=False)
    _, roots = np.unique(components, return_index=True)
    return roots[components].tolist()


def _find_neighbours(vectors: dict[int, Array]) -> set[tuple[int, int]]:
    """Pair each key with those whose vectors are nearest, and differ by less than 1 in every element."""
    if len(vectors) < 2:
        return set()
    indices = list(vectors)
    tree = scipy.spatial.KDTree(list(vectors.values()))
    distances, neighbours = tree.query(tree.data, NEIGHBOUR_COUNT + 1, p=np.inf, distance_upper_bound=1)
    rows, ranks = np.nonzero(np.isfinite(distances))
    pairs = np.sort([rows, neighbours[rows, ranks]], axis=0).T
    return {(indices[first], indices[second]) for first, second in pairs if first != second}


@lru_cache(MAX_CACHED_MASK_COUNT)  # Teach validates the same samples after every edit
def _compute_moments(png: bytes) -> Array:
    """Return the moments of a mask up to the third order, each scaled to a length in pixels."""
    moments = cv2.moments(_decode_mask(png), binaryImage=True)
    area = max(moments["m00"], 1)
    inertia = max(moments["mu20"] + moments["mu02"], 1)
    second_order = [moments[key] / np.sqrt(area * inertia) for key in ("mu20", "mu11", "mu02")]
    third_order = [moments[key] / inertia for key in ("mu30", "mu21", "mu12", "mu03")]
    return np.array([np.sqrt(area) / 2, *second_order, *third_order])


def _compute_crop_signature(sample: Sample) -> Array:
    """Return a coarse thumbnail of the crop, in units of `MAX_LEVEL_DIFFERENCE`, or zeros without one."""
    size = (CROP_THUMBNAIL_SIZE, CROP_THUMBNAIL_SIZE)
    pixels = sample.decode_pixels()
    if pixels is None:
        return np.zeros(3 * CROP_THUMBNAIL_SIZE**2)
    sums = cv2.resize(pixels.astype(np.float32), size, interpolation=cv2.INTER_AREA)
    return (255 * sums[..., :3] / np.maximum(sums[..., 3:], 128)).ravel() / MAX_LEVEL_DIFFERENCE


def _compare_masks(first: Sample, second: Sample) -> tuple[float, float]:
    """Align two masks by their centroids, and count the pixels that differ.

    Returns
    -------
    outline_distance, mismatch_fraction : float
        That count over the length of the first outline, and over its area.
    """
    mask = _decode_mask(first.png)
    other_mask = _decode_mask(second.png)
    shift = np.round(_compute_centroid(mask) - _compute_centroid(other_mask))
    transform = np.column_stack([np.eye(2), shift])
    aligned_mask = cv2.warpAffine(other_mask, transform, mask.shape[::-1], flags=cv2.INTER_NEAREST)
    area = cv2.countNonZero(mask)
    mismatch_count = area + cv2.countNonZero(other_mask) - 2 * cv2.countNonZero(mask & aligned_mask)
    outline_length = area - cv2.countNonZero(cv2.erode(mask, np.ones((3, 3), np.uint8)))
    return mismatch_count / max(outline_length, 1), mismatch_count / max(area, 1)


def _compute_centroid(mask: Array) -> Array:
    moments = cv2.moments(mask, binaryImage=True)
    return np.array([moments["m10"], moments["m01"]]) / max(moments["m00"], 1)


def _decode_mask(png: bytes) -> Array:
    return decode_mask(png).view(np.uint8)
