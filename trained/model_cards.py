"""The figures of the model cards, measured on data that a model was not trained on."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from shapescope.core import Model, Sample, Shape
from shapescope.trained import public_data
from shapescope.trained.figure_samples import rotate_randomly
from shapescope.trained.negative_samples import is_plain_figure, is_unseen_class
from shapescope.trained.partition import FIRST_TEST_DRAWING, NEGATIVE_LABEL, Part, PartitionedSamples
from shapescope.trained.sketch_classes import DRAWN_CLASSES, FIRST_RELEASE_DRAWN_CLASSES, MERGED_CLASSES
from shapescope.trained.sketch_samples import read_labelled_drawings

type LabelledShapes = list[tuple[str, Shape]]

OTHER_DRAWINGS = slice(FIRST_TEST_DRAWING, FIRST_TEST_DRAWING + 8)  # of each class that is not taught


def decode_samples(samples: Iterable[Sample]) -> LabelledShapes:
    return [(sample.label, sample.decode_shape()) for sample in samples]


def print_accuracy(model: Model, condition: str, test_shapes: LabelledShapes) -> None:
    for method in model.classifiers:
        predictions = [(label, model.classify(shape, method)) for label, shape in test_shapes]
        top_1_rate = np.mean([prediction.ranking[0][0] == label for label, prediction in predictions])
        correct_rate = np.mean([prediction.label == label for label, prediction in predictions])
        unknown_rate = np.mean([prediction.label is None for _, prediction in predictions])
        rates = f"{top_1_rate:.1%} ranked first, {correct_rate:.1%} named, {unknown_rate:.1%} unknown"
        print(f"  {method}, {condition}: {rates}, of {len(test_shapes)}", flush=True)


def print_test_part(model: Model, data: PartitionedSamples, group_prefix: str) -> None:
    """Print the figures of those test samples, other than negatives, whose group has this prefix."""
    samples = [
        sample
        for sample, part in data
        if part == Part.TEST and sample.label != NEGATIVE_LABEL and sample.group.startswith(group_prefix)
    ]
    print_accuracy(model, group_prefix, decode_samples(samples))


def print_drawing_figures(model: Model, data_directory: Path) -> None:
    """Print the figures of `sketches` on all test drawings, with none filtered or relabelled."""
    drawings = read_labelled_drawings(data_directory, slice(FIRST_TEST_DRAWING, None))
    shapes = [(label, public_data.render_drawn_shape(strokes)) for label, strokes in drawings]
    print_accuracy(model, "as drawn", shapes)
    print_accuracy(
        model, "the first 37 classes", [pair for pair in shapes if pair[0] in FIRST_RELEASE_DRAWN_CLASSES]
    )
    rng = np.random.default_rng(1)
    print_accuracy(
        model, "at any angle", [(label, rotate_randomly(shape, 1, rng)) for label, shape in shapes[::2]]
    )

    other_shapes = [
        (name, public_data.render_drawn_shape(strokes))
        for name, path in public_data.list_drawing_files(data_directory).items()
        if name not in (*DRAWN_CLASSES, *MERGED_CLASSES)
        for strokes in public_data.read_drawings(path, OTHER_DRAWINGS)
    ]
    print_accuracy(model, "other classes", other_shapes)
    print_accuracy(
        model, "those that were not negatives", [pair for pair in other_shapes if is_unseen_class(pair[0])]
    )
    print_accuracy(
        model,
        "those that are no plain figure",
        [pair for pair in other_shapes if not is_plain_figure(pair[1])],
    )
