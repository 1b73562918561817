"""The released names of `shapescope.core`: attributes, parameters, and the fields and values of settings."""

import json

import numpy as np
import pytest
from sklearn.base import clone

from shapescope.core import (
    Inspection,
    Model,
    Prediction,
    Sample,
    Segmentation,
    Settings,
    Shape,
    ShapescopeError,
    read_dataset,
    read_image,
)
from shapescope.core.estimators import BscpDescriptor, ShapeClassifier, SideDescriptor

from .support import (
    CLASSES,
    MASKS,
    METHODS,
    SEGMENTATION_MODES,
    assert_contains,
    compute_box,
    get_model_path,
    write_dataset,
    write_mask,
)

# Each field's default, then other valid values.
SETTINGS_VALUES = {
    "segment": SEGMENTATION_MODES,
    "fill_outlines": (False, True),
    "upright": (False, True),
    "either_way": (False, True),
    "sized": (False, True),
    "extra": ("", "teeth"),
    "sides": (24, 1, 120),
    "rows": (100, 10, 400),
    "smoothing": (False, True),
    "norm": ("l2", "l1", "none"),
    "kernel_order": (1, 0, 3),
    "turns": (96, 1, 360),
    "svm_turns": (1, 24),
    "mirrors": (True, False),
    "relevance": (0.25, 0.0, 100.0),
    "fewest_points": (18, 3, 64),
    "most_points": (28, 3, 64),
    "fragment_samples": (100, 8, 200),
    "reference_points": (5, 1, 12),
    "thickness_bins": (5, 1, 9),
    "angles": ("tangent", "chord"),
    "interpolate_thickness": (True, False),
    "log_thickness": (False, True),
    "dimensions": (96, 2, 1500),
    "codebook_size": (7500, 20, 10_000),
    "neighbours": (5, 1, 10),
    "pyramid_levels": (3, 1, 4),
    "sum_flips": (True, False),
    "alpha": (10.0, 0.001, 1000.0),
}
ESTIMATOR_DEFAULTS = {
    SideDescriptor: {"sides": 24, "rows": 100, "smoothing": False, "norm": "l2", "kernel_order": 1},
    BscpDescriptor: {
        "codebook_size": 7500,
        "reference_points": 5,
        "thickness_bins": 5,
        "dimensions": 96,
        "pyramid_levels": 3,
    },
    ShapeClassifier: {"method": "fast", "upright": False, "sized": False, "fill_outlines": False},
}
TRAINING_MASKS = [MASKS[f"{name}/0"] for name in CLASSES]


@pytest.fixture(scope="module")
def model():
    return Model.load(get_model_path("all-methods"))


@pytest.fixture(scope="module")
def star(model):
    return model.find_shapes(MASKS["query/star"])[0]


@pytest.fixture(scope="module")
def inspection(model, star):
    return Inspection(model=model, shape=star)


@pytest.fixture
def two_rectangles():
    """Draw an 80×40 rectangle in the right half, and a 20×20 one in the left half."""
    mask = np.zeros((100, 200), bool)
    mask[30:70, 110:190] = mask[40:60, 20:40] = True
    return mask


@pytest.mark.parametrize("name", SETTINGS_VALUES)
def test_settings_keeps_default(name):
    assert getattr(Settings(), name) == SETTINGS_VALUES[name][0]


@pytest.mark.parametrize("name", SETTINGS_VALUES)
def test_settings_accepts_released_values(name):
    values = SETTINGS_VALUES[name]
    assert tuple(getattr(Settings(**{name: value}), name) for value in values) == values


@pytest.mark.parametrize("mode", SEGMENTATION_MODES)
def test_segmentation_accepts_mode_as_first_argument(mode):
    assert Segmentation(mode).mode == mode


def test_segmentation_accepts_released_parameters():
    background = np.zeros((10, 10, 3), np.uint8)
    options = {
        "mode": "colour",
        "colours": ((200, 30, 20),),
        "backdrop": True,
        "tolerance": 0.25,
        "region": (0.1, 0.2, 0.8, 0.9),
        "least_size": 50,
        "without_people": True,
    }
    segmentation = Segmentation(background=background, **options)
    assert {name: getattr(segmentation, name) for name in options} == options
    np.testing.assert_array_equal(segmentation.background, background)


def test_read_image_returns_8_bit_pixels(tmp_path):
    image = read_image(path=write_mask(MASKS["query/star"], tmp_path / "star.png"))
    np.testing.assert_array_equal(image, MASKS["query/star"] * np.uint8(255), strict=True)


