"""Rendering of parametric figures as printed, cut out, drawn or photographed."""

import math

import cv2
import numpy as np

from shapescope.core.geometry.augmentation import make_rotation_matrix, transform_shape
from shapescope.core.geometry.outline import trace_shapes
from shapescope.core.geometry.polygon import rasterise_rings, resample_ring
from shapescope.core.geometry.shape import Shape
from shapescope.core.sources.synthetic_shapes import compute_midpoint
from shapescope.core.utils.array_types import Array, Points
from shapescope.trained.figures import DESK_OBJECTS, PLAIN_FIGURES, Layer
from shapescope.trained.public_data import render_drawn_shape

GENERATORS = PLAIN_FIGURES | DESK_OBJECTS
# The strokes of figures that people also draw as bare lines.
LINE_FIGURES: dict[str, tuple[list[tuple[float, float]], ...]] = {
    "arrow": ([(-1, 0), (1, 0)], [(0.45, -0.45), (1, 0), (0.45, 0.45)]),
    "cross": ([(-0.8, 0), (0.8, 0)], [(0, -0.8), (0, 0.95)]),
}
# A hole would make these a ring or a nut.
CLASSES_WITHOUT_HOLES = frozenset({"circle", "ring", "hexagon", "octagon", "gear", *DESK_OBJECTS})

DRAWN_RADIUS = 120  # pixels
RADIUS_RANGE = (16, 170)  # pixels, sampled log-uniformly
LARGE_RADIUS_RANGE = (170, 500)  # pixels; at this size, the outline has no pixel steps
MIN_DESK_OBJECT_RADIUS = 45  # pixels; its thin parts need that many
ROTATION_PROBABILITY = 0.8  # so that the model prefers upright shapes, but does not require them
LINE_FIGURE_PROBABILITY = 0.3  # for a class in `LINE_FIGURES`
CUT_OUT_PROBABILITY = 0.5  # the other figures are printed
HOLE_PROBABILITY = 0.2  # for a cut-out
MAX_BLUR_FRACTION = 0.06  # a cut-out's blur, in RMS radii
MIN_BLURRED_AREA_FRACTION = 0.85  # a blur that leaves less of the shape's area is discarded
MIN_HOLE_OFFSET = 0.25  # RMS radii from the centroid; concentric holes are reserved for the class "ring"


def render_clean_figure(label: str, radius: float = DRAWN_RADIUS, radians: float = 0.0) -> Shape:
    """Render the figure with its typical proportions."""
    layers = _normalise_layers(GENERATORS[label](compute_midpoint))
    return _render_layers(
        [layer._replace(points=layer.points * np.exp(1j * radians)) for layer in layers], radius
    )


def make_random_figure(label: str, rng: np.random.Generator, *, is_large: bool = False) -> Shape:
    """Simulate a figure that is printed, cut out by hand or drawn, or an object before a camera."""
    is_object = label in DESK_OBJECTS
    distortion = rng.choice((0, 0.01, 0.02) if is_object else (0, 0, 0.025, 0.05))
    wave_vectors = rng.normal(0, 2, (2, 6))
    phases = rng.uniform(0, 7, 6)
    amplitudes = rng.normal(0, distortion / 2, (6, 2))
    angle = rng.uniform(0, 2 * np.pi) if rng.random() < ROTATION_PROBABILITY else 0
    matrix = make_rotation_matrix(angle)

    def warp_points(points: Points) -> Points:
        return (points + np.sin(points @ wave_vectors + phases) @ amplitudes) @ matrix.T

    if label in LINE_FIGURES and rng.random() < LINE_FIGURE_PROBABILITY:
        strokes = [
            (warp_points(rng.normal(stroke, 0.06)) + 4 / 3) * DRAWN_RADIUS for stroke in LINE_FIGURES[label]
        ]
        return render_drawn_shape(strokes, stroke_width=int(rng.integers(2, 24)))
    layers = []
    for layer in _normalise_layers(GENERATORS[label](rng.uniform)):
        ring = _convert_to_points(layer.points)
        if distortion:
            ring = resample_ring(ring, 900, np.zeros(2))
        layers.append(layer._replace(points=warp_points(ring) @ (1, 1j)))
    min_radius = MIN_DESK_OBJECT_RADIUS if is_object and label != "nut" else RADIUS_RANGE[0]
    radius_range = LARGE_RADIUS_RANGE if is_large else (min_radius, RADIUS_RANGE[1])
    shape = _render_layers(layers, math.exp(rng.uniform(*np.log(radius_range))))
    if rng.random() < CUT_OUT_PROBABILITY:
        return simulate_cut_out(shape, label, rng)
    return shape


def simulate_cut_out(shape: Shape, label: str, rng: np.random.Generator) -> Shape:
    """Round the shape's corners and remove stray strokes, as cutting it out of paper would."""
    mask = shape.mask(margin=16).astype(np.uint8)
    max_sigma = MAX_BLUR_FRACTION * shape.moments.spread * (0.4 if label in DESK_OBJECTS else 1)
    blurred_mask = cv2.GaussianBlur(mask * 255, (0, 0), max_sigma * rng.uniform(0.15, 1)) > 127
    if blurred_mask.sum() > MIN_BLURRED_AREA_FRACTION * shape.area:
        mask = blurred_mask.view(np.uint8)
    if label not in CLASSES_WITHOUT_HOLES and rng.random() < HOLE_PROBABILITY:
        _add_random_hole(mask, MIN_HOLE_OFFSET * shape.moments.spread, rng)
    return trace_shapes(mask.view(bool))[0]


def rotate_randomly(shape: Shape, probability: float, rng: np.random.Generator) -> Shape:
    if rng.random() < probability:
        return transform_shape(shape, make_rotation_matrix(rng.uniform(0, 2 * np.pi)))
    return shape


def _convert_to_points(values: Array) -> Points:
    return np.column_stack((values.real, values.imag)).astype(float)


def _normalise_layers(layers: list[Layer]) -> list[Layer]:
    """Centre the bounding box on the origin, with the farthest point at distance 1."""
    points = np.concatenate([layer.points for layer in layers])
    centre = complex(points.real.min() + points.real.max(), points.imag.min() + points.imag.max()) / 2
    radius = np.abs(points - centre).max()
    return [layer._replace(points=(layer.points - centre) / radius) for layer in layers]


def _render_layers(layers: list[Layer], radius: float) -> Shape:
    half_size = math.ceil(1.4 * radius)
    box = (-half_size, -half_size, 2 * half_size, 2 * half_size)
    mask = np.zeros(box[2:], bool)
    for layer in layers:
        mask[rasterise_rings([radius * _convert_to_points(layer.points)], box)] = not layer.is_hole
    return trace_shapes(mask)[0]


def _add_random_hole(mask: Array, min_offset: float, rng: np.random.Generator) -> None:
    """Erase a disc, like an icon's eye or handle, unless within `min_offset` pixels of the centroid."""
    distances = cv2.distanceTransform(mask, cv2.DIST_L2, 3)
    candidates = np.argwhere(distances > 0.6 * distances.max())
    y, x = candidates[rng.choice(len(candidates))]
    if math.dist((y, x), np.argwhere(mask).mean(axis=0)) > min_offset:
        radius = int(distances[y, x] * rng.uniform(0.2, 0.7))
        cv2.circle(mask, (int(x), int(y)), radius, [0], cv2.FILLED)
