"""Parametric shapes, for the demo scene, the cut-out sheet and the `sketches` model.

Each generator takes `uniform(low, high)`, which samples its proportions, and returns upright rings of
x + iy points with y down: the outline, then any holes. Seeded data depends on the order of the samples.
"""

from collections.abc import Callable

import cv2
import numpy as np

from shapescope.core.utils.array_types import Array, ImageArray, Points

type UniformSampler = Callable[[float, float], float]

SUBPIXEL_BITS = 4  # fractional bits of the fixed-point coordinates that OpenCV rasterises


def generate_figure(name: str, rng: np.random.Generator | None = None) -> list[Points]:
    """Generate the rings of a figure.

    Parameters
    ----------
    name : str
        A key of `FIGURES`.
    rng : Generator, optional
        Samples the proportions. Without it, each is the midpoint of its range.

    Returns
    -------
    rings : list of ndarray of shape (point_count, 2)
        The outline, then any holes, as x, y with y down. The bounding box is centred on the origin, and
        the farthest point is at distance 1.
    """
    rings = FIGURES[name](rng.uniform if rng else compute_midpoint)
    outline = rings[0]
    centre = complex(outline.real.min() + outline.real.max(), outline.imag.min() + outline.imag.max()) / 2
    radius = np.abs(outline - centre).max()
    return [((ring - centre) / radius).view(float).reshape(-1, 2) for ring in rings]


def paint_rings(image: ImageArray, rings: list[Points], colour: tuple[int, ...]) -> None:
    """Fill `rings`, given as x, y in pixels, into `image` in place, with anti-aliased edges."""
    fixed_point_rings = [np.round(ring * 2**SUBPIXEL_BITS).astype(np.int32) for ring in rings]
    cv2.fillPoly(image, fixed_point_rings, colour, cv2.LINE_AA, SUBPIXEL_BITS)


def compute_midpoint(low: float, high: float) -> float:
    """Sample without randomness, as a `UniformSampler`."""
    return (low + high) / 2


def make_regular_polygon(vertex_count: int) -> Array:
    """Return vertices on the unit circle, clockwise from the top."""
    return -1j * np.exp(2j * np.pi * np.arange(vertex_count) / vertex_count)


def scale_x(points: Array, factor: float) -> Array:
    """Stretch points x + iy horizontally."""
    return points.real * factor + 1j * points.imag


def mirror_right_half(*points: complex) -> Array:
    """Complete an outline that is symmetric about the y axis, from the points of its right half."""
    right_half = np.array(points, complex)
    return np.concatenate((right_half, -right_half[::-1].conj()))


def _generate_circle(uniform: UniformSampler) -> list[Array]:
    return [scale_x(make_regular_polygon(120), uniform(0.9, 1.1))]


def _generate_square(uniform: UniformSampler) -> list[Array]:
    return [scale_x(make_regular_polygon(4) * (1 + 1j), uniform(0.8, 1.2))]


def _generate_triangle(uniform: UniformSampler) -> list[Array]:
    apex_x = uniform(-1, 1) ** 3
    height = uniform(1.3, 2.16)
    return [np.array((apex_x - 1j * height, 1, -1))]


def _generate_star(uniform: UniformSampler) -> list[Array]:
    inner_radius = uniform(0.33, 0.57)
    return [make_regular_polygon(10) * np.tile((1, inner_radius), 5)]


def _generate_heart(uniform: UniformSampler) -> list[Array]:
    tip = 1j * uniform(1.6, 2.3)
    flank_bulge = uniform(0, 0.22)
    lobe_centre = uniform(0.7, 0.98)
    centre_to_tip = tip - lobe_centre
    # The lobe is an arc of a unit circle, from the y axis to the tangent through the tip.
    start_angle = -np.arccos(-lobe_centre)
    end_angle = np.angle(centre_to_tip) - np.arccos(1 / abs(centre_to_tip))
    lobe = lobe_centre + np.exp(1j * np.linspace(start_angle, end_angle, 40))
    fractions = np.linspace(0, 1, 20)[1:]
    chord = tip - lobe[-1]
    flank = lobe[-1] + chord * (fractions - 1j * flank_bulge * fractions**2 * (1 - fractions))
    return [mirror_right_half(*lobe, *flank)]


def _generate_cross(uniform: UniformSampler) -> list[Array]:
    half_width = uniform(0.17, 0.45)
    bottom = 1 + max(uniform(-1.6, 0.9), 0)
    vertices = (
        complex(half_width, -1),
        complex(half_width, -half_width),
        complex(1, -half_width),
        complex(1, half_width),
        complex(half_width, half_width),
        complex(half_width, bottom),
    )
    return [mirror_right_half(*vertices)]


def _generate_arrow(uniform: UniformSampler) -> list[Array]:
    shaft_half_width = uniform(0.2, 0.6)
    head_length = uniform(0.9, 1.6)
    shaft_length = uniform(0.9, 2.5)
    outline = mirror_right_half(-1j * head_length, 1, shaft_half_width, shaft_half_width + 1j * shaft_length)
    return [1j * outline]


