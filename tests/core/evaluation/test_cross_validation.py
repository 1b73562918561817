from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from support.synthetic_images import make_samples
from support.training_samples import make_randomly_labelled_samples

from shapescope.core import Settings
from shapescope.core.data.dataset_layout import DatasetEntry
from shapescope.core.evaluation.cross_validation import NO_SHAPE_INDEX, CrossValidator
from shapescope.core.methods.registry import Method


@pytest.mark.parametrize("method", Method)
def test_cross_validation_does_not_leak_test_labels(method):
    samples = make_randomly_labelled_samples()
    relabelled = [*samples[:20], *(replace(sample, label="a") for sample in samples[20:])]
    splits = [np.arange(20, 40)]
    settings = Settings(codebook_size=100)
    result = CrossValidator(samples, method, settings).evaluate_splits(splits)
    relabelled_result = CrossValidator(relabelled, method, settings).evaluate_splits(splits)
    assert result.predicted_labels.tolist() == relabelled_result.predicted_labels.tolist()
    assert result.accuracy < 0.6


def test_entry_without_shape_follows_samples_and_is_missed():
    entries = [DatasetEntry(Path("blank.png"), "blank", "blank")]
    samples = make_samples(["fish", "star"], 2)
    validator = CrossValidator(samples, "fast", Settings(), entries_without_shape=entries)
    result = validator.evaluate_splits([np.array([1, 3, 4])])
    assert result.classes == ["blank", "fish", "star"]
    assert result.true_labels.tolist() == [1, 2, 0]
    assert result.predicted_labels.tolist() == [1, 2, NO_SHAPE_INDEX]
