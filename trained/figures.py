"""Parametric figures and desk objects, beyond those of the demo scene, for the `sketches` model.

A generator returns layers of upright polygons, as x + iy with y down. Each is painted over those before it.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import scipy

from shapescope.core.sources.synthetic_shapes import (
    FIGURES,
    UniformSampler,
    make_regular_polygon,
    mirror_right_half,
    scale_x,
)
from shapescope.core.utils.array_types import Array

UNIT_CIRCLE = make_regular_polygon(90)


class Layer(NamedTuple):
    """A polygon that is added to a figure, or cut out of it."""

    points: Array
    is_hole: bool = False


type FigureGenerator = Callable[[UniformSampler], list[Layer]]


def _make_box(left: float, top: float, right: float, bottom: float) -> Array:
    return np.array((complex(left, top), complex(right, top), complex(right, bottom), complex(left, bottom)))


def _make_superellipse(half_width: float, half_height: float, exponent: float = 1.0) -> Array:
    """Return an ellipse, which approaches a rectangle as `exponent` falls to 0."""
    x, y = (np.sign(values) * np.abs(values) ** exponent for values in (UNIT_CIRCLE.real, UNIT_CIRCLE.imag))
    return half_width * x + 1j * half_height * y


def _make_profile(*knots: tuple[float, float]) -> Array:
    """Return a smooth symmetric outline through (y, half width) `knots`, from top to bottom."""
    heights, half_widths = np.transpose(knots)
    samples = np.union1d(heights, np.linspace(heights[0], heights[-1], 120))
    return mirror_right_half(
        *(scipy.interpolate.pchip_interpolate(heights, half_widths, samples) + 1j * samples)
    )


def _make_layers(*polygons: Array, holes: Sequence[Array] = ()) -> list[Layer]:
    return [*map(Layer, polygons), *(Layer(hole, is_hole=True) for hole in holes)]


def _wrap_demo_figure(name: str) -> FigureGenerator:
    def generate_layers(uniform: UniformSampler) -> list[Layer]:
        outline, *holes = FIGURES[name](uniform)
        return _make_layers(outline, holes=holes)

    return generate_layers


def _generate_pentagon(uniform: UniformSampler) -> list[Layer]:
    return _make_layers(scale_x(make_regular_polygon(5), uniform(0.9, 1.1)))


def _generate_octagon(uniform: UniformSampler) -> list[Layer]:
    return _make_layers(scale_x(make_regular_polygon(8) * np.exp(1j * np.pi / 8), uniform(0.93, 1.07)))


def _generate_rectangle(uniform: UniformSampler) -> list[Layer]:
    return _make_layers(_make_box(0, 0, 1.35 + 4 * uniform(0, 1) ** 2.5, 1))


def _generate_ellipse(uniform: UniformSampler) -> list[Layer]:
    return _make_layers(_make_superellipse(1.3 + 2.2 * uniform(0, 1) ** 2, 1))


def _generate_semicircle(uniform: UniformSampler) -> list[Layer]:
    overshoot = uniform(-0.1, 0.1)
    arc = np.exp(-1j * np.linspace(-overshoot, np.pi + overshoot, 80))
    return _make_layers(scale_x(arc, uniform(0.88, 1.12)))


def _generate_trapezoid(uniform: UniformSampler) -> list[Layer]:
    top_half_width = uniform(0.35, 0.7)
    top_centre = (1 - top_half_width) * uniform(-1, 1) ** 3 - 1j * uniform(0.7, 1.7)
    return _make_layers(np.array((top_centre - top_half_width, top_centre + top_half_width, 1, -1)))


def _generate_parallelogram(uniform: UniformSampler) -> list[Layer]:
    width = uniform(1.3, 2.4)
    side = np.exp(-1j * np.radians(uniform(45, 73)))
    return _make_layers(np.array((side, side + width, width, 0)))


def _generate_diamond(uniform: UniformSampler) -> list[Layer]:
    return _make_layers(scale_x(make_regular_polygon(4), uniform(0.45, 0.76)))


def _generate_gear(uniform: UniformSampler) -> list[Layer]:
    tooth_count = round(7 * 4 ** uniform(0, 1))
    angles = np.linspace(0, 2 * np.pi, 720, endpoint=False)
    teeth = np.clip(uniform(1.5, 5) * np.sin(tooth_count * angles), -1, 1)
    radii = 1 + teeth * uniform(0.8, 1.4) / (tooth_count + 1)
    holes = [UNIT_CIRCLE * uniform(0.12, 0.55)] if uniform(0, 1) < 0.8 else []
    return _make_layers(radii * np.exp(1j * angles), holes=holes)


def _generate_nut(uniform: UniformSampler) -> list[Layer]:
    outline = make_regular_polygon(6) * 1j
    outline = np.linspace(outline, np.roll(outline, -1), 20, endpoint=False).T.ravel()
    chamfered = outline / np.maximum(np.abs(outline) / uniform(0.96, 1.03), 1)
    return _make_layers(chamfered, holes=[UNIT_CIRCLE * uniform(0.3, 0.6)])


def _generate_screw(uniform: UniformSampler) -> list[Layer]:
    """Generate a screw or a bolt from the side, with a shank of radius 1."""
    length = uniform(4.5, 22)
    heights = np.linspace(0, length, 400)
    thread_depth = max(uniform(-0.15, 0.3), 0)
    is_threaded = heights > length * max(uniform(-0.6, 0.5), 0)
    half_widths = 1 + thread_depth * is_threaded * (2 * np.abs(heights / uniform(0.4, 1.1) % 1 * 2 - 1) - 1)
    half_widths *= np.minimum((length - heights) / max(uniform(-3, 3.5), 0.01), 1)
    radius = uniform(1.5, 2.3)
    height = uniform(0.8, 1.8)
    heads = (
        _make_profile((-0.6 * height, radius), (-0.5 * height, radius), (0.6 * height, 0.9)),
        _make_box(-radius, -height, radius, 0.01),
        radius * np.cos(np.linspace(0, np.pi, 30)) - 1j * height * np.sin(np.linspace(0, np.pi, 30)) + 0.01j,
        _make_superellipse(radius, height, uniform(0.3, 1)),  # seen a little from above
    )
    return _make_layers(mirror_right_half(*(half_widths + 1j * heights)), heads[int(uniform(0, 3.99))])


def _generate_scissors(uniform: UniformSampler) -> list[Layer]:
    """Generate two blades on a pivot at the origin, closed or open."""
    opening = max(uniform(-0.25, 0.55), 0)
    blade_length = uniform(0.9, 1.5)
    blade_width = uniform(0.07, 0.14)
    reach = uniform(0.55, 0.9)
    loop_width = uniform(0.19, 0.28)
    loop_length = loop_width * uniform(1.05, 1.7)
    rim = uniform(0.05, 0.1)
    solids = []
    holes = []
    for side, stretch in ((1, 1), (-1, max(uniform(0.5, 1.45), 1))):
        rotation = np.exp(-1j * side * opening)
        centre = side * loop_width * 0.97 + 1j * reach * (1 + stretch) / 2
        blade = _make_profile(
            (-blade_length, 0.015), (-0.6 * blade_length, 0.7 * blade_width), (0.1, blade_width)
        )
        arm = side * blade_width * np.array((-1, 1, 0.5, -1.5)) + (0, 0, centre, centre)
        loop = _make_superellipse(loop_width, loop_length * stretch) + centre
        solids += [blade * rotation, arm * rotation, loop * rotation]
        holes.append((_make_superellipse(loop_width - rim, loop_length * stretch - rim) + centre) * rotation)
    return _make_layers(*solids, holes=holes if uniform(0, 1) < 0.85 else [])


def _generate_key(uniform: UniformSampler) -> list[Layer]:
    length = uniform(2.8, 4.2)
    half_width = uniform(0.25, 0.42)
    bow = _make_superellipse(1, uniform(0.8, 1.1), uniform(0.5, 1.1))
    cuts = [
        complex(half_width * (1 - index % 2 * uniform(0.2, 0.9)), height)
        for index, height in enumerate(np.linspace(1.4, length - 0.3, 2 * round(uniform(3, 6)) + 1))
    ]
    blade = np.array((half_width, *cuts, 1j * length, complex(-half_width, length - 0.2), -half_width))
    shoulder = _make_box(-half_width * 1.3, 0, half_width * 1.3, uniform(0.9, 1.4))
    hole = _make_superellipse(uniform(0.15, 0.45), uniform(0.15, 0.25)) - 1j * uniform(0.3, 0.5)
    return _make_layers(bow, blade, shoulder, holes=[hole] if uniform(0, 1) < 0.8 else [])


def _generate_eyeglasses(uniform: UniformSampler) -> list[Layer]:
    """Generate a frame from the front, with clear or dark lenses, and with or without its temples."""
    half_height = uniform(0.6, 1)
    offset = uniform(1.15, 1.35)
    rim = uniform(0.1, 0.24)
    exponent = uniform(0.5, 1)
    bridge_y = -half_height * uniform(0.2, 0.7)
    hinge_x = offset + uniform(1.05, 1.3)
    solids = [_make_box(-hinge_x, bridge_y - rim, hinge_x, bridge_y + rim / 2)]
    solids += [_make_superellipse(1, half_height, exponent) + side * offset for side in (-1, 1)]
    if uniform(0, 1) < 0.4:
        temple = complex(uniform(-1.2, 0.3), -uniform(1, 4))
        for side in (-1, 1):
            corners = np.array((0, temple, temple - 1.3 * rim, -1.3 * rim)) + complex(hinge_x, bridge_y)
            solids.append(scale_x(corners, side))
    lenses = [_make_superellipse(1 - rim, half_height - rim, exponent) + side * offset for side in (-1, 1)]
    return _make_layers(*solids, holes=lenses if uniform(0, 1) < 0.5 else [])


def _make_cutlery_handle(uniform: UniformSampler, length: float) -> Array:
    neck = uniform(0.15, 0.3)
    end = uniform(0.3, 0.6)
    return _make_profile(
        (0, 0.5), (uniform(1.6, 2.4), neck), (length - 0.8, end), (length - 0.15, 0.7 * end), (length, 0)
    )


def _generate_spoon(uniform: UniformSampler) -> list[Layer]:
    bowl = _make_superellipse(1, uniform(1.1, 1.7))
    egg = bowl.real * (1 + uniform(0, 0.1) * bowl.imag) + 1j * bowl.imag
    return _make_layers(egg, _make_cutlery_handle(uniform, uniform(6, 9)))


def _generate_fork(uniform: UniformSampler) -> list[Layer]:
    tine_count = round(uniform(3.2, 4.4))
    tine_length = uniform(2.4, 4)
    tine_half_width = uniform(0.5, 0.68) / tine_count
    tine = _make_profile((-tine_length, 0.3 * tine_half_width), (0, tine_half_width))
    tines = [tine + x for x in np.linspace(tine_half_width - 1, 1 - tine_half_width, tine_count)]
    head = _make_profile((-0.1, 1), (0.7, 0.9), (1.8, 0.2))
    return _make_layers(*tines, head, _make_cutlery_handle(uniform, uniform(9, 13)))


def _generate_pencil(uniform: UniformSampler) -> list[Layer]:
    """Generate a pencil or a pen, which may have a clip."""
    length = uniform(16, 42)
    body = mirror_right_half(0.15, 1 + 1j * uniform(3, 6), 1 + 1j * (length - 0.3), 0.7 + 1j * length)
    clip = _make_box(0, 0.68 * length, uniform(1.3, 1.7), 0.97 * length)
    return _make_layers(body, clip) if uniform(0, 1) < 0.3 else _make_layers(body)


def _generate_screwdriver(uniform: UniformSampler) -> list[Layer]:
    handle_length = uniform(5.5, 9)
    waist = uniform(0.65, 1)
    handle = _make_profile(
        (0, 0.4),
        (0.3, 0.9),
        (0.25 * handle_length, waist),
        (0.6 * handle_length, 1),
        (handle_length - 0.4, 0.85),
        (handle_length, 0.3),
    )
    radius = uniform(0.15, 0.3)
    tip_y = -handle_length * uniform(0.7, 1.5)
    shaft = _make_profile(
        (tip_y, radius * uniform(0.2, 1)),
        (tip_y + 0.7, radius * uniform(1, 1.4)),
        (tip_y + 1.5, radius),
        (1, radius),
    )
    return _make_layers(handle, shaft)


def _generate_hammer(uniform: UniformSampler) -> list[Layer]:
    half_width = uniform(0.18, 0.3)
    handle = _make_profile(
        (0, 0.8 * half_width), (2, 0.8 * half_width), (uniform(4, 6), half_width * uniform(1, 1.4))
    )
    half_height = uniform(0.22, 0.4)
    droop = max(uniform(-0.3, 0.7), 0)
    face = _make_box(-uniform(0.7, 1.1), -half_height, 0.2, half_height)
    claw = np.array(
        (
            -1j * half_height,
            0.7 - 0.7j * half_height,
            uniform(1, 1.4) + 1j * droop,
            0.6 + 0.6j * half_height,
            1j * half_height,
        )
    )
    return _make_layers(handle, face, claw)


def _generate_bottle(uniform: UniformSampler) -> list[Layer]:
    height = uniform(5.5, 8.5)
    neck = uniform(0.3, 0.48)
    neck_length = height * uniform(0.06, 0.3)
    shoulder_y = neck_length + height * uniform(0.1, 0.28)
    waist = min(uniform(0.85, 1.3), 1)
    return _make_layers(
        _make_profile(
            (0, neck * uniform(1, 1.15)),
            (neck_length, neck),
            (shoulder_y, 1),
            ((shoulder_y + height) / 2, waist),
            (height - 0.3, 1),
            (height, 0.85),
        )
    )


def _generate_mug(uniform: UniformSampler) -> list[Layer]:
    half_height = uniform(0.85, 1.4)
    base = min(uniform(0.65, 1.2), 1)
    body = _make_profile(
        (-half_height, 1), (0.7 * half_height, (1 + 3 * base) / 4), (half_height, 0.9 * base)
    )
    tilt = uniform(0.02, 0.4)  # the rim and the base show as ellipses
    ends = (
        _make_superellipse(1, tilt) - 1j * half_height,
        _make_superellipse(0.9 * base, tilt) + 1j * half_height,
    )
    reach = uniform(0.5, 0.8)
    handle_half_height = half_height * uniform(0.55, 0.8)
    rim = uniform(0.14, 0.24)
    exponent = uniform(0.6, 1)
    handle = _make_layers(
        _make_superellipse(reach, handle_half_height, exponent) + 1,
        holes=[_make_superellipse(reach - rim, handle_half_height - rim, exponent) + 1],
    )
    return handle + _make_layers(body, *ends)


def _generate_banana(uniform: UniformSampler) -> list[Layer]:
    half_width = uniform(0.14, 0.21)
    stem = uniform(0.12, 0.25)
    straight = _make_profile(
        (-1 - stem, 0.05),
        (-1, 0.045),
        (-0.7, 0.85 * half_width),
        (0, half_width),
        (0.75, 0.8 * half_width),
        (1, 0.04),
    )
    radius = 1 / uniform(0.45, 1.1)
    return _make_layers(1j * (radius + straight.real) * np.exp(1j * straight.imag / radius))


# They are named at any angle and size, and people also draw them or cut them out.
PLAIN_FIGURES: dict[str, FigureGenerator] = {name: _wrap_demo_figure(name) for name in FIGURES} | {
    "pentagon": _generate_pentagon,
    "octagon": _generate_octagon,
    "rectangle": _generate_rectangle,
    "ellipse": _generate_ellipse,
    "semicircle": _generate_semicircle,
    "trapezoid": _generate_trapezoid,
    "parallelogram": _generate_parallelogram,
    "diamond": _generate_diamond,
    "gear": _generate_gear,
}
DESK_OBJECTS: dict[str, FigureGenerator] = {
    "nut": _generate_nut,
    "screw": _generate_screw,
    "scissors": _generate_scissors,
    "key": _generate_key,
    "eyeglasses": _generate_eyeglasses,
    "spoon": _generate_spoon,
    "fork": _generate_fork,
    "pencil": _generate_pencil,
    "screwdriver": _generate_screwdriver,
    "hammer": _generate_hammer,
    "wine bottle": _generate_bottle,
    "mug": _generate_mug,
    "banana": _generate_banana,
}
