"""The Live workspace's layout, menus and wiring.

A frame travels `FrameReader` -> `AnalysisWorker` -> `AppState.display_frame` -> `FramePresenter` ->
`Canvas.show_image` -> `paint_overlay`.
`SourceController` owns the reader, and `AnalysisController` owns the worker.
"""

from collections.abc import Callable
from pathlib import Path
from typing import override

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QSplitter, QVBoxLayout, QWidget

from shapescope.app.live.analysis_controller import AnalysisController
from shapescope.app.live.background_capture import BackgroundCapture
from shapescope.app.live.camera_preference import find_preferred_camera, save_preferred_camera
from shapescope.app.live.canvas import LiveCanvas
from shapescope.app.live.command_copier import CommandCopier
from shapescope.app.live.file_actions import LiveFileActions
from shapescope.app.live.frame_presenter import FramePresenter
from shapescope.app.live.latency_meter import LatencyMeter
from shapescope.app.live.mask_issue_banner import MaskIssueBanner
from shapescope.app.live.object_table import ObjectTable
from shapescope.app.live.output_table import OutputTable
from shapescope.app.live.playback_bar import PlaybackBar
from shapescope.app.live.pointer_tools import PointerTools
from shapescope.app.live.ranking_panel import RankingPanel
from shapescope.app.live.scale_calibration import ScaleCalibration
from shapescope.app.live.segmentation_panel import SegmentationPanel
from shapescope.app.live.source_controller import SourceController
from shapescope.app.live.source_panel import SourcePanel
from shapescope.app.live.table_panel import DEFAULT_HEIGHT, TablePanel
from shapescope.app.live.totals_table import TotalsTable
from shapescope.app.live.video_recorder import VideoRecorder
from shapescope.app.models.file_actions import ModelFileActions
from shapescope.app.models.panel import ModelPanel
from shapescope.app.runtime.kernel_loader import KernelLoader
from shapescope.app.state.app_state import AppState
from shapescope.app.state.presets import ScenePreset
from shapescope.app.widgets.factories import create_action, create_text_button
from shapescope.app.widgets.preferences import Control
from shapescope.app.widgets.shared_widgets import SharedWidgetHost, SourcePreview
from shapescope.app.widgets.workspace import InspectionTarget, MenuGroups, Workspace, get_selection_loader
from shapescope.core import ShapescopeError
from shapescope.core.model.model import PRETRAINED_MODELS
from shapescope.core.segmentation.options import Mode
from shapescope.core.sources.registry import CameraSpec, DemoSpec, PathSpec, SourceSpec

PRESENTATION_LABEL_SCALE = 1.7


