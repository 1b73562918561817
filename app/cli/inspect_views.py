"""The options of `inspect` that configure a view, their validation, and the export of figures."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from shapescope.app.cli.console import make_usage_error
from shapescope.app.runtime.qt_application import start_qt_offscreen
from shapescope.app.state.inspect_view_state import InspectViewState
from shapescope.core import Inspection, Model, Shape, ShapescopeError

StepName = Literal["layers", "skeleton", "evolution", "fragments", "sides", "neighbours", "evidence"]
PREDICTION_STEPS = ("neighbours", "evidence")  # they explain a prediction, so they need one


class SelectionError(ShapescopeError):
    """An option selects a shape or a critical point that this image does not have."""


@dataclass(frozen=True, kw_only=True)
class ViewOptions:
    """What every view of a run shows. It is pickled for worker processes."""

    step: StepName
    layer_list: str | None
    branch_count: int | None
    vertex_count: int | None
    fragment_endpoints: tuple[int, int] | None
    side_number: int
    target_class: str | None
    contrast_class: str | None
    has_label: bool

    def check_against_model(self, model: Model) -> None:
        """Raise if an option names a side or a class that `model` does not have."""
        if self.side_number > model.settings.sides:
            raise make_usage_error(
                f"There is no side {self.side_number}: choose a --side from 1 to {model.settings.sides}."
            )
        for class_name in (self.target_class, self.contrast_class):
            if class_name is not None:
                model.get_class_index(class_name)  # raises if the model has no such class

    def configure_view(self, view_state: InspectViewState) -> InspectViewState:
        """Return `view_state` with these options, except for the layers."""
        endpoints = self.fragment_endpoints
        return replace(
            view_state,
            step=self.step,
            branch_count=self.branch_count,
            vertex_count=self.vertex_count,
            fragment=_find_fragment_index(view_state.inspection, endpoints) if endpoints else None,
            side=self.side_number - 1,
            label=self.target_class,
            against=self.contrast_class,
        )

    def prepare_figures(self, model: Model, method: str) -> None:
        """Start Qt, validate the layers, and fit the classifiers if the figures show a prediction."""
        self._resolve_layers()
        if model.classes and (self.has_label or self.step in PREDICTION_STEPS):
            model.fit_methods("fast", method)

    def export_figure(self, view_states: Sequence[InspectViewState], path: Path) -> None:
        """Render `view_states` side by side. `prepare_figures` must have run on the main thread."""
        layer_names = self._resolve_layers()
        from shapescope.app.inspect.export import save_figure  # it imports Qt

        view_states = [replace(view_state, layers=layer_names) for view_state in view_states]
        save_figure(view_states, path, has_label=self.has_label, is_reproducible=True)

    def _resolve_layers(self) -> frozenset[str]:
        start_qt_offscreen()
        # These modules import Qt.
        from shapescope.app.inspect.layers import LAYERS
        from shapescope.app.inspect.renderer import STEPS

        if self.layer_list is None:
            return STEPS[self.step].DEFAULT_LAYERS
        layer_names = frozenset(self.layer_list.replace(",", " ").split())
        if unknown_names := layer_names - LAYERS.keys():
            raise make_usage_error(
                f"There is no layer {min(unknown_names)!r}: choose --layers from {', '.join(LAYERS)}."
            )
        return layer_names


def select_shape(shapes: Sequence[Shape], shape_number: int, source_name: str) -> Shape:
    """Return the shape with `shape_number`, which is 1 for the largest."""
    if shape_number > len(shapes):
        raise SelectionError(
            f"There is no shape {shape_number} in {source_name}: choose a --shape from 1 to {len(shapes)}."
        )
    return shapes[shape_number - 1]


def _find_fragment_index(inspection: Inspection, endpoints: tuple[int, int]) -> int:
    """Find the fragment between two critical points, numbered from 1. (0, 0) is the whole outline."""
    if endpoints == (0, 0):
        return 0
    first, last = endpoints
    point_count = len(inspection.fragments.critical_indices)
    if not (1 <= first <= point_count and 1 <= last <= point_count):
        raise SelectionError(
            f"--fragment {first} {last} is out of range, since the shape's critical points run "
            f"from 1 to {point_count}: choose two of them."
        )
    return inspection.fragments.between(first - 1, last - 1)
