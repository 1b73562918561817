"""Pen shapes that some people teach and others draw.

    python benchmarks/pen_shapes.py QUICKDRAW_DIRECTORY [--samples 20] [--draws 5]

Each drawing of Quick, Draw! is by another person. They are rendered with pens of random widths.
"""

import argparse
from pathlib import Path

from shapescope import app  # noqa: F401 - first, so that the libraries keep to one thread

# isort: split
import numpy as np

from shapescope.core import Model, Sample, Settings, Shape
from shapescope.trained.public_data import read_drawings, render_drawn_shape

CLASSES = ("circle", "square", "triangle", "star", "hexagon")
TEST_DRAWINGS = slice(130, None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--samples", type=int, default=20)
    parser.add_argument("--draws", type=int, default=5)
    arguments = parser.parse_args()
    rng = np.random.default_rng(0)

    def render_shapes(line_range: slice) -> list[tuple[str, Shape]]:
        return [
            (label, render_drawn_shape(strokes, int(rng.integers(2, 7))))
            for label in CLASSES
            for strokes in read_drawings(arguments.directory / f"{label}.ndjson", line_range)
        ]

    test_shapes = render_shapes(TEST_DRAWINGS)
    results = {"fast": [], "best": []}
    for draw in range(arguments.draws):
        shapes = render_shapes(slice(draw * arguments.samples, (draw + 1) * arguments.samples))
        samples = [Sample.of(shape, label, str(index)) for index, (label, shape) in enumerate(shapes)]
        model = Model.train(samples, Settings(fill_outlines=True))
        for method, outcomes in results.items():
            for label, shape in test_shapes:
                prediction = model.classify(shape, method)
                outcomes.append((prediction.ranking[0][0] == label, prediction.label == label))
    for method, outcomes in results.items():
        top_1_rate, named_rate = np.mean(outcomes, axis=0)
        print(f"{method}: {top_1_rate:.1%} ranked first, {named_rate:.1%} named")


if __name__ == "__main__":
    main()
