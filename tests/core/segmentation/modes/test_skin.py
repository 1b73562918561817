import pytest
from support.segmentation import ROOM, SKIN, detect_shapes
from support.synthetic_images import add_face, compute_iou, make_hand_mask, paint_mask, simulate_camera


@pytest.mark.parametrize("skin", [(236, 195, 170), SKIN, (141, 95, 66), (80, 52, 40)])
@pytest.mark.parametrize("light", [1, (1.08, 1, 0.9), (0.92, 1, 1.08)])
def test_skin_finds_hand_of_any_tone_in_tinted_light(skin, light):
    assert (
        compute_iou(
            detect_shapes(
                simulate_camera(paint_mask(ROOM, make_hand_mask(), skin), light), "skin"
            ).foreground,
            make_hand_mask(),
        )
        > 0.88
    )


def test_skin_excludes_face():
    image = simulate_camera(paint_mask(add_face(ROOM), make_hand_mask(), (225, 185, 160)))
    detection = detect_shapes(image, "skin")
    assert len(detection.shapes) == 1
    assert compute_iou(detection.foreground, make_hand_mask()) > 0.88
