"""The `background` mode: the foreground is whatever differs from an image of the empty scene.

The background is first mapped to the frame's exposure. A change of hue, or a large change of brightness,
is foreground. A smaller change of brightness may be a shadow: it is foreground only within sharp edges.
"""

import math
from typing import Any

import cv2
import numpy as np

from shapescope.core.io.images import convert_to_image
from shapescope.core.segmentation.context import SegmentationContext
from shapescope.core.segmentation.exposure import SATURATION_LEVEL, ExposureFit, fit_exposure
from shapescope.core.segmentation.image_ops import KERNEL_3X3, convert_to_rgb, downsample
from shapescope.core.segmentation.mask_refinement import resolve_uncertain_pixels
from shapescope.core.segmentation.result import SegmentationResult
from shapescope.core.utils.array_types import Array, ImageArray, Mask
from shapescope.core.utils.errors import ShapescopeError
from shapescope.core.utils.jit import kernel

ADAPTATION_TIME_CONSTANT_SECONDS = 3.0  # in which the background absorbs most of a slow change
MIN_UPDATE_INTERVAL_SECONDS = 0.25
UPDATE_EXCLUSION_KERNEL = np.ones((7, 7), np.uint8)  # pixels within 3 of a change are not updated
EDGE_TOLERANCE_FRACTION = 0.25  # of the background's local contrast, for camera shake and compression
MIN_EDGE_GRADIENT = 0.12  # step in the relative brightness change between neighbours, at a sharp edge
MAX_SHADOW_ATTENUATION = 0.6  # fraction of the light that a shadow removes
BLACK_LEVEL = 16  # levels added to each channel, so that a relative change from black is finite
MAX_ARTEFACT_AREA_FRACTION = 0.002  # of the image
MAX_CHANGED_SURROUND_FRACTION = 0.15  # of the pixels around a small component that is kept
MAX_CHECKED_COMPONENTS = 100  # per frame; bounds the time that noise takes
# Min area of a component, as a fraction of the largest. The arrival of the largest object changes the
# highlights and shadows all around it.
MIN_RELATIVE_AREA = 0.012

# Classes of change, in increasing order of evidence for an object.
NO_CHANGE = 0
WEAK_CHANGE = 1
BRIGHTNESS_CHANGE = 2
CERTAIN_CHANGE = 3

float32: Any = np.float32  # kernels that stay in 32 bits process twice as many pixels per instruction


class BackgroundMode:
    """Subtract `options.background`, as adapted to the frames since it was set."""

    def __init__(self) -> None:
        self._background: ImageArray | None = None  # from which `_subtractor` was built
        self._subtractor: BackgroundSubtractor | None = None

    def segment(self, context: SegmentationContext) -> SegmentationResult:
        """Segment the whole image and then crop: a held object can fill a region and hide the exposure.

        Raises
        ------
        ShapescopeError
            If `options.background` is None, or its aspect ratio differs from the image's.
        """
        background = context.options.background
        if background is None:
            raise ShapescopeError(
                "The background mode needs the empty scene: give its image (--background), or choose auto."
            )

        def find_mask(downsampled_image: ImageArray) -> Mask:
            subtractor = self._get_subtractor(background, downsampled_image.shape)
            return subtractor.find_foreground(downsampled_image, context.timestamp or 0.0)

        mask = context.segment_downsampled(context.image, find_mask)
        # Against a known background a hole shows that background, however bright it is.
        return SegmentationResult(
            mask[context.window], has_reliable_holes=True, min_relative_area=MIN_RELATIVE_AREA
        )

    def _get_subtractor(self, background: ImageArray, shape: tuple[int, ...]) -> BackgroundSubtractor:
        """Return the cached subtractor, or a new one if `background` or `shape` has changed."""
        if self._subtractor is None or background is not self._background or self._subtractor.shape != shape:
            self._subtractor = BackgroundSubtractor(_resize_background(background, shape))
            self._background = background
        return self._subtractor


def _resize_background(background: ImageArray, shape: tuple[int, ...]) -> ImageArray:
    background = convert_to_rgb(convert_to_image(background))
    height, width = background.shape[:2]
    row_count, column_count = shape[:2]
    if abs(height / width * column_count - row_count) > 2:
        raise ShapescopeError(
            f"The empty scene, of {width} × {height} pixels, has other proportions than the image: "
            "take both with the same camera."
        )
    background = downsample(background, 3 * row_count * column_count)[0]
    return cv2.resize(background, (column_count, row_count), interpolation=cv2.INTER_AREA)


