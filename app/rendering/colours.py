"""The colours of the overlay."""

from PySide6.QtGui import QColor

# Okabe and Ito's colours, which stay distinct under the common kinds of colour blindness.
OBJECT_COLOURS = ("#56b4e9", "#e69f00", "#1fc99b", "#f0e442", "#e58fc0", "#f2763a")
CONTRAST_COLOUR = QColor(16, 18, 24, 225)  # behind text and around markers, for contrast on any image
WHITE = QColor("white")
GREY = QColor("#aab2c2")  # for objects of unknown class


def get_object_colour(object_id: int) -> QColor:
    """Return the colour of a tracked object. Identifiers start at 1."""
    return QColor(OBJECT_COLOURS[(object_id - 1) % len(OBJECT_COLOURS)])
