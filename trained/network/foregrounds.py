"""Placement of objects and drawings in a scene."""

import math
from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np

from shapescope.trained.network.assets import Assets
from shapescope.trained.network.canvas import Canvas, render_alpha
from shapescope.trained.network.labels import SIZE, Array, PixelClass, Rng
from shapescope.trained.network.silhouettes import (
    generate_ellipse,
    generate_polygon,
    generate_ring,
    generate_silhouette,
)
from shapescope.trained.network.sprites import Pool, Sprite, crop_sprite
from shapescope.trained.network.textures import (
    add_print,
    blend,
    blur,
    choose,
    fill_image,
    generate_colour,
    generate_noise,
    multiply,
    sample_log_uniform,
)

MIN_CONTRAST = 0.07  # mean difference between an object and what it covers
CENTRE = np.full(2, SIZE / 2)


def _compute_overlap(sprite: Sprite, is_opaque: Array, region: Array) -> float:
    """Compute the fraction of the sprite's opaque pixels that lie in `region`."""
    target, source = sprite.get_windows()
    return np.count_nonzero(region[target] & is_opaque[source]) / (np.count_nonzero(is_opaque) + 1)


def _move_to(sprite: Sprite, position: Array) -> Sprite:
    left, top = (position - sprite.centre).round().astype(int).tolist()
    return replace(sprite, corner=(left, top))


def paste_objects(
    canvas: Canvas, sprites: list[Sprite], object_size: float, *, has_shadows: bool = True
) -> None:
    """Paste transformed sprites as instances, over their shadows."""
    rng = canvas.rng
    if has_shadows:
        canvas.cast_shadows(render_alpha(sprites), object_size)
    opacity = rng.uniform(0.2, 0.7) if rng.random() < 0.07 and object_size > 40 else 1
    for sprite in sprites:
        target, source = sprite.get_windows()
        is_opaque = (sprite.alpha[source] > 0.5).view(np.uint8)
        if not is_opaque.any():
            continue
        colour = sprite.rgba[source][..., :3]
        if max(cv2.mean(np.abs(colour - canvas.image[target]), is_opaque)) < MIN_CONTRAST:
            colour += 2 * MIN_CONTRAST * (1 if cv2.mean(colour, is_opaque)[1] < 0.4 else -1)
        canvas.paste(sprite, canvas.allocate_instance(), opacity)


def scatter_objects(canvas: Canvas, objects: Pool[Sprite], allowed: Array, size: float, count: int) -> None:
    """Lay up to `count` objects of about `size` pixels within `allowed`. In some scenes they touch."""
    rng = canvas.rng
    paste_objects(
        canvas, _arrange_objects(rng, lambda: objects.sample().recolour(rng, 0.6), allowed, size, count), size
    )


def _arrange_objects(
    rng: Rng, get_object: Callable[[], Sprite], allowed: Array, size: float, count: int
) -> list[Sprite]:
    kinds = [get_object() for _ in range(min(count, choose(rng, (1, 1, 2, 3, 6))))]
    sizes = [size, *(size * rng.uniform(0.4, 1.3, len(kinds) - 1))]
    contact_probability = choose(rng, (0, 0.5, 0.95))
    max_overlap = choose(rng, (0.002, 0.01, 0.02, 0.12))
    min_inside = 0.7 if allowed.all() else 0.97
    common_angle = choose(rng, (0, None, None, None, None))
    occupied = np.zeros((SIZE, SIZE), bool)
    positions = np.argwhere(allowed[::4, ::4])[:, ::-1] * 4
    placed: list[Sprite] = []
    for index in range(int(1.5 * count) + 4):
        kind = kinds[index % len(kinds)]
        scale = max(sizes[index % len(kinds)] * rng.uniform(0.92, 1.08), 5) / kind.extent
        sprite = kind.transform(scale, rng.uniform(0, 360) if common_angle is None else 0, CENTRE)
        is_opaque = sprite.alpha > 0.5
        position = positions[rng.integers(len(positions), size=1 if placed else 3)].mean(axis=0)
        if placed and rng.random() < contact_probability:
            neighbour = choose(rng, placed)
            origin = neighbour.corner + neighbour.centre
            angle = rng.uniform(0, 2 * np.pi)
            direction = np.array((math.cos(angle), math.sin(angle)))
            near = 0.0
            far = 0.7 * (neighbour.extent + sprite.extent)
            for _ in range(8):
                middle = (near + far) / 2
                overlap = _compute_overlap(_move_to(sprite, origin + middle * direction), is_opaque, occupied)
                near, far = (middle, far) if overlap > max_overlap else (near, middle)
            position = origin + far * direction
        sprite = _move_to(sprite, position)
        is_free = _compute_overlap(sprite, is_opaque, occupied) <= max_overlap
        if is_free and _compute_overlap(sprite, is_opaque, allowed) > min_inside:
            target, source = sprite.get_windows()
            occupied[target] |= is_opaque[source]
            placed.append(sprite)
        if len(placed) == count:
            break
    return placed


