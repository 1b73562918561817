"""Write the files in `data` with the code of commit 3cd643a, whose internal modules this script imports.

    mkdir -p release/shapescope && git archive 3cd643a | tar -x -C release/shapescope
    PYTHONPATH=release python tests/compatibility/write_data.py

| File | Content |
|---|---|
| `all-methods.shapescope` | The fitted arrays of all five methods, with small non-default settings |
| `upright-sized.shapescope` | The output of `shapescope train --upright --sized` |
| `embedded-base.shapescope` | `extended` on a two-class base without samples, whose arrays it embeds |
| `sketches-draft.shapescope` | The autosaved form of `extended` on `sketches`, which has no fitted arrays |
| `masks.npz` | Generated masks, named `CLASS/INDEX` and `query/NAME` |
| `expected.json` | Each model's contents, and each method's predictions for the query masks |

`Model.load("sketches").extended(...).save(...)` writes the layout of `embedded-base`, but takes 8.4 MB.
"""

import hashlib
import json
import sys
import tempfile
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path

from shapescope.app.cli.main import main as run_command  # first: it limits the libraries to one thread

# isort: split
import numpy as np
from PIL import Image

from shapescope import core
from shapescope.core import Inspection, Model, Sample, Settings, model_file
from shapescope.core.geometry.polygon import rasterise
from shapescope.core.geometry.variants import rotation
from shapescope.core.lessons import Lessons
from shapescope.core.sources.figures import figure

DATA_DIRECTORY = Path(__file__).parent / "data"
ALL_METHODS = ("fast", "best", "side", "side-svm", "bscp")
SMALL_SETTINGS = Settings(
    sides=6,
    rows=20,
    turns=8,
    codebook_size=20,
    dimensions=8,
    fragment_samples=16,
    reference_points=2,
    thickness_bins=2,
    pyramid_levels=2,
)


def draw_mask(name, radius, angle, rng):
    size = 2 * int(radius) + 20
    rings = [ring @ rotation(angle).T * radius + size / 2 + 0.13 for ring in figure(name, rng)]
    return rasterise(rings, (0, 0, size, size))


def generate_masks():
    rng = np.random.default_rng(0)
    masks = {
        f"{name}/{index}": draw_mask(name, rng.uniform(50, 80), rng.uniform(-0.3, 0.3), rng)
        for name in ("arrow", "moon", "star")
        for index in range(5)
    }
    for name in ("arrow", "moon", "star", "crown", "ring"):
        masks[f"query/{name}"] = draw_mask(name, 65, 0.1, rng)
    masks["query/rotated arrow"] = draw_mask("arrow", 65, 2.5, rng)
    masks["query/large moon"] = draw_mask("moon", 160, 0.1, rng)
    return masks


def find_shape(mask):
    return Model.of(Lessons()).find_shapes(mask)[0]


def create_samples(masks, names, count):
    """`count` samples of each class, in groups of two if `count` exceeds two."""
    group_size = 2 if count > 2 else 1
    return [
        Sample.of(find_shape(masks[f"{name}/{index}"]), name, f"{name} {index // group_size}")
        for name in names
        for index in range(count)
    ]


def write_all_methods(masks, path):
    Model.train(create_samples(masks, ("arrow", "moon", "star"), 4), SMALL_SETTINGS, ALL_METHODS).save(path)


def write_upright_sized(masks, path):
    with tempfile.TemporaryDirectory() as directory:
        for name in ("arrow/0", "arrow/1", "moon/0", "moon/1", "star/0", "star/1"):
            image_path = Path(directory, f"{name}.png")
            image_path.parent.mkdir(exist_ok=True)
            Image.fromarray(masks[name]).save(image_path)
        options = ["--upright", "--sized", "--set", "sides=6", "--set", "rows=20"]
        with suppress(SystemExit):
            run_command(["train", directory, "-o", str(path), *options])


def write_embedded_base(masks, path):
    """Write a base that is named `sketches`, whose arrays must take precedence over the shipped ones."""
    trained = Model.train(create_samples(masks, ("moon", "star"), 2), Settings(sides=6, rows=20))
    base = replace(trained, origin="sketches", lessons=replace(trained.lessons, samples=()))
    base.extended(create_samples(masks, ("arrow",), 2)).save(path)


def write_sketches_draft(masks, path):
    """With a new, a renamed, a deleted and an empty class. It is written as by `Drafts._write`."""
    samples = [Sample.of(find_shape(masks["query/rotated arrow"]), "pointer", "pointer 0")]
    lessons = Model.load("sketches").extended(samples).lessons
    lessons = lessons.renamed("moon", "crescent").without_class("zigzag").with_class("empty")
    lessons = replace(lessons, base=replace(lessons.base, learned={}))
    model_file.write(model_file.Contents(lessons, lessons.known), path)


def predict_queries(model, method, masks):
    predictions = {}
    for name, mask in masks.items():
        if name.startswith("query/"):
            prediction = model.classify(model.find_shapes(mask)[0], method)
            predictions[name] = {
                "label": prediction.label,
                "strangeness": round(prediction.strangeness, 5),
                "scores": prediction.scores.round(5).tolist(),
            }
    return predictions


def describe_model(path, methods, masks):
    model = Model.load(path)
    inspection = Inspection(model, model.find_shapes(masks["query/star"])[0])
    return {
        "classes": model.classes,
        "samples": [[sample.label, sample.group] for sample in model.samples],
        "settings": asdict(model.settings),
        "evidence_parts": list(inspection.evidence().parts),
        "neighbour_shares": list(inspection.neighbours[0].shares),
        "predictions": {method: predict_queries(model, method, masks) for method in methods},
    }


def write_data():
    source_digest = hashlib.sha256(Path(core.__file__).with_name("model.py").read_bytes()).hexdigest()
    if not source_digest.startswith("b5375c6dbde8260f"):
        sys.exit(f"{core.__file__} is not from commit 3cd643a: set PYTHONPATH to an export of that commit.")
    masks, expected = generate_masks(), {}
    np.savez_compressed(DATA_DIRECTORY / "masks.npz", **masks)
    for name, write_model, methods in (
        ("all-methods", write_all_methods, ALL_METHODS),
        ("upright-sized", write_upright_sized, ("fast", "best")),
        ("embedded-base", write_embedded_base, ("fast", "best")),
        ("sketches-draft", write_sketches_draft, ("fast", "best")),
    ):
        path = DATA_DIRECTORY / f"{name}.shapescope"
        write_model(masks, path)
        expected[name] = describe_model(path, methods, masks)
    (DATA_DIRECTORY / "expected.json").write_text(json.dumps(expected, indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    write_data()
