import csv
import json
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from support.synthetic_images import TRAINING_CLASSES
from support.training_samples import make_randomly_labelled_samples

from shapescope.core import Model, read_image


def write_sample(sample, directory):
    directory.mkdir(parents=True, exist_ok=True)
    (directory / f"{sample.group}.png").write_bytes(sample.png)


@pytest.fixture
def plot_confusion(run_cli, tmp_path):
    """Return a function that evaluates "a" and one more class, and returns the PNG's path and stderr."""

    def plot(class_name):
        for index, sample in enumerate(make_randomly_labelled_samples()[:8]):
            write_sample(sample, tmp_path / class_name / (class_name if index % 2 else "a"))
        path = tmp_path / f"{class_name}.png"
        _, _, stderr = run_cli("evaluate", tmp_path / class_name, "--repeats", 1, "--confusion", path)
        return path, stderr

    return plot


def test_evaluate_json_has_documented_fields(run_cli, dataset_directory):
    status, stdout, _ = run_cli("evaluate", dataset_directory, "--json", "--repeats", 2)
    report = json.loads(stdout)
    assert status == 0
    assert report["accuracy"] == 1
    assert report["std"] == 0
    assert report["classes"] == list(TRAINING_CLASSES)
    assert report["per_class"] == dict.fromkeys(TRAINING_CLASSES, 1)
    assert report["confusion"] == (8 * np.eye(6)).tolist()


def test_evaluate_output_files_agree_with_report(run_cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for sample in make_randomly_labelled_samples()[:24]:
        write_sample(sample, tmp_path / "data" / sample.label.replace("a", "é&'x"))
    command = (
        "evaluate data --method best --repeats 2 --split 2 --save-model m.shapescope --predictions p.csv"
    )
    status, stdout, _ = run_cli(*command.split(), "--confusion", "c.svg")
    rows = list(csv.DictReader((tmp_path / "p.csv").read_text(encoding="utf-8-sig").splitlines()))
    accuracy = np.mean([row["true"] == row["predicted"] for row in rows])
    assert status == 0
    assert len(rows) == 24
    assert stdout.splitlines()[-1].startswith(f"{100 * accuracy:.2f}")
    assert "taken for" in stdout
    assert "é&'x" in ElementTree.parse("c.svg").getroot().itertext()
    model = Model.load("m.shapescope")
    for row in rows[12:]:  # the second split
        shape = model.find_shapes(read_image(row["file"]))[0]
        assert model.classify(shape, "best", 0).label == row["predicted"]


def test_evaluate_rejects_single_image(run_cli, tmp_path):
    write_sample(make_randomly_labelled_samples()[0], tmp_path / "a")
    status, _, stderr = run_cli("evaluate", tmp_path)
    assert status == 1
    assert "at least two images" in stderr


def test_confusion_png_is_not_blank(plot_confusion):
    path, _ = plot_confusion("b")
    with Image.open(path) as image:
        assert len(image.getcolors(100_000)) > 5


def test_confusion_png_renders_cyrillic_names(plot_confusion):
    first_path, stderr = plot_confusion("яблоко")
    second_path, _ = plot_confusion("цитрус")
    assert first_path.read_bytes() != second_path.read_bytes()
    assert stderr == ""


def test_confusion_png_reports_name_without_glyphs(plot_confusion):
    _, stderr = plot_confusion("猫")
    assert "class 2 is 猫" in stderr
