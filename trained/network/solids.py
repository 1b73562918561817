"""Three-dimensional objects and furniture, rendered by sphere tracing.

A solid is a union of parts. A part is the intersection of a plan, extruded along the vertical axis,
with an elevation that is either extruded or revolved about that axis.
"""

import math
from typing import NamedTuple

import cv2
import numba
import numpy as np

from shapescope.trained.network import silhouettes
from shapescope.trained.network.assets import Assets
from shapescope.trained.network.labels import Array, Rng
from shapescope.trained.network.silhouettes import (
    RADIUS,
    SIDE,
    UNIT_CIRCLE,
    draw_polygon,
    draw_profile,
    make_rectangle,
)
from shapescope.trained.network.textures import blur, choose, crop_randomly, generate_albedo, multiply

RENDER_SIZE = 176  # in pixels
VIEW_RADIUS = 1.45  # half the width of the view, in the solid's units
MAX_STEPS = 48


def compile_kernel[Function](function: Function) -> Function:
    """Not `core.jit.kernel`, so that training needs nothing of the package but this directory."""
    return numba.njit(function, fastmath=True)


class Part(NamedTuple):
    """A solid, as the intersection of two extruded masks, or as an elevation that is revolved."""

    plan: Array
    elevation: Array
    is_revolved: bool = False


def _draw_box(half_width: float, top: float, bottom: float) -> Array:
    return draw_polygon(make_rectangle(-half_width, top, half_width, bottom))


def _generate_lathed_parts(rng: Rng) -> list[Part]:
    """Generate a bottle, a bulb, a can or a cup, with a cap or a handle."""
    heights = np.linspace(-1, 1, 120)
    width = rng.uniform(0.22, 0.8)
    shoulder = rng.uniform(-0.8, 0.1)
    neck = width * rng.uniform(0.25, 0.5)
    ramp = 0.5 + 0.5 * np.tanh((heights - shoulder) / rng.uniform(0.05, 0.3))
    radii = choose(
        rng,
        (
            neck + (width - neck) * ramp,
            np.full(120, width) * (1 - choose(rng, (0, 0.2)) * heights),
            np.maximum(np.sqrt((width**2 - (heights - 1 + width) ** 2).clip(0)), neck * (heights < 0.5)),
            np.interp(heights, np.linspace(-1, 1, 6), width * rng.uniform(0.3, 1, 6)),
        ),
    )
    elevation = draw_profile(radii)
    if rng.random() < 0.25:
        draw_polygon(
            make_rectangle(-0.85 * radii[:90].min(), -1.1, 0.85 * radii[:90].min(), 0.5), elevation, 0
        )
    everywhere = _draw_box(1, -1, 1)
    parts = [Part(everywhere, elevation, is_revolved=True)]
    if rng.random() < 0.45:
        ridges = (radii[0] + 0.02) * (1 + 0.06 * np.sin(heights * 50) * rng.integers(2))
        cap = draw_profile(ridges)
        cap[int(SIDE * rng.uniform(0.08, 0.3)) :] = 0
        parts.append(Part(everywhere, cap, is_revolved=True))
    elif rng.random() < 0.5:
        centre = (min(radii[60], 0.62), 0)
        handle = draw_polygon(centre + UNIT_CIRCLE * (0.38, 0.6))
        draw_polygon(centre + UNIT_CIRCLE * (0.26, 0.46), handle, 0)
        parts.append(Part(_draw_box(1, -0.08, 0.08), handle))
    return parts


def _generate_box_parts(rng: Rng) -> list[Part]:
    """Generate a box, which may have a shackle or prongs."""
    half_width = rng.uniform(0.35, 0.9)
    depth = rng.uniform(0.06, 0.6)
    has_attachment = rng.random() < 0.3
    top = rng.uniform(-0.4, 0.1) if has_attachment else -rng.uniform(0.3, 1)
    exponent = choose(rng, (0.02, 0.15, 0.5))
    plan = draw_polygon(np.sign(UNIT_CIRCLE) * np.abs(UNIT_CIRCLE) ** exponent * (half_width, depth))
    parts = [Part(plan, _draw_box(1, top, 0.9))]
    if has_attachment:
        arch = np.sign(UNIT_CIRCLE) * np.abs(UNIT_CIRCLE) ** 0.7 * (0.8 * half_width, 0.8)
        loop = draw_polygon(arch - (0, 0.2))
        draw_polygon(arch * (0.68, 0.82) - (0, 0.2), loop, 0)
        loop[: choose(rng, (0, 0, 30))] = 0
        parts.append(Part(_draw_box(1, -0.06, 0.06), loop))
    return parts


