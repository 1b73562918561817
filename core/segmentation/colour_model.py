"""Sharpening the network's logits with the colours that its objects and hands have in this very image."""

import cv2
import numpy as np

from shapescope.core.segmentation.chromaticity import compute_colour_bins, compute_histogram
from shapescope.core.segmentation.coarse_image import CoarseImage
from shapescope.core.segmentation.image_ops import compute_label_sums, label_components
from shapescope.core.segmentation.network import Channel
from shapescope.core.utils.array_types import Array, ImageArray

PRIOR_COUNT = 0.02  # sampled pixels in each bin
MAX_COLOUR_LOGIT = 4.0
COLOUR_BIAS = 1.0  # a logit, since what the network misses counts against its own colour
MIN_SKIN_FRACTION = 0.004  # of the image; with less, the colours of a hand are not known
MAX_FLAT_RANGE = 8  # 8-bit levels within 3 × 3 pixels
MIN_ZONE_LOGIT = 1.0
# The weights of the colour evidence against the network's logits.
OBJECT_GAIN = 0.5
SKIN_GAIN = 1.2


def _compute_colour_evidence(logits: Array, image: ImageArray) -> Array:
    """Compute the log-odds that a pixel of each pixel's colour lies where `logits` is positive."""
    bins = compute_colour_bins(image)
    sampled = np.s_[::2, ::2]
    weights = (logits[sampled] + 0.5) / 3
    positive = compute_histogram(bins[sampled], weights.clip(0, 1)) + PRIOR_COUNT
    negative = compute_histogram(bins[sampled], (-weights).clip(0, 1)) + PRIOR_COUNT
    table = np.log(positive / negative).clip(-MAX_COLOUR_LOGIT, MAX_COLOUR_LOGIT)
    return cv2.blur(table.take(bins), (3, 3)) + COLOUR_BIAS


def add_object_colour_evidence(logits: Array, image: ImageArray) -> None:
    """Correct the objects in the (len(Channel), height, width) `logits` of the RGB `image`, in place."""
    logits[Channel.OBJECT] += OBJECT_GAIN * _compute_colour_evidence(logits[Channel.OBJECT], image)


def add_skin_colour_evidence(logits: Array, image: ImageArray) -> None:
    """Correct the hands in the (len(Channel), height, width) `logits` of the RGB `image`, in place."""
    skin_logits = logits[Channel.SKIN]
    if np.count_nonzero(skin_logits > 0) >= MIN_SKIN_FRACTION * skin_logits.size:
        evidence = SKIN_GAIN * _compute_colour_evidence(skin_logits, image)
        skin_logits += evidence
        logits[Channel.OBJECT] -= evidence.clip(0)


def fill_flat_zones(logits: Array, image: CoarseImage) -> None:
    """Make each connected zone of one colour an object throughout, if it is one on average."""
    object_logits = logits[Channel.OBJECT]
    is_flat = image.local_ranges < MAX_FLAT_RANGE
    count, zones = label_components(is_flat, connectivity=4)
    areas = compute_label_sums(zones, count, is_flat)
    means = compute_label_sums(zones, count, object_logits) / areas.clip(1)
    floors = np.where(means > MIN_ZONE_LOGIT, means, -np.inf).astype(np.float32)
    np.maximum(object_logits, floors.take(zones), out=object_logits)
