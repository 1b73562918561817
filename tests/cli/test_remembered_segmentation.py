import json

import numpy as np
import pytest
from PIL import Image
from support.synthetic_images import make_figure_mask

from shapescope.core import Model, Segmentation, read_dataset, read_image


@pytest.fixture(autouse=True)
def write_scenes(tmp_path, monkeypatch):
    """Write for each class an image of a red and a blue figure on the left, and a red one on the right."""
    monkeypatch.chdir(tmp_path)
    for class_name, blue_name in (("star", "fish"), ("fish", "star")):
        image = np.full((300, 400, 3), 235, np.uint8)
        for name, top, left, colour in (
            (class_name, 0, 10, (255, 0, 0)),
            (blue_name, 150, 10, (0, 0, 255)),
            ("circle", 0, 230, (255, 0, 0)),
        ):
            rows, columns = np.nonzero(make_figure_mask(name, 50))
            image[rows + top, columns + left] = colour
        (tmp_path / "data" / class_name).mkdir(parents=True)
        Image.fromarray(image).save(f"data/{class_name}/0.png")


def test_commands_use_segmentation_of_model_except_named_options(run_cli):
    def classify_labels(*options):
        arguments = ("data/star/0.png", "--model", "a.shapescope", "--format", "jsonl", *options)
        return [shape["label"] for shape in json.loads(run_cli("classify", *arguments).stdout)["shapes"]]

    run_cli("train", "data", "-o", "a.shapescope", "--colour", "red", "--region", 0, 0, 0.5, 1)
    assert classify_labels() == ["star"]
    assert classify_labels("--colour", "blue") == ["fish"]
    assert len(classify_labels("--region", 0, 0, 1, 1)) == 2
    status, _, stderr = run_cli("inspect", "data/star/0.png", "--model", "a.shapescope", "--shape", 2)
    assert status == 2
    assert "from 1 to 1" in stderr


def test_python_model_uses_segmentation_of_dataset():
    segmentation = Segmentation(colours=[(0, 0, 255)])
    model = Model.train(read_dataset("data", segmentation=segmentation).samples, methods=())
    (shape,) = model.find_shapes(read_image("data/star/0.png"))
    assert shape.centroid[1] > 150
