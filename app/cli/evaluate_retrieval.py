"""`evaluate --protocol retrieval`: how well `search` finds the rest of each image's class."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated

import typer

from shapescope.app.cli.console import (
    EXIT_FAILURE,
    escape_unprintable,
    format_name_list,
    make_usage_error,
    print_error,
    show_progress_bar,
)
from shapescope.app.cli.training_data import read_training_data
from shapescope.core import Segmentation, Settings
from shapescope.core.data.dataset_layout import list_dataset
from shapescope.core.data.datasets import Dataset
from shapescope.core.data.duplicates import count_duplicates
from shapescope.core.data.splits import SplitProtocol
from shapescope.core.methods.registry import Method
from shapescope.core.retrieval.metrics import RetrievalResult, evaluate_retrieval

NoRerankOption = Annotated[
    bool, typer.Option("--no-rerank", help="In retrieval, rank by distance alone, without diffusion.")
]


def check_retrieval_options(
    protocol: SplitProtocol | None, classifier_options: Mapping[str, object], *, is_rerank_disabled: bool
) -> None:
    """Reject the options that `protocol` would ignore. `classifier_options` has values by option name."""
    if protocol != SplitProtocol.RETRIEVAL:
        if is_rerank_disabled:
            raise make_usage_error("--no-rerank applies only to retrieval: add --protocol retrieval.")
    elif names := [name for name, value in classifier_options.items() if value]:
        raise make_usage_error(f"--protocol retrieval trains no classifier: leave out {' and '.join(names)}.")


def check_retrieval_settings(settings: Settings) -> None:
    """Reject the settings that retrieval would ignore."""
    if settings.upright or settings.sized or settings.appearance:
        raise make_usage_error("Retrieval compares shape alone: leave out upright, sized and appearance.")


def run_retrieval_protocol(
    dataset_path: Path,
    methods: Sequence[Method],
    settings: Settings,
    segmentation: Segmentation,
    assignments: list[str] | None,
    *,
    rerank: bool,
    is_json: bool,
) -> typer.Exit:
    """Print the scores of each of `methods`, and return the exception that exits."""
    check_retrieval_settings(settings)
    dataset, settings = read_training_data(list_dataset(dataset_path), settings, segmentation, assignments)
    missing_labels = [entry.label for entry in dataset.entries_without_shape]
    results = {}
    with show_progress_bar() as progress:
        for method in methods:
            results[method] = evaluate_retrieval(
                dataset.samples, method, settings, progress, rerank=rerank, missing_labels=missing_labels
            )
    first_result = next(iter(results.values()))
    if single_classes := {sample.label for sample in dataset.samples} - first_result.scores_by_class.keys():
        print_error(f"Not queried, since they have one image: {format_name_list(sorted(single_classes))}.")
    if is_json:
        records = [_make_record(result, method, dataset, rerank=rerank) for method, result in results.items()]
        print(json.dumps(records[0] if len(records) == 1 else {"methods": records}))
    else:
        if len(results) == 1:
            print(_format_classes(first_result), end="\n\n")
        for method, result in results.items():
            print(_format_summary(result, method, rerank=rerank))
    return typer.Exit(EXIT_FAILURE if dataset.problems else 0)


def _make_record(
    result: RetrievalResult, method: Method, dataset: Dataset, *, rerank: bool
) -> dict[str, object]:
    return {
        "bullseye": result.scores.bullseye,
        "mean_average_precision": result.scores.average_precision,
        "accuracy": result.scores.top_1_accuracy,
        "classes": list(result.scores_by_class),
        "per_class": {label: scores.bullseye for label, scores in result.scores_by_class.items()},
        "queries": result.query_count,
        "no_shape": sorted(entry.name for entry in dataset.entries_without_shape),
        "method": method,
        "protocol": SplitProtocol.RETRIEVAL,
        "rerank": rerank,
        "duplicates": count_duplicates(dataset.original_indices),
        "left_out": [
            {"what": omission.description, "names": omission.names} for omission in dataset.omissions
        ],
    }


def _format_classes(result: RetrievalResult) -> str:
    ranking = sorted(result.scores_by_class.items(), key=lambda item: -item[1].bullseye)
    lines = [f"  {scores.bullseye:6.1%}  {escape_unprintable(label)}" for label, scores in ranking]
    return "\n".join(["Bullseye, by class", *lines])


def _format_summary(result: RetrievalResult, method: Method, *, rerank: bool) -> str:
    scores = result.scores
    return (
        f"{scores.bullseye:.2%} bullseye, {scores.average_precision:.2%} mean average precision, "
        f"{scores.top_1_accuracy:.2%} top-1: {method}, {'with' if rerank else 'without'} re-ranking, "
        f"{result.query_count:,} queries"
    )
