"""Rendered photographs of parts of known size on the measuring mat. The benchmark shares them."""

import math
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtGui import QImage, QPainter

from shapescope.app.rendering.mat_page import paint_mat
from shapescope.app.rendering.qt_arrays import to_array
from shapescope.core.geometry.polygon import rasterise_rings
from shapescope.core.segmentation.mat_layout import MAT_SIZE

PAGE_SIZE = (210, 297)  # A4, in millimetres
PAGE_PIXELS_PER_MM = 6
SUPERSAMPLING = 8  # of a part's coverage
FOCAL_LENGTH = 0.9  # in image widths, as in a webcam


@dataclass(frozen=True)
class Part:
    """A flat object. Its rings are in the mat's millimetres, and all but the first are holes."""

    rings: list
    colour: tuple = (50, 55, 65)

    @property
    def centre(self):
        return self.rings[0].mean(axis=0)


def make_polygon(radius, vertex_count=180):
    angles = np.linspace(0, 2 * math.pi, vertex_count, endpoint=False)
    return radius * np.column_stack((np.cos(angles), np.sin(angles)))


def make_rectangle(length, width):
    return np.array(((-1, -1), (1, -1), (1, 1), (-1, 1))) * (length / 2, width / 2)


def make_part(rings, centre, angle=0.0, colour=Part.colour):
    rotation = np.array(((math.cos(angle), math.sin(angle)), (-math.sin(angle), math.cos(angle))))
    return Part([ring @ rotation + centre for ring in rings], colour)


def compute_view(size, pixels_per_mm, tilt=0.0, rotation=90.0, roll=0.0):
    """Return the homography from the mat's millimetres to a pinhole camera that looks at its centre.

    The angles are in degrees: of the camera from the vertical, of the mat on the desk, and of the image.
    """

    def rotate(axis, degrees):
        return cv2.Rodrigues(np.eye(3)[axis] * math.radians(degrees))[0]

    focal_length = FOCAL_LENGTH * size[0]
    pose = rotate(2, roll) @ rotate(0, -tilt) @ rotate(2, rotation)
    pose[:, 2] = (0, 0, focal_length / pixels_per_mm) - pose[:, :2] @ MAT_SIZE / 2
    return np.array(((focal_length, 0, size[0] / 2), (0, focal_length, size[1] / 2), (0, 0, 1))) @ pose


def project_points(points, view):
    return cv2.perspectiveTransform(np.array(points, float).reshape(1, -1, 2), view)[0]


@cache
def render_page():
    """Return the A4 page's reflectance, from 0 to 1. Qt must be running."""
    width, height = (PAGE_PIXELS_PER_MM * side for side in PAGE_SIZE)
    image = QImage(width, height, QImage.Format.Format_RGB32)
    image.fill("white")
    with QPainter(image) as painter:
        paint_mat(painter, QPointF(width / 2, height / 2), PAGE_PIXELS_PER_MM, "A4")
    return cv2.GaussianBlur(0.1 + 0.9 / 255 * to_array(image)[..., 0].astype(np.float32), (0, 0), 0.7)


def render_scene(
    parts,
    view,
    size,
    *,
    has_print=True,
    desk_colour=(120, 85, 55),
    blur=0.8,
    noise=3.0,
    shadow_strength=0.25,
    shadow_offset=(4, 3),
    shadow_blur=3.0,
    light_gradient=(0.1, -0.05),
    seed=0,
):
    """Render an RGB photograph of `size`. Lengths are in pixels, and `noise` is in 8-bit levels."""
    page_to_mat = np.diag((1 / PAGE_PIXELS_PER_MM, 1 / PAGE_PIXELS_PER_MM, 1))
    page_to_mat[:2, 2] = 0.5 / PAGE_PIXELS_PER_MM - np.subtract(PAGE_SIZE, MAT_SIZE) / 2
    page = render_page()
    is_page = cv2.warpPerspective(np.ones_like(page), view @ page_to_mat, size)[..., None]
    reflectance = cv2.warpPerspective(page, view @ page_to_mat, size)[..., None] if has_print else is_page
    image = reflectance * np.float32((228, 226, 220)) + (1 - is_page) * np.float32(desk_colour)

    coverages = [_render_coverage(part, view, size) for part in parts]
    shift = np.column_stack((np.eye(2), shadow_offset))
    shadow = cv2.warpAffine(sum(coverages, np.zeros(size[::-1], np.float32)).clip(0, 1), shift, size)
    image *= 1 - shadow_strength * cv2.GaussianBlur(shadow, (0, 0), shadow_blur)[..., None]
    for part, coverage in zip(parts, coverages, strict=True):
        is_covered = coverage > 0
        image[is_covered] += coverage[is_covered, None] * (part.colour - image[is_covered])

    y, x = np.ogrid[-1 : 1 : size[1] * 1j, -1 : 1 : size[0] * 1j]
    image *= (0.95 + light_gradient[0] * x + light_gradient[1] * y)[..., None]
    image = cv2.GaussianBlur(image, (0, 0), blur)
    image += noise * np.random.default_rng(seed).standard_normal(image.shape, np.float32)
    return image.round().clip(0, 255).astype(np.uint8)


def _render_coverage(part, view, size):
    """Return the fraction of each pixel that `part` covers."""
    rings = [project_points(ring, view) for ring in part.rings]
    left, top = np.maximum(rings[0].min(axis=0).astype(int) - 1, 0)
    right, bottom = np.minimum(rings[0].max(axis=0).astype(int) + 2, size)
    fine_rings = [(ring - (left, top) + 0.5) * SUPERSAMPLING - 0.5 for ring in rings]
    fine = rasterise_rings(fine_rings, (0, 0, SUPERSAMPLING * (right - left), SUPERSAMPLING * (bottom - top)))
    coverage = np.zeros(size[::-1], np.float32)
    coverage[top:bottom, left:right] = cv2.resize(
        fine.astype(np.float32), (right - left, bottom - top), interpolation=cv2.INTER_AREA
    )
    return coverage
