"""The released commands, options, exit statuses, output file names, JSON keys and CSV columns."""

import csv
import io
import json
import re

import cv2
import numpy as np
import pytest
from PIL import Image

from shapescope.core import Model

from .support import (
    CLASSES,
    MASKS,
    METHODS,
    assert_contains,
    compute_box,
    get_model_path,
    read_manifest,
    write_dataset,
    write_mask,
)

MODEL_OPTION = ("--model", get_model_path("all-methods"))
SMALL_SETTINGS_OPTIONS = ("--set", "sides=6", "--set", "rows=20")
SEGMENTATION_OPTIONS = (
    "--segment --background --colour --backdrop --tolerance --region --least-size --without-people"
)
TRAINING_OPTIONS = f"{SEGMENTATION_OPTIONS} --method --upright --sized --set"
COMMAND_OPTIONS = {
    "window": "--model",
    "classify": f"{SEGMENTATION_OPTIONS} --camera --model --method --format --strictness --masks --overlay",
    "train": f"{TRAINING_OPTIONS} -o --output",
    "evaluate": f"{TRAINING_OPTIONS} --protocol --repeats --seed --json --confusion --predictions "
    "--save-model --split --inspect",
    "inspect": "-o --output --model --method --segment --background --shape --step --layers --branches "
    "--vertices --fragment --side --for --against --compare",
    "doctor": "-h --help",
}
CLASSIFY_COLUMNS = [
    "source", "frame", "id", "label", "confidence", "steady_label",
    "x", "y", "width", "height", "centroid_x", "centroid_y", "area", "angle", "holes", "cut_off",
]  # fmt: skip
STEPS = ("layers", "skeleton", "evolution", "fragments", "sides", "neighbours", "evidence")
LAYERS = "source,mask,distance,pyramid,ghosts,outline,thickness,axis,rebuilt,discs,skeleton,critical"
STAR_MASK = MASKS["query/star"]
FRAME_COUNT = 3


@pytest.fixture(autouse=True)
def write_inputs(tmp_path):
    write_mask(STAR_MASK, tmp_path / "star.png")
    write_mask(np.zeros_like(STAR_MASK), tmp_path / "empty.png")
    write_dataset(tmp_path / "parts", sample_count=2)
    (tmp_path / "damaged.png").write_bytes(b"not an image")


@pytest.fixture
def video_name(tmp_path):
    """Write a lossless video of a mask that moves right by two pixels per frame."""
    writer = cv2.VideoWriter(str(tmp_path / "clip.avi"), cv2.VideoWriter.fourcc(*"FFV1"), 30, STAR_MASK.shape)
    for index in range(FRAME_COUNT):
        writer.write(np.dstack([np.roll(STAR_MASK, 2 * index, axis=1) * np.uint8(255)] * 3))
    writer.release()
    return "clip.avi"


def parse_json_lines(result):
    assert result.status == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


def list_file_names(directory):
    return {path.name for path in directory.iterdir()}


@pytest.mark.parametrize("command", COMMAND_OPTIONS)
def test_help_lists_released_options(run_command, command):
    result = run_command(command, "--help")
    assert result.status == 0
    assert f"shapescope {command}" in result.stdout
    assert set(re.findall(r"(?<![\w-])--?[a-z][a-z-]*", result.stdout)) >= set(
        COMMAND_OPTIONS[command].split()
    )


def test_version_prints_name_and_number(run_command):
    result = run_command("--version")
    assert result.status == 0
    assert re.match(r"Shapescope \d+\.\d+", result.stdout)


@pytest.mark.parametrize(
    "arguments",
    [
        "classify missing.png",
        "classify damaged.png",
        "classify star.png --model missing.shapescope",
        "train missing -o a.shapescope",
        "evaluate missing",
        "inspect empty.png -o a.json",
    ],
)
def test_command_exits_with_1_on_file_error(run_command, arguments):
    result = run_command(*arguments.split())
    assert (result.status, bool(result.stderr)) == (1, True)


