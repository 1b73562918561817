"""Uneven light, and the defects of a cheap camera."""

import cv2
import numpy as np

from shapescope.trained.network.labels import SIZE, Array, Rng
from shapescope.trained.network.textures import blur, generate_noise, multiply, sample_log_uniform


def _add_lighting(rng: Rng, image: Array) -> Array:
    gain = np.exp(generate_noise(rng, SIZE, rng.integers(2, 5)) * rng.uniform(0, 0.25))
    if rng.random() < 0.15:  # the shadow of something out of view
        shadow = (generate_noise(rng, SIZE, 3) > 0.6).astype(np.float32)
        gain *= 1 - rng.uniform(0.1, 0.5) * blur(shadow, sample_log_uniform(rng, 2, 20))
    image = multiply(image, gain)
    if rng.random() < 0.15:  # glare
        profiles = np.exp(
            -(((np.arange(SIZE) - rng.uniform(0, SIZE, (2, 1))) / rng.uniform(12, 80, (2, 1))) ** 2)
        )
        image += (rng.uniform(0.1, 0.7) * np.outer(*profiles.astype(np.float32)))[..., None]
    return image


def simulate_camera(rng: Rng, image: Array) -> Array:
    """Turn a float RGB scene into 8-bit pixels."""
    if rng.random() < 0.7:
        image = _add_lighting(rng, image)
    image = (image * float(np.exp(rng.normal(0, 0.15))) + 0.12 * rng.random() ** 3).clip(0, 1)
    if rng.random() < 0.55:
        image = blur(image, sample_log_uniform(rng, 0.3, 1.5))
    if rng.random() < 0.1:  # motion
        kernel: Array = cv2.line(np.zeros((9, 9), np.float32), (4, 4), rng.integers(0, 9, 2).tolist(), [1])
        kernel += kernel[::-1, ::-1]
        image = cv2.filter2D(image, -1, kernel / kernel.sum())
    if rng.random() < 0.2:  # sharpening
        image = image + (image - blur(image, 1.3)) * rng.uniform(0.3, 1.5)
    pixels = cv2.convertScaleAbs(image.clip(0, 1), alpha=255)
    if rng.random() < 0.06:
        pixels = cv2.cvtColor(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    if rng.random() < 0.5:
        encoded = cv2.imencode(".jpg", pixels, (cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(45, 98))))[1]
        return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR))
    return pixels
