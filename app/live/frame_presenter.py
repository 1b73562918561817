"""Distributes `AppState.display_frame` to the widgets that show it."""

from dataclasses import dataclass

from PySide6.QtCore import SignalInstance
from PySide6.QtGui import QAction

from shapescope.app.live.background_capture import BackgroundCapture
from shapescope.app.live.canvas import LiveCanvas
from shapescope.app.live.latency_meter import LatencyMeter
from shapescope.app.live.mask_issue_banner import MaskIssueBanner
from shapescope.app.live.playback_bar import PlaybackBar
from shapescope.app.live.pointer_tools import PointerTools
from shapescope.app.live.ranking_panel import RankingPanel
from shapescope.app.live.segmentation_panel import MaskPreview
from shapescope.app.live.source_controller import SourceController
from shapescope.app.live.source_panel import SourcePanel
from shapescope.app.live.status import format_detection_hint, format_status
from shapescope.app.state.app_state import AppState
from shapescope.app.state.display_frame import DisplayFrame


@dataclass(kw_only=True, eq=False)
class FramePresenter:
    """Updates the widgets in a fixed order, since the canvas's hint depends on several of them."""

    state: AppState
    source_controller: SourceController
    canvas: LiveCanvas
    mask_preview: MaskPreview
    source_panel: SourcePanel
    ranking_panel: RankingPanel
    playback_bar: PlaybackBar
    latency_meter: LatencyMeter
    mask_issue_banner: MaskIssueBanner
    pointer_tools: PointerTools
    background_capture: BackgroundCapture
    mirror_action: QAction
    status_changed: SignalInstance
    is_presentation_mode: bool = False  # full screen, with the side panel hidden

    def __post_init__(self) -> None:
        self.state.frame_changed.connect(self._on_frame_changed)
        self.state.selection_changed.connect(self.refresh_widgets)
        self.state.reporting.line_changed.connect(self.refresh_widgets)
        self.pointer_tools.hint_changed.connect(self.refresh_widgets)
        self.background_capture.hint_changed.connect(self.refresh_widgets)
        self.ranking_panel.on_demand_finished.connect(self._on_ranking_finished)
        self.canvas.painted.connect(self.latency_meter.record_paint)
        self.source_controller.playback_changed.connect(self.latency_meter.reset_frame_rate)

    def refresh_widgets(self) -> None:
        """Show the current frame again, after a change to the selection, the hint or the view."""
        if self.state.display_frame:
            self._show_frame(self.state.display_frame, are_track_ids_preserved=True)

    def _on_frame_changed(self) -> None:
        display_frame = self.state.display_frame
        if display_frame is None:
            self._clear_widgets()
            return
        is_playing = self.source_controller.is_video_playing
        are_track_ids_preserved = self.state.are_track_ids_preserved
        timer = None if display_frame.mask is None else display_frame.timer
        self.latency_meter.begin_frame(timer, is_consecutive=is_playing and are_track_ids_preserved)
        self.playback_bar.show_position(display_frame.frame)
        self.pointer_tools.set_frame(display_frame.frame)
        self.background_capture.set_frame(display_frame.frame, is_playing=is_playing)
        self._show_frame(display_frame, are_track_ids_preserved=are_track_ids_preserved)

    def _clear_widgets(self) -> None:
        self.canvas.selected_id = None
        self.latency_meter.begin_frame(None, is_consecutive=False)
        self.pointer_tools.set_frame(None)
        self.mask_issue_banner.reset_source()
        self.mask_preview.show_mask(None, is_mirrored=False)
        self.ranking_panel.show_object(None, are_track_ids_preserved=False)
        self.status_changed.emit("")

    def _show_frame(self, display_frame: DisplayFrame, *, are_track_ids_preserved: bool) -> None:
        width, height = display_frame.frame_size
        selected_object = self.state.selected_object
        is_mirrored = self.mirror_action.isChecked()
        self.ranking_panel.show_object(selected_object, are_track_ids_preserved=are_track_ids_preserved)
        self.canvas.selected_id = selected_object.id if selected_object else None
        self.canvas.is_mirrored = is_mirrored
        self.canvas.mat_corners = display_frame.mat.corners if display_frame.mat else None
        self.canvas.set_line_counts(self.state.reporting.line_counts)
        hint = self._format_hint(display_frame)
        self.canvas.show_image(display_frame.pixels, (width, height), display_frame.geometries, hint)
        self.mask_issue_banner.show_issue(
            display_frame,
            is_video=self.source_controller.is_video,
            is_playing=self.source_controller.is_video_playing,
            is_suppressed=self.is_presentation_mode or self.pointer_tools.has_active_tool,
        )
        self.mask_preview.show_mask(display_frame.mask_pixels, is_mirrored=is_mirrored)
        self.source_panel.note_label.setText(f"{width} × {height}{self._format_scale(display_frame)}")
        self.status_changed.emit(format_status(display_frame))

    def _format_scale(self, display_frame: DisplayFrame) -> str:
        if display_frame.mat and display_frame.mat.is_accurate:
            return " · scale from the mat"
        if mm_per_pixel := self.state.mm_per_pixel:
            return f" · {mm_per_pixel:.4g} mm/px"
        return " · show more of the mat" if display_frame.mat else ""

    def _on_ranking_finished(self) -> None:
        if self.state.display_frame and self.is_presentation_mode:
            self.canvas.hint = self._format_hint(self.state.display_frame)
            self.canvas.update()

    def _format_hint(self, display_frame: DisplayFrame) -> str:
        if hint := self.pointer_tools.hint or self.background_capture.hint or display_frame.progress_message:
            return hint
        if self.is_presentation_mode:  # the hint substitutes for the hidden ranking panel
            return self.ranking_panel.format_on_demand_result()
        return format_detection_hint(self.state, display_frame)
