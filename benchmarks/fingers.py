"""Accuracy of the finger count on photographs or frames, through segmentation.

    python benchmarks/fingers.py DIRECTORY... [--model fingers]

Each directory has a subdirectory of images for each count, named 0 to 5. The largest hand of an image is
classified, and an image in which no hand is found counts as wrong.
"""

import argparse
from collections import Counter
from pathlib import Path

from shapescope import app  # noqa: F401 - first, so that the libraries keep to one thread

# isort: split
from shapescope.core import Model, Shape
from shapescope.core.io.images import read_image


def find_largest_hands(model: Model, directory: Path) -> list[tuple[str, Shape | None]]:
    return [
        (path.parent.name, next(iter(model.find_shapes(read_image(path))), None))
        for path in sorted(directory.glob("*/*"))
    ]


def print_accuracy(model: Model, method: str, hands: list[tuple[str, Shape | None]]) -> None:
    predictions = [(count, model.classify(shape, method)) for count, shape in hands if shape]
    errors = Counter(
        f"{count} as {prediction.ranking[0][0]}"
        for count, prediction in predictions
        if prediction.ranking[0][0] != count
    )
    top_1_rate = (len(predictions) - errors.total()) / len(hands)
    correct_rate = sum(prediction.label == count for count, prediction in predictions) / len(hands)
    error_text = ", ".join(f"{error} ({error_count})" for error, error_count in errors.most_common())
    print(
        f"  {method}: {top_1_rate:.1%} ranked first, {correct_rate:.1%} named; errors: {error_text or 'none'}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directories", type=Path, nargs="+")
    parser.add_argument("--model", default="fingers")
    arguments = parser.parse_args()
    model = Model.load(arguments.model)
    for directory in arguments.directories:
        hands = find_largest_hands(model, directory)
        if not hands:
            parser.error(f"{directory} has no subdirectory with images")
        print(f"{directory}: {len(hands)} images, {sum(shape is None for _, shape in hands)} without a hand")
        for method in model.classifiers:
            print_accuracy(model, method, hands)


if __name__ == "__main__":
    main()
