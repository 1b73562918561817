"""Painting of the counting line, and of the badge that shows its totals."""

from collections import Counter
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPen

from shapescope.app.rendering.colours import CONTRAST_COLOUR, GREY, OBJECT_COLOURS, WHITE
from shapescope.app.rendering.layers.base import PaintContext
from shapescope.app.rendering.view_transform import ViewTransform
from shapescope.core import CountingLine
from shapescope.core.classifiers.prediction import UNKNOWN_CAPTION
from shapescope.core.detection.counting_line import Direction
from shapescope.core.events import LineCounts
from shapescope.core.utils.array_types import Points

LINE_COLOUR = QColor(OBJECT_COLOURS[3])
ARROWS = {Direction.LEFTWARD: "←", Direction.RIGHTWARD: "→", Direction.UPWARD: "↑", Direction.DOWNWARD: "↓"}
MAX_CLASS_ROWS = 5
HEADING_FONT_SCALE = 1.3
DETAIL_FONT_SCALE = 0.85
# These lengths are in screen pixels at a scale of 1.
HANDLE_RADIUS = 7
BADGE_MARGIN = 14
BADGE_PADDING = 9
MAX_NAME_WIDTH = 170
COLUMN_GAP = 22


class BadgeRow(NamedTuple):
    """One line of the badge."""

    left_text: str
    right_text: str
    colour: QColor
    font_scale: float = DETAIL_FONT_SCALE


class Badge(NamedTuple):
    """The totals of a line, laid out on the screen."""

    rect: QRectF
    rows: list[BadgeRow]


def map_line_to_screen(line: CountingLine, transform: ViewTransform) -> Points:
    """Return the (2, 2) ends of `line` on the screen."""
    fractions = np.array(((line.x1, line.y1), (line.x2, line.y2)))
    return transform.to_screen(fractions * transform.size - 0.5)


def map_directions(
    line: CountingLine, frame_size: tuple[float, float], *, is_mirrored: bool
) -> dict[Direction, Direction]:
    """Map the two directions in which `line` can be crossed, from the screen's to the source's."""
    if abs(line.x2 - line.x1) * frame_size[0] > abs(line.y2 - line.y1) * frame_size[1]:
        return {Direction.UPWARD: Direction.UPWARD, Direction.DOWNWARD: Direction.DOWNWARD}
    directions = (Direction.LEFTWARD, Direction.RIGHTWARD)
    return dict(zip(directions, directions[::-1] if is_mirrored else directions, strict=True))


def paint_line(context: PaintContext, line: CountingLine) -> None:
    segment = QLineF(*map_line_to_screen(line, context.transform).ravel().tolist())
    for colour, width in ((CONTRAST_COLOUR, 6), (LINE_COLOUR, 3.5)):
        context.painter.setPen(QPen(colour, width * context.style_scale))
        context.painter.drawLine(segment)


def paint_handles(context: PaintContext, line: CountingLine) -> None:
    radius = HANDLE_RADIUS * context.style_scale
    context.painter.setPen(QPen(CONTRAST_COLOUR, 1.5 * context.style_scale))
    context.painter.setBrush(LINE_COLOUR)
    for x, y in map_line_to_screen(line, context.transform).tolist():
        context.painter.drawEllipse(QPointF(x, y), radius, radius)


def lay_out_badge(context: PaintContext, counts: LineCounts) -> Badge:
    """Position the badge beside the line's upper or left end, and reserve its rectangle against labels."""
    scale = context.style_scale * context.label_scale
    rows = []
    width = height = 0.0
    for row in _list_badge_rows(counts, context.transform):
        metrics = context.set_font(row.font_scale * scale)
        name = metrics.elidedText(row.left_text, Qt.TextElideMode.ElideRight, MAX_NAME_WIDTH * scale)
        rows.append(row._replace(left_text=name))
        width = max(width, metrics.horizontalAdvance(name + row.right_text) + COLUMN_GAP * scale)
        height += metrics.height()
    width += 2 * BADGE_PADDING * scale
    height += BADGE_PADDING * scale

    bounds = context.bounds
    margin = BADGE_MARGIN * context.style_scale
    ends = map_line_to_screen(counts.line, context.transform)
    is_steep = np.ptp(ends, axis=0).argmax() == 1
    (x, y), (other_x, other_y) = ends[ends[:, int(is_steep)].argsort()].tolist()
    # It prefers the side that the line leans away from.
    lefts = (x + margin, x - margin - width)[:: -1 if is_steep and other_x > x + margin else 1]
    tops = (y + margin, y - margin - height)[:: -1 if not is_steep and other_y > y - margin else 1]
    tops += tuple(rect.bottom() + margin for rect in context.occupied_rects)  # under a banner
    candidates = [QRectF(left, top, width, height) for top in tops for left in lefts]
    rect = next(
        (
            candidate
            for candidate in candidates
            if bounds.contains(candidate) and not any(map(candidate.intersects, context.occupied_rects))
        ),
        next(filter(bounds.contains, candidates), candidates[0]),
    )
    context.occupied_rects.append(rect)
    return Badge(rect, rows)


def paint_badge(context: PaintContext, badge: Badge) -> None:
    painter = context.painter
    scale = context.style_scale * context.label_scale
    padding = BADGE_PADDING * scale
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(CONTRAST_COLOUR)
    painter.drawRoundedRect(badge.rect, 6 * scale, 6 * scale)
    text_rect = badge.rect.adjusted(padding, padding / 2, -padding, 0)
    for row in badge.rows:
        metrics = context.set_font(row.font_scale * scale)
        painter.setPen(row.colour)
        painter.drawText(text_rect, Qt.AlignmentFlag.AlignLeft | Qt.TextFlag.TextSingleLine, row.left_text)
        painter.drawText(text_rect, Qt.AlignmentFlag.AlignRight | Qt.TextFlag.TextSingleLine, row.right_text)
        text_rect.translate(0, metrics.height())


def _list_badge_rows(counts: LineCounts, transform: ViewTransform) -> list[BadgeRow]:
    """Return the total of each direction, those of the most frequent classes, and that of the last pass."""
    direction_totals: Counter[Direction] = Counter()
    label_totals: Counter[str | None] = Counter()
    for (label, direction), total in counts.totals.items():
        direction_totals[direction] += total
        label_totals[label] += total
    directions = map_directions(counts.line, transform.size, is_mirrored=transform.is_mirrored)
    first, second = (f"{ARROWS[shown]} {direction_totals[source]:,}" for shown, source in directions.items())
    rows = [BadgeRow(first, second, LINE_COLOUR, HEADING_FONT_SCALE)]
    ranking = label_totals.most_common()
    shown_count = MAX_CLASS_ROWS if len(ranking) <= MAX_CLASS_ROWS else MAX_CLASS_ROWS - 1
    for label, total in ranking[:shown_count]:
        rows.append(BadgeRow(label or UNKNOWN_CAPTION, f"{total:,}", WHITE if label else GREY))
    if others := ranking[shown_count:]:
        rows.append(BadgeRow(f"{len(others)} more classes", f"{sum(total for _, total in others):,}", GREY))
    if counts.previous_totals:
        rows.append(BadgeRow("last pass", f"{sum(counts.previous_totals.values()):,}", GREY))
    return rows
