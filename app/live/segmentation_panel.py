"""The side panel's section for the segmentation options, with a preview of the mask."""

from collections.abc import Mapping
from enum import Enum
from typing import override

from PySide6.QtCore import QRectF, QSignalBlocker, QSizeF, Qt
from PySide6.QtGui import QAction, QPainter, QPaintEvent
from PySide6.QtWidgets import QCheckBox, QComboBox, QSpinBox, QVBoxLayout, QWidget

from shapescope.app.rendering.view_transform import ViewTransform, paint_image
from shapescope.app.state.app_state import AppState
from shapescope.app.state.presets import CENTRE_REGION
from shapescope.app.widgets.factories import (
    create_action,
    create_combo_box,
    create_row,
    create_slider,
    create_text_button,
    create_tool_button,
)
from shapescope.app.widgets.section import Section
from shapescope.app.widgets.throttle import Throttle
from shapescope.core.segmentation.options import Mode, Polarity, ThresholdRule
from shapescope.core.utils.array_types import Array

MODE_TITLES = {mode: mode.replace("_", " ").capitalize() for mode in Mode} | {Mode.AUTO: "Automatic"}
RULE_TITLES = {
    ThresholdRule.OTSU: "Otsu's level",
    ThresholdRule.ADAPTIVE: "Adaptive level",
    ThresholdRule.FIXED: "Level by slider",
}
POLARITY_TITLES = {
    Polarity.AUTO: "Dark or light",
    Polarity.DARK: "Dark objects",
    Polarity.LIGHT: "Light objects",
}


