"""Access to the stored data, and assertions that allow additions."""

import json
import zipfile
from pathlib import Path

import numpy as np
from PIL import Image

DATA_DIRECTORY = Path(__file__).parent / "data"
EXPECTED = json.loads((DATA_DIRECTORY / "expected.json").read_text(encoding="utf-8"))
CLASSES = ["arrow", "moon", "star"]
METHODS = ("fast", "best", "side", "side-svm", "bscp")
SEGMENTATION_MODES = ("auto", "background", "colour", "skin", "threshold")

with np.load(DATA_DIRECTORY / "masks.npz") as _archive:
    MASKS = dict(_archive)


def get_model_path(name):
    return DATA_DIRECTORY / f"{name}.shapescope"


def compute_box(mask):
    """Return the x, y, width and height of the foreground."""
    rows, columns = np.nonzero(mask)
    return int(columns.min()), int(rows.min()), int(np.ptp(columns)) + 1, int(np.ptp(rows)) + 1


def write_mask(mask, path):
    """Encode as PNG, whatever the suffix, so that the file has exactly two grey levels."""
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(mask.astype(np.uint8) * 255).save(path, "PNG")
    return path


def write_dataset(directory, sample_count):
    for name in CLASSES:
        for index in range(sample_count):
            write_mask(MASKS[f"{name}/{index}"], directory / name / f"{index}.png")
    return directory


def read_entries(model_path):
    with zipfile.ZipFile(model_path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def write_entries(entries, model_path):
    with zipfile.ZipFile(model_path, "w") as archive:
        for name, content in entries.items():
            archive.writestr(name, content)
    return model_path


def read_manifest(model_path):
    return json.loads(read_entries(model_path)["manifest.json"])


def assert_contains(actual, expected):
    """Assert equality, except that a dictionary in `actual` may have additional keys at any depth."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert key in actual
            assert_contains(actual[key], value)
    elif isinstance(expected, list):
        assert len(actual) == len(expected)
        for actual_item, expected_item in zip(actual, expected, strict=True):
            assert_contains(actual_item, expected_item)
    else:
        assert actual == expected
