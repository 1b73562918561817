"""The card of one class: its name, its buttons and its sample grid."""

from typing import override

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent, QPen, QResizeEvent
from PySide6.QtWidgets import QMenu, QVBoxLayout, QWidget

from shapescope.app.models.gallery import paint_mean_outline
from shapescope.app.teach.class_name_edit import ClassNameEdit
from shapescope.app.teach.sample_grid import SampleGrid
from shapescope.app.teach.selection import Selection
from shapescope.app.teach.thumbnail_cache import ThumbnailCache
from shapescope.app.widgets.factories import (
    create_action,
    create_icon_button,
    create_label,
    create_menu_button,
    create_paragraph,
    create_row,
    create_text_button,
    create_tool_button,
)
from shapescope.app.widgets.text_formatting import format_count
from shapescope.core import Sample
from shapescope.core.data.training_set import TrainingSet
from shapescope.core.utils.array_types import Array

EMPTY_CLASS_HINT = "Hold R to record the object in view, drop pictures here, or add a drawing."
OUTLINE_SIZE = 28  # pixels; the side length of a pretrained class's mean outline


class ClassCard(QWidget):
    """Shows a class. `ClassList` connects its controls to the model."""

    images_requested = Signal()

    def __init__(self, name: str, selection: Selection, thumbnails: ThumbnailCache) -> None:
        super().__init__()
        self.name = name
        self._selection = selection
        self._pretrained_outline: Array | None = None
        self._is_drop_target = False
        self._is_filtered = False
        self.name_edit = ClassNameEdit(name)
        self.name_edit.focus_release_requested.connect(self.setFocus)
        self.expand_action = create_action(self, "Show all", self._update_expansion, checked=False)
        self.record_button = create_icon_button("webcam", "Hold to record")
        self.menu = QMenu(self)
        self.grid = SampleGrid(selection, thumbnails)
        self._count_label = create_label(style="muted")
        self._hint_label = create_paragraph(EMPTY_CLASS_HINT, "muted")
        self._expand_button = create_text_button(self.expand_action)
        self._header = self._create_header()
        layout = QVBoxLayout(self)
        layout.setContentsMargins(12, 6, 8, 8)
        layout.setSpacing(6)
        for widget in (self._header, self.grid, self._hint_label):
            layout.addWidget(widget)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        selection.changed.connect(self.update)

    def show_class(self, training_set: TrainingSet, sample_filter: set[Sample] | None) -> None:
        """Show the class's samples. A `sample_filter` expands the grid, and hides a card without a match."""
        samples = training_set.samples_by_class[self.name]
        matches = [sample for sample in reversed(samples) if sample_filter is None or sample in sample_filter]
        is_pretrained = self.name in training_set.class_mapping
        self._is_filtered = sample_filter is not None
        self._pretrained_outline = None
        if training_set.base and is_pretrained:
            base_index = training_set.class_mapping.index(self.name)
            self._pretrained_outline = training_set.base.mean_outlines[base_index]
        self._header.setContentsMargins(OUTLINE_SIZE + 6 if is_pretrained else 0, 0, 0, 0)
        self._count_label.setText(_format_sample_counts(samples, is_pretrained=is_pretrained))
        self._count_label.setToolTip("A group is one recording, drawing or file" if samples else "")
        self.grid.samples = matches
        self.grid.setVisible(bool(matches))
        self._hint_label.setVisible(not samples and not is_pretrained)
        self.setVisible(bool(matches) or not self._is_filtered)
        self._update_expansion()

    def set_drop_target(self, *, is_target: bool) -> None:
        """Set whether samples are being dragged over this card."""
        if is_target != self._is_drop_target:
            self._is_drop_target = is_target
            self.update()

    def _create_header(self) -> QWidget:
        add_images_action = create_action(self, "Add pictures…", self.images_requested.emit)
        return create_row(
            self.name_edit,
            self._count_label,
            self._expand_button,
            self.record_button,
            create_tool_button(add_images_action, "image-plus-outline"),
            create_menu_button("dots-vertical", "Rename, merge or delete", self.menu),
        )

    def _update_expansion(self) -> None:
        self.grid.set_expanded(is_expanded=self.expand_action.isChecked() or self._is_filtered)
        self.expand_action.setText("Show fewer" if self.expand_action.isChecked() else "Show all")
        is_collapsible = len(self.grid.samples) > self.grid.collapsed_capacity
        self._expand_button.setVisible(is_collapsible and not self._is_filtered)

    def _make_border_pen(self) -> QPen:
        colour = self.palette().highlight().color()
        if self._is_drop_target:
            return QPen(colour, 2, Qt.PenStyle.DashLine)
        if self._selection.current_class == self.name:
            return QPen(colour, 2, Qt.PenStyle.SolidLine)
        return QPen(Qt.PenStyle.NoPen)

    @override
    def resizeEvent(self, event: QResizeEvent) -> None:
        self._update_expansion()

    @override
    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setBrush(self.palette().base())
            painter.setPen(self._make_border_pen())
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(1, 1, -1, -1), 8, 8)
            if self._pretrained_outline is not None:
                rect = QRectF(12, 7, OUTLINE_SIZE, OUTLINE_SIZE)
                colour = self.palette().highlight().color()
                paint_mean_outline(painter, self._pretrained_outline, rect, colour)


def _format_sample_counts(samples: list[Sample], *, is_pretrained: bool) -> str:
    parts = ["built in"] if is_pretrained else []
    if samples:
        group_count = len({sample.group for sample in samples})
        parts.append(f"{format_count(len(samples), 'sample')} in {format_count(group_count, 'group')}")
    return " + ".join(parts)
