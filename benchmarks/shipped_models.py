"""What the shipped models answer for shapes that they were not trained on.

    python benchmarks/shipped_models.py MPEG7_DIRECTORY [--model NAME_OR_FILE]...

Prints how many random blobs and MPEG-7 masks of other classes are unknown and, for a model that has those
classes, how many MPEG-7 masks and clean generated figures are named rightly.
"""

import argparse
from collections import Counter
from pathlib import Path

from shapescope import app  # noqa: F401 - first, so that the libraries keep to one thread

# isort: split
import cv2
import numpy as np

from shapescope.core import Model, Shape, read_dataset
from shapescope.core.utils.array_types import Mask
from shapescope.trained.figure_samples import GENERATORS, render_clean_figure

BLOB_COUNT = 400
MPEG7_STRIDE = 2
LISTED_ERROR_COUNT = 12
FIGURE_RADII = (25, 50, 100, 300)  # pixels
FIGURE_ANGLES = np.radians(np.arange(0, 360, 25))
# MPEG-7's classes that `sketches` has, under the name that it uses.
SAME_NAMES = (
    "apple", "bat", "bird", "butterfly", "car", "dog", "elephant", "fish", "fork", "guitar", "hammer", "hat",
    "heart", "horse", "key", "pencil", "shoe", "spoon", "tree",
)  # fmt: skip
TAUGHT_CLASSES = {name: name for name in SAME_NAMES} | {
    "bottle": "wine bottle",
    "cup": "mug",
    "personal_car": "car",
    "classic": "car",
    "teddy": "teddy-bear",
    "turtle": "sea turtle",
    "glas": "wine glass",
    "chopper": "helicopter",
}
# Many of these masks are plain figures, such as squares and pentagons with slits.
FIGURE_CLASS_PREFIX = "device"


def generate_blob_mask(rng: np.random.Generator) -> Mask:
    """Threshold smooth noise within a disc, which is not how the training negatives are generated."""
    field = cv2.GaussianBlur(rng.normal(size=(200, 200)), (0, 0), rng.uniform(9, 25))
    rows, columns = np.mgrid[-1:1:200j, -1:1:200j]
    return np.pad(0.25 * field / field.std() + 0.5 > rows**2 + columns**2, 4)


def print_named(model: Model, method: str, title: str, shapes: list[tuple[str, Shape]]) -> None:
    predictions = [(label, model.classify(shape, method)) for label, shape in shapes]
    top_1_rate = np.mean([prediction.ranking[0][0] == label for label, prediction in predictions])
    errors = Counter(
        f"{label} as {prediction.caption}" for label, prediction in predictions if prediction.label != label
    )
    named_rate = 1 - errors.total() / len(shapes)
    print(f"  {title}: {top_1_rate:.1%} first, {named_rate:.1%} named of {len(shapes)}")
    print(f"    {errors.most_common(LISTED_ERROR_COUNT)}")


def print_refused(model: Model, method: str, title: str, shapes: list[tuple[str, Shape]]) -> None:
    predictions = [(label, model.classify(shape, method)) for label, shape in shapes]
    errors = Counter(
        f"{label} as {prediction.label}" for label, prediction in predictions if prediction.label
    )
    print(f"  {title}: {1 - errors.total() / len(shapes):.1%} unknown of {len(shapes)}")
    print(f"    {errors.most_common(LISTED_ERROR_COUNT)}")


def measure_model(model: Model, masks: list[tuple[str, Mask]]) -> None:
    shapes = [(label, model.find_shapes(mask)[0]) for label, mask in masks]
    blobs = [pair for pair in shapes if pair[0] == "blob"]
    taught = [
        (TAUGHT_CLASSES[label], shape)
        for label, shape in shapes
        if TAUGHT_CLASSES.get(label) in model.classes
    ]
    untaught = [
        pair for pair in shapes if pair[0] != "blob" and TAUGHT_CLASSES.get(pair[0]) not in model.classes
    ]
    figures = [
        (label, render_clean_figure(label, radius, radians))
        for label in GENERATORS
        if label in model.classes
        for radius in FIGURE_RADII
        for radians in FIGURE_ANGLES
    ]
    for method in model.classifiers:
        print(f"{model.name}, {method}")
        print_refused(model, method, "random blobs", blobs)
        print_refused(model, method, "untaught MPEG-7 classes", untaught)
        if taught:
            without_figures = [pair for pair in untaught if not pair[0].startswith(FIGURE_CLASS_PREFIX)]
            print_refused(model, method, "the same without the devices", without_figures)
            print_named(model, method, "taught MPEG-7 classes", taught)
            print_named(model, method, "clean figures", figures)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--model", action="append", help="by default sketches, fingers and hands")
    arguments = parser.parse_args()
    samples = read_dataset(arguments.directory).samples[::MPEG7_STRIDE]
    rng = np.random.default_rng(0)
    masks = [(sample.label.lower(), sample.decode_shape().mask(margin=4)) for sample in samples]
    masks += [("blob", generate_blob_mask(rng)) for _ in range(BLOB_COUNT)]
    for name in arguments.model or ("sketches", "fingers", "hands"):
        measure_model(Model.load(name), masks)


if __name__ == "__main__":
    main()
