import csv
import json

import numpy as np
import pytest
from support.gui_actions import save_test_image


@pytest.fixture
def bar_path(tmp_path):
    return save_test_image(np.pad(np.ones((40, 120), bool), 30), tmp_path)


@pytest.mark.parametrize(
    ("options", "expected"), [((), (120, 4800, "px")), (("--scale", 0.5), (60, 1200, "mm"))]
)
def test_jsonl_has_measurements_and_keeps_other_fields_in_pixels(run_cli, bar_path, options, expected):
    (shape,) = json.loads(run_cli("classify", bar_path, "--format", "jsonl", *options).stdout)["shapes"]
    assert tuple(shape["measurements"][key] for key in ("length", "area", "unit")) == expected
    assert (shape["box"], shape["area"]) == ([30, 30, 120, 40], 4800)


def test_csv_and_table_have_length_and_width(run_cli, bar_path):
    stdout = run_cli("classify", bar_path, "--format", "csv", "--scale", 0.5).stdout
    (row,) = csv.DictReader(stdout.splitlines())
    assert [row[key] for key in ("width", "length", "measured_width", "unit")] == [
        "120",
        "60.0",
        "20.0",
        "mm",
    ]
    assert run_cli("classify", bar_path, "--scale", 0.5).stdout.endswith("60.0 × 20.0 mm\n")


@pytest.mark.parametrize("scale", ["0", "-1", "nan", "inf"])
def test_invalid_scale_is_usage_error(run_cli, bar_path, scale):
    result = run_cli("classify", bar_path, "--scale", scale)
    assert (result.exit_status, result.stdout) == (2, "")
    assert "The scale cannot be" in result.stderr
