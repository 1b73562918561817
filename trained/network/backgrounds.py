"""Everything in a scene that is not an object: surfaces, sheets, clutter, rooms and people."""

import math
from dataclasses import replace

import cv2
import numpy as np

from shapescope.trained.network.assets import Assets
from shapescope.trained.network.canvas import Canvas, render_alpha, render_polygon
from shapescope.trained.network.labels import SIZE, Array, PixelClass, Rng
from shapescope.trained.network.silhouettes import UNIT_CIRCLE, make_rectangle
from shapescope.trained.network.solids import extend_colours
from shapescope.trained.network.sprites import Pool, Sprite, crop_sprite, cut_out
from shapescope.trained.network.textures import (
    add_folds,
    add_lines,
    add_print,
    blend,
    blur,
    choose,
    crop_randomly,
    fill_image,
    generate_colour,
    generate_noise,
    generate_paper,
    generate_texture,
    jitter_colour,
    multiply,
    sample_crop_matrix,
    sample_log_uniform,
)

UNIT_SQUARE = make_rectangle(-1, -1, 1, 1)


def rotate_points(points: Array, angle: float) -> Array:
    return points @ np.array(((math.cos(angle), math.sin(angle)), (-math.sin(angle), math.cos(angle))))


def generate_surface(rng: Rng, assets: Assets) -> Array:
    """Generate a desk, a floor, a cloth or paper."""
    surface = generate_paper(rng) if rng.random() < 0.15 else generate_texture(rng, assets, SIZE, 0.45)
    if rng.random() < 0.2:
        surface = add_folds(rng, surface)
    if rng.random() < 0.06:
        surface = add_lines(rng, surface, rng.uniform(40, 200), rng.uniform(0.2, 0.8))
    if rng.random() < 0.15:  # scuffs and stains
        marks = generate_noise(rng, SIZE, rng.integers(20, 90), rng.integers(20, 90)) + 0.6 * generate_noise(
            rng, SIZE, 6
        )
        surface = blend(
            surface, generate_colour(rng), (marks - rng.uniform(1.5, 2.5)).clip(0, rng.uniform(0.1, 0.45))
        )
    return surface


def load_photograph(rng: Rng, photo: Array, zoom: float, max_angle: float) -> Canvas:
    """Load a scene that starts from a crop of a labelled photograph."""
    matrix = sample_crop_matrix(rng, photo.shape, SIZE, zoom, max_angle)
    crop = cv2.warpAffine(photo, matrix, (SIZE, SIZE), borderMode=cv2.BORDER_REFLECT)
    canvas = Canvas(rng, jitter_colour(rng, crop[..., :3].astype(np.float32) / 255, 0.15))
    canvas.classes = cv2.warpAffine(
        photo[..., 3], matrix, (SIZE, SIZE), None, cv2.INTER_NEAREST, cv2.BORDER_REFLECT
    )
    canvas.instances[canvas.classes == PixelClass.OBJECT] = canvas.allocate_instance()
    if zoom > 1 or max_angle > 20:  # a mirrored object is part of the same one only where they join
        is_inside = cv2.warpAffine(np.ones(photo.shape[:2], np.uint8), matrix, (SIZE, SIZE)) > 0
        canvas.classes[~is_inside & (canvas.classes != PixelClass.BACKGROUND)] = PixelClass.UNKNOWN
    return canvas


def add_sheet(canvas: Canvas, assets: Assets, relative_size: float) -> Array:
    """Add paper, a board, a tray or a light table. Returns the mask of its usable interior."""
    rng = canvas.rng
    outline = UNIT_CIRCLE * 1.1 if rng.random() < 0.08 else UNIT_SQUARE * (1 + rng.normal(0, 0.03, (4, 2)))
    outline = outline * SIZE / 2 * relative_size * np.exp(rng.normal(0, 0.15, 2))
    outline = rotate_points(outline, choose(rng, (0, rng.normal(0, 0.08), rng.uniform(0, 3))))
    centre = SIZE / 2 + rng.normal(0, choose(rng, (10, 40)) * max(relative_size, 1) ** 2, 2)
    has_board = rng.random() < 0.35
    board = render_polygon(centre + outline * (rng.uniform(1.04, 1.15) if has_board else 1))
    canvas.cast_shadows(board, 25)
    if has_board:
        canvas.paste_layer(generate_texture(rng, assets, SIZE, 0.5), board)
    alpha = render_polygon(centre + outline)
    surface = generate_paper(rng) if rng.random() < 0.7 else generate_surface(rng, assets)
    is_selectable = relative_size < 0.75  # a click on a sheet that is wholly in view selects it
    canvas.paste_layer(surface, alpha, canvas.allocate_instance() if is_selectable else 0)
    if has_board and len(outline) == 4 and rng.random() < 0.6:  # a clip
        edge = (outline[1] - outline[0]) * rng.uniform(0.1, 0.25)
        clip = centre + (outline[0] + outline[1]) / 2 + UNIT_SQUARE @ (edge, edge[::-1] * (-0.25, 0.25))
        metal = multiply(fill_image(generate_colour(rng), SIZE), np.exp(generate_noise(rng, SIZE, 40, 14)))
        canvas.paste_layer(metal.clip(0, 1), render_polygon(clip))
        alpha *= 1 - render_polygon(clip)
    return cv2.erode(alpha, np.ones((9, 9), np.uint8)) > 0.99


