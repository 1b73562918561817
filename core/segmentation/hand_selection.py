"""Selection of hands and nothing else, for a model with the setting `only_hands`."""

import cv2
import numpy as np

from shapescope.core.segmentation.colour_model import add_skin_colour_evidence
from shapescope.core.segmentation.context import SegmentationContext
from shapescope.core.segmentation.image_ops import (
    compute_label_sums,
    convert_to_rgb,
    dilate_mask,
    label_components,
    select_components,
)
from shapescope.core.segmentation.instances import Instances
from shapescope.core.segmentation.network import VIDEO_PIXELS, Channel, compute_logits, resize_for_network
from shapescope.core.segmentation.options import Mode
from shapescope.core.segmentation.wrist import label_hands
from shapescope.core.utils.array_types import Array, ImageArray, Mask

POSSIBLE_SKIN_LOGIT = -1.0
MIN_CLOSE_UP_FRACTION = 0.05  # of the image, in pixels that may be skin
MIN_CLOSE_UP_LOGIT = 2.0  # the mean to which the skin logits of a close-up are raised
NEUTRAL_LOGIT = -0.5  # at which a pixel's colour counts neither for skin nor against it
ATTACHED_PENALTY = 1.2  # a logit, which only the colour of the hand outweighs
MIN_SKIN_SHARE = 0.85  # of a component that is all hand; from any other, only the part near skin stays
SKIN_MARGIN = 1  # network pixels, for the same
MIN_HAND_SHARE = 0.2  # of all skin, in a component that is not a mere fragment of a hand
MIN_SOLE_FRACTION = 0.02  # of the image, for an object to be its only subject
MIN_SOLE_SHARE = 0.75  # of the foreground, for the same


def correct_skin_logits(logits: Array, image: ImageArray) -> None:
    """Correct the hands in the (len(Channel), height, width) `logits` of the RGB `image`, in place.

    The network is uncertain of a hand that fills the view. The colour model would erode such a hand, so its
    logits are raised first. It also takes some fingers, such as a glove's, for objects, so an object that is
    attached to a hand joins it if their colours match.
    """
    skin_logits = logits[Channel.SKIN]
    positive_logits = skin_logits[skin_logits > 0]
    possible_area = np.count_nonzero(skin_logits > POSSIBLE_SKIN_LOGIT)
    if positive_logits.size and possible_area > MIN_CLOSE_UP_FRACTION * skin_logits.size:
        skin_logits += max(MIN_CLOSE_UP_LOGIT - positive_logits.mean(), 0)
    is_attached = _find_attached_objects(logits, skin_logits > 0)
    skin_logits[is_attached] = NEUTRAL_LOGIT
    add_skin_colour_evidence(logits, image)
    skin_logits[is_attached] -= ATTACHED_PENALTY


def find_hand_instances(logits: Array) -> Instances:
    """Label each hand, free or not, and its forearm, from (len(Channel), height, width) `logits`."""
    skin_logits = logits[Channel.SKIN]
    is_skin = (skin_logits > 0) & (skin_logits > logits[Channel.PERSON])
    return label_hands(is_skin, skin_logits, logits[Channel.FOREARM])


def select_hands(mask: Mask, context: SegmentationContext) -> Mask:
    """Return the hands in the `mask` of a mode without the network, whose edges stay.

    Where the network sees no hand, a sole object stays in a still, and in a video whose foreground the user
    has chosen by its colour or brightness, such as a glove or a backlit hand.
    """
    if not mask.any():
        return mask
    hands = _select_skin(mask, context.cropped_image)
    if hands.any() or (context.timestamp is not None and context.options.mode == Mode.BACKGROUND):
        return hands
    return select_sole_object(label_components(mask)[1])


def _find_attached_objects(logits: Array, is_skin: Mask) -> Mask:
    return select_components(is_skin | (logits[Channel.OBJECT] > 0), is_skin) & ~is_skin


def _select_skin(mask: Mask, image: ImageArray) -> Mask:
    coarse_image = resize_for_network(convert_to_rgb(image), VIDEO_PIXELS)
    logits = compute_logits(coarse_image)
    correct_skin_logits(logits, coarse_image)
    is_skin = find_hand_instances(logits).labels > 0
    if not is_skin.any():
        return np.zeros_like(mask)
    is_possible = dilate_mask(is_skin | _find_attached_objects(logits, is_skin), SKIN_MARGIN)
    is_near_skin = cv2.resize(is_possible * np.uint8(255), mask.shape[::-1]) > 127
    count, labels = label_components(mask)
    areas = compute_label_sums(labels, count, mask)
    is_all_hand = compute_label_sums(labels, count, is_near_skin) > MIN_SKIN_SHARE * areas
    hands = mask & (is_near_skin | is_all_hand.take(labels))
    count, labels = label_components(hands)
    is_large = compute_label_sums(labels, count, hands) > MIN_HAND_SHARE * is_skin.mean() * mask.size
    return is_large.take(labels)


def select_sole_object(labels: Array) -> Mask:
    """Return the mask of the only large object in a label image, or an empty one if there is none."""
    areas = np.bincount(labels[labels > 0], minlength=1)
    is_sole = (areas > MIN_SOLE_FRACTION * labels.size) & (areas > MIN_SOLE_SHARE * areas.sum())
    return is_sole.take(labels)
