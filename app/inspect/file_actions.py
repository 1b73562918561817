"""The menu actions of Inspect that read or write a file."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QObject, QRectF, Signal
from PySide6.QtWidgets import QFileDialog, QWidget

from shapescope.app.inspect.canvas import InspectCanvas
from shapescope.app.inspect.export import SCENE_BOUNDS, save_figure
from shapescope.app.inspect.renderer import compute_view_transform
from shapescope.app.state.inspect_view_state import InspectViewState
from shapescope.app.widgets.dialogs import ask_save_path, make_file_filter
from shapescope.app.widgets.factories import create_action
from shapescope.core import ShapescopeError
from shapescope.core.io.images import IMAGE_SUFFIXES
from shapescope.core.io.writers import save_json


class InspectFileActions(QObject):
    """Opens an image, and exports the visible canvases or the geometry of the active one."""

    image_selected = Signal(object)  # the path of an image to open
    message_posted = Signal(str)

    def __init__(
        self,
        parent: QWidget,
        canvases: list[InspectCanvas],
        get_active_view_state: Callable[[], InspectViewState | None],
    ) -> None:
        super().__init__(parent)
        self._parent = parent
        self._canvases = canvases
        self._get_active_view_state = get_active_view_state
        self.open_action = create_action(parent, "&Open a picture…", self._ask_image_path, "Ctrl+O")
        self.label_action = create_action(parent, "Export with the &label", lambda: None, checked=True)
        self.export_actions = [
            create_action(parent, "Export the view as S&VG…", lambda: self._export_as("SVG"), "Ctrl+E"),
            create_action(parent, "Export the view as &PNG…", lambda: self._export_as("PNG"), "Ctrl+Shift+E"),
            create_action(parent, "Export the view as P&DF…", lambda: self._export_as("PDF")),
            create_action(parent, "Export the geometry as &JSON…", lambda: self._export_as("JSON")),
            self.label_action,
        ]

    def _ask_image_path(self) -> None:
        file_filter = make_file_filter("Images", IMAGE_SUFFIXES)
        filename, _ = QFileDialog.getOpenFileName(self._parent, "Open a picture", filter=file_filter)
        if filename:
            self.image_selected.emit(Path(filename))

    def _export_as(self, file_format: str) -> None:
        view_state = self._get_active_view_state()
        if view_state is None:
            return
        stem = "geometry" if file_format == "JSON" else view_state.step
        default_path = Path(f"{stem}.{file_format.lower()}")
        path = ask_save_path(self._parent, f"Export as {file_format}", default_path, file_format)
        if not path:
            return
        try:
            if file_format == "JSON":
                save_json(view_state.inspection.geometry(view_state.branch_count), path)
            else:
                self._save_visible_views(path)
        except ShapescopeError as error:
            self.message_posted.emit(str(error))
        else:
            self.message_posted.emit(f"Saved {path}")

    def _save_visible_views(self, path: Path) -> None:
        """Save a figure that is zoomed and panned like the canvases."""
        view_states = []
        transforms = []
        for canvas in self._canvases:
            view_state = canvas.view_state
            if view_state is None or canvas.isHidden():
                continue
            figure_scale = compute_view_transform(view_state, SCENE_BOUNDS).scale
            canvas_scale = compute_view_transform(view_state, QRectF(canvas.rect())).scale
            offset = canvas.pan_offset * (figure_scale / canvas_scale)
            view_states.append(view_state)
            transforms.append(compute_view_transform(view_state, SCENE_BOUNDS, canvas.zoom, offset))
        save_figure(view_states, path, transforms, has_label=self.label_action.isChecked())
