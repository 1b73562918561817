"""The segmentation options and their validation."""

import math
from dataclasses import dataclass
from enum import StrEnum
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from shapescope.core.utils.array_types import Array, Box, ImageArray, Points
from shapescope.core.utils.errors import ShapescopeError

type Colour = tuple[int, int, int]  # red, green, blue


class Mode(StrEnum):
    """`registry.MODE_CLASSES` has the class of each."""

    AUTO = "auto"
    BACKGROUND = "background"
    COLOUR = "colour"
    SKIN = "skin"
    THRESHOLD = "threshold"


class ThresholdRule(StrEnum):
    """How `threshold` finds its grey level."""

    OTSU = "otsu"
    ADAPTIVE = "adaptive"
    FIXED = "fixed"


class Polarity(StrEnum):
    """What the objects are, against their background."""

    AUTO = "auto"
    DARK = "dark"
    LIGHT = "light"


class Region(NamedTuple):
    """A rectangle in fractions of the image's width and height."""

    left: float
    top: float
    right: float
    bottom: float

    def get_window(self, shape: tuple[int, ...]) -> tuple[slice, slice]:
        """Its rows and columns in an array of that shape: at least one of each."""

        def get_span(first: float, last: float, count: int) -> slice:
            start = min(max(round(first * count), 0), count - 1)
            return slice(start, min(max(round(last * count), start + 1), count))

        return get_span(self.top, self.bottom, shape[0]), get_span(self.left, self.right, shape[1])


WHOLE_FRAME = Region(0, 0, 1, 1)


class GrabCutStroke(NamedTuple):
    """A polyline that corrects GrabCut, with its points and width in the image's pixels."""

    points: Points
    width: float
    is_foreground: bool  # it marks the object, and not the background


class GrabCutPrompt(NamedTuple):
    """What GrabCut starts from, in the image's pixels."""

    corners: Points  # two opposite ones of a box around the object
    strokes: tuple[GrabCutStroke, ...] = ()


class Click(NamedTuple):
    """A click that adds the object at x and y, in the image's pixels, or removes a shape."""

    x: float
    y: float
    removed_box: Box | None = None  # of the shape to remove


@dataclass(frozen=True, eq=False)
class Segmentation:
    """A segmentation mode and its options, as docs/segmentation.md describes them.

    Without a `mode`, it is the one that `background`, `colours` or `rule` implies, or else `Mode.AUTO`.
    """

    mode: Mode = None  # type: ignore[assignment]  # `__post_init__` replaces None
    # For `threshold`.
    rule: ThresholdRule = ThresholdRule.OTSU
    level: int = 128  # for the fixed rule
    polarity: Polarity = Polarity.AUTO
    # For `background`.
    background: ImageArray | None = None  # the empty scene
    # For `colour`.
    colours: tuple[Colour, ...] = ()
    backdrop: bool = False  # the colours are not the object's
    tolerance: float = 0.5
    # For every mode.
    region: Region | None = None
    least_size: int | None = None  # in pixels; by default it follows the image and its largest object
    without_people: bool = False
    cutout: GrabCutPrompt | None = None  # replaces the mode and the region
    clicks: tuple[Click, ...] = ()  # oldest first; a video's frames apply only the new ones

    @property
    def accepts_binary_images(self) -> bool:
        """Whether an image that is a mask already passes through unchanged."""
        return self.mode == Mode.AUTO or (self.mode == Mode.BACKGROUND and self.background is None)

    def __post_init__(self) -> None:
        """Validate the options, and convert them from text, lists and NumPy values to their types."""
        values = {
            "rule": _convert_choice("rule", self.rule, ThresholdRule),
            "level": round(_convert_number("level", self.level, 255, "choose from 0 to 255")),
            "polarity": _convert_choice("polarity", self.polarity, Polarity),
            "colours": _convert_colours(self.colours),
            "backdrop": _convert_flag("backdrop", self.backdrop),
            "tolerance": _convert_number("tolerance", self.tolerance, 1, "choose from 0 to 1"),
            "region": None if self.region is None else _convert_region(self.region),
            "least_size": None if self.least_size is None else _convert_least_size(self.least_size),
            "without_people": _convert_flag("without_people", self.without_people),
        }
        for name, value in values.items():
            object.__setattr__(self, name, value)
        mode = self._infer_mode() if self.mode is None else _convert_choice("mode", self.mode, Mode)
        object.__setattr__(self, "mode", mode)

    def _infer_mode(self) -> Mode:
        is_implied = {
            Mode.BACKGROUND: self.background is not None,
            Mode.COLOUR: bool(self.colours) or self.backdrop,
            Mode.THRESHOLD: self.rule != ThresholdRule.OTSU,
        }
        modes = [mode for mode in is_implied if is_implied[mode]]
        if len(modes) > 1:
            raise ShapescopeError(f"The options imply the modes {' and '.join(modes)}: give one as mode.")
        return modes[0] if modes else Mode.AUTO


def _convert_choice[Choice: StrEnum](name: str, value: object, choices: type[Choice]) -> Choice:
    if not isinstance(value, str) or value not in choices:
        raise _make_option_error(name, value, f"choose from {', '.join(choices)}")
    return choices(value)


def _convert_flag(name: str, value: object) -> bool:
    if not isinstance(value, int | np.bool):
        raise _make_option_error(name, value, "give True or False")
    return bool(value)


def _convert_number(name: str, value: object, maximum: float, remedy: str) -> float:
    if not isinstance(value, Real) or not 0 <= float(value) <= maximum:
        raise _make_option_error(name, value, remedy)
    return float(value)


def _convert_least_size(value: object) -> int:
    if not isinstance(value, Real) or not 1 <= float(value) < math.inf:
        raise _make_option_error("least_size", value, "give 1 pixel or more")
    return math.ceil(float(value))


def _convert_colours(value: object) -> tuple[Colour, ...]:
    """Convert a sequence of colours, or a single one."""
    rows = np.atleast_2d(_convert_to_floats(value))
    if not rows.size:
        return ()
    if rows.shape[1:] != (3,) or not np.all((rows >= 0) & (rows <= 255)):
        raise _make_option_error("colours", value, "give red, green and blue from 0 to 255")
    return tuple((red, green, blue) for red, green, blue in rows.round().astype(int).tolist())


def _convert_region(value: Any) -> Region:
    edges = _convert_to_floats(value)
    if edges.shape == (4,):
        region = Region(*edges.tolist())
        if 0 <= region.left < region.right <= 1 and 0 <= region.top < region.bottom <= 1:
            return region
        value = tuple(region)
    remedy = "give left, top, right and bottom as fractions of the image, from 0 to 1"
    raise _make_option_error("region", value, remedy)


def _convert_to_floats(value: object) -> Array:
    """Return `value` as an array, or a NaN if it is not numeric."""
    try:
        return np.array(value, float)
    except TypeError, ValueError:
        return np.array(np.nan)


def _make_option_error(name: str, value: object, remedy: str) -> ShapescopeError:
    text = " ".join(str(value).split())  # an array's text has several lines
    return ShapescopeError(f"The {name.replace('_', ' ')} cannot be {text}: {remedy}.")
