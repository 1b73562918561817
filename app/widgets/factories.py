"""Factory functions for labels, actions, buttons and rows, configured alike in every panel.

A `style` parameter is an object name that assets/style.qss selects on.
"""

from collections.abc import Callable, Iterable

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence, QShortcut
from PySide6.QtWidgets import (
    QAbstractItemView,
    QComboBox,
    QHBoxLayout,
    QLabel,
    QMenu,
    QSizePolicy,
    QSlider,
    QToolButton,
    QWidget,
)

from shapescope.app.widgets.icons import get_icon


def create_label(text: str = "", style: str = "") -> QLabel:
    """Create a plain-text label, so that a file or class name is never interpreted as HTML."""
    label = QLabel(text)
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setObjectName(style)
    return label


def create_paragraph(text: str = "", style: str = "") -> QLabel:
    """Create a word-wrapped plain-text label."""
    label = create_label(text, style)
    label.setWordWrap(True)
    # A long name must not widen the panel.
    policy = QSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    policy.setHeightForWidth(True)
    label.setSizePolicy(policy)
    return label


def format_shortcut(keys: str) -> str:
    """Return this system's name for the portable `keys`: "Ctrl+Z" is "⌘Z" on macOS."""
    return QKeySequence(keys).toString(QKeySequence.SequenceFormat.NativeText)


def create_action(
    parent: QWidget, text: str, callback: Callable[[], object], keys: str = "", *, checked: bool | None = None
) -> QAction:
    """Create an action with the shortcut `keys`. It is checkable unless `checked` is None."""
    action = QAction(text, parent)
    action.setShortcut(QKeySequence(keys))
    title = text.replace("&", "")
    action.setToolTip(f"{title} ({format_shortcut(keys)})" if keys else title)
    action.setIconVisibleInMenu(False)
    if checked is not None:
        action.setCheckable(True)
        action.setChecked(checked)
    action.triggered.connect(lambda: callback())  # drops the signal's `checked` argument
    return action


def create_undo_actions(
    parent: QWidget, undo: Callable[[], object], redo: Callable[[], object]
) -> tuple[QAction, QAction]:
    """Create the Undo action and the Redo action."""
    undo_action = create_action(parent, "&Undo", undo, "Ctrl+Z")
    redo_action = create_action(parent, "&Redo", redo, "Ctrl+Shift+Z")
    redo_action.setShortcuts([redo_action.shortcut(), QKeySequence("Ctrl+Y")])
    return undo_action, redo_action


def connect_activation(view: QAbstractItemView, callback: Callable[[], object]) -> None:
    """Call `callback` when an item of `view` is clicked, or Enter is pressed in it."""
    view.clicked.connect(lambda: callback())
    shortcut = QShortcut(view)
    shortcut.setKeys([QKeySequence("Return"), QKeySequence("Enter")])
    shortcut.setContext(Qt.ShortcutContext.WidgetShortcut)
    shortcut.activated.connect(callback)


def create_tool_button(action: QAction, icon_name: str) -> QToolButton:
    action.setIcon(get_icon(icon_name))
    button = QToolButton()
    button.setDefaultAction(action)
    return button


def create_icon_button(icon_name: str, name: str) -> QToolButton:
    button = QToolButton()
    button.setIcon(get_icon(icon_name))
    button.setToolTip(name)
    button.setAccessibleName(name)
    return button


def create_menu_button(icon_name: str, name: str, menu: QMenu) -> QToolButton:
    button = create_icon_button(icon_name, name)
    button.setMenu(menu)
    button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
    return button


def create_text_button(action: QAction, style: str = "text") -> QToolButton:
    button = QToolButton()
    button.setObjectName(style)
    button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextOnly)
    button.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
    button.setDefaultAction(action)
    return button


def create_slider(name: str, minimum: int, maximum: int, value: int) -> QSlider:
    slider = QSlider(Qt.Orientation.Horizontal)
    slider.setRange(minimum, maximum)
    slider.setValue(value)
    slider.setAccessibleName(name)
    slider.setToolTip(name)
    return slider


def create_combo_box(name: str, items: Iterable[tuple[str, object]] = ()) -> QComboBox:
    """Create a combo box from (text, data) pairs."""
    combo_box = QComboBox()
    combo_box.setAccessibleName(name)
    combo_box.setToolTip(name)
    combo_box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    for text, data in items:
        combo_box.addItem(text, data)
    return combo_box


def create_row(*widgets: QWidget | None) -> QWidget:
    """Lay out `widgets` horizontally. Combo boxes, paragraphs and None, a spacer, take the spare width."""
    row = QWidget()
    layout = QHBoxLayout(row)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(6)
    for widget in widgets:
        if widget is None:
            layout.addStretch(1)
        else:
            ignores_size_hint = widget.sizePolicy().horizontalPolicy() == QSizePolicy.Policy.Ignored
            stretch = 1 if ignores_size_hint or isinstance(widget, QComboBox) else 0
            layout.addWidget(widget, stretch)
    return row
