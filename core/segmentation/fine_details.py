"""Small objects and thin parts on a plain background, which are below the network's resolution.

A median filter removes such details from the coarse image. What differs clearly from the filtered image
is then thresholded at the resolution of the source, half way to its own peak.
"""

from typing import NamedTuple

import cv2
import numpy as np

from shapescope.core.segmentation.edge_refinement import compute_pixel_starts
from shapescope.core.segmentation.image_ops import (
    KERNEL_3X3,
    compute_label_sums,
    compute_local_ranges,
    compute_max_difference,
    dilate_mask,
    erode_mask,
    label_components,
)
from shapescope.core.utils.array_types import Array, ImageArray, Mask, get_border_pixels
from shapescope.core.utils.jit import kernel

MIN_RESIDUAL = 9  # 8-bit levels, by which a coarse pixel of a detail differs from the background
NOISE_FACTOR = 5.0  # the same, in multiples of the background's median residual
MIN_CONTRAST = 50  # 8-bit levels, at a detail's peak in the source
CONTRAST_FACTOR = 14  # the same, in multiples of the median residual
DISTINCT_FACTOR = 1.6  # of that contrast, which most of many small objects pass
EDGE_LEVEL = 20  # the range of 8-bit levels within 3 × 3 coarse pixels that counts as an edge
MAX_EDGE_FRACTION = 0.035  # of a plain background
MAX_FAINT_COUNT = 12  # marks too faint for a detail, that a plain background may have
MAX_DETAIL_COUNT = 20_000  # with more, they are noise
MARGIN = 2  # coarse pixels around an instance, which `refine_edges` decides


class _Candidates(NamedTuple):
    """The connected components of the pixels that the median filter removed."""

    labels: Array  # (rows, columns) int32
    peaks: Array  # for each label, its largest difference from the background in the source, in 8-bit levels
    attachments: Array  # for each label, the instance that it adjoins, or 0


def add_details(
    output: Array,
    first_label: int,
    instance_labels: Array,
    is_skin: Mask,
    coarse_image: ImageArray,
    image: ImageArray,
) -> int:
    """Draw the details of an image, and return how many new labels they take.

    Parameters
    ----------
    output : ndarray of uint16, shape (height, width)
        The label image. A thin part gets its object's label, and a small object a new one.
    first_label : int
        The first that is free.
    instance_labels : ndarray of uint16, shape (rows, columns)
        The objects that the network found, to which thin parts may belong.
    is_skin : ndarray of bool, shape (rows, columns)
    coarse_image : ndarray of uint8, shape (rows, columns, 3)
    image : ndarray of uint8, shape (height, width, 3)
    """
    # A thin instance may be only a dash of a stem, so it is examined again.
    is_thick = compute_label_sums(instance_labels, first_label, erode_mask(instance_labels > 0, 2)) > 0
    thick_labels = instance_labels * is_thick.take(instance_labels)
    is_occupied = (thick_labels > 0) | is_skin
    is_free = ~dilate_mask(is_occupied, MARGIN)
    background = cv2.medianBlur(cv2.medianBlur(coarse_image, 5), 5)
    is_edge = compute_local_ranges(cv2.cvtColor(background, cv2.COLOR_RGB2GRAY)) > EDGE_LEVEL
    if np.count_nonzero(is_edge & is_free) >= MAX_EDGE_FRACTION * np.count_nonzero(is_free):
        return 0
    residuals = compute_max_difference(coarse_image, background)
    noise = float(np.median(residuals[is_free][::7]))
    is_candidate = (residuals > float(max(MIN_RESIDUAL, NOISE_FACTOR * noise))) & is_free
    if not is_candidate.any():
        return 0
    candidates = _measure_candidates(is_candidate, thick_labels, background, image)
    count = len(candidates.peaks)
    is_detail = _select_details(candidates, is_edge, noise)
    if not is_detail.any() or count > MAX_DETAIL_COUNT:
        return 0
    detail_labels = candidates.labels * is_detail.take(candidates.labels)
    _merge_dashes(output, first_label, instance_labels - thick_labels, detail_labels, candidates.attachments)

    # Each detail takes in its neighbouring pixels, and a part also the margin between it and its object.
    seeds = detail_labels.astype(np.float32)
    is_margin = ~is_free & ~is_occupied
    grown_labels = np.where(
        is_margin, cv2.dilate(seeds, KERNEL_3X3, iterations=MARGIN + 1), cv2.dilate(seeds, KERNEL_3X3)
    )
    new_labels = np.where(candidates.attachments > 0, candidates.attachments, first_label + np.arange(count))
    indices, pixel_labels, differences = _list_pixels(grown_labels.astype(np.int32), background, image)
    is_drawn = (2 * differences > candidates.peaks[pixel_labels]) & (output.take(indices) == 0)
    output.put(indices[is_drawn], new_labels[pixel_labels[is_drawn]])
    return count


