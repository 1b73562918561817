"""The result of `evaluate` for several methods, as one table or one JSON object."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from shapescope.app.cli.evaluation_report import EvaluationReport


class MethodTiming(NamedTuple):
    """What one method's evaluation cost."""

    prediction_seconds: float  # for one shape
    total_seconds: float | None = None  # to compute the features, and to fit and test every split


type ComparisonRow = tuple[EvaluationReport, MethodTiming]


def format_comparison_table(rows: Sequence[ComparisonRow]) -> str:
    """Format a row for each method, in the order given, and then the conditions that they share."""
    cells = [_format_cells(*row) for row in rows]
    table = [list(cells[0]), *(list(row.values()) for row in cells)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    lines = [
        "   ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:], strict=True)])
        for row in table
    ]
    report, _ = rows[0]
    return "\n".join([*lines, "", f"Same samples for every method: {report.format_conditions()}"])


def format_comparison_json(rows: Sequence[ComparisonRow]) -> str:
    """Format under `methods` each method's own JSON object, with its times."""
    objects = [
        report.to_dict() | {"ms_per_shape": 1000 * timing.prediction_seconds, "seconds": timing.total_seconds}
        for report, timing in rows
    ]
    return json.dumps({"methods": objects})


def _format_cells(report: EvaluationReport, timing: MethodTiming) -> dict[str, str]:
    cells = {"Method": str(report.method), "Accuracy": report.format_accuracy()}
    if score := report.model_score:
        cells["Unknown"] = f"{score.unknown_count:,}"
        cells["Top class"] = f"{score.top_class_accuracy:.2%}"
        if score.is_training_sample.any() and score.unseen_accuracy is not None:
            cells["New samples"] = f"{score.unseen_accuracy:.2%}"
        if score.foreign_count:
            cells["Others rejected"] = f"{score.rejected_foreign_count:,} of {score.foreign_count:,}"
    cells["ms per shape"] = f"{1000 * timing.prediction_seconds:.2f}"
    if timing.total_seconds is not None:
        cells["Total time (s)"] = f"{timing.total_seconds:.1f}"
    return cells
