"""Locating the edges of the network's coarse instances at the resolution of the source.

Near an edge, each pixel's logit is the network's, interpolated, plus the evidence of the pixel's colour:
how far it lies along the line from the local background colour to the local foreground colour. That
evidence is weighted by contrast over local variance, so a clear edge is exact and a faint one stays where
the network put it.
"""

import cv2
import numpy as np

from shapescope.core.segmentation.image_ops import KERNEL_3X3, compute_local_ranges
from shapescope.core.utils.array_types import Array, ImageArray
from shapescope.core.utils.jit import fastmath_kernel

BAND_RADIUS = 2  # coarse pixels on each side of an edge, within which it may move
SAMPLE_RADIUS = 3  # coarse pixels, over which local colours are averaged
EDGE_WEIGHT = 0.05  # of a coarse pixel on the edge, whose colour is mixed
NOISE_VARIANCE = 150.0  # squared 8-bit levels, summed over the channels
COLOUR_GAIN = 2.0
MAX_COLOUR_LOGIT = 6.0
MAX_NETWORK_LOGIT = 8.0
ZONE_WEIGHTS = np.array((1, EDGE_WEIGHT, EDGE_WEIGHT, 1))
DISTANCE_WEIGHTS = 1 / (1 + (np.indices((SAMPLE_RADIUS + 1,) * 2) ** 2).sum(axis=0))


def compute_pixel_starts(coarse_shape: tuple[int, ...], shape: tuple[int, ...]) -> tuple[Array, Array]:
    """Compute the first source row of each coarse row, and likewise for columns, each followed by the end."""
    row_starts, column_starts = (
        np.ceil(np.linspace(0, shape[axis], coarse_shape[axis] + 1) - 0.5).astype(np.int64) for axis in (0, 1)
    )
    return row_starts, column_starts


def refine_edges(labels: Array, logits: Array, coarse_image: ImageArray, image: ImageArray) -> Array:
    """Upsample a label image, and locate its edges in `image`.

    Parameters
    ----------
    labels : ndarray of uint16, shape (rows, columns)
    logits : ndarray of float32, shape (rows, columns)
        Positive where there is a label.
    coarse_image : ndarray of uint8, shape (rows, columns, 3)
    image : ndarray of uint8, shape (height, width, 3)

    Returns
    -------
    labels : ndarray of uint16, shape (height, width)
    """
    refined = np.zeros(image.shape[:2], np.uint16)
    mask = (labels > 0).view(np.uint8)
    # 0 and 3 are the exterior and the interior; 1 and 2 are the outer and the inner side of the edge.
    zones = cv2.dilate(mask, KERNEL_3X3) + mask + cv2.erode(mask, KERNEL_3X3)
    nearest_labels = labels.copy()
    for _ in range(BAND_RADIUS):
        cv2.copyTo(
            cv2.dilate(nearest_labels, KERNEL_3X3), (nearest_labels == 0).view(np.uint8), nearest_labels
        )
    is_deep = cv2.erode(mask, KERNEL_3X3, iterations=BAND_RADIUS) > 0
    is_deep &= compute_local_ranges(labels) == 0
    # A rejected instance is background, whatever its logit.
    logits = np.where(mask.view(bool), logits, -np.abs(logits)).clip(-MAX_NETWORK_LOGIT, MAX_NETWORK_LOGIT)
    _refine_band(
        nearest_labels,
        is_deep,
        zones,
        logits,
        coarse_image,
        image,
        *compute_pixel_starts(labels.shape, image.shape),
        refined,
    )
    return refined


