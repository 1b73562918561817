"""Scenes and a shorthand that the tests of segmentation share."""

import numpy as np

from shapescope.core import Segmentation, Settings
from shapescope.core.detection.detector import ShapeDetector
from support.synthetic_images import make_scene_mask, render_cluttered_background

ROOM = render_cluttered_background()
TWO_OBJECTS = make_scene_mask("star", "ring")
THREE_OBJECTS = make_scene_mask("star", "ring", "fish")
EMPTY_MASK = np.zeros((480, 640), bool)
YELLOW = (235, 215, 30)
SKIN = (205, 150, 120)
COLOUR_PAIRS = {  # foreground and background
    "dark on light": ((40, 40, 40), (220, 215, 205)),
    "light on dark": ((230, 230, 225), (45, 42, 40)),
    "grey on lighter grey": ((140, 140, 140), (200, 200, 200)),
    "red on an equally bright green": ((200, 80, 80), (70, 150, 80)),
}


def detect_shapes(image, mode="auto", **options):
    return ShapeDetector().detect(image, Settings(), Segmentation(mode, **options))
