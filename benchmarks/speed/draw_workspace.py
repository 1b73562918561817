"""Draw: from a pointer move until the ink, overlays and label are painted."""

from functools import partial

import numpy as np
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from timing import Bench, open_window, time_action, wait_until

from shapescope.app.state.drawing_editor import Tool
from shapescope.app.window.main_window import MainWindow
from shapescope.core import Model
from shapescope.core.data.drawing import Drawing
from shapescope.core.geometry.polygon import resample_ring
from shapescope.core.sources.synthetic_shapes import FIGURES, generate_figure

LEFT_BUTTON = Qt.MouseButton.LeftButton


def time_stroke(window: MainWindow, points: np.ndarray) -> list[float]:
    draw = window.draw
    times = []
    positions = [
        QPoint(*position)
        for position in draw.canvas.get_view_transform().to_screen(points).astype(int).tolist()
    ]
    QTest.mousePress(draw.canvas, LEFT_BUTTON, pos=positions[0])
    for position in positions[1:]:
        move = partial(QTest.mouseMove, draw.canvas, position)
        times.append(time_action(move, lambda: draw.result.drawing is draw.editor.drawing))
    QTest.mouseRelease(draw.canvas, LEFT_BUTTON, pos=positions[-1])
    return times


def run_benchmark(bench: Bench) -> None:
    with open_window(Model.load()) as window:
        time_tools(bench, window)


def time_tools(bench: Bench, window: MainWindow) -> None:
    draw = window.draw
    window.switch_workspace(draw)
    wait_until(lambda: draw.result is not None)
    outlines = [512 + 420 * resample_ring(generate_figure(name)[0], 60, np.zeros(2)) for name in FIGURES]
    scribble = 512 + np.cumsum(np.random.default_rng(0).normal(0, 25, (600, 2)), axis=0) % 800 - 400
    jobs = [
        (tool, f"{tool.name.lower()}, {len(outlines)} figures", outlines)
        for tool in Tool
        if tool not in (Tool.FILL, Tool.POLYGON)
    ]
    for tool, name, strokes in [*jobs, (Tool.PEN, "pen, a scribble ten times as long", [scribble])]:
        times = []
        for points in strokes:
            is_editing = tool in (Tool.ERASER, Tool.MOVE, Tool.ROTATE)
            draw.editor.replace_drawing(Drawing().with_polygon(points) if is_editing else Drawing())
            draw.tool_panel.tool_actions[tool].trigger()
            times += time_stroke(window, points)
        bench.report(name, times)