class BackgroundSubtractor:
    """A background model that compensates for exposure, ignores shadows and adapts to slow changes.

    Parameters
    ----------
    background : ndarray of uint8, shape (height, width, 3)
        The downsampled RGB image of the empty scene.
    """

    def __init__(self, background: ImageArray) -> None:
        self.shape = background.shape
        self._background = background.astype(np.float32)
        grey_image = cv2.cvtColor(background, cv2.COLOR_RGB2GRAY)
        local_contrast = cv2.morphologyEx(grey_image, cv2.MORPH_GRADIENT, KERNEL_3X3).astype(np.float32)
        self._edge_tolerances = EDGE_TOLERANCE_FRACTION * local_contrast
        self._previous_mask = np.zeros(grey_image.shape, bool)
        self._update_timestamp = math.nan

    def find_foreground(self, image: ImageArray, timestamp: float) -> Mask:
        """Find the pixels that show an object, and adapt the background to the others.

        Parameters
        ----------
        image : ndarray of uint8, shape (height, width, 3)
        timestamp : float
            In seconds. The background adapts only while it increases.

        Returns
        -------
        mask : ndarray of bool, shape (height, width)
        """
        exposure = fit_exposure(image, self._background, self._previous_mask)
        change_classes, brightness_changes, guide_image = _compare_with_background(
            image, self._background, self._edge_tolerances, exposure.gains, exposure.offsets, exposure.noise
        )
        gradients = cv2.subtract(brightness_changes, cv2.erode(brightness_changes, KERNEL_3X3))
        is_sharp_edge = (change_classes == BRIGHTNESS_CHANGE) & (gradients > 255 * MIN_EDGE_GRADIENT)
        certain_mask = _count_neighbours((change_classes == CERTAIN_CHANGE) | is_sharp_edge) >= 5
        # A few pixels that happen to match the background are not a hole: only a patch of them is certain.
        changed_mask = _count_neighbours(change_classes >= WEAK_CHANGE) >= 4
        possible_mask = cv2.dilate(changed_mask.view(np.uint8), KERNEL_3X3).view(bool)
        mask = resolve_uncertain_pixels(certain_mask, possible_mask, guide_image)
        _remove_lighting_artefacts(mask, change_classes)
        self._previous_mask = mask
        self._update_background(image, possible_mask, exposure, timestamp)
        return mask

    def _update_background(
        self, image: ImageArray, possible_mask: Mask, exposure: ExposureFit, timestamp: float
    ) -> None:
        if math.isnan(self._update_timestamp) or timestamp < self._update_timestamp:
            self._update_timestamp = timestamp
        elif (elapsed_seconds := timestamp - self._update_timestamp) >= MIN_UPDATE_INTERVAL_SECONDS:
            self._update_timestamp = timestamp
            # Shadows are excluded too, or the lit surface would be foreground once they had gone.
            update_mask = cv2.dilate(possible_mask.view(np.uint8), UPDATE_EXCLUSION_KERNEL) == 0
            learning_rate = min(elapsed_seconds, 1) / ADAPTATION_TIME_CONSTANT_SECONDS
            _blend_background(
                self._background, image, update_mask, exposure.gains, exposure.offsets, learning_rate
            )


