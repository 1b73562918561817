"""Noisy photographs of discs and other figures that differ in colour or pattern."""

import numpy as np

from shapescope.core import Sample
from support.synthetic_images import make_figure_mask, trace_largest_shape

COLOURS = {"lemon": (235, 215, 50), "lime": (130, 185, 55), "blue": (30, 50, 200)}


def render_object(colour, seed=0, *, figure=None, stripe_contrast=0.0, background=128, radius=30):
    """Return a shape and its RGB image. Without `figure` it is a disc, whose size depends on `seed`."""
    rng = np.random.default_rng(seed)
    radius *= rng.uniform(0.9, 1.1)
    if figure:
        mask = make_figure_mask(figure, radius, rng.uniform(0, 6))
    else:
        mask = np.hypot(*np.ogrid[-1.4 * radius : 1.4 * radius, -1.4 * radius : 1.4 * radius]) < radius
    is_stripe = np.arange(mask.shape[1]) // (radius / 6) % 2
    colours = np.multiply.outer(1 - stripe_contrast * is_stripe, colour) + rng.normal(0, 3, (*mask.shape, 3))
    return trace_largest_shape(mask), np.where(mask[..., None], colours, background).clip(0, 255).astype(
        np.uint8
    )


def make_coloured_samples(names, count):
    """Return `count` discs of each of `COLOURS` in `names`. Every class has the same masks."""
    samples = []
    for name in names:
        for seed in range(count):
            shape, image = render_object(COLOURS[name], seed)
            samples.append(Sample.of(shape, name, f"{name}{seed}", image=image))
    return samples
