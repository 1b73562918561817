"""The setting `sized` in millimetres, in fractions of the frame and in pixels."""

import json
import pickle
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from support.mat_scenes import compute_view, make_part, make_polygon, project_points, render_scene
from support.synthetic_images import make_nut_mask

from shapescope.app.state.drawing_analysis import analyse_with_fast
from shapescope.core import Inspection, Model, Sample, Settings, ShapescopeError, read_dataset
from shapescope.core.data.drawing import Drawing
from shapescope.core.data.duplicates import find_originals
from shapescope.core.data.export import export_samples
from shapescope.core.data.size_basis import SizeBasis
from shapescope.core.data.training_set import TrainingSet
from shapescope.core.detection.detector import ShapeDetector
from shapescope.core.estimators import ShapeClassifier
from shapescope.core.evaluation.cross_validation import CrossValidator
from shapescope.core.geometry.scale import ManualScale
from shapescope.core.model.provisional import ProvisionalModelBuilder

SIZED = Settings(sized=True)
RADII = {"M3": 20, "M6": 40}  # pixels in `FRAME_SIZE`
FRAME_SIZE = (320, 240)
MM_PER_PIXEL = 0.15


def make_frame(radius, frame_size=FRAME_SIZE, angle=0.2):
    """Return the mask of a nut. With a `frame_size` of None, it is cropped."""
    mask = make_nut_mask(radius, angle)
    if frame_size is None:
        return mask
    return np.pad(mask, ((9, frame_size[1] - len(mask) - 9), (9, frame_size[0] - len(mask) - 9)))


def detect_nut(radius, frame_size=FRAME_SIZE, mm_per_pixel=None, angle=0.2):
    scale = mm_per_pixel and ManualScale(mm_per_pixel)
    return ShapeDetector().detect(make_frame(radius, frame_size, angle), SIZED, scale=scale).shapes[0]


def make_samples(frame_size=FRAME_SIZE, mm_per_pixel=None, zoom=1):
    return [
        Sample.of(detect_nut(zoom * radius, frame_size, mm_per_pixel, index / 3), label, f"{label} {index}")
        for label, radius in RADII.items()
        for index in range(2)
    ]


def read_manifest(path):
    with zipfile.ZipFile(path) as archive:
        return json.loads(archive.read("manifest.json"))


def write_dataset(directory, frame_size):
    for label, radius in RADII.items():
        (directory / label).mkdir(parents=True)
        for index in range(2):
            Image.fromarray(make_frame(radius, frame_size, index / 3)).save(
                directory / label / f"{index}.png"
            )


@pytest.fixture(scope="module")
def frame_model():
    return Model.train(make_samples(), SIZED)


@pytest.fixture(scope="module")
def mm_model():
    return Model.train(make_samples(mm_per_pixel=MM_PER_PIXEL), SIZED, ["fast"])


@pytest.mark.parametrize("method", ["fast", "best"])
@pytest.mark.parametrize(
    ("frame_size", "radius", "expected"),
    [((640, 480), 40, "M3"), ((854, 480), 40, "M3"), ((480, 640), 80, "M6"), ((160, 120), 20, "M6")],
)
def test_frame_model_follows_resolution(frame_model, method, frame_size, radius, expected):
    prediction = frame_model.classify(detect_nut(radius, frame_size), method)
    assert (frame_model.size_unit, prediction.label, prediction.notice) == ("frame", expected, "")


def test_frame_model_ignores_scale_of_query(frame_model):
    assert frame_model.classify(detect_nut(20, mm_per_pixel=7)).label == "M3"


def test_frame_model_assumes_its_resolution_for_crop(frame_model):
    prediction = frame_model.classify(detect_nut(20, None))
    assert prediction.label == "M3"
    assert "cropped" in prediction.notice


def test_mm_model_follows_camera_distance(mm_model):
    prediction = mm_model.classify(detect_nut(40, mm_per_pixel=MM_PER_PIXEL / 2))
    assert (mm_model.size_unit, prediction.label, prediction.notice) == ("mm", "M3", "")


def test_mm_model_assumes_its_distance_without_scale(mm_model):
    shape = detect_nut(40, (640, 480))
    prediction = mm_model.classify(shape)
    assert prediction.label == Inspection(mm_model, shape).neighbours[0].label == "M3"
    assert "no scale" in prediction.notice


def test_model_of_several_distances_rejects_shape_without_scale():
    samples = [*make_samples(mm_per_pixel=0.15)[::2], *make_samples(mm_per_pixel=0.1, zoom=1.5)[1::2]]
    model = Model.train(samples, SIZED, ["fast"])
    prediction = model.classify(detect_nut(20))
    assert prediction.label is None
    assert "give a scale" in prediction.notice
    assert model.classify(detect_nut(20, mm_per_pixel=0.3)).label == "M6"


