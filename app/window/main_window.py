"""The main window, which creates the `AppState` and the workspaces that share it."""

import sys
from collections.abc import Callable
from functools import cached_property, partial
from importlib import resources
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, override

from PySide6.QtCore import QSize, Qt, QTimer, Signal
from PySide6.QtGui import (
    QAction,
    QCloseEvent,
    QDragEnterEvent,
    QDropEvent,
    QIcon,
    QKeySequence,
    QPaintEvent,
    QShowEvent,
)
from PySide6.QtWidgets import QMainWindow, QMenu, QMessageBox, QStackedWidget, QVBoxLayout, QWidget

from shapescope.app.live.workspace import LiveWorkspace
from shapescope.app.models.autosave import Autosave
from shapescope.app.models.file_actions import ModelFileActions, is_model_file
from shapescope.app.rendering.overlay import LAYERS
from shapescope.app.runtime.kernel_loader import KernelLoader
from shapescope.app.runtime.malloc_tuning import limit_heap_growth
from shapescope.app.runtime.qt_executor import QtExecutor
from shapescope.app.state.app_state import AppState
from shapescope.app.state.model_store import ModelStore
from shapescope.app.widgets import preferences
from shapescope.app.widgets.canvas import Canvas
from shapescope.app.widgets.factories import create_action, create_paragraph
from shapescope.app.widgets.focus import FocusRing, set_tab_order_by_layout
from shapescope.app.widgets.theme import apply_theme, is_system_theme_dark
from shapescope.app.widgets.workspace import InspectionTarget, MenuGroups, Workspace
from shapescope.app.window.header import Header
from shapescope.app.window.menus import MenuBuilder
from shapescope.core import Model
from shapescope.core.sources.registry import CameraSpec, PathSpec, SourceSpec

if TYPE_CHECKING:
    from shapescope.app.draw.workspace import DrawWorkspace
    from shapescope.app.inspect.workspace import InspectWorkspace
    from shapescope.app.teach.workspace import TeachWorkspace
    from shapescope.app.window.similar_panel import SimilarPanel

WORKSPACE_TITLES = ("Live", "Draw", "Teach", "Inspect")
MAX_INITIAL_SIZE = QSize(1340, 820)
MAX_INITIAL_SCREEN_FRACTION = 0.93
# The GUI thread waits this long for the GIL after each Qt call while another thread is busy. Python's
# default is 5 ms.
GIL_SWITCH_INTERVAL_SECONDS = 0.0005
ABOUT_TEXT = """Shapescope {}

Show it a shape, and see what it is and why. Camera pictures stay on this computer.

The models were trained on Quick, Draw! (Google, CC BY 4.0), the Sign Language Digits \
(Arda Mavi and Zeynep Dikle, Apache-2.0) and One-hundred Plant Species Leaves \
(Cope, Beghin, Remagnino, Barman, Mallah and Orwell, CC BY 4.0)."""


