"""Deterministic synthetic masks, samples and photographs.

A radius is in pixels, an angle in radians clockwise on the screen, and a `size` is (height, width).
"""

import cv2
import numpy as np
from skimage import data

from shapescope.core import Sample
from shapescope.core.geometry.augmentation import make_rotation_matrix
from shapescope.core.geometry.outline import trace_shapes
from shapescope.core.geometry.polygon import rasterise_rings
from shapescope.core.sources.synthetic_shapes import generate_figure

TRAINING_CLASSES = ("arrow", "crown", "fish", "heart", "moon", "star")


def make_rings_mask(rings, radius, angle=0.0):
    """Rasterise rings of unit radius, scaled and rotated, near the centre of a square mask."""
    side_length = 2 * int(radius) + 20
    rotation = make_rotation_matrix(angle)
    pixel_rings = [ring @ rotation.T * radius + side_length / 2 + 0.13 for ring in rings]
    return rasterise_rings(pixel_rings, (0, 0, side_length, side_length))


def make_figure_mask(name, radius=80, angle=0.0, rng=None):
    """Rasterise a named figure. With `rng`, its proportions are random."""
    return make_rings_mask(generate_figure(name, rng), radius, angle)


def make_figure_shape(name, radius=80, angle=0.0, rng=None):
    return trace_largest_shape(make_figure_mask(name, radius, angle, rng))


def make_blob_mask(seed, radius=80, angle=0.0):
    """Rasterise a smooth, asymmetric random shape."""
    rng = np.random.default_rng(seed)
    angles = np.linspace(0, 2 * np.pi, 400, endpoint=False)
    harmonics = [rng.uniform(0.05, 0.2) * np.cos(k * angles + rng.uniform(0, 7)) for k in (2, 3, 4, 5)]
    radii = 1 + sum(harmonics)
    ring = np.column_stack((np.cos(angles), np.sin(angles))) * (radii / radii.max())[:, None]
    return make_rings_mask([ring], radius, angle)


def make_nut_mask(radius, angle, noise_rng=None):
    """Rasterise a hexagon with a round hole. A random generator as `noise_sigma` perturbs its edge pixels."""
    mask = make_rings_mask([_make_regular_polygon(6), _make_regular_polygon(60) / 2], radius, angle)
    if noise_rng is None:
        return mask
    blurred = cv2.GaussianBlur(mask.astype(np.float32), (0, 0), 0.8)
    return blurred + noise_rng.uniform(-0.2, 0.2, blurred.shape) > 0.5


def make_samples(names, count, group_count=None):
    """Return `count` samples of each figure, with random proportions and poses.

    `group_count` is the number of groups per figure. By default each sample is its own group.
    """
    rng = np.random.default_rng(0)
    samples = []
    for name in names:
        for index in range(count):
            shape = make_figure_shape(name, rng.uniform(50, 80), rng.uniform(0, 7), rng)
            group_index = index * (group_count or count) // count
            samples.append(Sample.of(shape, name, f"{name} {group_index}"))
    return samples


def trace_largest_shape(mask):
    return trace_shapes(mask)[0]


def render_photograph(mask, colour=(50, 60, 110), background=(220, 215, 205), noise_sigma=2.0):
    """Render a mask in RGB, slightly blurred, under illumination that falls by a third towards a corner.

    `noise_sigma` is the standard deviation of Gaussian noise, in 8-bit levels.
    """
    height, width = mask.shape
    y, x = np.meshgrid(np.linspace(-0.7, 1, height), np.linspace(-0.7, 1, width), indexing="ij")
    attenuation = 1 + 0.25 * (x * x + y * y)
    image = _composite_mask(mask, colour, background) / attenuation[..., None]
    return np.clip(image + np.random.default_rng(0).normal(0, noise_sigma, image.shape), 0, 255).astype(
        np.uint8
    )


def make_scene_mask(*names, size=(480, 640)):
    """Rasterise figures from left to right, each smaller than the previous one."""
    mask = np.zeros(size, bool)
    top = 120
    for index, name in enumerate(names):
        figure = make_figure_mask(name, 85 - 15 * index, 0.4 * index)
        left = 30 + 200 * index
        mask[top : top + len(figure), left : left + len(figure)] = figure
    return mask


def render_cluttered_background(size=(480, 640)):
    """Return a cluttered RGB background in blues and greens, without skin colours."""
    return cv2.resize(data.stereo_motorcycle()[0][..., ::-1], size[::-1], interpolation=cv2.INTER_AREA)


def add_face(image):
    """Return a copy of `image` with a head and neck on the left."""
    ellipse = np.zeros((300, 240), np.uint8)
    cv2.ellipse(ellipse, (120, 140), (100, 135), 0, 0, 360, 1, -1)
    is_head = ellipse > 0
    head = cv2.resize(data.astronaut()[15:205, 148:300], (240, 300))
    image = image.copy()
    image[30:330, 20:260][is_head] = head[is_head]
    return image


def make_hand_mask():
    """Rasterise an open hand on the right, with an arm that extends to the bottom border."""
    mask = np.zeros((480, 640), np.uint8)
    palm_centre = (470, 270)
    cv2.line(mask, (470, 290), (490, 520), 1, 70)
    cv2.circle(mask, palm_centre, 60, 1, -1)
    for fingertip in ((360, 230), (410, 135), (462, 115), (512, 125), (558, 165)):
        cv2.line(mask, palm_centre, fingertip, 1, 24)
    return mask > 0


def paint_mask(image, mask, colour):
    """Return a copy of `image` with `mask` painted in an RGB `colour`, slightly blurred."""
    return _composite_mask(mask, colour, image).astype(np.uint8)


def simulate_camera(image, gains=1.0, seed=0, noise_sigma=2.0):
    """Apply exposure `gains`, and add Gaussian noise of `noise_sigma` 8-bit levels."""
    unit_noise = np.random.default_rng(seed).standard_normal(image.shape, np.float32)
    return np.clip(image * np.float32(gains) + noise_sigma * unit_noise, 0, 255).astype(np.uint8)


def compute_iou(first_mask, second_mask):
    return (first_mask & second_mask).sum() / (first_mask | second_mask).sum()


def _make_regular_polygon(vertex_count):
    return np.exp(2j * np.pi * np.arange(vertex_count) / vertex_count).view(float).reshape(-1, 2)


def _composite_mask(mask, foreground, background):
    alpha = cv2.GaussianBlur(mask.astype(np.float32), (0, 0), 0.7)[..., None]
    return alpha * foreground + (1 - alpha) * background
