"""What a model file stores of segmentation and names, and what it reports of unusable content."""

import io
import json
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from support.synthetic_images import make_figure_shape, make_samples

from shapescope.core import Model, Sample, Segmentation, Settings, ShapescopeError


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.shapescope"


def read_entry(path, name):
    with zipfile.ZipFile(path) as archive:
        return archive.read(name)


def replace_entry(path, name, content):
    with zipfile.ZipFile(path) as archive:
        entries = {entry_name: archive.read(entry_name) for entry_name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for entry_name, entry_content in (entries | {name: content}).items():
            archive.writestr(entry_name, entry_content)


@pytest.mark.parametrize(
    ("options", "expected_format"),
    [
        ({"mode": "skin"}, 1),
        ({"colours": ((9, 200, 9),), "backdrop": True, "tolerance": 0.2, "region": (0, 0, 0.5, 1)}, 2),
        ({"rule": "fixed", "level": 90, "polarity": "dark", "least_size": 9, "without_people": True}, 2),
    ],
)
def test_model_stores_segmentation_of_samples(path, options, expected_format):
    samples = [replace(sample, segmentation=Segmentation(**options)) for sample in make_samples(["star"], 1)]
    Model.train(samples, methods=()).save(path)
    segmentation = Model.load(name_or_path=path).settings.segmentation
    assert {name: getattr(segmentation, name) for name in options} == options
    assert json.loads(read_entry(path, "manifest.json"))["format"] == expected_format


def test_settings_ignore_options_of_other_modes():
    assert Settings().with_segmentation(Segmentation("auto", colours=[(9, 9, 9)], level=3)) == Settings()


def test_integer_labels_and_groups_are_saved_as_text(path):
    samples = [
        Sample.of(make_figure_shape("star"), 10, np.int64(1)),
        Sample(2, 2, make_samples(["fish"], 1)[0].png),
    ]
    Model.train(samples, methods=()).save(path)
    assert [(sample.label, sample.group) for sample in Model.load(path).samples] == [("10", "1"), ("2", "2")]


@pytest.mark.parametrize("moon_name", ["moon", "\u00e9toile"])
def test_load_normalises_class_names(path, moon_name):
    labels = {"star": "e1", "fish": "fish", "moon": "moon"}
    samples = [replace(sample, label=labels[sample.label]) for sample in make_samples(list(labels), 2)]
    Model.train(samples, methods=["fast"]).save(path)
    manifest = read_entry(path, "manifest.json").decode()
    manifest = manifest.replace('"e1"', json.dumps("e\u0301toile")).replace('"moon"', json.dumps(moon_name))
    replace_entry(path, "manifest.json", manifest)
    model = Model.load(path)
    assert sorted(model.classes) == sorted({"\u00e9toile", "fish", moon_name})
    assert len(model.samples) == 6
    assert model.classify(samples[0].decode_shape()).label == "\u00e9toile"


def test_load_names_unknown_setting(trained_model, path):
    trained_model.save(path)
    manifest = json.loads(read_entry(path, "manifest.json"))
    manifest["settings"]["texture"] = True
    replace_entry(path, "manifest.json", json.dumps(manifest))
    with pytest.raises(ShapescopeError, match="'texture' of a newer Shapescope"):
        Model.load(path)


def test_base_without_best_is_reported(sketches, path):
    Model.from_training_set(sketches.editable_training_set.with_samples(make_samples(["star"], 1))).save(path)
    manifest = json.loads(read_entry(path, "manifest.json"))
    del manifest["base"]["learned"]["best"]
    replace_entry(path, "manifest.json", json.dumps(manifest))
    with pytest.raises(ShapescopeError, match="base sketches is damaged"):
        Model.load(path).classify(make_figure_shape("star"), "best")


@pytest.mark.parametrize("name", ["portraits", "learned/fast/centre", "learned/fast/labels"])
def test_array_of_wrong_shape_is_reported(trained_model, path, name):
    trained_model.save(path)
    buffer = io.BytesIO()
    np.save(buffer, np.zeros((6, 3)))
    replace_entry(path, f"{name}.npy", buffer.getvalue())
    with pytest.raises(ShapescopeError, match="damaged"):
        Model.load(path).classify(make_figure_shape("star"))
