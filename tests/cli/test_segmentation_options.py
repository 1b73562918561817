import json

import pytest
import typer
from PIL import Image
from support.synthetic_images import make_scene_mask, paint_mask, render_cluttered_background
from typer.testing import CliRunner

from shapescope.app.cli.segmentation_options import SegmentationOptions, add_segmentation_options
from shapescope.core.segmentation.options import Mode


@pytest.fixture(scope="module")
def scene_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("scene")
    scene = paint_mask(render_cluttered_background(), make_scene_mask("heart", "star"), (235, 215, 30))
    Image.fromarray(render_cluttered_background()).save(directory / "empty.png")
    Image.fromarray(scene).save(directory / "room.png")
    return directory


@pytest.fixture(autouse=True)
def enter_scene_directory(scene_directory, monkeypatch):
    monkeypatch.chdir(scene_directory)


def test_add_segmentation_options_passes_options_as_one_object():
    received_options = []
    application = typer.Typer()

    @application.command()
    @add_segmentation_options
    def record_options(*, segmentation_options: SegmentationOptions):
        received_options.append(segmentation_options)

    CliRunner().invoke(application, "--segment colour --backdrop red --tolerance 0.2 --without-people")
    expected = SegmentationOptions(
        mode=Mode.COLOUR, backdrop_colours=["red"], tolerance=0.2, should_remove_people=True
    )
    assert received_options == [expected]


@pytest.mark.parametrize(
    ("options", "expected_labels"),
    [
        ("--background empty.png", ["heart", "star"]),
        ("--colour #ebd71e", ["heart", "star"]),
        ("--background empty.png --region 0.35 0 1 1", ["star"]),
        ("--background empty.png --least-size 9000", ["heart"]),
    ],
)
def test_options_reach_pipeline(run_cli, options, expected_labels):
    _, stdout, _ = run_cli("classify", "room.png", "--format", "jsonl", *options.split())
    assert [shape["label"] for shape in json.loads(stdout)["shapes"]] == expected_labels


@pytest.mark.parametrize(
    ("options", "expected_status", "cause"),
    [
        ("--segment background", 1, "room.png: The background mode needs"),
        ("--background missing.png", 1, "missing.png does not exist"),
        ("--colour reddish", 2, "no colour"),
        ("--colour red --segment skin", 2, "takes no colour"),
        ("--colour red --backdrop blue", 2, "exclude each other"),
        ("--region 0 0 640 480", 2, "fractions of the image"),
    ],
)
def test_invalid_options_are_reported_with_cause(run_cli, options, expected_status, cause):
    status, _, stderr = run_cli("classify", "room.png", *options.split())
    assert status == expected_status
    assert cause in stderr
