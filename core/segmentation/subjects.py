"""Selection of foreground objects and free hands from the network's logits."""

from dataclasses import replace

import cv2
import numpy as np

from shapescope.core.segmentation.edge_refinement import MAX_NETWORK_LOGIT
from shapescope.core.segmentation.image_ops import (
    KERNEL_3X3,
    dilate_mask,
    label_components,
)
from shapescope.core.segmentation.instances import InstanceKind, Instances, split_objects
from shapescope.core.segmentation.network import Channel
from shapescope.core.segmentation.wrist import add_hands
from shapescope.core.utils.array_types import Array, Mask

NEIGHBOUR_RADIUS = 3  # pixels, within which two regions touch
# Confidences are mean foreground probabilities.
MIN_FRAGMENT_CONFIDENCE = 0.92  # of an object that is a mere fragment beside the largest
FRAGMENT_FRACTION = 0.05  # of the largest object or arm
MIN_UNHELD_CONFIDENCE = 0.85  # of an object that nobody holds, while a person is in view
MIN_WORN_CONFIDENCE = 0.93  # of one that also borders on the person
MIN_PERSON_FRACTION = 0.02  # of the image, for a person to be in view
MIN_HELD_CONFIDENCE = 0.78  # of an object, for the hand that holds it to be left out
MIN_HELD_FRACTION = 0.002  # of the image, for the same
MIN_CONTACT_FRACTION = 0.1  # of the boundary of a hand, or of an object, along which they touch
MIN_NECK_DISTANCE = 0.3  # of a neck below its head's centroid, over the square root of the head's area
HOLDING_LOGIT = 0.3  # above it, a hand holds something that it need not touch: a sheet with drawings


def _dilate(mask: Mask) -> Mask:
    return dilate_mask(mask, NEIGHBOUR_RADIUS)


def _compute_boundary_means(labels: Array, count: int, values: Array) -> Array:
    """Compute the mean of `values` along the outer boundary of each of `count` labels."""
    mask = (labels > 0).view(np.uint8)
    is_boundary = mask > cv2.erode(mask, KERNEL_3X3)
    boundary_labels = labels[is_boundary]
    lengths = np.bincount(boundary_labels, minlength=count)
    return np.bincount(boundary_labels, values[is_boundary], count) / lengths.clip(1)


def _find_objects(logits: Array, is_skin: Mask) -> Instances:
    object_logits = logits[Channel.OBJECT]
    is_object = (object_logits > 0) & (object_logits > logits[Channel.PERSON]) & ~is_skin
    count, labels = split_objects(is_object, logits[Channel.CONTACT])
    objects = Instances(labels, np.minimum(np.arange(count), InstanceKind.OBJECT), object_logits)
    if count == 1:
        return objects
    confidences = objects.confidences
    areas = objects.areas
    is_fragment = areas < FRAGMENT_FRACTION * max(areas.max(), np.count_nonzero(is_skin))
    is_kept = ~is_fragment | (confidences > MIN_FRAGMENT_CONFIDENCE)
    is_person = (logits[Channel.PERSON] > 0) & ~is_object
    if np.count_nonzero(is_person) > MIN_PERSON_FRACTION * is_person.size:
        is_held = _compute_boundary_means(labels, count, _dilate(is_skin)) > MIN_CONTACT_FRACTION
        is_near_person = _dilate(is_person)
        worn_fractions = _compute_boundary_means(labels, count, is_near_person)
        is_worn = worn_fractions > MIN_CONTACT_FRACTION
        rows = np.indices(labels.shape, np.float32)[0]
        contact_rows = _compute_boundary_means(labels, count, rows * is_near_person) / worn_fractions.clip(
            1e-6
        )
        is_head = is_worn & (contact_rows - objects.compute_means(rows) > MIN_NECK_DISTANCE * np.sqrt(areas))
        is_kept &= ~is_head
        is_kept &= is_held | (confidences > np.where(is_worn, MIN_WORN_CONFIDENCE, MIN_UNHELD_CONFIDENCE))
    return objects.select(is_kept)


def _remove_holding_hands(is_skin: Mask, objects: Instances, holding_logits: Array) -> Mask:
    is_object = objects.select(objects.confidences > MIN_HELD_CONFIDENCE).labels > 0
    if np.count_nonzero(is_object) < MIN_HELD_FRACTION * is_object.size:
        return is_skin
    count, arms = label_components(is_skin)
    is_holding = _compute_boundary_means(arms, count, _dilate(is_object)) > MIN_CONTACT_FRACTION
    is_holding |= _compute_boundary_means(arms, count, holding_logits) > HOLDING_LOGIT
    return is_skin & ~is_holding.take(arms)


def find_instances(logits: Array) -> Instances:
    """Label the objects, the free hands and their forearms, from (len(Channel), height, width) `logits`."""
    skin_logits = logits[Channel.SKIN]
    is_skin = (
        (skin_logits > 0) & (skin_logits > logits[Channel.PERSON]) & (skin_logits > logits[Channel.OBJECT])
    )
    objects = _find_objects(logits, is_skin)
    if is_skin.any():
        is_skin = _remove_holding_hands(is_skin, objects, logits[Channel.HOLDING])
    if not is_skin.any():
        return objects
    foreground_logits = np.maximum(
        objects.logits, np.where(_dilate(is_skin), skin_logits, -MAX_NETWORK_LOGIT)
    )
    return add_hands(replace(objects, logits=foreground_logits), is_skin, logits[Channel.FOREARM])
