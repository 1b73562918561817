"""Format-1 model files written by release 0.1.0. `write_data.py` describes them."""

import io
import json

import numpy as np
import pytest
from PIL import Image

from shapescope.core import Inspection, Model, Sample, Settings

from .support import (
    EXPECTED,
    MASKS,
    METHODS,
    assert_contains,
    get_model_path,
    read_entries,
    read_manifest,
    write_entries,
)

# Predictions are float32 sums, whose order depends on the processor and the BLAS build.
SCORE_TOLERANCE = 0.002
STRANGENESS_TOLERANCE = 0.01
FITTED_MODELS = ("all-methods", "upright-sized", "embedded-base")


def assert_released_predictions(model, model_name, methods=None):
    predictions = EXPECTED[model_name]["predictions"]
    for method in methods or predictions:
        for query, expected in predictions[method].items():
            prediction = model.classify(model.find_shapes(MASKS[query])[0], method)
            if model_name not in FITTED_MODELS:
                # A draft takes the shipped base, which is retrained, so a near tie may go either way.
                tied_names = [
                    name for name, score in zip(model.classes, expected["scores"], strict=True) if score > 0.4
                ]
                assert prediction.label in (expected["label"], *tied_names), (method, query)
                continue
            assert prediction.label == expected["label"], (method, query)
            assert list(prediction.scores) == pytest.approx(expected["scores"], abs=SCORE_TOLERANCE), (
                method,
                query,
            )
            assert prediction.strangeness == pytest.approx(
                expected["strangeness"], rel=STRANGENESS_TOLERANCE, abs=1e-3
            ), (method, query)


def save_copy(model_name, directory):
    Model.load(get_model_path(model_name)).save(directory / "copy.shapescope")
    return directory / "copy.shapescope"


def read_arrays(model_path):
    entries = read_entries(model_path)
    return {name: np.load(io.BytesIO(entries[name])) for name in entries if name.endswith(".npy")}


def read_sample_masks(model_path):
    entries = read_entries(model_path)
    return [
        np.asarray(Image.open(io.BytesIO(entries[sample["file"]])).convert("1")).tolist()
        for sample in read_manifest(model_path)["samples"]
    ]


@pytest.mark.parametrize("model_name", EXPECTED)
def test_load_restores_classes(model_name):
    assert list(Model.load(get_model_path(model_name)).classes) == EXPECTED[model_name]["classes"]


@pytest.mark.parametrize("model_name", EXPECTED)
def test_load_restores_sample_labels_and_groups(model_name):
    samples = Model.load(get_model_path(model_name)).samples
    assert [[sample.label, sample.group] for sample in samples] == EXPECTED[model_name]["samples"]


@pytest.mark.parametrize("model_name", EXPECTED)
def test_load_restores_settings(model_name):
    settings, expected = Model.load(get_model_path(model_name)).settings, EXPECTED[model_name]["settings"]
    assert {name: getattr(settings, name) for name in expected} == expected


@pytest.mark.parametrize(
    ("model_name", "method"),
    [(name, method) for name, expected in EXPECTED.items() for method in expected["predictions"]],
)
def test_classify_matches_released_predictions(model_name, method):
    assert_released_predictions(Model.load(get_model_path(model_name)), model_name, [method])


@pytest.mark.parametrize("model_name", FITTED_MODELS)
def test_load_restores_fitted_arrays(model_name, tmp_path):
    """Every sample gets the same mask, so refitting could not reproduce the predictions."""
    entries, ring_png = read_entries(get_model_path(model_name)), io.BytesIO()
    Image.fromarray(MASKS["query/ring"]).save(ring_png, "PNG")
    entries |= {name: ring_png.getvalue() for name in entries if name.startswith("samples/")}
    model = Model.load(write_entries(entries, tmp_path / "replaced-samples.shapescope"))
    assert_released_predictions(model, model_name)


@pytest.mark.parametrize("model_name", EXPECTED)
def test_inspection_keeps_keys_of_parts_and_shares(model_name):
    model = Model.load(get_model_path(model_name))
    inspection = Inspection(model, model.find_shapes(MASKS["query/star"])[0])
    assert set(inspection.evidence().parts) >= set(EXPECTED[model_name]["evidence_parts"])
    assert set(inspection.neighbours[0].shares) >= set(EXPECTED[model_name]["neighbour_shares"])


