"""The Python examples of README.md, docs/python.md and docs/inspect.md, verbatim from release 0.1.0."""

import ast

import pytest
from sklearn import model_selection

from shapescope.core import Model

from .support import CLASSES, MASKS, compute_box, write_dataset, write_mask

README_EXAMPLE = """
from shapescope.core import Model, read_image

model = Model.load("sketches")  # or "hands", "leaves", or your own file
for shape in model.find_shapes(read_image("photo.jpg")):
    print(model.classify(shape).label, shape.box)
"""

CLASSIFY_EXAMPLE = """
from shapescope.core import Model, read_image

model = Model.load("sketches")
for shape in model.find_shapes(read_image("a.png")):
    prediction = model.classify(shape, method="best")
    print(prediction.label, prediction.confidence, shape.box)
"""

TRAIN_EXAMPLE = """
from shapescope.core import Model, Settings, read_dataset

settings = Settings(upright=True)
dataset = read_dataset("parts", settings)  # .samples, their .paths, and .problems with other files
Model.train(dataset.samples, settings).save("parts.shapescope")
"""

SCIKIT_LEARN_EXAMPLE = """
from shapescope.core.estimators import BscpDescriptor, ShapeClassifier, SideDescriptor
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

cross_val_score(ShapeClassifier("best"), masks, labels)
GridSearchCV(make_pipeline(SideDescriptor(), LinearSVC()), {"sidedescriptor__sides": [12, 24]}).fit(
    masks, labels
)
"""

INSPECTION_EXAMPLE = """
from shapescope.core import Inspection, Model, read_image

model = Model.load("sketches")
inspection = Inspection(model, model.find_shapes(read_image("a.png"))[0])
print(inspection.evidence("crown", against="star").parts)
"""


@pytest.fixture(autouse=True)
def change_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_readme_example_prints_label_and_box(tmp_path, capsys):
    write_mask(MASKS["query/star"], tmp_path / "photo.jpg")
    exec(README_EXAMPLE, {})
    assert capsys.readouterr().out == f"star {compute_box(MASKS['query/star'])}\n"


def test_classify_example_prints_label_confidence_and_box(tmp_path, capsys):
    write_mask(MASKS["query/star"], tmp_path / "a.png")
    exec(CLASSIFY_EXAMPLE, {})
    label, confidence, box = capsys.readouterr().out.strip().split(maxsplit=2)
    assert (label, box) == ("star", str(compute_box(MASKS["query/star"])))
    assert 0.9 < float(confidence) <= 1


def test_train_example_saves_upright_model(tmp_path):
    write_dataset(tmp_path / "parts", sample_count=1)
    exec(TRAIN_EXAMPLE, {})
    model = Model.load("parts.shapescope")
    assert (list(model.classes), model.settings.upright) == (CLASSES, True)


def test_scikit_learn_example_fits_accurate_estimators(monkeypatch):
    """The example discards its results, so they are recorded on return."""
    results = []

    def record_result(function):
        def call_and_record(*arguments, **options):
            results.append(function(*arguments, **options))
            return results[-1]

        return call_and_record

    monkeypatch.setattr(model_selection, "cross_val_score", record_result(model_selection.cross_val_score))
    monkeypatch.setattr(model_selection.GridSearchCV, "fit", record_result(model_selection.GridSearchCV.fit))
    labels = ["moon"] * 5 + ["star"] * 5
    masks = [MASKS[f"{label}/{index % 5}"] for index, label in enumerate(labels)]
    exec(SCIKIT_LEARN_EXAMPLE, {"masks": masks, "labels": labels})
    scores, search = results
    assert scores.mean() >= 0.9
    assert search.cv_results_["mean_test_score"].min() >= 0.9


def test_inspection_example_prints_evidence_parts(tmp_path, capsys):
    write_mask(MASKS["query/crown"], tmp_path / "a.png")
    exec(INSPECTION_EXAMPLE, {})
    parts = ast.literal_eval(capsys.readouterr().out)
    assert "fragments" in parts
    assert sum(parts.values()) > 0
