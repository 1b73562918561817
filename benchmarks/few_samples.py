"""Accuracy from a few images a class.

    python benchmarks/few_samples.py DIRECTORY [--samples 5] [--draws 20]

Each draw trains a model on its own images alone, and tests it on all the others.
"""

import argparse
from pathlib import Path

from shapescope import app  # noqa: F401 - first, so that the libraries keep to one thread

# isort: split
import numpy as np

from shapescope.core import Model, Settings, read_dataset
from shapescope.core.data.samples import encode_classes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--samples", type=int, default=5, help="training samples of each class")
    parser.add_argument("--draws", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--upright", action="store_true")
    arguments = parser.parse_args()
    dataset = read_dataset(arguments.directory)
    samples = dataset.samples
    problems = dataset.problems
    _, labels, _ = encode_classes(samples)
    rng = np.random.default_rng(arguments.seed)
    features = None
    accuracies = {"fast": [], "best": []}
    for _ in range(arguments.draws):
        members = (np.flatnonzero(labels == label) for label in np.unique(labels))
        training_indices = np.concatenate(
            [rng.choice(indices, arguments.samples, replace=False) for indices in members]
        )
        model = Model.train(
            [samples[index] for index in training_indices], Settings(upright=arguments.upright)
        )
        # A shape's descriptors are the same in every draw, and those of `best` include those of `fast`.
        features = features or [
            model.classifiers["best"].compute_features(sample.decode_shape()) for sample in samples
        ]
        test_indices = np.delete(np.arange(len(samples)), training_indices)
        for method, classifier in model.classifiers.items():
            correct_count = sum(
                classifier.predict_scores(features[index])[0].argmax() == labels[index]
                for index in test_indices
            )
            accuracies[method].append(100 * correct_count / (len(test_indices) + len(problems)))
    for method, values in accuracies.items():
        print(f"{method}: {np.mean(values):.1f} ± {np.std(values):.1f}% top-1 accuracy")


if __name__ == "__main__":
    main()
