from dataclasses import replace

import pytest
from support.synthetic_images import make_samples

from shapescope.core import read_dataset
from shapescope.core.data.export import export_samples
from shapescope.core.data.training_set import TrainingSet

# Invalid as directory names, or equal to each other, on some file system.
CLASS_NAMES = (
    *("a/b", "..", ".", "<b>", "=1+1", "猫", "Nut", "nut", "a_b"),
    *("CON", "x" * 300, " ", "é", "É", "a\\b"),
)


@pytest.fixture(scope="module")
def training_set():
    stars = iter(make_samples(["star"], 3 * len(CLASS_NAMES)))
    samples = [
        replace(next(stars), label=name, group=name + group) for name in CLASS_NAMES for group in "aab"
    ]
    return TrainingSet(CLASS_NAMES, tuple(samples))


def test_export_creates_new_directory_each_time(training_set, tmp_path):
    first = export_samples(training_set, tmp_path, "..")
    second = export_samples(training_set, tmp_path, "..")
    assert first != second
    assert set(tmp_path.iterdir()) == {first, second}


def test_export_keeps_class_directories_distinct_ignoring_case(training_set, tmp_path):
    directory = export_samples(training_set, tmp_path, "..")
    assert len({path.name.casefold() for path in directory.iterdir() if path.is_dir()}) == len(CLASS_NAMES)


def test_export_reads_back_with_labels_masks_and_groups(training_set, tmp_path):
    dataset = read_dataset(export_samples(training_set, tmp_path, ".."))
    expected = sorted((sample.label, sample.png) for sample in training_set.samples)
    assert not dataset.problems
    assert sorted((sample.label, sample.png) for sample in dataset.samples) == expected
    assert len({sample.group for sample in dataset.samples}) == 2 * len(CLASS_NAMES)