def _measure_candidates(
    is_candidate: Mask, thick_labels: Array, background: ImageArray, image: ImageArray
) -> _Candidates:
    count, labels = label_components(is_candidate)
    peaks = np.zeros(count, np.int64)
    _, pixel_labels, differences = _list_pixels(labels, background, image)
    np.maximum.at(peaks, pixel_labels, differences)
    attachments = np.zeros(count, np.uint16)
    nearby_labels = cv2.dilate(thick_labels, KERNEL_3X3, iterations=MARGIN + 1)
    np.maximum.at(attachments, labels[is_candidate], nearby_labels[is_candidate])
    return _Candidates(labels, peaks, attachments)


def _select_details(candidates: _Candidates, is_edge: Mask, noise: float) -> Array:
    """Return whether each candidate is a small object or a thin part, and not texture, a seam or a corner."""
    labels, peaks, attachments = candidates
    count = len(peaks)
    min_contrast = max(MIN_CONTRAST, CONTRAST_FACTOR * noise)
    is_detail = peaks >= min_contrast
    # Lines that leave the image are seams, ruled lines and edges. Corners of larger objects lie on an edge.
    is_detail[get_border_pixels(labels)] = False
    areas = compute_label_sums(labels, count, labels > 0)
    is_detail &= compute_label_sums(labels, count, dilate_mask(is_edge, 1)) < 0.5 * areas
    # Texture and scuffs have every contrast, most of them faint, whereas small objects are all distinct.
    is_distinct = peaks >= DISTINCT_FACTOR * min_contrast
    distinct_count = int(np.count_nonzero(is_distinct))
    if count - distinct_count > max(distinct_count, MAX_FAINT_COUNT):
        is_detail &= (attachments > 0) & is_distinct
    return is_detail


def _merge_dashes(
    output: Array, label_count: int, thin_labels: Array, detail_labels: Array, attachments: Array
) -> None:
    """Give the thin instances along one detail a single label, in `output` and in `attachments`."""
    is_dash = (detail_labels > 0) & (thin_labels > 0)
    details = detail_labels[is_dash]
    dashes = thin_labels[is_dash]
    attachments[details] = np.where(attachments[details] > 0, attachments[details], dashes)
    owners = np.arange(label_count, dtype=np.uint16)
    owners[dashes] = attachments[details]
    if (owners[dashes] != dashes).any():
        output[:] = owners.take(output)


def _list_pixels(labels: Array, background: ImageArray, image: ImageArray) -> Array:
    return _compare_pixels(labels, background, image, *compute_pixel_starts(labels.shape, image.shape))


@kernel
def _compare_pixels(
    labels: Array, background: ImageArray, image: ImageArray, row_starts: Array, column_starts: Array
) -> Array:
    """For the source pixels within coarse `labels`: rows of flat index, label and difference in levels."""
    rows, columns = np.nonzero(labels)
    heights = np.diff(row_starts)
    widths = np.diff(column_starts)
    pixels = np.zeros((3, (heights[rows] * widths[columns]).sum()), np.int64)
    count = 0
    for index in range(len(rows)):
        row = rows[index]
        column = columns[index]
        for y in range(row_starts[row], row_starts[row + 1]):
            for x in range(column_starts[column], column_starts[column + 1]):
                pixels[0, count] = y * image.shape[1] + x
                pixels[1, count] = labels[row, column]
                for channel in range(3):
                    difference = abs(float(image[y, x, channel]) - float(background[row, column, channel]))
                    pixels[2, count] = max(pixels[2, count], int(difference))
                count += 1
    return pixels