def generate_object_parts(rng: Rng, assets: Assets) -> list[Part]:
    kind = choose(rng, ("lathed", "lathed", "lathed", "box", "box", "ring", "bolt", "plate", "extruded"))
    if kind == "lathed":
        return _generate_lathed_parts(rng)
    if kind == "box":
        return _generate_box_parts(rng)
    if kind == "bolt":
        head = Part(draw_polygon(silhouettes.make_regular_polygon(6) * 0.36), _draw_box(1, -1, -0.72))
        return [Part(_draw_box(1, -1, 1), silhouettes.generate_screw(rng), is_revolved=True), head]
    height = rng.uniform(0.08, 0.6)
    elevation = _draw_box(1.02, -height, height)
    if kind == "ring":
        groove = make_rectangle(rng.uniform(0.55, 0.7), -1, rng.uniform(0.6, 0.85), -0.7 * height)
        return [Part(silhouettes.generate_ring(rng), draw_polygon(groove, elevation, 0), is_revolved=True)]
    if kind == "plate":
        draw_polygon(make_rectangle(-0.85, -1, choose(rng, (-0.85, 0.85, 1.1)), height - 0.12), elevation, 0)
        plan = silhouettes.generate_plate(rng)
        return [Part(plan, elevation) if rng.random() < 0.6 else Part(_draw_box(1, -1, 1), plan)]
    return [Part(silhouettes.generate_silhouette(rng, assets), _draw_box(1.02, -height / 2, height / 2))]


def generate_furniture_parts(rng: Rng) -> list[Part]:
    """Generate a table, a chair or a lamp, on four legs or on a pedestal."""
    top = rng.uniform(-0.95, 0.1)
    half_width = rng.uniform(0.35, 0.9)
    leg = rng.uniform(0.025, 0.06)
    square = _draw_box(half_width, -half_width, half_width)
    slab = _draw_box(half_width, top, top + choose(rng, (0.06, 0.06, 0.12, 0.5)))
    legs = np.zeros_like(slab)
    if rng.random() < 0.45:
        draw_polygon(make_rectangle(-leg, -1, leg, 1), legs)
        draw_polygon(make_rectangle(-1, -leg, 1, leg), legs)
        column = draw_polygon(
            ((0, 0.8), (0.5, 0.95), (0.5, 1), (-0.5, 1), (-0.5, 0.95)), _draw_box(leg, top, 1)
        )
        base = choose(rng, (legs, legs, square))
        parts = [Part(square, slab, rng.random() < 0.75), Part(base, column, is_revolved=True)]
    else:
        for corner in make_rectangle(-1, -1, 1, 1):
            draw_polygon(corner * (half_width - 2 * leg) + make_rectangle(-leg, -leg, leg, leg), legs)
        parts = [Part(square, slab), Part(legs, _draw_box(1, top, 1))]
    if top > -0.2:
        parts.append(Part(_draw_box(half_width, -half_width, 0.1 - half_width), _draw_box(1, -1, top)))
    return parts


def _compute_signed_distance(mask: Array) -> Array:
    inside = (mask > 127).view(np.uint8)
    distance = cv2.distanceTransform(1 - inside, cv2.DIST_L2, 5) - cv2.distanceTransform(
        inside, cv2.DIST_L2, 5
    )
    return cv2.GaussianBlur(distance.clip(-SIDE, SIDE), (0, 0), 1) / RADIUS


@compile_kernel
def _sample_field(field: Array, x: float, y: float) -> float:
    """Interpolate a signed distance field, and extend it beyond its edges."""
    column = min(max(SIDE / 2 + RADIUS * x, 0), SIDE - 1.001)
    row = min(max(SIDE / 2 + RADIUS * y, 0), SIDE - 1.001)
    left = int(column)
    top = int(row)
    upper = field[top, left] + (column - left) * (field[top, left + 1] - field[top, left])
    lower = field[top + 1, left] + (column - left) * (field[top + 1, left + 1] - field[top + 1, left])
    return upper + (row - top) * (lower - upper) + max(abs(x) - 1.05, abs(y) - 1.05, 0)


@compile_kernel
def _compute_distance(fields: Array, is_revolved: Array, x: float, y: float, z: float) -> tuple[float, int]:
    """Compute the distance from a point to the solid, and the index of the nearest part."""
    nearest = 9.0
    nearest_index = 0
    for index in range(len(fields)):
        across = math.sqrt(x * x + z * z) if is_revolved[index] else x
        distance = max(_sample_field(fields[index, 0], x, z), _sample_field(fields[index, 1], across, y))
        if distance < nearest:
            nearest = distance
            nearest_index = index
    return nearest, nearest_index