def _add_rail(canvas: Canvas, start: Array, angle: float) -> Array:
    """Add a grooved bar, such as a skirting board, that runs out of the scene. Returns its alpha."""
    rng = canvas.rng
    half_width = sample_log_uniform(rng, 1.5, 16)
    bar = make_rectangle(-choose(rng, (0, 400, 400)), -half_width, 400, half_width)
    alpha = render_polygon(start + rotate_points(bar, angle))
    grooves = np.exp(generate_noise(rng, SIZE, rng.integers(30, 120), 2) * rng.uniform(0.05, 0.5))
    matrix = cv2.getRotationMatrix2D((SIZE / 2, SIZE / 2), -math.degrees(angle), 1.42)
    colour = multiply(fill_image(generate_colour(rng), SIZE), cv2.warpAffine(grooves, matrix, (SIZE, SIZE)))
    canvas.paste_layer(colour.clip(0, 1), alpha)
    return alpha


def _add_cable(canvas: Canvas, start: Array) -> None:
    rng = canvas.rng
    headings = rng.uniform(0, 7) + np.cumsum(np.cumsum(rng.normal(0, 0.03, 40)))
    points = start + np.cumsum(5 * np.column_stack((np.cos(headings), np.sin(headings))), axis=0)
    layer = np.zeros((SIZE, SIZE), np.uint8)
    cv2.polylines(layer, [points.astype(np.int32)], False, [255], int(rng.integers(1, 4)), cv2.LINE_AA)
    canvas.paste_layer(generate_colour(rng), layer / np.float32(255))


def add_clutter(canvas: Canvas, assets: Assets, count: int) -> None:
    """Add what reaches in from the edges of a scene: walls, table edges, cloth, rails, cables and legs."""
    rng = canvas.rng
    for _ in range(count):
        angle = rng.uniform(0, 2 * np.pi)
        outward = np.array((math.cos(angle), math.sin(angle)))
        kind = choose(rng, ("plane", "plane", "room", "garment", "garment", "person", "rail", "cable"))
        if kind in ("plane", "room"):
            start = SIZE / 2 + outward * rng.uniform(10, 120)
            region = make_rectangle(0, -choose(rng, (500, 500, rng.uniform(0, 80))), 500, 500)
            alpha = render_polygon(start + rotate_points(region, angle))
            canvas.cast_shadows(alpha, 40)
            if kind == "room":
                room = load_photograph(rng, assets.choose_image(rng, "rooms"), rng.uniform(0.3, 1), 180)
                canvas.paste_layer(room.image, alpha)
                np.copyto(canvas.classes, room.classes, where=alpha > 0.5)
            else:
                canvas.paste_layer(generate_surface(rng, assets), alpha)
            if rng.random() < 0.4:
                _add_rail(canvas, start, angle + np.pi / 2)
        elif kind == "rail":
            _add_rail(canvas, SIZE / 2 + outward * rng.uniform(50, 130), angle + choose(rng, (0, np.pi / 2)))
        elif kind == "cable":
            _add_cable(canvas, SIZE / 2 + outward * 150)
        else:
            if kind == "person":
                sprite = load_person(rng, assets)
            else:
                sprite = Sprite(cut_out(assets.choose_image(rng, "clothing"), PixelClass.OBJECT))
                sprite = replace(sprite, classes=PixelClass.BACKGROUND_OR_PERSON).recolour(rng, 1)
            size = rng.uniform(220, 480)
            position = SIZE / 2 + outward * rng.uniform(90, 110 + size / 4)
            sprite = sprite.transform(size / sprite.extent, rng.uniform(0, 360), position)
            canvas.cast_shadows(render_alpha([sprite]), 50)
            canvas.paste(sprite)