def test_read_dataset_returns_samples_paths_and_problems(tmp_path):
    (write_dataset(tmp_path, sample_count=1) / "star" / "damaged.png").write_bytes(b"not an image")
    dataset = read_dataset(tmp_path, Settings(), segmentation=Segmentation("threshold"))
    assert [sample.label for sample in dataset.samples] == CLASSES
    assert list(dataset.paths) == [tmp_path / name / "0.png" for name in CLASSES]
    assert ["damaged.png" in problem for problem in dataset.problems] == [True]


def test_read_dataset_applies_class_names_file(tmp_path):
    write_mask(MASKS["star/0"], tmp_path / "a_b" / "0.png")
    (tmp_path / "shapescope-classes.json").write_text(json.dumps({"a_b": "a/b"}))
    assert [sample.label for sample in read_dataset(tmp_path).samples] == ["a/b"]


@pytest.mark.parametrize(("name", "class_count"), [("sketches", 41), ("hands", 10), ("leaves", 100)])
def test_load_accepts_shipped_model_name(name, class_count):
    assert len(Model.load(name).classes) >= class_count


def test_load_raises_shapescope_error_for_missing_file(tmp_path):
    with pytest.raises(ShapescopeError, match="missing"):
        Model.load(tmp_path / "missing.shapescope")


def test_model_accepts_released_keywords(model, star, tmp_path):
    moon = model.find_shapes(picture=MASKS["query/moon"], segmentation=Segmentation("auto"))[0]
    samples = [Sample.of(shape=star, label="star", group="first")]
    trained = Model.train(samples=samples, settings=Settings(sides=6, rows=20))
    trained.extended(samples=[Sample.of(moon, "moon", "second")]).save(path=tmp_path / "a.shapescope")
    loaded = Model.load(tmp_path / "a.shapescope")
    assert loaded.classify(shape=moon, method="best", strictness=0.5).label == "moon"


@pytest.mark.parametrize(
    ("options", "expected_areas"),
    [({}, [3200, 400]), ({"least_size": 1000}, [3200]), ({"region": (0, 0, 0.5, 1)}, [400])],
)
def test_find_shapes_returns_selected_shapes_largest_first(model, two_rectangles, options, expected_areas):
    shapes = model.find_shapes(two_rectangles, Segmentation(**options))
    assert [shape.area for shape in shapes] == expected_areas


@pytest.mark.parametrize("channel_count", [1, 3])
def test_find_shapes_accepts_grey_and_rgb_masks(model, star, channel_count):
    image = np.dstack([MASKS["query/star"] * np.uint8(255)] * channel_count).squeeze()
    assert [(shape.box, shape.area) for shape in model.find_shapes(image)] == [(star.box, star.area)]


@pytest.mark.parametrize("method", METHODS)
def test_prediction_has_released_attributes(model, star, method):
    prediction = model.classify(star, method)
    probabilities = prediction.scores * prediction.known_probability
    ranking = sorted(zip(model.classes, probabilities, strict=True), key=lambda pair: -pair[1])
    assert isinstance(prediction, Prediction)
    assert (prediction.label, prediction.method) == ("star", method)
    assert [tuple(pair) for pair in prediction.ranking] == ranking
    assert prediction.confidence == ranking[0][1]
    assert prediction.scores.sum() == pytest.approx(1)
    assert 0 <= prediction.strangeness <= 1


def test_classify_defaults_to_fast(model, star):
    assert model.classify(star).method == "fast"


def test_classify_labels_unknown_shape_only_at_zero_strictness(model):
    ring = model.find_shapes(MASKS["query/ring"])[0]
    assert model.classify(ring).label is None
    assert model.classify(ring, strictness=0).label in CLASSES


def test_shape_has_released_attributes(model, two_rectangles):
    two_rectangles[45:55, 145:155] = False
    shape = model.find_shapes(two_rectangles)[0]
    assert isinstance(shape, Shape)
    assert (shape.box, shape.area, shape.cut_off, len(shape.holes)) == ((110, 30, 80, 40), 3100, False, 1)
    assert list(shape.centroid) == pytest.approx([149.5, 49.5], abs=0.1)
    assert min(shape.angle, 180 - shape.angle) < 0.1
    assert list(shape.outline.min(axis=0)) == pytest.approx([109.5, 29.5], abs=0.5)
    assert shape.critical_points.shape[1:] == shape.holes[0].shape[1:] == (2,)
    np.testing.assert_array_equal(shape.mask(), two_rectangles[30:70, 110:190])