def test_crop_is_not_comparable_with_frames_of_several_resolutions():
    size_basis = SizeBasis([*make_samples(), *make_samples((640, 480))], SIZED)
    assert size_basis.unit == "frame"
    assert not size_basis.prepare_shape(detect_nut(20, None)).is_comparable


@pytest.mark.parametrize(
    ("changes", "expected_unit", "expected_text"),
    [
        ({}, "mm", "millimetres"),
        ({"mm_per_pixel": None}, "frame", "without a scale prevent millimetres: 1 of 4"),
        ({"mm_per_pixel": None, "frame_size": Drawing.size}, "frame", "fraction of the frame"),
        ({"mm_per_pixel": None, "frame_size": (61, 57)}, "px", "look cropped"),
        ({"mm_per_pixel": None, "frame_size": None}, "px", "older model: 1 of 4"),
    ],
)
def test_unit_is_first_that_every_sample_has(mm_model, changes, expected_unit, expected_text):
    size_basis = SizeBasis([replace(mm_model.samples[0], **changes), *mm_model.samples[1:]], SIZED)
    assert size_basis.unit == expected_unit
    assert expected_text in size_basis.describe_unit()


def test_train_refuses_unit_that_sample_lacks(frame_model):
    with pytest.raises(ShapescopeError, match="needs a scale for every sample"):
        Model.train(frame_model.samples, Settings(sized=True, size_unit="mm"))


def test_extended_warns_of_lost_unit(mm_model, monkeypatch):
    monkeypatch.setattr(Model, "fit_methods", lambda *_: None)
    with pytest.warns(UserWarning, match="prevent millimetres"):
        assert mm_model.extended([Sample.of(detect_nut(30), "M4", "a")]).size_unit == "frame"


def test_estimator_compares_crops_in_pixels():
    masks = [make_frame(radius, None, index / 3) for radius in RADII.values() for index in range(2)]
    estimator = ShapeClassifier(sized=True).fit(masks, ["M3", "M3", "M6", "M6"])
    assert estimator.model_.size_unit == "px"
    assert estimator.predict([make_frame(40, (640, 480)), make_frame(20, None)]).tolist() == ["M6", "M3"]


def test_model_with_samples_of_release_stays_in_pixels(frame_model, tmp_path, monkeypatch):
    monkeypatch.setattr("shapescope.core.model.model.DEFAULT_METHODS", ["fast"])
    old_samples = [replace(sample, frame_size=None) for sample in frame_model.samples]
    model = Model.train(old_samples, SIZED, []).extended([Sample.of(detect_nut(60, None, 0.1), "M8", "a")])
    model.save(tmp_path / "a.shapescope")
    assert read_manifest(tmp_path / "a.shapescope")["format"] == 1
    assert model.classify(detect_nut(40, (640, 480), 0.01)).label == "M6"


def test_file_and_pickle_keep_unit(mm_model, tmp_path):
    mm_model.save(tmp_path / "a.shapescope")
    assert read_manifest(tmp_path / "a.shapescope")["format"] == 2
    for model in (Model.load(tmp_path / "a.shapescope"), pickle.loads(pickle.dumps(mm_model))):
        assert (model.samples, list(model.classifiers)) == (mm_model.samples, ["fast"])
        assert model.classify(detect_nut(40, mm_per_pixel=MM_PER_PIXEL / 2)).label == "M3"


def test_unsized_file_has_format_1_and_keeps_scales(mm_model, tmp_path):
    Model.train(mm_model.samples, methods=()).save(tmp_path / "a.shapescope")
    assert read_manifest(tmp_path / "a.shapescope")["format"] == 1
    assert Model.load(tmp_path / "a.shapescope").training_set.with_settings(SIZED).size_basis.unit == "mm"


@pytest.mark.parametrize("fields", [{"frame_size": [0, 5]}, {"frame_size": 7}, {"mm_per_pixel": -1}])
def test_load_refuses_invalid_size_fields(mm_model, tmp_path, fields):
    path = tmp_path / "a.shapescope"
    Model.train(mm_model.samples[:1], SIZED, ()).save(path)
    manifest = read_manifest(path)
    manifest["samples"][0] |= fields
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("manifest.json", json.dumps(manifest))
        archive.writestr("samples/000000.png", mm_model.samples[0].png)
    with pytest.raises(ShapescopeError, match="damaged"):
        Model.load(path)