@compile_kernel
def _trace_rays(fields: Array, is_revolved: Array, rotation: Array, output: Array) -> None:
    """For each pixel that hits, write position (3), gradient (3), ambient light and part number."""
    size = len(output)
    for row in range(size):
        for column in range(size):
            u = VIEW_RADIUS * (2 * column / size - 1)
            v = VIEW_RADIUS * (2 * row / size - 1)
            depth = -1.6
            for _ in range(MAX_STEPS):
                scale = 1 + 0.12 * depth  # perspective
                x = scale * (rotation[0, 0] * u + rotation[0, 1] * v) + rotation[0, 2] * depth
                y = scale * (rotation[1, 0] * u + rotation[1, 1] * v) + rotation[1, 2] * depth
                z = scale * (rotation[2, 0] * u + rotation[2, 1] * v) + rotation[2, 2] * depth
                distance, index = _compute_distance(fields, is_revolved, x, y, z)
                depth += distance
                if distance < 0.006 or depth > 1.6:
                    break
            if distance < 0.012:
                dx = (_compute_distance(fields, is_revolved, x + 0.02, y, z)[0] - distance) / 0.02
                dy = (_compute_distance(fields, is_revolved, x, y + 0.02, z)[0] - distance) / 0.02
                dz = (_compute_distance(fields, is_revolved, x, y, z + 0.02)[0] - distance) / 0.02
                clearance = _compute_distance(fields, is_revolved, x + dx / 4, y + dy / 4, z + dz / 4)[0]
                output[row, column] = (x, y, z, dx, dy, dz, min(0.35 + 3 * clearance, 1.0), index + 1.0)


def make_rotation(pitch: float, yaw: float) -> Array:
    """Map view coordinates to those of an object that is seen from `pitch` radians above."""
    return cv2.Rodrigues(np.array((0.0, yaw, 0)))[0] @ cv2.Rodrigues(np.array((-pitch, 0.0, 0)))[0]


def shade_surface(rng: Rng, assets: Assets, albedo: Array, normals: Array) -> Array:
    """Light a matte, glossy or metallic surface. Its unit `normals` have z towards the viewer."""
    light = np.array((*rng.normal(0, 0.7, 2), 1), np.float32)
    diffuse = (normals @ (light / np.linalg.norm(light))).clip(0.01, 1)
    ambient = rng.uniform(0.25, 0.9)
    colour = multiply(albedo, ambient + (1.15 - ambient) * diffuse)
    if rng.random() < 0.4:
        environment = blur(
            crop_randomly(rng, assets.choose_image(rng, "rooms"), 48, 0.8), rng.uniform(0.6, 3)
        )
        environment = cv2.cvtColor(environment, cv2.COLOR_RGB2GRAY) ** 1.5
        environment /= environment.mean() + 0.01
        reflection = cv2.remap(
            environment, 24 + 22 * normals[..., 0], 24 + 22 * normals[..., 1], cv2.INTER_LINEAR
        )
        if rng.random() < 0.5:
            colour = multiply(colour, 0.2 + 0.8 * reflection)
        else:
            colour += rng.uniform(0.02, 0.12) * reflection[..., None]
    if rng.random() < 0.5:
        colour += (rng.uniform(0.2, 1) * np.exp((diffuse - 1) * rng.uniform(15, 150)))[..., None]
    return colour.clip(0, 1)


def render_solid(rng: Rng, assets: Assets, parts: list[Part], pitch: float) -> Array:
    """Render an RGBA image, in which the solid is upright and seen from `pitch` radians above."""
    fields = np.array([[_compute_signed_distance(mask) for mask in part[:2]] for part in parts])
    rotation = make_rotation(pitch, rng.uniform(0, 2 * np.pi))
    output = np.zeros((RENDER_SIZE, RENDER_SIZE, 8))
    _trace_rays(fields, np.array([part.is_revolved for part in parts]), rotation, output)
    output = output.astype(np.float32)
    normals = output[..., 3:6] @ (rotation * (1, 1, -1)).astype(np.float32)
    normals /= np.linalg.norm(normals, axis=-1, keepdims=True) + 1e-6
    coordinates = [
        64 + 44 * (output[..., 0] + 0.6 * output[..., 2]),
        64 + 44 * (output[..., 1] + 0.2 * output[..., 2]),
    ]
    if rng.random() < 0.5:
        coordinates.reverse()
    colour = np.zeros_like(normals)
    for number in range(1, len(parts) + 1):
        texture = generate_albedo(rng, assets, 128)
        albedo = cv2.remap(
            texture, coordinates[0], coordinates[1], cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT
        )
        np.copyto(colour, shade_surface(rng, assets, albedo, normals), where=output[..., 7:] == number)
    alpha = (output[..., 7] > 0).astype(np.float32)
    return np.dstack((extend_colours(multiply(colour, output[..., 6].clip(0.2)), alpha), blur(alpha, 0.5)))


def extend_colours(colour: Array, alpha: Array) -> Array:
    """Spread colours a few pixels beyond `alpha`, so that resampling leaves no fringe."""
    weights = (alpha > 0.9).astype(np.float32)
    coverage = cv2.blur(weights, (7, 7))
    spread = multiply(cv2.blur(multiply(colour, weights), (7, 7)), 1 / (coverage + 1e-5))
    return np.where(((weights == 0) & (coverage > 1e-3))[..., None], spread, colour)
