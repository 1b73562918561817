"""The mapping from an image's pixels to millimetres."""

import math
from dataclasses import dataclass, replace
from numbers import Real

import cv2
import numpy as np

from shapescope.core.utils.array_types import Array, Points
from shapescope.core.utils.errors import ShapescopeError

MIN_MM_PER_PIXEL = 1e-9
MAX_MM_PER_PIXEL = 1e9


@dataclass(frozen=True, eq=False)
class Scale:
    """The homography from an image to the plane on which its objects lie.

    Attributes
    ----------
    matrix : ndarray of shape (3, 3)
        Maps homogeneous x, y in pixels to millimetres. It may mirror them.
    is_uniform : bool
        Whether `matrix` only multiplies by a factor, so that there is no perspective to undo.
    """

    matrix: Array
    is_uniform: bool = False

    @classmethod
    def from_factor(cls, mm_per_pixel: float) -> Scale:
        """Create a uniform scale. Raise `ShapescopeError` unless `mm_per_pixel` is a positive number."""
        _check_factor(mm_per_pixel)
        return cls(np.diag((float(mm_per_pixel), float(mm_per_pixel), 1.0)), is_uniform=True)

    def map_to_millimetres(self, points: Points) -> Points:
        """Map (n, 2) points from the image to the plane."""
        return cv2.perspectiveTransform(points[None], self.matrix)[0]

    def map_to_pixels(self, points: Points) -> Points:
        """Map (n, 2) points from the plane to the image."""
        return cv2.perspectiveTransform(points[None], cv2.invert(self.matrix)[1])[0]

    def compute_mm_per_pixel(self, point: Points) -> float:
        """Compute the square root of the area, in mm², that the pixel at `point` covers."""
        return math.sqrt(abs(cv2.determinant(self._compute_jacobian(point))))

    def compute_rectification(self, point: Points) -> Array:
        """Compute the homography that shows the plane from above, with the least change around `point`.

        It preserves the position, the area, the orientation and the handedness of a small shape there.

        Returns
        -------
        ndarray of shape (3, 3)
            From pixels to pixels of `compute_mm_per_pixel(point)` millimetres.
        """
        left, singular_values, right = np.linalg.svd(self._compute_jacobian(point))
        similarity = np.eye(3)
        # The inverse of the orthogonal factor in the Jacobian's polar decomposition.
        similarity[:2, :2] = (left @ right).T / math.sqrt(singular_values.prod())
        similarity[:2, 2] = point - similarity[:2, :2] @ self.map_to_millimetres(point[None])[0]
        return similarity @ self.matrix

    def _compute_jacobian(self, point: Points) -> Array:
        mapped = self.matrix @ (point[0], point[1], 1.0)
        return (self.matrix[:2, :2] - mapped[:2, None] / mapped[2] * self.matrix[2, :2]) / mapped[2]


@dataclass(frozen=True)
class ManualScale:
    """A uniform scale that the user has given, which follows a change of resolution.

    Attributes
    ----------
    mm_per_pixel : float
    frame_size : (width, height) or None
        The resolution at which `mm_per_pixel` holds. With None it holds at any.
    """

    mm_per_pixel: float
    frame_size: tuple[int, int] | None = None

    def __post_init__(self) -> None:
        _check_factor(self.mm_per_pixel)

    def convert_to_resolution(self, frame_size: tuple[int, int]) -> ManualScale:
        """Return the scale at `frame_size`, given that the shorter side spans the same view."""
        ratio = min(self.frame_size or frame_size) / min(frame_size)
        return replace(self, mm_per_pixel=self.mm_per_pixel * ratio, frame_size=frame_size)


def _check_factor(mm_per_pixel: object) -> None:
    if not isinstance(mm_per_pixel, Real) or not MIN_MM_PER_PIXEL <= float(mm_per_pixel) <= MAX_MM_PER_PIXEL:
        raise ShapescopeError(
            f"The scale cannot be {mm_per_pixel!r}: give the millimetres per pixel, "
            f"as a number from {MIN_MM_PER_PIXEL:g} to {MAX_MM_PER_PIXEL:g}."
        )
