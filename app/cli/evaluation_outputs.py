"""What `evaluate` prints and writes, for one method or several."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from shapescope.app.cli.confusion_plot import PLOT_SUFFIXES, save_confusion_plot
from shapescope.app.cli.console import format_name_list, make_usage_error, print_error
from shapescope.app.cli.evaluation_report import EvaluationReport
from shapescope.app.cli.method_comparison import MethodTiming, format_comparison_json, format_comparison_table
from shapescope.app.cli.output_checks import (
    check_distinct,
    check_not_an_input,
    check_output_path,
    check_replaceable,
)
from shapescope.core.data.dataset_layout import list_dataset
from shapescope.core.methods.registry import Method
from shapescope.core.model.serialisation import SUFFIX


@dataclass(frozen=True)
class EvaluationOutputs:
    """The requested outputs. With several methods, each has its own plot and predictions, as NAME-METHOD."""

    methods: Sequence[Method]
    is_json: bool
    plot_path: Path | None
    predictions_path: Path | None
    model_path: Path | None

    @property
    def is_comparison(self) -> bool:
        return len(self.methods) > 1

    def check_paths(
        self, dataset_path: Path, background_path: Path | None, *, should_overwrite: bool
    ) -> None:
        """Raise if a file cannot be written, or would replace an input or other data."""
        check_distinct(
            {
                "--confusion": self.plot_path,
                "--predictions": self.predictions_path,
                "--save-model": self.model_path,
            }
        )
        if self.plot_path and self.plot_path.suffix.lower() not in PLOT_SUFFIXES:
            raise make_usage_error(
                f"--confusion {self.plot_path} has an unsupported format: use .png or .svg."
            )
        plot_paths = self._list_paths(self.plot_path)
        predictions_paths = self._list_paths(self.predictions_path)
        for path in plot_paths:
            check_output_path("--confusion", path, PLOT_SUFFIXES)
        for path in predictions_paths:
            check_output_path("--predictions", path, (".csv",))
        if self.model_path:
            check_output_path("--save-model", self.model_path, (SUFFIX,))
        if any(path.exists() for path in plot_paths):
            entries = list_dataset(dataset_path).entries
            input_paths = {background_path, *(path for entry in entries for path in entry.source_paths)}
            for path in plot_paths:
                check_not_an_input("--confusion", path, input_paths)
        if not should_overwrite:
            check_replaceable([*plot_paths, *predictions_paths])

    def print_reports(self, reports: Sequence[EvaluationReport], timings: Sequence[MethodTiming]) -> None:
        """Print the report of a single method, or else a comparison, for which `timings` are needed."""
        if self.is_comparison:
            rows = list(zip(reports, timings, strict=True))
            text = format_comparison_json(rows) if self.is_json else format_comparison_table(rows)
        else:
            text = reports[0].format_json() if self.is_json else reports[0].format_text()
        print(text, flush=True)

    def save_reports(self, reports: Sequence[EvaluationReport]) -> None:
        for report, path in zip(reports, self._list_paths(self.plot_path), strict=False):
            save_confusion_plot(report.result, report.format_summary(), path)
        for report, path in zip(reports, self._list_paths(self.predictions_path), strict=False):
            report.save_predictions(path)
        paths = [*self._list_paths(self.plot_path), *self._list_paths(self.predictions_path)]
        if paths and self.is_comparison:
            print_error(f"Saved a file for each method: {format_name_list(list(map(str, paths)))}.")

    def _list_paths(self, path: Path | None) -> list[Path]:
        if path and self.is_comparison:
            return [path.parent / f"{path.stem}-{method}{path.suffix}" for method in self.methods]
        return [path] if path else []
