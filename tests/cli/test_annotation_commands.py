import json

import numpy as np
import pytest
from pycocotools import mask as coco_mask
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from support.annotation_files import make_coco, write_image, write_json, write_text
from support.synthetic_images import make_figure_mask, make_nut_mask

from shapescope.app.cli import sample_inspection
from shapescope.core import Model, read_dataset


def encode_mask(mask):
    encoding = coco_mask.encode(np.asfortranarray(mask, np.uint8))
    return encoding | {"counts": encoding["counts"].decode()}


@pytest.fixture
def coco_path(tmp_path):
    return write_json(tmp_path / "a.json", make_coco(4))


@pytest.fixture
def model_path(coco_path, tmp_path):
    Model.train(read_dataset(coco_path).samples[:6], methods=["fast"]).save(tmp_path / "m.shapescope")
    return tmp_path / "m.shapescope"


def test_evaluate_compares_methods_on_the_same_splits(run_cli, coco_path, tmp_path):
    command = ("evaluate", coco_path, "--repeats", 1, "--method", "side", "--method", "fast")
    command += ("--set", "turns=1", "--set", "mirrors=off")
    outputs = ("--predictions", tmp_path / "p.csv", "--confusion", tmp_path / "c.svg")
    _, stdout, _ = run_cli(*command, *outputs, "--save-model", tmp_path / "m.shapescope")
    header, *rows = stdout.splitlines()[:3]
    assert "Accuracy" in header and "ms per shape" in header
    assert [row.split()[:2] for row in rows] == [["side", "100.00%"], ["fast", "100.00%"]]
    assert (tmp_path / "p-side.csv").read_bytes() == (tmp_path / "p-fast.csv").read_bytes()
    assert "side" in (tmp_path / "c-side.svg").read_text(encoding="utf-8")
    assert set(Model.load(tmp_path / "m.shapescope").classifiers) == {"side", "fast"}

    _, compared = json.loads(run_cli(*command, "--json").stdout)["methods"]
    assert compared.pop("ms_per_shape") > 0 and compared.pop("seconds") > 0
    assert compared == json.loads(run_cli(*command[:4], *command[6:], "--json").stdout)


def test_evaluate_tests_given_split_of_annotations_and_inspects_one(run_cli, tmp_path, monkeypatch):
    view_states = []
    monkeypatch.setattr(sample_inspection, "open_window", lambda *arguments: view_states.append(arguments[2]))
    write_json(tmp_path / "train.json", make_coco(3))
    test_path = write_json(tmp_path / "test.json", make_coco(2, first_index=2))
    _, stdout, stderr = run_cli("evaluate", tmp_path, "--json", "--inspect", f"{test_path}#32")
    assert json.loads(stdout)["confusion"] == [[1, 0], [0, 1]]
    assert "2 annotations of test with a duplicate in train" in stderr
    assert view_states[0].title == "test.json#32: in split 1, fast named it rightly bar"


def test_evaluate_model_reports_training_samples_unknowns_and_other_classes(run_cli, model_path, tmp_path):
    content = make_coco(4)
    content["categories"].append({"id": 3, "name": "star"})
    star = make_figure_mask("star", 30)
    content["images"].append({"id": 9, "file_name": "9.jpg"})
    for category_id in (1, 3):
        fields = {"id": 90 + category_id, "image_id": 9, "category_id": category_id}
        content["annotations"].append(fields | {"segmentation": encode_mask(star)})
    path = write_json(tmp_path / "b.json", content)
    status, stdout, stderr = run_cli("evaluate", path, "--model", model_path, "--json")
    report = json.loads(stdout)
    assert status == 0
    assert (report["samples"], report["unknown"], report["training_samples"]) == (9, 1, 6)
    assert (report["accuracy"], report["unseen_accuracy"]) == pytest.approx((8 / 9, 2 / 3))
    assert (report["other_classes"], report["other_samples_rejected"]) == (["star"], 1)
    assert report["worst_misses"] == [[f"{path}#91", "unknown", 1]]
    assert "trained on 6 of these 9" in stderr


def test_evaluate_model_uses_its_segmentation(run_cli, model_path, tmp_path):
    model = Model.load(model_path)
    settings = model.settings.with_assignments(["region=[0.5, 0, 1, 1]"])
    Model.train(model.samples, settings, ["fast"]).save(model_path)
    mask = np.zeros((80, 120), bool)
    mask[10:70, 5:50] = mask[20:30, 70:110] = True
    write_image(tmp_path / "data" / "bar" / "0.png", mask)
    _, stdout, _ = run_cli("evaluate", tmp_path / "data", "--model", model_path)
    assert "Among the model's training samples: 1 of 1." in stdout
    assert stdout.splitlines()[-1].startswith("100.00% correct: fast, model")


@pytest.mark.parametrize("options", ["--repeats 10", "--protocol half", "--upright", "--set sides=3"])
def test_evaluate_model_refuses_training_options(run_cli, coco_path, options):
    status, _, stderr = run_cli("evaluate", coco_path, "--model", "sketches", *options.split())
    assert status == 2
    assert f"leave out {options.split()[0]}" in stderr


def test_evaluate_model_refuses_dataset_without_its_classes(run_cli, model_path, dataset_directory):
    status, _, stderr = run_cli("evaluate", dataset_directory, "--model", model_path)
    assert status == 1
    assert "none of the data set's classes" in stderr


def test_classify_coco_loads_with_holes_and_reads_back(run_cli, model_path, tmp_path):
    mask = np.pad(make_nut_mask(30, 0), ((3, 3), (20, 3)))
    image_path = write_image(tmp_path / "nut.png", mask)
    command = ("classify", image_path, "--model", model_path, "--format", "coco")
    path = write_text(tmp_path / "out.json", run_cli(*command, "--strictness", 0).stdout)
    unknown_path = write_text(tmp_path / "unknown.json", run_cli(*command).stdout)
    (annotation,) = COCO(path).anns.values()
    assert annotation["segmentation"] == encode_mask(mask)
    assert annotation["bbox"] == coco_mask.toBbox(encode_mask(mask)).tolist()
    assert annotation["area"] == mask.sum()
    assert 0 <= annotation["score"] <= 1
    assert len(read_dataset(path).samples[0].decode_shape().holes) == 1
    assert COCO(unknown_path).cats[3]["name"] == "unknown"


def test_classify_coco_ids_gives_results_for_cocoeval(run_cli, model_path, tmp_path):
    mask = np.zeros((80, 120), bool)
    mask[20:30, 70:110] = True
    annotation = {"id": 1, "image_id": 77, "category_id": 5, "area": 400, "iscrowd": 0}
    content = {
        "images": [{"id": 77, "file_name": "x\\a.png", "width": 120, "height": 80}],
        "categories": [{"id": 5, "name": "bar"}],
        "annotations": [annotation | {"segmentation": encode_mask(mask)}],
    }
    truth_path = write_json(tmp_path / "truth.json", content)
    paths = [write_image(tmp_path / name, mask) for name in ("b.png", "a.png")]
    options = ("--model", model_path, "--format", "coco", "--coco-ids", truth_path)
    status, stdout, stderr = run_cli("classify", *paths, *options)
    assert status == 1
    assert "b.png matches 0 images" in stderr
    truth = COCO(truth_path)
    evaluation = COCOeval(truth, truth.loadRes(json.loads(stdout)), "segm")
    evaluation.evaluate()
    evaluation.accumulate()
    evaluation.summarize()
    assert evaluation.stats[0] == pytest.approx(1)
