"""Rebuild the shipped models.

Usage: python -m shapescope.trained.build DATA_DIRECTORY [NAME...]

Each model is trained twice: without its test part, for the figures on its model card, and then with it.
"""

import argparse
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from shapescope.core import Model, Sample, Shape, read_dataset
from shapescope.core.data.datasets import Dataset
from shapescope.core.descriptors.bag_of_fragments import fit_codebook
from shapescope.core.descriptors.general_bag import BAG_OPTIONS, CODEBOOK_FILE, load_general_bag
from shapescope.core.geometry.mean_outline import compute_mean_outline
from shapescope.core.inspection.codeword_prototypes import PROTOTYPES_FILE, compute_codeword_prototypes
from shapescope.core.methods.fast import FastClassifier
from shapescope.core.methods.registry import DEFAULT_METHODS, Method
from shapescope.core.model.serialisation import SUFFIX
from shapescope.trained import finger_samples, hand_samples, public_data, sketch_samples
from shapescope.trained.model_cards import (
    decode_samples,
    print_accuracy,
    print_drawing_figures,
    print_test_part,
)
from shapescope.trained.open_set_training import train_models
from shapescope.trained.sketch_classes import FIRST_RELEASE_DRAWN_CLASSES
from shapescope.trained.sketch_priors import adjust_evidence

OUTPUT_DIRECTORY = Path(__file__).parent
CODEBOOK_DRAWINGS_PER_CLASS = 40
MEAN_OUTLINE_SAMPLE_COUNT = 30  # of each class
# Of the correctly ranked calibration samples, the fraction that is named.
SKETCH_NAMED_FRACTIONS = {Method.FAST: 0.92, Method.BEST: 0.94}
FINGER_NAMED_FRACTION = 0.945  # lower than for the signs, since many things have the silhouette of a fist
HAND_NAMED_FRACTION = 0.98
LEAF_THRESHOLD_FACTOR = 2.0  # on the unknown threshold, since users have other cameras than the data set's


def build_sketches(data_directory: Path) -> Model:
    data = sketch_samples.build_samples(data_directory)
    models = train_models(data, sketch_samples.SETTINGS, SKETCH_NAMED_FRACTIONS, adjust_evidence)
    print_drawing_figures(models.evaluated, data_directory)
    print_test_part(models.evaluated, data, "real")
    print_test_part(models.evaluated, data, "figure")
    return _replace_mean_outlines(models.shipped, sketch_samples.generate_mean_outline_shapes(data_directory))


def build_fingers(data_directory: Path) -> Model:
    dataset = _read_hands(data_directory)
    samples = finger_samples.build_training_samples(dataset.samples, dataset.paths)
    model = _train_hand_model(samples, data_directory, FINGER_NAMED_FRACTION)
    return _replace_mean_outlines(model, finger_samples.generate_mean_outline_shapes(dataset.samples))


def build_hands(data_directory: Path) -> Model:
    dataset = _read_hands(data_directory)
    model = _train_hand_model(
        hand_samples.build_training_samples(dataset.samples, dataset.paths),
        data_directory,
        HAND_NAMED_FRACTION,
    )
    return _replace_mean_outlines(model, decode_samples(dataset.samples))


def build_leaves(data_directory: Path) -> Model:
    samples = read_dataset(data_directory / "leaves100").samples
    evaluated_model = _train_leaf_model([sample for index, sample in enumerate(samples) if index % 4])
    print_accuracy(evaluated_model, "every fourth leaf", decode_samples(samples[::4]))
    return _train_leaf_model(samples)


def write_codebook(data_directory: Path) -> None:
    """Fit and save the codebook that `best` uses in every model. No label is read."""
    codebook = fit_codebook(_read_codebook_shapes(data_directory), BAG_OPTIONS)
    np.savez_compressed(
        OUTPUT_DIRECTORY / CODEBOOK_FILE,
        components=codebook.components.astype(np.float16),
        words=codebook.words.astype(np.float16),
    )


def write_codeword_prototypes(data_directory: Path) -> None:
    """Compute and save the curves with which Inspect draws the codewords."""
    prototypes = compute_codeword_prototypes(load_general_bag(), _read_codebook_shapes(data_directory))
    np.savez_compressed(OUTPUT_DIRECTORY / PROTOTYPES_FILE, fragments=prototypes.astype(np.float16))


