"""Random shapes of no class: blobs, fragments of masks and clutter. They are the negatives of every model."""

import math

import cv2
import numpy as np

from shapescope.core.geometry.outline import trace_shapes
from shapescope.core.geometry.polygon import rasterise_rings
from shapescope.core.geometry.shape import Shape
from shapescope.core.utils.array_types import Mask

CANVAS_SIZE = 160  # pixels
CANVAS_BOX = (0, 0, CANVAS_SIZE, CANVAS_SIZE)
MIN_AREA = 150  # pixels
BLOB_ANGLES = np.linspace(0, 2 * np.pi, 128, endpoint=False)


def generate_random_shape(rng: np.random.Generator) -> Shape:
    """Generate a blob, a patch of thresholded noise, a jagged polygon or a heap of parts."""
    generators = (_generate_blob, _generate_blob, _generate_noise_patch, _generate_polygon, _generate_heap)
    while True:
        shapes = trace_shapes(generators[rng.integers(len(generators))](rng))
        if shapes and shapes[0].area >= MIN_AREA:
            return shapes[0]


def _rasterise_polar(radii: np.ndarray, angles: np.ndarray, rng: np.random.Generator) -> Mask:
    """Fill a polygon in polar coordinates, squashed along a random direction."""
    points = radii / radii.max() * np.exp(1j * angles)
    squashed = points.real + 1j * points.imag * min(rng.uniform(0.35, 1.4), 1)
    placed = squashed * np.exp(2j * np.pi * rng.random()) * 0.48 + complex(0.5, 0.5)
    return rasterise_rings([CANVAS_SIZE * placed.view(float).reshape(-1, 2)], CANVAS_BOX)


def _generate_blob(rng: np.random.Generator) -> Mask:
    frequencies = np.arange(2, rng.integers(5, 14))[:, None]
    amplitudes = rng.normal(0, 1, frequencies.shape) / frequencies ** rng.uniform(0, 1.5)
    waves = (amplitudes * np.cos(frequencies * BLOB_ANGLES + rng.uniform(0, 7, frequencies.shape))).sum(
        axis=0
    )
    # The second harmonic alone would give an ellipse, so the higher ones set the scale.
    roughness = math.hypot(*amplitudes[1:, 0])
    radii = np.exp((waves * rng.uniform(0.06, 0.35) / roughness).clip(-1.2, 1.2))
    return _rasterise_polar(radii, BLOB_ANGLES, rng)


def _generate_polygon(rng: np.random.Generator) -> Mask:
    vertex_count = rng.integers(7, 18)
    angles = np.sort(rng.uniform(0, 2 * np.pi, vertex_count))
    return _rasterise_polar(rng.uniform(rng.uniform(0.2, 0.7), 1, vertex_count), angles, rng)


def _generate_noise_patch(rng: np.random.Generator) -> Mask:
    size = (CANVAS_SIZE, CANVAS_SIZE)
    field = np.zeros(size, np.float32)
    for cell_count, weight in ((rng.integers(4, 12), 1.0), (30, rng.uniform(0, 0.3))):
        noise = rng.standard_normal((cell_count, cell_count), np.float32)
        field += weight * cv2.resize(noise, size, interpolation=cv2.INTER_CUBIC)
    offsets = np.linspace(-1, 1, CANVAS_SIZE) ** 2
    return field + rng.uniform(0.3, 1.5) > 3 * (offsets + offsets[:, None])


def _generate_heap(rng: np.random.Generator) -> Mask:
    mask = np.zeros((CANVAS_SIZE, CANVAS_SIZE), np.uint8)
    for _ in range(rng.integers(3, 8)):
        centre = CANVAS_SIZE * rng.uniform(0.3, 0.7, 2)
        size = CANVAS_SIZE * rng.uniform((0.2, 0.05), (0.5, 0.35))
        box = (centre.tolist(), size.tolist(), rng.uniform(0, 180))
        if rng.random() < 0.5:
            cv2.ellipse(mask, box, [1], cv2.FILLED)
        else:
            cv2.fillConvexPoly(mask, cv2.boxPoints(box).astype(np.int32), [1])
    return mask.view(bool)
