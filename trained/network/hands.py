"""Hands with forearms and sleeves: posed models made of spheres, and photographs."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from shapescope.trained.network.assets import Assets
from shapescope.trained.network.labels import Array, PixelClass, Rng
from shapescope.trained.network.solids import compile_kernel, extend_colours, make_rotation
from shapescope.trained.network.sprites import Sprite, compute_normals
from shapescope.trained.network.textures import (
    add_folds,
    blend,
    blur,
    choose,
    fill_image,
    generate_noise,
    generate_texture,
    multiply,
)

SIDE = 320  # of the sprite, in pixels
LENGTH = 100  # pixels from the wrist to the tip of a straight middle finger
WRIST = np.array((160.0, 112.0))
FAR = -200.0  # the height of the background
SKIN_TONES = np.array(
    (
        (250, 218, 200),
        (235, 190, 170),
        (215, 165, 135),
        (190, 140, 115),
        (160, 110, 85),
        (120, 80, 58),
        (80, 54, 42),
    )
)
# For each finger: the knuckle's x and y from the wrist, and the length. The palm faces positive z.
FINGERS = ((-16, -50, 45), (-5, -53, 49), (6, -51, 45), (16, -46, 36))

type Capsule = tuple[Array, Array, float, float]  # two ends, and the radius at each


class Hand(NamedTuple):
    """A sprite of a hand, with the point and the pixels at which it covers a held object."""

    sprite: Sprite  # the fingers point up, and the forearm runs down from `WRIST`
    grip: Array  # x and y of a held object's centre
    front_alpha: Array  # the part that hides a held object


def _pose_hand(rng: Rng, *, is_holding: bool) -> tuple[list[Capsule], Array]:
    """Return the capsules of a hand in a random pose, and the point between its thumb and fingers."""
    capsules: list[Capsule] = []
    thickness = rng.uniform(4.4, 5.8)
    spread = rng.uniform(0, 0.45)
    common_curl = rng.uniform(0.05, 0.75)
    is_uniform = is_holding or rng.random() < 0.25
    raised_probability = choose(rng, (0.1, 0.5, 0.5, 1))
    tips = []
    for x, y, length in FINGERS:
        start = np.array((x, y, 0.0))
        capsules.append((np.array((0.35 * x, -4, 0)), start, 10, thickness + 2))
        is_raised = rng.random() < raised_probability
        curl = common_curl if is_uniform else 0.05 if is_raised else rng.uniform(0.9, 1.45)
        curl += rng.normal(0, 0.07)
        angle = x / 16 * spread * max(1 - curl, 0) + rng.normal(0, 0.04)
        radius = thickness * (length / 47) ** 0.5
        for joint, fraction in enumerate((0.45, 0.31, 0.24), 1):
            bend = curl * joint
            direction = (math.sin(angle) * math.cos(bend), -math.cos(angle) * math.cos(bend), math.sin(bend))
            end = start + length * fraction * np.array(direction)
            capsules.append((start, end, radius, 0.9 * radius))
            start = end
            radius *= 0.9
        tips.append(start)
    start = np.array((-7.0, -8, 3))
    angle = rng.uniform(0.45, 1.15)
    opposition = (
        rng.uniform(0.2, 1.3) if is_holding else choose(rng, (rng.uniform(0, 0.4), rng.uniform(0.9, 1.9)))
    )
    for joint, (length, radius, end_radius) in enumerate(((24, 11, 7.2), (18, 7, 5.8), (14, 5.8, 4.8))):
        turn = opposition * (1 + 0.3 * joint * (not is_holding))
        direction = (-math.sin(angle) * math.cos(turn), -math.cos(angle), math.sin(angle) * math.sin(turn))
        end = start + length * np.array(direction)
        capsules.append((start, end, radius, end_radius))
        start = end
        angle += rng.normal(0, 0.2)
    return capsules, (start + tips[0] + tips[1]) / 3 + (0, 0, 3)


@compile_kernel
def _draw_capsule(height: Array, start: Array, end: Array, start_radius: float, end_radius: float) -> None:
    """Raise the height map to the surface of spheres along a segment."""
    count = 2 + int(3 * math.hypot(end[0] - start[0], end[1] - start[1]) / end_radius)
    for fraction in np.linspace(0, 1, count):
        x, y, z = start + fraction * (end - start)
        radius = start_radius + fraction * (end_radius - start_radius)
        for row in range(max(int(y - radius), 0), min(int(y + radius) + 2, SIDE)):
            for column in range(max(int(x - radius), 0), min(int(x + radius) + 2, SIDE)):
                squared_height = radius**2 - (row - y) ** 2 - (column - x) ** 2
                if squared_height > 0:
                    height[row, column] = max(height[row, column], z + math.sqrt(squared_height))


def _shade_skin(rng: Rng, height: Array, tone: Array) -> Array:
    surface = np.where(height > FAR, height, cv2.dilate(height, np.ones((7, 7), np.uint8)) - 6).clip(-45)
    surface = blur(surface, rng.uniform(0.7, 1.8))
    creases = np.exp(-((generate_noise(rng, SIDE, 30, 9) * 6) ** 2)) * rng.uniform(0, 0.5)
    bumps = generate_noise(rng, SIDE, 24, 36) * rng.uniform(0, 0.6)
    normals = compute_normals(surface + bumps - creases)
    light = np.array((*rng.normal(0, 0.6, 2), 1), np.float32)
    diffuse = (normals @ (light / np.linalg.norm(light))).clip(0, 1)
    ambient = rng.uniform(0.3, 0.8)
    occlusion = np.tanh((surface - blur(surface, 4)).clip(None, 0) / 4) * rng.uniform(0.2, 0.55)
    shade = (ambient + (1.1 - ambient) * diffuse) * (1 + occlusion - 0.2 * creases)
    shade *= np.exp(generate_noise(rng, SIDE, 7) * rng.uniform(0, 0.15))
    redness = np.exp(generate_noise(rng, SIDE, 22) * rng.uniform(0, 0.04))
    colour = cv2.merge((shade**0.85 * redness, shade, shade**1.08)) * fill_image(tone, SIDE)
    return colour + (rng.uniform(0, 0.15) * diffuse**20)[..., None]


def _paste_photograph(rng: Rng, assets: Assets, colour: Array, alpha: Array, tone: Array) -> None:
    """Put a photograph of a hand on the end of a modelled forearm, in the same skin tone."""
    photo: Array = assets.choose_image(rng, "hands").astype(np.float32) / 255
    photo[..., :3] = extend_colours(np.ascontiguousarray(photo[..., :3]), photo[..., 3])
    wrist_row = int(0.93 * len(photo))
    wrist_column = np.average(np.arange(photo.shape[1]), weights=photo[wrist_row, :, 3] + 1e-6)
    scale = LENGTH * rng.uniform(0.9, 1.05) / len(photo)
    matrix = np.column_stack((scale * np.eye(2), WRIST - scale * np.array((wrist_column, wrist_row))))
    photo = cv2.warpAffine(photo, matrix, (SIDE, SIDE))
    mean = np.array(cv2.mean(photo, (photo[..., 3] > 0.9).view(np.uint8))[:3]) + 0.01
    skin = (photo[..., :3] / fill_image(mean, SIDE)).clip(0) ** rng.uniform(0.5, 1.1) * fill_image(
        0.85 * tone, SIDE
    )
    fade = ((WRIST[1] - np.arange(SIDE, dtype=np.float32)) / 10 + 0.3).clip(0, 1)[:, None]
    colour[:] = blend(colour, skin, np.where(alpha < 0.5, photo[..., 3] > 0, photo[..., 3] * fade))
    np.maximum(alpha, photo[..., 3], out=alpha)


def generate_hand(rng: Rng, assets: Assets, *, is_holding: bool) -> Hand:
    is_photograph = rng.random() < (0.25 if is_holding else 0.5)
    capsules, grip = _pose_hand(rng, is_holding=is_holding)
    yaw = rng.uniform(-1.6, 1.6) if is_holding else choose(rng, (0, np.pi)) + rng.normal(0, 0.55)
    rotation = make_rotation(rng.normal(0, 0.35), yaw).T
    origin = np.append(WRIST, 0)
    height = np.full((SIDE, SIDE), FAR, np.float32)
    for start, end, start_radius, end_radius in [] if is_photograph else capsules:
        ends = origin + rotation @ start, origin + rotation @ end
        _draw_capsule(height, *ends, float(start_radius), float(end_radius))
    direction = rng.normal(0, 0.2)
    axis = np.array((math.sin(direction), math.cos(direction), 0))
    elbow = origin + 130 * axis
    elbow_radius = rng.uniform(17, 25)
    _draw_capsule(height, origin - (0, 3, 0), elbow, rng.uniform(12, 15), elbow_radius)
    _draw_capsule(
        height, elbow, elbow + np.array((rng.normal(0, 50), 120, 0)), elbow_radius, elbow_radius + 3
    )
    alpha = blur((height > FAR).astype(np.float32), 0.6)
    tone = choose(rng, list(SKIN_TONES)) / 255 * np.exp(rng.normal(0, 0.035, 3))
    colour = _shade_skin(rng, height, tone)
    if is_photograph:
        _paste_photograph(rng, assets, colour, alpha, tone)

    rows, columns = np.ogrid[:SIDE, :SIDE]
    along_arm = (columns - WRIST[0]) * axis[0] + (rows - WRIST[1]) * axis[1]
    hand_class = PixelClass.HOLDING_HAND if is_holding else PixelClass.HAND
    classes = np.uint8(hand_class) + (along_arm > 4).view(np.uint8)
    if rng.random() < 0.5:
        is_sleeve = along_arm > choose(rng, (rng.uniform(0, 25), rng.uniform(25, 150)))
        widened = cv2.dilate(alpha * is_sleeve, np.ones((1, rng.integers(3, 20)), np.uint8))
        alpha = np.where(is_sleeve, widened, alpha)
        cloth = multiply(
            add_folds(rng, generate_texture(rng, assets, SIDE, 0.65)), 0.4 + 0.6 * blur(alpha, 5)
        )
        colour[is_sleeve] = cloth[is_sleeve]
        classes[is_sleeve] = PixelClass.PERSON

    grip = origin + rotation @ grip
    if is_photograph:
        grip = origin + np.array((rng.normal(0, 10), -rng.uniform(40, 95), 0))
        is_front = (columns - grip[0]) * choose(rng, (-1, 1)) > rng.uniform(10, 60)
    else:
        is_front = height > grip[2] + rng.uniform(2, 12)
    sprite = Sprite(np.dstack((colour.clip(0, 1), alpha)).astype(np.float32), classes)
    return Hand(sprite, grip[:2], alpha * blur(is_front.astype(np.float32), 0.6))
