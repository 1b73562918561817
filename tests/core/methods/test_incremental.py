import pytest
from support.synthetic_images import make_figure_shape
from support.training_samples import make_blob_shape

from shapescope.core import Model, Sample
from shapescope.core.methods.registry import DEFAULT_METHODS
from shapescope.core.sources.synthetic_shapes import FIGURES

pytestmark = pytest.mark.parametrize("method", DEFAULT_METHODS)


@pytest.fixture(scope="module")
def extended_models(sketches):
    """Return `sketches` with one blob added to a new class, and to an inherited one."""
    return {
        label: sketches.extended([Sample.of(make_blob_shape(4), label, "a")]) for label in ("blob", "key")
    }


@pytest.fixture(scope="module")
def edited_model(sketches):
    training_set = sketches.editable_training_set.with_class_renamed("star", "猫")
    return Model.from_training_set(training_set.with_class_renamed("heart", "猫").without_class("moon"))


def test_added_class_is_predicted(sketches, extended_models, method):
    model = extended_models["blob"]
    assert set(model.classes) == {*sketches.classes, "blob"}
    assert model.classify(make_blob_shape(4, 120, 0.1), method).label == "blob"


def test_added_sample_corrects_inherited_class(sketches, extended_models, method):
    model = extended_models["key"]
    assert sketches.classify(make_blob_shape(4), method).label != "key"
    assert model.classes == sketches.classes
    assert model.classify(make_blob_shape(4, 100), method).label == "key"


@pytest.mark.parametrize("label", ["blob", "key"])
def test_added_sample_preserves_other_classes(extended_models, label, method):
    predictions = [extended_models[label].classify(make_figure_shape(name), method) for name in FIGURES]
    assert [prediction.label for prediction in predictions] == list(FIGURES)


def test_inherited_classes_are_renamed_and_merged(edited_model, method):
    shapes = map(make_figure_shape, ("star", "heart", "fish"))
    assert [edited_model.classify(shape, method).label for shape in shapes] == ["猫", "猫", "fish"]


def test_deleted_inherited_class_is_not_ranked(sketches, edited_model, method):
    assert len(edited_model.classes) == len(sketches.classes) - 2
    assert "moon" not in dict(edited_model.classify(make_figure_shape("moon"), method).ranking)
