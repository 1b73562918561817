"""Models with the setting `appearance`."""

import zipfile
from dataclasses import replace

import numpy as np
import pytest
from support.coloured_objects import COLOURS, make_coloured_samples, render_object

from shapescope.core import Inspection, Model, Sample, Settings, ShapescopeError, read_dataset
from shapescope.core.data.duplicates import find_originals
from shapescope.core.data.export import export_samples
from shapescope.core.data.training_set import TrainingSet
from shapescope.core.descriptors.pixel_crop import attach_pixels
from shapescope.core.model.provisional import ProvisionalModelBuilder

METHODS = ("fast", "best", "side", "side-svm")
SETTINGS = Settings(appearance=True, sides=6, rows=20, turns=12)


def find_object(colour, **options):
    return attach_pixels(*render_object(colour, seed=9, **options))


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """Save and load a model of equal discs in two colours, a disc without a crop, and a drawn star."""
    samples = [
        *make_coloured_samples(["lemon", "lime"], 2),
        Sample.of(render_object((0, 0, 0), 5)[0], "lemon", "lemon0"),
        Sample.of(render_object((0, 0, 0), figure="star")[0], "star", "drawing"),
    ]
    path = tmp_path_factory.mktemp("appearance") / "fruit.shapescope"
    Model.train(samples, SETTINGS, METHODS).save(path)
    loaded = Model.load(path)
    assert set(loaded.classifiers) == set(METHODS)
    return loaded


@pytest.mark.parametrize("method", METHODS)
def test_colour_separates_equal_masks_under_other_lighting(model, method):
    for name in ("lemon", "lime"):
        for gains in ((1, 1, 1), (0.77, 0.7, 0.63), (1.1, 1.2, 1.3)):
            assert model.classify(find_object(np.multiply(COLOURS[name], gains)), method).label == name


def test_image_replaces_pixels_of_shape(model):
    _, image = render_object(COLOURS["lime"], seed=9)
    assert model.classify(find_object(COLOURS["lemon"]), image=image).label == "lime"


@pytest.mark.parametrize("method", ["fast", "best"])
def test_other_colour_pattern_or_shape_is_unknown(model, method):
    for shape in (
        find_object(COLOURS["blue"]),
        find_object(COLOURS["lemon"], stripe_contrast=0.8),
        find_object(COLOURS["lemon"], figure="arrow"),
    ):
        assert model.classify(shape, method).label is None


@pytest.mark.parametrize("method", METHODS)
def test_class_without_crops_is_recognised_in_any_colour(model, method):
    assert model.classify(find_object(COLOURS["lemon"], figure="star"), method, 0).label == "star"


def test_colourless_shape_gets_scores_of_model_without_appearance(model):
    plain_model = Model.train(model.samples, replace(SETTINGS, appearance=False), ["fast"])
    shape, _ = render_object(COLOURS["lime"], seed=9)
    assert model.classify(shape).scores == pytest.approx(plain_model.classify(shape).scores)
    assert not any(sample.crop for sample in plain_model.samples)


def test_inspection_has_colour_and_texture_terms(model):
    inspection = Inspection(model, find_object(COLOURS["lime"]))
    evidence = inspection.evidence("lime", "lemon")
    assert sum(evidence.parts.values()) == pytest.approx(evidence.total, abs=1e-3)
    assert max(evidence.parts, key=evidence.parts.get) == "colour"
    assert "texture" in evidence.parts
    assert {"colour", "texture"} <= inspection.neighbours[0].shares.keys()
    assert "colour" not in Inspection(model, replace(inspection.shape, pixels=None)).evidence().parts


def test_provisional_model_knows_new_colour(model):
    training_set = model.training_set.with_samples(make_coloured_samples(["blue"], 1))
    provisional = ProvisionalModelBuilder().build_model(training_set, {"fast": model})
    for name, colour in COLOURS.items():
        assert provisional.classify(find_object(colour)).label == name
    assert provisional.classify(render_object((0, 0, 0), figure="star")[0]).label == "star"


@pytest.mark.parametrize(("appearance", "expected_count"), [(True, 4), (False, 0)])
def test_file_and_export_hold_crops_only_with_appearance(model, tmp_path, appearance, expected_count):
    training_set = model.training_set.with_settings(replace(SETTINGS, appearance=appearance))
    Model.from_training_set(training_set).save(tmp_path / "a.shapescope")
    with zipfile.ZipFile(tmp_path / "a.shapescope") as file:
        assert sum(name.startswith("crops/") for name in file.namelist()) == expected_count
    exported = read_dataset(export_samples(training_set, tmp_path, "export"), SETTINGS).samples
    coloured = [sample for sample in exported if sample.crop]
    assert len(coloured) == expected_count
    assert all(model.classify(sample.decode_shape()).label == sample.label for sample in coloured)


def test_equal_masks_are_duplicates_only_in_equal_colours():
    lemon, lime = (replace(sample, label="fruit") for sample in make_coloured_samples(["lemon", "lime"], 1))
    samples = [lemon, lime, replace(lemon, group="copy")]
    assert find_originals(samples) == [0, 0, 0]
    assert find_originals(samples, compare_crops=True) == [0, 1, 0]
    assert len(TrainingSet(settings=SETTINGS).with_samples(samples).samples) == 2


def test_damaged_crop_is_reported(model):
    with pytest.raises(ShapescopeError, match="crop of a sample of 'lemon' is damaged"):
        replace(model.samples[0], crop=model.samples[0].crop[:80]).decode_shape()
