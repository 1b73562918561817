"""`auto`: a network decides what is an object or a hand, and the pixels of the source place the edges."""

from typing import NamedTuple

import cv2
import numpy as np

from shapescope.core.segmentation.coarse_image import CoarseImage
from shapescope.core.segmentation.colour_model import (
    add_object_colour_evidence,
    add_skin_colour_evidence,
    fill_flat_zones,
)
from shapescope.core.segmentation.context import SegmentationContext
from shapescope.core.segmentation.edge_refinement import MAX_NETWORK_LOGIT, refine_edges
from shapescope.core.segmentation.fine_details import add_details
from shapescope.core.segmentation.hand_selection import (
    correct_skin_logits,
    find_hand_instances,
    select_sole_object,
)
from shapescope.core.segmentation.image_ops import KERNEL_3X3, convert_to_rgb
from shapescope.core.segmentation.instances import InstanceKind, Instances, suppress_invisible_contacts
from shapescope.core.segmentation.multiscale import compute_multiscale_logits, compute_tiled_logits
from shapescope.core.segmentation.network import VIDEO_PIXELS, Channel, compute_logits, resize_for_network
from shapescope.core.segmentation.options import Segmentation
from shapescope.core.segmentation.plain_background import correct_logits
from shapescope.core.segmentation.result import SegmentationResult
from shapescope.core.segmentation.seams import merge_false_seams
from shapescope.core.segmentation.subjects import find_instances
from shapescope.core.segmentation.temporal_filter import TemporalFilter
from shapescope.core.utils.array_types import Array, ImageArray, get_border_pixels

MIN_STILL_CONFIDENCE = 0.7  # mean foreground probability of an instance
MAX_STATIC_DIFFERENCE = 12  # 8-bit levels, by which any coarse pixel may differ from the key frame
MAX_KEY_FRAME_AGE_SECONDS = 0.12  # after which the network runs again, even on a static scene
MIN_CROWD_COUNT = 12  # objects
CROWD_OBJECT_PIXELS = 300  # the area in network pixels at which touching objects are told apart
MIN_CROWD_OBJECT_AREA = 50  # source pixels; the network gains nothing on a smaller object
MAX_RESOLVED_FRACTION = 0.5  # of the image, above which one object may be an unresolved crowd
MIN_CROWD_ZOOM = 2  # the growth of the input area that repays a further pass
CROWD_MARGIN = 6  # network pixels around the objects of the first pass


class _Inference(NamedTuple):
    """The network's output for one image, after the corrections from its pixels."""

    logits: Array  # (len(Channel), rows, columns) float32
    coarse_image: ImageArray  # (rows, columns, 3) uint8
    is_table_top: bool  # as `correct_logits` returns it


class AutoMode:
    """Network-based instance segmentation. It keeps a key frame and a temporal filter between frames."""

    def __init__(self) -> None:
        self._temporal_filter = TemporalFilter()
        self._key_inference: _Inference | None = None
        self._key_timestamp = 0.0

    def segment(self, context: SegmentationContext) -> SegmentationResult:
        """Segment the image of `context`."""
        image = convert_to_rgb(context.cropped_image)
        coarse_image = resize_for_network(image, VIDEO_PIXELS)
        if cv2.meanStdDev(coarse_image)[1].max() == 0:  # such as a camera behind its shutter
            return SegmentationResult(np.zeros(image.shape[:2], bool))
        if context.timestamp is None:
            return (_segment_still_hands if context.only_hands else _segment_still)(image, context.options)
        inference = self._infer_frame(coarse_image, context.timestamp, only_hands=context.only_hands)
        logits = self._temporal_filter.smooth_logits(inference.logits.copy(), coarse_image, context.timestamp)
        instances = find_hand_instances(logits) if context.only_hands else find_instances(logits)
        instances = self._temporal_filter.confirm_instances(instances)
        smoothed = _Inference(logits, coarse_image, inference.is_table_top)
        return _upsample_instances(instances, smoothed, image, context.options)

    def _infer_frame(self, coarse_image: ImageArray, timestamp: float, *, only_hands: bool) -> _Inference:
        """Run the network, unless the frame differs from a recent key frame by no more than noise."""
        key = self._key_inference
        if (
            key is None
            or not 0 <= timestamp - self._key_timestamp < MAX_KEY_FRAME_AGE_SECONDS
            or key.coarse_image.shape != coarse_image.shape
            or cv2.norm(key.coarse_image, coarse_image, cv2.NORM_INF) > MAX_STATIC_DIFFERENCE
        ):
            correct_inference = _correct_hand_inference if only_hands else _correct_inference
            key = correct_inference(compute_logits(coarse_image), coarse_image)
            self._key_inference = key
            self._key_timestamp = timestamp
        return key


