"""The Evidence step: the terms of a linear classifier's score for one class, or for one against another."""

from functools import partial
from typing import override

import numpy as np
import scipy
from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from shapescope.app.inspect.charts import Chart, create_message_chart, paint_bar
from shapescope.app.inspect.legend import LegendEntry, Swatch
from shapescope.app.inspect.palette import BLUE, GREEN, RED, Palette, apply_opacity
from shapescope.app.inspect.scene_painter import ScenePainter
from shapescope.app.inspect.steps.base import ChangeCallback, Step, StepControls
from shapescope.app.inspect.steps.fragments import (
    SPAN_COLUMNS,
    compute_span_columns,
    paint_numbered_critical_points,
)
from shapescope.app.inspect.table import ArrayTableView, Column
from shapescope.app.inspect.text import ALIGN_RIGHT, draw_text
from shapescope.app.state.inspect_view_state import InspectViewState
from shapescope.app.widgets.factories import create_combo_box, create_label, create_row
from shapescope.core import Prediction
from shapescope.core.inspection.evidence import OUTLINE_PARTS, Evidence

ROW_HEIGHT = 18  # screen pixels
SMOOTHING_SIGMA = 3  # points of the even outline; for display only
SATURATION_PERCENTILE = 95  # of the evidence's magnitude; larger values get the colour map's end colours
TERM_CAPTIONS = {
    "layout": "layout: where it runs",
    "turning": "turning: its bends",
    "margin": "margin: fine teeth",
    "upright": "upright: which way is up",
    "colour": "colour: inside it",
    "texture": "texture: its pattern",
}


class EvidenceControls(StepControls):
    """The two compared classes, and a table of the fragments' contributions."""

    def __init__(self, on_change: ChangeCallback) -> None:
        super().__init__(on_change)
        self.label_box = create_combo_box("The class that is spoken for")
        self.label_box.activated.connect(lambda: on_change(label=self.label_box.currentData()))
        self.against_box = create_combo_box("The class that is spoken against")
        self.against_box.activated.connect(lambda: on_change(against=self.against_box.currentData()))
        self.table = ArrayTableView(
            "The fragments that weigh most", (*SPAN_COLUMNS, Column("Weight", "{:+.4f}")), descending_column=3
        )
        self.table.row_selected.connect(lambda index: on_change(fragment=index))
        self._listed_prediction: Prediction | None = None
        class_row = create_row(
            create_label("For", "muted"), self.label_box, create_label("against", "muted"), self.against_box
        )
        self._layout.addWidget(class_row)
        self._layout.addWidget(self.table, 1)

    @override
    def show_view_state(self, view_state: InspectViewState) -> None:
        self.setVisible(view_state.is_method_fitted)
        if not view_state.is_method_fitted:
            return
        if view_state.inspection.prediction is not self._listed_prediction:
            self._list_classes(view_state.inspection.prediction)
        label, against = _resolve_classes(view_state)
        self.label_box.setCurrentIndex(self.label_box.findData(label))
        self.against_box.setCurrentIndex(0 if against is None else self.against_box.findData(against))
        evidence = view_state.inspection.evidence(label, against)
        arrays = [*compute_span_columns(view_state.inspection.fragments), evidence.fragments]
        self.table.show_rows(evidence, arrays, view_state.fragment)

    def _list_classes(self, prediction: Prediction) -> None:
        """Fill both combo boxes with the classes, by descending score."""
        self._listed_prediction = prediction
        self.label_box.clear()
        self.against_box.clear()
        self.against_box.addItem("no rival", None)
        for index in np.argsort(-prediction.scores, kind="stable"):
            name = prediction.classes[index]
            for combo_box in (self.label_box, self.against_box):
                combo_box.addItem(f"{name}  {prediction.scores[index]:.0%}", name)


