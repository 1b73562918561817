"""`search`, and `evaluate --protocol retrieval`."""

import csv
import io
import json
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image
from support.synthetic_images import make_figure_mask

SEARCH = ("search", "--in", "./shapes", "--method", "side")


@pytest.fixture(autouse=True)
def create_gallery(tmp_path, monkeypatch, search_cache_directory):
    monkeypatch.chdir(tmp_path)
    Path("shapes").mkdir()
    for name in ("star", "heart", "moon"):
        for index in range(2):
            Image.fromarray(make_figure_mask(name, 40 + 9 * index, index)).save(f"shapes/{name}-{index}.png")
    Image.fromarray(make_figure_mask("heart", 60, 2)).save("=é.png")


def test_search_prints_json_lines_best_first(run_cli):
    result = run_cli(*SEARCH, "./=é.png", "shapes/moon-1.png", "--top", 2, "--format", "jsonl")
    heart, moon = map(json.loads, result.stdout.splitlines())
    assert (result.exit_status, result.stderr, heart["source"]) == (0, "", "./=é.png")
    assert {match["source"] for match in heart["matches"]} == {"./shapes/heart-0.png", "./shapes/heart-1.png"}
    assert heart["matches"][0]["score"] >= heart["matches"][1]["score"]
    assert moon["matches"][0] == {"source": "./shapes/moon-1.png", "score": pytest.approx(1, abs=1e-4)}


def test_search_prints_csv_for_a_spreadsheet(run_cli):
    header, *rows = csv.reader(io.StringIO(run_cli(*SEARCH, "=é.png", "--format", "csv").stdout))
    assert header == ["\ufeffsource", "rank", "match", "score"]
    assert [row[:2] for row in rows] == [["'=é.png", str(rank)] for rank in range(1, 7)]


def test_search_continues_after_a_missing_query(run_cli):
    result = run_cli(*SEARCH, "missing.png", "=é.png", "--top", 1, "--no-rerank")
    assert result.exit_status == 1
    assert "missing.png does not exist" in result.stderr
    assert "heart-" in result.stdout.splitlines()[-1]


def test_search_fills_a_pen_sketch(run_cli):
    mask = make_figure_mask("star", 120).astype(np.uint8)
    strokes = cv2.morphologyEx(mask, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) > 0
    strokes[128:132, :130] = False  # a gap, so that the outline is open
    Image.fromarray(strokes).save("sketch.png")
    (best, *_) = json.loads(run_cli(*SEARCH, "sketch.png", "--format", "jsonl").stdout)["matches"]
    assert "star-" in best["source"]
    assert best["score"] > 0.9


def test_search_names_the_annotations_of_a_coco_file(run_cli):
    polygons = {7: [10, 10, 90, 10, 50, 90], 8: [10, 10, 90, 10, 90, 90, 10, 90], 9: [1, 1]}
    annotations = [
        {"id": annotation_id, "image_id": 1, "category_id": 1, "segmentation": [polygon]}
        for annotation_id, polygon in polygons.items()
    ]
    images = [{"id": 1, "file_name": "a.jpg", "width": 100, "height": 100}]
    categories = [{"id": 1, "name": "part"}]
    Path("a.json").write_text(
        json.dumps({"images": images, "categories": categories, "annotations": annotations})
    )
    Image.fromarray(np.pad(np.ones((60, 60), bool), 9)).save("square.png")
    for _ in range(2):  # the second time from the cache
        result = run_cli("search", "square.png", "--in", "a.json", "--method", "side", "--format", "jsonl")
        assert [match["source"] for match in json.loads(result.stdout)["matches"]] == ["a.json#8", "a.json#7"]
        assert "a.json#9" in result.stderr


def test_evaluate_retrieval_prints_its_metrics(run_cli):
    report = json.loads(run_cli("evaluate", "shapes", "--protocol", "retrieval", "--json").stdout)
    expected = {"bullseye": 1, "mean_average_precision": 1, "queries": 6, "method": "best", "rerank": True}
    assert {key: report[key] for key in expected} == expected


@pytest.mark.parametrize(
    "options",
    [
        ["--no-rerank"],
        ["--protocol", "retrieval", "--confusion", "a.png"],
        ["--protocol", "retrieval", "--upright"],
    ],
)
def test_evaluate_rejects_an_option_that_the_protocol_would_ignore(run_cli, options):
    assert run_cli("evaluate", "shapes", *options).exit_status == 2
