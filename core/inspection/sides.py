"""A shape's side profiles and turning angles, as the `fast` method measures them."""

import numpy as np

from shapescope.core.descriptors.turning import SCALE_COUNT
from shapescope.core.geometry.shape import EVEN_POINT_COUNT, Shape
from shapescope.core.methods.composite_descriptor import CompositeDescriptor
from shapescope.core.utils.array_types import Array


def expand_to_points(view_values: Array) -> Array:
    """Upsample values at evenly spaced views to the points of `even_outline`, by nearest neighbour.

    Parameters
    ----------
    view_values : ndarray of shape (view_count,)
        view_count must divide `EVEN_POINT_COUNT`.

    Returns
    -------
    ndarray of shape (EVEN_POINT_COUNT,)
    """
    points_per_view = EVEN_POINT_COUNT // len(view_values)
    return np.roll(view_values.repeat(points_per_view), -(points_per_view // 2))


class SideInspection:
    """The side profiles and turning angles of one shape.

    Attributes
    ----------
    sides : ndarray of shape (U, V)
        The side profiles, in pixels.
    angles : ndarray of shape (U,)
        The clockwise rotation of the shape for each profile, in radians.
    centre : ndarray of shape (2,)
        The centre of rotation, as x, y in image pixels.
    turns : ndarray of shape (SCALE_COUNT, view_count)
        Turning angles at evenly spaced outline points: 1 is a right angle, and convex is positive.
    """

    def __init__(self, shape: Shape, descriptor: CompositeDescriptor) -> None:
        scan = descriptor.sides.scan(shape)
        self._standardised_outline = scan.outline
        self._rms_radius = float(np.sqrt(shape.even_outline.var(axis=0).sum()))
        self.centre = shape.even_outline.mean(axis=0)
        self.sides = scan.profiles * self._rms_radius
        self.angles = scan.start_angle + np.linspace(0, 2 * np.pi, len(scan.profiles), endpoint=False)
        even_measures, _ = descriptor.turning.compute_views(shape)
        self.turns = even_measures[:, :SCALE_COUNT].T

    def rays(self, side: int) -> Array:
        """Compute the line segments whose lengths are the profile with index `side`.

        Returns
        -------
        ndarray of shape (V, 2, 2)
            Each ray's start on the bounding box and its end on the outline, as x, y in image pixels.
        """
        rotation = np.exp(1j * self.angles[side])
        outline = self._standardised_outline * rotation * self._rms_radius
        row_count = self.sides.shape[1]
        ys = outline.imag.min() + (np.arange(row_count) + 0.5) * np.ptp(outline.imag) / row_count
        starts = outline.real.min() + 1j * ys
        rays = np.column_stack((starts, starts + self.sides[side])) / rotation
        return rays[..., None].view(float) + self.centre
