"""Keyboard navigation: a tab order that follows the layout, and a ring around the focused widget."""

from collections.abc import Iterator
from functools import cmp_to_key
from itertools import pairwise
from typing import override

from PySide6.QtCore import QEvent, QObject, QRectF, Qt
from PySide6.QtGui import QFocusEvent, QKeyEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QAbstractButton, QAbstractSlider, QTabBar, QWidget

Key = Qt.Key
# Window shortcuts that a focused widget of each type receives as ordinary key presses.
SHORTCUT_OVERRIDES = {
    QAbstractButton: (Key.Key_Space,),
    QAbstractSlider: (Key.Key_Left, Key.Key_Right),
    QTabBar: (Key.Key_Left, Key.Key_Right),
}
ENTER_KEYS = (Key.Key_Return, Key.Key_Enter)
TEMPORARY_FOCUS_REASONS = (Qt.FocusReason.PopupFocusReason, Qt.FocusReason.ActiveWindowFocusReason)


def set_tab_order_by_layout(window: QWidget) -> None:
    """Set the tab order to the reading order. Qt's default is the order of construction."""
    tab_stops = [
        widget for widget in _walk_visible_widgets(window) if widget.focusPolicy() & Qt.FocusPolicy.TabFocus
    ]
    for first, second in pairwise(tab_stops):
        QWidget.setTabOrder(first, second)


def _walk_visible_widgets(parent: QWidget) -> Iterator[QWidget]:
    """Yield `parent` and its visible descendants, depth first and in reading order."""
    yield parent
    # The order comes from geometry, not from layouts: PySide's wrappers of layout items outlive the
    # deleted items, and are then mistaken for later objects.
    children = [
        child
        for child in parent.children()
        if isinstance(child, QWidget) and child.isVisible() and not child.isWindow()
    ]
    for child in sorted(children, key=cmp_to_key(_compare_positions)):
        yield from _walk_visible_widgets(child)


def _compare_positions(first: QWidget, second: QWidget) -> int:
    is_same_row = first.y() < second.geometry().bottom() and second.y() < first.geometry().bottom()
    return first.x() - second.x() if is_same_row else first.y() - second.y()


class FocusRing(QWidget):
    """An outline that deletes itself when `widget` loses the focus.

    While it exists, `SHORTCUT_OVERRIDES` apply, and Enter presses a button as Space does.
    """

    def __init__(self, widget: QWidget) -> None:
        super().__init__(widget)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.resize(widget.size())
        widget.installEventFilter(self)
        self.show()

    @override
    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent):
            return _filter_key_event(watched, event)
        if isinstance(event, QFocusEvent):
            if event.lostFocus() and event.reason() not in TEMPORARY_FOCUS_REASONS:
                watched.removeEventFilter(self)
                self.deleteLater()
        elif event.type() == QEvent.Type.Resize and isinstance(watched, QWidget):
            self.resize(watched.size())
        return False

    @override
    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(self.window().palette().text().color(), 2))
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(1, 1, -1, -1), 5, 5)


def _filter_key_event(widget: QObject, event: QKeyEvent) -> bool:
    """Return whether the event is consumed."""
    if event.type() == QEvent.Type.ShortcutOverride:
        for widget_type, keys in SHORTCUT_OVERRIDES.items():
            if isinstance(widget, widget_type) and event.key() in keys:
                event.accept()
                return True
    elif isinstance(widget, QAbstractButton) and event.key() in ENTER_KEYS:
        widget.event(QKeyEvent(event.type(), Key.Key_Space, event.modifiers(), "", event.isAutoRepeat()))
        return True
    return False
