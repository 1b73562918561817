"""The edge between an object and a shadow of nearly its tone."""

import cv2
import numpy as np
import pytest

from shapescope.core.geometry.outline import trace_shapes
from shapescope.core.geometry.subpixel_edges import refine_ring

ROWS, COLUMNS = np.indices((160, 160))
DISC = np.hypot(ROWS - 80, COLUMNS - 75) < 50
SHADOW = np.roll(DISC, 7, axis=1)


def measure_width(levels):
    """Refine the outline of the disc together with its shadow, and return its extent along x."""
    noise = np.random.default_rng(0).normal(0, 2, (*DISC.shape, 3))
    image = (cv2.GaussianBlur(levels, (0, 0), 1)[..., None] + noise).round().astype(np.uint8)
    return np.ptp(refine_ring(trace_shapes(DISC | SHADOW)[0].outline, image)[:, 0])


def test_shadow_of_similar_tone_is_left_out():
    paper = 220 - 75 * cv2.GaussianBlur(SHADOW.astype(float), (0, 0), 2.5)
    assert measure_width(np.where(DISC, 125, paper)) == pytest.approx(100, abs=1)


def test_paler_side_with_sharp_edge_is_kept():
    assert measure_width(np.where(DISC, 125, np.where(SHADOW, 165, 220.0))) == pytest.approx(107, abs=1)
