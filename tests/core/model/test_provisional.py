from support.synthetic_images import TRAINING_CLASSES, make_figure_shape
from support.training_samples import make_blob_shape

from shapescope.core import Sample
from shapescope.core.data.training_set import TrainingSet
from shapescope.core.methods.registry import DEFAULT_METHODS
from shapescope.core.model.provisional import ProvisionalModelBuilder


def test_build_model_applies_edits_without_refitting(trained_model):
    training_set = (
        trained_model.training_set.with_class_renamed("star", "sun")
        .with_class_renamed("moon", "heart")
        .without_class("fish")
        .with_samples([Sample.of(make_blob_shape(4), "blob", "a")])
    )
    model = ProvisionalModelBuilder().build_model(training_set, dict.fromkeys(DEFAULT_METHODS, trained_model))
    shapes = [*map(make_figure_shape, ("star", "moon", "heart", "fish")), make_blob_shape(4, 110, 1)]
    for method in DEFAULT_METHODS:
        labels = [model.classify(shape, method).label for shape in shapes]
        assert labels == ["sun", "heart", "heart", None, "blob"]


def test_build_model_predicts_first_samples_without_fitted_model():
    builder = ProvisionalModelBuilder()
    samples = [Sample.of(make_figure_shape(name), name, name) for name in TRAINING_CLASSES]
    for count in range(len(TRAINING_CLASSES) + 1):
        model = builder.build_model(TrainingSet().with_samples(samples[:count]), {})
        labels = [model.classify(make_figure_shape(name, 70, 1)).label for name in model.classes]
        assert labels == list(TRAINING_CLASSES[:count])
