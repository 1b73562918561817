"""`train` and `evaluate` on splits, videos and duplicates, and the segmentation that their models keep."""

import csv
import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support.synthetic_images import make_figure_mask

from shapescope.core import Model, Segmentation, read_dataset
from shapescope.core.data import datasets
from shapescope.core.data.export import export_samples
from shapescope.core.data.training_set import TrainingSet
from shapescope.core.sources.video import VideoSource


@pytest.fixture(autouse=True)
def enter_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save_masks(names):
    """Save a distinct mask under each path in "data", of the figure that its directory names."""
    for index, name in enumerate(names.split()):
        path = Path("data", f"{name}.png")
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(make_figure_mask(path.parent.name, 40 + 2 * index)).save(path)


def save_colour_scene(path, red_name, blue_name):
    """Save a small red figure beside a larger blue one."""
    image = np.full((200, 400, 3), 235, np.uint8)
    for name, radius, left, colour in ((red_name, 40, 10, (255, 0, 0)), (blue_name, 65, 200, (0, 0, 255))):
        rows, columns = np.nonzero(make_figure_mask(name, radius))
        image[rows, columns + left] = colour
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(image).save(path)


def evaluate_as_json(run_cli, *options):
    _, stdout, stderr = run_cli("evaluate", "data", "--json", *options)
    return json.loads(stdout, parse_constant=pytest.fail), stderr


@pytest.fixture
def _splits():
    save_masks("train/star/0 train/fish/0 train/moon/0 val/star/0 test/star/0 test/fish/0 test/heart/0")


@pytest.mark.usefixtures("_splits")
def test_train_reads_only_training_split(run_cli):
    status, stdout, stderr = run_cli("train", "data", "-o", "a.shapescope")
    assert status == 0
    assert "3 classes, 3 samples" in stdout
    assert "Left out 4 files of other splits than train: val, test." in stderr
    assert [sample.label for sample in read_dataset("data", split="test").samples] == [
        "fish",
        "heart",
        "star",
    ]


@pytest.mark.usefixtures("_splits")
def test_evaluate_uses_given_split_without_duplicates(run_cli):
    shutil.copy("data/train/moon/0.png", "data/test/star/copy.png")
    report, stderr = evaluate_as_json(run_cli)
    assert (report["protocol"], report["trained_on"], report["tested_on"]) == ("given", "train", "test")
    assert (report["splits"], report["duplicates"]) == (1, 1)
    assert report["per_class"] == {"fish": 1, "star": 1}
    assert [item["names"] for item in report["left_out"]] == [["val"], ["data/test/star/copy.png"]]
    assert "in train or test: heart, moon." in stderr


@pytest.mark.usefixtures("_splits")
def test_protocol_pools_given_splits(run_cli):
    report, stderr = evaluate_as_json(run_cli, "--protocol", "leave-one-out")
    assert (report["protocol"], report["splits"], report["tested_on"]) == ("leave-one-out", 5, None)
    assert "pools the given splits: train, val, test" in stderr


def test_evaluate_rejects_test_split_of_copies(run_cli):
    save_masks("train/star/0 train/fish/0")
    shutil.copytree("data/train", "data/test")
    status, _, stderr = run_cli("evaluate", "data")
    assert status == 1
    assert "test has no new sample" in stderr


def test_evaluate_tests_copies_together(run_cli):
    save_masks("star/0 star/1 fish/0 fish/1")
    for path in list(Path("data").rglob("*.png")):
        Image.open(path).convert("L").save(path.with_suffix(".jpg"))
    report, _ = evaluate_as_json(run_cli, "--repeats", 3, "--predictions", "a.csv")
    rows = list(csv.DictReader(Path("a.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert report["duplicates"] == 4
    assert len(rows) == 12
    assert len({(row["split"], Path(row["file"]).with_suffix("")) for row in rows}) == 6


def test_deviation_is_finite_if_split_tests_nothing(run_cli):
    save_masks("star/0 star/1 star/2 star/3 fish/0 moon/0")
    Path("data/star/group").mkdir()
    for name in ("2.png", "3.png"):
        Path("data/star", name).move_into("data/star/group")
    Image.new("L", (90, 90), 200).save("data/fish/blank.png")
    report, _ = evaluate_as_json(run_cli, "--protocol", "leave-one-group-out")
    assert report["std"] == pytest.approx(np.std([1, 1, 1, 0]))


def test_video_gives_spread_frames_in_one_group(video_path, monkeypatch):
    monkeypatch.setattr(datasets, "MAX_FRAMES_PER_FILE", 2)
    read_indices = []
    read_frame = VideoSource.read

    def record_index(source):
        frame = read_frame(source)
        read_indices.append(frame.index)
        return frame

    monkeypatch.setattr(VideoSource, "read", record_index)
    save_masks("fish/0")
    Path("data/star").mkdir()
    shutil.copy(video_path, "data/star")
    dataset = read_dataset("data", segmentation=Segmentation("threshold"))
    assert [sample.group for sample in dataset.samples] == ["fish/0.png", "star/star.mp4", "star/star.mp4"]
    assert read_indices == [5, 15]
    assert [(omission.description[:9], omission.names) for omission in dataset.omissions] == [
        ("18 frames", ["star.mp4"])
    ]


def test_export_with_classes_named_like_splits_is_read_back(trained_model, tmp_path):
    samples = [
        replace(sample, label=label, group=label)
        for sample, label in zip(trained_model.samples, ("test", "test", "train", "train"), strict=False)
    ]
    dataset = read_dataset(export_samples(TrainingSet().with_samples(samples), tmp_path, "export"))
    assert dataset.samples == samples
    assert dataset.omissions == []


def test_set_segment_applies_to_samples(run_cli):
    save_colour_scene("data/star/0.png", "star", "moon")
    status, _, stderr = run_cli(
        "train", "data", "-o", "a.shapescope", "--set", "segment=skin", "--colour", "red"
    )
    assert status == 2
    assert "set segment=colour" in stderr
    run_cli(
        "train", "data", "-o", "a.shapescope", "--set", "segment=threshold", "--set", "region=[0,0,0.4,1]"
    )
    (sample,) = Model.load("a.shapescope").samples
    assert sample.decode_shape().area == pytest.approx(make_figure_mask("star", 40).sum(), rel=0.1)