def test_skeleton_has_released_attributes(star):
    skeleton = star.skeleton
    point_count = len(skeleton.points)
    assert (skeleton.points.shape, skeleton.radii.shape) == ((point_count, 2), (point_count,))
    assert skeleton.generating_points.shape == (point_count, 3, 2)
    assert (skeleton.edges.shape, skeleton.loops) == ((point_count - 1, 2), 0)
    assert (skeleton.endpoints.shape, skeleton.junctions.shape, len(skeleton.branches)) == ((5, 2), (3, 2), 7)


def test_inspection_anatomy_has_released_attributes(inspection):
    anatomy = inspection.anatomy
    pruned = anatomy.pruned(branches=2)
    assert len(pruned.skeleton.endpoints) < len(anatomy.pruned().skeleton.endpoints)
    assert [len(column) for column in pruned.branches] == [len(pruned.skeleton.branches)] * 3
    assert pruned.rebuilt[0].shape[1:] == (2,)
    assert anatomy.pruned().error < pruned.error < 1
    assert anatomy.evolved(vertices=5).shape == (5, 2)
    assert anatomy.distances.max() == pytest.approx(pruned.skeleton.radii.max(), abs=1)


def test_inspection_fragments_have_released_attributes(inspection):
    fragments = inspection.fragments
    index = fragments.between(first=0, last=2)
    step_count = fragments.spans[index][1]
    assert index > 0
    assert fragments.points(index).shape == (step_count + 1, 2)
    assert len(fragments.links(index)) == step_count + 1
    assert fragments.detail(index, 0).histogram.sum() > 0
    assert len(fragments.words(index)) == 5
    assert fragments.cell(index, 0) == (0, 0)


def test_inspection_sides_have_released_attributes(inspection):
    sides = inspection.sides
    assert (sides.sides.shape, sides.angles.shape, sides.rays(side=1).shape) == ((6, 20), (6,), (20, 2, 2))
    assert sides.turns.ndim == 2


def test_inspection_neighbours_have_released_attributes(inspection):
    nearest = inspection.neighbours[0]
    assert nearest.label == nearest.sample.label == "star"
    assert 0 <= nearest.distance <= inspection.neighbours[-1].distance
    assert sum(nearest.shares.values()) == pytest.approx(1)


def test_inspection_evidence_has_released_attributes(inspection):
    evidence = inspection.evidence(label="star", against="moon")
    _, moon_score, star_score = inspection.prediction.scores
    assert evidence.trust * evidence.total == pytest.approx(np.log(star_score / moon_score), abs=0.01)
    assert sum(evidence.parts.values()) == pytest.approx(evidence.total, abs=0.001)
    assert evidence.fragments.sum() == pytest.approx(evidence.parts["fragments"])
    assert evidence.outline.shape == (512,)


def test_inspection_evidence_has_graft_part_for_added_class():
    model = Model.load(get_model_path("embedded-base"))
    assert "graft" in Inspection(model, model.find_shapes(MASKS["arrow/0"])[0]).evidence("arrow").parts


def test_inspection_geometry_is_json_serialisable(inspection):
    assert json.loads(json.dumps(inspection.geometry()))["box"] == list(compute_box(MASKS["query/star"]))


@pytest.mark.parametrize("estimator_class", ESTIMATOR_DEFAULTS)
def test_estimator_keeps_parameters_and_defaults(estimator_class):
    assert_contains(clone(estimator_class()).get_params(), ESTIMATOR_DEFAULTS[estimator_class])


@pytest.mark.parametrize(
    ("descriptor", "feature_count"),
    [
        (SideDescriptor(sides=6, rows=20, kernel_order=0), 120),
        (BscpDescriptor(codebook_size=20, reference_points=2, dimensions=8, pyramid_levels=1), 10),
    ],
    ids=["side", "bscp"],
)
def test_descriptor_returns_row_per_mask(descriptor, feature_count):
    assert descriptor.fit_transform(TRAINING_MASKS).shape == (3, feature_count)


def test_shape_classifier_exposes_fitted_model():
    classifier = ShapeClassifier().fit(TRAINING_MASKS, CLASSES)
    assert isinstance(classifier.model_, Model)
    assert list(classifier.model_.classes) == list(classifier.predict(TRAINING_MASKS)) == CLASSES