def test_export_keeps_frames_and_scales(mm_model, tmp_path):
    samples = read_dataset(export_samples(mm_model.training_set, tmp_path, "nuts"), scale=9).samples
    assert [sample.frame_size for sample in samples] == [FRAME_SIZE] * 4
    assert [sample.mm_per_pixel for sample in samples] == pytest.approx([MM_PER_PIXEL] * 4)


def test_equal_masks_of_different_scales_are_distinct(mm_model):
    small = mm_model.samples[0]
    large = replace(small, group="other", mm_per_pixel=2 * MM_PER_PIXEL)
    assert find_originals([small, large, small], size_unit="mm") == [0, 1, 0]
    assert find_originals([small, large]) == [0, 0]
    assert TrainingSet(settings=SIZED).with_samples([small, large, small]).samples == (small, large)
    model = Model.train([small, replace(large, label="M6")], SIZED, ())
    model.fit_methods("fast", feature_cache={})
    assert [model.classify(sample.decode_shape()).label for sample in model.samples] == ["M3", "M6"]


@pytest.mark.parametrize(("mm_per_pixel", "expected_unit"), [(MM_PER_PIXEL / 2, "mm"), (None, "frame")])
def test_provisional_model_has_current_unit(mm_model, mm_per_pixel, expected_unit):
    added = Sample.of(detect_nut(60, (640, 480), mm_per_pixel), "M4", "a")
    model = ProvisionalModelBuilder().build_model(
        mm_model.training_set.with_samples([added]), dict.fromkeys(mm_model.classifiers, mm_model)
    )
    assert {classifier.settings.size_unit for classifier in model.classifiers.values()} == {expected_unit}
    shapes = [detect_nut(radius, mm_per_pixel=MM_PER_PIXEL) for radius in (20, 30, 40)]
    assert [model.classify(shape, strictness=0).label for shape in shapes] == ["M3", "M4", "M6"]


def test_split_model_keeps_unit_of_whole_data_set(mm_model):
    samples = [replace(mm_model.samples[0], mm_per_pixel=None), *mm_model.samples[1:]]
    assert CrossValidator(samples, "fast", SIZED).fit_split_model(np.array([0])).size_unit == "frame"


@pytest.mark.parametrize("is_pen_down", [True, False])
def test_canvas_of_draw_is_frame(frame_model, is_pen_down):
    drawing = Drawing.from_mask(make_frame(85, Drawing.size), None)
    prediction = analyse_with_fast(drawing, frame_model, 0.5, is_pen_down=is_pen_down).fast_prediction
    assert (prediction.label, prediction.notice) == ("M3", "")


def test_photographs_and_annotations_take_scale_of_mat(qapp, tmp_path):
    view = compute_view((720, 540), 2, tilt=20)
    part = make_part([make_polygon(30)], (96, 130))
    (tmp_path / "parts" / "disc").mkdir(parents=True)
    image = Image.fromarray(render_scene([part], view, (720, 540)))
    image.save(tmp_path / "parts" / "disc" / "a.png")
    polygon = project_points(part.rings[0], view).tolist()
    annotation = {"shapes": [{"label": "disc", "points": polygon}], "imagePath": "parts/disc/a.png"}
    (tmp_path / "a.json").write_text(json.dumps(annotation | {"imageWidth": 720, "imageHeight": 540}))
    for path in (tmp_path / "parts", tmp_path / "a.json"):
        (sample,) = read_dataset(path, Settings(segment="threshold"), scale=9).samples
        assert sample.frame_size == (720, 540)
        assert sample.decode_shape().measure().equivalent_diameter == pytest.approx(60, rel=0.02)


def test_commands_take_scale_and_name_unit(run_cli, tmp_path, monkeypatch):
    monkeypatch.setattr("shapescope.app.cli.train.DEFAULT_METHODS", ["fast"])
    write_dataset(tmp_path / "nuts", FRAME_SIZE)
    model_path = tmp_path / "a.shapescope"
    _, _, stderr = run_cli("train", tmp_path / "nuts", "-o", model_path, "--sized", "--scale", "0.15")
    assert "Size is in millimetres" in stderr
    _, _, stderr = run_cli("classify", *(tmp_path / "nuts" / "M3").iterdir(), "--model", model_path)
    assert stderr.count("there is no scale") == 1
    _, stdout, _ = run_cli("evaluate", tmp_path / "nuts", "--model", model_path, "--scale", "0.3", "--json")
    assert json.loads(stdout)["accuracy"] == 0


@pytest.mark.parametrize("options", [("--scale", "0"), ("--set", "size_unit=mm")])
def test_train_refuses_invalid_size_options(run_cli, tmp_path, options):
    status, _, _ = run_cli("train", tmp_path, "-o", tmp_path / "a.shapescope", *options)
    assert status == 2
