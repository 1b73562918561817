"""The configuration of a model, as opposed to its fitted state."""

import json
from collections.abc import Iterable
from dataclasses import Field, dataclass, fields, replace
from enum import StrEnum
from functools import cached_property
from numbers import Integral, Real
from typing import Any, Self

import numpy as np

from shapescope.core.descriptors.options import BscpOptions
from shapescope.core.descriptors.registry import list_extra_names
from shapescope.core.descriptors.spec import DescriptorOptions
from shapescope.core.segmentation.options import Colour, Mode, Polarity, Region, Segmentation, ThresholdRule
from shapescope.core.utils.errors import ShapescopeError

type SettingValue = bool | int | float | str | Region | tuple[Colour, ...] | None

TRUE_TEXTS = ("true", "on", "yes", "1")
FALSE_TEXTS = ("false", "off", "no", "0")
# Text settings whose values are lower-case names. Any other text, such as a path, keeps its case.
CASE_INSENSITIVE_KEYS = ("segment", "norm", "angles", "extra", "rule", "polarity", "size_unit")
# By the type of a setting's default.
ACCEPTED_TYPES: dict[type, type] = {bool: bool, int: Integral, float: Real, str: str}
# The fields of `Segmentation` that a model stores beside the mode, with the only mode that reads each.
SEGMENTATION_KEYS: dict[str, Mode | None] = {
    "rule": Mode.THRESHOLD,
    "level": Mode.THRESHOLD,
    "polarity": None,
    "colours": Mode.COLOUR,
    "backdrop": Mode.COLOUR,
    "tolerance": Mode.COLOUR,
    "region": None,
    "least_size": None,
    "without_people": None,
}


@dataclass(frozen=True, kw_only=True)
class Settings(BscpOptions, DescriptorOptions):
    """All settings of a model, validated on construction. docs/methods.md explains each."""

    segment: Mode = Mode.AUTO
    fill_outlines: bool = False  # pen outlines count as filled shapes
    only_hands: bool = False  # other objects are left out, and every hand is cut at the wrist
    # As in `Segmentation`.
    rule: ThresholdRule = Segmentation.rule
    level: int = Segmentation.level
    polarity: Polarity = Segmentation.polarity
    colours: tuple[Colour, ...] = Segmentation.colours
    backdrop: bool = Segmentation.backdrop
    tolerance: float = Segmentation.tolerance
    region: Region | None = Segmentation.region
    least_size: int | None = Segmentation.least_size
    without_people: bool = Segmentation.without_people

    def __post_init__(self) -> None:
        for field in fields(self):
            if field.name not in SEGMENTATION_KEYS:
                object.__setattr__(self, field.name, _validate_value(field, getattr(self, field.name)))
        for key, mode in SEGMENTATION_KEYS.items():
            value = getattr(self.segmentation, key)
            if mode not in (None, self.segment) and value != getattr(Segmentation, key):
                raise ShapescopeError(f"{key} has no effect with segment={self.segment}: set segment={mode}.")
            object.__setattr__(self, key, value)
        extra_names = list_extra_names()
        if not set(self.extra_names) <= set(extra_names):
            raise _make_value_error("extra", self.extra, ", ".join(extra_names))

    @cached_property
    def segmentation(self) -> Segmentation:
        """The mode `segment` with its options. It has no background image."""
        return Segmentation(self.segment, **{key: getattr(self, key) for key in SEGMENTATION_KEYS})

    def with_segmentation(self, segmentation: Segmentation) -> Self:
        """Return a copy with the mode of `segmentation`, and those of its options that this mode reads."""
        options = {
            key: getattr(segmentation if mode in (None, segmentation.mode) else Segmentation, key)
            for key, mode in SEGMENTATION_KEYS.items()
        }
        return replace(self, segment=segmentation.mode, **options)

    def to_dict(self) -> dict[str, SettingValue]:
        """Return every setting by its key in model files and in `--set`."""
        return {
            "sides": self.sides,
            "rows": self.rows,
            "smoothing": self.smoothing,
            "norm": self.norm,
            "kernel_order": self.kernel_order,
            "turns": self.turns,
            "svm_turns": self.svm_turns,
            "mirrors": self.mirrors,
            "relevance": self.relevance,
            "fewest_points": self.fewest_points,
            "most_points": self.most_points,
            "fragment_samples": self.fragment_samples,
            "reference_points": self.reference_points,
            "thickness_bins": self.thickness_bins,
            "angles": self.angles,
            "interpolate_thickness": self.interpolate_thickness,
            "log_thickness": self.log_thickness,
            "dimensions": self.dimensions,
            "codebook_size": self.codebook_size,
            "neighbours": self.neighbours,
            "pyramid_levels": self.pyramid_levels,
            "sum_flips": self.sum_flips,
            "alpha": self.alpha,
            "segment": self.segment,
            "fill_outlines": self.fill_outlines,
            "only_hands": self.only_hands,
            "upright": self.upright,
            "either_way": self.either_way,
            "sized": self.sized,
            "size_unit": self.size_unit,
            "appearance": self.appearance,
            "extra": self.extra,
            "rule": self.rule,
            "level": self.level,
            "polarity": self.polarity,
            "colours": self.colours,
            "backdrop": self.backdrop,
            "tolerance": self.tolerance,
            "region": self.region,
            "least_size": self.least_size,
            "without_people": self.without_people,
        }

    def with_assignments(self, assignments: Iterable[str]) -> Self:
        """Return a copy with assignments such as "sides=12" applied."""
        defaults = type(self)().to_dict()
        changes: dict[str, Any] = {}
        for assignment in assignments:
            key, _, text = assignment.partition("=")
            key = key.strip().lower().replace("-", "_")
            text = text.strip()
            if key not in defaults:
                raise ShapescopeError(f"There is no setting {key!r}: choose from {', '.join(defaults)}.")
            try:
                changes[key] = _parse_value(key, text, defaults[key])
            except ValueError:
                example = json.dumps(self.to_dict()[key]).strip('"')
                raise ShapescopeError(f"{key} cannot be {text!r}: write it like {key}={example}.") from None
        return replace(self, **changes)


