"""The panel with the drawing tools, the brush size, and the commands that apply to the whole drawing."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtGui import QAction, QActionGroup, QKeySequence

from shapescope.app.state.drawing_editor import MAX_BRUSH_SIZE, MIN_BRUSH_SIZE, DrawingEditor, Tool
from shapescope.app.widgets.factories import (
    create_action,
    create_label,
    create_row,
    create_slider,
    create_tool_button,
    create_undo_actions,
)
from shapescope.app.widgets.section import Section
from shapescope.core.data.drawing import Drawing
from shapescope.core.geometry.augmentation import make_rotation_matrix
from shapescope.core.utils.array_types import Array


class ToolSpec(NamedTuple):
    """How the window presents a tool."""

    text: str
    shortcut: str
    icon_name: str
    hint: str


TOOL_SPECS = {
    Tool.PEN: ToolSpec(
        "Outline &pen", "P", "fountain-pen-tip", "Draw an outline: it closes and fills by itself."
    ),
    Tool.BRUSH: ToolSpec(
        "&Brush", "B", "brush", "Paint. The right button erases, and [ and ] change the size."
    ),
    Tool.ERASER: ToolSpec("&Eraser", "E", "eraser", "Erase, or make a hole. [ and ] change the size."),
    Tool.POLYGON: ToolSpec(
        "Po&lygon", "L", "vector-polygon", "Click the corners, and end with Enter or a double click."
    ),
    Tool.FILL: ToolSpec(
        "&Fill", "G", "format-color-fill", "Click an enclosed area. The right button erases a piece."
    ),
    Tool.MOVE: ToolSpec("&Move", "V", "cursor-move", "Drag the drawing."),
    Tool.ROTATE: ToolSpec(
        "&Rotate", "R", "rotate-right", "Drag round the drawing. Shift turns in steps of 15°."
    ),
}
BRUSH_SIZE_FACTOR = 1.25  # for each press of [ or ]


class ToolPanel(Section):
    """Controls for a `DrawingEditor`. The undo callback may also undo adding a sample."""

    changed = Signal()  # the drawing, the tool or the brush size

    def __init__(self, editor: DrawingEditor, undo: Callable[[], None]) -> None:
        super().__init__("Tools")
        self._editor = editor
        self.tool_actions = self._create_tool_actions()
        self.undo_action, self.redo_action = create_undo_actions(
            self, partial(self._apply_edit, undo), partial(self._apply_edit, editor.redo)
        )
        self.clear_action = create_action(
            self, "&Clear", partial(self._apply_edit, self._clear_drawing), "Del"
        )
        self.clear_action.setShortcuts([QKeySequence("Del"), QKeySequence("Backspace")])
        self.transform_actions = [
            self._create_transform_action("Flip &left to right", "H", np.diag((-1, 1))),
            self._create_transform_action("Flip &top to bottom", "Shift+H", np.diag((1, -1))),
            self._create_transform_action(
                "Turn a &quarter", "Shift+R", make_rotation_matrix(np.pi / 2).round()
            ),
        ]
        self.size_slider = create_slider("Brush size", MIN_BRUSH_SIZE, MAX_BRUSH_SIZE, editor.brush_size)
        self.size_slider.valueChanged.connect(self._set_brush_size)
        self.brush_size_actions = [
            create_action(self, "&Smaller brush", self._decrease_brush_size, "["),
            create_action(self, "Lar&ger brush", self._increase_brush_size, "]"),
        ]
        self.tool_buttons = {
            tool: create_tool_button(self.tool_actions[tool], spec.icon_name)
            for tool, spec in TOOL_SPECS.items()
        }
        self._build_layout()

    @property
    def tool_hint(self) -> str:
        """The instructions for the selected tool."""
        return TOOL_SPECS[self._editor.tool].hint

    def update_undo_actions(self) -> None:
        self.undo_action.setEnabled(bool(self._editor.history.undo_stack or self._editor.gesture_points))
        self.redo_action.setEnabled(bool(self._editor.history.redo_stack))

    def _create_tool_actions(self) -> dict[Tool, QAction]:
        exclusive_group = QActionGroup(self)
        actions = {}
        for tool, spec in TOOL_SPECS.items():
            select_tool = partial(self._select_tool, tool)
            is_selected = tool == self._editor.tool
            actions[tool] = create_action(self, spec.text, select_tool, spec.shortcut, checked=is_selected)
            exclusive_group.addAction(actions[tool])
        return actions

    def _create_transform_action(self, text: str, shortcut: str, matrix: Array) -> QAction:
        edit = partial(self._editor.apply_transform, matrix)
        return create_action(self, text, partial(self._apply_edit, edit), shortcut)

    def _build_layout(self) -> None:
        self.header_layout.addWidget(create_tool_button(self.undo_action, "undo"))
        self.header_layout.addWidget(create_tool_button(self.redo_action, "redo"))
        self.header_layout.addWidget(create_tool_button(self.clear_action, "delete-outline"))
        self.header_layout.setSpacing(2)
        for button in self.tool_buttons.values():
            button.setObjectName("tool")
        self.column_layout.addWidget(create_row(*self.tool_buttons.values()))
        horizontal_flip, vertical_flip, _ = self.transform_actions
        self.column_layout.addWidget(
            create_row(
                create_label("Brush size", "muted"),
                self.size_slider,
                create_tool_button(horizontal_flip, "flip-horizontal"),
                create_tool_button(vertical_flip, "flip-vertical"),
            )
        )

    def _apply_edit(self, edit: Callable[[], None]) -> None:
        edit()
        self.changed.emit()

    def _clear_drawing(self) -> None:
        self._editor.replace_drawing(Drawing())

    def _select_tool(self, tool: Tool) -> None:
        self._editor.finish_gesture()
        self._editor.tool = tool
        self.changed.emit()

    def _set_brush_size(self, size: int) -> None:
        self._editor.brush_size = size
        self.changed.emit()

    def _decrease_brush_size(self) -> None:
        self.size_slider.setValue(int(self._editor.brush_size / BRUSH_SIZE_FACTOR))

    def _increase_brush_size(self) -> None:
        self.size_slider.setValue(int(self._editor.brush_size * BRUSH_SIZE_FACTOR) + 1)