def load_person(rng: Rng, assets: Assets) -> Sprite:
    person = assets.choose_image(rng, "people")
    rgba = person[..., :4].astype(np.float32) / 255
    colour = extend_colours(np.ascontiguousarray(rgba[..., :3]), rgba[..., 3])
    if rng.random() < 0.4:  # other clothes
        height, width = colour.shape[:2]
        cloth = add_print(rng, add_folds(rng, generate_texture(rng, assets, 128, 0.6)))
        is_torso = (person[..., 4] == PixelClass.PERSON) & (np.arange(height)[:, None] > 0.42 * height)
        colour = blend(colour, cv2.resize(cloth, (width, height)), blur(is_torso.astype(np.float32), 1.5))
    rgba[..., :3] = jitter_colour(rng, colour, 0.15) * choose(rng, (1, 1, 1, rng.uniform(0.15, 0.7)))
    classes = np.maximum(person[..., 4], np.uint8(PixelClass.PERSON))
    return Sprite(rgba, classes)


def add_person(canvas: Canvas, assets: Assets) -> None:
    """Add a person who sits at the camera, or stands in the room."""
    rng = canvas.rng
    person = load_person(rng, assets)
    height = sample_log_uniform(rng, 90, 400)
    is_standing = len(person.rgba) > 1.7 * person.rgba.shape[1] or rng.random() < 0.2
    y = SIZE / 2 + rng.normal(0, 30) if is_standing else SIZE + 8 - height / 2
    position = np.array((rng.uniform(0, SIZE), max(y, height / 2 - 40)))
    person = person.transform(height / len(person.rgba), rng.normal(0, 5), position)
    if rng.random() < 0.4:
        canvas.cast_shadows(render_alpha([person]), 60)
    canvas.paste(person, canvas.allocate_instance())


def _load_head(rng: Rng, assets: Assets) -> Sprite:
    rgba = load_person(rng, assets).rgba
    row_count = max(int(min(0.35 * len(rgba), 0.6 * rgba.shape[1])), 8)
    return replace(crop_sprite(rgba[:row_count]), classes=PixelClass.PERSON)


def add_dressed_person(canvas: Canvas, assets: Assets) -> None:
    """Add a person who faces the camera, composed of a photographed head and photographed garments."""
    rng = canvas.rng
    width = sample_log_uniform(rng, 50, 240)  # of the torso
    neck = np.array((SIZE / 2 + rng.normal(0, 40), rng.uniform(20, 70) + 0.3 * width))
    instance = canvas.allocate_instance()
    head = _load_head(rng, assets)
    scale = width * rng.uniform(0.4, 0.6) / len(head.rgba)
    canvas.paste(head.transform(scale, rng.normal(0, 6), neck, head.centre * (1, 1.7)), instance)
    for offset, relative_width in ((0.9, 0.75), (0, 1)):
        garment = crop_sprite(cut_out(assets.choose_image(rng, "clothing"), PixelClass.OBJECT))
        size = int(width * relative_width), int(width * rng.uniform(1, 1.5))
        garment = Sprite(cv2.resize(garment.rgba, size, interpolation=cv2.INTER_AREA), PixelClass.PERSON)
        position = neck + np.array((0, (offset - 0.08) * width))
        canvas.paste(
            garment.recolour(rng, 1).transform(1, rng.normal(0, 3), position, garment.centre * (1, 0)),
            instance,
        )


def add_standing_person(canvas: Canvas, assets: Assets) -> None:
    """Add a distant, whole figure with arms and legs, seen from the front or from behind."""
    rng = canvas.rng
    height = rng.uniform(90, 260)
    top = np.array((rng.uniform(30, SIZE - 30), rng.uniform(-15, max(SIZE - height, 30))))
    stretch = np.array((rng.uniform(0.85, 1.5), 1))
    instance = canvas.allocate_instance()

    def paste_limbs(colour: Array, limbs: list[Array], width: float) -> None:
        """Paste polylines, whose points and `width` are in fractions of the figure's height."""
        lines = [(16 * (top + height * stretch * limb)).astype(np.int32) for limb in limbs]
        thickness = max(round(width * height * stretch[0]), 2)
        layer = cv2.polylines(
            np.zeros((SIZE, SIZE), np.uint8), lines, False, [255], thickness, cv2.LINE_AA, 4
        )
        canvas.paste(Sprite(np.dstack((colour, layer / np.float32(255))), PixelClass.PERSON), instance)

    def generate_cloth() -> Array:
        cloth = add_folds(rng, generate_texture(rng, assets, SIZE, 0.6))
        return cloth * np.float32(choose(rng, (1, 1, 0.3, 0.1)))

    mirrors = np.array(((1, 1), (-1, 1)))
    leg = np.array(((0.04, 0.5), (0.05, 0.72), (rng.uniform(0.02, 0.1), 0.97)))
    paste_limbs(generate_cloth(), [leg * mirror + rng.normal(0, 0.012, (3, 2)) for mirror in mirrors], 0.075)
    arm = np.array(((0.08, 0.2), (0.13, 0.35), (rng.uniform(0, 0.14), rng.uniform(0.3, 0.5))))
    shirt = generate_cloth()
    paste_limbs(shirt, [arm * mirror + rng.normal(0, 0.012, (3, 2)) for mirror in mirrors], 0.055)
    torso = np.array(((0.05, 0.2), (0.045, rng.uniform(0.45, 0.68))))
    paste_limbs(shirt, [torso * mirror for mirror in mirrors], 0.115)
    hair_colour = np.array((1, 0.75, 0.55), np.float32) * np.float32(sample_log_uniform(rng, 0.03, 0.7))
    hair = multiply(fill_image(hair_colour, SIZE), np.exp(0.3 * generate_noise(rng, SIZE, 120, 15))).clip(
        0, 1
    )
    if rng.random() < 0.5:
        head = _load_head(rng, assets)
        canvas.paste(
            head.transform(0.17 * height / len(head.rgba), 0, top + np.array((0, 0.09 * height))), instance
        )
    else:
        paste_limbs(hair, [np.array(((0, 0.05), (0, choose(rng, (0.11, 0.11, 0.27)))))], 0.09)


