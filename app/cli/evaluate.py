"""The `evaluate` command: cross-validate methods on a data set, or score a model on it."""

import time
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from shapescope.app.cli.console import EXIT_FAILURE, make_usage_error, show_progress_bar
from shapescope.app.cli.evaluate_retrieval import (
    NoRerankOption,
    check_retrieval_options,
    run_retrieval_protocol,
)
from shapescope.app.cli.evaluation_outputs import EvaluationOutputs
from shapescope.app.cli.evaluation_report import EvaluationReport
from shapescope.app.cli.evaluation_splits import make_evaluation_splits, select_evaluated_files
from shapescope.app.cli.method_comparison import MethodTiming
from shapescope.app.cli.model_evaluation import evaluate_model
from shapescope.app.cli.options import (
    AppearanceOption,
    AssignmentsOption,
    DatasetArgument,
    OverwriteOption,
    ScaleOption,
    SizedOption,
    UprightOption,
)
from shapescope.app.cli.output_checks import (
    check_model_replaceable,
)
from shapescope.app.cli.sample_inspection import find_sample_indices, inspect_tested_sample
from shapescope.app.cli.segmentation_options import SegmentationOptions, add_segmentation_options
from shapescope.app.cli.training_data import build_settings, parse_scale, read_training_data
from shapescope.core.data.dataset_layout import list_dataset
from shapescope.core.data.splits import SplitProtocol
from shapescope.core.evaluation.cross_validation import CrossValidator
from shapescope.core.methods.registry import Method
from shapescope.core.model.model import DEFAULT_STRICTNESS, PRETRAINED_MODELS, Model
from shapescope.core.model.serialisation import SUFFIX
from shapescope.core.retrieval.channels import DEFAULT_METHOD

# These configure training or its splits, so they contradict --model.
TRAINING_OPTIONS = (
    "--protocol", "--repeats", "--seed", "--save-model", "--split", "--set", "--upright", "--sized",
    "--appearance", "--no-rerank",
)  # fmt: skip


