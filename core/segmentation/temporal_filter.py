"""Temporal smoothing of the network's output."""

import math

import cv2
import numpy as np

from shapescope.core.segmentation.image_ops import KERNEL_3X3, compute_max_difference
from shapescope.core.segmentation.instances import Instances
from shapescope.core.utils.array_types import Array, ImageArray

SMOOTHING_SECONDS = 0.15  # time constant of the logits, where the image does not change
MOTION_LEVEL = 14  # change of a colour channel between frames, at which smoothing stops
MAX_FRAME_GAP_SECONDS = 1.0  # after a longer gap, or a step back, the history is discarded
CERTAIN_CONFIDENCE = 0.95  # at which an instance is shown at once
ENTRY_CONFIDENCE = 0.78  # above which an instance gains credit
EXIT_CONFIDENCE = 0.65  # below which it loses credit
CONFIRMATION_SECONDS = 0.15  # in which an instance gains enough credit to be shown
MAX_CREDIT = 3.0  # in units of the credit that shows an instance


class TemporalFilter:
    """Smooths logits where nothing moves, and shows instances with hysteresis."""

    def __init__(self) -> None:
        self._timestamp = -math.inf
        self._elapsed_seconds = math.inf
        self._image: ImageArray = np.zeros(0)
        self._logits: Array = np.zeros(0)
        self._credits: Array = np.zeros(0)

    def smooth_logits(self, logits: Array, image: ImageArray, timestamp: float) -> Array:
        """Blend the (channels, height, width) `logits` of `image` with those of earlier frames, in place."""
        elapsed_seconds = timestamp - self._timestamp
        is_repeated = elapsed_seconds == 0 and np.array_equal(image, self._image)
        is_consecutive = 0 < elapsed_seconds <= MAX_FRAME_GAP_SECONDS and image.shape == self._image.shape
        if not (is_repeated or is_consecutive):
            elapsed_seconds = math.inf
            self._credits = np.zeros(image.shape[:2], np.float32)
        else:
            differences = compute_max_difference(image, self._image)
            motion = cv2.dilate(cv2.blur(differences, (3, 3)), KERNEL_3X3, iterations=3)
            weights = (1 - motion / np.float32(MOTION_LEVEL)).clip(0) * math.exp(
                -elapsed_seconds / SMOOTHING_SECONDS
            )
            self._logits -= logits
            self._logits *= weights
            logits += self._logits
        self._timestamp = timestamp
        self._elapsed_seconds = elapsed_seconds
        self._image = image
        self._logits = logits
        return logits

    def confirm_instances(self, instances: Instances) -> Instances:
        """Keep the instances of the latest frame that are certain, or have been confident for a while."""
        confidences = instances.confidences
        is_labelled = instances.labels > 0
        credits = np.zeros(len(confidences), np.float32)
        np.maximum.at(credits, instances.labels[is_labelled], self._credits[is_labelled])
        step = min(self._elapsed_seconds / CONFIRMATION_SECONDS, 1)
        was_visible = credits >= 1
        credits += step * (confidences > ENTRY_CONFIDENCE) - step * (confidences < EXIT_CONFIDENCE)
        credits[confidences > CERTAIN_CONFIDENCE] = MAX_CREDIT
        credits[(credits >= 1) & ~was_visible] = MAX_CREDIT
        credits[was_visible & (credits < 1)] = 0
        # An instance that is missing for a frame keeps most of its credit.
        current = cv2.dilate(credits.clip(0, MAX_CREDIT).take(instances.labels), KERNEL_3X3, iterations=2)
        self._credits = np.where(current > 0, current, (self._credits - 2 * step).clip(0) * ~is_labelled)
        return instances.select(credits >= 1)
