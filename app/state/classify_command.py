"""The `classify` command line that reproduces the window's configuration."""

import re
import shlex
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from shapescope.core import CountingLine, Segmentation
from shapescope.core.methods.registry import Method
from shapescope.core.model.model import DEFAULT_STRICTNESS, PRETRAINED_MODELS
from shapescope.core.segmentation.options import WHOLE_FRAME, Mode, ThresholdRule
from shapescope.core.sinks.output_specs import LogSpec, OutputSpec
from shapescope.core.sources.registry import CameraSpec, DemoSpec, PathSpec, SourceSpec
from shapescope.core.sources.stream_url import PASSWORD_PLACEHOLDER, StreamSpec

SOURCE_PLACEHOLDER = "SOURCE"
MODEL_PLACEHOLDER = "MODEL.shapescope"
BACKGROUND_PLACEHOLDER = "BACKGROUND.png"
WINDOWS_BARE_ARGUMENT = re.compile(r"[\w\-./:\\]+", re.ASCII)
WINDOWS_EXPANDED_CHARACTERS = re.compile('["“”„$`%]')  # within double quotes, by cmd or by PowerShell
POWERSHELL_SINGLE_QUOTES = re.compile("['\u2018-\u201b]")


@dataclass(frozen=True, kw_only=True)
class CommandConfig:
    """The configuration to reproduce."""

    source: SourceSpec
    model_name: str | None  # a pretrained model's name or a path; None if the model has unsaved changes
    model_segmentation: Segmentation  # that in the model's settings, which the options override
    segmentation: Segmentation
    method: str = Method.FAST
    strictness: float = DEFAULT_STRICTNESS
    background_path: Path | None = None  # the file of `segmentation.background`, if it has one
    scale: float | None = None  # millimetres per pixel
    line: CountingLine | None = None
    outputs: Sequence[OutputSpec] = ()


class ClassifyCommand(NamedTuple):
    """A command, with a sentence for each part of the configuration that it does not reproduce."""

    arguments: list[str]  # after the program's name
    caveats: list[str]

    def format_for_shell(self, platform: str = sys.platform) -> str:
        """Quote the command for a POSIX shell or, on Windows, for PowerShell and where possible cmd."""
        quote = _quote_for_windows if platform == "win32" else shlex.quote
        return " ".join(["shapescope", *map(quote, self.arguments)])


def build_classify_command(config: CommandConfig) -> ClassifyCommand:
    """Return the command, with absolute paths and without the options that have their default values."""
    arguments = ["classify", *_list_source_arguments(config.source)]
    model_name = config.model_name or MODEL_PLACEHOLDER
    if config.model_name and config.model_name not in PRETRAINED_MODELS:
        model_name = str(Path(config.model_name).absolute())
    for option_name, value, default in (
        ("--model", model_name, PRETRAINED_MODELS[0]),
        ("--method", config.method, Method.FAST),
        ("--strictness", config.strictness, DEFAULT_STRICTNESS),
        ("--scale", config.scale, None),
        ("--line", config.line, None),
    ):
        if value != default:
            arguments += [option_name, str(value)]
    arguments += _list_segmentation_arguments(config)
    for spec in config.outputs:
        arguments += [
            "--send",
            str(replace(spec, path=spec.path.absolute()) if isinstance(spec, LogSpec) else spec),
        ]
    return ClassifyCommand(arguments, list(_list_caveats(config)))


def _list_source_arguments(spec: SourceSpec) -> list[str]:
    match spec:
        case CameraSpec():
            arguments = ["--camera", str(spec.index or 0)]
            if spec.resolution != CameraSpec.resolution:
                arguments += ["--resolution", *map(str, spec.resolution)]
            return arguments
        case PathSpec():
            return [str(spec.path.absolute())]
        case StreamSpec():
            return [spec.redact_secrets()]
        case DemoSpec():
            return [SOURCE_PLACEHOLDER]


def _list_segmentation_arguments(config: CommandConfig) -> Iterator[str]:
    """Yield the options that differ from the model's, and that the mode reads."""
    options = config.segmentation
    defaults = config.model_segmentation
    if options.mode != defaults.mode:
        yield from ("--segment", options.mode.value)
    if options.mode == Mode.BACKGROUND and options.background is not None:
        path = config.background_path
        yield from ("--background", str(path.absolute()) if path else BACKGROUND_PLACEHOLDER)
    if options.mode == Mode.THRESHOLD:
        if options.rule != defaults.rule:
            yield from ("--rule", options.rule.value)
        if options.rule == ThresholdRule.FIXED and options.level != defaults.level:
            yield from ("--level", str(options.level))
    if options.mode == Mode.COLOUR:
        if (options.colours, options.backdrop) != (defaults.colours, defaults.backdrop):
            for colour in options.colours:
                yield from ("--backdrop" if options.backdrop else "--colour", f"#{bytes(colour).hex()}")
        if options.tolerance != defaults.tolerance:
            yield from ("--tolerance", str(options.tolerance))
    if options.polarity != defaults.polarity:
        yield from ("--polarity", options.polarity.value)
    if options.region != defaults.region:
        yield from ("--region", *(f"{edge:g}" for edge in options.region or WHOLE_FRAME))
    if options.least_size not in (None, defaults.least_size):
        yield from ("--least-size", str(options.least_size))
    if options.without_people != defaults.without_people:
        yield "--without-people" if options.without_people else "--with-people"


def _list_caveats(config: CommandConfig) -> Iterator[str]:
    options = config.segmentation
    defaults = config.model_segmentation
    if isinstance(config.source, DemoSpec):
        yield f"The demo scene is only in the window: replace {SOURCE_PLACEHOLDER} with a path or a URL."
    if isinstance(config.source, StreamSpec) and config.source.redact_secrets() != config.source.url:
        yield f"The stream's password is left out: replace {PASSWORD_PLACEHOLDER} with it."
    if config.model_name is None:
        yield f"The model is not saved: save it, and replace {MODEL_PLACEHOLDER} with its path."
    if options.mode == Mode.BACKGROUND and options.background is not None and not config.background_path:
        yield (
            f"The background is not saved: replace {BACKGROUND_PLACEHOLDER} with an image of the empty "
            "scene. For a video file, remove that option to have it estimated."
        )
    if options.clicks:
        yield "Objects that were added or removed with a click are not reproduced."
    if options.cutout:
        yield "The cut-out that was drawn on this frame is not reproduced."
    if options.least_size is None and defaults.least_size is not None:
        yield f"The model's least size of {defaults.least_size} pixels applies, not the automatic one."
    if options.mode == Mode.COLOUR and not options.colours and defaults.colours:
        yield "No colour is selected, so the model's colours apply."


def _quote_for_windows(argument: str) -> str:
    if WINDOWS_BARE_ARGUMENT.fullmatch(argument):
        return argument
    if not WINDOWS_EXPANDED_CHARACTERS.search(argument):
        return f'"{argument}"'
    return "'" + POWERSHELL_SINGLE_QUOTES.sub(r"\g<0>\g<0>", argument) + "'"