@pytest.mark.parametrize(
    "arguments",
    [
        "classify",
        "classify star.png --no-such-option",
        "classify star.png --method no-such-method",
        "classify star.png --strictness 2",
        "train parts",
        "train parts -o a.shapescope --set no_such_setting=1",
        "evaluate parts --protocol no-such-protocol",
        "inspect star.png -o a.txt",
        "inspect star.png -o a.svg --layers no-such-layer",
    ],
)
def test_command_exits_with_2_on_usage_error(run_command, arguments):
    result = run_command(*arguments.split())
    assert (result.status, result.stdout, bool(result.stderr)) == (2, "", True)


def test_classify_continues_after_damaged_file(run_command):
    result = run_command("classify", "damaged.png", "star.png", "--format", "jsonl", *MODEL_OPTION)
    assert (result.status, json.loads(result.stdout)["source"]) == (1, "star.png")


@pytest.mark.parametrize("options", [(), ("--format", "table")])
def test_classify_prints_table(run_command, options):
    header, row = run_command("classify", "star.png", *options).stdout.splitlines()
    assert header.split()[:6] == ["source", "frame", "id", "label", "confidence", "box"]
    assert row.split()[:4] == ["star.png", "0", "1", "star"]


def test_classify_image_prints_released_json_keys(run_command):
    (record,) = parse_json_lines(run_command("classify", "star.png", "--format", "jsonl", *MODEL_OPTION))
    rows, columns = np.nonzero(STAR_MASK)
    expected_shape = {
        "id": 1,
        "label": "star",
        "confidence": pytest.approx(0.965, abs=0.005),
        "box": list(compute_box(STAR_MASK)),
        "centroid": pytest.approx([columns.mean(), rows.mean()], abs=0.1),
        "area": STAR_MASK.sum(),
        "holes": 0,
        "cut_off": False,
    }
    assert_contains(record, {"source": "star.png", "frame": 0, "shapes": [expected_shape]})
    (shape,) = record["shapes"]
    assert shape["ranking"][0] == ["star", shape["confidence"]]
    assert 0 <= shape["angle"] < 180


def test_classify_video_prints_released_json_keys(run_command, video_name):
    records = parse_json_lines(run_command("classify", video_name, "--format", "jsonl", *MODEL_OPTION))
    x, *other_coordinates = compute_box(STAR_MASK)
    assert len(records) == FRAME_COUNT
    for index, record in enumerate(records):
        shape = {"id": 1, "label": "star", "steady_label": "star", "box": [x + 2 * index, *other_coordinates]}
        assert_contains(record, {"source": video_name, "frame": index, "shapes": [shape]})
        assert set(record["shapes"][0]) >= {
            "confidence", "ranking", "centroid", "area", "angle", "holes", "cut_off",
        }  # fmt: skip


def test_classify_prints_null_label_for_unknown_shape(run_command, tmp_path):
    write_mask(MASKS["query/ring"], tmp_path / "ring.png")
    (record,) = parse_json_lines(run_command("classify", "ring.png", "--format", "jsonl", *MODEL_OPTION))
    assert_contains(record["shapes"], [{"label": None, "holes": 1}])


def test_classify_prints_released_csv_columns(run_command):
    result = run_command("classify", "star.png", "empty.png", "--format", "csv", *MODEL_OPTION)
    header, star_row, empty_row = csv.reader(io.StringIO(result.stdout))
    assert (result.status, header[:16]) == (0, CLASSIFY_COLUMNS)
    assert star_row[:4] == ["star.png", "0", "1", "star"]
    assert tuple(map(int, star_row[6:10])) == compute_box(STAR_MASK)
    assert star_row[14:16] == ["0", "False"]
    assert empty_row[:16] == ["empty.png", "0", *[""] * 14]


