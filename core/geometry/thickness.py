"""Local thickness along an outline (Shen, Jiang, Gao, Zeng and Wang, 2016, Eq. 1–4)."""

import numpy as np

from shapescope.core.geometry.polygon import compute_arc_lengths, resample_ring
from shapescope.core.geometry.shape import EVEN_POINT_COUNT, Shape
from shapescope.core.utils.array_types import Array


def compute_outline_thickness(shape: Shape, *, interpolate: bool) -> Array:
    """Assign each outline point the radius of a disc of the pruned skeleton, with holes filled.

    A generating point takes the mean radius of the discs that touch it.

    Parameters
    ----------
    shape : Shape
    interpolate : bool
        Whether any other point is interpolated linearly between the generating points on either side. If
        false, it takes the radius of the nearest one along the outline.

    Returns
    -------
    ndarray of shape (EVEN_POINT_COUNT,)
        The radius in pixels at each point of the resampled outline.
    """
    skeleton = shape.filled.skeleton
    contact_indices = skeleton.generating_indices.ravel()
    disc_counts = np.bincount(contact_indices)
    knot_indices = np.flatnonzero(disc_counts)
    radii = np.bincount(contact_indices, skeleton.radii.repeat(3))[knot_indices] / disc_counts[knot_indices]
    arc_lengths = compute_arc_lengths(shape.outline)
    perimeter = arc_lengths[-1]
    knots = arc_lengths[knot_indices]
    # The outline is periodic, so each end is padded with the knot from the other end.
    knots = np.concatenate((knots[-1:] - perimeter, knots, knots[:1] + perimeter))
    radii = np.concatenate((radii[-1:], radii, radii[:1]))
    if interpolate:
        thickness = np.interp(arc_lengths[:-1], knots, radii)
    else:
        thickness = radii[np.searchsorted((knots[:-1] + knots[1:]) / 2, arc_lengths[:-1])]
    return resample_ring(np.column_stack((shape.outline, thickness)), EVEN_POINT_COUNT, shape.centroid)[:, 2]
