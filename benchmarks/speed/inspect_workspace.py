"""Inspect: on the most intricate shapes of eight classes, until the window is painted."""

from collections import defaultdict
from functools import partial

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractSlider
from timing import Bench, open_window, print_row, time_action

from shapescope.app.inspect.renderer import STEPS
from shapescope.app.widgets.workspace import InspectionTarget
from shapescope.app.window.main_window import MainWindow
from shapescope.core import Model, Shape

SHAPE_COUNT = 8
SLIDER_MOVE_COUNT = 24


def count_outline_points(shape: Shape) -> int:
    return sum(map(len, shape.rings))


def time_shape(window: MainWindow, shape: Shape, times: dict[str, list[float]]) -> None:
    inspect = window.inspect
    canvas = window.inspect.target_canvas
    inspect.set_step("layers")
    window.switch_workspace(window.draw)

    def open_shape() -> None:
        window.switch_workspace(inspect)
        inspect.inspect_target(partial(InspectionTarget, shape, None))

    times["opening"].append(
        time_action(open_shape, lambda: canvas.view_state and canvas.view_state.shape is shape)
    )
    for step in list(STEPS)[1:]:
        times[f"{step}: first showing"].append(time_action(partial(inspect.set_step, step)))
        for slider in inspect.step_panel.controls[step].findChildren(QAbstractSlider):
            values = np.linspace(slider.minimum(), slider.maximum(), SLIDER_MOVE_COUNT).astype(int).tolist()
            for value in dict.fromkeys(values if slider.accessibleName() else ()):
                times[f"{step}: {slider.accessibleName().lower()}"].append(
                    time_action(partial(slider.setValue, value))
                )
        if STEPS[step].FOLLOWS_POINTER:
            inspect.update_view_state(branch_count=None)
            for position in (
                canvas.compute_transform(canvas.view_state).to_screen(shape.even_outline[::20]).tolist()
            ):
                times[f"{step}: pointing"].append(
                    time_action(partial(QTest.mouseMove, canvas, QPointF(*position).toPoint()))
                )


def run_benchmark(bench: Bench) -> None:
    by_class = defaultdict(list)
    times = defaultdict(list)
    for sample in bench.samples:
        by_class[sample.label].append(sample.decode_shape())
    shapes = sorted(
        (max(class_shapes, key=count_outline_points) for class_shapes in by_class.values()),
        key=count_outline_points,
    )
    with open_window(Model.load()) as window:
        time_shape(window, shapes[0], defaultdict(list))  # loads the kernels
        for shape in shapes[-SHAPE_COUNT:]:
            time_shape(window, shape, times)
    print_row(
        "outline points",
        f"{count_outline_points(shapes[-SHAPE_COUNT:][0])} to {count_outline_points(shapes[-1])}",
    )
    for name, milliseconds in times.items():
        bench.report(name, milliseconds)
