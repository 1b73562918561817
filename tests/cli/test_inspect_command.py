from dataclasses import replace
from typing import get_args
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication
from skimage import data
from support.synthetic_images import make_figure_mask, make_samples

from shapescope.app.cli.inspect_views import StepName
from shapescope.app.inspect.renderer import STEPS
from shapescope.core import Model


@pytest.fixture
def horse_path(tmp_path):
    path = tmp_path / "horse.png"
    Image.fromarray(np.pad(~data.horse(), 20)).save(path)
    return path


@pytest.fixture(scope="module")
def markup_model_path(tmp_path_factory):
    """Save a model whose class name has markup, a control character and a CJK character."""
    path = tmp_path_factory.mktemp("model") / "markup.shapescope"
    Model.train([replace(sample, label="<b>&\x07猫") for sample in make_samples(["star"], 1)]).save(path)
    return path


def test_step_option_lists_all_registered_steps():
    assert get_args(StepName) == tuple(STEPS)


@pytest.mark.parametrize("step", STEPS)
def test_inspect_writes_class_name_as_svg_text(run_cli, horse_path, markup_model_path, tmp_path, step):
    output_path = tmp_path / "out.svg"
    result = run_cli("inspect", horse_path, "-o", output_path, "--step", step, "--model", markup_model_path)
    assert result == (0, "", "")
    svg_text = "".join(ElementTree.parse(output_path).getroot().itertext())
    assert "<b>& 猫" in svg_text.replace("\n", "")


@pytest.mark.parametrize("step", STEPS)
def test_inspect_paints_png_on_white(run_cli, horse_path, markup_model_path, tmp_path, step):
    output_path = tmp_path / "out.png"
    result = run_cli("inspect", horse_path, "-o", output_path, "--step", step, "--model", markup_model_path)
    assert result == (0, "", "")
    painted_fraction = (np.array(Image.open(output_path)) < 250).mean()
    assert 0.01 < painted_fraction < 0.6


@pytest.mark.parametrize(
    ("options", "expected_status", "expected_message"),
    [
        (["-o", "horse.png"], 2, "one of the pictures"),
        (["-o", "a.eps"], 2, "no kind of file"),
        (["-o", "a.svg", "--layers", "bones"], 2, "no layer 'bones'"),
        (["-o", "a.svg", "--shape", "2"], 2, "no shape 2"),
        (["-o", "a.svg", "--fragment", "1", "99"], 2, "critical points run"),
        (["-o", "a.svg", "--side", "25"], 2, "no side 25"),
        (["-o", "a.svg", "--for", "zebra"], 1, "no class 'zebra'"),
        (["-o", "a.svg", "--method", "bscp"], 1, "no samples"),
    ],
)
def test_inspect_rejects_invalid_option_without_writing(
    run_cli, horse_path, monkeypatch, options, expected_status, expected_message
):
    monkeypatch.chdir(horse_path.parent)
    original_bytes = horse_path.read_bytes()
    status, _, stderr = run_cli("inspect", horse_path, *options)
    assert status == expected_status
    assert expected_message in stderr
    assert [path.read_bytes() for path in horse_path.parent.iterdir()] == [original_bytes]


@pytest.mark.usefixtures("install_camera")
def test_evaluate_inspects_misclassified_sample_with_model_of_its_split(run_cli, tmp_path):
    for name in ("star", "fish"):
        (tmp_path / name).mkdir()
        for index in range(4):
            Image.fromarray(make_figure_mask(name, 50 + 5 * index)).save(tmp_path / name / f"{index}.png")
    mislabelled_path = tmp_path / "fish" / "mislabelled.png"
    Image.fromarray(make_figure_mask("star", 90)).save(mislabelled_path)
    view_states = []

    def record_view_state_and_close():
        for window in QApplication.topLevelWidgets():
            if window.isVisible() and hasattr(window, "inspect") and window.inspect.target_canvas.view_state:
                view_states.append(window.inspect.target_canvas.view_state)
                window.close()

    timer = QTimer(interval=20, timeout=record_view_state_and_close)
    timer.start()
    status, stdout, _ = run_cli(
        "evaluate", tmp_path, "--method", "best", "--repeats", 4, "--inspect", mislabelled_path
    )
    timer.stop()
    assert status == 0
    assert f"{mislabelled_path} taken for star" in stdout
    (view_state,) = view_states
    assert view_state.step == "evidence"
    assert view_state.label == "star"
    assert view_state.against == "fish"
    assert "best took this fish for star" in view_state.title
    training_areas = [sample.decode_shape().area for sample in view_state.inspection.model.samples]
    assert view_state.shape.area not in training_areas
    assert view_state.inspection.evidence("star", "fish").total > 0
