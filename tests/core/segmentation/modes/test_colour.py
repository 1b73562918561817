import numpy as np
import pytest
from support.segmentation import ROOM, TWO_OBJECTS, YELLOW, detect_shapes
from support.synthetic_images import (
    compute_iou,
    paint_mask,
    render_photograph,
    simulate_camera,
)

from shapescope.core.segmentation.modes.colour import pick_colours


def test_colour_finds_picked_colour_under_uneven_light():
    image = simulate_camera(paint_mask(ROOM, TWO_OBJECTS, YELLOW), np.linspace(1, 0.55, 640)[:, None])
    colours = pick_colours(image, np.array([(125.0, 215)]))
    assert compute_iou(detect_shapes(image, "colour", colours=colours).mask, TWO_OBJECTS) > 0.93
    assert (
        compute_iou(detect_shapes(image, "colour", colours=colours, backdrop=True).mask, ~TWO_OBJECTS) > 0.98
    )
    assert detect_shapes(image, "colour", colours=colours, tolerance=0).mask.sum() < 0.8 * TWO_OBJECTS.sum()


def test_colour_defaults_to_border_as_backdrop():
    assert (
        compute_iou(
            detect_shapes(render_photograph(TWO_OBJECTS, background=(40, 170, 60)), "colour").mask,
            TWO_OBJECTS,
        )
        > 0.95
    )


@pytest.mark.parametrize(
    ("pure_colour", "object_colour", "backdrop_colour"),
    [
        ((255, 0, 0), (200, 30, 45), (224, 172, 140)),
        ((255, 0, 0), (192, 48, 32), (240, 160, 30)),
        ((0, 128, 0), (60, 160, 70), (128, 128, 128)),
        ((0, 0, 255), (30, 70, 200), (4, 4, 10)),
    ],
)
def test_pure_colour_selects_photographed_shades_of_its_hue(pure_colour, object_colour, backdrop_colour):
    image = np.where(TWO_OBJECTS[..., None], object_colour, backdrop_colour).astype(np.uint8)
    assert compute_iou(detect_shapes(image, "colour", colours=[pure_colour]).mask, TWO_OBJECTS) > 0.95
    assert not detect_shapes(image, "colour", colours=[pure_colour], tolerance=0.1).shapes
