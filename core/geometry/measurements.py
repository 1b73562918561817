"""The lengths, areas and shape factors of a region that rings bound."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import cv2
import numpy as np

from shapescope.core.geometry.polygon import compute_arc_lengths, compute_hull_area
from shapescope.core.geometry.scale import Scale
from shapescope.core.geometry.skeleton import Skeleton
from shapescope.core.utils.array_types import Points

type Unit = Literal["mm", "px"]


class RotatedBox(NamedTuple):
    """The enclosing rectangle of least area, on the plane of the objects."""

    corners: Points  # (4, 2) in the image's pixels, with perspective; the first two span the length
    length: float
    width: float
    unit: Unit


@dataclass(frozen=True)
class Measurements:
    """The size of one shape. Lengths are in `unit`, and the area in its square.

    Attributes
    ----------
    length, width : float
        The longer and the shorter side of the enclosing rectangle of least area, at any rotation.
    area : float
        Without the holes, as `area` of scikit-image's `regionprops`.
    perimeter : float
        Of the outline, without the holes, as in ImageJ.
    equivalent_diameter : float
        Of the disc with this `area`, as `equivalent_diameter_area` of `regionprops`.
    hole_diameters : tuple of float
        The equivalent diameter of each hole, largest first.
    skeleton_length : float
        The sum over all branches of the pruned skeleton.
    circularity : float
        ``4 * pi * area / perimeter**2``, at most 1, as in ImageJ.
    solidity : float
        `area` over the area of the convex hull, as in `regionprops`.
    unit : {"mm", "px"}
    """

    length: float
    width: float
    area: float
    perimeter: float
    equivalent_diameter: float
    hole_diameters: tuple[float, ...]
    skeleton_length: float
    circularity: float
    solidity: float
    unit: Unit


def measure_region(
    rings: Sequence[Points],
    pixel_area: float,
    box: RotatedBox,
    skeleton: Skeleton | None,
    mm_per_pixel: float | None,
) -> Measurements:
    """Measure a region that is seen from above.

    Parameters
    ----------
    rings : sequence of ndarray of shape (n, 2)
        The outline, followed by the holes, in pixels.
    pixel_area : float
        Without the holes.
    box : RotatedBox
    skeleton : Skeleton or None
        With None, its length is NaN.
    mm_per_pixel : float or None
        With None, the result is in pixels.
    """
    factor = mm_per_pixel or 1.0
    outline, *holes = rings
    perimeter = compute_arc_lengths(outline).item(-1)
    hole_areas = sorted((compute_enclosed_area([hole]) for hole in holes), reverse=True)
    return Measurements(
        length=box.length,
        width=box.width,
        area=pixel_area * factor**2,
        perimeter=perimeter * factor,
        equivalent_diameter=compute_equivalent_diameter(pixel_area) * factor,
        hole_diameters=tuple(compute_equivalent_diameter(area) * factor for area in hole_areas),
        skeleton_length=skeleton.length * factor if skeleton else math.nan,
        circularity=min(4 * math.pi * pixel_area / perimeter**2, 1.0),
        solidity=min(pixel_area / compute_hull_area(outline), 1.0),
        unit=box.unit,
    )


def compute_rotated_box(outline: Points, scale: Scale | None) -> RotatedBox:
    """Compute the box of an (n, 2) `outline` in pixels, in millimetres if there is a `scale`."""
    points = scale.map_to_millimetres(outline) if scale else outline
    # OpenCV computes in single precision, with absolute tolerances.
    origin = points[0]
    step = math.dist(origin, points[len(points) // 2]) / len(points) or 1
    corners = cv2.boxPoints(cv2.minAreaRect(((points - origin) / step).astype(np.float32))).astype(float)
    corners = corners * step + origin
    first, second, third, _ = corners.tolist()
    length = math.dist(first, second)
    width = math.dist(second, third)
    if length < width:
        length, width = width, length
        corners = corners[[1, 2, 3, 0]]
    return RotatedBox(
        scale.map_to_pixels(corners) if scale else corners, length, width, "mm" if scale else "px"
    )


def compute_enclosed_area(rings: Sequence[Points]) -> float:
    """Compute the area inside `rings[0]` and outside the others. Unlike for moments, they may cross."""
    outline_area, *hole_areas = (cv2.contourArea(ring.astype(np.float32)) for ring in rings)
    return outline_area - sum(hole_areas)


def format_length(length: float) -> str:
    """Format a length for people: to four significant digits from 100 on, and otherwise to three."""
    return f"{length:.{max(2 - math.floor(math.log10(length or 1)), int(length < 1000))}f}"


def compute_equivalent_diameter(area: float) -> float:
    """Compute the diameter of the disc that has `area`."""
    return math.sqrt(4 * area / math.pi)