@pytest.mark.parametrize(
    "options",
    [
        *(f"--method {method}" for method in METHODS),
        *(f"--segment {mode}" for mode in ("auto", "threshold")),
        "--segment background --background empty.png",
        "--segment colour --colour white --tolerance 0.4",
        "--backdrop #000000",
        "--region 0 0 1 1 --least-size 50 --without-people --strictness 0",
    ],
)
def test_classify_accepts_released_option_values(run_command, options):
    result = run_command("classify", "star.png", "--format", "jsonl", *MODEL_OPTION, *options.split())
    assert_contains(parse_json_lines(result), [{"shapes": [{"label": "star"}]}])


def test_classify_accepts_skin_mode(run_command):
    result = run_command("classify", "empty.png", "--format", "jsonl", "--segment", "skin", *MODEL_OPTION)
    assert_contains(parse_json_lines(result), [{"source": "empty.png", "shapes": []}])


def test_classify_writes_released_file_names(run_command, video_name, tmp_path):
    write_mask(STAR_MASK, tmp_path / "other" / "star.png")
    inputs = ("star.png", "other", video_name)
    result = run_command("classify", *inputs, "--masks", "masks", "--overlay", "overlays", *MODEL_OPTION)
    frame_names = {"clip-000000.png", "clip-000001.png", "clip-000002.png"}
    assert result.status == 0
    assert list_file_names(tmp_path / "masks") >= {"star.png", "star~2.png", *frame_names}
    assert list_file_names(tmp_path / "overlays") >= {"star.png", "star~2.png", "clip.mp4"}


def test_classify_writes_mask_as_0_and_255(run_command, tmp_path):
    run_command("classify", "star.png", "--masks", "masks", *MODEL_OPTION)
    with Image.open(tmp_path / "masks" / "star.png") as mask:
        np.testing.assert_array_equal(np.asarray(mask), STAR_MASK * 255)


def test_train_stores_options_in_manifest(run_command, tmp_path):
    options = (
        "--method",
        "side-svm",
        "--segment",
        "threshold",
        "--upright",
        "--sized",
        "--set",
        "extra=teeth",
    )
    for path in (tmp_path / "parts").glob("*/1.png"):
        path.unlink()
    result = run_command("train", "parts", "-o", "a.shapescope", *options, *SMALL_SETTINGS_OPTIONS)
    manifest = read_manifest(tmp_path / "a.shapescope")
    settings = {"segment": "threshold", "upright": True, "sized": True, "extra": "teeth", "sides": 6}
    assert result.status == 0
    assert_contains(manifest, {"classes": CLASSES, "listed": CLASSES, "settings": settings})
    assert set(manifest["learned"]) >= {"fast", "best", "side-svm"}


@pytest.mark.parametrize(
    ("protocol", "split_count"), [("half", 2), ("leave-one-out", 6), ("leave-one-group-out", 6)]
)
def test_evaluate_prints_released_json_keys(run_command, protocol, split_count):
    options = ("--json", "--method", "side", "--protocol", protocol, "--repeats", 2, "--seed", 1)
    (report,) = parse_json_lines(run_command("evaluate", "parts", *options, *SMALL_SETTINGS_OPTIONS))
    expected = {
        "accuracy": 1,
        "std": 0,
        "classes": CLASSES,
        "per_class": dict.fromkeys(CLASSES, 1),
        "confusion": [[2, 0, 0], [0, 2, 0], [0, 0, 2]],
        "worst_confusions": [],
        "worst_misses": [],
        "no_shape": [],
        "method": "side",
        "protocol": protocol,
        "splits": split_count,
    }
    assert_contains(report, expected)


def test_evaluate_lists_misses_in_json(run_command, tmp_path):
    mislabelled_path = write_mask(STAR_MASK, tmp_path / "parts" / "moon" / "mislabelled.png")
    empty_path = write_mask(np.zeros_like(STAR_MASK), tmp_path / "parts" / "moon" / "empty.png")
    options = ("--json", "--method", "side", "--protocol", "leave-one-out", *SMALL_SETTINGS_OPTIONS)
    report = json.loads(run_command("evaluate", tmp_path / "parts", *options).stdout)
    assert ["moon", "star", 1] in report["worst_confusions"]
    assert [str(mislabelled_path), "star", 1] in report["worst_misses"]
    assert report["no_shape"] == [str(empty_path)]


