"""Detection of a window's title bar by its red, yellow and green buttons, whatever the bar's colour."""

from itertools import product

import cv2
import numpy as np

from shapescope.core.utils.array_types import Array, ImageArray

BUTTON_COLOURS = np.array(((255, 95, 87), (254, 188, 46), (40, 200, 64)))  # of macOS, from left to right
MAX_COLOUR_DEVIATION = 60  # 8-bit levels in a channel; a display's colour profile shifts them
SEARCH_FRACTION = 0.3  # of each side of the image, from its top left corner
MIN_BUTTON_DIAMETER = 6  # pixels
MAX_BUTTON_FRACTION = 0.06  # of the image's longer side
MAX_CANDIDATE_COUNT = 4  # discs of each colour, from the top
# In button diameters.
MAX_MISALIGNMENT = 0.25
MAX_BUTTON_PITCH = 2.2
BAR_HALF_HEIGHT = 1.4  # from the buttons' centres to below the bar's separator line


def find_title_bar_bottom(image: ImageArray) -> int | None:
    """Return the first row below the title bar in an RGB screenshot, or None if `image` has no buttons."""
    if image.ndim != 3:
        return None
    corner = image[: int(SEARCH_FRACTION * image.shape[0]) + 1, : int(SEARCH_FRACTION * image.shape[1]) + 1]
    max_diameter = MAX_BUTTON_FRACTION * max(image.shape)
    candidates = (_find_discs(corner, colour, max_diameter) for colour in BUTTON_COLOURS)
    for buttons in product(*candidates):
        x, y, diameters = np.transpose(buttons)
        diameter = diameters.max()
        pitches = np.diff(x) / diameter
        misalignment = max(np.ptp(y) / diameter, np.ptp(diameters) / diameter, np.ptp(pitches))
        if misalignment <= MAX_MISALIGNMENT and 1 < pitches[0] <= MAX_BUTTON_PITCH:
            return round(float(y[0] + BAR_HALF_HEIGHT * diameter))
    return None


def _find_discs(image: ImageArray, colour: Array, max_diameter: float) -> list[Array]:
    """Return the x, y and diameter of the topmost discs of `colour`."""
    mask = cv2.inRange(image, colour - MAX_COLOUR_DEVIATION, colour + MAX_COLOUR_DEVIATION)
    if not mask.any():
        return []
    _, _, statistics, centroids = cv2.connectedComponentsWithStats(mask)
    _, _, widths, heights, areas = statistics[1:].T
    is_disc = (
        (widths >= MIN_BUTTON_DIAMETER)
        & (widths <= max_diameter)
        & (np.abs(widths - heights) <= MAX_MISALIGNMENT * widths)
        & (2 * areas > widths * heights)
    )
    return list(np.column_stack((centroids[1:], widths))[is_disc][:MAX_CANDIDATE_COUNT])
