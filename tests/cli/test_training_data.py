"""How `train` and `evaluate` treat the files of a data set."""

import itertools
import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage
from support.synthetic_images import make_figure_mask

from shapescope.core import Model


@pytest.fixture
def flat_directory(tmp_path):
    """Save three stars and three fish in files like star-0.png, and one image that is in no class."""
    directory = tmp_path / "flat"
    directory.mkdir()
    for radius, (name, index) in enumerate(itertools.product(("star", "fish"), range(3)), 50):
        save_figure_mask(name, radius, directory / f"{name}-{index}.png")
    save_figure_mask("moon", 50, directory / "readme.png")
    return directory


def save_figure_mask(name, radius, path):
    path.parent.mkdir(exist_ok=True)
    Image.fromarray(make_figure_mask(name, radius) * np.uint8(255)).save(path)


def read_files(directory):
    return {path: path.read_bytes() for path in directory.iterdir()}


@pytest.mark.parametrize(("class_names", "is_filled"), [(("star", "house"), True), (("circle",), False)])
def test_outlines_are_filled_for_drawings_but_not_o_rings(
    run_cli, tmp_path, monkeypatch, class_names, is_filled
):
    monkeypatch.chdir(tmp_path)
    for name, radius in itertools.product(class_names, (90, 100)):
        Path("outlines", name).mkdir(parents=True, exist_ok=True)
        solid_mask = make_figure_mask(name, radius)
        outline_mask = solid_mask & ~ndimage.binary_erosion(solid_mask, iterations=4)
        Image.fromarray(outline_mask).save(f"outlines/{name}/{radius}.png")
    run_cli("train", "outlines", "-o", "a.shapescope")
    model = Model.load("a.shapescope")
    has_holes = bool(model.samples[0].decode_shape().holes)
    assert model.settings.fill_outlines == is_filled
    assert has_holes != is_filled


def test_image_without_shape_counts_as_error(run_cli, tmp_path):
    for radius, (name, index) in enumerate(itertools.product(("star", "fish"), range(3)), 50):
        save_figure_mask(name, radius, tmp_path / name / f"{index}.png")
    blank_path = tmp_path / "star" / "blank.png"
    Image.new("L", (90, 90), 200).save(blank_path)
    status, stdout, stderr = run_cli("evaluate", tmp_path, "--protocol", "leave-one-out", "--json")
    report = json.loads(stdout)
    assert status == 1
    assert report["accuracy"] == pytest.approx(6 / 7)
    assert report["no_shape"] == [str(blank_path)]
    assert report["per_class"] == {"fish": 1, "star": 0.75}
    assert "1 of 7" in stderr


def test_image_in_no_class_is_reported(run_cli, flat_directory):
    contents = read_files(flat_directory)
    _, _, stderr = run_cli("evaluate", flat_directory, "--repeats", 1)
    assert "no class: readme.png" in stderr
    assert read_files(flat_directory) == contents


def test_confusion_plot_does_not_replace_sample(run_cli, flat_directory):
    contents = read_files(flat_directory)
    status, _, _ = run_cli("evaluate", flat_directory, "--confusion", flat_directory / "fish-1.png")
    assert status == 2
    assert read_files(flat_directory) == contents