class MainWindow(QMainWindow):
    """The header, menus and status bar around the active workspace."""

    failed = Signal(str)  # may be emitted on any thread
    _workspace_activated = Signal(object)
    _stopping = Signal()

    def __init__(self, model: Model, source: SourceSpec | Path | None = None) -> None:
        """Open `source` in Live. Without one, open the camera and the workspace that were last used."""
        super().__init__()
        sys.setswitchinterval(GIL_SWITCH_INTERVAL_SECONDS)
        limit_heap_growth(self)
        self.setWindowIcon(QIcon(str(resources.files("shapescope.assets") / "icon.svg")))
        self.setAcceptDrops(True)
        self.dark_theme_action = create_action(
            self, "&Dark theme", self._apply_theme, checked=is_system_theme_dark()
        )
        self._apply_theme()

        self._kernel_loader = KernelLoader()
        self.model_store = ModelStore(model, self._kernel_loader, partial(QtExecutor, self))
        self.state = AppState(self.model_store)
        self.model_actions = ModelFileActions(self, self.model_store)
        self.autosave = Autosave(self, self.model_store, self.model_actions)
        self.live = LiveWorkspace(self.state, self.model_actions, self._kernel_loader)
        self.active_workspace: Workspace = self.live  # the active one
        self._workspaces: list[Workspace] = []  # those created so far

        self._create_actions()
        self._create_layout()
        self._register_workspace(self.live)
        self._connect_signals()
        self._activate_workspace()
        self._update_title()
        self._restore_preferences()
        if source is not None:
            self.switch_workspace(self.live)
        self._show_recent_model_message()
        spec = PathSpec(source) if isinstance(source, Path) else source
        self.live.open_initial_source(spec or CameraSpec())
        QTimer.singleShot(0, self, self.autosave.offer_recovery)

    # The other workspaces are imported and created on first use, to shorten start-up.

    @cached_property
    def draw(self) -> DrawWorkspace:
        from shapescope.app.draw.workspace import DrawWorkspace

        draw = DrawWorkspace(
            self.state, self.model_actions, self._kernel_loader, self.live.analysis_controller
        )
        self._register_workspace(draw)
        return draw

    @cached_property
    def teach(self) -> TeachWorkspace:
        from shapescope.app.teach.workspace import TeachWorkspace

        preview = self.live.create_source_preview()
        teach = TeachWorkspace(self.state, self.model_actions, self._kernel_loader, preview)
        teach.drawing_requested.connect(lambda: self.switch_workspace(self.draw))
        self._register_workspace(teach)
        return teach

    @cached_property
    def inspect(self) -> InspectWorkspace:
        from shapescope.app.inspect.workspace import InspectWorkspace

        inspect = InspectWorkspace(self.state, self._kernel_loader)
        self._register_workspace(inspect)
        return inspect

    @cached_property
    def similar_panel(self) -> SimilarPanel:
        from shapescope.app.window.similar_panel import SimilarPanel

        panel = SimilarPanel(self.state, self._kernel_loader, self.active_workspace)
        panel.close_button.clicked.connect(self.find_similar_action.trigger)
        panel.comparison_requested.connect(self._compare_targets)
        panel.message_posted.connect(self._show_message)
        self._workspace_activated.connect(panel.set_workspace)
        self._stopping.connect(panel.stop)
        self._central_layout.addWidget(panel)
        return panel

    def switch_workspace(self, workspace: Workspace) -> None:
        if workspace is not self.active_workspace:
            workspace.inherit_from(self.active_workspace)
            self.active_workspace.deactivate()
            self.active_workspace = workspace
            self._activate_workspace()

    def terminate(self) -> None:
        """Shut down without asking the user anything. The next start offers to restore unsaved edits."""
        if focused_widget := self.focusWidget():
            focused_widget.clearFocus()  # commits a name that is being typed
        self.hide()
        self._shut_down()
        self.autosave.preserve()

    def _shut_down(self) -> None:
        self._save_preferences()
        self._kernel_loader.stop()  # first, since other threads may be waiting for it
        for workspace in self._workspaces:
            workspace.stop()
        self._stopping.emit()
        self.model_store.stop()
        self.state.sinks.close()

    def _switch_to_title(self, title: str) -> None:
        match title:
            case "Live":
                self.switch_workspace(self.live)
            case "Draw":
                self.switch_workspace(self.draw)
            case "Teach":
                self.switch_workspace(self.teach)
            case "Inspect":
                self.switch_workspace(self.inspect)

    def _register_workspace(self, workspace: Workspace) -> None:
        self._workspaces.append(workspace)
        self._workspace_stack.addWidget(workspace)
        workspace.status_changed.connect(partial(self._show_status, workspace))
        workspace.inspection_requested.connect(self._inspect_selection)
        preferences.restore_controls(workspace.get_persistent_controls())
        self._apply_layers()

    def _activate_workspace(self) -> None:
        self.header.tab_bar.setCurrentIndex(WORKSPACE_TITLES.index(self.active_workspace.TITLE))
        self._workspace_stack.setCurrentWidget(self.active_workspace)
        self.status_label.clear()
        self.live.latency_meter.summary_button.setVisible(self.active_workspace is self.live)
        self._rebuild_menus()
        self.live.set_suspended(is_suspended=not self.active_workspace.SHOWS_SOURCE)
        self.active_workspace.activate()
        self._workspace_activated.emit(self.active_workspace)

    def _create_layout(self) -> None:
        self.header = Header(WORKSPACE_TITLES, self.model_store, self.model_actions, self.find_similar_action)
        self._workspace_stack = QStackedWidget()
        central_widget = QWidget()
        self._central_layout = layout = QVBoxLayout(central_widget)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(self.header)
        layout.addWidget(self._workspace_stack, 1)
        self.setCentralWidget(central_widget)
        self.status_label = create_paragraph(style="muted")
        self.status_label.setWordWrap(False)
        self.status_label.setIndent(8)
        self.statusBar().addWidget(self.status_label, 1)
        self.statusBar().addPermanentWidget(self.live.latency_meter.summary_button)

    def _create_actions(self) -> None:
        self._full_screen_action = create_action(
            self, "&Full screen", self._apply_full_screen, "F", checked=False
        )
        self._full_screen_action.setShortcuts([QKeySequence("F"), QKeySequence("F11")])
        self._workspace_actions = [
            create_action(self, title, partial(self._switch_to_title, title), f"Ctrl+{number}")
            for number, title in enumerate(WORKSPACE_TITLES, 1)
        ]
        layer_names = sorted(LAYERS, key=lambda name: LAYERS[name].shortcut)
        self._layer_actions = {
            name: create_action(
                self, LAYERS[name].title, self._apply_layers, LAYERS[name].shortcut, checked=True
            )
            for name in layer_names
        }
        self.find_similar_action = create_action(
            self, "Find si&milar", self._toggle_similar_panel, "Ctrl+F", checked=False
        )
        self._quit_action = create_action(self, "&Quit", self.close, "Ctrl+Q")
        self._about_action = create_action(self, "&About Shapescope", self._show_about)
        self.addAction(create_action(self, "Back", self._handle_escape, "Esc"))
        self._menu_builder = MenuBuilder(self)

    def _connect_signals(self) -> None:
        self.header.tab_bar.currentChanged.connect(
            lambda index: self._switch_to_title(WORKSPACE_TITLES[index])
        )
        self.model_actions.changed.connect(self._update_title)
        self.model_actions.model_created.connect(self._on_model_created)
        self.failed.connect(self._show_message)
        self.model_store.failed.connect(self._show_message)
        self.model_actions.message_posted.connect(self._show_message)
        self.autosave.message_posted.connect(self._show_message)

    def _rebuild_menus(self) -> None:
        workspace_menus = self.active_workspace.get_menus()
        models = self.model_actions
        model_group: list[QAction | QMenu] = [
            models.new_action,
            models.open_action,
            models.recent_menu,
            models.save_action,
            models.save_as_action,
            models.export_action,
        ]
        layer_group = list(self._layer_actions.values()) if self.active_workspace.HAS_OVERLAY else []
        file_groups = workspace_menus.pop("&File", ())
        edit_groups = workspace_menus.pop("&Edit", ())
        view_groups = workspace_menus.pop("&View", ())
        menus: dict[str, MenuGroups] = {
            "&File": (model_group, *file_groups, [self._quit_action]),
            "&Edit": edit_groups,
            "&View": (
                self._workspace_actions,
                layer_group,
                *view_groups,
                [self.find_similar_action],
                [self.dark_theme_action, self._full_screen_action],
            ),
            **workspace_menus,
            "&Help": ([self._about_action],),
        }
        self._menu_builder.set_menus(menus)

    def _get_persistent_controls(self) -> dict[str, preferences.Control]:
        """Omit the source, so that no start shows an old file, and the mode, which comes from the model."""
        layer_controls = {f"layers/{name}": action for name, action in self._layer_actions.items()}
        return {"dark": self.dark_theme_action, "workspace": self.header.tab_bar, **layer_controls}

    def _restore_preferences(self) -> None:
        self.resize((self.screen().availableSize() * MAX_INITIAL_SCREEN_FRACTION).boundedTo(MAX_INITIAL_SIZE))
        preferences.restore_geometry(self)
        preferences.restore_controls(self._get_persistent_controls())
        self.setWindowState(self.windowState() & ~Qt.WindowState.WindowFullScreen)

    def _save_preferences(self) -> None:
        controls = self._get_persistent_controls()
        for workspace in self._workspaces:
            controls |= workspace.get_persistent_controls()
        preferences.save_preferences(self, controls)

    def _show_recent_model_message(self) -> None:
        """Tell a user who restarts in Teach where their model is, since it is not reopened."""
        recent_paths = self.model_actions.recent_files.paths
        if self.active_workspace.TITLE == "Teach" and self.model_store.is_unmodified and recent_paths:
            name = Path(recent_paths[0]).stem
            self._show_message(f"This is the built-in model. Your “{name}” is under File, Recent models.")

    def _on_model_created(self) -> None:
        if self.active_workspace.TITLE != "Draw":
            self.switch_workspace(self.teach)
            self.teach.class_list.rename_current_class()

    def _inspect_selection(self) -> None:
        if load_target := self.active_workspace.get_target_loader():
            self.switch_workspace(self.inspect)
            self.inspect.inspect_target(load_target)
        else:
            self._show_message("There is no shape to inspect: show, draw or choose one first.")

    def _toggle_similar_panel(self) -> None:
        self.similar_panel.setVisible(self.find_similar_action.isChecked())

    def _compare_targets(
        self, reference: InspectionTarget, load_target: Callable[[], InspectionTarget]
    ) -> None:
        self.switch_workspace(self.inspect)
        self.inspect.compare_targets(reference, load_target)

    def _update_title(self) -> None:
        unsaved_marker = "• " if self.model_actions.is_unsaved else ""
        self.setWindowTitle(f"{unsaved_marker}{self.model_actions.model_name} – Shapescope")

    def _show_status(self, workspace: Workspace, text: str) -> None:
        if workspace is self.active_workspace:
            self.status_label.setText(text)

    def _show_message(self, text: str) -> None:
        self.active_workspace.notification_bar.show_message(text)

    def _show_about(self) -> None:
        QMessageBox.about(self, "About Shapescope", ABOUT_TEXT.format(version("shapescope")))

    def _apply_full_screen(self) -> None:
        is_full_screen = self._full_screen_action.isChecked()
        for bar in (self.menuBar(), self.statusBar(), self.header):
            bar.setVisible(not is_full_screen)
        for workspace in self._workspaces:
            workspace.set_presentation_mode(is_enabled=is_full_screen)
        if is_full_screen:
            self.setWindowState(self.windowState() | Qt.WindowState.WindowFullScreen)
        else:
            self.setWindowState(self.windowState() & ~Qt.WindowState.WindowFullScreen)

    def _apply_layers(self) -> None:
        layers = frozenset(name for name, action in self._layer_actions.items() if action.isChecked())
        for canvas in self.findChildren(Canvas):
            canvas.layers = layers
            canvas.update()

    def _apply_theme(self) -> None:
        apply_theme(self, is_dark=self.dark_theme_action.isChecked())

    def _handle_escape(self) -> None:
        is_cancelled = self.active_workspace.cancel_operation()
        if not is_cancelled and self._full_screen_action.isChecked():
            self._full_screen_action.trigger()

    @override
    def focusNextPrevChild(self, is_forward: bool) -> bool:
        previous_widget = self.focusWidget()
        if previous_widget and not (previous_widget.isVisible() and previous_widget.isEnabled()):
            # Qt is moving the focus off a hidden or disabled widget: no key was pressed.
            return super().focusNextPrevChild(is_forward)
        set_tab_order_by_layout(self)
        has_moved = super().focusNextPrevChild(is_forward)
        if focused_widget := self.focusWidget():
            FocusRing(focused_widget)
        return has_moved

    @override
    def showEvent(self, event: QShowEvent) -> None:
        if not event.spontaneous():
            self.active_workspace.activate()  # a hidden workspace skips most of its activation

    @override
    def paintEvent(self, event: QPaintEvent) -> None:
        # Analysis waits for the first paint, because its first frame holds the GIL while Numba loads.
        self.live.analysis_controller.start()

    @override
    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        mime_data = event.mimeData()
        has_files = any(url.isLocalFile() for url in mime_data.urls())
        if has_files or (mime_data.hasImage() and self.active_workspace.TITLE == "Draw"):
            event.acceptProposedAction()

    @override
    def dropEvent(self, event: QDropEvent) -> None:
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        if not paths:
            self.draw.image_actions.load_mime_data(event.mimeData())
        elif is_model_file(paths[0]):
            self.model_actions.open_model(paths[0])
        else:
            self.active_workspace.handle_drop(paths, self.mapToGlobal(event.position().toPoint()))

    @override
    def closeEvent(self, event: QCloseEvent) -> None:
        if not self.model_actions.confirm_discard():
            event.ignore()
            return
        self._shut_down()
        self.autosave.stop()
