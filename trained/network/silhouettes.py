"""Random two-dimensional shapes, as square masks of 0 to 255."""

import math
from typing import Any

import cv2
import numpy as np

from shapescope.trained.network.assets import Assets
from shapescope.trained.network.labels import Array, Rng
from shapescope.trained.network.textures import choose

SIDE = 160  # in pixels
RADIUS = 76  # pixels for one unit of a polygon's coordinates
ANGLES = np.linspace(0, 2 * np.pi, 192, endpoint=False)
UNIT_CIRCLE = np.column_stack((np.cos(ANGLES), np.sin(ANGLES)))


def draw_polygon(points: Any, mask: Array | None = None, level: int = 255) -> Array:
    """Fill a polygon whose coordinates run from -1 to 1, on `mask` or on an empty one."""
    mask = np.zeros((SIDE, SIDE), np.uint8) if mask is None else mask
    vertices = ((SIDE / 2 + RADIUS * np.asarray(points)) * 16).astype(np.int32)
    return cv2.fillPoly(mask, [vertices], [level], cv2.LINE_AA, 4)


def make_rectangle(left: float, top: float, right: float, bottom: float) -> Array:
    return np.array(((left, top), (right, top), (right, bottom), (left, bottom)))


def make_regular_polygon(vertex_count: int) -> Array:
    angles = (np.arange(vertex_count) + 0.5) * 2 * np.pi / vertex_count
    return np.column_stack((np.cos(angles), np.sin(angles)))


def draw_profile(radii: Array) -> Array:
    """Return a shape that is symmetric about the vertical axis, with these half widths from top to bottom."""
    heights = np.linspace(-1, 1, len(radii))
    return draw_polygon(
        np.vstack((np.column_stack((radii, heights)), np.column_stack((-radii, heights))[::-1]))
    )


def generate_ellipse(rng: Rng) -> Array:
    exponent = choose(rng, (1, 1, 1, rng.uniform(0.2, 1.3)))
    aspect = choose(rng, (1, rng.uniform(0.3, 1)))
    return draw_polygon(np.sign(UNIT_CIRCLE) * np.abs(UNIT_CIRCLE) ** exponent * (1, aspect))


def generate_ring(rng: Rng) -> Array:
    """Generate a washer, a nut or a gear."""
    teeth = 0.9 + 0.1 * np.tanh(3 * np.sin(ANGLES * rng.integers(6, 30)))
    mask = draw_polygon(choose(rng, (UNIT_CIRCLE, make_regular_polygon(6), UNIT_CIRCLE * teeth[:, None])))
    return draw_polygon(UNIT_CIRCLE * rng.uniform(0.2, 0.72), mask, 0)


def generate_polygon(rng: Rng) -> Array:
    """Generate a regular polygon or a star, which may be stretched."""
    if rng.random() < 0.2:
        points = make_regular_polygon(2 * choose(rng, (4, 5, 5, 5, 6, 8)))
        points[::2] *= rng.uniform(0.35, 0.7)
    else:
        points = make_regular_polygon(choose(rng, (3, 3, 4, 4, 4, 4, 5, 6, 8)))
    return draw_polygon(points * (1, choose(rng, (1, rng.uniform(0.3, 1)))))


def generate_plate(rng: Rng) -> Array:
    """Generate a bracket with notches and holes."""
    height = rng.uniform(0.2, 0.9)
    mask = draw_polygon(make_rectangle(-1, -height, 1, height))
    for _ in range(rng.integers(0, 4)):
        corner = np.array((rng.uniform(-1, 1), choose(rng, (-height, height))))
        draw_polygon(corner + make_rectangle(-1, -1, 1, 1) * rng.uniform(0.1, 0.6, 2) * (1, height), mask, 0)
    for x in np.linspace(-1, 1, rng.integers(2, 6))[1:-1]:
        draw_polygon((x, 0) + UNIT_CIRCLE * min(height * rng.uniform(0.3, 0.6), 0.22), mask, 0)
    return mask


def generate_screw(rng: Rng) -> Array:
    """Generate a screw, a nail or a pen."""
    steps = np.arange(300)
    radii = rng.uniform(0.03, 0.2) * (1 + choose(rng, (0, 0.2)) * np.sin(steps * rng.uniform(0.4, 1)))
    radii *= np.minimum((300 - steps) / choose(rng, (1, 40)), 1)
    radii[: rng.integers(0, 50)] = radii.max() * rng.uniform(1.2, 2.2)
    return draw_profile(radii)


def generate_tool(rng: Rng) -> Array:
    """Generate two ends on a shaft, as in a dumb-bell or a key; two crossed shafts are scissors."""
    mask = np.zeros((SIDE, SIDE), np.uint8)
    is_scissors = rng.random() < 0.4
    radius = rng.uniform(0.15, 0.26 if is_scissors else 0.42)
    width = radius * rng.uniform(0.15, 0.4)
    opening = rng.uniform(0.25, 0.6)
    has_holes = is_scissors or rng.random() < 0.35
    for angle in (-opening, opening) if is_scissors else (0,):
        axis = np.array((math.cos(angle), math.sin(angle)))
        normal = axis[::-1] * (-width, width)
        end = axis * (1 - radius)
        tip = normal * (0.2 if is_scissors else 1)
        draw_polygon((end + normal, end - normal, -end - tip, -end + tip), mask)
        for centre in (end,) if is_scissors or rng.random() < 0.4 else (end, -end):
            draw_polygon(centre + UNIT_CIRCLE * radius, mask)
            if has_holes:
                draw_polygon(centre + UNIT_CIRCLE * radius * 0.65, mask, 0)
    return mask


def generate_blob(rng: Rng) -> Array:
    radii = np.ones_like(ANGLES)
    amplitude = choose(rng, (0.1, 0.3))
    for frequency in range(2, rng.integers(3, 9)):
        radii += rng.normal(0, amplitude / frequency) * np.cos(frequency * ANGLES + rng.uniform(0, 7))
    radii = radii.clip(0.15)
    return draw_polygon(UNIT_CIRCLE * (radii / radii.max())[:, None] * (1, rng.uniform(0.5, 1)))


def generate_silhouette(rng: Rng, assets: Assets) -> Array:
    if rng.random() < 0.27:
        return assets.choose_image(rng, "silhouettes")
    common = (generate_ellipse, generate_polygon, generate_blob)
    return choose(rng, (*common, *common, generate_ring, generate_plate, generate_screw, generate_tool))(rng)
