"""The samples of the `sketches` model: drawings, generated figures and objects, and real silhouettes."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from shapescope.core.classifiers.lda import LdaProjection, normalise_l2
from shapescope.core.data.dataset_layout import list_dataset
from shapescope.core.data.datasets import read_listing
from shapescope.core.data.samples import Sample
from shapescope.core.descriptors.spec import ObjectCrop
from shapescope.core.geometry.shape import Shape
from shapescope.core.methods.composite_descriptor import get_composite_descriptor
from shapescope.core.model.model import HAND_CLASS
from shapescope.core.settings import Settings
from shapescope.core.utils.array_types import Points
from shapescope.core.utils.progress import ignore_progress
from shapescope.trained import public_data
from shapescope.trained.figure_samples import (
    GENERATORS,
    make_random_figure,
    render_clean_figure,
    rotate_randomly,
    simulate_cut_out,
)
from shapescope.trained.figures import PLAIN_FIGURES
from shapescope.trained.negative_samples import NegativeCounts, build_negative_samples, is_plain_figure
from shapescope.trained.partition import Part, PartitionedSamples, get_cyclic_part, get_drawing_part
from shapescope.trained.sketch_classes import (
    AMBIGUOUS_COCO_CATEGORIES,
    COCO_CLASSES,
    DRAWN_CLASSES,
    MERGED_CLASSES,
)

SETTINGS = Settings(fill_outlines=True, upright=True, either_way=True)
NEGATIVE_COUNTS = NegativeCounts(drawings_per_class=56, polygons_per_category=70, random_shapes=2400)
FIGURES_PER_CLASS = 240
FIGURES_PER_DRAWN_CLASS = 140
LARGE_FIGURES_PER_CLASS = 40
MERGED_DRAWING_COUNT = 50  # of each merged class
HAND_PHOTOGRAPH_STRIDE = 5
CUT_OUT_ROTATION_PROBABILITY = 0.4
REAL_ROTATION_PROBABILITY = 0.5  # of the second copy of a real silhouette
MIN_ROUND_RADIUS = 0.7  # RMS radii; an outline is round if it stays this far from its centre
ELONGATED_CLASSES = {"circle": "ellipse", "square": "rectangle"}
MIN_ELONGATION = 1.4  # the aspect ratio from which a drawing is of its elongated class
STRETCH_RANGE = (1.6, 3.2)  # aspect ratios of the drawings that are made elongated
MAX_SQUARE_ELONGATION = 1.15
COCO_FOLD_COUNT = 3


def build_samples(data_directory: Path) -> PartitionedSamples:
    """Return the samples of every class, and the negatives."""
    excluded_classes = {*DRAWN_CLASSES, *MERGED_CLASSES, *COCO_CLASSES, *AMBIGUOUS_COCO_CATEGORIES}
    negatives = build_negative_samples(data_directory, NEGATIVE_COUNTS, excluded_classes)
    return [
        *_make_drawing_samples(data_directory),
        *_make_figure_samples(),
        *_make_large_figure_samples(),
        *_make_coco_samples(data_directory),
        *_make_hand_samples(data_directory),
        *((sample, part) for sample, part in negatives if not is_plain_figure(sample.decode_shape())),
    ]


def read_labelled_drawings(data_directory: Path, line_range: slice) -> Iterator[tuple[str, list[Points]]]:
    """Yield the label and strokes of the drawings in `line_range` of each drawn class's file."""
    paths = public_data.list_drawing_files(data_directory)
    for label in DRAWN_CLASSES:
        for strokes in public_data.read_drawings(paths[label], line_range):
            yield label, strokes


def generate_mean_outline_shapes(data_directory: Path) -> Iterator[tuple[str, Shape]]:
    """Yield labelled shapes without augmentation, from which the classes' mean outlines are computed."""
    for label, strokes in read_labelled_drawings(data_directory, slice(100)):
        if label not in GENERATORS:
            yield label, public_data.render_drawn_shape(strokes, stroke_width=4)
    for label in GENERATORS:
        yield label, render_clean_figure(label)


def _make_drawing_samples(data_directory: Path) -> Iterator[tuple[Sample, Part]]:
    rng = np.random.default_rng(0)
    paths = public_data.list_drawing_files(data_directory)
    for name in (*DRAWN_CLASSES, *MERGED_CLASSES):
        line_range = slice(MERGED_DRAWING_COUNT if name in MERGED_CLASSES else None)
        for index, strokes in enumerate(public_data.read_drawings(paths[name], line_range)):
            for label, shape in _render_variants(MERGED_CLASSES.get(name, name), strokes, rng):
                yield Sample.of(shape, label, f"drawn {name} {index}"), get_drawing_part(index)


