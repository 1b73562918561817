"""Accuracy on perturbed test images.

    python benchmarks/robustness.py DIRECTORY [--method best]

DIRECTORY has a subdirectory of images for each class. Random halves are trained on unchanged.
"""

import argparse
import math
from collections.abc import Callable
from functools import partial
from pathlib import Path

from shapescope import app  # noqa: F401 - first, so that the libraries keep to one thread

# isort: split
import cv2
import numpy as np

from shapescope.core import Sample, Settings, read_dataset
from shapescope.core.data.splits import SplitProtocol, make_test_splits
from shapescope.core.detection.detector import find_shapes
from shapescope.core.evaluation.cross_validation import CrossValidator
from shapescope.core.geometry.augmentation import make_rotation_matrix
from shapescope.core.methods.registry import DEFAULT_METHODS
from shapescope.core.utils.array_types import Mask

Perturbation = Callable[[Mask, np.random.Generator], Mask]


def transform_mask(mask: Mask, rng: np.random.Generator) -> Mask:
    """Rotate to any angle, mirror half of the time, and scale by 0.5 to 2, as an image editor would."""
    scale = 2 ** rng.uniform(-1, 1)
    matrix = scale * make_rotation_matrix(rng.uniform(0, 2 * math.pi)) * (rng.choice((-1, 1)), 1)
    side = int(scale * math.hypot(*mask.shape)) + 8
    shift = side / 2 - matrix @ mask.shape[::-1] / 2
    return cv2.warpAffine(mask * np.uint8(255), np.column_stack((matrix, shift)), (side, side)) > 127


def occlude_mask(fraction: float, mask: Mask, rng: np.random.Generator) -> Mask:
    """Remove `fraction` of the area, behind a straight edge from any side."""
    angle = rng.uniform(0, 2 * math.pi)
    rows, columns = np.ogrid[: mask.shape[0], : mask.shape[1]]
    depths = rows * math.sin(angle) + columns * math.cos(angle)
    return mask & (depths > np.quantile(depths[mask], fraction))


PERTURBATIONS: dict[str, Perturbation] = {
    "rotated, mirrored and rescaled": transform_mask,
    "a tenth occluded": partial(occlude_mask, 0.1),
    "a quarter occluded": partial(occlude_mask, 0.25),
}


def perturb_sample(sample: Sample, perturbation: Perturbation, rng: np.random.Generator) -> Sample:
    _, shapes = find_shapes(perturbation(sample.decode_shape().mask(margin=2), rng), Settings())
    return Sample.of(shapes[0], sample.label, sample.group)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--method", action="append", help="by default, fast and best")
    parser.add_argument("--repeats", type=int, default=10)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", choices=PERTURBATIONS, help="one perturbation, beside the unchanged images")
    arguments = parser.parse_args()
    samples = read_dataset(arguments.directory).samples
    rng = np.random.default_rng(arguments.seed)
    tests = {
        name: [perturb_sample(sample, perturbation, rng) for sample in samples]
        for name, perturbation in PERTURBATIONS.items()
        if arguments.only in (None, name)
    }
    for method in arguments.method or DEFAULT_METHODS:
        validator = CrossValidator(samples, method, Settings())
        splits = make_test_splits(
            SplitProtocol.HALF, validator.labels, validator.groups, arguments.repeats, arguments.seed
        )
        for name, test_samples in {"as they are": None, **tests}.items():
            print(
                f"{method}, {name}: {validator.evaluate_splits(splits, test_samples).accuracy:.2%}",
                flush=True,
            )


if __name__ == "__main__":
    main()