def _remove_lighting_artefacts(mask: Mask, change_classes: Array) -> None:
    """Erase from `mask` small components amid changed light: the darkest parts of shadows, or reflections."""
    mask_levels = mask.view(np.uint8)
    contours = cv2.findContours(mask_levels, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    for contour in contours[:MAX_CHECKED_COMPONENTS]:
        if cv2.contourArea(contour) < MAX_ARTEFACT_AREA_FRACTION * mask.size:
            x, y, width, height = cv2.boundingRect(contour)
            window = np.s_[max(y - 5, 0) : y + height + 5, max(x - 5, 0) : x + width + 5]
            surround_classes = change_classes[window][cv2.dilate(mask_levels[window], KERNEL_3X3) == 0]
            if np.count_nonzero(surround_classes) > MAX_CHANGED_SURROUND_FRACTION * len(surround_classes):
                cv2.floodFill(mask_levels, None, contour[0, 0].tolist(), [0], flags=8)


def _count_neighbours(mask: Mask) -> Array:
    """Count the set pixels in each 3 × 3 neighbourhood, including its centre."""
    return cv2.boxFilter(mask.view(np.uint8), -1, (3, 3), normalize=False)


@kernel
def _compare_with_background(
    image: ImageArray, background: Array, edge_tolerances: Array, gains: Array, offsets: Array, noise: float
) -> tuple[Array, Array, ImageArray]:
    """Compare `image` with `background` at the exposure of `gains` and `offsets`.

    Returns
    -------
    change_classes : ndarray of uint8, shape (height, width)
    brightness_changes : ndarray of uint8, shape (height, width)
        The magnitude of the relative change, where 255 is 100%.
    guide_image : ndarray of uint8, shape (height, width, 3)
        The relative change of each channel, where 128 is none.
    """
    height, width = edge_tolerances.shape
    change_classes = np.empty((height, width), np.uint8)
    brightness_changes = np.empty((height, width), np.uint8)
    guide_rows = np.empty((height, 3 * width), np.uint8)
    row_buffers = np.empty((4, 3 * width), np.float32)
    row_gains = row_buffers[0]
    row_offsets = row_buffers[1]
    expected_levels = row_buffers[2]
    differences = row_buffers[3]
    for index in range(3 * width):
        row_gains[index] = gains[index % 3]
        row_offsets[index] = offsets[index % 3]
    for y in range(height):
        _compute_row_differences(
            image[y].ravel(),
            background[y].ravel(),
            row_gains,
            row_offsets,
            expected_levels,
            differences,
            guide_rows[y],
        )
        _classify_row_changes(
            expected_levels,
            differences,
            edge_tolerances[y],
            float32(noise),
            change_classes[y],
            brightness_changes[y],
        )
    return change_classes, brightness_changes, guide_rows.reshape(height, width, 3)


@kernel
def _compute_row_differences(
    levels: Array,
    background_levels: Array,
    gains: Array,
    offsets: Array,
    expected_levels: Array,
    differences: Array,
    guide_row: Array,
) -> None:
    """Fill `expected_levels` (with `BLACK_LEVEL` added), `differences` and `guide_row` for one row.

    All arrays have shape (3 * width,), with interleaved channels.
    """
    for index in range(len(levels)):
        background_level = background_levels[index]
        expected_level = min(max(gains[index] * background_level + offsets[index], float32(0)), float32(255))
        max_difference = float32(0) if background_level >= float32(SATURATION_LEVEL) else float32(255)
        difference = min(float32(levels[index]) - expected_level, max_difference)
        expected_level += float32(BLACK_LEVEL)
        expected_levels[index] = expected_level
        differences[index] = difference
        guide_level = float32(128) + float32(127) * difference / expected_level
        guide_row[index] = np.int32(min(max(guide_level, float32(0)), float32(255)))


@kernel
def _classify_row_changes(
    expected_levels: Array,
    differences: Array,
    edge_tolerances: Array,
    noise: float,
    change_classes: Array,
    brightness_changes: Array,
) -> None:
    """Fill `change_classes` and `brightness_changes` for one row.

    A difference has a brightness component, along the expected colour, and an orthogonal hue component.
    """
    for x in range(len(change_classes)):
        red = expected_levels[3 * x]
        green = expected_levels[3 * x + 1]
        blue = expected_levels[3 * x + 2]
        red_change = differences[3 * x]
        green_change = differences[3 * x + 1]
        blue_change = differences[3 * x + 2]
        squared_norm = red * red + green * green + blue * blue
        squared_change = red_change * red_change + green_change * green_change + blue_change * blue_change
        brightness_change = abs(red_change * red + green_change * green + blue_change * blue) / squared_norm
        squared_hue_change = squared_change - brightness_change * brightness_change * squared_norm

        # The thresholds, in levels, increase with the brightness, the noise and the background's own edges.
        base_threshold = float32(0.04) * np.sqrt(squared_norm)
        weak_threshold = base_threshold + float32(6) + float32(2) * noise + edge_tolerances[x]
        hue_threshold = base_threshold + float32(8) + float32(1.5) * noise + float32(0.5) * edge_tolerances[x]
        is_weak = squared_change > weak_threshold**2
        is_strong = squared_change > float32(2.25) * weak_threshold**2
        exceeds_shadow = is_strong & (brightness_change > float32(MAX_SHADOW_ATTENUATION))
        if (squared_hue_change > hue_threshold**2) | exceeds_shadow:
            change_class = CERTAIN_CHANGE
        elif is_strong:
            change_class = BRIGHTNESS_CHANGE
        elif is_weak:
            change_class = WEAK_CHANGE
        else:
            change_class = NO_CHANGE
        change_classes[x] = change_class
        brightness_changes[x] = np.int32(min(brightness_change, float32(1)) * float32(255))


@kernel
def _blend_background(
    background: Array,
    image: ImageArray,
    update_mask: Mask,
    gains: Array,
    offsets: Array,
    learning_rate: float,
) -> None:
    """Move `background` towards `image` within `update_mask`, at the background's original exposure."""
    for y in range(update_mask.shape[0]):
        for x in range(update_mask.shape[1]):
            for channel in range(3):
                if update_mask[y, x] and image[y, x, channel] < SATURATION_LEVEL:
                    level = (image[y, x, channel] - offsets[channel]) / gains[channel]
                    background[y, x, channel] += learning_rate * (level - background[y, x, channel])
