"""The `colour` mode: the foreground is whatever has the picked colours, or whatever does not."""

import math

import cv2
import numpy as np

from shapescope.core.segmentation.context import SegmentationContext
from shapescope.core.segmentation.image_ops import convert_to_rgb
from shapescope.core.segmentation.mask_refinement import resolve_uncertain_pixels
from shapescope.core.segmentation.options import Colour, Segmentation
from shapescope.core.segmentation.result import SegmentationResult
from shapescope.core.utils.array_types import Array, ImageArray, Mask, Points, get_border_pixels
from shapescope.core.utils.jit import kernel

BLACK_LEVEL = 16  # levels added to each channel; keeps the ratios of dark, noisy pixels near grey
LOG_LEVELS = np.log(np.arange(256, dtype=np.float32) + BLACK_LEVEL)
# From log RGB to features: two ratios that are invariant to illumination, and a little of the brightness.
FEATURE_MATRIX = np.array(((1, -1, 0), (0, 1, -1), (0.1, 0.1, 0.1)), np.float32)
MAX_PICKED_COLOURS = 6  # from one click or drag
# Distances between features.
MAX_CLUSTER_DISTANCE = 0.06  # between picked colours that count as one
MIN_DISTANCE_THRESHOLD = 0.05  # at a tolerance of 0
MAX_DISTANCE_THRESHOLD = 0.8  # at a tolerance of 1
UNCERTAINTY_FACTOR = 1.3  # within this factor of the threshold, the nearest edge decides
# A pure colour, such as that of the name "red", is far from every photographed one, so it stands for its hue.
MIN_PURE_LEVEL = 128  # of its brightest channel, while its darkest is 0
MIN_HUE_DISTANCE = 0.1  # a lower threshold selects only the pure colour itself
DISTANCE_PER_HUE_DEGREE = 1 / 120
MIN_VIVID_SATURATION = 0.7  # below it, the distance grows with the shortfall


class ColourMode:
    """Select pixels by their distance from `options.colours`."""

    def segment(self, context: SegmentationContext) -> SegmentationResult:
        """Segment the cropped image. If no colour is picked, the backdrop has its border's median colour."""
        mask = context.segment_downsampled(
            context.cropped_image, lambda image: _find_foreground(image, context.options)
        )
        return SegmentationResult(mask)


def _find_foreground(image: ImageArray, options: Segmentation) -> Mask:
    colours = options.colours or [np.median(get_border_pixels(image), axis=0)]
    blurred_image = cv2.blur(image, (3, 3))
    log_image = cv2.LUT(blurred_image, LOG_LEVELS)
    pixel_features = cv2.transform(log_image, FEATURE_MATRIX).reshape(-1, 3)
    colour_features = _compute_features(np.array(colours))
    distances = _compute_min_squared_distances(pixel_features, colour_features).reshape(image.shape[:2])
    if pure_colours := [
        colour for colour in options.colours if min(colour) == 0 and max(colour) >= MIN_PURE_LEVEL
    ]:
        distances = np.minimum(distances, _compute_squared_hue_distances(blurred_image, pure_colours))
    threshold_range = MAX_DISTANCE_THRESHOLD / MIN_DISTANCE_THRESHOLD
    threshold = MIN_DISTANCE_THRESHOLD * threshold_range**options.tolerance
    lower_bound = (threshold / UNCERTAINTY_FACTOR) ** 2
    upper_bound = (threshold * UNCERTAINTY_FACTOR) ** 2
    if options.backdrop or not options.colours:
        return resolve_uncertain_pixels(distances > upper_bound, distances > lower_bound, image)
    return resolve_uncertain_pixels(distances < lower_bound, distances < upper_bound, image)


def pick_colours(image: ImageArray, points: Points) -> tuple[Colour, ...]:
    """Cluster the colours under a click or a drag.

    Parameters
    ----------
    image : ndarray, shape (height, width) or (height, width, 3)
    points : ndarray, shape (point_count, 2)
        x, y in pixels.

    Returns
    -------
    colours : tuple of (red, green, blue)
        At most `MAX_PICKED_COLOURS`, the most frequent first.
    """
    rgb_image = convert_to_rgb(image)
    max_position = np.subtract(image.shape[1::-1], 1)
    stride = len(points) // 200 + 1
    positions = np.clip(points.round().astype(int), 0, max_position)[::stride].tolist()
    patches = [rgb_image[max(y - 2, 0) : y + 3, max(x - 2, 0) : x + 3] for x, y in positions]
    remaining_samples = np.array([np.median(patch, axis=(0, 1)) for patch in patches])
    colours: list[Colour] = []
    while len(remaining_samples) and len(colours) < MAX_PICKED_COLOURS:
        features = _compute_features(remaining_samples)
        is_similar = np.linalg.norm(features[:, None] - features, axis=2) < MAX_CLUSTER_DISTANCE
        is_in_cluster = is_similar[is_similar.sum(axis=1).argmax()]
        red, green, blue = remaining_samples[is_in_cluster].mean(axis=0).round().astype(int).tolist()
        colours.append((red, green, blue))
        remaining_samples = remaining_samples[~is_in_cluster]
    return tuple(colours)


def _compute_features(colours: Array) -> Array:
    """Map RGB `colours` of shape (colour_count, 3) to float32 features of the same shape."""
    return LOG_LEVELS[colours.astype(int)] @ FEATURE_MATRIX.T


def _compute_squared_hue_distances(image: ImageArray, colours: list[Colour]) -> Array:
    """Return the squared distance from each pixel to the vivid shades of the nearest hue of `colours`."""
    hues, saturations, values = cv2.split(cv2.cvtColor(image.astype(np.float32), cv2.COLOR_RGB2HSV))
    colour_hues = cv2.cvtColor(np.array([colours], np.float32), cv2.COLOR_RGB2HSV)[0, :, 0]
    hue_differences = np.minimum.reduce([180 - np.abs(np.abs(hues - hue) - 180) for hue in colour_hues])
    shortfalls = np.maximum(MIN_VIVID_SATURATION - saturations * values / (values + BLACK_LEVEL), 0)
    squared_distances = (DISTANCE_PER_HUE_DEGREE * hue_differences) ** 2 + shortfalls**2
    return np.maximum(squared_distances, MIN_HUE_DISTANCE**2)


@kernel
def _compute_min_squared_distances(pixel_features: Array, colour_features: Array) -> Array:
    """Return the squared distance from each row of `pixel_features` to the nearest of `colour_features`."""
    squared_distances = np.full(len(pixel_features), np.float32(99))
    flat_features = pixel_features.ravel()
    for colour_index in range(len(colour_features)):
        red_green = colour_features[colour_index, 0]
        green_blue = colour_features[colour_index, 1]
        brightness = colour_features[colour_index, 2]
        # Only its brightness distinguishes a grey.
        brightness_weight = np.float32(1 + 2 * max(1 - 4 * math.hypot(red_green, green_blue), 0))
        for index in range(len(squared_distances)):
            red_green_difference = flat_features[3 * index] - red_green
            green_blue_difference = flat_features[3 * index + 1] - green_blue
            brightness_difference = flat_features[3 * index + 2] - brightness
            squared_distance = (
                red_green_difference * red_green_difference
                + green_blue_difference * green_blue_difference
                + brightness_weight * brightness_difference * brightness_difference
            )
            squared_distances[index] = min(squared_distances[index], squared_distance)
    return squared_distances
