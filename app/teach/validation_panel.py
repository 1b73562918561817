"""The cross-validation report: accuracy, confusions, flagged samples, and settings that may resolve them."""

from functools import partial
from typing import NamedTuple

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox

from shapescope.app.state.model_store import ModelStore, Validation
from shapescope.app.teach.confusion_matrix import MAX_CLASS_COUNT, ConfusionMatrix, describe_cell
from shapescope.app.widgets.factories import create_action, create_paragraph, create_row, create_text_button
from shapescope.app.widgets.section import Section
from shapescope.app.widgets.text_formatting import format_count
from shapescope.core import Sample
from shapescope.core.data.samples import describe_stored_crops
from shapescope.core.evaluation.cross_validation import EvaluationResult
from shapescope.core.evaluation.validation_report import SettingSuggestion, ValidationReport


class _SettingText(NamedTuple):
    title: str
    tooltip: str


SETTING_TEXTS = {
    "upright": _SettingText(
        "Orientation matters", "For thumbs up against thumbs down, or left against right arrows"
    ),
    "sized": _SettingText(
        "Size matters", "For small against large nuts. With the mat or a scale, the camera may move"
    ),
    "appearance": _SettingText(
        "Colour and texture matter",
        "For a lemon against a lime. The model then stores a small photograph of each sample",
    ),
    "fill_outlines": _SettingText("Pen outlines count as filled", "For drawings on paper"),
    "only_hands": _SettingText("Only hands", "For gestures. Other things are left out, and arms are cut off"),
}
DETECTION_SETTINGS = ("fill_outlines", "only_hands")  # no fitted classifier depends on them
LOCKED_SETTING_TOOLTIP = "A shipped model keeps its own: start a new one to choose"
MAX_LISTED_CLASS_COUNT = 3  # classes that need a second group, and are named in the summary


class ValidationPanel(Section):
    """Shows `ModelStore.latest_validation`. Its owner calls `show_report` and `refresh`."""

    filter_requested = Signal(object, str)  # a set of samples, and its description
    message_posted = Signal(str)

    def __init__(self, model_store: ModelStore) -> None:
        super().__init__("Accuracy")
        self._model_store = model_store
        self.sample_warnings: dict[Sample, str] = {}  # the text for the tile of each flagged sample
        self.accuracy_label = create_paragraph(style="figure")
        self.accuracy_label.setWordWrap(False)
        self.summary_label = create_paragraph(style="muted")
        self.suggestion_label = create_paragraph()
        self.crop_label = create_paragraph(style="muted")
        self.size_label = create_paragraph(style="muted")
        accept_action = create_action(self, "Turn it on", self._accept_suggestion)
        self.accept_button = create_text_button(accept_action, "primary")
        self._suggestion_row = create_row(self.suggestion_label, self.accept_button)
        self._flagged_label = create_paragraph()
        self.show_flagged_button = create_text_button(create_action(self, "Show", self._filter_by_flag))
        self._flagged_row = create_row(self._flagged_label, self.show_flagged_button)
        self.matrix = ConfusionMatrix()
        self.matrix.cell_activated.connect(self._filter_by_cell)
        self.check_boxes = {name: QCheckBox(text.title) for name, text in SETTING_TEXTS.items()}
        for name, check_box in self.check_boxes.items():
            check_box.clicked.connect(partial(self._apply_check_box, name))
        for widget in (
            self.accuracy_label,
            self.summary_label,
            self._suggestion_row,
            self._flagged_row,
            self.matrix,
            create_row(self.check_boxes["upright"], self.check_boxes["sized"]),
            self.size_label,
            create_row(self.check_boxes["fill_outlines"], self.check_boxes["only_hands"]),
            self.check_boxes["appearance"],
            self.crop_label,
        ):
            self.column_layout.addWidget(widget)
        self.column_layout.addStretch()

    def refresh(self) -> None:
        """Update the check boxes after an edit, and disable a report that the edit has outdated."""
        self._update_check_boxes()
        has_samples = bool(self._model_store.training_set.samples)
        if has_samples and self._model_store.latest_validation is None:
            self.summary_label.clear()
        is_current = has_samples and self._model_store.is_validated
        self.note_label.setText("checking…" if has_samples and not is_current else "")
        # An outdated report is disabled, not hidden, so that the layout does not shift with each edit.
        for widget in (self.accuracy_label, self.matrix, self._suggestion_row, self._flagged_row):
            widget.setEnabled(is_current)

    def show_report(self) -> None:
        validation = self._model_store.latest_validation if self._model_store.training_set.samples else None
        self.summary_label.setText(_format_summary(validation))
        self._show_result(validation.report.result if validation else None)
        self._show_suggestion(validation.report.suggestion if validation else None)
        self._show_flagged_samples(validation)
        self.refresh()

    def _update_check_boxes(self) -> None:
        training_set = self._model_store.training_set
        settings = training_set.settings
        self.check_boxes["upright"].setChecked(settings.upright)
        self.check_boxes["sized"].setChecked(settings.sized)
        self.size_label.setText(training_set.size_basis.describe_unit())
        self.size_label.setVisible(settings.sized)
        self.check_boxes["appearance"].setChecked(settings.appearance)
        self.crop_label.setText(describe_stored_crops(training_set.samples) if settings.appearance else "")
        self.crop_label.setVisible(settings.appearance)
        self.check_boxes["fill_outlines"].setChecked(settings.fill_outlines)
        self.check_boxes["only_hands"].setChecked(settings.only_hands)
        for name, check_box in self.check_boxes.items():
            is_locked = training_set.base is not None and name not in DETECTION_SETTINGS
            check_box.setEnabled(not is_locked)
            check_box.setToolTip(LOCKED_SETTING_TOOLTIP if is_locked else SETTING_TEXTS[name].tooltip)

    def _show_result(self, result: EvaluationResult | None) -> None:
        if result:
            percentage = int(100 * result.accuracy + 1e-9)  # rounded down, so that 100% means no errors
            self.accuracy_label.setText(f"{percentage}% right")
            self.matrix.show_result(result)
        self.accuracy_label.setVisible(bool(result))
        self.matrix.setVisible(bool(result))

    def _show_suggestion(self, suggestion: SettingSuggestion | None) -> None:
        if suggestion:
            title = SETTING_TEXTS[suggestion.setting].title
            first_class, second_class = suggestion.classes
            self.suggestion_label.setText(f"“{title}” would tell “{first_class}” from “{second_class}”.")
        self._suggestion_row.setVisible(bool(suggestion))

    def _show_flagged_samples(self, validation: Validation | None) -> None:
        self.sample_warnings = {}
        if validation:
            samples = validation.training_set.samples
            for index in validation.report.outliers:
                self.sample_warnings[samples[index]] = "outline?"
            for index, predicted_class in validation.report.mislabelled.items():
                self.sample_warnings[samples[index]] = f"{predicted_class}?"
            self._flagged_label.setText(_format_flagged_counts(validation.report))
        self._flagged_row.setVisible(bool(self.sample_warnings))

    def _apply_check_box(self, name: str, *_: object) -> None:
        self._set_setting(name, value=self.check_boxes[name].isChecked())

    def _accept_suggestion(self) -> None:
        validation = self._model_store.latest_validation
        if validation and validation.report.suggestion:
            self._set_setting(validation.report.suggestion.setting, value=True)

    def _set_setting(self, name: str, *, value: bool) -> None:
        training_set = self._model_store.training_set
        settings = training_set.settings.with_assignments([f"{name}={value}"])
        self._model_store.edit(training_set.with_settings(settings))
        if name == "appearance" and value:
            self.message_posted.emit(describe_stored_crops(training_set.samples))

    def _filter_by_flag(self) -> None:
        self.filter_requested.emit(
            set(self.sample_warnings), format_count(len(self.sample_warnings), "doubtful sample")
        )

    def _filter_by_cell(self, true_label: int, predicted_label: int) -> None:
        validation = self._model_store.latest_validation
        if validation is None or validation.report.result is None:
            return
        result = validation.report.result
        is_in_cell = (result.true_labels == true_label) & (result.predicted_labels == predicted_label)
        indices = result.sample_indices[is_in_cell]
        samples = {validation.training_set.samples[index] for index in indices}
        description = describe_cell(len(indices), result.classes[true_label], result.classes[predicted_label])
        self.filter_requested.emit(samples, description)


