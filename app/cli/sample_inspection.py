"""The --inspect option of `evaluate`: open a tested sample in Inspect, with the model that classified it."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from shapescope.app.cli.console import make_usage_error
from shapescope.app.cli.inspect import create_view_state
from shapescope.app.cli.inspect_views import StepName
from shapescope.app.state.inspect_view_state import Crop, InspectViewState
from shapescope.app.window.startup import open_window
from shapescope.core import Inspection, Model, Segmentation, ShapescopeError
from shapescope.core.data.annotated_shapes import read_annotated_shapes
from shapescope.core.data.dataset_layout import DatasetEntry
from shapescope.core.data.datasets import Dataset
from shapescope.core.evaluation.cross_validation import CrossValidator, EvaluationResult
from shapescope.core.geometry.scale import Scale
from shapescope.core.inspection.inspection import LINEAR_METHODS
from shapescope.core.methods.registry import Method
from shapescope.core.utils.array_types import Array
from shapescope.core.utils.errors import make_no_shape_error


def find_sample_indices(image_path: Path, dataset: Dataset) -> list[int]:
    """Return the indices of the samples of `image_path`, which may also be an annotation's `file#id`."""
    resolved_path = image_path.resolve()
    if any(entry.path.resolve() == resolved_path for entry in dataset.entries_without_shape):
        raise make_no_shape_error(image_path)
    indices = [
        index
        for index, entry in enumerate(dataset.entries)
        if any(path.resolve() == resolved_path for path in {Path(entry.name), *entry.source_paths})
    ]
    if not indices:
        raise make_usage_error(
            f"--inspect {image_path} is not among the folder's samples: name one of its images."
        )
    return indices if dataset.entries[indices[0]].annotation else indices[:1]


def inspect_tested_sample(
    sample_indices: list[int],
    dataset: Dataset,
    validator: CrossValidator,
    splits: list[Array],
    result: EvaluationResult,
    segmentation: Segmentation,
) -> None:
    """Run the window on the first split that misclassified a sample, or else the first that tested one."""
    test_index = _select_test(sample_indices, result)
    if test_index is None:
        name = dataset.entries[sample_indices[0]].name
        raise ShapescopeError(f"No split tested {name}: raise --repeats, or choose another protocol.")
    split_index = result.split_indices[test_index]
    model = validator.fit_split_model(splits[split_index])
    (method,) = model.classifiers
    _open_test(test_index, dataset, model, method, result, segmentation, f"in split {split_index + 1}, ")


def inspect_scored_sample(
    sample_indices: list[int],
    dataset: Dataset,
    model: Model,
    method: str,
    result: EvaluationResult,
    segmentation: Segmentation,
) -> None:
    """Run the window on the first of the samples that `model` misclassified, or else on the first."""
    test_index = _select_test(sample_indices, result)
    if test_index is None:
        entry = dataset.entries[sample_indices[0]]
        raise ShapescopeError(f"The model has no class {entry.label}: --inspect another sample.")
    _open_test(test_index, dataset, model, method, result, segmentation, "")


def _select_test(sample_indices: list[int], result: EvaluationResult) -> int | None:
    test_indices = np.flatnonzero(np.isin(result.sample_indices, sample_indices))
    is_error = result.true_labels[test_indices] != result.predicted_labels[test_indices]
    return int(test_indices[is_error.argmax()]) if test_indices.size else None


def _open_test(
    test_index: int,
    dataset: Dataset,
    model: Model,
    method: str,
    result: EvaluationResult,
    segmentation: Segmentation,
    title_prefix: str,
) -> None:
    entry = dataset.entries[result.sample_indices[test_index]]
    true_class = result.classes[result.true_labels[test_index]]
    predicted_label = result.predicted_labels[test_index]
    predicted_class = result.get_class_name(predicted_label)
    linear_method = method if method in LINEAR_METHODS else Method.BEST
    if predicted_class == true_class:
        description = f"named it rightly {true_class}"
    else:
        description = f"took this {true_class} for {predicted_class}"
    view_state = _create_view_state(entry, model, linear_method, segmentation)
    sample = dataset.samples[result.sample_indices[test_index]]
    shape = view_state.inspection.shape
    scale = Scale.from_factor(sample.mm_per_pixel) if sample.mm_per_pixel else None  # as by --scale
    view_state = replace(
        view_state,
        inspection=Inspection(
            model, replace(shape, frame_size=sample.frame_size, scale=scale), linear_method
        ),
        title=f"{Path(entry.name).name}: {title_prefix}{method} {description}",
        step=_get_explaining_step(method),
        label=predicted_class if predicted_label >= 0 else true_class,
        against=true_class,
    )
    source_path = entry.annotation.photograph.path if entry.annotation else entry.path
    open_window(str(source_path) if source_path else None, lambda: model, view_state)


def _create_view_state(
    entry: DatasetEntry, model: Model, method: str, segmentation: Segmentation
) -> InspectViewState:
    if not entry.annotation:
        return create_view_state(entry.path, model, method, segmentation)
    shapes = read_annotated_shapes([entry], model.settings, [], segmentation.polarity)
    found = next(found for found in shapes if found.entry.name == entry.name)
    crop = Crop.from_shape(found.shape, found.image)
    return InspectViewState(Inspection(model, found.shape, method), crop, entry.name)


def _get_explaining_step(method: str) -> StepName:
    """Return the step of Inspect that explains the predictions of `method`."""
    if method in LINEAR_METHODS:
        return "evidence"
    if method == Method.FAST:
        return "neighbours"
    return "sides"
