"""Tracing of one shape per instance label, even where objects touch."""

from dataclasses import replace

import numpy as np

from shapescope.core.geometry.outline import TracedShapes, trace_components
from shapescope.core.geometry.shape import Shape
from shapescope.core.segmentation.instances import InstanceKind
from shapescope.core.segmentation.prompting import Patch
from shapescope.core.segmentation.result import SegmentationResult
from shapescope.core.utils.array_types import Array
from shapescope.core.utils.jit import kernel

SCAN_BLOCK = 32  # pixels that are compared at once
MIN_FRAGMENT_FRACTION = 0.1  # of an instance's area; a smaller detached component is noise along its edge
MIN_LABEL_PIXELS = 5  # of an id in a label image with larger ones; fewer are hot pixels


def trace_patch(patch: Patch, image_shape: tuple[int, ...]) -> Shape:
    """Trace the largest component of a patch that is not empty."""
    return _trace_window(patch, image_shape, 1, 1).shapes[0]


def trace_instances(result: SegmentationResult, min_area: int | None, max_count: int) -> TracedShapes:
    """Trace the largest `max_count` objects and hands of at least `min_area` pixels.

    In a label image, the components of one id are traced as those of a mask are.
    """
    labels = result.instance_labels
    kinds = result.instance_kinds
    assert labels is not None and kinds is not None
    statistics = _measure_labels(labels, len(kinds))
    statistics[0] = 0
    areas = statistics[:, 4] * np.isin(kinds, (InstanceKind.OBJECT, InstanceKind.HAND))
    min_label_area = min_area or (np.clip(areas.max(), 1, MIN_LABEL_PIXELS) if result.is_exact else 1)
    large_count = int(np.count_nonzero(areas >= min_label_area))
    small_count = int(np.count_nonzero(areas)) - large_count
    excess_count = max(large_count - max_count, 0)
    shapes: list[Shape] = []
    for label in np.argsort(-areas, kind="stable")[: min(large_count, max_count)].tolist():
        left, top, right, bottom, area = statistics[label].tolist()
        window = np.s_[top:bottom, left:right]
        patch = Patch(window, labels[window] == label)
        if result.is_exact:
            traced = _trace_window(patch, labels.shape, min_area, max_count)
            small_count += traced.small_count
            excess_count += traced.excess_count
        else:
            min_fragment_area = max(min_area or 1, int(MIN_FRAGMENT_FRACTION * area))
            traced = _trace_window(patch, labels.shape, min_fragment_area, max_count)
        if kinds[label] == InstanceKind.HAND:
            shapes += [replace(shape, is_hand=True) for shape in traced.shapes[:1]]
        else:
            shapes += traced.shapes
    shapes.sort(key=lambda shape: -shape.area)
    return TracedShapes(shapes[:max_count], small_count, excess_count + max(len(shapes) - max_count, 0))


def _trace_window(
    patch: Patch, image_shape: tuple[int, ...], min_area: int | None, max_count: int
) -> TracedShapes:
    corner = patch.window[1].start, patch.window[0].start
    return trace_components(patch.mask, min_area, max_count, corner, image_shape, is_exact=True)


@kernel
def _measure_labels(labels: Array, count: int) -> Array:
    """For each label: left, top, right and bottom of its box, the last two exclusive, and its area."""
    height, width = labels.shape
    statistics = np.zeros((count, 5), np.int64)
    statistics[:, 0] = width
    statistics[:, 1] = height
    for y in range(height):
        row = labels[y]
        start = 0
        while start < width:
            label = row[start]
            end = start + 1
            while end + SCAN_BLOCK <= width and _is_constant(row, end, label):
                end += SCAN_BLOCK
            while end < width and row[end] == label:
                end += 1
            statistics[label, 0] = min(statistics[label, 0], start)
            statistics[label, 1] = min(statistics[label, 1], y)
            statistics[label, 2] = max(statistics[label, 2], end)
            statistics[label, 3] = y + 1
            statistics[label, 4] += end - start
            start = end
    return statistics


@kernel
def _is_constant(row: Array, start: int, label: int) -> bool:
    differences = np.uint16(0)
    for offset in range(SCAN_BLOCK):
        differences = np.uint16(differences | (row[np.uint64(start + offset)] ^ label))
    return bool(differences == 0)