def _parse_value(key: str, text: str, default: SettingValue) -> SettingValue:
    """Convert `text` to the type of `default`, or raise ValueError."""
    if isinstance(default, bool):
        if text.lower() not in (*TRUE_TEXTS, *FALSE_TEXTS):
            raise ValueError(f"{text!r} is not a boolean")
        return text.lower() in TRUE_TEXTS
    if isinstance(default, str):
        return text.lower() if key in CASE_INSENSITIVE_KEYS else text
    if default is None or isinstance(default, tuple):
        return json.loads(text)
    return int(text) if isinstance(default, int) else float(text)


def _validate_value(field: Field[Any], value: Any) -> Any:
    """Return `value` as a built-in type or an enum member, or raise ShapescopeError."""
    if isinstance(value, np.generic):  # a grid search passes NumPy scalars
        value = value.item()
    if isinstance(field.default, StrEnum):
        enum_type = type(field.default)
        if value not in list(enum_type):
            raise _make_value_error(field.name, value, ", ".join(enum_type))
        return enum_type(value)
    # A bool is an Integral too, so it needs its own comparison.
    is_boolean_mismatch = isinstance(value, bool) != isinstance(field.default, bool)
    if is_boolean_mismatch or not isinstance(value, ACCEPTED_TYPES[type(field.default)]):
        raise _make_value_error(field.name, value, f"values like {field.default!r}")
    if "limits" in field.metadata:
        minimum, maximum = field.metadata["limits"]
        if not minimum <= value <= maximum:
            raise _make_value_error(field.name, value, f"{minimum} to {maximum}")
    return value


def _make_value_error(name: str, value: object, valid_values: str) -> ShapescopeError:
    return ShapescopeError(f"{name} cannot be {value!r}: choose from {valid_values}.")
