"""Features of a shape's holes, which the outline descriptors ignore."""

import math

import numpy as np

from shapescope.core.geometry.polygon import compute_moments
from shapescope.core.geometry.shape import Shape
from shapescope.core.utils.array_types import Array

HOLE_FEATURE_COUNT = 7
# The offset at which a hole's concentricity falls to 1/e, in RMS radii of the filled shape.
CONCENTRICITY_SCALE = 0.12
# A hole below this fraction of the filled area counts in proportion, so that a highlight changes little.
FULL_COUNT_AREA_FRACTION = 0.02


def compute_hole_measures(shape: Shape) -> Array:
    """Measure the area, number, position and elongation of the holes.

    Returns
    -------
    ndarray of shape (HOLE_FEATURE_COUNT,), float32
        The total and the largest hole area, as fractions of the filled area; the presence and the log
        count of holes; and their area-weighted offset from the centroid, elongation and concentricity.
        All are 0 for a shape without holes.
    """
    if not shape.holes:
        return np.zeros(HOLE_FEATURE_COUNT, np.float32)
    filled = compute_moments([shape.outline])
    holes = [compute_moments([hole]) for hole in shape.holes]  # anticlockwise, so their areas are negative
    area_fractions = np.array([-hole.area / filled.area for hole in holes])
    soft_count = np.minimum(area_fractions / FULL_COUNT_AREA_FRACTION, 1).sum()
    presence = min(soft_count, 1)
    offsets = [math.dist(hole.centroid, filled.centroid) / filled.spread for hole in holes]
    elongations = [math.log(2 * math.pi * hole.spread**2 / -hole.area) for hole in holes]  # 0 for a disc
    weights = presence * area_fractions / area_fractions.sum()
    # Few holes are concentric, so a metric that ignores stray holes can still separate a washer from a disc.
    concentricity = weights @ np.exp(-np.square(offsets) / CONCENTRICITY_SCALE**2)
    features = (
        area_fractions.sum(),
        area_fractions.max(),
        presence / 2,
        math.log1p(soft_count) / 2,
        weights @ offsets / 2,
        min(weights @ elongations, 2) / 2,
        concentricity,
    )
    return np.array(features, np.float32)
