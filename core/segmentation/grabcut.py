"""Segmentation of one object in a still with GrabCut, from a box and correcting strokes."""

import cv2
import numpy as np

from shapescope.core.segmentation.image_ops import convert_to_rgb, downsample
from shapescope.core.segmentation.mask_refinement import upsample_mask
from shapescope.core.segmentation.options import GrabCutPrompt
from shapescope.core.utils.array_types import Array, ImageArray, Mask

MAX_GRABCUT_PIXELS = 90_000  # pixel count of the downsampled crop
MARGIN_FRACTION = 0.25  # of the box's size, on each side; the margin supplies the background's colours
ITERATION_COUNT = 8
COLOUR_MODEL_SHAPE = (1, 65)  # of OpenCV's array of Gaussian mixture parameters


def run_grabcut(image: ImageArray, prompt: GrabCutPrompt) -> Mask:
    """Segment the object that `prompt` marks.

    Parameters
    ----------
    image : ndarray, shape (height, width) or (height, width, 3)
    prompt : GrabCutPrompt
        In pixels of `image`.

    Returns
    -------
    mask : ndarray of bool, shape (height, width)
    """
    mask = np.zeros(image.shape[:2], bool)
    points = np.vstack(
        (prompt.corners, *(stroke.points for stroke in prompt.strokes if stroke.is_foreground))
    )
    margin = MARGIN_FRACTION * np.ptp(points, axis=0) + 4
    start = np.clip(points.min(axis=0) - margin, 0, np.subtract(mask.shape[::-1], 1)).astype(int)
    stop = np.maximum(points.max(axis=0) + margin, start + 1).astype(int)
    window = np.s_[start[1] : stop[1], start[0] : stop[0]]
    cropped_image = np.ascontiguousarray(convert_to_rgb(image)[window])
    downsampled_image, downsample_factor = downsample(cropped_image, MAX_GRABCUT_PIXELS)

    labels = _rasterise_prompt(prompt, downsampled_image.shape[:2], start, downsample_factor)
    if 0 < np.count_nonzero(labels & 1) < labels.size:  # odd labels are foreground
        cv2.setRNGSeed(0)
        background_model = np.zeros(COLOUR_MODEL_SHAPE)
        foreground_model = np.zeros(COLOUR_MODEL_SHAPE)
        cv2.grabCut(
            downsampled_image,
            labels,
            (0, 0, 1, 1),
            background_model,
            foreground_model,
            ITERATION_COUNT,
            cv2.GC_INIT_WITH_MASK,
        )
    mask[window] = upsample_mask((labels & 1).view(bool), downsampled_image, cropped_image, downsample_factor)
    return mask


def _rasterise_prompt(
    prompt: GrabCutPrompt, shape: tuple[int, ...], origin: Array, downsample_factor: int
) -> Array:
    """Return GrabCut's initial labels for a downsampled crop whose top left is at the x, y `origin`."""
    labels = np.full(shape, cv2.GC_BGD, np.uint8)
    first_corner, second_corner = ((prompt.corners - origin) // downsample_factor).astype(int).tolist()
    cv2.rectangle(labels, first_corner, second_corner, [cv2.GC_PR_FGD], cv2.FILLED)
    if labels.all():  # the box covers the whole image
        labels[[0, -1]] = cv2.GC_PR_BGD
        labels[:, [0, -1]] = cv2.GC_PR_BGD
    for stroke in prompt.strokes:
        points = np.vstack((stroke.points[:1], stroke.points))
        polyline = ((points - origin) // downsample_factor).astype(np.int32)
        label = cv2.GC_FGD if stroke.is_foreground else cv2.GC_BGD
        thickness = max(round(stroke.width / downsample_factor), 1)
        cv2.polylines(labels, [polyline], False, [label], thickness)
    return labels