@fastmath_kernel
def _fit_colour_model(zones: Array, coarse_image: ImageArray, row: int, column: int, model: Array) -> None:
    """Set `model` so that `model[:3] @ colour + model[3]` is the colour evidence at a coarse pixel."""
    # Weighted sums of 1, red, green, blue and the squared norm: over both sides, and over the foreground.
    count = red = green = blue = power = 0.0
    inner_count = inner_red = inner_green = inner_blue = inner_power = 0.0
    for v in range(max(row - SAMPLE_RADIUS, 0), min(row + SAMPLE_RADIUS + 1, zones.shape[0])):
        for u in range(max(column - SAMPLE_RADIUS, 0), min(column + SAMPLE_RADIUS + 1, zones.shape[1])):
            zone = zones[v, u]
            weight = ZONE_WEIGHTS[zone] * DISTANCE_WEIGHTS[abs(v - row), abs(u - column)]
            inner_weight = weight * (zone >> 1)
            r = float(coarse_image[v, u, 0])
            g = float(coarse_image[v, u, 1])
            b = float(coarse_image[v, u, 2])
            squared_norm = r * r + g * g + b * b
            count += weight
            red += weight * r
            green += weight * g
            blue += weight * b
            power += weight * squared_norm
            inner_count += inner_weight
            inner_red += inner_weight * r
            inner_green += inner_weight * g
            inner_blue += inner_weight * b
            inner_power += inner_weight * squared_norm
    model[:] = 0
    outer_count = count - inner_count
    if min(inner_count, outer_count) < 1e-9:
        return
    variance = NOISE_VARIANCE + inner_power / inner_count + (power - inner_power) / outer_count
    for channel, (total, inner_total) in enumerate(
        ((red, inner_red), (green, inner_green), (blue, inner_blue))
    ):
        background = (total - inner_total) / outer_count
        foreground = inner_total / inner_count
        variance -= background**2 + foreground**2
        model[channel] = foreground - background
        model[3] -= (foreground**2 - background**2) / 2
    for index in range(4):
        model[index] *= COLOUR_GAIN / variance


@fastmath_kernel
def _refine_band(
    labels: Array,
    is_deep: Array,
    zones: Array,
    logits: Array,
    coarse_image: ImageArray,
    image: ImageArray,
    row_starts: Array,
    column_starts: Array,
    refined: Array,
) -> None:
    row_count, column_count = labels.shape
    step_y = row_count / image.shape[0]
    step_x = column_count / image.shape[1]
    model = np.zeros(4)
    for row in range(row_count):
        top = row_starts[row]
        bottom = row_starts[row + 1]
        run_start = 0
        for column in range(column_count):
            label = labels[row, column]
            left = column_starts[column]
            right = column_starts[column + 1]
            if is_deep[row, column]:
                if column + 1 == column_count or not is_deep[row, column + 1]:
                    refined[top:bottom, run_start:right] = label
                continue
            run_start = right
            if label == 0 or top == bottom or left == right:
                continue
            _fit_colour_model(zones, coarse_image, row, column, model)
            red_weight = model[0]
            green_weight = model[1]
            blue_weight = model[2]
            bias = model[3]
            previous = max(column - 1, 0)
            following = min(column + 1, column_count - 1)
            for y in range(top, bottom):
                offset_y = (y + 0.5) * step_y - 0.5 - row
                v = min(max(row + (1 if offset_y > 0 else -1), 0), row_count - 1)
                offset_y = abs(offset_y)
                centre = logits[row, column] + offset_y * (logits[v, column] - logits[row, column])
                left_step = (
                    logits[row, previous] + offset_y * (logits[v, previous] - logits[row, previous]) - centre
                )
                right_step = (
                    logits[row, following]
                    + offset_y * (logits[v, following] - logits[row, following])
                    - centre
                )
                for x in range(left, right):
                    offset_x = (x + 0.5) * step_x - 0.5 - column
                    logit = centre + abs(offset_x) * (right_step if offset_x > 0 else left_step)
                    evidence = bias + red_weight * image[y, x, 0] + green_weight * image[y, x, 1]
                    evidence += blue_weight * image[y, x, 2]
                    refined[y, x] = label * (
                        logit + min(max(evidence, -MAX_COLOUR_LOGIT), MAX_COLOUR_LOGIT) > 0
                    )
                other = labels[v, column]
                if other != label and other != 0:  # cutting the corners smooths the boundary between labels
                    for x in range(left, right):
                        offset_x = (x + 0.5) * step_x - 0.5 - column
                        is_corner = labels[row, following if offset_x > 0 else previous] == other
                        if is_corner and abs(offset_x) + offset_y > 0.5 and refined[y, x]:
                            refined[y, x] = other
