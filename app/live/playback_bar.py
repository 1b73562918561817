"""The playback controls under the canvas: play, pause, step, seek and loop."""

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame, QHBoxLayout, QSlider, QWidget

from shapescope.app.state.frame_reader import FrameReader, PlaybackState
from shapescope.app.widgets.factories import create_action, create_label, create_tool_button
from shapescope.app.widgets.icons import get_icon
from shapescope.app.widgets.throttle import Throttle
from shapescope.core.sources.base import Frame

FIGURE_SPACE = "\u2007"  # as wide as a digit


class PlaybackBar(QFrame):
    """Controls a `FrameReader`, and shows its `PlaybackState`."""

    def __init__(self) -> None:
        super().__init__()
        self._reader: FrameReader | None = None
        self._frame: Frame | None = None
        self._refresh_position_throttled = Throttle(self, self._refresh_position)

        self.play_action = create_action(self, "&Play", self._toggle_playing, "Space")
        self.step_back_action = create_action(self, "Step &back", lambda: self._step_frames(-1), "Left")
        self.step_forward_action = create_action(self, "Step &forward", lambda: self._step_frames(1), "Right")
        self.loop_action = create_action(self, "&Loop", self._apply_looping, "L", checked=True)
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setAccessibleName("Position")
        self.slider.valueChanged.connect(self._seek_frame)
        self.slider.actionTriggered.connect(self._seek_if_slider_unmoved)
        self.position_label = create_label(style="muted")
        self.position_label.setMaximumWidth(320)
        self._loop_button = create_tool_button(self.loop_action, "repeat")

        self._layout = QHBoxLayout(self)
        self._layout.setContentsMargins(10, 5, 12, 5)
        self._layout.setSpacing(3)
        self.add_button(self.step_back_action, "skip-previous")
        self.add_button(self.play_action, "play")
        self.add_button(self.step_forward_action, "skip-next")
        self._layout.addWidget(self.slider, 100)
        self._layout.addStretch(1)
        self._layout.addWidget(self.position_label)
        self._layout.addWidget(self._loop_button)

    @property
    def _playback(self) -> PlaybackState | None:
        return self._reader.playback if self._reader else None

    def add_button(self, action: QAction, icon_name: str) -> None:
        self._layout.addWidget(create_tool_button(action, icon_name))

    def add_widget(self, widget: QWidget) -> None:
        self._layout.addWidget(widget)

    def set_reader(self, reader: FrameReader) -> None:
        self._reader = reader
        self._frame = None
        self._apply_looping()
        self.position_label.clear()
        self.refresh_controls()

    def refresh_controls(self) -> None:
        playback = self._playback
        frame_count = (playback.frame_count or 0) if playback else 0  # 0 if it is unbounded or unknown
        is_playing = playback is not None and playback.is_playing
        is_seekable = playback is not None and playback.is_seekable
        can_play = playback is not None and frame_count != 1
        has_timeline = frame_count > 1

        self.play_action.setText("&Pause" if is_playing else "&Play")
        self.play_action.setToolTip("Pause (Space)" if is_playing else "Play (Space)")
        self.play_action.setIcon(get_icon("pause" if is_playing else "play"))
        self.play_action.setEnabled(can_play)
        self.step_forward_action.setEnabled(can_play)
        self.step_back_action.setEnabled(can_play and is_seekable)
        self.loop_action.setEnabled(has_timeline)
        self._loop_button.setVisible(has_timeline)
        self.slider.setVisible(has_timeline)
        with QSignalBlocker(self.slider):
            self.slider.setRange(0, max(frame_count - 1, 0))
            self.slider.setPageStep(max(frame_count // 10, 1))

    def show_position(self, frame: Frame) -> None:
        self._frame = frame
        self._refresh_position_throttled()

    def _refresh_position(self) -> None:
        frame = self._frame
        playback = self._playback
        if frame is None or playback is None or not playback.frame_count:
            return
        # A fixed width keeps the slider from resizing as the frame number gains digits.
        digit_count = len(str(playback.frame_count))
        frame_number = str(frame.index + 1).rjust(digit_count, FIGURE_SPACE)
        position = f"{frame_number} / {playback.frame_count}"
        self.position_label.setText(position if playback.is_video else f"{frame.name}   {position}")
        if not self.slider.isSliderDown():
            with QSignalBlocker(self.slider):
                self.slider.setValue(frame.index)

    def _toggle_playing(self) -> None:
        if self._reader and self._reader.playback:
            self._reader.set_playing(is_playing=not self._reader.playback.is_playing)

    def _seek_frame(self, index: int) -> None:
        if self._reader:
            self._reader.seek(index)

    def _seek_if_slider_unmoved(self) -> None:
        """Seek without a `valueChanged`: the slider lags the video, so Home may find it at 0 already."""
        if self.slider.sliderPosition() == self.slider.value():
            self._seek_frame(self.slider.value())

    def _step_frames(self, offset: int) -> None:
        if self._reader:
            self._reader.step_frames(offset)

    def _apply_looping(self) -> None:
        if self._reader:
            self._reader.is_looping = self.loop_action.isChecked()