def _correct_inference(logits: Array, coarse_image: ImageArray) -> _Inference:
    add_skin_colour_evidence(logits, coarse_image)
    image = CoarseImage(coarse_image)
    suppress_invisible_contacts(logits[Channel.CONTACT], image)
    is_table_top = correct_logits(logits, image)
    if not is_table_top:
        fill_flat_zones(logits, image)
    return _Inference(logits, coarse_image, is_table_top)


def _correct_hand_inference(logits: Array, coarse_image: ImageArray) -> _Inference:
    correct_skin_logits(logits, coarse_image)
    return _Inference(logits, coarse_image, is_table_top=False)


def _segment_still_hands(image: ImageArray, options: Segmentation) -> SegmentationResult:
    """Segment the hands or, if there is none, a sole object: the network takes some hands for objects."""
    logits, coarse_image = compute_multiscale_logits(image)
    inference = _correct_hand_inference(logits.copy(), coarse_image)
    hands = find_hand_instances(inference.logits)
    hands = hands.select(hands.confidences > MIN_STILL_CONFIDENCE)
    if hands.labels.any():
        return _upsample_instances(hands, inference, image, options)
    objects = _segment_still_logits(logits, coarse_image, image, options)
    assert objects.instance_labels is not None
    mask = select_sole_object(objects.instance_labels)
    return SegmentationResult(mask, objects.instance_labels * mask, objects.instance_kinds)


def _segment_still(image: ImageArray, options: Segmentation) -> SegmentationResult:
    logits, coarse_image = compute_multiscale_logits(image)
    result = _segment_still_logits(logits, coarse_image, image, options)
    pixel_count = _choose_crowd_resolution(result, image)
    if pixel_count < MIN_CROWD_ZOOM * logits[0].size:
        return result
    logits, coarse_image = compute_tiled_logits(image, pixel_count)
    # A tile lacks the context to tell the surroundings from objects, so it only refines those found.
    is_found = cv2.resize(result.mask * np.uint8(255), coarse_image.shape[1::-1])
    logits[:, cv2.dilate(is_found, KERNEL_3X3, iterations=CROWD_MARGIN) == 0] = -MAX_NETWORK_LOGIT
    return _segment_still_logits(logits, coarse_image, image, options)


def _segment_still_logits(
    logits: Array, coarse_image: ImageArray, image: ImageArray, options: Segmentation
) -> SegmentationResult:
    add_object_colour_evidence(logits, coarse_image)  # in a video it would make doubtful regions flicker
    inference = _correct_inference(logits, coarse_image)
    instances = find_instances(logits)
    instances = instances.select(instances.confidences > MIN_STILL_CONFIDENCE)
    return _upsample_instances(instances, inference, image, options)


def _upsample_instances(
    instances: Instances, inference: _Inference, image: ImageArray, options: Segmentation
) -> SegmentationResult:
    if options.without_people:
        instances = instances.select(instances.kinds == InstanceKind.OBJECT)
    labels = refine_edges(instances.labels, instances.logits, inference.coarse_image, image)
    kinds = instances.kinds
    is_skin = inference.logits[Channel.SKIN] > 0
    if inference.is_table_top:
        merge_false_seams(labels, instances.labels, kinds, image)
        detail_count = add_details(
            labels, len(kinds), instances.labels, is_skin, inference.coarse_image, image
        )
        kinds = np.append(kinds, np.full(detail_count, InstanceKind.OBJECT))
    return SegmentationResult(labels > 0, labels, kinds, coarse_skin_mask=is_skin)


def _choose_crowd_resolution(result: SegmentationResult, image: ImageArray) -> float:
    """Return the network's input area, in pixels, that resolves a crowd of small objects, or else 0."""
    assert result.instance_labels is not None
    areas = np.bincount(result.instance_labels[result.mask])
    if areas.max(initial=0) > MAX_RESOLVED_FRACTION * result.mask.size:
        # A dense crowd blurs into one object at the network's resolution, so the source's pixels decide.
        areas = _measure_otsu_components(image)
    areas = areas[areas >= MIN_CROWD_OBJECT_AREA]
    if len(areas) < MIN_CROWD_COUNT:
        return 0
    # Weighted by area, so that many tiny components do not lower it.
    typical_area = np.quantile(areas, 0.5, weights=areas, method="inverted_cdf")
    return min(CROWD_OBJECT_PIXELS / float(typical_area), 2) * result.mask.size


def _measure_otsu_components(image: ImageArray) -> Array:
    """Return the areas of the components that Otsu's threshold separates from the border's tone."""
    _, binary = cv2.threshold(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), 0, 1, cv2.THRESH_OTSU)
    is_foreground = binary != round(get_border_pixels(binary).mean())
    return cv2.connectedComponentsWithStats(is_foreground.view(np.uint8))[2][1:, cv2.CC_STAT_AREA]
