"""What is printed on the measuring mat, in millimetres from its top left corner, with y down.

The layout is the same on A4 and on Letter. Printed mats outlive a release, so it must never change.
"""

from functools import cache

import cv2
import numpy as np

from shapescope.core.utils.array_types import Mask, Points

type Rectangle = tuple[float, float, float, float]  # x, y, width, height

MAT_SIZE = (192.0, 262.0)  # centred on the page; its outermost 6 mm are blank
MARKER_SIDE = 21.0
MARKER_CELL_COUNT = 6  # along a side, with the black border
# Of DICT_4X4_100. Rotated or mirrored, any two differ in at least four bits.
MARKER_IDS = (99, 97, 95, 92, 89, 87, 83, 78)
MARKER_ORIGINS = tuple((x, y) for x in (6.0, 165.0) for y in (6.0, 82.0, 159.0, 235.0))
CAPTION_AREA: Rectangle = (34.0, 5.0, 124.0, 10.0)
RULER_AREA: Rectangle = (34.0, 245.0, 124.0, 12.0)
RULER_LENGTH = 100
PRINT_LEVEL = 150  # the 8-bit grey of the caption and the ruler, lighter than most objects


def compute_corners(rectangle: Rectangle) -> Points:
    """Return the (4, 2) corners of `rectangle`, clockwise from the top left."""
    return np.array(((0.0, 0), (1, 0), (1, 1), (0, 1))) * rectangle[2:] + rectangle[:2]


MAT_CORNERS = compute_corners((0, 0, *MAT_SIZE))
MARKER_CORNERS = np.array([compute_corners((x, y, MARKER_SIDE, MARKER_SIDE)) for x, y in MARKER_ORIGINS])


@cache
def generate_marker_cells() -> Mask:
    """Return which cells of each marker are white, with the shape (marker, row, column)."""
    dictionary = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_100)
    return np.array([dictionary.generateImageMarker(index, MARKER_CELL_COUNT) for index in MARKER_IDS]) > 0
