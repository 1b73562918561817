"""The result of `evaluate` as text, as JSON and as a CSV file of predictions."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from shapescope.app.cli.console import escape_unprintable
from shapescope.app.cli.evaluation_splits import EvaluationSplits
from shapescope.core.evaluation.cross_validation import NO_SHAPE_INDEX, EvaluationResult
from shapescope.core.evaluation.model_scoring import ModelScore
from shapescope.core.io.writers import save_bytes
from shapescope.core.sinks.csv import format_csv_row

MAX_LISTED_ERRORS = 10  # of the confused class pairs, and of the misclassified samples
PREDICTION_COLUMNS = ("split", "file", "true", "predicted", "correct")


@dataclass(frozen=True)
class EvaluationReport:
    """The result of one method, with the names that its output formats need."""

    result: EvaluationResult
    method: str
    splits: EvaluationSplits
    model_name: str | None = None  # of a finished model that was scored
    model_score: ModelScore | None = None

    @cached_property
    def sample_names(self) -> list[str]:
        """The file or annotation of each sample index."""
        return self.splits.dataset.entry_names

    @property
    def split_count(self) -> int:
        return int(self.result.split_indices.max()) + 1

    def format_summary(self) -> str:
        """Format the accuracy and the conditions of the evaluation on one line."""
        return f"{self.format_accuracy()} correct: {self.method}, {self.format_conditions()}"

    def format_accuracy(self) -> str:
        result = self.result
        deviation = f" ± {100 * result.accuracy_std:.2f}" if result.accuracy_std else ""
        return f"{100 * result.accuracy:.2f}{deviation}%"

    def format_conditions(self) -> str:
        splits = self.splits
        class_count = len(self.result.recalls if self.model_score else self.result.classes)
        if self.model_score:
            scope = f" of {splits.test_directory}" if splits.test_directory else ""
            conditions = f"model {self.model_name}, {len(self.result.sample_indices):,} samples{scope}"
        elif splits.test_directory:
            conditions = f"given split ({splits.training_directory} / {splits.test_directory})"
        else:
            conditions = (
                f"{splits.protocol}, {self.split_count} {'splits' if self.split_count > 1 else 'split'}"
            )
        return f"{escape_unprintable(conditions)}, {class_count} classes"

    def format_text(self) -> str:
        """Format the recalls, the most frequent errors, and last the summary, which stays on screen."""
        result = self.result
        lines = ["Correct, by class"]
        for class_name, recall in sorted(result.recalls.items(), key=lambda item: -item[1]):
            lines.append(f"  {recall:6.1%}  {escape_unprintable(class_name)}")
        top_confusions = result.find_top_confusions(MAX_LISTED_ERRORS)
        if top_confusions:
            lines += ["", "Worst confusions"]
            for true_class, predicted_class, count in top_confusions:
                lines.append(_format_error_line(true_class, predicted_class, count))
        if result.accuracy < 1:
            lines += ["", "Missed most often; add --inspect IMAGE to see why"]
            for sample_index, predicted_class, count in result.find_top_errors(MAX_LISTED_ERRORS):
                lines.append(_format_error_line(self.sample_names[sample_index], predicted_class, count))
        lines += ["", *self._format_model_notes(), self.format_summary()]
        return "\n".join(lines)

    def format_json(self) -> str:
        return json.dumps(self.to_dict())

    def to_dict(self) -> dict[str, object]:
        """Return the fields under their JSON keys."""
        result = self.result
        top_errors = [
            [self.sample_names[sample_index], predicted_class, count]
            for sample_index, predicted_class, count in result.find_top_errors(MAX_LISTED_ERRORS)
        ]
        indices_without_shape = result.sample_indices[result.predicted_labels == NO_SHAPE_INDEX]
        paths_without_shape = {self.sample_names[index] for index in indices_without_shape}
        fields: dict[str, object] = {
            "accuracy": result.accuracy,
            "std": result.accuracy_std,
            "classes": result.classes,
            "per_class": result.recalls,
            "confusion": result.confusion_matrix.tolist(),
            "worst_confusions": result.find_top_confusions(MAX_LISTED_ERRORS),
            "worst_misses": top_errors,
            "no_shape": sorted(paths_without_shape),
            "method": self.method,
            "protocol": self.splits.protocol,
            "splits": self.split_count,
            "trained_on": self.splits.training_directory,
            "tested_on": self.splits.test_directory,
            "duplicates": self.splits.duplicate_count,
            "left_out": [
                {"what": omission.description, "names": omission.names}
                for omission in self.splits.dataset.omissions
            ],
        }
        if score := self.model_score:
            fields |= {
                "model": self.model_name,
                "samples": len(result.sample_indices),
                "unknown": score.unknown_count,
                "top_class_accuracy": score.top_class_accuracy,
                "training_samples": int(score.is_training_sample.sum()),
                "unseen_accuracy": score.unseen_accuracy,
                "other_classes": score.foreign_classes,
                "other_samples": score.foreign_count,
                "other_samples_rejected": score.rejected_foreign_count,
            }
        return fields

    def save_predictions(self, path: Path) -> None:
        """Write a CSV row for each test of a sample. Splits are numbered from 1."""
        result = self.result
        tests = zip(
            result.split_indices,
            result.sample_indices,
            result.true_labels,
            result.predicted_labels,
            strict=True,
        )
        rows = [format_csv_row(PREDICTION_COLUMNS)]
        for split_index, sample_index, true_label, predicted_label in tests:
            cells = (
                split_index + 1,
                self.sample_names[sample_index],
                result.classes[true_label],
                result.get_class_name(predicted_label),
                true_label == predicted_label,
            )
            rows.append(format_csv_row(cells))
        # A spreadsheet needs the byte order mark to recognise UTF-8.
        save_bytes("".join(rows).encode("utf-8-sig", "backslashreplace"), path)

    def _format_model_notes(self) -> list[str]:
        """Return a line for each qualification of a finished model's accuracy."""
        score = self.model_score
        if score is None:
            return []
        lines = []
        test_count = len(self.result.sample_indices)
        if score.unknown_count:
            lines.append(
                f"Unknown, which counts as an error: {score.unknown_count:,} of {test_count:,}. "
                f"With --strictness 0, {score.top_class_accuracy:.2%} are correct."
            )
        if score.foreign_count:
            lines.append(
                f"Samples of classes that the model lacks, which are not scored: {score.foreign_count:,}. "
                f"It calls {score.rejected_foreign_count:,} of them unknown."
            )
        if training_count := int(score.is_training_sample.sum()):
            line = f"Among the model's training samples: {training_count:,} of {test_count:,}."
            if score.unseen_accuracy is not None:
                line += f" Of the others, {score.unseen_accuracy:.2%} are correct."
            lines.append(line)
        return lines


def _format_error_line(subject: str, predicted_class: str, count: int) -> str:
    return f"  {count:5} ×  {escape_unprintable(subject)} taken for {escape_unprintable(predicted_class)}"
