import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support.synthetic_images import TRAINING_CLASSES, make_figure_mask, make_nut_mask

from shapescope.core import Model


@pytest.fixture(autouse=True)
def enter_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def classify_mask(run_cli, mask, model_name):
    Image.fromarray(mask).save("query.png")
    _, stdout, _ = run_cli("classify", "query.png", "--model", model_name, "--format", "jsonl")
    return json.loads(stdout)["shapes"][0]["label"]


def test_train_stores_options_in_model(run_cli, dataset_directory):
    options = ("--segment", "threshold", "--set", "sides=4", "--upright", "--method", "side")
    status, _, _ = run_cli("train", dataset_directory, "-o", "a.shapescope", *options)
    assert status == 0
    model = Model.load("a.shapescope")
    assert model.classes == list(TRAINING_CLASSES)
    assert model.settings.segment == "threshold"
    assert model.settings.sides == 4
    assert model.settings.upright
    assert list(model.classifiers) == ["fast", "best", "side"]
    assert classify_mask(run_cli, make_figure_mask("moon", 99, 2), "a.shapescope") == "moon"


def test_sized_option_separates_classes_by_size(run_cli):
    for class_name, radius in (("M3", 30), ("M6", 55)):
        class_directory = Path("nuts", class_name)
        class_directory.mkdir(parents=True)
        for index in range(4):
            mask = make_nut_mask(radius + index / 2, index / 4)
            Image.fromarray(mask).save(class_directory / f"{index}.png")
    status, _, _ = run_cli("train", "nuts", "-o", "a.shapescope", "--sized")
    assert status == 0
    assert Model.load("a.shapescope").settings.sized
    assert classify_mask(run_cli, np.pad(make_nut_mask(29, 0.1), 200), "a.shapescope") == "M3"
