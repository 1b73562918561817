"""The scrolling list of class cards, with the actions that edit classes and samples."""

import itertools
from functools import partial

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QApplication, QMenu, QScrollArea, QVBoxLayout, QWidget

from shapescope.app.state.model_store import ModelStore
from shapescope.app.teach.class_card import ClassCard
from shapescope.app.teach.sample_grid import TILE_PITCH
from shapescope.app.teach.selection import Selection
from shapescope.app.teach.thumbnail_cache import ThumbnailCache
from shapescope.app.widgets.factories import create_action, format_shortcut
from shapescope.app.widgets.text_formatting import escape_menu_text, format_count
from shapescope.core import Sample


class ClassList(QScrollArea):
    """Holds a `ClassCard` for each class. Its owner calls `refresh` after every edit of the training set."""

    images_requested = Signal()  # for the current class
    filter_reset_requested = Signal()
    record_button_toggled = Signal(bool)  # a card's record button was pressed (True) or released (False)
    message_posted = Signal(str)

    def __init__(self, model_store: ModelStore, inspect_action: QAction) -> None:
        super().__init__(widgetResizable=True)
        self.setObjectName("classes")
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._model_store = model_store
        self._inspect_action = inspect_action
        self.selection = Selection(self)
        self.thumbnail_cache = ThumbnailCache(self)
        self.cards: dict[str, ClassCard] = {}
        self.sample_filter: set[Sample] | None = None  # the samples to show; None shows all
        self._create_actions()
        self._container = QWidget()
        self._card_layout = QVBoxLayout(self._container)
        self._card_layout.setContentsMargins(12, 2, 10, 12)
        self._card_layout.setSpacing(6)
        self._card_layout.addStretch()
        self.setWidget(self._container)
        self.selection.changed.connect(self._update_action_states)
        QApplication.instance().focusChanged.connect(self._select_focused_class)  # type: ignore[union-attr]
        self._update_action_states()

    def refresh(self) -> None:
        """Synchronise the cards and the selection with the training set."""
        training_set = self._model_store.training_set
        for name in self.cards.keys() - training_set.classes:
            self._remove_card(name)
        for index, name in enumerate(training_set.classes_inherited_last):
            card = self.cards.get(name) or self._create_card(name)
            if self._card_layout.indexOf(card) != index:
                self._card_layout.insertWidget(index, card)
            card.show_class(training_set, self.sample_filter)
        if self.selection.current_class not in self.cards:
            user_classes = (name for name in training_set.classes if name not in training_set.class_mapping)
            self.selection.set_current_class(next(user_classes, None))
        if self.selection.samples:
            self.selection.set_samples(self.selection.samples.intersection(training_set.samples))

    def find_card_at(self, global_position: QPoint) -> ClassCard | None:
        if not _contains_position(self.viewport(), global_position):
            return None
        for card in self.cards.values():
            if card.isVisible() and _contains_position(card, global_position):
                return card
        return None

    def find_unused_name(self) -> str:
        """Return the first name of the form "Class N" that no class has."""
        names = (f"Class {index}" for index in itertools.count(1))
        return next(name for name in names if name not in self._model_store.training_set.classes)

    def add_class(self) -> str:
        """Add a class with an unused name, make it current, and return the name."""
        name = self.find_unused_name()
        self._model_store.edit(self._model_store.training_set.with_class(name))
        self.selection.set_current_class(name)
        return name

    def rename_current_class(self) -> None:
        """Scroll to the current class, and start editing its name."""
        if card := self._get_current_card():
            # A new card has no geometry until the layout has run.
            self._card_layout.activate()
            self._container.resize(self._container.width(), self._card_layout.sizeHint().height())
            self.ensureWidgetVisible(card)
            card.name_edit.start_editing()

    def _create_actions(self) -> None:
        self.add_class_action = create_action(self, "Add a &class", self._add_and_rename_class, "Ctrl+K")
        self.delete_samples_action = create_action(self, "&Delete samples", self._delete_samples, "Del")
        self.delete_samples_action.setShortcuts([QKeySequence("Del"), QKeySequence("Backspace")])
        self.rename_class_action = create_action(self, "Re&name the class", self.rename_current_class, "F2")
        self.select_class_action = create_action(
            self, "Select &all of the class", self._select_class, "Ctrl+A"
        )
        self.select_group_action = create_action(
            self, "Select the whole &group", self._select_groups, "Ctrl+G"
        )
        self.move_menu = QMenu("&Move samples to", self)
        self.move_menu.aboutToShow.connect(self._populate_move_menu)

    def _update_action_states(self) -> None:
        for action in (self.delete_samples_action, self.select_group_action, self.move_menu.menuAction()):
            action.setEnabled(bool(self.selection.samples))

    # Cards

    def _create_card(self, name: str) -> ClassCard:
        card = ClassCard(name, self.selection, self.thumbnail_cache)
        self.cards[name] = card
        card.name_edit.renamed.connect(partial(self._rename_class, card))
        card.menu.aboutToShow.connect(partial(self._populate_class_menu, card))
        for signal in (card.record_button.pressed, card.images_requested):
            signal.connect(lambda: self.selection.set_current_class(card.name))
        card.images_requested.connect(self.images_requested)
        card.record_button.pressed.connect(lambda: self.record_button_toggled.emit(True))
        card.record_button.released.connect(lambda: self.record_button_toggled.emit(False))
        card.grid.selection_dragged.connect(self._handle_drag)
        card.grid.selection_dropped.connect(self._handle_drop)
        card.grid.sample_activated.connect(self._inspect_action.trigger)
        card.grid.scroll_requested.connect(self._scroll_to_position)
        card.grid.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        move_action = self.move_menu.menuAction()
        card.grid.addActions(
            [
                self._inspect_action,
                move_action,
                self.delete_samples_action,
                self.select_group_action,
                self.select_class_action,
            ]
        )
        return card

    def _remove_card(self, name: str) -> None:
        card = self.cards.pop(name)
        self._card_layout.removeWidget(card)
        if card.isAncestorOf(self.window().focusWidget() or self):
            self.setFocus()
        card.hide()
        card.deleteLater()

    def _get_current_card(self) -> ClassCard | None:
        return self.cards.get(self.selection.current_class or "")

    def _select_focused_class(self, _previous_widget: QWidget | None, focused_widget: QWidget | None) -> None:
        for card in self.cards.values():
            if focused_widget and card.isAncestorOf(focused_widget):
                self.selection.set_current_class(card.name)

    # Editing classes

    def _add_and_rename_class(self) -> None:
        self.filter_reset_requested.emit()
        self.add_class()
        self.rename_current_class()

    def _rename_class(self, card: ClassCard, new_name: str) -> None:
        """Rename the card's class, or merge it into the class that is already called `new_name`."""
        old_name = card.name
        is_merge = new_name in self.cards
        if not is_merge:
            # The card is reused, because the click that ended the editing may be on one of its buttons.
            self.cards[new_name] = self.cards.pop(old_name)
            card.name = new_name
            card.name_edit.set_name(new_name)
        self.selection.set_current_class(new_name)
        self._model_store.edit(self._model_store.training_set.with_class_renamed(old_name, new_name))
        if is_merge:
            undo_keys = format_shortcut("Ctrl+Z")
            self.message_posted.emit(f"Merged “{old_name}” into “{new_name}”. {undo_keys} parts them again.")

    def _populate_class_menu(self, card: ClassCard) -> None:
        card.menu.clear()
        card.menu.addAction("Rename", card.name_edit.start_editing)
        merge_menu = card.menu.addMenu("Merge into")
        for name in self._model_store.training_set.classes_inherited_last:
            if name != card.name:
                merge_menu.addAction(escape_menu_text(name), partial(self._rename_class, card, name))
        card.menu.addAction("Delete the class", partial(self._delete_class, card.name))

    def _delete_class(self, name: str) -> None:
        self._model_store.edit(self._model_store.training_set.without_class(name))
        self.message_posted.emit(f"Deleted “{name}”. Undo ({format_shortcut('Ctrl+Z')}) brings it back.")

    # Selecting and editing samples

    def _select_class(self) -> None:
        if card := self._get_current_card():
            card.expand_action.setChecked(True)  # so that Del deletes no hidden sample
            self.refresh()
            self.selection.set_samples(card.grid.samples)

    def _select_groups(self) -> None:
        groups = {(sample.label, sample.group) for sample in self.selection.samples}
        listed_samples = (sample for card in self.cards.values() for sample in card.grid.samples)
        self.selection.set_samples(
            sample for sample in listed_samples if (sample.label, sample.group) in groups
        )

    def _delete_samples(self) -> None:
        samples = self.selection.samples
        self._model_store.edit(self._model_store.training_set.without_samples(samples))
        undo_keys = format_shortcut("Ctrl+Z")
        self.message_posted.emit(f"Deleted {format_count(len(samples), 'sample')}. Undo is {undo_keys}.")

    def _populate_move_menu(self) -> None:
        self.move_menu.clear()
        for name in self._model_store.training_set.classes_inherited_last:
            self.move_menu.addAction(escape_menu_text(name), partial(self._move_samples, name))

    def _move_samples(self, class_name: str) -> None:
        if samples := {sample for sample in self.selection.samples if sample.label != class_name}:
            self._model_store.edit(self._model_store.training_set.with_samples_moved(samples, class_name))
            self.message_posted.emit(f"Moved {format_count(len(samples), 'sample')} to “{class_name}”.")

    # Dragging samples between cards

    def _handle_drag(self, global_position: QPoint) -> None:
        self._scroll_to_position(global_position)
        self._highlight_drop_target(self.find_card_at(global_position))
        self.viewport().setCursor(Qt.CursorShape.DragMoveCursor)

    def _handle_drop(self, global_position: QPoint) -> None:
        self._highlight_drop_target(None)
        self.viewport().unsetCursor()
        if card := self.find_card_at(global_position):
            self._move_samples(card.name)

    def _highlight_drop_target(self, target: ClassCard | None) -> None:
        for card in self.cards.values():
            card.set_drop_target(is_target=card is target)

    def _scroll_to_position(self, global_position: QPoint) -> None:
        self.ensureVisible(0, self._container.mapFromGlobal(global_position).y(), 0, TILE_PITCH // 2)


def _contains_position(widget: QWidget, global_position: QPoint) -> bool:
    return widget.rect().contains(widget.mapFromGlobal(global_position))
