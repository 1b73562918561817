"""Cut-out images with a class for each pixel, and random objects in that form."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import cv2
import numpy as np

from shapescope.trained.network import solids
from shapescope.trained.network.assets import Assets
from shapescope.trained.network.labels import SIZE, Array, PixelClass, Rng
from shapescope.trained.network.silhouettes import draw_polygon, generate_silhouette, make_rectangle
from shapescope.trained.network.textures import (
    add_print,
    add_small_print,
    blur,
    choose,
    fill_image,
    generate_albedo,
    generate_colour,
    generate_noise,
    jitter_colour,
)


@dataclass(frozen=True)
class Sprite:
    """A cut-out. Once it is transformed, `corner` is the x and y of its first pixel in the scene."""

    rgba: Array  # (height, width, 4) float32 from 0 to 1
    classes: Array | PixelClass = PixelClass.OBJECT
    corner: tuple[int, int] = (0, 0)

    @property
    def alpha(self) -> Array:
        return self.rgba[..., 3]

    @property
    def centre(self) -> Array:
        return np.array(self.rgba.shape[1::-1]) / 2

    @property
    def extent(self) -> int:
        return max(self.rgba.shape[:2])

    def transform(self, scale: float, angle: float, position: Array, anchor: Array | None = None) -> Sprite:
        """Scale, and rotate by `angle` degrees, so that `anchor` (by default the centre) is at `position`."""
        anchor = self.centre if anchor is None else anchor
        matrix = cv2.getRotationMatrix2D(tuple(anchor.tolist()), angle, scale)
        matrix[:, 2] += position - anchor
        corners = (self.centre * 2 * np.array(((0, 0), (1, 0), (0, 1), (1, 1)))) @ matrix[:, :2].T + matrix[
            :, 2
        ]
        start = np.floor(corners.min(axis=0)).clip(-SIZE // 4, SIZE).astype(int)
        size = (np.ceil(corners.max(axis=0)).clip(start + 1, SIZE * 5 // 4).astype(int) - start).tolist()
        matrix[:, 2] -= start
        classes = self.classes
        if isinstance(classes, np.ndarray):
            classes = cv2.warpAffine(classes, matrix, size, None, cv2.INTER_NEAREST, cv2.BORDER_REPLICATE)
        rgba = self.rgba
        if scale < 0.7:  # against aliasing
            reduced_size = np.maximum(self.centre * 2 * scale * 1.2, 3).astype(int)
            rgba = cv2.resize(rgba, reduced_size.tolist(), interpolation=cv2.INTER_AREA)
            factors = self.centre * 2 / reduced_size
            matrix[:, 2] += matrix[:, :2] @ (factors - 1) / 2
            matrix[:, :2] *= factors
        return Sprite(cv2.warpAffine(rgba, matrix, size), classes, (int(start[0]), int(start[1])))

    def recolour(self, rng: Rng, strength: float) -> Sprite:
        return replace(self, rgba=jitter_colour(rng, self.rgba, strength))

    def get_windows(self) -> tuple[tuple[slice, slice], tuple[slice, slice]]:
        """Return the part that lies within the scene, as slices of the scene and of the sprite."""
        left, top = self.corner
        height, width = self.rgba.shape[:2]
        x0 = min(max(left, 0), SIZE)
        y0 = min(max(top, 0), SIZE)
        x1 = max(min(left + width, SIZE), x0)
        y1 = max(min(top + height, SIZE), y0)
        return np.s_[y0:y1, x0:x1], np.s_[y0 - top : y1 - top, x0 - left : x1 - left]


def crop_sprite(rgba: Array) -> Sprite:
    """Return a sprite with a transparent margin of two pixels."""
    x, y, width, height = cv2.boundingRect((rgba[..., 3] > 0.1).view(np.uint8))
    cropped = cv2.copyMakeBorder(
        rgba[y : y + max(height, 1), x : x + max(width, 1)], 2, 2, 2, 2, cv2.BORDER_REPLICATE
    )
    cropped[:2, :, 3] = cropped[-2:, :, 3] = cropped[:, :2, 3] = cropped[:, -2:, 3] = 0
    return Sprite(cropped)


def cut_out(photo: Array, pixel_class: PixelClass) -> Array:
    """Return the pixels of one class of a labelled photograph, as RGBA."""
    alpha = blur((photo[..., 3] == pixel_class).astype(np.float32), 0.8)
    return cv2.merge((cv2.cvtColor(photo, cv2.COLOR_RGBA2RGB) / np.float32(255), alpha))


def compute_normals(height: Array) -> Array:
    normals = cv2.merge(
        (-cv2.Sobel(height, -1, 1, 0) / 8, -cv2.Sobel(height, -1, 0, 1) / 8, np.ones_like(height))
    )
    return normals / np.linalg.norm(normals, axis=-1, keepdims=True)


def _generate_relief(rng: Rng, assets: Assets) -> Array:
    """Generate a silhouette that is flat, bevelled or inflated."""
    alpha = generate_silhouette(rng, assets).astype(np.float32) / 255
    colour = generate_albedo(rng, assets, len(alpha))
    if rng.random() < 0.7:
        distance = cv2.distanceTransform((alpha > 0.5).view(np.uint8), cv2.DIST_L2, 5)
        bevel = max(float(distance.max()) * choose(rng, (0.1, 0.3, 1.0, 1.0)), 1.0)
        height = blur(bevel * np.sqrt(1 - (1 - np.minimum(distance / bevel, 1)) ** 2), 0.8 + bevel / 10)
        wrinkles = generate_noise(rng, len(alpha), rng.integers(4, 24), rng.integers(4, 24))
        height += choose(rng, (0, 0, 0.5, 2, 4)) * wrinkles
        colour = solids.shade_surface(rng, assets, colour, compute_normals(height))
    return np.dstack((colour, alpha))


def generate_object(rng: Rng, assets: Assets) -> Sprite:
    kind = choose(rng, ("relief",) * 8 + ("solid",) * 7 + ("renders", "cutouts") * 2 + ("groceries",))
    if kind == "relief":
        rgba = _generate_relief(rng, assets)
    elif kind == "solid":
        pitch = choose(rng, (rng.uniform(-0.1, 0.5), rng.uniform(0, 1.57)))
        rgba = solids.render_solid(rng, assets, solids.generate_object_parts(rng, assets), pitch)
    elif kind == "groceries":
        rgba = cut_out(assets.choose_image(rng, kind), PixelClass.OBJECT)
    else:
        rgba = assets.choose_image(rng, kind).astype(np.float32) / 255
    if kind not in ("relief", "solid"):
        rgba[..., :3] = solids.extend_colours(np.ascontiguousarray(rgba[..., :3]), rgba[..., 3])
    return crop_sprite(rgba) if rgba[..., 3].sum() > 200 else generate_object(rng, assets)


def generate_package(rng: Rng, assets: Assets) -> Sprite:
    """Generate the printed face of a box or a book, with one side in view."""
    colour = fill_image(generate_colour(rng) ** choose(rng, (0.15, 1)), 160)
    has_small_print = rng.random() < 0.6
    if has_small_print:
        colour = add_small_print(rng, colour)
    for _ in range(rng.integers(0, 3) if has_small_print else rng.integers(2, 6)):
        colour = add_print(rng, colour)
    side = colour[: rng.integers(0, 40)]
    side *= rng.uniform(0.5, 0.9) if rng.random() < 0.6 else generate_colour(rng)
    corners = make_rectangle(-0.9, -0.9, 0.9, 0.9) * (1, rng.uniform(0.4, 1)) + rng.normal(0, 0.04, (4, 2))
    size = 160, int(80 * np.ptp(corners[:, 1]) + 16)
    top = (160 - size[1]) // 2
    colour = cv2.copyMakeBorder(cv2.resize(colour, size), max(top, 0), 160, 0, 0, cv2.BORDER_REPLICATE)[:160]
    rgba = cv2.merge((colour, draw_polygon(corners) / np.float32(255)))
    return crop_sprite(np.ascontiguousarray(rgba[:: choose(rng, (1, -1))]))


def generate_furniture(rng: Rng, assets: Assets) -> Sprite:
    rgba = solids.render_solid(rng, assets, solids.generate_furniture_parts(rng), rng.uniform(0, 0.8))
    return replace(crop_sprite(rgba), classes=PixelClass.BACKGROUND)


class Pool[Item]:
    """Reuses items that are slow to generate, each about `use_count` times."""

    def __init__(self, rng: Rng, generate: Callable[[], Item], use_count: int, capacity: int = 300) -> None:
        self._rng = rng
        self._generate = generate
        self._use_count = use_count
        self._capacity = capacity
        self._items: list[Item] = []

    def sample(self) -> Item:
        if len(self._items) < 10 or self._rng.random() < 1 / self._use_count:
            self._items = [*self._items[-self._capacity :], self._generate()]
            return self._items[-1]
        return choose(self._rng, self._items)
