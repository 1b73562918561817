"""Random colours, surfaces and print. Images are float32 RGB from 0 to 1."""

import math
from collections.abc import Sequence
from typing import SupportsInt

import cv2
import numpy as np

from shapescope.trained.network.assets import Assets
from shapescope.trained.network.labels import SIZE, Array, Rng


def choose[Item](rng: Rng, items: Sequence[Item]) -> Item:
    return items[int(rng.random() * len(items))]


def sample_log_uniform(rng: Rng, low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def blur(image: Array, sigma: float) -> Array:
    """Gaussian blur, on a reduced copy where `sigma` is large."""
    if sigma <= 3 or min(image.shape[:2]) < 16:
        return cv2.GaussianBlur(image, (0, 0), sigma)
    reduced = cv2.resize(image, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
    return cv2.resize(cv2.GaussianBlur(reduced, (0, 0), sigma / 4), image.shape[1::-1])


def multiply(image: Array, gain: Array) -> Array:
    """Multiply an RGB image by a single-channel one."""
    return image * cv2.cvtColor(gain.astype(np.float32, copy=False), cv2.COLOR_GRAY2RGB)


def blend(image: Array, layer: Array, alpha: Array) -> Array:
    """Composite `layer`, an image or one colour, over `image`."""
    return image + multiply(
        fill_image(layer, len(image)) - image if layer.ndim == 1 else layer - image, alpha
    )


def fill_image(colour: Array, size: int) -> Array:
    return np.repeat(np.tile(colour.astype(np.float32), (1, size, 1)), size, axis=0)


def generate_noise(
    rng: Rng, size: int, row_count: SupportsInt, column_count: SupportsInt | None = None
) -> Array:
    """Smooth unit-variance noise, interpolated from a grid of that many rows and columns."""
    grid = rng.standard_normal((int(row_count), int(column_count or row_count)), np.float32)
    return cv2.resize(grid, (size, size), interpolation=cv2.INTER_CUBIC)


def generate_colour(rng: Rng) -> Array:
    saturation = choose(rng, (0.03, 0.1, 0.3, 0.7, 1.0))
    value = rng.uniform(*choose(rng, ((0.02, 0.2), (0.2, 1), (0.2, 1), (0.7, 1))))
    return (value * (1 - saturation * rng.random(3) ** 0.7)).astype(np.float32)


def jitter_colour(rng: Rng, image: Array, strength: float) -> Array:
    """Change the saturation, hue and brightness of an RGB or RGBA image."""
    saturation = 0.0 if rng.random() < 0.15 * strength else 1 + min(strength, 1) * rng.uniform(-0.8, 0.3)
    matrix = saturation * np.eye(3) + (1 - saturation) / 3
    if rng.random() < 0.35 * strength:
        matrix = matrix[rng.permutation(3)]
    matrix *= np.exp(rng.normal(0, 0.05, (3, 1)) + rng.normal(0, 0.35 * strength))
    with_alpha = np.eye(image.shape[2])
    with_alpha[:3, :3] = matrix
    return cv2.transform(np.ascontiguousarray(image), with_alpha).clip(0, 1)


def sample_crop_matrix(rng: Rng, shape: tuple[int, ...], size: int, zoom: float, max_angle: float) -> Array:
    """Return an affine map to a `size` square, from a square of `zoom` times the shorter side of `shape`."""
    side = min(shape[:2]) * zoom
    centre = np.array(shape[1::-1]) / 2 + rng.uniform(-0.5, 0.5, 2) * np.abs(np.array(shape[1::-1]) - side)
    matrix = cv2.getRotationMatrix2D(tuple(centre), rng.uniform(-max_angle, max_angle), size / side)
    matrix[:, 2] += size / 2 - centre
    return matrix


def crop_randomly(rng: Rng, image: Array, size: int, zoom: float, max_angle: float = 180) -> Array:
    matrix = sample_crop_matrix(rng, image.shape, size, zoom, max_angle)
    crop = cv2.warpAffine(image, matrix, (size, size), borderMode=cv2.BORDER_REFLECT)
    return cv2.cvtColor(crop, cv2.COLOR_RGBA2RGB) / np.float32(255)


def generate_texture(rng: Rng, assets: Assets, size: int, plain_probability: float) -> Array:
    if rng.random() < plain_probability:
        shade = generate_noise(rng, size, 3) * rng.uniform(0, 0.08) * rng.random()
        shade += generate_noise(rng, size, max(size // int(rng.integers(1, 8)), 2)) * 0.08 * rng.random() ** 3
        return multiply(fill_image(generate_colour(rng), size), 1 + shade)
    if rng.random() < 0.8:
        crop = crop_randomly(rng, assets.choose_image(rng, "textures"), size, rng.uniform(0.4, 2))
        texture = jitter_colour(rng, crop, 0.6)
        mean = fill_image(np.array(cv2.mean(texture)[:3]), size)
        return texture + (mean - texture) * rng.uniform(0, 0.7)
    grain = generate_noise(rng, size, rng.integers(2, 8), rng.integers(10, 120))
    grain += 0.5 * generate_noise(rng, size, 12, size // 2 + 1)
    matrix = cv2.getRotationMatrix2D((size / 2, size / 2), rng.uniform(0, 180), 1.42)
    streaks = rng.uniform(0.02, 0.15) * cv2.warpAffine(grain, matrix, (size, size))
    is_wood = rng.random() < 0.6
    wood = np.array((1, 0.68, 0.42)) ** rng.uniform(0.3, 1.7) * rng.uniform(0.3, 0.95)
    return multiply(fill_image(wood if is_wood else generate_colour(rng), size), 1 + streaks)


def add_folds(rng: Rng, image: Array) -> Array:
    """Shade a surface as creased cloth."""
    size = len(image)
    height = np.abs(generate_noise(rng, size, rng.integers(2, 7), rng.integers(3, 12)))
    slope = cv2.Sobel(blur(height, rng.uniform(0.7, 3)), -1, *choose(rng, ((1, 0), (0, 1))))
    return multiply(image, 1 + rng.uniform(0.1, 0.55) * np.tanh(slope * (size / 100)))


def add_lines(rng: Rng, image: Array, spacing: float, darkness: float) -> Array:
    """Rule a surface with parallel lines or a grid, `spacing` pixels apart."""
    rows, columns = np.ogrid[: len(image), : len(image)]
    angle = choose(rng, (0, rng.normal(0, 0.06), rng.uniform(0, 3)))
    colour = choose(rng, (np.array((0.2, 0.25, 0.7)), np.zeros(3), generate_colour(rng)))
    for direction in (angle, angle + math.pi / 2)[: rng.integers(1, 3)]:
        phase = (rows * math.cos(direction) + columns * math.sin(direction)).astype(np.float32) / spacing
        distance = np.abs(phase - np.floor(phase) - 0.5) * spacing
        image = blend(image, colour, (rng.uniform(0.7, 1.2) - distance).clip(0, 1) * darkness)
    return image


def generate_paper(rng: Rng) -> Array:
    paper = fill_image(rng.uniform(0.4, 1) * np.exp(rng.normal(0, 0.05, 3)), SIZE)
    if rng.random() < 0.35:
        return add_lines(rng, paper, rng.uniform(6, 32), rng.uniform(0.1, 0.7))
    return paper


def add_print(rng: Rng, image: Array) -> Array:
    """Draw text, spots, bands, rings or panels on a square image."""
    size = len(image)
    layer = np.zeros((size, size), np.uint8)
    kind = choose(rng, ("text", "text", "paragraphs", "spots", "bands", "rings", "panels", "stripes"))
    colour = [255]
    for _ in range(rng.integers(1, 3 if kind in ("bands", "stripes") else 9)):
        x, y = rng.integers(0, size, 2).tolist()
        if kind in ("text", "paragraphs"):
            scale = size * (rng.uniform(0.003, 0.012) if kind == "text" else 0.0012)
            for line in range(1 if kind == "text" else rng.integers(2, 9)):
                text = "".join(map(chr, rng.integers(48, 122, rng.integers(3, 20))))
                origin = (x // 2, y + int(line * 32 * scale))
                cv2.putText(layer, text, origin, 0, max(scale, 0.15), colour, 1 + int(scale), cv2.LINE_AA)
        elif kind == "spots":
            axes = (1 + size * rng.uniform(0.01, 0.09) * rng.uniform(0.4, 1, 2)).astype(int).tolist()
            cv2.ellipse(layer, (x, y), axes, x, 0, 360, colour, -1, cv2.LINE_AA)
        elif kind == "bands":
            layer[:, x : x + 1 + int(size * rng.uniform(0.06, 0.35))] = 255
        elif kind == "stripes":
            layer[y % 8 :: max(int(size * rng.uniform(0.05, 0.25)), 3)] = 255
        elif kind == "panels":
            width, height = (size * rng.uniform(0.05, 0.4, 2)).astype(int).tolist()
            cv2.rectangle(layer, (x, y, width, height), colour, choose(rng, (-1, -1, 1)))
        else:
            radius = int(size * rng.uniform(0.15, 0.46))
            cv2.circle(layer, (size // 2, size // 2), radius, [160], 1 + size // 50, cv2.LINE_AA)
    return blend(image, generate_colour(rng), layer * np.float32(rng.uniform(0.4, 1) / 255))


def add_small_print(rng: Rng, image: Array) -> Array:
    """Draw blocks of text that is too small to read, as on the back of a package."""
    size = len(image)
    ink = (generate_noise(rng, size, size // 2, size // 2) > rng.uniform(-0.6, 0.3)).astype(np.float32)
    ink[np.arange(size) % rng.integers(3, 6) > 1] = 0
    blocks = np.zeros((size, size), np.float32)
    for _ in range(rng.integers(3, 12)):
        left, top = rng.integers(0, size * 7 // 8, 2)
        width, height = rng.integers(size // 12, size // 2, 2)
        blocks[top : top + height, left : left + width] = rng.uniform(0.2, 0.9)
    return blend(image, generate_colour(rng) * 0.4, blur(ink * blocks, 0.6))


def generate_albedo(rng: Rng, assets: Assets, size: int) -> Array:
    """Generate the colours of an object's surface."""
    if rng.random() < 0.2:
        photo = assets.choose_image(rng, choose(rng, ("groceries", "groceries", "rooms")))
        albedo = jitter_colour(rng, crop_randomly(rng, photo, size, rng.uniform(0.2, 0.6)), 1)
    else:
        albedo = generate_texture(rng, assets, size, 0.7)
    for _ in range(choose(rng, (0, 0, 0, 1, 1, 2, 3))):
        albedo = add_print(rng, albedo)
    return albedo
