from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from support.synthetic_images import make_figure_mask, make_samples, render_photograph, trace_largest_shape
from support.training_samples import make_randomly_labelled_samples

from shapescope.core import Sample, Segmentation, read_dataset
from shapescope.core.data.duplicates import find_originals, merge_duplicate_groups
from shapescope.core.data.training_set import TrainingSet
from shapescope.core.evaluation.validation_report import validate_training_set


def make_sample(mask, group):
    return Sample.of(trace_largest_shape(mask), "star", group)


def test_recompressed_photograph_shares_group_across_labels(tmp_path):
    for name, angle in (("a/0.png", 0), ("a/1.png", 0.1), ("b/copy.jpg", 0)):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        image = render_photograph(make_figure_mask("star", 70, angle))
        Image.fromarray(image).save(tmp_path / name, quality=40)
    dataset = read_dataset(tmp_path, segmentation=Segmentation("threshold"))
    assert dataset.samples[0].png != dataset.samples[2].png
    assert dataset.original_indices == [0, 1, 0]
    assert [sample.group for sample in dataset.samples] == ["a/0.png", "a/1.png", "a/0.png"]


@pytest.mark.parametrize(("groups", "expected"), [("abcd", [0, 1, 0, 3]), ("aabb", [0, 1, 2, 3])])
def test_nearly_equal_masks_are_duplicates_except_between_recordings(groups, expected):
    mask = make_figure_mask("star", 70)
    edited_mask = mask.copy()
    edited_mask[tuple(np.argwhere(mask)[0])] = False
    masks = [mask, make_figure_mask("star", 71), edited_mask, make_figure_mask("star", 70, 0.05)]
    assert find_originals(list(map(make_sample, masks, groups, strict=True))) == expected


def test_merge_joins_whole_groups():
    samples = [
        replace(sample, group=group) for sample, group in zip(make_samples(["star"], 4), "abbc", strict=True)
    ]
    assert [sample.group for sample in merge_duplicate_groups(samples, [0, 1, 0, 3])] == list("aaac")


def test_validation_keeps_copies_in_one_fold():
    samples = make_randomly_labelled_samples()[:8]
    copies = [replace(sample, group=f"copy {7 - index}") for index, sample in enumerate(samples)]
    report = validate_training_set(TrainingSet(tuple("abcd"), (*samples, *copies)))
    folds = report.result.split_indices[np.argsort(report.result.sample_indices)]
    assert report.duplicate_count == 8
    assert folds[:8].tolist() == folds[8:].tolist()
