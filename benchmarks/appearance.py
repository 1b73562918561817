"""Accuracy by halves with shape alone, appearance alone and both, and with both under other lighting.

    python benchmarks/appearance.py DIRECTORY [--method M]... [--seed N]

DIRECTORY is a data set of photographs or cut-outs. For appearance alone, every mask is replaced by one disc.
"""

import argparse
from dataclasses import replace

import cv2
import numpy as np

from shapescope.core import Sample, Settings, read_dataset
from shapescope.core.data.samples import encode_classes, encode_png
from shapescope.core.data.splits import SplitProtocol, make_test_splits
from shapescope.core.evaluation.cross_validation import CrossValidator

METHODS = ("side", "side-svm", "fast", "best")
LIGHTING_GAINS = (
    (0.77, 0.7, 0.63),
    (1.17, 1.3, 1.43),
)  # of R, G and B: darker and warmer, brighter and cooler


def change_lighting(sample: Sample, gains: tuple[float, ...]) -> Sample:
    pixels = sample.decode_pixels()
    return sample if pixels is None else replace(sample, crop=encode_png(cv2.multiply(pixels, (*gains, 1))))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory")
    parser.add_argument("--method", action="append", choices=METHODS)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    settings = Settings(appearance=True)
    samples = read_dataset(arguments.directory, settings).samples
    _, labels, groups = encode_classes(samples)
    splits = make_test_splits(SplitProtocol.HALF, labels, groups, seed=arguments.seed)
    disc_png = encode_png(np.hypot(*np.mgrid[-32:33, -32:33]) < 30)
    discs = [replace(sample, png=disc_png) for sample in samples]
    relit = [change_lighting(sample, LIGHTING_GAINS[index % 2]) for index, sample in enumerate(samples)]
    print("| Method | Shape | Appearance | Both | Both, under other lighting |\n|---|---|---|---|---|")
    for method in arguments.method or METHODS:
        validator = CrossValidator(samples, method, settings)
        results = [
            CrossValidator(samples, method, Settings()).evaluate_splits(splits),
            CrossValidator(discs, method, settings).evaluate_splits(splits),
            validator.evaluate_splits(splits),
            validator.evaluate_splits(splits, relit),
        ]
        cells = " | ".join(f"{100 * result.accuracy:.1f}" for result in results)
        print(f"| `{method}` | {cells} |", flush=True)


if __name__ == "__main__":
    main()
