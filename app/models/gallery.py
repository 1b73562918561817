"""A grid of a model's classes, each drawn as its mean outline."""

from typing import override

import numpy as np
from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QListWidget, QSizePolicy, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from shapescope.app.rendering.fonts import set_font_size
from shapescope.app.rendering.qt_arrays import to_painter_path
from shapescope.app.widgets.text_formatting import escape_tooltip
from shapescope.core import Model
from shapescope.core.utils.array_types import Array

DEFAULT_CELL_SIZE = QSize(69, 70)
LARGE_CELL_SIZE = QSize(69, 86)
WIDE_CELL_SIZE = QSize(138, 70)
MAX_LARGE_CELL_COUNT = 12
MAX_MEAN_NAME_LENGTH = 12  # characters; longer names, such as those of species, get wide cells
HOVER_OR_FOCUS = QStyle.StateFlag.State_MouseOver | QStyle.StateFlag.State_HasFocus


def paint_mean_outline(painter: QPainter, outline: Array, rect: QRectF, colour: QColor) -> None:
    """Fill the result of `compute_mean_outline`, centred in `rect` and scaled to its height."""
    centre = np.array((rect.center().x(), rect.center().y()))
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.fillPath(to_painter_path(outline * rect.height() / 2 + centre), colour)


class ClassGallery(QListWidget):
    """Lists a model's classes. After `enable_clicks`, the cells look like buttons that add a sample."""

    def __init__(self) -> None:
        super().__init__()
        self.class_names: list[str] = []
        self.mean_outlines: dict[str, Array] = {}
        self.cell_size = DEFAULT_CELL_SIZE
        self.is_clickable = False
        self.setAccessibleName("Classes that the model knows")
        self.setViewMode(QListWidget.ViewMode.IconMode)
        self.setMovement(QListWidget.Movement.Static)
        self.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        self.setUniformItemSizes(True)
        self.setMinimumHeight(DEFAULT_CELL_SIZE.height() + 4)
        # The gallery takes whatever height the panel's other widgets leave.
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
        self.setItemDelegate(_CellDelegate(self))

    def enable_clicks(self) -> None:
        self.is_clickable = True
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor)

    def show_model(self, model: Model) -> None:
        """List the user's classes before the pretrained ones, and empty classes only if `is_clickable`."""
        self.mean_outlines = dict(zip(model.classes, model.mean_outlines, strict=True))
        names = [
            name
            for name in model.training_set.classes_inherited_last
            if self.is_clickable or name in self.mean_outlines
        ]
        if names != self.class_names:
            self._set_items(names)
        self.viewport().update()

    def _set_items(self, names: list[str]) -> None:
        self.class_names = names
        self.cell_size = _choose_cell_size(names)
        self.clear()
        self.addItems(names)
        item_model = self.model()
        for row, name in enumerate(names):
            item_model.setData(item_model.index(row, 0), escape_tooltip(name), Qt.ItemDataRole.ToolTipRole)


def _choose_cell_size(names: list[str]) -> QSize:
    if sum(len(name) for name in names) > MAX_MEAN_NAME_LENGTH * len(names):
        return WIDE_CELL_SIZE
    return LARGE_CELL_SIZE if len(names) <= MAX_LARGE_CELL_COUNT else DEFAULT_CELL_SIZE


class _CellDelegate(QStyledItemDelegate):
    def __init__(self, gallery: ClassGallery) -> None:
        super().__init__(gallery)
        self._gallery = gallery

    @override
    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> QSize:
        return self._gallery.cell_size

    @override
    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        name = self._gallery.class_names[index.row()]
        outline = self._gallery.mean_outlines.get(name)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if outline is not None:
            outline_rect = QRectF(option.rect).adjusted(0, 5, 0, -17)
            paint_mean_outline(painter, outline, outline_rect, option.palette.highlight().color())
        _paint_name(painter, option, name)
        if self._gallery.is_clickable:
            _paint_add_indicator(painter, option, is_empty=outline is None)
        painter.restore()


def _paint_name(painter: QPainter, option: QStyleOptionViewItem, name: str) -> None:
    set_font_size(painter, 11)
    painter.setPen(option.palette.text().color())
    text = painter.fontMetrics().elidedText(name, Qt.TextElideMode.ElideRight, option.rect.width() - 2)
    painter.drawText(QRectF(option.rect), Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignBottom, text)


def _paint_add_indicator(painter: QPainter, option: QStyleOptionViewItem, *, is_empty: bool) -> None:
    """Paint a plus sign on an empty class, and a plus sign and a border on the hovered or focused one."""
    is_highlighted = bool(option.state & HOVER_OR_FOCUS)
    if not (is_highlighted or is_empty):
        return
    rect = QRectF(option.rect)
    top_right = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignTop
    set_font_size(painter, 18)
    painter.setPen(option.palette.highlight().color())
    painter.drawText(rect.adjusted(0, 0, -4, 0), Qt.AlignmentFlag.AlignCenter if is_empty else top_right, "+")
    if is_highlighted:
        painter.drawRoundedRect(rect.adjusted(0.5, 0.5, -0.5, -0.5), 6, 6)