def _generate_moon(uniform: UniformSampler) -> list[Array]:
    outer_half_angle = uniform(1.65, 2.35)
    thickness = uniform(0.4, 0.8)
    outer_arc = -np.exp(1j * np.linspace(-outer_half_angle, outer_half_angle, 60))
    # The inner arc passes through both tips, and crosses the x axis at `inner_x`.
    tip = outer_arc[-1]
    inner_x = thickness - 1
    inner_centre = (1 - inner_x**2) / (2 * (tip.real - inner_x))
    inner_half_angle = np.pi - abs(np.angle(tip - inner_centre))
    inner_directions = np.exp(1j * np.linspace(inner_half_angle, -inner_half_angle, 60))[1:-1]
    inner_arc = inner_centre - (inner_centre - inner_x) * inner_directions
    return [np.concatenate((outer_arc, inner_arc))]


def _generate_hexagon(uniform: UniformSampler) -> list[Array]:
    return [scale_x(make_regular_polygon(6), uniform(0.9, 1.1))]


def _generate_ring(uniform: UniformSampler) -> list[Array]:
    (outline,) = _generate_circle(uniform)
    hole = outline[::-1] * uniform(0.3, 0.8)
    return [outline, hole]


def _generate_fish(uniform: UniformSampler) -> list[Array]:
    body_half_width = uniform(0.42, 0.68)
    body_end_angle = uniform(2.6, 2.95)
    tail_half_width = uniform(0.35, 0.6)
    tail_length = uniform(0.4, 0.65)
    taper_exponent = uniform(1, 1.5)
    notch_depth = tail_length * uniform(0, 0.5)
    angles = np.linspace(0, body_end_angle, 40)
    body = body_half_width * np.sin(angles) ** taper_exponent - 1j * np.cos(angles)
    tail_end = body[-1].imag + tail_length
    return [1j * mirror_right_half(*body, tail_half_width + 1j * tail_end, 1j * (tail_end - notch_depth))]


def _generate_house(uniform: UniformSampler) -> list[Array]:
    roof_slope = uniform(0.7, 1.3)
    roof_half_width = 1 + max(uniform(-0.1, 0.45), 0)
    wall_height = uniform(1.1, 1.8)
    has_door = uniform(0, 1) > 0.6
    vertices = [-1j * roof_slope * roof_half_width, roof_half_width, 1, 1 + 1j * wall_height]
    if has_door:
        vertices += [0.25 + 1j * wall_height, 0.25 + 0.35j * wall_height]
    return [mirror_right_half(*vertices)]


def _generate_lightning(uniform: UniformSampler) -> list[Array]:
    half_width = uniform(0.4, 0.7)
    step_half_height = uniform(0.1, 0.22)
    top_width = max(uniform(-0.6, 0.5), 0)
    vertices = (
        0.3 - top_width - 1j,
        0.3 - 1j,
        0.1 - 1j * step_half_height,
        half_width - 1j * step_half_height,
        -0.3 + 1j,
        -0.1 + 1j * step_half_height,
        -half_width + 1j * step_half_height,
    )
    return [np.array(vertices)]


def _generate_crown(uniform: UniformSampler) -> list[Array]:
    half_width = uniform(1, 1.3)
    side_height = uniform(1.1, 1.5)
    notch_height = uniform(0.5, 0.8)
    centre_height = side_height * uniform(1, 1.3)
    notch = 0.52 * half_width - 1j * notch_height
    return [mirror_right_half(-1j * centre_height, notch, half_width - 1j * side_height, 1)]


def _generate_cloud(uniform: UniformSampler) -> list[Array]:
    """Cast rays from the origin to the boundary of a union of discs with a flat base."""
    directions = make_regular_polygon(180)
    discs = (
        (-0.85, uniform(0.45, 0.55)),
        (0.85, uniform(0.4, 0.6)),
        (-0.25, uniform(0.7, 0.9)),
        (0.4, uniform(0.55, 0.75)),
    )
    distances = np.zeros(len(directions))
    for centre_x, radius in discs:
        elevation = radius if abs(centre_x) > 0.5 else radius * 1.15
        centre_in_ray_frame = complex(centre_x, 0.5 - elevation) * directions.conj()
        discriminants = radius**2 - centre_in_ray_frame.imag**2
        exit_distances = centre_in_ray_frame.real + np.sqrt(np.abs(discriminants))
        distances = np.maximum(distances, np.where(discriminants > 0, exit_distances, 0))
    is_base = (directions.imag > 0) & (np.abs(directions.real) < 1.7 * directions.imag)
    base_distances = 0.5 / np.maximum(directions.imag, 0.1)
    return [directions * np.where(is_base, base_distances, distances)]


def _generate_hourglass(uniform: UniformSampler) -> list[Array]:
    half_height = uniform(1.2, 1.8)
    neck_half_width = uniform(0.1, 0.3)
    return [mirror_right_half(1 - 1j * half_height, neck_half_width, 1 + 1j * half_height)]


FIGURES: dict[str, Callable[[UniformSampler], list[Array]]] = {
    "circle": _generate_circle,
    "square": _generate_square,
    "triangle": _generate_triangle,
    "star": _generate_star,
    "heart": _generate_heart,
    "cross": _generate_cross,
    "arrow": _generate_arrow,
    "moon": _generate_moon,
    "hexagon": _generate_hexagon,
    "ring": _generate_ring,
    "fish": _generate_fish,
    "house": _generate_house,
    "lightning": _generate_lightning,
    "crown": _generate_crown,
    "cloud": _generate_cloud,
    "hourglass": _generate_hourglass,
}
