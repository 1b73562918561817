"""Outline smoothing by local extrema, the optional first step of the side descriptor."""

from itertools import pairwise

import numpy as np

from shapescope.core.utils.array_types import Array

MAX_SHALLOW_DEPTH = 0.01  # of an arc from its chord, in root mean square radii
MIN_SMOOTHED_POINT_COUNT = 8  # with fewer points left, the outline is not smoothed


def smooth_by_extrema(outline: Array) -> Array:
    """Remove small oscillations from an outline.

    The outline is split into arcs at its inflection points. A shallow convex arc is reduced to its
    extremum, a shallow concave arc is removed, and a deep arc is retained in full.

    Parameters
    ----------
    outline : ndarray of complex, shape (n,)
        Points as x + iy, as from `standardise_ring`.

    Returns
    -------
    ndarray of complex, shape (retained_count,)
    """
    sides = outline - np.roll(outline, 1)
    is_convex = (np.roll(sides, -1) * sides.conj()).imag >= 0
    inflections = np.flatnonzero(is_convex != np.roll(is_convex, 1))
    retained_indices: list[int] = []
    for start, stop in pairwise([*inflections, *inflections[:1] + len(outline)]):
        arc_indices = np.arange(start, stop) % len(outline)
        chord_start = outline[start - 1]
        chord = outline[stop % len(outline)] - chord_start
        depths = np.abs(((outline[arc_indices] - chord_start) * np.exp(-1j * np.angle(chord))).imag)
        if depths.max() > MAX_SHALLOW_DEPTH:
            retained_indices.extend(arc_indices)
        elif is_convex[start]:
            retained_indices.append(arc_indices[depths.argmax()])
    return outline[retained_indices] if len(retained_indices) >= MIN_SMOOTHED_POINT_COUNT else outline
