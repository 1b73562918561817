from dataclasses import replace

import cv2
import numpy as np
import pytest
from support.synthetic_images import make_figure_mask, make_figure_shape, make_samples, trace_largest_shape
from support.training_samples import make_arrow_samples, make_blob_shape, make_nut_samples

from shapescope.core import Sample, Settings
from shapescope.core.data.training_set import TrainingSet
from shapescope.core.evaluation.validation_report import validate_training_set


def validate_samples(samples, settings=None):
    return validate_training_set(TrainingSet(settings=settings or Settings()).with_samples(samples))


def test_class_with_single_group_gives_no_accuracy():
    report = validate_samples(
        make_samples(["star"], 6, group_count=1) + make_samples(["fish"], 6, group_count=2)
    )
    assert report.result is None
    assert report.single_group_classes == ["star"]


def test_clean_training_set_has_no_findings():
    report = validate_samples(make_samples(["star", "fish"], 6, group_count=2))
    assert report.result.confusion_matrix.tolist() == [[6, 0], [0, 6]]
    assert report.single_group_classes == []
    assert report.mislabelled == {}
    assert report.outliers == []
    assert report.suggestion is None


def test_cross_validation_does_not_leak_within_group():
    """Each group shows a different blob, so only its own frames could reveal its class."""
    samples = [
        Sample.of(make_blob_shape(seed, 50 + frame, frame / 9), "ab"[seed % 2], f"recording {seed}")
        for seed in range(12)
        for frame in range(4)
    ]
    ungrouped = [replace(sample, group=str(index)) for index, sample in enumerate(samples)]
    assert validate_samples(ungrouped).result.accuracy == 1
    assert validate_samples(samples).result.accuracy < 0.8


@pytest.mark.parametrize("group_count", [1, 12])
def test_report_identifies_suspect_samples(group_count):
    samples = make_samples(["star", "fish", "moon"], 12, group_count)
    samples[3] = Sample.of(make_figure_shape("fish"), "star", samples[3].group)
    moon_with_arm = cv2.line(make_figure_mask("moon").astype(np.uint8), (0, 90), (179, 60), 1, 30)
    samples[30] = Sample.of(trace_largest_shape(moon_with_arm > 0), "moon", samples[30].group)
    report = validate_samples(samples)
    assert report.mislabelled == {3: "fish"}
    assert report.outliers == [30]


@pytest.mark.parametrize(
    ("create_samples", "expected_setting"),
    [
        pytest.param(lambda: make_arrow_samples(["left", "right"], 10), "upright", id="left-right"),
        pytest.param(lambda: make_arrow_samples(["up", "down"], 10), "upright", id="up-down"),
        pytest.param(lambda: make_nut_samples(10), "sized", id="nuts"),
    ],
)
def test_suggested_setting_resolves_confusion(create_samples, expected_setting):
    samples = create_samples()
    assert validate_samples(samples).suggestion.setting == expected_setting
    report = validate_samples(samples, Settings(**{expected_setting: True}))
    assert report.result.accuracy == 1
    assert report.suggestion is None


def test_unresolvable_confusion_gives_no_suggestion():
    stars = make_samples(["star"], 24)
    report = validate_samples([replace(star, label="ab"[index % 2]) for index, star in enumerate(stars)])
    assert report.result.accuracy < 0.8
    assert report.suggestion is None


def test_samples_are_tested_against_inherited_classes(sketches):
    report = validate_training_set(sketches.editable_training_set.with_samples(make_samples(["star"], 1)))
    assert report.result.recalls == {"star": 1}
