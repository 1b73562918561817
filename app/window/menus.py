"""Builds the menu bar."""

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMainWindow, QMenu

from shapescope.app.widgets.workspace import MenuGroups


class MenuBuilder:
    """Rebuilds the menu bar for each workspace, so that one shortcut can have a different action in each."""

    def __init__(self, window: QMainWindow) -> None:
        self._window = window
        self._menus: list[QMenu] = []

    def set_menus(self, groups_by_title: dict[str, MenuGroups]) -> None:
        """Replace all menus. Empty menus and empty groups are omitted."""
        for menu in self._menus:
            for action in menu.actions():
                self._window.removeAction(action)
            menu.clear()
            menu.deleteLater()
        self._window.menuBar().clear()
        self._menus = [self._add_menu(title, groups) for title, groups in groups_by_title.items() if groups]

    def _add_menu(self, title: str, groups: MenuGroups) -> QMenu:
        menu = self._window.menuBar().addMenu(title)
        for group in filter(None, groups):
            menu.addSeparator()
            actions = [item if isinstance(item, QAction) else item.menuAction() for item in group]
            menu.addActions(actions)
            self._window.addActions(actions)  # keeps their shortcuts working while the menu bar is hidden
        return menu
