"""The option --appearance."""

import json

import numpy as np
from PIL import Image
from support.coloured_objects import COLOURS, render_object


def test_evaluate_uses_colours_of_cutouts_and_announces_crops(run_cli, tmp_path):
    for name in ("lemon", "lime"):
        (tmp_path / "fruit" / name).mkdir(parents=True)
        for seed in range(2):
            _, image = render_object(COLOURS[name], seed)
            cutout = np.dstack((image, (image[..., 2] < 100) * np.uint8(255)))
            Image.fromarray(cutout).save(tmp_path / "fruit" / name / f"{seed}.png")
    status, output, errors = run_cli("evaluate", tmp_path / "fruit", "--appearance", "--json", "--repeats", 1)
    assert status == 0
    assert json.loads(output)["accuracy"] == 1
    assert "stores each sample's masked crop" in errors
