"""The side panel's section for selecting a camera, a file, a stream or the demo scene."""

from dataclasses import replace

from PySide6.QtCore import Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QComboBox, QInputDialog

from shapescope.app.live.camera_preference import save_preferred_camera
from shapescope.app.state.app_state import AppState
from shapescope.app.widgets.factories import create_action, create_combo_box, create_row, create_tool_button
from shapescope.app.widgets.icons import get_icon
from shapescope.app.widgets.section import Section
from shapescope.core import ShapescopeError
from shapescope.core.sources.camera import RESOLUTIONS, CameraInfo, list_cameras
from shapescope.core.sources.registry import CameraSpec, DemoSpec, PathSpec, SourceSpec
from shapescope.core.sources.stream_url import StreamSpec

STREAM_PROMPT = "The stream's URL, such as http://192.168.1.20:8080/video or rtsp://192.168.1.20/live"


class SourcePanel(Section):
    """Shows and sets `AppState.source_spec`."""

    def __init__(
        self,
        state: AppState,
        open_file_action: QAction,
        open_directory_action: QAction,
        mirror_action: QAction,
    ) -> None:
        super().__init__("Source")
        self._state = state
        self._mirror_action = mirror_action
        self._listed_specs: list[SourceSpec] = []
        self._last_path_spec: PathSpec | None = None
        self._last_stream_spec: StreamSpec | None = None  # not saved, since it may have a password
        self._cameras: dict[int | None, CameraInfo] = {}  # by index; includes unplugged cameras
        self._is_camera = False
        self._are_cameras_mirrored = True  # users expect a camera to behave like a mirror

        self.open_stream_action = create_action(self, "Open s&tream…", self._open_stream, "Ctrl+U")
        self.source_box = _SourceComboBox()
        resolution_items = [(f"{width} × {height}", None) for width, height in RESOLUTIONS]
        self.resolution_box = create_combo_box("Camera resolution", resolution_items)
        self.resolution_box.setCurrentIndex(RESOLUTIONS.index(CameraSpec.resolution))
        self.column_layout.addWidget(
            create_row(
                self.source_box,
                create_tool_button(open_file_action, "file-image-outline"),
                create_tool_button(open_directory_action, "folder-outline"),
                create_tool_button(self.open_stream_action, "web"),
                create_tool_button(mirror_action, "flip-horizontal"),
            )
        )
        self.column_layout.addWidget(self.resolution_box)

        self.source_box.about_to_open.connect(self._refresh_source_list)
        self.source_box.activated.connect(self._select_source)
        self.resolution_box.activated.connect(self._apply_resolution)
        state.source_changed.connect(self._show_source)
        state.source_relocated.connect(self._show_source)

    @property
    def resolution(self) -> tuple[int, int]:
        return RESOLUTIONS[self.resolution_box.currentIndex()]

    def _open_stream(self) -> None:
        """Ask for a URL until it is valid, or the user cancels."""
        prompt = STREAM_PROMPT
        url = self._last_stream_spec.url if self._last_stream_spec else ""
        if self._last_stream_spec and self._last_stream_spec.redact_secrets() != url:
            url = ""
        while True:
            url, is_accepted = QInputDialog.getText(self, "Open a stream", prompt, text=url)
            if not is_accepted:
                return
            try:
                spec = StreamSpec(url)
            except ShapescopeError as error:
                prompt = str(error).replace(": ", ":\n", 1)
            else:
                self._state.set_source(spec)
                return

    def _select_source(self, item_index: int) -> None:
        spec = self._listed_specs[item_index]
        if isinstance(spec, CameraSpec) and spec.index in self._cameras:
            save_preferred_camera(self._cameras[spec.index])
        self._state.set_source(spec)

    def _apply_resolution(self) -> None:
        spec = self._state.source_spec
        if isinstance(spec, CameraSpec):
            self._state.set_source(replace(spec, resolution=self.resolution))

    def _show_source(self) -> None:
        spec = self._state.source_spec
        if self._is_camera:
            self._are_cameras_mirrored = self._mirror_action.isChecked()
        self._is_camera = isinstance(spec, CameraSpec)
        if isinstance(spec, PathSpec):
            self._last_path_spec = spec
        elif isinstance(spec, StreamSpec):
            self._last_stream_spec = spec
        self._mirror_action.setChecked(self._is_camera and self._are_cameras_mirrored)
        self.resolution_box.setVisible(self._is_camera)
        self.note_label.clear()
        self._refresh_source_list()

    def _refresh_source_list(self) -> None:
        cameras = list_cameras()
        self._cameras |= {camera.index: camera for camera in cameras}
        specs: list[SourceSpec] = [CameraSpec(camera.index, self.resolution) for camera in cameras]
        specs.append(DemoSpec())
        specs += filter(None, (self._last_path_spec, self._last_stream_spec))
        if self._state.source_spec not in specs:  # a camera that is unplugged
            specs.append(self._state.source_spec)
        self._listed_specs = specs
        self.source_box.clear()
        for spec in specs:
            icon_name, title = self._describe_source(spec)
            self.source_box.addItem(get_icon(icon_name), title)
        self.source_box.setCurrentIndex(specs.index(self._state.source_spec))

    def _describe_source(self, spec: SourceSpec) -> tuple[str, str]:
        """Return the icon name and the title of the list item for `spec`."""
        match spec:
            case CameraSpec():
                camera = self._cameras.get(spec.index)
                return "webcam", camera.name if camera else "Camera"
            case PathSpec():
                return "file-outline", spec.path.resolve().name
            case StreamSpec():
                return "web", spec.name
            case DemoSpec():
                return "shape-outline", "Demo scene"


class _SourceComboBox(QComboBox):
    """A combo box that signals before it opens, so that a newly plugged-in camera can be listed."""

    about_to_open = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Source")
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)

    def showPopup(self) -> None:
        self.about_to_open.emit()
        super().showPopup()
