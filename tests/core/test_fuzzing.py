"""Arbitrary masks and corrupt model files give a finite result or a ShapescopeError."""

import json
import zipfile
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from PIL import Image
from support.synthetic_images import make_figure_mask, make_figure_shape, make_samples

from shapescope.app.state.overlay_geometry import build_frame_geometry
from shapescope.core import Model, ShapescopeError
from shapescope.core.pipeline import Pipeline
from shapescope.core.sources.base import Frame

SMALL_MASKS = arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=14))
INVALID_JSON_VALUES = st.sampled_from([None, -1, 10**30, 1.5, "", "x", [], [None], {}, {"fast": 1}, True])
ZIP_DIRECTORY_BYTES = 2500  # at the end of the file


@pytest.fixture(scope="module")
def model_path(tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "a.shapescope"
    Model.train(make_samples(["star", "fish"], 1)).save(path)
    return path


def assert_model_works_or_is_rejected(path):
    with suppress(ShapescopeError):
        model = Model.load(path)
        for method in ("fast", "best"):
            prediction = model.classify(make_figure_shape("star"), method)
            assert len(prediction.scores) == len(model.classes)


def list_skeleton_presence(model, mask):
    frame_result = Pipeline(model).process_frame(Frame(mask, 0, ""))
    return [len(geometry.skeleton) > 0 for geometry in build_frame_geometry(frame_result)]


@settings(max_examples=120)
@given(SMALL_MASKS, st.sampled_from([1, 2, 9]), st.booleans())
def test_arbitrary_mask_gives_finite_results(sketches, mask, scale, is_grey):
    mask = mask.repeat(scale, axis=0).repeat(scale, axis=1)
    for shape in sketches.find_shapes(mask * np.uint8(255) if is_grey else mask)[:3]:
        scores = [sketches.classify(shape, method).scores for method in ("fast", "best")]
        for values in (shape.skeleton.points, shape.critical_points, shape.centroid, shape.angle, *scores):
            assert np.isfinite(values).all()


@pytest.mark.parametrize(("kind", "expected_count"), [("noise", 64), ("checkerboard", 1), ("dots", 576)])
def test_classify_limits_object_count_only_on_noise(run_cli, tmp_path, kind, expected_count):
    rows, columns = np.ogrid[:720, :1280]
    masks = {
        "noise": np.random.default_rng(0).random((720, 1280)) < 0.35,
        "checkerboard": (rows + columns) % 2 == 0,
        "dots": (rows % 40 > 15) & (columns % 40 > 15) & (rows < 700),
    }
    Image.fromarray(masks[kind]).save(tmp_path / "a.png")
    status, stdout, stderr = run_cli("classify", tmp_path / "a.png", "--format", "jsonl")
    assert status == 0
    assert len(json.loads(stdout)["shapes"]) == expected_count
    assert ("Only the largest objects" in stderr) == (kind == "noise")


def test_overlay_omits_skeletons_of_noise(sketches):
    noise = np.random.default_rng(0).random((360, 640)) < 0.38
    assert list_skeleton_presence(sketches, noise) == [False] * 64


def test_overlay_keeps_skeletons_of_many_objects(sketches):
    assert list_skeleton_presence(sketches, np.tile(make_figure_mask("star", 14), (8, 9))) == [True] * 64


def test_overlay_limits_count_of_single_pixel_objects(sketches):
    assert len(list_skeleton_presence(sketches, np.arange(200)[:, None] % 2 == 0)) == 64


def test_find_shapes_fills_dense_pen_outlines(sketches):
    ring = np.abs(np.hypot(*np.indices((24, 24)) - 12) - 10) < 0.5
    assert not sketches.find_shapes(np.tile(ring, (20, 26)))[0].holes


@settings(max_examples=80)
@given(st.data())
def test_load_handles_corrupt_bytes(model_path, data):
    content = bytearray(model_path.read_bytes())
    start = data.draw(st.integers(-ZIP_DIRECTORY_BYTES, -1) | st.integers(0, len(content) - 1))
    length = data.draw(st.sampled_from([1, 4, 10**9]))
    content[start : start + length] = data.draw(st.binary(min_size=1, max_size=4))
    corrupt_path = model_path.with_name("corrupt-bytes.shapescope")
    corrupt_path.write_bytes(content)
    assert_model_works_or_is_rejected(corrupt_path)


@settings(max_examples=60)
@given(st.data())
def test_load_handles_corrupt_manifest(model_path, data):
    with zipfile.ZipFile(model_path) as archive:
        entries = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(entries["manifest.json"])
    container = manifest
    while True:
        keys = list(container) if isinstance(container, dict) else range(len(container))
        key = data.draw(st.sampled_from(keys))
        if not isinstance(container[key], dict | list) or data.draw(st.integers(0, 2)) == 0:
            break
        container = container[key]
    if data.draw(st.booleans()):
        container[key] = data.draw(INVALID_JSON_VALUES)
    else:
        del container[key]
    entries["manifest.json"] = json.dumps(manifest)
    corrupt_path = model_path.with_name("corrupt-manifest.shapescope")
    with zipfile.ZipFile(corrupt_path, "w") as archive:
        for name, content in entries.items():
            archive.writestr(name, content)
    assert_model_works_or_is_rejected(corrupt_path)
