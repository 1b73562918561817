"""The Layers step: a check box for each layer, and the shape's basic measurements."""

from functools import partial
from typing import override

from PySide6.QtWidgets import QCheckBox

from shapescope.app.inspect.layers import LAYERS
from shapescope.app.inspect.steps.base import ChangeCallback, Step, StepControls
from shapescope.app.state.inspect_view_state import InspectViewState
from shapescope.app.widgets.factories import create_paragraph
from shapescope.app.widgets.text_formatting import format_count
from shapescope.core import Shape


class LayerControls(StepControls):
    """The check boxes and the measurements."""

    def __init__(self, on_change: ChangeCallback) -> None:
        super().__init__(on_change)
        self._visible_layers: frozenset[str] = frozenset()
        self.check_boxes = {name: QCheckBox(layer.title) for name, layer in LAYERS.items()}
        for name, check_box in self.check_boxes.items():
            check_box.clicked.connect(partial(self._toggle_layer, name))
            self._layout.addWidget(check_box)
        self.summary_label = create_paragraph(style="muted")
        self._layout.addSpacing(8)
        self._layout.addWidget(self.summary_label)

    @override
    def show_view_state(self, view_state: InspectViewState) -> None:
        self._visible_layers = view_state.layers
        for name, check_box in self.check_boxes.items():
            check_box.setChecked(name in view_state.layers)
        self.summary_label.setText(_format_measurements(view_state.inspection.shape))

    def _toggle_layer(self, name: str, *_: object) -> None:
        self._on_change(layers=self._visible_layers ^ {name})


class LayersStep(Step):
    """Shows the layers alone, without markers or charts."""

    TITLE = "Layers"
    DESCRIPTION = (
        "All that is worked out from the mask before anything is classified. "
        "For why an answer came, see Neighbours (6) and Evidence (7)."
    )
    DEFAULT_LAYERS = frozenset({"mask", "outline", "skeleton", "critical"})
    CONTROLS_CLASS = LayerControls


def _format_measurements(shape: Shape) -> str:
    _, _, width, height = shape.box
    return (
        f"{width} × {height} px, area {shape.area:,}, {format_count(len(shape.holes), 'hole')}, "
        f"main axis at {round(shape.angle) % 180}°.\n"
        f"{format_count(len(shape.completed.skeleton.endpoints), 'skeleton end')}, "
        f"{format_count(len(shape.completed.critical_points), 'critical point')}."
    )
