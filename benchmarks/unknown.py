"""Open-set accuracy: train on some classes, and test on all.

    python benchmarks/unknown.py DIRECTORY [--classes 35] [--samples 10]

Prints how many known shapes keep their right label, how many others are unknown, and the expected
calibration error of the confidence on known shapes, over random draws.
"""

import argparse
from collections import defaultdict
from pathlib import Path

from shapescope import app  # noqa: F401 - first, so that the libraries keep to one thread

# isort: split
import numpy as np

from shapescope.core import Model, read_dataset
from shapescope.core.data.samples import encode_classes

MAX_TEST_COUNT = 400  # of the known, and of the others, in a draw
BIN_COUNT = 10


def compute_calibration_error(confidences: np.ndarray, is_correct: np.ndarray) -> float:
    bins = np.minimum(confidences * BIN_COUNT, BIN_COUNT - 1).astype(int)
    return float(np.abs(np.bincount(bins, confidences - is_correct)).sum() / len(bins))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    for name, default in {"classes": 35, "samples": 10, "draws": 5, "seed": 0}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    arguments = parser.parse_args()
    samples = read_dataset(arguments.directory).samples
    rng = np.random.default_rng(arguments.seed)
    classes, labels, groups = encode_classes(samples)
    known_results = defaultdict(list)
    unknown_results = defaultdict(list)
    for _ in range(arguments.draws):
        trained_labels = rng.permutation(len(classes))[: arguments.classes]
        members = (rng.permutation(np.flatnonzero(labels == label)) for label in trained_labels)
        training_indices = np.concatenate([indices[: arguments.samples] for indices in members])
        model = Model.train([samples[index] for index in training_indices])
        is_known = np.isin(labels, trained_labels)
        for results, is_tested in (
            (known_results, is_known & ~np.isin(groups, groups[training_indices])),
            (unknown_results, ~is_known),
        ):
            for index in rng.permutation(np.flatnonzero(is_tested))[:MAX_TEST_COUNT]:
                shape = samples[index].decode_shape()
                for method in model.classifiers:
                    results[method].append((samples[index].label, model.classify(shape, method)))
    for method, results in known_results.items():
        correct_rate = np.mean([prediction.label == label for label, prediction in results])
        rejection_rate = np.mean([prediction.label is None for _, prediction in unknown_results[method]])
        error = compute_calibration_error(
            np.array([prediction.confidence for _, prediction in results]),
            np.array([prediction.ranking[0][0] == label for label, prediction in results]),
        )
        print(
            f"{method}: {correct_rate:.1%} keep their label, "
            f"{rejection_rate:.1%} of the others unknown, error {error:.3f}"
        )


if __name__ == "__main__":
    main()
