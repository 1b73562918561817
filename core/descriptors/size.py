"""Fourier features of a shape's size: the only descriptor that depends on scale."""

import math
from enum import StrEnum

import numpy as np

from shapescope.core.geometry.shape import Shape
from shapescope.core.utils.array_types import Array

# Radians per unit of log size: sizes 10% apart are distinguishable, and a factor of 2 is dissimilar.
FREQUENCIES = np.geomspace(1.5, 12, 51)
# Every unit is converted to pixels of a typical view, since the generated negatives have only pixels.
NOMINAL_FRAME_SIDE = 480
NOMINAL_PIXELS_PER_MM = 4

type FrameSize = tuple[int, int]  # width, height


class SizeUnit(StrEnum):
    """The values of the setting `size_unit`."""

    AUTO = "auto"  # `SizeBasis` resolves it to one of the others
    MILLIMETRES = "mm"
    FRAME = "frame"  # the fraction of the frame's shorter side
    PIXELS = "px"


def compute_size_factor(
    unit: SizeUnit | None, frame_size: FrameSize | None, mm_per_pixel: float | None
) -> float:
    """Return the factor from pixels to a length that is proportional to `unit`, or 1 if that is not known."""
    if unit == SizeUnit.MILLIMETRES and mm_per_pixel:
        return mm_per_pixel * NOMINAL_PIXELS_PER_MM
    if unit == SizeUnit.FRAME and frame_size:
        return NOMINAL_FRAME_SIDE / min(frame_size)
    return 1.0


def compute_size_features(shape: Shape, unit: SizeUnit = SizeUnit.PIXELS) -> Array:
    """Encode the logarithm of the shape's RMS radius in `unit` as cosines and sines.

    A single feature would centre medium sizes on the origin, where cosine similarity is meaningless.

    Returns
    -------
    ndarray of shape (2 * len(FREQUENCIES),), float32
        L2-normalised.
    """
    factor = compute_size_factor(unit, shape.frame_size, shape.mm_per_pixel)
    phases = FREQUENCIES * math.log(factor * shape.moments.spread)
    return (np.concatenate((np.cos(phases), np.sin(phases))) / len(phases) ** 0.5).astype(np.float32)