@add_segmentation_options
def run_evaluate(
    context: typer.Context,
    dataset_directory: DatasetArgument,
    *,
    methods: Annotated[
        list[Method] | None,
        typer.Option("--method", help="By default fast, or best for retrieval. Several are compared."),
    ] = None,
    model_name: Annotated[
        str | None,
        typer.Option(
            "--model", help=f"Score a {SUFFIX} file, or {', '.join(PRETRAINED_MODELS)}, and train nothing."
        ),
    ] = None,
    strictness: Annotated[
        float,
        typer.Option("--strictness", min=0, max=1, help="With --model, how readily a shape is unknown."),
    ] = DEFAULT_STRICTNESS,
    segmentation_options: SegmentationOptions,
    is_upright: UprightOption = False,
    is_sized: SizedOption = False,
    mm_per_pixel: ScaleOption = None,
    uses_appearance: AppearanceOption = False,
    assignments: AssignmentsOption = None,
    protocol: Annotated[
        SplitProtocol | None,
        typer.Option("--protocol", help="What is held out. By default the folder's own test split, or half."),
    ] = None,
    repeat_count: Annotated[int, typer.Option("--repeats", min=1, help="How many random halves.")] = 10,
    seed: Annotated[int, typer.Option("--seed", min=0, help="Chooses the random halves.")] = 0,
    is_rerank_disabled: NoRerankOption = False,
    is_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    plot_path: Annotated[
        Path | None, typer.Option("--confusion", metavar="FILE.png|svg", help="Draw the confusion matrix.")
    ] = None,
    predictions_path: Annotated[
        Path | None,
        typer.Option("--predictions", metavar="FILE.csv", help="Write each file's prediction in each split."),
    ] = None,
    model_path: Annotated[
        Path | None,
        typer.Option("--save-model", metavar=f"FILE{SUFFIX}", help="Save the model of one split."),
    ] = None,
    split_number: Annotated[int, typer.Option("--split", min=1, help="The split whose model is saved.")] = 1,
    inspected_path: Annotated[
        Path | None,
        typer.Option("--inspect", metavar="IMAGE", help="Open a miss in Inspect, with its split's model."),
    ] = None,
    should_overwrite: OverwriteOption = False,
) -> None:
    """Measure accuracy on images that are held out from training.

    Example: shapescope evaluate parts --method best --confusion parts.png

    Example: shapescope evaluate parts --method fast --method best

    Example: shapescope evaluate new-parts --model parts.shapescope
    """
    _check_options(context, has_model=model_name is not None)
    classifier_options = {
        "--confusion": plot_path,
        "--predictions": predictions_path,
        "--save-model": model_path,
        "--inspect": inspected_path,
    }
    check_retrieval_options(protocol, classifier_options, is_rerank_disabled=is_rerank_disabled)
    is_retrieval = protocol == SplitProtocol.RETRIEVAL
    scale = parse_scale(mm_per_pixel)
    if scale and is_retrieval:
        raise make_usage_error("Retrieval compares shape alone: leave out --scale.")
    methods = list(dict.fromkeys(methods or [DEFAULT_METHOD if is_retrieval else Method.FAST]))
    outputs = EvaluationOutputs(methods, is_json, plot_path, predictions_path, model_path)
    outputs.check_paths(
        dataset_directory, segmentation_options.background_path, should_overwrite=should_overwrite
    )
    if model_name is not None:
        dataset = evaluate_model(
            dataset_directory,
            Model.load(model_name),
            segmentation_options,
            strictness,
            outputs,
            inspected_path,
            scale,
        )
        raise typer.Exit(EXIT_FAILURE if dataset.problems else 0)

    settings, segmentation = build_settings(
        segmentation_options,
        assignments,
        is_upright=is_upright,
        is_sized=is_sized,
        uses_appearance=uses_appearance,
    )
    if is_retrieval:
        raise run_retrieval_protocol(
            dataset_directory,
            methods,
            settings,
            segmentation,
            assignments,
            rerank=not is_rerank_disabled,
            is_json=is_json,
        )
    listing = select_evaluated_files(list_dataset(dataset_directory), protocol)
    dataset, settings = read_training_data(listing, settings, segmentation, assignments, scale)
    if model_path and not should_overwrite:
        check_model_replaceable(model_path, dataset.samples)
    evaluation = make_evaluation_splits(listing, dataset, protocol, repeat_count, seed)
    dataset = evaluation.dataset
    splits = evaluation.test_indices
    inspected_indices = find_sample_indices(inspected_path, dataset) if inspected_path else None
    if split_number > len(splits):
        raise make_usage_error(f"There is no split {split_number}: choose a --split from 1 to {len(splits)}.")

    reports = []
    timings = []
    split_models = []
    inspected_validator = None
    for method in methods:
        start_time = time.perf_counter()
        with show_progress_bar() as progress:
            validator = CrossValidator(
                dataset.samples,
                method,
                settings,
                progress,
                entries_without_shape=dataset.entries_without_shape,
            )
            reports.append(EvaluationReport(validator.evaluate_splits(splits), method, evaluation))
        total_seconds = time.perf_counter() - start_time
        if outputs.is_comparison:
            timings.append(MethodTiming(validator.measure_prediction_time(splits[0]), total_seconds))
        if model_path:
            split_models.append(validator.fit_split_model(splits[split_number - 1]))
        if inspected_indices:
            inspected_validator = inspected_validator or validator

    outputs.print_reports(reports, timings)
    evaluation.report_untested_classes(reports[0].result)
    outputs.save_reports(reports)
    if model_path:
        classifiers = {
            method: model.classifiers[method] for method, model in zip(methods, split_models, strict=True)
        }
        replace(split_models[0], classifiers=classifiers).save(model_path)
    if inspected_indices and inspected_validator:
        inspect_tested_sample(
            inspected_indices, dataset, inspected_validator, splits, reports[0].result, segmentation
        )
    raise typer.Exit(EXIT_FAILURE if dataset.problems else 0)


def _check_options(context: typer.Context, *, has_model: bool) -> None:
    """Raise a usage error for an option that would have no effect."""
    given_options = [
        parameter.opts[0]
        for parameter in context.command.params
        if (source := context.get_parameter_source(parameter.name or "")) and source.name == "COMMANDLINE"
    ]
    if has_model and (names := [name for name in given_options if name in TRAINING_OPTIONS]):
        raise make_usage_error(
            f"--model scores a model with its own settings: leave out {', '.join(names)}, or --model."
        )
    if not has_model and "--strictness" in given_options:
        raise make_usage_error(
            "Cross-validation calls no shape unknown: leave out --strictness, or add --model."
        )
