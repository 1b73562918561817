"""Transparent bottles, jars and glasses, which show only as a tint, a dark rim and highlights."""

import numpy as np

from shapescope.trained.network.canvas import Canvas, render_polygon
from shapescope.trained.network.labels import SIZE, Array, PixelClass, Rng
from shapescope.trained.network.silhouettes import make_rectangle
from shapescope.trained.network.textures import (
    add_print,
    blend,
    blur,
    choose,
    fill_image,
    generate_colour,
    generate_noise,
    multiply,
)

PROFILE_HEIGHTS = np.linspace(0, 1, 40)  # from the top to the base, in fractions of the height


def _generate_profile(rng: Rng) -> Array:
    """Generate the half width at each of `PROFILE_HEIGHTS`, in fractions of the height."""
    half_width = rng.uniform(0.11, 0.26)
    if rng.random() < 0.25:  # a glass or a jar
        return 1.4 * half_width * (1 - rng.uniform(0, 0.3) * PROFILE_HEIGHTS)
    neck = half_width * rng.uniform(0.28, 0.5)
    ramp = 0.5 + 0.5 * np.tanh((PROFILE_HEIGHTS - rng.uniform(0.15, 0.4)) / rng.uniform(0.05, 0.15))
    return neck + (half_width - neck) * ramp


def add_glassware(canvas: Canvas, horizon: float) -> None:
    """Stand a row of transparent containers on a table whose far edge is at the row `horizon`."""
    rng = canvas.rng
    height = rng.uniform(55, 190)
    profile = _generate_profile(rng)
    x = rng.uniform(10, 130)
    while x < SIZE - 10:
        if rng.random() < 0.3:
            profile = _generate_profile(rng)
        top = min(horizon + rng.uniform(5, 50), SIZE - 2) - height
        side = height * np.column_stack((profile, PROFILE_HEIGHTS))
        alpha = render_polygon(np.vstack((side, side[::-1] * (-1, 1))) + np.array((x, top)))
        _paste_container(canvas, alpha, top, height)
        x += 2 * height * profile.max() + rng.uniform(3, 130)


def _paste_container(canvas: Canvas, alpha: Array, top: float, height: float) -> None:
    rng = canvas.rng

    def render_band(start: float, stop: float) -> Array:
        return alpha * render_polygon(make_rectangle(0, top + start * height, SIZE, top + stop * height))

    if rng.random() < 0.3:
        canvas.cast_shadows(0.4 * alpha, height / 3)
    tint = (rng.uniform(0.75, 1.05) * np.exp(rng.normal(0, choose(rng, (0.03, 0.1, 0.2)), 3))).astype(
        np.float32
    )
    refracted = np.roll(blur(canvas.image, rng.uniform(0.5, 4)), rng.integers(-4, 5), axis=0) * tint
    rim = (2 - 2 * blur(alpha, rng.uniform(0.6, 2.2))).clip(0, 1)
    streaks = generate_noise(rng, SIZE, 12, 70)
    base_marks = render_band(0.9, 1) * generate_noise(rng, SIZE, 70, 70).clip(0, 1)
    shading = 1 - rng.uniform(0.1, 0.75) * rim * (1 + 0.4 * streaks) + rng.uniform(0, 0.08) * streaks
    colour = multiply(refracted, shading * (1 - rng.uniform(0, 0.7) * base_marks))
    colour = blend(colour, np.ones(3), (generate_noise(rng, SIZE, 30, 80) - 1.9).clip(0, 1))
    if rng.random() < 0.7:  # a cap
        colour = blend(colour, generate_colour(rng), render_band(-0.1, rng.uniform(0.05, 0.12)))
    if rng.random() < 0.3:  # a label
        start = rng.uniform(0.35, 0.6)
        label = add_print(rng, fill_image(generate_colour(rng), SIZE))
        colour = blend(colour, label, render_band(start, start + rng.uniform(0.15, 0.3)))
    canvas.paste_layer(colour.clip(0, 1), alpha, canvas.allocate_instance())
    canvas.classes[alpha > 0.5] = PixelClass.OBJECT
