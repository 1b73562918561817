"""Pixel classes of a training scene, and the network targets that each one stands for."""

from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]
type Rng = np.random.Generator

SIZE = 256  # side of a scene, in pixels
SCENE_SHAPE = (SIZE, SIZE, 6)  # red, green, blue, `PixelClass`, instance number, and 1 at a contact


class PixelClass(IntEnum):
    """The label of a pixel. `TARGETS` maps each to the network outputs that it constrains."""

    BACKGROUND = 0
    OBJECT = 1
    HAND = 2
    FOREARM = 3
    HOLDING_HAND = 4
    HOLDING_FOREARM = 5
    HOLDING_SKIN = 6  # the wrist is not labelled
    PERSON = 7  # head or clothes
    PERSON_OR_HAND = 8
    OPTIONAL_OBJECT = 9  # may or may not count as an object, but a click selects it
    BACKGROUND_OR_PERSON = 10
    UNKNOWN = 11


# A row for each `PixelClass`; -1 is left out of the loss. Columns: object, skin, forearm, holding, person.
TARGETS = np.array(
    (
        (0, 0, -1, -1, 0),
        (1, 0, -1, -1, 0),
        (0, 1, 0, 0, 0),
        (0, 1, 1, 0, 0),
        (0, 1, 0, 1, 0),
        (0, 1, 1, 1, 0),
        (0, 1, -1, 1, 0),
        (0, 0, -1, -1, 1),
        (0, -1, -1, -1, -1),
        (-1, 0, -1, -1, 0),
        (0, 0, -1, -1, -1),
        (-1, -1, -1, -1, -1),
    ),
    np.float32,
)
