"""Overlay layer: each object's class and confidence, positioned so that no two labels overlap."""

from collections.abc import Iterator

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPen

from shapescope.app.rendering.colours import CONTRAST_COLOUR, GREY, WHITE
from shapescope.app.rendering.layers.base import Layer, PaintContext, ScreenObject

TEXT_FLAGS = Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine
LABEL_HEIGHT = 30  # screen pixels at a scale of 1
PADDING = 11  # screen pixels at a scale of 1, left and right of the text
MAX_NAME_WIDTH = 260  # screen pixels at a scale of 1; a longer class name is elided
CANDIDATE_GAPS = (0.3, 1.4, 2.5)  # label heights between an object and its label, in order of preference


def paint_labels(context: PaintContext) -> None:
    if not context.has_predictions:
        return
    scale = context.style_scale * context.label_scale
    metrics = context.set_font(scale)
    padding = PADDING * scale
    confidence_width = metrics.horizontalAdvance("  100%")
    max_name_width = min(MAX_NAME_WIDTH * scale, context.bounds.width() - confidence_width - 2 * padding)
    for screen_object in context.objects:
        prediction = screen_object.geometry.tracked_object.smoothed_prediction
        name = metrics.elidedText(prediction.caption, Qt.TextElideMode.ElideRight, max_name_width)
        text_width = metrics.horizontalAdvance(name)
        if prediction.label is not None:
            text_width += confidence_width
        rect = _find_label_rect(context, screen_object.box, text_width + 2 * padding, LABEL_HEIGHT * scale)
        if rect is not None:  # in a crowded frame, the smallest objects get no label
            context.occupied_rects.append(rect)
            _paint_label(context, screen_object, name, rect, scale)


def _paint_label(
    context: PaintContext, screen_object: ScreenObject, name: str, rect: QRectF, scale: float
) -> None:
    painter = context.painter
    tracked_object = screen_object.geometry.tracked_object
    is_selected = tracked_object.id == context.selected_id
    painter.setPen(QPen(screen_object.colour, 2 * scale) if is_selected else QPen(Qt.PenStyle.NoPen))
    painter.setBrush(CONTRAST_COLOUR)
    painter.drawRoundedRect(rect, rect.height() / 2, rect.height() / 2)

    prediction = tracked_object.smoothed_prediction
    is_unknown = prediction.label is None
    text_rect = rect.adjusted(PADDING * scale, 0, -PADDING * scale, 0)
    painter.setPen(GREY if is_unknown else WHITE)
    painter.drawText(text_rect, TEXT_FLAGS | Qt.AlignmentFlag.AlignLeft, name)
    if not is_unknown:
        painter.setPen(screen_object.colour)
        painter.drawText(text_rect, TEXT_FLAGS | Qt.AlignmentFlag.AlignRight, f"{prediction.confidence:.0%}")


def _find_label_rect(context: PaintContext, box: QRectF, width: float, height: float) -> QRectF | None:
    """Return the first unoccupied position for the label of the object in `box`.

    A position on another object is only a fallback, because the label would seem to belong to that object.
    """
    other_boxes = [other.box for other in context.objects if other.box is not box]
    fallback = None
    for candidate in _generate_candidates(box, width, height, context.bounds):
        if any(map(candidate.intersects, context.occupied_rects)):
            continue
        centre = candidate.center()
        if not any(other_box.contains(centre) for other_box in other_boxes):
            return candidate
        if fallback is None:
            fallback = candidate
    return fallback


def _generate_candidates(box: QRectF, width: float, height: float, bounds: QRectF) -> Iterator[QRectF]:
    """Yield label positions above and below `box` at increasing distances, and finally one inside it."""
    left = max(min(box.center().x() - width / 2, bounds.right() - width), bounds.left())
    for relative_gap in CANDIDATE_GAPS:
        gap = relative_gap * height
        for top in (box.top() - gap - height, box.bottom() + gap):
            if bounds.top() <= top <= bounds.bottom() - height:
                yield QRectF(left, top, width, height)
    visible_bottom = min(box.bottom(), bounds.bottom())
    yield QRectF(left, max(visible_bottom - 1.2 * height, bounds.top()), width, height)


LAYER = Layer("&Labels", "4", paint_labels)