def generate_wall(rng: Rng, assets: Assets, horizon: float) -> Canvas:
    """Generate a wall that meets a floor or a table top at the row `horizon`."""
    canvas = Canvas(
        rng, generate_paper(rng) if rng.random() < 0.3 else generate_texture(rng, assets, SIZE, 0.85)
    )
    start = np.array((SIZE / 2, horizon))
    angle = rng.normal(0, 0.07)
    floor = render_polygon(start + rotate_points(make_rectangle(-300, 0, 300, 300), angle))
    canvas.paste_layer(generate_texture(rng, assets, SIZE, 0.4), blur(floor, sample_log_uniform(rng, 0.3, 3)))
    if rng.random() < 0.3:
        _add_rail(canvas, start, angle)
    return canvas


def _add_wall_fixture(canvas: Canvas, assets: Assets, horizon: float) -> None:
    """Add a window, a door, a screen or a picture, which a click can select."""
    rng = canvas.rng
    outline = UNIT_SQUARE * rng.uniform(10, 60, 2) * (1, choose(rng, (1, 1, 3)))
    outline = rotate_points(outline * (1 + rng.normal(0, 0.07, (4, 2))), rng.normal(0, 0.1))
    centre = np.array(
        (choose(rng, (0, SIZE, rng.uniform(0, SIZE))) + rng.normal(0, 20), rng.uniform(0, 0.7 * horizon))
    )
    instance = canvas.allocate_instance()
    canvas.paste_layer(generate_colour(rng), render_polygon(centre + outline), instance)
    if rng.random() < 0.5:
        content = crop_randomly(rng, assets.choose_image(rng, "rooms"), SIZE, 1, 5)
    else:
        content = generate_texture(rng, assets, SIZE, 0.8)
    canvas.paste_layer(content, render_polygon(centre + outline * rng.uniform(0.8, 1)), instance)


def generate_room(rng: Rng, assets: Assets, furniture: Pool[Sprite]) -> Canvas:
    """Generate a photograph of a room, or a sparse room with modelled furniture."""
    if rng.random() < 0.62:
        return load_photograph(rng, assets.choose_image(rng, "rooms"), rng.uniform(0.35, 1), 10)
    horizon = rng.uniform(90, 260)
    canvas = generate_wall(rng, assets, horizon)
    for _ in range(rng.integers(1, 5)):
        _add_wall_fixture(canvas, assets, horizon)
    for _ in range(choose(rng, (1, 1, 2, 3))):
        sprite = furniture.sample().recolour(rng, 1)
        height = rng.uniform(60, 190)
        position = np.array((rng.uniform(0, SIZE), horizon + rng.uniform(5, 70) - height / 2))
        sprite = sprite.transform(height / len(sprite.rgba), rng.normal(0, 3), position)
        canvas.cast_shadows(render_alpha([sprite]), 30)
        canvas.paste(sprite, canvas.allocate_instance())
    return canvas


def generate_torso(rng: Rng, assets: Assets) -> Canvas:
    """Clothes that fill most of the scene, as behind a hand that is held before the chest."""
    canvas = Canvas(rng, generate_texture(rng, assets, SIZE, 0.7))
    garment = Sprite(cut_out(assets.choose_image(rng, "clothing"), PixelClass.OBJECT), PixelClass.PERSON)
    position = SIZE / 2 + rng.normal(0, 30, 2) + (0, 40)
    garment = garment.transform(rng.uniform(380, 700) / garment.extent, rng.normal(0, 10), position)
    canvas.paste(garment.recolour(rng, 1))
    return canvas
