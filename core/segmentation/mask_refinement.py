"""Refinement of a coarse mask: resolving its uncertain pixels, and locating its edges at full resolution."""

import cv2
import numpy as np

from shapescope.core.segmentation.image_ops import KERNEL_3X3
from shapescope.core.utils.array_types import Array, ImageArray, Mask
from shapescope.core.utils.jit import kernel

# Squared RGB distance, in levels², at which colour locates an edge as well as the coarse mask does.
HALF_WEIGHT_SQUARED_CONTRAST = 900.0
# Max weight of a pixel's colour, from 0 to 1. The rest goes to the coarse mask, so that noise cannot make
# the edge ragged.
MAX_COLOUR_WEIGHT = 0.7
# Min ratio of a boundary pixel's colour distance from its outer neighbour to that from its inner neighbour.
MIN_FRINGE_DISTANCE_RATIO = 0.7
BACKGROUND_LABEL = 1
FOREGROUND_LABEL = 2


def resolve_uncertain_pixels(certain_mask: Mask, possible_mask: Mask, guide_image: ImageArray) -> Mask:
    """Assign uncertain pixels to the foreground or the background by a watershed.

    Parameters
    ----------
    certain_mask : ndarray of bool, shape (height, width)
        The foreground seeds. Those outside `possible_mask` are ignored.
    possible_mask : ndarray of bool, shape (height, width)
        Pixels outside it are the background seeds.
    guide_image : ndarray of uint8, shape (height, width, 3)
        A pixel takes the label that reaches it across the smallest gradients in this image.

    Returns
    -------
    mask : ndarray of bool, shape (height, width)
    """
    mask = np.zeros(certain_mask.shape, bool)
    x, y, width, height = cv2.boundingRect(possible_mask.view(np.uint8))
    if width == 0:
        return mask
    window = np.s_[max(y - 1, 0) : y + height + 1, max(x - 1, 0) : x + width + 1]
    foreground_seeds = certain_mask[window] * np.uint8(FOREGROUND_LABEL)
    seeds = np.where(possible_mask[window], foreground_seeds, np.uint8(BACKGROUND_LABEL))
    # OpenCV overwrites the outermost pixels, and leaves an unlabelled line between the labels.
    padded_guide = cv2.copyMakeBorder(guide_image[window], 1, 1, 1, 1, cv2.BORDER_REPLICATE)
    padded_seeds = cv2.copyMakeBorder(seeds, 1, 1, 1, 1, cv2.BORDER_REPLICATE)
    padded_labels = cv2.watershed(padded_guide, padded_seeds.astype(np.int32))
    _assign_watershed_lines(padded_labels, padded_guide, mask[window])
    return mask


@kernel
def _assign_watershed_lines(padded_labels: Array, padded_guide: ImageArray, mask: Mask) -> None:
    """Write the foreground to `mask`. A line pixel takes the label of its most similar 4-neighbour."""
    for y in range(1, padded_labels.shape[0] - 1):
        for x in range(1, padded_labels.shape[1] - 1):
            label = padded_labels[y, x]
            min_distance = 999.0  # above any L1 distance of 8-bit colours
            if label < 0:
                for neighbour_y, neighbour_x in ((y - 1, x), (y + 1, x), (y, x - 1), (y, x + 1)):
                    distance = 0.0
                    for channel in range(3):
                        level = float(padded_guide[y, x, channel])
                        distance += abs(level - float(padded_guide[neighbour_y, neighbour_x, channel]))
                    if padded_labels[neighbour_y, neighbour_x] > 0 and distance < min_distance:
                        label = padded_labels[neighbour_y, neighbour_x]
                        min_distance = distance
            mask[y - 1, x - 1] = label == FOREGROUND_LABEL


def upsample_mask(
    downsampled_mask: Mask, downsampled_image: ImageArray, image: ImageArray, downsample_factor: int
) -> Mask:
    """Upsample a mask, assigning each edge pixel to the side whose local mean colour is closer.

    Parameters
    ----------
    downsampled_mask : ndarray of bool, shape (row_count, column_count)
    downsampled_image : ndarray of uint8, shape (row_count, column_count, 3)
    image : ndarray of uint8, shape (height, width, 3)
    downsample_factor : int
        As returned by `downsample` for `image`.

    Returns
    -------
    mask : ndarray of bool, shape (height, width)
    """
    if downsample_factor == 1:
        return downsampled_mask
    mask_levels = downsampled_mask.view(np.uint8) * np.uint8(255)
    scaled_height = downsampled_mask.shape[0] * downsample_factor
    scaled_width = downsampled_mask.shape[1] * downsample_factor
    coverage = cv2.resize(mask_levels, (scaled_width, scaled_height))
    bottom_padding = image.shape[0] - scaled_height
    right_padding = image.shape[1] - scaled_width
    if bottom_padding or right_padding:
        coverage = cv2.copyMakeBorder(coverage, 0, bottom_padding, 0, right_padding, cv2.BORDER_REPLICATE)
    mask = coverage > 127
    edge_indices = np.flatnonzero(cv2.morphologyEx(mask_levels, cv2.MORPH_GRADIENT, KERNEL_3X3) > 0)
    _classify_edge_pixels(
        edge_indices, downsampled_mask, downsampled_image, image, downsample_factor, coverage, mask
    )
    return mask