def test_evaluate_writes_released_csv_columns(run_command, tmp_path):
    options = ("--repeats", 1, "--method", "side", "--predictions", "a.csv", *SMALL_SETTINGS_OPTIONS)
    run_command("evaluate", "parts", *options)
    header, row, *_ = csv.reader(io.StringIO((tmp_path / "a.csv").read_text(encoding="utf-8-sig")))
    assert header[:5] == ["split", "file", "true", "predicted", "correct"]
    assert [row[0], *row[2:5]] == ["1", "arrow", "arrow", "True"]


def test_evaluate_saves_model_of_split(run_command, tmp_path):
    options = ("--repeats", 2, "--split", 2, "--save-model", "a.shapescope", *SMALL_SETTINGS_OPTIONS)
    run_command("evaluate", "parts", *options)
    assert sorted(sample.label for sample in Model.load(tmp_path / "a.shapescope").samples) == CLASSES


@pytest.mark.parametrize(("file_name", "signature"), [("a.png", b"\x89PNG"), ("a.svg", b"<svg")])
def test_evaluate_writes_confusion_matrix(run_command, tmp_path, file_name, signature):
    options = ("--repeats", 1, "--method", "side", "--confusion", file_name, *SMALL_SETTINGS_OPTIONS)
    assert run_command("evaluate", "parts", *options).status == 0
    assert signature in (tmp_path / file_name).read_bytes()


def test_inspect_writes_released_json_keys(run_command, tmp_path):
    assert run_command("inspect", "star.png", "-o", "a.json", *MODEL_OPTION).status == 0
    geometry = json.loads((tmp_path / "a.json").read_text())
    assert set(geometry) >= {
        "box", "area", "centroid", "angle", "outline", "holes", "critical_points",
        "even_outline", "thickness", "fragments", "skeleton",
    }  # fmt: skip
    assert set(geometry["skeleton"]) >= {
        "points", "radii", "generating_points", "edges", "endpoints", "junctions", "error", "branches",
    }  # fmt: skip
    assert set(geometry["skeleton"]["branches"][0]) >= {"points", "length", "mean_radius", "kind"}
    assert len(geometry["even_outline"]) == len(geometry["thickness"]) == 512


@pytest.mark.parametrize(
    ("query", "expected_kinds"),
    [("moon", {"end to end"}), ("star", {"end to junction", "between junctions"}), ("ring", {"loop"})],
)
def test_inspect_writes_released_branch_kinds(run_command, tmp_path, query, expected_kinds):
    write_mask(MASKS[f"query/{query}"], tmp_path / "query.png")
    run_command("inspect", "query.png", "-o", "a.json", *MODEL_OPTION)
    branches = json.loads((tmp_path / "a.json").read_text())["skeleton"]["branches"]
    assert {branch["kind"] for branch in branches} == expected_kinds


@pytest.mark.parametrize(
    "options",
    [
        *(f"--step {step}" for step in STEPS),
        f"--layers {LAYERS}",
        "--step skeleton --branches 2 --shape 1 --compare star.png",
        "--step evolution --vertices 5",
        "--step fragments --fragment 1 3",
        "--step sides --side 2",
        "--step evidence --method bscp --for star --against moon",
    ],
)
def test_inspect_accepts_released_option_values(run_command, tmp_path, options):
    assert run_command("inspect", "star.png", "-o", "a.svg", *MODEL_OPTION, *options.split()).status == 0
    assert "<svg" in (tmp_path / "a.svg").read_text(encoding="utf-8")


def test_inspect_writes_png(run_command, tmp_path):
    run_command("inspect", "star.png", "--output", "a.png", *MODEL_OPTION)
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
