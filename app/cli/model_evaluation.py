"""The --model option of `evaluate`: score a saved or pretrained model, with its own settings."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from shapescope.app.cli.console import format_name_list, make_usage_error, print_error, show_progress_bar
from shapescope.app.cli.evaluation_outputs import EvaluationOutputs
from shapescope.app.cli.evaluation_report import EvaluationReport
from shapescope.app.cli.evaluation_splits import EvaluationSplits
from shapescope.app.cli.method_comparison import MethodTiming
from shapescope.app.cli.sample_inspection import find_sample_indices, inspect_scored_sample
from shapescope.app.cli.segmentation_options import SegmentationOptions
from shapescope.app.cli.training_data import report_dataset
from shapescope.core import Model
from shapescope.core.data.dataset_layout import DatasetListing, list_dataset
from shapescope.core.data.datasets import Dataset, read_listing
from shapescope.core.data.duplicates import count_duplicates
from shapescope.core.evaluation.model_scoring import ModelScore, ModelScorer, check_shared_classes
from shapescope.core.evaluation.prediction_time import measure_prediction_time
from shapescope.core.geometry.scale import ManualScale
from shapescope.core.segmentation.options import Mode

MODEL_PROTOCOL = "model"  # in reports


def evaluate_model(
    dataset_path: Path,
    model: Model,
    segmentation_options: SegmentationOptions,
    strictness: float,
    outputs: EvaluationOutputs,
    inspected_path: Path | None,
    scale: ManualScale | None,
) -> Dataset:
    """Classify the data set's held-out split, or all of it, and report. Return what was read."""
    segmentation = segmentation_options.override_segmentation(model.settings.segmentation)
    listing = _select_held_out_split(list_dataset(dataset_path))
    needs_segmentation = not all(entry.annotation for entry in listing.entries)
    if needs_segmentation and segmentation.mode == Mode.BACKGROUND and segmentation.background is None:
        raise make_usage_error(
            "The segmentation mode background needs the empty scene: add --background IMAGE."
        )
    check_shared_classes(model, [entry.label for entry in listing.entries])
    scorer = ModelScorer(model, outputs.methods, strictness)
    with show_progress_bar() as progress:
        model.fit_methods(*outputs.methods, progress=progress)
        dataset = read_listing(
            listing, model.settings, progress, segmentation, scale=scale, on_shape=scorer.classify_shape
        )
    report_dataset(dataset, len(listing.entries))
    if model.settings.sized:
        print_error(model.training_set.size_basis.describe_unit())
    for notice, count in scorer.count_notices().items():
        print_error(f"For {count:,} of {len(dataset.samples):,} samples: {notice}")
    inspected_indices = find_sample_indices(inspected_path, dataset) if inspected_path else None

    scores = scorer.compute_scores(dataset)
    splits = EvaluationSplits(
        dataset,
        [np.arange(len(dataset.entry_names))],
        MODEL_PROTOCOL,
        count_duplicates(dataset.original_indices),
    )
    splits = replace(splits, test_directory=next(iter(listing.split_names.values()), None))
    reports = [
        EvaluationReport(score.result, method, splits, model.origin, score)
        for method, score in scores.items()
    ]
    timings = [
        MethodTiming(measure_prediction_time(model.get_classifier(method), dataset.samples))
        for method in outputs.methods
        if outputs.is_comparison
    ]
    outputs.print_reports(reports, timings)
    _report_caveats(scores[outputs.methods[0]], dataset)
    outputs.save_reports(reports)
    if inspected_indices is not None:
        inspect_scored_sample(
            inspected_indices, dataset, model, outputs.methods[0], reports[0].result, segmentation
        )
    return dataset


def _select_held_out_split(listing: DatasetListing) -> DatasetListing:
    """Select the test split or else the validation split, if the data set has one."""
    return listing.select_splits(list(listing.split_names)[-1]) if len(listing.split_names) > 1 else listing


def _report_caveats(score: ModelScore, dataset: Dataset) -> None:
    if score.foreign_classes:
        print_error(
            f"Not scored, since the model has no such class: {format_name_list(score.foreign_classes)}."
        )
    if score.is_training_sample.any():
        indices = score.result.sample_indices[score.is_training_sample]
        names = list(dict.fromkeys(dataset.entries[index].name for index in indices))
        print_error(
            f"The model was trained on {len(indices):,} of these {len(score.is_training_sample):,} samples, "
            f"which overstates its accuracy: {format_name_list(names)}."
        )
