"""Cutting a hand from its forearm."""

import cv2
import numpy as np

from shapescope.core.segmentation.image_ops import label_components, make_border_mask
from shapescope.core.segmentation.instances import InstanceKind, Instances
from shapescope.core.utils.array_types import Array, Mask

MIN_ARM_FRACTION = 0.003  # of the image
MIN_RELATIVE_AREA = 0.15  # of the largest arm
MAX_ARM_COUNT = 6
MAX_ELONGATION = 32  # the area of an arm over its squared radius; a wooden edge is longer and thinner
# In radii of the largest circle within the palm.
WRIST_DISTANCES = np.linspace(1.25, 2, 7)  # the candidates, from the palm's centre
DISTANCE_COST = 0.12  # what a wrist must be narrower by, to be one radius farther away
MIN_FOREARM_RADIUS = 0.5  # fingers are thinner
CUT_HALF_LENGTH = 1.6
MIN_FOREARM_LEAD = 0.15  # of its mean probability over the hand's, if the arm does not reach the border


def add_hands(instances: Instances, is_skin: Mask, forearm_logits: Array) -> Instances:
    """Add a hand and a forearm to `instances` for each arm in the (height, width) mask `is_skin`."""
    labels = instances.labels.copy()
    kinds = instances.kinds.tolist()
    _, arms, statistics, _ = cv2.connectedComponentsWithStats(is_skin.view(np.uint8))
    areas = statistics[1:, cv2.CC_STAT_AREA]
    min_area = max(MIN_ARM_FRACTION * is_skin.size, MIN_RELATIVE_AREA * areas.max(initial=0))
    is_border = make_border_mask(is_skin.shape)
    for label in 1 + np.argsort(-areas)[: min(MAX_ARM_COUNT, int(np.count_nonzero(areas >= min_area)))]:
        x, y, width, height, area = statistics[label].tolist()
        window = np.s_[y : y + height, x : x + width]
        arm = arms[window] == label
        depths = compute_depths(arm)
        if area <= MAX_ELONGATION * depths.max() ** 2:
            forearm_probabilities = 0.5 + 0.5 * np.tanh(forearm_logits[window] / 2)
            labels[window][arm] = len(kinds)
            labels[window][find_hand(arm, depths, forearm_probabilities, is_border[window])] = len(kinds) + 1
            kinds += [InstanceKind.FOREARM, InstanceKind.HAND]
    return Instances(labels, np.array(kinds), instances.logits)


def label_hands(is_skin: Mask, foreground_logits: Array, forearm_logits: Array) -> Instances:
    """Label a hand and a forearm for each arm in `is_skin`, and nothing else. All are (height, width)."""
    empty = Instances(np.zeros(is_skin.shape, np.uint16), np.zeros(1, int), foreground_logits)
    return add_hands(empty, is_skin, forearm_logits)


def compute_depths(arm: Mask) -> Array:
    """Return each pixel's distance to the background or the array's border, in pixels."""
    return cv2.distanceTransform(np.pad(arm, 1).view(np.uint8), cv2.DIST_L2, 5)[1:-1, 1:-1]


def find_hand(arm: Mask, depth_map: Array, forearm_probabilities: Array, is_border: Mask) -> Mask:
    """Find the palm, and cut straight across the narrowest part of the thick limb that leaves it."""
    rows, columns = np.nonzero(arm)
    depths = depth_map[arm]
    size = (int(1.5 * depths.max()) | 1,) * 2
    local_probabilities = (
        cv2.blur(forearm_probabilities * arm, size)[arm] / cv2.blur(arm.astype(np.float32), size)[arm]
    )
    palm_index = (depths * (1 - local_probabilities)).argmax()
    radius = depths[palm_index]
    offsets = (columns - columns[palm_index] + 1j * (rows - rows[palm_index])) / radius
    is_candidate = (np.abs(np.abs(offsets) - 2) < 0.5) & (depths > MIN_FOREARM_RADIUS * radius)
    for _ in range(2):  # closed fingers can be as thick as a forearm
        if not is_candidate.any():
            break
        direction = offsets[(is_candidate * depths * (0.2 + local_probabilities)).argmax()]
        rotated = offsets * abs(direction) / direction
        along = rotated.real
        across = np.abs(rotated.imag)
        widths = [
            depths[(np.abs(along - step) < 0.15) & (across < 1)].max(initial=0) for step in WRIST_DISTANCES
        ]
        wrist_distance = WRIST_DISTANCES[np.argmin(widths + DISTANCE_COST * radius * WRIST_DISTANCES)]
        remainder = arm.copy()
        remainder[arm] = (along < wrist_distance) | (across > CUT_HALF_LENGTH) | (along > wrist_distance + 1)
        components = label_components(remainder)[1]
        hand = components == components[rows[palm_index], columns[palm_index]]
        if _is_forearm(arm & ~hand, hand, forearm_probabilities, is_border):
            return hand
        is_candidate &= along < 0
    return arm


def _is_forearm(part: Mask, hand: Mask, forearm_probabilities: Array, is_border: Mask) -> bool:
    """Decide by which part reaches the border. For an arm out of a sleeve, the network decides."""
    part_contact, hand_contact = (np.count_nonzero(mask & is_border) for mask in (part, hand))
    if part_contact or hand_contact or not part.any():
        return bool(part_contact > hand_contact)
    return bool(forearm_probabilities[part].mean() > forearm_probabilities[hand].mean() + MIN_FOREARM_LEAD)
