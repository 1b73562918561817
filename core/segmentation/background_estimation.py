"""Estimation of a video's background, even where an object is stationary in most frames."""

from contextlib import suppress

import cv2
import numpy as np

from shapescope.core.segmentation.exposure import fit_exposure
from shapescope.core.segmentation.image_ops import (
    KERNEL_3X3,
    MAX_WORKING_PIXELS,
    convert_to_rgb,
    downsample,
    label_components,
)
from shapescope.core.segmentation.modes.background import BackgroundSubtractor
from shapescope.core.sources.base import Source
from shapescope.core.utils.array_types import Array, ImageArray
from shapescope.core.utils.errors import ShapescopeError

MAX_SAMPLED_FRAMES = 21
MAX_BACKGROUND_PIXELS = 1_000_000  # pixel count of each sampled frame, and of the result
DEFAULT_FRAME_COUNT = 300  # assumed for a source of unknown length
MAX_EMPTY_FOREGROUND_FRACTION = 0.002  # of the pixels of a frame that counts as empty
MIN_EMPTY_FRAMES = 2  # for their median to replace the composite
MAX_EDGE_STRENGTH_RATIO = 0.8  # of a frame's region to the background's, for the frame's to replace it
MARGIN_KERNEL = np.ones((9, 9), np.uint8)  # extends a replaced region by 4 downsampled pixels


def estimate_background(source: Source) -> ImageArray:
    """Take the median of evenly spaced frames, and replace stationary objects by what they occlude.

    Parameters
    ----------
    source : Source
        It is rewound to its first frame.

    Returns
    -------
    background : ndarray of uint8, shape (height, width, 3)
        Downsampled to at most `MAX_BACKGROUND_PIXELS` pixels.

    Raises
    ------
    ShapescopeError
        If `source` has no readable frame.
    """
    images = _sample_frames(source)
    if not images:
        raise ShapescopeError(
            f"{source.name} has no frame to learn the empty scene from: give an image of it."
        )
    images = [_match_exposure(image, images[0]) for image in images]
    composite = _compute_median(images)
    for image in images:
        _replace_occluded_regions(composite, image)
    # Empty frames are better than the composite, which retains the shadows of stationary objects.
    downsampled_composite = downsample(composite, MAX_WORKING_PIXELS)[0]
    empty_images = [image for image in images if _is_empty(image, downsampled_composite)]
    return _compute_median(empty_images) if len(empty_images) >= MIN_EMPTY_FRAMES else composite


def _sample_frames(source: Source) -> list[ImageArray]:
    last_index = (source.frame_count or DEFAULT_FRAME_COUNT) - 1
    images: list[ImageArray] = []
    for index in np.unique(np.linspace(0, last_index, MAX_SAMPLED_FRAMES, dtype=int)).tolist():
        source.seek(index)
        with suppress(ShapescopeError):  # the damage of a video is reported when all of it is read
            if frame := source.read():
                images.append(downsample(convert_to_rgb(frame.image), MAX_BACKGROUND_PIXELS)[0])
    source.seek(0)
    # The resolution can change within a video.
    return [cv2.resize(image, images[0].shape[1::-1], interpolation=cv2.INTER_AREA) for image in images]


def _match_exposure(image: ImageArray, target_image: ImageArray) -> ImageArray:
    exposure = fit_exposure(target_image, image, np.zeros(image.shape[:2], bool))
    return cv2.transform(image, np.column_stack((np.diag(exposure.gains), exposure.offsets)))


def _compute_median(images: list[ImageArray]) -> ImageArray:
    """Return the per-pixel median by a partial bubble sort of whole images: ten times as fast as NumPy's."""
    sorted_images = list(images)
    median_index = len(images) // 2
    for end in range(len(images) - 1, median_index - 1, -1):
        for index in range(end):
            first_image = sorted_images[index]
            second_image = sorted_images[index + 1]
            sorted_images[index] = np.minimum(first_image, second_image)
            sorted_images[index + 1] = np.maximum(first_image, second_image)
    return sorted_images[median_index].copy()


def _is_empty(image: ImageArray, downsampled_background: ImageArray) -> bool:
    downsampled_image = downsample(image, MAX_WORKING_PIXELS)[0]
    mask = BackgroundSubtractor(downsampled_background).find_foreground(downsampled_image, timestamp=0)
    return bool(mask.mean() < MAX_EMPTY_FOREGROUND_FRACTION)


def _replace_occluded_regions(background: ImageArray, image: ImageArray) -> None:
    """Copy into `background` the regions of `image` where only `background` shows an object.

    Where the two differ, the one with the object has an edge along the whole outline of the difference.
    """
    downsampled_background = downsample(background, MAX_WORKING_PIXELS)[0]
    downsampled_image = downsample(image, MAX_WORKING_PIXELS)[0]
    subtractor = BackgroundSubtractor(downsampled_background)
    difference_mask = subtractor.find_foreground(downsampled_image, timestamp=0).view(np.uint8)
    label_count, labels = label_components(cv2.dilate(difference_mask, MARGIN_KERNEL))
    outline_mask = difference_mask > cv2.erode(difference_mask, KERNEL_3X3)

    def compute_edge_strengths(candidate_image: ImageArray) -> Array:
        gradients = cv2.morphologyEx(candidate_image, cv2.MORPH_GRADIENT, KERNEL_3X3)
        magnitudes = gradients[outline_mask].max(axis=1)
        return np.bincount(labels[outline_mask], np.sqrt(magnitudes, dtype=float), label_count)

    max_edge_strengths = MAX_EDGE_STRENGTH_RATIO * compute_edge_strengths(downsampled_background)
    is_occluded = compute_edge_strengths(downsampled_image) < max_edge_strengths
    occlusion_mask = is_occluded.take(labels.astype(np.intp))
    if occlusion_mask.any():
        cv2.copyTo(image, cv2.resize(occlusion_mask.view(np.uint8), background.shape[1::-1]), background)
