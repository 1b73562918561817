"""`skin`: hands by their colour, cut at the wrist. The network rules out wood beside a hand."""

import numpy as np

from shapescope.core.segmentation.context import SegmentationContext
from shapescope.core.segmentation.edge_refinement import refine_edges
from shapescope.core.segmentation.face_detection import FaceDetector
from shapescope.core.segmentation.image_ops import (
    compute_label_sums,
    convert_to_rgb,
    label_components,
    resize_mask,
)
from shapescope.core.segmentation.instances import Instances
from shapescope.core.segmentation.network import VIDEO_PIXELS, Channel, compute_logits, resize_for_network
from shapescope.core.segmentation.result import SegmentationResult
from shapescope.core.segmentation.skin_colour import find_skin_by_colour
from shapescope.core.segmentation.wrist import add_hands

MIN_AGREEMENT = 0.1  # the fraction of a region that the network takes for skin, if it sees a hand at all
COLOUR_LOGIT = 4.0  # the evidence of a region's colour, for locating its edge


class SkinMode:
    """Hand segmentation by skin colour, without faces."""

    def __init__(self) -> None:
        self._face_detector = FaceDetector()

    def segment(self, context: SegmentationContext) -> SegmentationResult:
        """Segment the image of `context`."""
        image = convert_to_rgb(context.cropped_image)
        coarse_image = resize_for_network(image, VIDEO_PIXELS)
        logits = compute_logits(coarse_image)
        skin_logits = logits[Channel.SKIN]
        heads = resize_mask(self._face_detector.compute_head_mask(context), coarse_image.shape)
        is_skin = find_skin_by_colour(coarse_image, heads)
        count, regions = label_components(is_skin)
        areas = compute_label_sums(regions, count, is_skin)
        is_confirmed = compute_label_sums(regions, count, skin_logits > 0) > MIN_AGREEMENT * areas
        if is_confirmed.any():
            is_skin = is_confirmed.take(regions)
        colour_logits = np.where(is_skin, np.float32(COLOUR_LOGIT), np.float32(-COLOUR_LOGIT))
        empty = Instances(np.zeros(is_skin.shape, np.uint16), np.zeros(1, int), colour_logits)
        hands = add_hands(empty, is_skin, logits[Channel.FOREARM])
        labels = refine_edges(hands.labels, colour_logits, coarse_image, image)
        return SegmentationResult(labels > 0, labels, hands.kinds, has_reliable_holes=True)
