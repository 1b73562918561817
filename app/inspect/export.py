"""Export of views as a figure for print: side by side on white, each with its legend and its charts."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QBuffer, QIODevice, QMarginsF, QRect, QRectF, QSize
from PySide6.QtGui import QColor, QFont, QImage, QPageSize, QPainter, QPdfWriter
from PySide6.QtSvg import QSvgGenerator

from shapescope.app.inspect.charts import Chart, compute_total_height, paint_charts
from shapescope.app.inspect.palette import LIGHT_PALETTE
from shapescope.app.inspect.renderer import (
    STEPS,
    compute_view_transform,
    paint_annotations,
    paint_dynamic_layers,
    paint_static_layers,
)
from shapescope.app.inspect.scene_painter import ScenePainter
from shapescope.app.inspect.steps.base import Step
from shapescope.app.rendering.qt_arrays import to_array
from shapescope.app.rendering.view_transform import ViewTransform
from shapescope.app.state.inspect_view_state import InspectViewState
from shapescope.core.io.writers import save_bytes, save_image
from shapescope.core.utils.array_types import ImageArray

# All in SVG pixels.
SCENE_BOUNDS = QRectF(0, 0, 640, 560)  # of one shape, without its charts
CHART_WIDTH = 400
MARGIN = 16

RESOLUTION = 96  # SVG pixels per inch
POINTS_PER_INCH = 72
PNG_SCALE = 3  # PNG pixels per SVG pixel: about 300 dpi at the width of a page


class _Subfigure(NamedTuple):
    view_state: InspectViewState
    transform: ViewTransform
    charts: list[Chart]


def save_figure(
    view_states: Sequence[InspectViewState],
    path: Path,
    transforms: Sequence[ViewTransform] = (),
    scale: float = PNG_SCALE,
    *,
    has_label: bool = True,
    is_reproducible: bool = False,
) -> None:
    """Write SVG, PDF or PNG, according to the suffix of `path`.

    `transforms` map each view into `SCENE_BOUNDS`; by default every shape is fitted. `scale` applies to PNG.
    Without `has_label`, the prediction and the title are left out. `is_reproducible` is that of `save_bytes`.
    """
    if not transforms:
        transforms = [compute_view_transform(view_state, SCENE_BOUNDS) for view_state in view_states]
    subfigures = [
        _Subfigure(view_state, transform, STEPS[view_state.step].build_charts(view_state))
        for view_state, transform in zip(view_states, transforms, strict=True)
    ]
    size = _compute_figure_size(subfigures)
    paint = partial(_paint_figure, subfigures, size, has_label=has_label)
    render_vectors = {".svg": _render_svg, ".pdf": _render_pdf}.get(path.suffix.lower())
    if render_vectors:
        content = render_vectors(paint, size, STEPS[view_states[0].step])
        save_bytes(content, path, is_reproducible=is_reproducible)
    else:
        save_image(_render_bitmap(paint, size, scale), path, is_reproducible=is_reproducible)


def _compute_figure_size(subfigures: Sequence[_Subfigure]) -> QSize:
    scene_size = SCENE_BOUNDS.size().toSize()
    subfigure_width = scene_size.width()
    if any(subfigure.charts for subfigure in subfigures):
        subfigure_width += CHART_WIDTH + MARGIN
    chart_height = max(compute_total_height(subfigure.charts) for subfigure in subfigures)
    return QSize(subfigure_width * len(subfigures), max(scene_size.height(), chart_height + 2 * MARGIN))


def _paint_figure(
    subfigures: Sequence[_Subfigure], size: QSize, painter: QPainter, *, has_label: bool
) -> None:
    painter.setFont(QFont("sans-serif"))  # available in every SVG viewer
    painter.fillRect(QRect(0, 0, size.width(), size.height()), QColor(LIGHT_PALETTE.background))
    chart_area = QRectF(SCENE_BOUNDS.width(), MARGIN, CHART_WIDTH, size.height())
    for view_state, transform, charts in subfigures:
        # Qt's SVG generator does not reset the clip on `restore`, so each part sets it.
        painter.setClipRect(chart_area.adjusted(-MARGIN, -MARGIN, MARGIN, 0))
        paint_charts(painter, charts, chart_area, LIGHT_PALETTE)
        painter.setClipRect(SCENE_BOUNDS)
        scene = ScenePainter(painter, transform, LIGHT_PALETTE)
        paint_static_layers(scene, view_state, SCENE_BOUNDS)
        paint_dynamic_layers(scene, view_state)
        paint_annotations(scene, view_state, SCENE_BOUNDS, has_label=has_label)
        painter.translate(size.width() // len(subfigures), 0)


def _render_svg(paint: Callable[[QPainter], None], size: QSize, step: Step) -> bytes:
    buffer = QBuffer()
    generator = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)
    generator.setOutputDevice(buffer)
    generator.setSize(size)
    generator.setResolution(RESOLUTION)
    generator.setViewBox(QRect(0, 0, size.width(), size.height()))
    generator.setTitle(step.TITLE)
    generator.setDescription(step.DESCRIPTION)
    with QPainter(generator) as painter:
        paint(painter)
    return bytes(buffer.data().data())


def _render_pdf(paint: Callable[[QPainter], None], size: QSize, step: Step) -> bytes:
    """Return one page of the figure's size, with vector graphics and embedded fonts."""
    buffer = QBuffer()
    buffer.open(QIODevice.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(buffer)
    page_size = size.toSizeF() * (POINTS_PER_INCH / RESOLUTION)
    writer.setPageSize(QPageSize(page_size, QPageSize.Unit.Point, "", QPageSize.SizeMatchPolicy.ExactMatch))
    writer.setPageMargins(QMarginsF())
    writer.setResolution(RESOLUTION)
    writer.setTitle(step.TITLE)
    writer.setCreator("Shapescope")
    with QPainter(writer) as painter:
        painter.setRenderHint(QPainter.RenderHint.LosslessImageRendering)  # the default is JPEG
        paint(painter)
    return bytes(buffer.data().data())


def _render_bitmap(paint: Callable[[QPainter], None], size: QSize, scale: float) -> ImageArray:
    image = QImage(size * scale, QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(scale)
    with QPainter(image) as painter:
        paint(painter)
    return to_array(image)[..., :3].copy()