def add_close_up(canvas: Canvas, sprite: Sprite) -> None:
    """Add one object that nearly fills the scene, as in a tight crop."""
    rng = canvas.rng
    angle = choose(rng, (0, 90, rng.uniform(0, 360), rng.uniform(0, 360)))
    rgba = crop_sprite(sprite.transform(220 / sprite.extent, angle, CENTRE).rgba).rgba
    size = np.array(rgba.shape[1::-1]) / max(rgba.shape[:2])
    size = size ** choose(rng, (0, 0.5, 1)) * SIZE * rng.uniform(0.72, 1.03)
    sprite = Sprite(cv2.resize(rgba, np.maximum(size, 4).astype(int).tolist())).recolour(rng, 0.6)
    paste_objects(canvas, [_move_to(sprite, CENTRE + rng.uniform(-0.5, 0.5, 2) * (SIZE - size))], 130)


def add_tiles(canvas: Canvas) -> None:
    """Add a polygon that is cut into pieces with narrow gaps, as in a tangram."""
    rng = canvas.rng
    size = int(rng.uniform(70, 230))
    alpha = cv2.resize(generate_polygon(rng), (size, size)).astype(np.float32) / 255
    rows, columns = np.ogrid[-size // 2 : size // 2, -size // 2 : size // 2]
    pieces = [alpha]
    gap = rng.uniform(0.4, 2)
    for _ in range(rng.integers(1, 4)):
        angle = choose(rng, (rng.uniform(0, 7), np.pi / 4 * rng.integers(8)))
        offset = rng.normal(0, 0.1 * size) * rng.integers(2)
        distance = (columns * math.cos(angle) + rows * math.sin(angle) - offset).astype(np.float32)
        pieces.sort(key=np.sum)
        largest = pieces.pop()
        pieces += [largest * (side * distance - gap + 0.5).clip(0, 1) for side in (1, -1)]
    position = CENTRE + rng.normal(0, 20, 2)
    rotation = choose(rng, (0, rng.uniform(0, 360)))
    colours = [generate_colour(rng) for _ in range(choose(rng, (1, 1, 4)))]
    sprites = [
        Sprite(np.dstack((np.broadcast_to(choose(rng, colours), (size, size, 3)), piece))).transform(
            1, rotation, position
        )
        for piece in pieces
    ]
    gaps = cv2.morphologyEx(render_alpha(sprites), cv2.MORPH_CLOSE, np.ones((7, 7), np.uint8))
    canvas.image = blend(canvas.image, generate_colour(rng) * 0.6, gaps * rng.uniform(0, 0.5))
    paste_objects(canvas, sprites, size / 4)


def _generate_flat_object(rng: Rng) -> Sprite:
    """Generate a disc, a washer or a polygon of one colour, with print or highlights that reach its edge."""
    alpha = choose(rng, (generate_ellipse, generate_polygon, generate_polygon, generate_ring))(
        rng
    ) / np.float32(255)
    size = len(alpha)
    colour = multiply(
        fill_image(generate_colour(rng), size), 1 + generate_noise(rng, size, 80) * 0.2 * rng.random() ** 4
    )
    marks = np.zeros((size, size), np.uint8)
    draw = rng.random()
    if draw < 0.25:
        start = rng.integers(35, 110)
        marks[:, start : start + rng.integers(10, 30)] = 255
    elif draw < 0.45:
        radius = int(rng.uniform(45, 74))
        cv2.ellipse(
            marks,
            (size // 2,) * 2,
            (radius,) * 2,
            0,
            0,
            rng.uniform(15, 110),
            [255],
            int(rng.integers(6, 22)),
        )
    elif draw < 0.65:
        colour = add_print(rng, colour)
    mark_colour = rng.uniform(0.5, 1) * np.exp(rng.normal(0, 0.06, 3))
    colour = blend(colour, mark_colour, blur(marks / np.float32(255), sample_log_uniform(rng, 0.4, 3)))
    return crop_sprite(cv2.merge((colour, alpha)))


def add_flat_objects(canvas: Canvas, allowed: Array) -> None:
    """Add flat objects as on a light table or a scanner, in some scenes with deep and hard shadows."""
    rng = canvas.rng
    size = sample_log_uniform(rng, 35, 170) * math.sqrt(allowed.mean())
    count = int(np.clip(rng.uniform(0.05, 0.8) * allowed.sum() / size**2, 1, 9))
    sprites = _arrange_objects(rng, lambda: _generate_flat_object(rng), allowed, size, count)
    if rng.random() < 0.45:
        offset = size * rng.uniform(0.05, 0.25) * compute_direction(rng.uniform(0, 360))
        shadow = cv2.warpAffine(render_alpha(sprites), np.column_stack((np.eye(2), offset)), (SIZE, SIZE))
        gain = rng.uniform(0.15, 0.5) * np.exp(rng.normal(0, 0.2, 3))
        canvas.image = blend(
            canvas.image, cv2.transform(canvas.image, np.diag(gain)), blur(shadow, rng.uniform(0.3, 1))
        )
    paste_objects(canvas, sprites, size, has_shadows=False)


def add_standing_objects(canvas: Canvas, objects: Pool[Sprite], horizon: float) -> None:
    """Stand upright objects in a row, on a table whose far edge is at the row `horizon`."""
    rng = canvas.rng
    height = rng.uniform(50, 190)
    kinds = [objects.sample().recolour(rng, 0.6) for _ in range(rng.integers(1, 4))]
    sprites = []
    x = rng.uniform(0, 100)
    while x < SIZE - 30:
        kind = choose(rng, kinds)
        half_size = kind.centre * height / kind.extent
        position = np.array((x + half_size[0], min(horizon + rng.uniform(5, 50), SIZE) - half_size[1]))
        sprites.append(kind.transform(height / kind.extent, 0, position))
        x += 2 * half_size[0] + rng.uniform(0, 130)
    if rng.random() < 0.3:  # reflections in the table
        for sprite in sprites:
            corner = sprite.corner[0], sprite.corner[1] + len(sprite.rgba) - 4
            fade = np.linspace(rng.uniform(0.1, 0.4), -0.2, len(sprite.rgba), dtype=np.float32).clip(0)
            rgba = blur(sprite.rgba[::-1], 1.5)
            rgba[..., 3] *= fade[:, None]
            canvas.paste(Sprite(rgba, PixelClass.BACKGROUND, corner))
    paste_objects(canvas, sprites, height / 2)


def add_drawings(canvas: Canvas, assets: Assets, allowed: Array) -> None:
    """Draw with a pen. The ink is the object, and is labelled at least two pixels wide."""
    rng = canvas.rng
    size = sample_log_uniform(rng, 45, 300) * math.sqrt(allowed.mean())
    thickness = choose(rng, (1, 1, 2, 2, 3, 4, 6, 9))  # in half pixels
    is_light = cv2.mean(canvas.image, allowed.view(np.uint8))[1] > 0.3
    ink = generate_colour(rng) * rng.uniform(0, 0.6) if is_light else np.full(3, 0.9)
    opacity = (rng.uniform(0.55, 1) + 0.12 * generate_noise(rng, SIZE, 30)).clip(0, 1)
    is_free = allowed.copy()
    layer = np.zeros((2 * SIZE, 2 * SIZE), np.uint8)
    for _ in range(choose(rng, (8, 24))):
        corner = rng.uniform(-0.3 * size, SIZE - 0.7 * size, 2)
        left, top = corner.clip(0).astype(int)
        right, bottom = (corner + size).astype(int)
        if not is_free[top:bottom, left:right].all():
            size *= 0.9 if np.array_equal(is_free, allowed) else 1  # until the first drawing fits
            continue
        is_free[top:bottom, left:right] = False
        if rng.random() < 0.55:
            strokes = [np.array(stroke).T / 256 for stroke in choose(rng, assets.drawings)]
        else:
            mask = (generate_silhouette(rng, assets) > 127).view(np.uint8)
            contours = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
            polygons = [cv2.approxPolyDP(contour, 0.8, True).reshape(-1, 2) for contour in contours]
            strokes = [np.vstack((polygon, polygon[:1])) / len(mask) for polygon in polygons]
        lines = [((corner + size * stroke) * 32 + 8).astype(np.int32) for stroke in strokes]
        cv2.polylines(layer, lines, False, [255], thickness, cv2.LINE_AA, 4)
        label = cv2.polylines(np.zeros_like(layer), lines, False, [255], max(thickness, 4), cv2.LINE_8, 4)
        is_ink = cv2.resize(label, (SIZE, SIZE), interpolation=cv2.INTER_AREA) > 127
        canvas.classes[is_ink] = PixelClass.OBJECT
        canvas.instances[is_ink] = canvas.allocate_instance()
    alpha = cv2.resize(layer, (SIZE, SIZE), interpolation=cv2.INTER_AREA) / np.float32(255)
    canvas.image = blend(canvas.image, ink, alpha * opacity)


def compute_direction(angle: float) -> Array:
    """Return the unit vector that points up, rotated anticlockwise by `angle` degrees."""
    return -np.array((math.sin(math.radians(angle)), math.cos(math.radians(angle))))