def _render_variants(
    label: str, strokes: list[Points], rng: np.random.Generator
) -> Iterator[tuple[str, Shape]]:
    """Yield a drawing with a thin pen and as a cut-out. A circle or a square is also stretched."""
    thin_shape = public_data.render_drawn_shape(strokes, stroke_width=int(rng.integers(1, 4)))
    thick_shape = public_data.render_drawn_shape(strokes, stroke_width=int(rng.integers(3, 8)))
    elongation = _measure_elongation(thick_shape)
    if label == "moon" and np.abs(thick_shape.standardised_outline).min() > MIN_ROUND_RADIUS:
        return  # a full moon's silhouette is a circle
    if label == "diamond" and elongation < MAX_SQUARE_ELONGATION and is_plain_figure(thick_shape):
        return  # it is a rotated square
    if label in ELONGATED_CLASSES and elongation > MIN_ELONGATION:
        label = ELONGATED_CLASSES[label]
    if label in ELONGATED_CLASSES:
        scales = np.array((1, thick_shape.box[2] / thick_shape.box[3] / rng.uniform(*STRETCH_RANGE)))
        stretched_shape = public_data.render_drawn_shape([stroke * scales + (0, 16) for stroke in strokes])
        yield ELONGATED_CLASSES[label], rotate_randomly(stretched_shape, CUT_OUT_ROTATION_PROBABILITY, rng)
    yield label, thin_shape
    yield label, rotate_randomly(simulate_cut_out(thick_shape, label, rng), CUT_OUT_ROTATION_PROBABILITY, rng)


def _measure_elongation(shape: Shape) -> float:
    _, sides, _ = cv2.minAreaRect(shape.even_outline.astype(np.float32))
    return max(sides) / min(sides)


def _make_figure_samples() -> Iterator[tuple[Sample, Part]]:
    rng = np.random.default_rng(1)
    for label in GENERATORS:
        for index in range(FIGURES_PER_DRAWN_CLASS if label in DRAWN_CLASSES else FIGURES_PER_CLASS):
            sample = Sample.of(make_random_figure(label, rng), label, f"figure {label} {index}")
            yield sample, get_cyclic_part(index)


def _make_large_figure_samples() -> Iterator[tuple[Sample, Part]]:
    rng = np.random.default_rng(4)
    for label in PLAIN_FIGURES:
        for index in range(LARGE_FIGURES_PER_CLASS):
            shape = make_random_figure(label, rng, is_large=True)
            yield Sample.of(shape, label, f"figure {label} large {index}"), get_cyclic_part(index)


def _make_coco_samples(data_directory: Path) -> Iterator[tuple[Sample, Part]]:
    """Yield those real silhouettes whose category is recognisable. Many others are mostly hidden."""
    categories = public_data.list_coco_categories(data_directory)
    annotations = [
        (label, image_id, shape)
        for label, category in enumerate(categories)
        for image_id, shape in public_data.read_coco_shapes(data_directory, category)
    ]
    labels = np.array([label for label, _, _ in annotations])
    folds = np.array([image_id % COCO_FOLD_COUNT for _, image_id, _ in annotations])
    composite = get_composite_descriptor(SETTINGS)
    vectors = np.array([composite(ObjectCrop(shape)) for _, _, shape in annotations])
    is_recognisable = np.zeros(len(labels), bool)
    for fold in range(COCO_FOLD_COUNT):
        is_training = folds != fold
        embeddings = normalise_l2(
            LdaProjection.fit(vectors[is_training, None], labels[is_training]).project(vectors)
        )
        means = np.zeros((len(categories), embeddings.shape[1]))
        np.add.at(means, labels[is_training], embeddings[is_training])
        top_labels = np.argsort(-embeddings[~is_training] @ normalise_l2(means).T)[:, :2]
        is_recognisable[~is_training] = (top_labels == labels[~is_training, None]).any(axis=1)

    rng = np.random.default_rng(2)
    for index in np.flatnonzero(is_recognisable):
        label, image_id, shape = annotations[index]
        if categories[label] in COCO_CLASSES and not is_plain_figure(shape):
            name = COCO_CLASSES[categories[label]]
            for variant in (
                shape,
                rotate_randomly(simulate_cut_out(shape, name, rng), REAL_ROTATION_PROBABILITY, rng),
            ):
                yield Sample.of(variant, name, f"real {image_id}"), get_cyclic_part(image_id)


def _make_hand_samples(data_directory: Path) -> Iterator[tuple[Sample, Part]]:
    listing = list_dataset(data_directory / "hand-digits")
    listing = replace(listing, entries=listing.entries[::HAND_PHOTOGRAPH_STRIDE])
    rng = np.random.default_rng(3)
    for index, sample in enumerate(read_listing(listing, Settings(), ignore_progress, None).samples):
        shape = rotate_randomly(sample.decode_shape(), REAL_ROTATION_PROBABILITY, rng)
        yield Sample.of(shape, HAND_CLASS, f"real hand {index}"), get_cyclic_part(index)