@kernel
def _classify_edge_pixels(
    edge_indices: Array,
    downsampled_mask: Mask,
    downsampled_image: ImageArray,
    image: ImageArray,
    downsample_factor: int,
    coverage: Array,
    mask: Mask,
) -> None:
    """Overwrite `mask` in the block of full-resolution pixels under each of `edge_indices`.

    The indices are into the flattened `downsampled_mask`, and each has both classes in its 5 × 5
    neighbourhood. `coverage` is the bilinearly upsampled mask, from 0 to 255.
    """
    row_count, column_count = downsampled_mask.shape
    for edge_index in edge_indices:
        row, column = divmod(edge_index, column_count)
        total_count = 0
        total_red = 0
        total_green = 0
        total_blue = 0
        foreground_count = 0
        foreground_red = 0
        foreground_green = 0
        foreground_blue = 0
        for neighbour_row in range(max(row - 2, 0), min(row + 3, row_count)):
            for neighbour_column in range(max(column - 2, 0), min(column + 3, column_count)):
                red = downsampled_image[neighbour_row, neighbour_column, 0]
                green = downsampled_image[neighbour_row, neighbour_column, 1]
                blue = downsampled_image[neighbour_row, neighbour_column, 2]
                total_count += 1
                total_red += red
                total_green += green
                total_blue += blue
                if downsampled_mask[neighbour_row, neighbour_column]:
                    foreground_count += 1
                    foreground_red += red
                    foreground_green += green
                    foreground_blue += blue
        background_count = total_count - foreground_count
        background_colour = (
            (total_red - foreground_red) / background_count,
            (total_green - foreground_green) / background_count,
            (total_blue - foreground_blue) / background_count,
        )
        contrast = (
            foreground_red / foreground_count - background_colour[0],
            foreground_green / foreground_count - background_colour[1],
            foreground_blue / foreground_count - background_colour[2],
        )
        squared_contrast = contrast[0] ** 2 + contrast[1] ** 2 + contrast[2] ** 2 + 1e-6
        colour_weight = (
            MAX_COLOUR_WEIGHT * squared_contrast / (squared_contrast + HALF_WEIGHT_SQUARED_CONTRAST)
        )
        for y in range(row * downsample_factor, (row + 1) * downsample_factor):
            for x in range(column * downsample_factor, (column + 1) * downsample_factor):
                projection = 0.0
                for channel in range(3):
                    projection += (image[y, x, channel] - background_colour[channel]) * contrast[channel]
                similarity = min(max(projection / squared_contrast, 0.2), 0.8)
                mask[y, x] = colour_weight * similarity + (1 - colour_weight) * coverage[y, x] / 255 > 0.5


@kernel
def trim_fringe(mask: Mask, image: ImageArray) -> Mask:
    """Remove boundary pixels whose colour is closer to the outside's. They can be half of a small object.

    Parameters
    ----------
    mask : ndarray of bool, shape (height, width)
    image : ndarray of uint8, shape (height, width, 3)

    Returns
    -------
    trimmed_mask : ndarray of bool, shape (height, width)
    """
    trimmed_mask = mask.copy()
    for y in range(1, mask.shape[0] - 1):
        for x in range(1, mask.shape[1] - 1):
            if not mask[y, x] or (mask[y - 1, x] & mask[y + 1, x] & mask[y, x - 1] & mask[y, x + 1]):
                continue  # not a boundary pixel
            for dy, dx in ((-1, 0), (1, 0), (0, -1), (0, 1)):
                if mask[y - dy, x - dx] and not mask[y + dy, x + dx]:
                    outer_distance = 0.0
                    inner_distance = 0.0
                    for channel in range(3):
                        level = float(image[y, x, channel])
                        outer_distance += abs(level - image[y + dy, x + dx, channel])
                        inner_distance += abs(level - image[y - dy, x - dx, channel])
                    trimmed_mask[y, x] &= outer_distance >= MIN_FRINGE_DISTANCE_RATIO * inner_distance
    return trimmed_mask
