from dataclasses import replace

import pytest
from support.synthetic_images import make_samples

from shapescope.core import Settings, ShapescopeError
from shapescope.core.data.training_set import TrainingSet


@pytest.fixture(scope="module")
def sample():
    return make_samples(["star"], 1)[0]


@pytest.fixture
def training_set_with_base(sketches, sample):
    return sketches.editable_training_set.with_samples([sample]).with_class_renamed("star", "star")


def test_with_settings_rejects_change_to_pretrained_base(training_set_with_base):
    with pytest.raises(ShapescopeError, match="keeps its settings"):
        training_set_with_base.with_settings(Settings(sized=True))


def test_without_last_class_drops_pretrained_base(training_set_with_base):
    training_set = training_set_with_base
    for name in training_set.classes:
        training_set = training_set.without_class(name)
    assert training_set.with_settings(Settings(sized=True)) == TrainingSet(settings=Settings(sized=True))


def test_with_samples_skips_duplicate_mask(sample):
    assert TrainingSet().with_samples([sample, replace(sample, group="again")]).samples == (sample,)


def test_merging_classes_skips_duplicate_mask(sample):
    training_set = TrainingSet().with_samples([sample, replace(sample, label="sun", group="again")])
    assert training_set.with_class_renamed("sun", "star").samples == (sample,)
