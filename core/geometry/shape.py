"""The `Shape` class: one connected component of a mask, with lazily computed geometry."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property

import cv2
import numpy as np

from shapescope.core.geometry.curve_evolution import evolve_curve
from shapescope.core.geometry.measurements import (
    Measurements,
    RotatedBox,
    compute_enclosed_area,
    compute_rotated_box,
    measure_region,
)
from shapescope.core.geometry.medial_axis import compute_medial_axis
from shapescope.core.geometry.notches import bridge_notches
from shapescope.core.geometry.polygon import (
    Moments,
    compute_moments,
    rasterise_rings,
    resample_ring,
    standardise_ring,
)
from shapescope.core.geometry.pruning import SkeletonPruner
from shapescope.core.geometry.scale import Scale
from shapescope.core.geometry.skeleton import Skeleton
from shapescope.core.utils.array_types import Array, Box, Mask, Points

EVEN_POINT_COUNT = 512  # of a resampled outline, whatever the shape's size


@dataclass(frozen=True, eq=False)
class Shape:
    """The silhouette of one object. Points are x, y in the image's pixels, with y down.

    Attributes
    ----------
    outline : ndarray of shape (n, 2)
        Clockwise on the screen, with points about a pixel apart.
    holes : tuple of ndarray of shape (m, 2)
        Anticlockwise, largest first.
    area : int
        In pixels, excluding the holes.
    box : (x, y, width, height)
        The bounding box, in whole pixels.
    cut_off : bool
        Whether the shape touches the border of the image, or the edge of the measuring mat.
    is_hand : bool
        Whether segmentation detected a hand, and cut it at the wrist.
    occluded : ndarray of bool, shape (n,), or None
        Which points of `outline` are the edge of an occluder, such as the image's border or a hand, and not
        the object's own. None if no occluder is known.
    frame_size : (width, height) or None
        Of the image in which the shape was detected. None for one that was traced from a stored mask.
    scale : Scale or None
        From the image's pixels to millimetres, if the measuring mat or the user gave one.
    subpixel_rings : tuple of ndarray, or None
        `rings`, moved to the edges in the photograph. None for a shape of a ready-made mask.
    pixels : ndarray of shape (height, width, 4), uint8, or None
        The object's masked crop, of a bounded size. Detection adds it for the setting `appearance`.
    """

    outline: Points
    holes: tuple[Points, ...]
    area: int
    box: Box
    cut_off: bool
    is_hand: bool = False
    occluded: Mask | None = None
    frame_size: tuple[int, int] | None = None
    scale: Scale | None = None
    subpixel_rings: tuple[Points, ...] | None = None
    pixels: Array | None = field(default=None, repr=False)

    @property
    def box_slices(self) -> tuple[slice, slice]:
        """The row and column slices that crop an image to `box`."""
        x, y, width, height = self.box
        return slice(y, y + height), slice(x, x + width)

    @property
    def rings(self) -> tuple[Points, ...]:
        """The outline, followed by the holes."""
        return (self.outline, *self.holes)

    @cached_property
    def moments(self) -> Moments:
        """The area moments, excluding the holes."""
        return compute_moments(self.rings)

    @property
    def centroid(self) -> Points:
        """The centre of area, as a (2,) array of x, y."""
        return self.moments.centroid

    @property
    def angle(self) -> float:
        """The angle of the major axis, in degrees anticlockwise on the screen, in [0, 180)."""
        return round(-math.degrees(self.moments.axis_angle), 6) % 180

    @cached_property
    def even_outline(self) -> Points:
        """The outline as `EVEN_POINT_COUNT` equally spaced points, from the farthest from the centroid."""
        return resample_ring(self.outline, EVEN_POINT_COUNT, self.centroid)

    @cached_property
    def even_occluded(self) -> Mask | None:
        """Which points of `even_outline` are `occluded`, or None."""
        if self.occluded is None:
            return None
        flagged_outline = np.column_stack((self.outline, self.occluded))
        return resample_ring(flagged_outline, EVEN_POINT_COUNT, self.centroid)[:, 2] > 0.5

    @property
    def completed(self) -> Shape:
        """The shape to classify, in which an `occluded` chord bridges each `occluded` notch."""
        # Caching `self` would create a reference cycle.
        return self if self.occluded is None else self._copy_with_bridges or self

    @cached_property
    def _copy_with_bridges(self) -> Shape | None:
        assert self.occluded is not None
        outline, occluded = bridge_notches(self.outline, self.occluded)
        if outline is self.outline:
            return None
        added_area = compute_moments([outline]).area - compute_moments([self.outline]).area
        area = self.area + round(added_area)
        return replace(self, outline=outline, area=area, occluded=occluded, subpixel_rings=None)

    @property
    def occluded_fraction(self) -> float:
        """The fraction of the length of the `completed` outline that is occluded, from 0 to 1."""
        is_occluded = self.completed.even_occluded
        return 0.0 if is_occluded is None else int(np.count_nonzero(is_occluded)) / EVEN_POINT_COUNT

    @cached_property
    def standardised_outline(self) -> Array:
        """`even_outline` as complex x + iy, with zero mean and a root mean square radius of 1."""
        return standardise_ring(self.even_outline)

    @cached_property
    def pruner(self) -> SkeletonPruner:
        """The unpruned medial axis, with its branches ranked."""
        approximate_perimeter = sum(map(len, self.rings))
        return SkeletonPruner(compute_medial_axis(self.rings), self.area, approximate_perimeter)

    @cached_property
    def skeleton(self) -> Skeleton:
        """The pruned skeleton."""
        return self.pruner.prune(self.pruner.default_branch_count)

    @property
    def filled(self) -> Shape:
        """The shape with its holes filled."""
        # Caching `self` would create a reference cycle.
        return self._copy_without_holes if self.holes else self

    @cached_property
    def _copy_without_holes(self) -> Shape:
        area = round(compute_moments([self.outline]).area)
        subpixel_rings = self.subpixel_rings and self.subpixel_rings[:1]
        return replace(self, holes=(), area=area, subpixel_rings=subpixel_rings)

    @cached_property
    def mm_per_pixel(self) -> float | None:
        """The size of a pixel at the centroid, and of every pixel of `rectified`. None without a `scale`."""
        return self.scale.compute_mm_per_pixel(self.centroid) if self.scale else None

    @property
    def rectified(self) -> Shape:
        """The shape as seen from above, with about the same position, orientation and area in pixels.

        Without a `scale` that has perspective, it is the shape itself.
        """
        # Caching `self` would create a reference cycle.
        return self if self.scale is None or self.scale.is_uniform else self._copy_without_perspective

    @cached_property
    def _copy_without_perspective(self) -> Shape:
        assert self.scale is not None and self.mm_per_pixel is not None
        matrix = self.scale.compute_rectification(self.centroid)

        def transform_rings(rings: tuple[Points, ...]) -> tuple[Points, ...]:
            return tuple(cv2.perspectiveTransform(ring[None], matrix)[0] for ring in rings)

        rings = transform_rings(self.rings)
        left, top = np.floor(rings[0].min(axis=0) + 0.5).astype(int).tolist()
        right, bottom = np.ceil(rings[0].max(axis=0) + 0.5).astype(int).tolist()
        return replace(
            self,
            outline=rings[0],
            holes=rings[1:],
            area=max(round(self.area * compute_moments(rings).area / self.moments.area), 1),
            box=(left, top, right - left, bottom - top),
            scale=Scale.from_factor(self.mm_per_pixel),
            subpixel_rings=self.subpixel_rings and transform_rings(self.subpixel_rings),
        )

    @cached_property
    def rotated_box(self) -> RotatedBox:
        """The box that gives the length and the width, which costs less than all of `measure`."""
        return compute_rotated_box((self.subpixel_rings or self.rings)[0], self.scale)

    def measure(self, scale: float | None = None, *, with_skeleton: bool = True) -> Measurements:
        """Measure the visible part of the shape.

        Parameters
        ----------
        scale : float, optional
            Millimetres per pixel of the image, which replaces the shape's own `scale`. With neither, the
            result is in pixels.
        with_skeleton : bool
            If false, `skeleton_length` is NaN, which saves about two thirds of the time.
        """
        if scale is not None:
            return replace(self, scale=Scale.from_factor(scale)).measure(with_skeleton=with_skeleton)
        shape = self.rectified
        rings = shape.subpixel_rings or shape.rings
        area = compute_enclosed_area(rings) if shape.subpixel_rings else shape.area
        skeleton = shape.skeleton if with_skeleton else None
        return measure_region(rings, area, self.rotated_box, skeleton, shape.mm_per_pixel)

    @cached_property
    def critical_points(self) -> Points:
        """The (n, 2) vertices that remain after discrete curve evolution, in the outline's order."""
        return self.even_outline[evolve_curve(self.even_outline)]

    def mask(self, margin: int = 0) -> Mask:
        """Rasterise the shape within `box`, extended by `margin` pixels on each side.

        Returns
        -------
        ndarray of bool, shape (height + 2 * margin, width + 2 * margin)
        """
        x, y, width, height = self.box
        return rasterise_rings(self.rings, (x - margin, y - margin, width + 2 * margin, height + 2 * margin))
