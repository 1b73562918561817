"""Numbered objects and hands at the network's resolution, and how touching objects are separated."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import cv2
import numpy as np

from shapescope.core.segmentation.coarse_image import CoarseImage
from shapescope.core.segmentation.image_ops import (
    KERNEL_3X3,
    compute_label_sums,
    label_components,
)
from shapescope.core.segmentation.necks import find_necks
from shapescope.core.utils.array_types import Array, Mask

CONTACT_LOGIT = 0.0  # above it, a pixel separates two objects
MIN_CONTACT_RANGE = 14  # 8-bit levels within 3 × 3 pixels
FLAT_CONTACT_PENALTY = 8.0  # a logit
MIN_CORE_PIXELS = 5  # of an object, without its contact pixels
MIN_CORE_FRACTION = 0.25  # of the mean core in its connected component; a smaller one is a sliver
MAX_GROWTH_STEPS = 60  # pixels from a core to the rest of its object


class InstanceKind(IntEnum):
    """What a label of a label image stands for."""

    BACKGROUND = 0
    OBJECT = 1
    HAND = 2
    FOREARM = 3  # foreground, but no shape


@dataclass(frozen=True, eq=False)
class Instances:
    """A label image, with a kind for each label and the logits that it came from."""

    labels: Array  # (height, width) uint16; 0 is the background
    kinds: Array  # an `InstanceKind` for each label; BACKGROUND also marks a rejected one
    logits: Array  # (height, width) float32: the evidence for the foreground

    @cached_property
    def areas(self) -> Array:
        """The pixel count of each label, with 0 for the background."""
        return compute_label_sums(self.labels, len(self.kinds), self.labels > 0)

    @cached_property
    def confidences(self) -> Array:
        """The mean foreground probability of each label."""
        return self.compute_means(1 / (1 + cv2.exp(-self.logits)))

    def compute_means(self, values: Array) -> Array:
        """Compute the mean of a (height, width) array within each label."""
        return compute_label_sums(self.labels, len(self.kinds), values) / self.areas.clip(1)

    def select(self, is_kept: Array) -> Instances:
        """Without the labels for which `is_kept` is false, and without forearms that lose their hand."""
        kinds = self.kinds * is_kept
        labels = self.labels
        if (is_forearm := kinds == InstanceKind.FOREARM).any():
            is_near_hand = cv2.dilate((kinds == InstanceKind.HAND).view(np.uint8).take(labels), KERNEL_3X3)
            kinds = kinds * (~is_forearm | (self.compute_means(is_near_hand) > 0))
        if np.array_equal(kinds, self.kinds):
            return self
        return Instances(labels * (kinds > 0).take(labels), kinds, self.logits)


def suppress_invisible_contacts(contact_logits: Array, image: CoarseImage) -> None:
    """Lower `contact_logits` in place where `image` has no edge, as within a cross or a star."""
    contact_logits -= np.float32(FLAT_CONTACT_PENALTY) * (image.local_ranges < MIN_CONTACT_RANGE)


def grow_labels(labels: Array, region: Mask, step_count: int) -> Array:
    """Extend uint16 `labels` into the unlabelled pixels of `region`, by up to `step_count` pixels."""
    labels = labels.copy()
    for _ in range(step_count):
        is_unlabelled = region & (labels == 0)
        if not is_unlabelled.any():
            break
        cv2.copyTo(cv2.dilate(labels, KERNEL_3X3), is_unlabelled.view(np.uint8), labels)
    return labels


def split_objects(is_object: Mask, contact_logits: Array) -> tuple[int, Array]:
    """Label the objects, cut apart at their contacts. Returns the label count with 0, and uint16 labels."""
    count, components = label_components(is_object)
    if count == 1:
        return count, components.astype(np.uint16)
    is_contact = is_object & (contact_logits > CONTACT_LOGIT)
    is_contact |= is_object & find_necks(is_object & ~is_contact)
    if not is_contact.any():
        return count, components.astype(np.uint16)
    is_core = is_object & ~is_contact
    core_count, cores = label_components(is_core, connectivity=4)
    core_areas = np.bincount(cores[is_core], minlength=core_count)
    parents = np.zeros(core_count, int)
    parents[cores[is_core]] = components[is_core]
    is_seed = core_areas >= MIN_CORE_PIXELS
    mean_areas = np.bincount(parents, core_areas * is_seed) / np.bincount(parents, is_seed).clip(1)
    is_seed &= core_areas >= MIN_CORE_FRACTION * mean_areas[parents]
    has_seed = np.bincount(parents, is_seed, count) > 0
    labels = grow_labels(
        (cores * is_seed.take(cores)).astype(np.uint16), has_seed.take(components), MAX_GROWTH_STEPS
    )
    is_remaining = is_object & (labels == 0)
    remaining_count, remaining = label_components(is_remaining)
    labels[is_remaining] = remaining[is_remaining] + (core_count - 1)
    return core_count + remaining_count - 1, labels