@pytest.mark.parametrize("model_name", EXPECTED)
def test_save_preserves_predictions(model_name, tmp_path):
    assert_released_predictions(Model.load(save_copy(model_name, tmp_path)), model_name)


@pytest.mark.parametrize("model_name", FITTED_MODELS)
def test_save_preserves_array_entries(model_name, tmp_path):
    arrays = read_arrays(save_copy(model_name, tmp_path))
    for name, expected in read_arrays(get_model_path(model_name)).items():
        np.testing.assert_array_equal(arrays[name], expected, err_msg=name, strict=True)


@pytest.mark.parametrize("model_name", FITTED_MODELS)
def test_save_preserves_sample_masks(model_name, tmp_path):
    assert read_sample_masks(save_copy(model_name, tmp_path)) == read_sample_masks(get_model_path(model_name))


@pytest.mark.parametrize("model_name", EXPECTED)
def test_save_preserves_manifest(model_name, tmp_path):
    manifest = read_manifest(save_copy(model_name, tmp_path))
    expected = read_manifest(get_model_path(model_name))
    assert manifest["format"] >= expected.pop("format")
    if model_name not in FITTED_MODELS:  # a draft takes the shipped base, without its further classes
        base, expected_base = manifest.pop("base"), expected.pop("base")
        heirs = {name: heir for name, heir in zip(base["classes"], base["heirs"], strict=True) if heir}
        expected_heirs = zip(expected_base["classes"], expected_base["heirs"], strict=True)
        assert heirs == {name: heir for name, heir in expected_heirs if heir}
    # The lists of array names may grow.
    for section in (manifest, expected, manifest.get("base", {}), expected.get("base", {})):
        if "learned" in section:
            section["learned"] = {
                method: dict.fromkeys(names) for method, names in section["learned"].items()
            }
    assert_contains(manifest, expected)


@pytest.mark.parametrize(
    ("model_name", "methods"), [("all-methods", METHODS), ("upright-sized", ("fast", "best"))]
)
def test_train_writes_released_entry_paths(model_name, methods, tmp_path):
    samples = Model.load(get_model_path(model_name)).samples
    model = Model.train(samples[:: len(samples) // 3], Settings(**EXPECTED[model_name]["settings"]))
    for method in methods:
        model.classify(model.find_shapes(MASKS["query/star"])[0], method)
    model.save(tmp_path / "trained.shapescope")
    expected_paths = {"manifest.json", "samples/000000.png", *read_arrays(get_model_path(model_name))}
    assert set(read_entries(tmp_path / "trained.shapescope")) >= expected_paths


def test_extended_writes_released_entry_paths(tmp_path):
    model = Model.load("sketches")
    sample = Sample.of(model.find_shapes(MASKS["query/arrow"])[0], "pointer", "pointer 0")
    model.extended([sample]).save(tmp_path / "extended.shapescope")
    # The shipped models do not store the `samples` array of `fast`.
    expected_paths = set(read_arrays(get_model_path("embedded-base"))) - {"base/learned/fast/samples.npy"}
    assert set(read_entries(tmp_path / "extended.shapescope")) >= expected_paths


def test_extended_adds_class_to_model_with_embedded_base():
    model = Model.load(get_model_path("embedded-base"))
    ring = model.find_shapes(MASKS["query/ring"])[0]
    extended = model.extended([Sample.of(ring, "ring", "ring 0")])
    assert list(extended.classes) == ["arrow", "moon", "ring", "star"]
    assert extended.classify(ring, "best").label == "ring"


def test_load_refits_arrays_of_other_descriptor_version(tmp_path):
    entries = read_entries(get_model_path("all-methods"))
    entries["manifest.json"] = json.dumps(json.loads(entries["manifest.json"]) | {"descriptor_version": 2})
    entries |= {name: b"" for name in entries if name.startswith("learned/")}
    model = Model.load(write_entries(entries, tmp_path / "outdated.shapescope"))
    assert model.classify(model.find_shapes(MASKS["query/star"])[0]).label == "star"
