"""Samples of no class: drawings and real outlines of other things, and random shapes."""

import math
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from shapescope.core.data.samples import Sample
from shapescope.core.geometry.augmentation import occlude_shape
from shapescope.core.geometry.random_shapes import generate_random_shape
from shapescope.core.geometry.shape import Shape
from shapescope.trained import public_data
from shapescope.trained.figure_samples import rotate_randomly
from shapescope.trained.partition import NEGATIVE_LABEL, Part, PartitionedSamples, get_cyclic_part

UNSEEN_CLASS_PERIOD = 4  # every fourth class is a test class, so that the card measures unseen classes
ROTATION_PROBABILITY = 0.3
FRAGMENT_PROBABILITY = 0.2  # that a random shape is cut
# The fractions of an ellipse with the same moments, and of the enclosing rectangle, above
# which a shape is that figure.
MIN_ELLIPSE_FRACTION = 0.988
MIN_RECTANGLE_FRACTION = 0.88
TRIANGLE_TOLERANCE = 0.1  # of the square root of the area: how far the outline of a triangle may stray


class NegativeCounts(NamedTuple):
    """How many negatives each source supplies."""

    drawings_per_class: int
    polygons_per_category: int
    random_shapes: int


def build_negative_samples(
    data_directory: Path, counts: NegativeCounts, excluded_classes: Collection[str]
) -> PartitionedSamples:
    """Return negatives from every Quick, Draw! class and COCO category except `excluded_classes`."""
    return [
        (Sample.of(shape, NEGATIVE_LABEL, group), part)
        for shape, group, part in _generate_negatives(data_directory, counts, excluded_classes)
    ]


def is_plain_figure(shape: Shape) -> bool:
    """Return whether the outline is an ellipse, a rectangle or a triangle, as a clock's or a door's is."""
    outline = shape.even_outline.astype(np.float32)
    moments = cv2.moments(outline)
    area = moments["m00"]
    covariance_determinant = (moments["mu20"] * moments["mu02"] - moments["mu11"] ** 2) / area**2
    _, (width, height), _ = cv2.minAreaRect(outline)
    corners = cv2.approxPolyDP(outline, TRIANGLE_TOLERANCE * math.sqrt(area), True)
    return (
        area > MIN_ELLIPSE_FRACTION * 4 * math.pi * math.sqrt(max(covariance_determinant, 0))
        or area > MIN_RECTANGLE_FRACTION * width * height
        or len(corners) == 3
    )


def _generate_negatives(
    data_directory: Path, counts: NegativeCounts, excluded_classes: Collection[str]
) -> Iterator[tuple[Shape, str, Part]]:
    rng = np.random.default_rng(0)
    for name, path in public_data.list_drawing_files(data_directory).items():
        if name in excluded_classes:
            continue
        for index, strokes in enumerate(public_data.read_drawings(path, slice(counts.drawings_per_class))):
            shape = public_data.render_drawn_shape(strokes, stroke_width=int(rng.integers(1, 8)))
            part = Part.CALIBRATION if index % 8 == 0 else Part.TRAINING
            if is_unseen_class(name):
                part = Part.TEST
            yield rotate_randomly(shape, ROTATION_PROBABILITY, rng), f"drawn {name}", part
    for category in public_data.list_coco_categories(data_directory):
        if category not in excluded_classes:
            shapes = public_data.read_coco_shapes(data_directory, category)
            for image_id, shape in islice(shapes, counts.polygons_per_category):
                yield (
                    rotate_randomly(shape, ROTATION_PROBABILITY, rng),
                    f"real {category}",
                    get_cyclic_part(image_id),
                )
    for index in range(counts.random_shapes):
        shape = generate_random_shape(rng)
        if rng.random() < FRAGMENT_PROBABILITY:
            shape = occlude_shape(shape, rng, is_cause_known=False)
        yield shape, "random", get_cyclic_part(index)


def is_unseen_class(name: str) -> bool:
    """Return whether the drawings of a Quick, Draw! class are negatives for the test only."""
    return sum(name.encode()) % UNSEEN_CLASS_PERIOD == 0
