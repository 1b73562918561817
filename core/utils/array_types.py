"""Type aliases that document the layout of the pipeline's arrays.

Coordinates are x, y with y down, and integer coordinates are pixel centres.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]
type ImageArray = NDArray[Any]  # (height, width, 3) RGB, or (height, width) grey or boolean
type Mask = NDArray[Any]  # (height, width) boolean; True is the foreground
type Points = NDArray[Any]  # (n, 2) float64
type Box = tuple[int, int, int, int]  # x, y, width, height


def get_border_pixels(image: ImageArray) -> Array:
    """Concatenate the first and last rows and columns of an image into 2 · (height + width) pixels."""
    return np.concatenate((image[0], image[-1], image[:, 0], image[:, -1]))
