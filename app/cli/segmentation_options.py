"""The segmentation options of the commands, and their conversion to a `Segmentation`."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer
from PIL import ImageColor

from shapescope.app.cli.console import make_usage_error
from shapescope.core import Segmentation, ShapescopeError, read_image
from shapescope.core.segmentation.options import Colour, Mode, Polarity, ThresholdRule

ModeOption = Annotated[
    Mode | None,
    typer.Option(
        "--segment", help="How objects are separated from the background. By default the model's, or auto."
    ),
]
BackgroundOption = Annotated[
    Path | None, typer.Option("--background", metavar="IMAGE", help="An image of the empty scene.")
]


@dataclass(frozen=True, kw_only=True)
class SegmentationOptions:
    """The values of the options. `add_segmentation_options` declares a command's options from the fields."""

    mode: ModeOption = None
    background_path: BackgroundOption = None
    object_colours: Annotated[
        list[str] | None,
        typer.Option("--colour", metavar="COLOUR", help="The objects' colour: red, or '#c03020'."),
    ] = None
    backdrop_colours: Annotated[
        list[str] | None, typer.Option("--backdrop", metavar="COLOUR", help="The background's colour.")
    ] = None
    tolerance: Annotated[
        float | None,
        typer.Option(
            "--tolerance", help="How far colours may deviate, from 0 to 1. By default the model's, or 0.5."
        ),
    ] = None
    rule: Annotated[
        ThresholdRule | None, typer.Option("--rule", help="How the mode threshold finds its grey level.")
    ] = None
    level: Annotated[
        int | None, typer.Option("--level", help="The grey level of the rule fixed, from 0 to 255.")
    ] = None
    polarity: Annotated[
        Polarity | None, typer.Option("--polarity", help="Whether the objects in a mask are dark or light.")
    ] = None
    region: Annotated[
        tuple[float, float, float, float] | None,
        typer.Option(
            "--region", metavar="LEFT TOP RIGHT BOTTOM", help="Look only here, in fractions of the image."
        ),
    ] = None
    min_area: Annotated[
        int | None, typer.Option("--least-size", metavar="PIXELS", help="Smaller components are left out.")
    ] = None
    should_remove_people: Annotated[
        bool | None, typer.Option("--without-people/--with-people", help="Leave out faces and holding hands.")
    ] = None

    def override_segmentation(self, defaults: Segmentation) -> Segmentation:
        """Validate the options, read the background, and replace only those `defaults` that they name."""
        changes: dict[str, Any] = {
            "mode": self._resolve_mode(defaults.mode),
            "background": read_image(self.background_path) if self.background_path else None,
            "tolerance": self.tolerance,
            "rule": self._resolve_rule(),
            "level": self.level,
            "polarity": self.polarity,
            "region": self.region,
            "least_size": self.min_area,
            "without_people": self.should_remove_people,
        }
        if colour_texts := self.object_colours or self.backdrop_colours:
            changes["colours"] = tuple(map(_parse_colour, colour_texts))
            changes["backdrop"] = bool(self.backdrop_colours)
        try:
            return replace(defaults, **{name: value for name, value in changes.items() if value is not None})
        except ShapescopeError as error:
            raise make_usage_error(str(error)) from None

    def _resolve_rule(self) -> ThresholdRule | None:
        if self.level is None:
            return self.rule
        if self.rule not in (None, ThresholdRule.FIXED):
            raise make_usage_error(f"--rule {self.rule} takes no --level: leave out one of the two options.")
        return ThresholdRule.FIXED

    def _resolve_mode(self, default_mode: Mode) -> Mode:
        """Return the mode that a background image, a colour or a rule implies, or else the requested mode."""
        rule = self._resolve_rule()
        exclusive_values = (self.background_path, self.object_colours, self.backdrop_colours)
        if not any(exclusive_values) and not rule:
            return self.mode or default_mode
        if sum(map(bool, exclusive_values)) > 1:
            raise make_usage_error("--background, --colour and --backdrop exclude each other: give one.")
        if rule and any(exclusive_values):
            raise make_usage_error("--rule and --level exclude --background and colours: give one kind.")
        implied_mode = Mode.THRESHOLD if rule else Mode.BACKGROUND if self.background_path else Mode.COLOUR
        if self.mode not in (None, implied_mode):
            raise make_usage_error(
                f"--segment {self.mode} takes no {implied_mode}: leave out one of the two options."
            )
        return implied_mode


def add_segmentation_options(command: Callable[..., None]) -> Callable[..., None]:
    """Expand the keyword-only parameter `segmentation_options` of `command` into one option per field.

    Typer has no option groups: it declares an option for each parameter in a function's signature.
    """
    option_parameters = inspect.signature(SegmentationOptions).parameters
    parameters: list[inspect.Parameter] = []
    for parameter in inspect.signature(command).parameters.values():
        if parameter.annotation is SegmentationOptions:
            parameters.extend(option_parameters.values())
        else:
            parameters.append(parameter)

    @wraps(command)
    def run_command(**arguments: Any) -> None:
        option_values = {name: arguments.pop(name) for name in option_parameters}
        command(segmentation_options=SegmentationOptions(**option_values), **arguments)

    run_command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return run_command


def _parse_colour(text: str) -> Colour:
    try:
        return ImageColor.getrgb(text)[:3]
    except ValueError:
        raise make_usage_error(
            f"{text!r} is no colour: write --colour or --backdrop like red or '#c03020'."
        ) from None