class SegmentationPanel(Section):
    """Shows and sets `AppState.segmentation`. Only the current mode's controls are visible."""

    def __init__(self, state: AppState) -> None:
        super().__init__("Segmentation")
        self._state = state
        self._modes_by_widget: dict[QWidget, Mode] = {}
        self._create_controls()
        self._create_layout()
        self._connect_signals()
        self._show_options()

    def add_mode_button(self, action: QAction, mode: Mode) -> None:
        """Add a button for `action` that is visible only in `mode`."""
        self._add_mode_widget(create_text_button(action), mode)
        self._show_options()

    def _create_controls(self) -> None:
        update = self._state.update_segmentation
        self.mode_box = _create_enum_box("Segmentation mode", MODE_TITLES)
        self.rule_box = _create_enum_box("Threshold rule", RULE_TITLES)
        self.polarity_box = _create_enum_box("Polarity", POLARITY_TITLES)
        self.level_slider = create_slider("Grey level", 1, 255, 1)
        self.tolerance_slider = create_slider("Colour tolerance", 0, 100, 0)
        self.min_area_box = QSpinBox(prefix="Least size: ", suffix=" px", maximum=999_999, singleStep=10)
        self.min_area_box.setSpecialValueText("Least size: auto")
        self.min_area_box.setAccessibleName("Least size")
        self.min_area_box.setKeyboardTracking(False)
        self.without_people_box = QCheckBox("No hands or faces")
        self.mask_preview = MaskPreview()
        self.clear_region_action = create_action(
            self, "&Whole picture, no region", lambda: update(region=None), "W"
        )
        self.centre_region_action = create_action(
            self, "Look only in the &middle", lambda: update(region=CENTRE_REGION), "Shift+W"
        )
        self.more_settings_action = create_action(self, "More settings", self._show_options, checked=False)

    def _create_layout(self) -> None:
        controls = QWidget()
        self._controls_layout = QVBoxLayout(controls)
        self._controls_layout.setContentsMargins(0, 0, 0, 0)
        self._controls_layout.setSpacing(4)
        self._controls_layout.addWidget(self.mode_box)
        self._controls_layout.addStretch()
        for widget in (self.rule_box, self.polarity_box, self.level_slider):
            self._add_mode_widget(widget, Mode.THRESHOLD)
        self._add_mode_widget(self.tolerance_slider, Mode.COLOUR)
        self._more_settings_row = create_row(self.min_area_box, self.without_people_box)
        self.column_layout.addWidget(create_row(controls, self.mask_preview))
        self.column_layout.addWidget(self._more_settings_row)
        self.header_layout.setSpacing(2)
        self.header_layout.addWidget(create_tool_button(self.clear_region_action, "selection-remove"))
        self.header_layout.addWidget(create_tool_button(self.more_settings_action, "tune-variant"))

    def _connect_signals(self) -> None:
        update = self._state.update_segmentation
        self.mode_box.activated.connect(lambda: update(mode=Mode(self.mode_box.currentData())))
        self.rule_box.activated.connect(lambda: update(rule=ThresholdRule(self.rule_box.currentData())))
        self.polarity_box.activated.connect(
            lambda: update(polarity=Polarity(self.polarity_box.currentData()))
        )
        self.level_slider.valueChanged.connect(lambda level: update(level=level))
        self.tolerance_slider.valueChanged.connect(lambda percent: update(tolerance=percent / 100))
        self.min_area_box.valueChanged.connect(lambda area: update(least_size=area or None))
        self.without_people_box.clicked.connect(lambda is_checked: update(without_people=is_checked))
        self._state.segmentation_changed.connect(self._show_options)

    def _add_mode_widget(self, widget: QWidget, mode: Mode) -> None:
        stretch_index = self._controls_layout.count() - 1
        self._controls_layout.insertWidget(stretch_index, widget)
        self._modes_by_widget[widget] = mode

    def _show_options(self) -> None:
        self._update_values()
        options = self._state.segmentation
        has_fixed_level = options.mode == Mode.THRESHOLD and options.rule == ThresholdRule.FIXED
        for widget, mode in self._modes_by_widget.items():
            widget.setVisible(has_fixed_level if widget is self.level_slider else mode == options.mode)
        # Any mode applies a polarity to a mask, so one that is set is never hidden.
        if self.more_settings_action.isChecked() or options.polarity != Polarity.AUTO:
            self.polarity_box.show()
        has_more_settings = options.without_people or bool(options.least_size)
        self._more_settings_row.setVisible(self.more_settings_action.isChecked() or has_more_settings)
        self.clear_region_action.setEnabled(options.region is not None)
        if has_fixed_level:
            self.note_label.setText(f"level {options.level}")
        elif options.mode == Mode.COLOUR:
            self.note_label.setText(f"tolerance {options.tolerance:.0%}")
        else:
            self.note_label.clear()

    def _update_values(self) -> None:
        options = self._state.segmentation
        self.mode_box.setCurrentText(MODE_TITLES[options.mode])
        self.rule_box.setCurrentText(RULE_TITLES[options.rule])
        self.polarity_box.setCurrentText(POLARITY_TITLES[options.polarity])
        self.without_people_box.setChecked(options.without_people)
        for control, value in (
            (self.level_slider, options.level),
            (self.tolerance_slider, round(100 * options.tolerance)),
            (self.min_area_box, options.least_size or 0),
        ):
            if control.value() != value:  # setting a spin box discards text that is being typed
                with QSignalBlocker(control):
                    control.setValue(value)


class MaskPreview(QWidget):
    """A thumbnail of the mask, repainted at a limited rate."""

    def __init__(self) -> None:
        super().__init__()
        self.pixels: Array | None = None
        self._is_mirrored = False
        self._update_throttled = Throttle(self, self.update)
        self.setFixedWidth(140)
        self.setMinimumHeight(84)
        self.setToolTip("The mask: white is what counts as an object")

    def show_mask(self, pixels: Array | None, *, is_mirrored: bool) -> None:
        self.pixels = pixels
        self._is_mirrored = is_mirrored
        self._update_throttled()

    @override
    def paintEvent(self, event: QPaintEvent) -> None:
        if self.pixels is None:
            return
        height, width = self.pixels.shape[:2]
        area = QRectF(self.rect())
        area.setSize(QSizeF(width, height).scaled(area.size(), Qt.AspectRatioMode.KeepAspectRatio))
        area.moveRight(self.width())
        with QPainter(self) as painter:
            paint_image(painter, self.pixels, ViewTransform((width, height), area, self._is_mirrored))


def _create_enum_box[Option: Enum](name: str, titles: Mapping[Option, str]) -> QComboBox:
    return create_combo_box(name, [(title, option) for option, title in titles.items()])
