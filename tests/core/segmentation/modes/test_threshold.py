import numpy as np
import pytest
from support.segmentation import COLOUR_PAIRS, THREE_OBJECTS, detect_shapes
from support.synthetic_images import compute_iou, render_photograph

from shapescope.core.segmentation.options import Mode, Polarity, ThresholdRule


@pytest.mark.parametrize("rule", ThresholdRule)
@pytest.mark.parametrize(
    ("appearance", "polarity"), [("dark on light", Polarity.DARK), ("light on dark", Polarity.LIGHT)]
)
def test_threshold_rule_handles_either_polarity(rule, appearance, polarity):
    image = render_photograph(THREE_OBJECTS, *COLOUR_PAIRS[appearance])
    for requested_polarity in (polarity, Polarity.AUTO):
        assert (
            compute_iou(
                detect_shapes(image, mode=Mode.THRESHOLD, rule=rule, polarity=requested_polarity).mask,
                THREE_OBJECTS,
            )
            > 0.93
        )


def test_adaptive_rule_handles_light_gradient():
    image = (np.where(THREE_OBJECTS, 0.5, 1) * np.linspace(90, 250, 640)).astype(np.uint8)
    assert (
        compute_iou(detect_shapes(image, mode=Mode.THRESHOLD, rule=ThresholdRule.OTSU).mask, THREE_OBJECTS)
        < 0.5
    )
    assert (
        compute_iou(
            detect_shapes(image, mode=Mode.THRESHOLD, rule=ThresholdRule.ADAPTIVE).mask, THREE_OBJECTS
        )
        > 0.93
    )