class LiveWorkspace(Workspace):
    """Shows the source with its overlay, beside the source, model, segmentation and ranking panels."""

    TITLE = "Live"
    SHOWS_SOURCE = True

    def __init__(self, state: AppState, model_actions: ModelFileActions, kernel_loader: KernelLoader) -> None:
        super().__init__()
        self._state = state
        self._model_actions = model_actions
        self._is_suspended = False
        self._were_tables_open = False  # before the presentation mode
        self._create_actions()
        self._create_widgets(kernel_loader)
        self._create_layout()
        self.analysis_controller = AnalysisController(self, state, kernel_loader)
        self._source_controller = SourceController(self, state, self.analysis_controller, self.playback_bar)
        self._presenter = self._create_presenter()
        self._connect_signals()

    def open_initial_source(self, spec: SourceSpec) -> None:
        """Open `spec`, a camera at the saved resolution. If the camera is missing, open the demo scene.

        A `CameraSpec` without an index is the camera that was last chosen, if that is plugged in.
        """
        if not isinstance(spec, CameraSpec):
            self._state.set_source(spec)
            return
        preferred_camera = find_preferred_camera() if spec.index is None else None
        try:
            camera = preferred_camera or spec.find_camera()
        except ShapescopeError:
            self._state.set_source(DemoSpec())
            self.notification_bar.show_message(
                f"{spec.format_missing_cause()}, so this is a demo scene. Choose a camera under Source, "
                "or drop a video, an image or a folder here."
            )
            return
        if spec.index is not None:
            save_preferred_camera(camera)
        self._state.set_source(CameraSpec(camera.index, self.source_panel.resolution))

    def set_suspended(self, *, is_suspended: bool) -> None:
        """Stop analysing and pause a video file, unless a recording or a sink needs the frames."""
        if self.video_recorder.is_recording or self._state.sinks:
            is_suspended = False
        if is_suspended != self._is_suspended:
            self._is_suspended = is_suspended
            self.analysis_controller.set_suspended(is_suspended=is_suspended)
            self._source_controller.set_suspended(is_suspended=is_suspended)

    def create_source_preview(self) -> SourcePreview:
        return SourcePreview(
            canvas=self.canvas,
            option_panels=(self.source_panel, self.segmentation_panel),
            notification_bar=self.notification_bar,
            mirror_action=self.mirror_action,
            next_object_action=self.next_object_action,
            segment_menu=self._get_segment_menu(),
            cancel_pointer_operation=self.pointer_tools.cancel_operation,
            set_selection_boxed=self.canvas.set_selection_boxed,
            set_recording_samples=self.canvas.set_recording_samples,
        )

    @override
    def get_menus(self) -> dict[str, MenuGroups]:
        files = self.file_actions
        recorder = self.video_recorder
        playback = self.playback_bar
        tools = self.pointer_tools
        tables = self.table_panel
        return {
            "&File": (
                [files.open_file_action, files.open_directory_action, self.source_panel.open_stream_action],
                [recorder.snapshot_action, recorder.record_action, files.save_sheet_action],
            ),
            "&View": ([self.mirror_action, self.latency_meter.breakdown_action],),
            "&Segment": self._get_segment_menu(),
            "&Classify": (
                [self.ranking_panel.run_action, self.ranking_panel.keep_running_action],
                [self.next_object_action, self.remove_object_action, self.inspect_action],
            ),
            "&Measure": (
                [tools.scale_action, self.scale_calibration.clear_action],
                [tools.line_action, tools.reset_totals_action, tools.clear_line_action],
                [tables.toggle_action, tables.copy_action, tables.save_action],
            ),
            "&Outputs": (
                [self.output_table.add_action, self.show_outputs_action],
                [self.command_copier.copy_action],
            ),
            "&Playback": (
                [playback.play_action, playback.step_back_action, playback.step_forward_action],
                [playback.loop_action],
            ),
        }

    @override
    def get_persistent_controls(self) -> dict[str, Control]:
        return {
            "resolution": self.source_panel.resolution_box,
            "strictness": self.ranking_panel.strictness_slider,
            "loop": self.playback_bar.loop_action,
            "frame time": self.latency_meter.breakdown_action,
        }

    @override
    def activate(self) -> None:
        for host in self._widget_hosts:
            host.acquire_widgets()
        self.canvas.setFocus()
        self._presenter.refresh_widgets()

    @override
    def handle_drop(self, paths: list[Path], global_position: QPoint) -> None:
        self._state.set_source(PathSpec(paths[0]))
        if len(paths) > 1:
            self.notification_bar.show_message(
                f"Only {paths[0].name} was opened: to go through several images, drop their folder."
            )

    @override
    def get_target_loader(self) -> Callable[[], InspectionTarget] | None:
        return get_selection_loader(self._state)

    @override
    def cancel_operation(self) -> bool:
        return self.pointer_tools.cancel_operation()

    @override
    def set_presentation_mode(self, *, is_enabled: bool) -> None:
        """Show only the canvas, with large labels."""
        self.side_panel.setVisible(not is_enabled)
        self.playback_bar.setVisible(not is_enabled)
        if is_enabled:
            self._were_tables_open = self.table_panel.toggle_action.isChecked()
        self.table_panel.set_open(is_open=self._were_tables_open and not is_enabled)
        self.canvas.label_scale = PRESENTATION_LABEL_SCALE if is_enabled else 1
        if self.isVisible():
            self.canvas.setFocus()
        self._presenter.is_presentation_mode = is_enabled
        self._presenter.refresh_widgets()

    @override
    def stop(self) -> None:
        self._source_controller.stop()
        self.analysis_controller.stop()
        self.ranking_panel.stop()
        self.background_capture.stop()
        self.video_recorder.stop()
        self.object_table.executor.stop()
        self.output_table.stop()
        self._state.reporting.stop()

    def _create_actions(self) -> None:
        self.mirror_action = create_action(
            self, "&Mirror view", lambda: self._presenter.refresh_widgets(), "M", checked=False
        )
        self.next_object_action = create_action(
            self, "Choose the &next object", self._state.select_next_object, "N"
        )
        self.remove_object_action = create_action(
            self, "&Remove the chosen object", self._remove_selected_object, "Del"
        )
        self.show_outputs_action = create_action(self, "&Show the outputs", self._show_outputs)

    def _create_widgets(self, kernel_loader: KernelLoader) -> None:
        state = self._state
        self.canvas = LiveCanvas()
        self.playback_bar = PlaybackBar()
        self.latency_meter = LatencyMeter()
        self.segmentation_panel = SegmentationPanel(state)
        self.background_capture = BackgroundCapture(state, self.segmentation_panel)
        self.file_actions = LiveFileActions(self, state, self.background_capture, self._model_actions)
        self.source_panel = SourcePanel(
            state,
            self.file_actions.open_file_action,
            self.file_actions.open_directory_action,
            self.mirror_action,
        )
        self.model_panel = ModelPanel(state.model_store, self._model_actions)
        self.ranking_panel = RankingPanel(state, kernel_loader)
        self.pointer_tools = PointerTools(state, self.canvas, self.segmentation_panel)
        self.scale_calibration = ScaleCalibration(state, self.canvas, self.pointer_tools)
        self.mask_issue_banner = MaskIssueBanner(
            state, self.canvas, self.segmentation_panel, self.pointer_tools, self.background_capture
        )
        self.video_recorder = VideoRecorder(state, self.canvas)
        self.command_copier = CommandCopier(
            self, state, self._model_actions, self.background_capture, self.mirror_action
        )
        self.object_table = ObjectTable(state, lambda: self._source_controller.is_video_playing)
        self.totals_table = TotalsTable(state, self.mirror_action)
        tools = self.pointer_tools
        self.totals_table.header_actions = [
            tools.line_action,
            tools.reset_totals_action,
            tools.clear_line_action,
        ]
        self.output_table = OutputTable(state)
        self.table_panel = TablePanel([self.object_table, self.totals_table, self.output_table])

    def _create_layout(self) -> None:
        self.playback_bar.add_widget(self.output_table.summary_button)
        self.playback_bar.add_button(self.table_panel.toggle_action, "table")
        self.playback_bar.add_button(self.pointer_tools.line_action, "vector-line")
        self.playback_bar.add_button(self.pointer_tools.scale_action, "ruler")
        self.playback_bar.add_button(self.video_recorder.snapshot_action, "camera-outline")
        self.playback_bar.add_button(self.video_recorder.record_action, "record-rec")
        self.ranking_panel.header_layout.insertWidget(2, create_text_button(self.inspect_action))
        canvas_host = SharedWidgetHost(self.canvas)
        source_host = SharedWidgetHost(self.source_panel)
        segmentation_host = SharedWidgetHost(self.segmentation_panel)
        self._widget_hosts = (canvas_host, source_host, segmentation_host)
        self.build_layout(
            {self._create_splitter(canvas_host): 1, self.latency_meter: 0},
            {source_host: 0, self.model_panel: 1, segmentation_host: 0, self.ranking_panel: 0},
        )

    def _create_splitter(self, canvas_host: QWidget) -> QSplitter:
        """Put the tables under the picture and its playback bar. The picture takes any added height."""
        picture = QWidget()
        column = QVBoxLayout(picture)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addWidget(canvas_host, 1)
        column.addWidget(self.playback_bar)
        splitter = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=1)
        splitter.setObjectName("tables")
        splitter.addWidget(picture)
        splitter.addWidget(self.table_panel)
        splitter.setStretchFactor(0, 1)
        splitter.setSizes([1, DEFAULT_HEIGHT])
        return splitter

    def _create_presenter(self) -> FramePresenter:
        return FramePresenter(
            state=self._state,
            source_controller=self._source_controller,
            canvas=self.canvas,
            mask_preview=self.segmentation_panel.mask_preview,
            source_panel=self.source_panel,
            ranking_panel=self.ranking_panel,
            playback_bar=self.playback_bar,
            latency_meter=self.latency_meter,
            mask_issue_banner=self.mask_issue_banner,
            pointer_tools=self.pointer_tools,
            background_capture=self.background_capture,
            mirror_action=self.mirror_action,
            status_changed=self.status_changed,
        )

    def _connect_signals(self) -> None:
        self._state.source_changed.connect(self._show_source_opening)
        self._source_controller.failed.connect(self._show_source_failure)
        self._source_controller.reconnected.connect(self.notification_bar.hide)
        self.canvas.object_clicked.connect(self._state.select_object)
        self.canvas.object_double_clicked.connect(self.inspect_action.trigger)
        self.mask_issue_banner.preset_selected.connect(self._apply_preset)
        self.pointer_tools.pause_requested.connect(self._source_controller.pause_playback)
        self._source_controller.playback_changed.connect(self.object_table.request_refresh)
        self.object_table.cellDoubleClicked.connect(lambda: self.inspect_action.trigger())
        self.output_table.summary_button.clicked.connect(self._show_outputs)
        self._state.reporting.outputs_changed.connect(self._show_outputs)
        for signal in (
            self.object_table.executor.failed,
            self.table_panel.message_posted,
            self.command_copier.message_posted,
            self._source_controller.message_posted,
            self.analysis_controller.failed,
            self.ranking_panel.failed,
            self.background_capture.failed,
            self.video_recorder.message_posted,
            self.file_actions.message_posted,
            self.scale_calibration.message_posted,
        ):
            signal.connect(self.notification_bar.show_message)

    def _get_segment_menu(self) -> MenuGroups:
        tools = self.pointer_tools
        return (
            self.mask_issue_banner.preset_actions,
            [self.background_capture.capture_action, self.file_actions.open_background_action],
            [tools.pick_object_action, tools.pick_backdrop_action, tools.cutout_action],
            [self.segmentation_panel.centre_region_action, self.segmentation_panel.clear_region_action],
        )

    def _show_outputs(self) -> None:
        self.table_panel.show_table(self.output_table)

    def _show_source_opening(self) -> None:
        self.canvas.show_placeholder("Opening…")
        self.notification_bar.hide()

    def _show_source_failure(self, placeholder: str, message: str) -> None:
        self.canvas.show_placeholder(placeholder)
        self.notification_bar.show_message(message)

    def _apply_preset(self, preset: ScenePreset) -> None:
        origin = self._state.model_store.origin
        if origin in PRETRAINED_MODELS and origin != preset.model_name:  # never replace a user's model
            self._model_actions.open_model(preset.model_name)
        mode = preset.choose_mode(self._state.model_store.model.settings)
        self._state.update_segmentation(
            mode=mode, region=None, without_people=preset.mode != Mode.SKIN, background=None
        )

    def _remove_selected_object(self) -> None:
        if self._state.selected_object and self.isVisible():
            self.pointer_tools.remove_object(self._state.selected_object.shape)
