"""A scene under construction: its image, and each pixel's class and instance."""

from collections.abc import Iterable

import cv2
import numpy as np

from shapescope.trained.network.labels import SIZE, Array, PixelClass, Rng
from shapescope.trained.network.sprites import Sprite
from shapescope.trained.network.textures import blend, blur, choose, generate_noise, sample_log_uniform

CONTACT_KERNEL = np.ones((5, 5), np.uint8)  # a pixel is a contact if this covers two objects


class Canvas:
    """A float RGB image of side `SIZE`, with a class map and an instance map."""

    def __init__(self, rng: Rng, image: Array) -> None:
        self.rng = rng
        self.image = np.ascontiguousarray(image, np.float32)
        self.classes: Array = np.zeros((SIZE, SIZE), np.uint8)
        self.instances = np.zeros((SIZE, SIZE), np.uint8)  # whatever a click can select has a number
        self._instance_count = 0

    def allocate_instance(self) -> int:
        self._instance_count += 1
        return self._instance_count % 255 + 1

    def paste(self, sprite: Sprite, instance: int = 0, interior_opacity: float = 1.0) -> None:
        """Composite a transformed sprite. An `interior_opacity` under 1 makes it look like glass."""
        target, source = sprite.get_windows()
        rgba = sprite.rgba[source]
        if not rgba.size:
            return
        alpha = rgba[..., 3]
        is_covered = alpha > 0.5
        if interior_opacity < 1:
            interior = (2 * blur(alpha, 1 + sprite.extent / 50) - 1).clip(0)
            glints = generate_noise(self.rng, SIZE, 14, 40)[target].clip(0, 1)
            alpha = alpha * (1 - (1 - interior_opacity) * interior * (1 - 0.6 * glints))
        self.image[target] = blend(self.image[target], rgba[..., :3], alpha)
        classes = (
            sprite.classes[source] if isinstance(sprite.classes, np.ndarray) else np.uint8(sprite.classes)
        )
        np.copyto(self.classes[target], classes, where=is_covered)
        self.instances[target][is_covered] = instance

    def paste_layer(self, image: Array, alpha: Array, instance: int = 0) -> None:
        """Composite a surface that has the size of the scene."""
        self.image = blend(self.image, image, alpha)
        self.classes[alpha > 0.5] = PixelClass.BACKGROUND
        self.instances[alpha > 0.5] = instance

    def cast_shadows(self, alpha: Array, object_size: float) -> None:
        """Darken the scene beside `alpha`, as one or two lamps would, or add a glow around it."""
        rng = self.rng
        gain = np.ones((SIZE, SIZE), np.float32)
        for _ in range(choose(rng, (0, 1, 1, 1, 2))):
            offset = rng.normal(0, 1, 2) * object_size * sample_log_uniform(rng, 0.02, 0.2)
            shadow = alpha
            for fraction in (0.33, 0.66, 1):
                matrix = np.column_stack((np.eye(2), offset * fraction))
                shadow = np.maximum(shadow, cv2.warpAffine(alpha, matrix, (SIZE, SIZE)))
            softness = 0.3 + object_size * sample_log_uniform(rng, 0.003, 0.12)
            gain *= 1 - rng.uniform(0.1, 0.8) * blur(shadow, softness)
        if rng.random() < 0.4:
            gain *= 1 - rng.uniform(0.2, 0.7) * blur(alpha, 0.5 + object_size * rng.uniform(0.01, 0.06))
        self.image *= cv2.merge([gain + tint * gain * (1 - gain) for tint in rng.normal(0, 0.17, 3).tolist()])
        if rng.random() < 0.1:
            halo = cv2.dilate(alpha, np.ones((rng.integers(1, 9),) * 2, np.uint8))
            self.image += (rng.uniform(0.04, 0.3) * blur(halo, 1 + object_size * rng.uniform(0.03, 0.2)))[
                ..., None
            ]

    def stack_channels(self, pixels: Array) -> Array:
        """Return the finished scene of `SCENE_SHAPE`, with these 8-bit RGB `pixels`."""
        is_object = self.classes == PixelClass.OBJECT
        highest = cv2.dilate(self.instances * is_object, CONTACT_KERNEL)
        lowest = cv2.erode(np.where(is_object, self.instances, np.uint8(255)), CONTACT_KERNEL)
        return cv2.merge((pixels, self.classes, self.instances, (highest > lowest).view(np.uint8)))


def render_alpha(sprites: Iterable[Sprite]) -> Array:
    """Render the union of transformed sprites, at the size of the scene."""
    alpha = np.zeros((SIZE, SIZE), np.float32)
    for sprite in sprites:
        target, source = sprite.get_windows()
        alpha[target] = np.maximum(alpha[target], sprite.alpha[source])
    return alpha


def render_polygon(points: Array) -> Array:
    """Render the alpha of a polygon, at the size of the scene."""
    mask = cv2.fillPoly(
        np.zeros((SIZE, SIZE), np.uint8), [(points * 16).astype(np.int32)], [255], cv2.LINE_AA, 4
    )
    return mask.astype(np.float32) / 255
