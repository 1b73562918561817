"""No command destroys a file that cannot be made again, and every command can be repeated."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, PngImagePlugin
from support.synthetic_images import make_figure_mask

from shapescope.core import Model, read_image

EXIT_USAGE = 2
COMMANDS_BY_OUTPUT = {
    "out/star.png": ("classify", "star.png", "--masks", "out"),
    "labels/star.png": ("classify", "star.png", "--instances", "labels"),
    "overlays/star.png": ("classify", "star.png", "--overlay", "overlays"),
    "figure.svg": ("inspect", "star.png", "-o", "figure.svg"),
    "figure.png": ("inspect", "star.png", "-o", "figure.png"),
    "geometry.json": ("inspect", "star.png", "-o", "geometry.json"),
    "plot.png": ("evaluate", "data", "--repeats", 1, "--confusion", "plot.png"),
    "plot.svg": ("evaluate", "data", "--repeats", 1, "--confusion", "plot.svg"),
    "table.csv": ("evaluate", "data", "--repeats", 1, "--predictions", "table.csv"),
    "split.shapescope": ("evaluate", "data", "--repeats", 1, "--save-model", "split.shapescope"),
    "model.shapescope": ("train", "data", "-o", "model.shapescope"),
}


def save_figure_mask(name, path, radius=40):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(make_figure_mask(name, radius) * np.uint8(255)).save(path)


def read_files(directory="."):
    return {path: path.read_bytes() for path in Path(directory).rglob("*") if path.is_file()}


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    save_figure_mask("star", "star.png")
    for name in ("star", "moon"):
        for radius in (30, 40):
            save_figure_mask(name, f"data/{name}/{radius}.png", radius)


@pytest.mark.parametrize(("output_name", "arguments"), COMMANDS_BY_OUTPUT.items(), ids=COMMANDS_BY_OUTPUT)
def test_foreign_file_needs_overwrite_and_own_output_does_not(run_cli, output_name, arguments):
    path = Path(output_name)
    path.parent.mkdir(exist_ok=True)
    path.write_text('{"notes": 1}')
    contents = read_files()
    status, stdout, stderr = run_cli(*arguments)
    assert (status, stdout) == (EXIT_USAGE, "")
    assert path.name in stderr
    assert "--overwrite" in stderr
    assert read_files() == contents
    assert run_cli(*arguments, "--overwrite").exit_status == 0
    assert path.read_bytes() != contents[path]
    assert run_cli(*arguments).exit_status == 0
    assert read_files().keys() == contents.keys()


def test_corrected_mask_is_protected_even_if_editor_keeps_metadata(run_cli):
    run_cli(*COMMANDS_BY_OUTPUT["out/star.png"])
    with Image.open("out/star.png") as image:
        metadata = PngImagePlugin.PngInfo()
        metadata.add_text("Shapescope", image.text["Shapescope"])
        image.putpixel((0, 0), 255)
        image.save("out/star.png", pnginfo=metadata)
    assert run_cli(*COMMANDS_BY_OUTPUT["out/star.png"]).exit_status == EXIT_USAGE


def test_annotated_predictions_are_protected(run_cli):
    run_cli(*COMMANDS_BY_OUTPUT["table.csv"])
    Path("table.csv").write_text(Path("table.csv").read_text().rstrip() + ",check this\n")
    assert run_cli(*COMMANDS_BY_OUTPUT["table.csv"]).exit_status == EXIT_USAGE


@pytest.mark.parametrize("options", [(), ("--overwrite",)])
def test_linked_input_in_output_directory_is_kept(run_cli, options):
    original = Path("star.png").read_bytes()
    Path("pick").mkdir()
    Path("pick/a.png").symlink_to("../star.png")
    for _ in range(2):
        assert run_cli("classify", "pick", "--masks", "pick", *options).exit_status == 0
    assert Path("pick/a.png").read_bytes() == original
    assert sorted(path.name for path in Path("pick").iterdir()) == ["a.png", "a~2.png"]


def test_overwrite_replaces_link_and_not_its_target(run_cli):
    Path("notes.txt").write_text("notes")
    Path("out").mkdir()
    Path("out/star.png").symlink_to("../notes.txt")
    assert run_cli(*COMMANDS_BY_OUTPUT["out/star.png"]).exit_status == EXIT_USAGE
    assert run_cli(*COMMANDS_BY_OUTPUT["out/star.png"], "--overwrite").exit_status == 0
    assert Path("notes.txt").read_text() == "notes"


def test_output_directory_inside_input_directory_is_not_read_by_second_run(run_cli):
    arguments = "classify", "data/star", "--masks", "data/star/masks", "--format", "jsonl"
    first_result = run_cli(*arguments)
    contents = read_files()
    assert run_cli(*arguments) == first_result
    assert read_files() == contents


def test_video_frames_and_still_do_not_share_file(run_cli, video_path):
    shutil.copy(video_path, "clip.mp4")
    shutil.copy("star.png", "clip-000001.png")
    run_cli("classify", "clip.mp4", "clip-000001.png", "--masks", "out", "--segment", "threshold")
    assert read_image("out/clip-000001.png").shape == (240, 320)
    assert read_image("out/clip-000001~2.png").shape == read_image("star.png").shape


@pytest.mark.parametrize(
    ("option", "existing_name", "expected_status"),
    [
        ("--masks", "clip-000002.png", EXIT_USAGE),
        ("--masks", "clip.png", 0),
        ("--masks", "clip.mp4", 0),
        ("--overlay", "clip.mp4", EXIT_USAGE),
    ],
)
def test_video_output_is_refused_only_for_names_that_it_writes(
    run_cli, video_path, option, existing_name, expected_status
):
    shutil.copy(video_path, "clip.mp4")
    Path("out").mkdir()
    shutil.copy(video_path, f"out/{existing_name}")
    assert (
        run_cli("classify", "clip.mp4", option, "out", "--segment", "threshold").exit_status
        == expected_status
    )
    assert Path("out", existing_name).read_bytes() == video_path.read_bytes()


def test_model_is_replaced_only_by_one_with_all_its_samples(run_cli):
    arguments = COMMANDS_BY_OUTPUT["model.shapescope"]
    run_cli(*arguments)
    save_figure_mask("star", "data/star/50.png", 50)
    assert run_cli(*arguments).exit_status == 0
    Path("data/star/30.png").unlink()
    status, _, stderr = run_cli(*arguments)
    assert status == EXIT_USAGE
    assert "1 sample that the new model lacks" in stderr
    assert len(Model.load("model.shapescope").samples) == 5
