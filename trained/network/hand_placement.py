"""Placement of hands in a scene, free or holding an object or a sheet."""

import math
from dataclasses import replace

import cv2
import numpy as np

from shapescope.trained.network.canvas import Canvas, render_alpha
from shapescope.trained.network.foregrounds import CENTRE, compute_direction, paste_objects
from shapescope.trained.network.hands import LENGTH, WRIST, Hand
from shapescope.trained.network.labels import SIZE, Array, PixelClass
from shapescope.trained.network.sprites import Pool, Sprite, cut_out
from shapescope.trained.network.textures import (
    blur,
    choose,
    sample_log_uniform,
)


def _transform_hand(
    canvas: Canvas, hand: Hand, length: float, angle: float, grip: Array
) -> tuple[Sprite, Sprite]:
    """Transform a hand and the part of it that hides a held object, so that its grip is at `grip`."""
    sprite = hand.sprite.recolour(canvas.rng, 0.08)
    front = replace(sprite, rgba=sprite.rgba.copy())
    front.alpha[:] = hand.front_alpha
    scale = length / LENGTH
    return sprite.transform(scale, angle, grip, hand.grip), front.transform(scale, angle, grip, hand.grip)


def _sample_hand_angle(canvas: Canvas) -> float:
    return canvas.rng.normal(0, 40) if canvas.rng.random() < 0.55 else canvas.rng.uniform(0, 360)


def add_free_hand(canvas: Canvas, hand: Hand, length: float) -> None:
    rng = canvas.rng
    angle = _sample_hand_angle(canvas)
    position = (
        CENTRE + rng.normal(0, max(50 - length / 6, 12), 2) - compute_direction(angle) * max(90 - length, 0)
    )
    sprite = hand.sprite.recolour(rng, 0.08).transform(
        length / LENGTH, angle, position, WRIST - (0, 0.4 * LENGTH)
    )
    if rng.random() < 0.6:
        canvas.cast_shadows(render_alpha([sprite]), length)
    if rng.random() < 0.12:  # in motion
        sprite = replace(sprite, rgba=cv2.blur(sprite.rgba, rng.integers(1, 9, 2).tolist()))
    canvas.paste(sprite, canvas.allocate_instance())


def add_held_object(canvas: Canvas, hands: Pool[Hand], held: Sprite) -> None:
    """Add an object in one hand, or a large one between two."""
    rng = canvas.rng
    length = sample_log_uniform(rng, 45, 220)
    size = min(length * sample_log_uniform(rng, 0.3, 2.8), 240)
    position = CENTRE + rng.normal(0, 25, 2)
    held = held.recolour(rng, 0.6).transform(size / held.extent, rng.uniform(0, 360), position)
    rows, columns = np.nonzero(held.alpha > 0.5)
    if not len(rows):
        return
    offsets = np.column_stack((columns, rows)) + held.corner - position
    angle = _sample_hand_angle(canvas)
    has_two_hands = size > 1.3 * length and rng.random() < 0.5
    placements = []
    for offset_angle in (-55, 55) if has_two_hands else (0,):
        toward_wrist = -compute_direction(angle + 1.5 * offset_angle + rng.normal(0, 25))
        depths = offsets @ toward_wrist
        is_near_edge = depths >= depths.max() - length * rng.uniform(0.15, 0.6)
        grip = position + offsets[is_near_edge].mean(axis=0)
        placements.append(_transform_hand(canvas, hands.sample(), length, angle + offset_angle / 2, grip))
    _paste_grip(canvas, held, placements, length)


def _paste_grip(canvas: Canvas, held: Sprite, placements: list[tuple[Sprite, Sprite]], length: float) -> None:
    """Paste hands of `length` pixels, then the `held` object, then the fingers that lie in front of it."""
    if canvas.rng.random() < 0.4:
        canvas.cast_shadows(render_alpha([held, *(hand for hand, _ in placements)]), length)
    for hand, _ in placements:
        canvas.paste(hand)
    paste_objects(canvas, [held], 0.25 * length)
    held_alpha = render_alpha([held])
    for _, front in placements:
        if (render_alpha([front]) * held_alpha).sum() < 0.35 * held_alpha.sum():
            canvas.paste(front)