def _format_flagged_counts(report: ValidationReport) -> str:
    sentences = []
    if report.mislabelled:
        sentences.append(f"{format_count(len(report.mislabelled), 'sample')} may be mislabelled.")
    if report.outliers:
        sentences.append(f"{format_count(len(report.outliers), 'sample')} may be badly segmented.")
    return " ".join(sentences)


def _format_summary(validation: Validation | None) -> str:
    """Explain how the accuracy was measured, or what is missing to measure it."""
    if validation is None:
        return "Add samples of two classes, and this shows how well they are told apart."
    if len(validation.training_set.predictable_classes) < 2:
        return "Add samples of a second class, and this shows how well the two are told apart."
    result = validation.report.result
    duplicate_text = ""
    if duplicate_count := validation.report.duplicate_count:
        duplicate_text = f" {format_count(duplicate_count, 'duplicate')} joined the group of the original."
    if result is None:
        class_text = _format_class_names(validation.report.single_group_classes)
        return (
            f"Add a second recording, drawing or picture of {class_text} to see the accuracy. "
            f"The frames of one recording are too alike to test each other.{duplicate_text}"
        )
    sample_text = format_count(len(result.sample_indices), "sample")
    summary = (
        f"Of {sample_text}, each tested by fast without its own group.{duplicate_text} "
        "Rows are classes, and columns answers: click a cell to see its samples."
    )
    if len(result.recalls) > MAX_CLASS_COUNT:
        summary += f" These are the {MAX_CLASS_COUNT} most confused classes."
    return summary


def _format_class_names(names: list[str]) -> str:
    text = ", ".join(f"“{name}”" for name in names[:MAX_LISTED_CLASS_COUNT])
    if len(names) > MAX_LISTED_CLASS_COUNT:
        text += f" and {len(names) - MAX_LISTED_CLASS_COUNT} more"
    return text
