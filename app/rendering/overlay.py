"""The registry of overlay layers, and painting them in the window or into an image for `--overlay`."""

import cv2
from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from shapescope.app.rendering import counting_line
from shapescope.app.rendering.layers import counts, critical_points, dimensions, labels, outline, skeleton
from shapescope.app.rendering.layers.base import Layer, PaintContext
from shapescope.app.rendering.qt_arrays import to_qimage
from shapescope.app.rendering.view_transform import ViewTransform
from shapescope.app.state.overlay_geometry import OverlayGeometry, convert_to_bgra
from shapescope.core.events import LineCounts
from shapescope.core.utils.array_types import ImageArray

# In painting order, from the bottom up. The keys are released names.
LAYERS: dict[str, Layer] = {
    "outline": outline.LAYER,
    "skeleton": skeleton.LAYER,
    "critical_points": critical_points.LAYER,
    "counts": counts.LAYER,
    "labels": labels.LAYER,
    "dimensions": dimensions.LAYER,
}
ALL_LAYERS = frozenset(LAYERS)


def paint_overlay(
    context: PaintContext, layers: frozenset[str], line_counts: LineCounts | None = None
) -> None:
    """Paint `layers`, above the counting line and below its handles and totals."""
    context.painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    badge = None
    if line_counts:
        counting_line.paint_line(context, line_counts.line)
        badge = counting_line.lay_out_badge(context, line_counts)
    for name, layer in LAYERS.items():
        if name in layers:
            layer.paint(context)
    if line_counts and badge:
        counting_line.paint_handles(context, line_counts.line)
        counting_line.paint_badge(context, badge)


def annotate_image(
    image: ImageArray,
    geometries: list[OverlayGeometry],
    layers: frozenset[str] = ALL_LAYERS,
    *,
    is_mirrored: bool = False,
    label_scale: float = 1,
    line_counts: LineCounts | None = None,
) -> ImageArray:
    """Return an RGB copy of `image` with the overlay. Mirroring leaves the text readable."""
    pixels = convert_to_bgra(image, image.size)
    if is_mirrored:
        pixels = cv2.flip(pixels, 1)
    target = to_qimage(pixels)
    with QPainter(target) as painter:
        bounds = QRectF(target.rect())
        transform = ViewTransform((target.width(), target.height()), bounds, is_mirrored)
        context = PaintContext(painter, geometries, transform, bounds, label_scale=label_scale)
        paint_overlay(context, layers, line_counts)
    return cv2.cvtColor(pixels, cv2.COLOR_BGRA2RGB)
