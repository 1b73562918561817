"""The side panel of Inspect."""

from shapescope.app.inspect.chart_view import ChartView
from shapescope.app.inspect.palette import Palette
from shapescope.app.inspect.renderer import STEPS
from shapescope.app.inspect.steps.base import ChangeCallback
from shapescope.app.inspect.table import ArrayTableView
from shapescope.app.state.inspect_view_state import InspectViewState
from shapescope.app.widgets.factories import create_combo_box, create_paragraph
from shapescope.app.widgets.section import Section
from shapescope.core.inspection.inspection import LINEAR_METHODS
from shapescope.core.methods.registry import Method

TABLE_STRETCH = 100  # controls with a table take nearly all spare height


class StepPanel(Section):
    """Shows the description, the controls and the charts of the current step."""

    def __init__(self, on_change: ChangeCallback) -> None:
        super().__init__("")
        self.method_box = create_combo_box(
            "Whose fragments and evidence are shown", ((method, method) for method in LINEAR_METHODS)
        )
        self.method_box.setMinimumWidth(80)
        self._description_label = create_paragraph(style="muted")
        self.chart_view = ChartView()
        self.controls = {name: step.CONTROLS_CLASS(on_change) for name, step in STEPS.items()}
        self.header_layout.addWidget(self.method_box)
        self.column_layout.addWidget(self._description_label)
        for controls in self.controls.values():
            self.column_layout.addWidget(controls, TABLE_STRETCH if controls.findChild(ArrayTableView) else 0)
            controls.hide()
        self.column_layout.addWidget(self.chart_view)
        self.column_layout.addStretch(1)
        self.method_box.hide()

    def show_step(self, name: str) -> None:
        """Show the step's texts. Its controls stay hidden until there is a view state."""
        self.title_label.setText(STEPS[name].TITLE)
        self._description_label.setText(STEPS[name].DESCRIPTION)
        for controls in self.controls.values():
            controls.hide()

    def show_view_state(self, view_state: InspectViewState, palette: Palette) -> None:
        step = STEPS[view_state.step]
        controls = self.controls[view_state.step]
        controls.show()
        controls.show_view_state(view_state)
        self.chart_view.show_charts(step.build_charts(view_state), palette)
        has_bscp = Method.BSCP in view_state.inspection.model.classifiers
        self.method_box.setVisible(has_bscp and step.USES_FRAGMENTS)
        self.method_box.setCurrentText(view_state.inspection.method)