def add_presented_object(canvas: Canvas, hands: Pool[Hand], sprite: Sprite) -> None:
    """Add a large, nearly level object that is held up to the camera by its left and right edges."""
    rng = canvas.rng
    size = rng.uniform(100, 230)
    position = CENTRE + rng.normal(0, 22, 2)
    angle = rng.normal(0, 14)
    sprite = sprite.recolour(rng, 0.3).transform(size / sprite.extent, angle, position)
    length = size * rng.uniform(0.35, 0.6)
    placements = []
    for sign in choose(rng, ((-1, 1), (-1, 1), (-1,), (1,))):
        grip = position + 0.45 * size * compute_direction(angle - 90 * sign + rng.normal(0, 8))
        placements.append(_transform_hand(canvas, hands.sample(), length, sign * rng.uniform(-5, 60), grip))
    _paste_grip(canvas, sprite, placements, length)


def add_object_on_palm(canvas: Canvas, hand: Hand, sprite: Sprite) -> None:
    """Add a small object that lies on an open hand."""
    rng = canvas.rng
    length = rng.uniform(70, 200)
    angle = rng.uniform(0, 360)
    position = CENTRE + rng.normal(0, 30, 2)
    palm_centre = WRIST - (0, rng.uniform(0.3, 0.55) * LENGTH)
    classes = np.asarray(hand.sprite.classes)
    classes = np.where(classes == PixelClass.PERSON, classes, np.uint8(PixelClass.HOLDING_SKIN))
    hand_sprite = replace(hand.sprite, classes=classes).recolour(rng, 0.08)
    canvas.paste(hand_sprite.transform(length / LENGTH, angle, position, palm_centre))
    size = length * rng.uniform(0.15, 0.55)
    sprite = sprite.recolour(rng, 0.6).transform(size / sprite.extent, rng.uniform(0, 360), position)
    paste_objects(canvas, [sprite], size)


def add_holding_hand(canvas: Canvas, hand: Hand, sheet: Array) -> None:
    """Add a hand that holds a sheet by its edge."""
    rng = canvas.rng
    edge = np.argwhere(cv2.morphologyEx(sheet.view(np.uint8), cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)))
    if len(edge):
        grip = edge[rng.integers(len(edge)), ::-1].astype(float)
        x, y = grip - np.argwhere(sheet[::4, ::4]).mean(axis=0)[::-1] * 4
        angle = math.degrees(math.atan2(x, y)) + rng.normal(0, 30)
        sprite, front = _transform_hand(canvas, hand, rng.uniform(50, 170), angle, grip)
        target, source = sprite.get_windows()
        sprite.alpha[source] *= ~sheet[target]
        canvas.paste(sprite)
        canvas.paste(front)


def add_photographed_grip(canvas: Canvas, photo: Array, replacement: Sprite | None) -> None:
    """Add a photographed hand with its package, or with `replacement` in the package's position."""
    rng = canvas.rng
    margin = len(photo) // 2  # the arm is extended beyond the photograph
    extended = cv2.copyMakeBorder(photo, margin, margin, margin, margin, cv2.BORDER_REPLICATE)
    scale = rng.uniform(0.42, 1) * SIZE / len(photo)
    angle = rng.normal(20, 35) if rng.random() < 0.6 else rng.uniform(0, 360)
    position = CENTRE + rng.normal(0, 18, 2)
    alpha = blur((extended[..., 3] == PixelClass.HOLDING_SKIN).astype(np.float32), 1)
    tone = np.exp(rng.normal((0, 0.06, 0.12), 0.05) + rng.uniform(-0.5, 0.4)) / 255
    colour = cv2.transform(extended[..., :3].astype(np.float32), np.diag(tone)).clip(0, 1)
    hand = Sprite(cv2.merge((colour, alpha)), PixelClass.HOLDING_SKIN).transform(scale, angle, position)
    held = Sprite(cut_out(photo, PixelClass.OBJECT)).transform(scale, angle, position)
    if replacement is not None:
        hand_alpha = render_alpha([hand])
        contacts = np.argwhere(blur(hand_alpha, 2) * render_alpha([held]) > 0.1)
        if len(contacts):
            size = math.sqrt(held.alpha.sum()) * rng.uniform(0.8, 1.8)
            centre = contacts.mean(axis=0)[::-1] + rng.uniform(0.1, 0.5) * (
                position - contacts.mean(axis=0)[::-1]
            )
            held = replacement.transform(size / replacement.extent, rng.uniform(0, 360), centre)
    paste_objects(canvas, [held.recolour(rng, 0.8)], 20)
    canvas.paste(hand)