SHARED_FILE_WRITERS = {"codebook": write_codebook, "typical": write_codeword_prototypes}
MODEL_BUILDERS = {
    "sketches": build_sketches,
    "fingers": build_fingers,
    "hands": build_hands,
    "leaves": build_leaves,
}


@cache
def _read_hands(data_directory: Path) -> Dataset:
    return read_dataset(data_directory / "hand-digits", hand_samples.SETTINGS)


def _train_hand_model(samples: list[Sample], data_directory: Path, named_fraction: float) -> Model:
    data = hand_samples.partition_samples(samples) + hand_samples.build_negatives(data_directory)
    models = train_models(data, hand_samples.SETTINGS, dict.fromkeys(DEFAULT_METHODS, named_fraction))
    print_test_part(models.evaluated, data, "people")
    return models.shipped


def _train_leaf_model(samples: list[Sample]) -> Model:
    model = Model.train(samples)
    classifiers = {}
    for method, classifier in model.classifiers.items():
        threshold = classifier.calibration.unknown_threshold * LEAF_THRESHOLD_FACTOR
        calibration = classifier.calibration._replace(unknown_threshold=threshold)
        classifiers[method] = replace(classifier, calibration=calibration)
    return replace(model, classifiers=classifiers)


def _remove_samples(model: Model) -> Model:
    """Remove the samples, and the indices by which `fast` refers to them."""
    fast = model.classifiers[Method.FAST]
    assert isinstance(fast, FastClassifier)
    classifiers = model.classifiers | {Method.FAST: replace(fast, sample_indices=None)}
    return replace(model, classifiers=classifiers, training_set=replace(model.training_set, samples=()))


def _read_codebook_shapes(data_directory: Path) -> list[Shape]:
    """Read drawings, leaves and hands, none of which a model card holds out."""
    drawings = sketch_samples.read_labelled_drawings(data_directory, slice(CODEBOOK_DRAWINGS_PER_CLASS))
    shapes = [
        public_data.render_drawn_shape(strokes)
        for label, strokes in drawings
        if label in FIRST_RELEASE_DRAWN_CLASSES
    ]
    leaves = read_dataset(data_directory / "leaves100").samples
    hands = _read_hands(data_directory)
    training_hands = [
        sample
        for sample, path in zip(hands.samples, hands.paths, strict=True)
        if hand_samples.parse_photograph_number(path) < hand_samples.FIRST_TEST_PHOTOGRAPH
    ]
    return shapes + [sample.decode_shape() for sample in (*leaves[1::4], *training_hands[::4])]


def _replace_mean_outlines(model: Model, candidates: Iterable[tuple[str, Shape]]) -> Model:
    """Average each class's highest-scoring candidates, which are the ones that people recognise."""
    scored_shapes: dict[str, list[tuple[float, Shape]]] = {label: [] for label in model.classes}
    for label, shape in candidates:
        score = model.classify(shape).scores[model.get_class_index(label)]
        scored_shapes[label].append((score, shape))
    mean_outlines = []
    for pairs in scored_shapes.values():
        pairs.sort(key=lambda pair: -pair[0])
        mean_outlines.append(compute_mean_outline([shape for _, shape in pairs[:MEAN_OUTLINE_SAMPLE_COUNT]]))
    return replace(model, mean_outlines=np.array(mean_outlines))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_directory", type=Path, help="contains the data sets that README.md lists")
    # A new codebook changes the features of every saved model, so it is written only on request.
    parser.add_argument("names", nargs="*", default=list(MODEL_BUILDERS))
    arguments = parser.parse_args()
    for name in arguments.names:
        print(name, flush=True)
        if name in SHARED_FILE_WRITERS:
            SHARED_FILE_WRITERS[name](arguments.data_directory)
        else:
            model = _remove_samples(MODEL_BUILDERS[name](arguments.data_directory))
            model.save(OUTPUT_DIRECTORY / f"{name}{SUFFIX}")


if __name__ == "__main__":
    main()
