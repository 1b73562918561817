import csv
import json
import os
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from rich.cells import cell_len
from support.gui_actions import ScriptedCapture
from support.synthetic_images import compute_iou, make_figure_mask, make_scene_mask, render_photograph

from shapescope.core import Model, Sample, read_image
from shapescope.core.sources.files import open_path

SCENE_MASK = make_scene_mask("heart", "ring")
CAMERA_FRAME_COUNT = 3


class DisconnectingCapture(ScriptedCapture):
    """A camera that fails after `CAMERA_FRAME_COUNT` frames."""

    read_count = 0

    def retrieve(self):
        self.read_count += 1
        if self.read_count > CAMERA_FRAME_COUNT:
            return False, None
        return super().retrieve()


@pytest.fixture(scope="module")
def input_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("inputs")
    Image.fromarray(render_photograph(SCENE_MASK)).save(directory / "two.png")
    Image.new("RGB", (64, 48), "white").save(directory / "blank.png")
    return directory


@pytest.fixture(autouse=True)
def copy_inputs(input_directory, tmp_path, monkeypatch):
    shutil.copytree(input_directory, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def noisy_mask_name():
    """Save a mask with a star and two components of 3 × 3 pixels, and return its file name."""
    mask = make_scene_mask("star")
    mask[400:403, 50:53] = True
    mask[400:403, 90:93] = True
    Image.fromarray(mask).save("noisy.png")
    return "noisy.png"


@pytest.fixture
def long_file_name():
    return shutil.copy("two.png", "形" * 40 + "-end.png")


def parse_json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def test_jsonl_has_documented_fields(run_cli):
    status, stdout, _ = run_cli("classify", "./two.png", "blank.png", "--format", "jsonl")
    record, blank_record = parse_json_lines(stdout)
    heart, ring = record["shapes"]
    assert status == 0
    assert record["source"] == "./two.png"
    assert record["frame"] == 0
    assert blank_record["shapes"] == []
    expected_keys = "id label confidence ranking box centroid area angle holes cut_off occluded measurements"
    assert " ".join(heart) == expected_keys
    assert heart["label"] == "heart"
    assert ring["label"] == "ring"
    assert ring["holes"] == 1
    assert ring["cut_off"] is False
    assert ring["ranking"][0] == ["ring", ring["confidence"]]
    assert ring["box"] == pytest.approx([240, 130, 140, 140], abs=2)
    assert ring["centroid"] == pytest.approx([310, 200], abs=1)


def test_video_has_outputs_for_every_frame_with_one_track_id(run_cli, video_path):
    options = ("--format", "jsonl", "--masks", "masks", "--overlay", "overlays")
    _, stdout, _ = run_cli("classify", video_path, *options)
    records = parse_json_lines(stdout)
    tracks = {(shape["id"], shape["steady_label"]) for record in records for shape in record["shapes"]}
    assert [record["frame"] for record in records] == list(range(20))
    assert tracks == {(1, "star")}
    assert Path("masks/star-000019.png").exists()
    assert open_path(Path("overlays/star.mp4")).frame_count == 20


def test_instances_option_writes_each_shape_as_its_id(run_cli, video_path):
    _, stdout, _ = run_cli("classify", "two.png", video_path, "--format", "jsonl", "--instances", "labels")
    still_record, *_, last_record = parse_json_lines(stdout)
    for record, file_name in ((still_record, "two.png"), (last_record, "star-000019.png")):
        ids, areas = np.unique(np.array(Image.open(f"labels/{file_name}")), return_counts=True)
        expected_areas = {shape["id"]: shape["area"] for shape in record["shapes"]}
        assert dict(zip(ids[1:], areas[1:], strict=True)) == expected_areas


def test_instances_option_rejects_mask_directory(run_cli):
    status, _, stderr = run_cli("classify", "two.png", "--masks", "output", "--instances", "output")
    assert status == 2
    assert "overwrite each other" in stderr


def test_omitted_small_components_are_reported(run_cli, noisy_mask_name):
    _, _, stderr = run_cli("classify", noisy_mask_name)
    assert "Small components were left out of noisy.png (2 in all)" in stderr


def test_least_size_option_keeps_small_components(run_cli, noisy_mask_name):
    _, stdout, stderr = run_cli("classify", noisy_mask_name, "--least-size", "1", "--format", "jsonl")
    assert len(json.loads(stdout)["shapes"]) == 3
    assert stderr == ""


def test_missing_file_does_not_stop_batch(run_cli):
    status, stdout, stderr = run_cli("classify", "missing.png", "two.png", "blank.png")
    assert status == 1
    assert stderr.count("\n") == 2
    assert "missing.png does not exist" in stderr
    assert "No shape was found in 1 of" in stderr
    assert "heart" in stdout
    assert "no shape" in stdout


def test_image_without_shape_is_counted_and_named(run_cli, tmp_path):
    _, _, stderr = run_cli("classify", tmp_path)
    assert f"in 1 of 2: {tmp_path / 'blank.png'}" in stderr


def test_inputs_with_equal_stems_get_distinct_outputs(run_cli):
    Path("other").mkdir()
    shutil.copy("blank.png", "other/two.png")
    run_cli("classify", "two.png", "other", "--masks", "masks")
    assert compute_iou(read_image("masks/two.png") == 255, SCENE_MASK) > 0.93
    assert not read_image("masks/two~2.png").any()


def test_overlay_does_not_replace_input(run_cli):
    original = read_image("two.png")
    run_cli("classify", "two.png", "--overlay", ".")
    assert np.array_equal(read_image("two.png"), original)
    assert 0.01 < (read_image("two~2.png") != original).mean() < 0.3


def test_mask_does_not_replace_background_image(run_cli):
    input_path = Path("star.png")
    background_path = Path("scenes/star.png")
    background_path.parent.mkdir()
    Image.fromarray(make_figure_mask("star", 50) * np.uint8(255)).save(input_path)
    Image.fromarray(make_figure_mask("moon", 51) * np.uint8(255)).save(background_path)
    contents = {path: path.read_bytes() for path in (input_path, background_path)}
    status, _, _ = run_cli("classify", input_path, "--background", background_path, "--masks", "scenes")
    assert status == 0
    assert {path: path.read_bytes() for path in contents} == contents


@pytest.mark.skipif(sys.platform != "linux", reason="other systems reject such a name")
def test_video_with_non_utf_8_name_is_read_and_written(run_cli, video_path, tmp_path):
    copy_path = tmp_path / os.fsdecode(b"caf\xe9.mp4")
    copy_path.write_bytes(video_path.read_bytes())
    status, _, _ = run_cli("classify", copy_path, "--overlay", tmp_path / "output")
    assert status == 0
    with open_path(tmp_path / "output" / copy_path.name) as overlay, open_path(video_path) as original:
        assert overlay.frame_count == original.frame_count


def test_csv_escapes_label_that_is_a_formula(run_cli, trained_model):
    label = '=cmd("a,b")'
    Model.train([Sample(label, "", trained_model.samples[0].png)]).save("formula.shapescope")
    options = ("--model", "formula.shapescope", "--format", "csv", "--strictness", 0)
    _, stdout, _ = run_cli("classify", "two.png", *options)
    assert [row["label"] for row in csv.DictReader(stdout.splitlines())] == [f"'{label}"] * 2


@pytest.mark.parametrize(("file_name", "prefix"), [("cat.png", "source,"), ("猫.png", "\ufeffsource,")])
def test_csv_has_byte_order_mark_only_for_non_ascii_names(run_cli, file_name, prefix):
    shutil.copy("blank.png", file_name)
    _, stdout, _ = run_cli("classify", file_name, "--format", "csv")
    assert stdout.startswith(prefix)


def test_table_keeps_long_path_in_pipe(run_cli, long_file_name):
    _, stdout, _ = run_cli("classify", long_file_name)
    assert long_file_name in stdout


def test_table_elides_start_of_long_path_on_terminal(run_cli, long_file_name, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    _, stdout, _ = run_cli("classify", long_file_name, "two.png")
    _, *rows = stdout.splitlines()
    confidence_offsets = {cell_len(row.partition("%")[0]) for row in rows}
    assert max(map(cell_len, rows)) <= 80
    assert "形-end.png" in rows[0]
    assert len(confidence_offsets) == 1


def test_camera_streams_jsonl_until_it_stops(run_cli, install_camera, monkeypatch):
    monkeypatch.setattr("shapescope.core.sources.camera.BUFFERED_FRAME_COUNT", 0)
    install_camera(lambda _: DisconnectingCapture(render_photograph(make_scene_mask("heart"))))
    status, stdout, stderr = run_cli("classify", "--camera", 3)
    records = parse_json_lines(stdout)
    assert [record["frame"] for record in records] == list(range(CAMERA_FRAME_COUNT))
    assert {record["shapes"][0]["steady_label"] for record in records} == {"heart"}
    assert status == 1
    assert "stopped sending" in stderr


def test_unknown_camera_index_is_reported(run_cli, install_camera):
    install_camera(None)
    _, _, stderr = run_cli("classify", "--camera", 0)
    assert "no camera 0" in stderr