class EvidenceStep(Step):
    """Colours the outline by its contribution to the score, and charts all terms of the score."""

    TITLE = "Evidence"
    DESCRIPTION = (
        "Why BSCP answered so: the outline is blue where it speaks for a class, and orange where against. "
        "Choose a fragment to see it."
    )
    DEFAULT_LAYERS = frozenset({"mask"})
    USES_FRAGMENTS = True
    CONTROLS_CLASS = EvidenceControls

    @override
    def paint_markers(self, scene: ScenePainter, view_state: InspectViewState) -> None:
        if not view_state.is_method_fitted:
            return
        fragments = view_state.inspection.fragments
        if view_state.fragment is not None:
            scene.draw_polyline(fragments.points(view_state.fragment), apply_opacity(GREEN, 0.6), 16)
        evidence = _get_evidence(view_state)
        contributions = scipy.ndimage.gaussian_filter1d(evidence.outline, SMOOTHING_SIGMA, mode="wrap")
        saturation_level = np.percentile(np.abs(contributions), SATURATION_PERCENTILE)
        values = 0.5 + contributions / (2 * saturation_level + 1e-12)
        scene.draw_colour_mapped_ring(view_state.shape.even_outline, values, 7, is_diverging=True)
        if view_state.fragment is not None:
            paint_numbered_critical_points(scene, fragments)

    @override
    def build_legend(self, view_state: InspectViewState, palette: Palette) -> list[LegendEntry]:
        if not view_state.is_method_fitted:
            return []
        label, against = _resolve_classes(view_state)
        entries = [
            LegendEntry(f"for {label}", Swatch.LINE, BLUE),
            LegendEntry("against it" if against is None else f"for {against}", Swatch.LINE, RED),
        ]
        if view_state.fragment is not None:
            entries.append(LegendEntry("chosen fragment", Swatch.LINE, GREEN))
        return entries

    @override
    def build_charts(self, view_state: InspectViewState) -> list[Chart]:
        if not view_state.is_method_fitted:
            method = view_state.inspection.method
            return [create_message_chart(f"{method} has not been learned yet: see Teach.")]
        evidence = _get_evidence(view_state)
        title = f"The terms sum to {evidence.total:+.2f}; those with • lie on the outline"
        charts = [Chart(title, ROW_HEIGHT * len(evidence.parts), partial(_paint_terms, evidence))]
        if view_state.inspection.model.settings.appearance and "colour" not in evidence.parts:
            charts.append(create_message_chart("No colours were compared: the shape alone decides."))
        return charts


def _resolve_classes(view_state: InspectViewState) -> tuple[str, str | None]:
    """Return `label` and `against`, with defaults for any that the shape's model lacks.

    Two compared shapes share these fields, but may belong to different models.
    """
    classes = view_state.inspection.model.classes
    label = view_state.label
    against = view_state.against
    if label is None or label not in classes:
        ranked_names = [name for name, _ in view_state.inspection.prediction.ranking]
        label = next((name for name in ranked_names if name != against), ranked_names[0])
    if against not in classes or against == label:
        against = None
    return label, against


def _get_evidence(view_state: InspectViewState) -> Evidence:
    return view_state.inspection.evidence(*_resolve_classes(view_state))


def _paint_terms(evidence: Evidence, painter: QPainter, area: QRectF, palette: Palette) -> None:
    """Paint a bar for each term of the score, in descending order."""
    minimum = min(*evidence.parts.values(), 0)
    maximum = max(*evidence.parts.values(), 1e-9)
    terms = sorted(evidence.parts.items(), key=lambda term: -term[1])
    for index, (name, value) in enumerate(terms):
        row_area = QRectF(area.left(), area.top() + index * ROW_HEIGHT, area.width(), ROW_HEIGHT)
        caption = TERM_CAPTIONS.get(name, name)
        if name in OUTLINE_PARTS:
            caption += " •"
        draw_text(painter, caption, row_area, palette.muted, font_size=11)
        draw_text(painter, f"{value:+z.2f}", row_area, palette.foreground, ALIGN_RIGHT, font_size=11)
        start, end = (np.array((0, value)) - minimum) / (maximum - minimum)
        paint_bar(painter, row_area.adjusted(150, 4, -46, -4), start, end, BLUE if value > 0 else RED)
