import numpy as np
import pytest

from shapescope.core import Segmentation, ShapescopeError


@pytest.mark.parametrize(
    "options",
    [
        {"mode": "x"},
        {"tolerance": 2},
        {"least_size": 0},
        {"region": (0, 0, 640, 480)},
        {"region": (0, 0, 1)},
        {"colours": [(300, 0, 0)]},
        {"colours": "red"},
        {"rule": "adaptiv"},
        {"polarity": "white"},
        {"level": 300},
        {"tolerance": "high"},
    ],
)
def test_segmentation_rejects_invalid_options(options):
    with pytest.raises(ShapescopeError, match="cannot be"):
        Segmentation(**options)


@pytest.mark.parametrize(
    ("options", "expected_mode"),
    [
        ({}, "auto"),
        ({"background": np.zeros((4, 4))}, "background"),
        ({"colours": [(200, 0, 0)]}, "colour"),
        ({"rule": "adaptive"}, "threshold"),
        ({"mode": "auto", "colours": [(200, 0, 0)]}, "auto"),
    ],
)
def test_options_imply_missing_mode(options, expected_mode):
    assert Segmentation(**options).mode == expected_mode


def test_segmentation_rejects_options_of_two_modes():
    with pytest.raises(ShapescopeError, match="background and colour"):
        Segmentation(background=np.zeros((4, 4)), colours=[(200, 0, 0)])


@pytest.mark.parametrize("colours", [np.array([[200, 0, 9]], np.uint8), np.array([200.0, 0, 9]), (200, 0, 9)])
def test_colours_are_converted_to_tuples(colours):
    assert Segmentation(colours=colours).colours == ((200, 0, 9),)
