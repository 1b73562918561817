"""The inputs of a batch of `inspect`, and the layout of its output directory."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from enum import StrEnum
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from shapescope.app.cli.console import make_usage_error
from shapescope.app.cli.output_checks import OVERWRITE_REMEDY, is_generated, is_replaceable
from shapescope.app.cli.output_plan import probe_input
from shapescope.core import ShapescopeError
from shapescope.core.io.writers import create_directory
from shapescope.core.sinks.output_paths import OutputPathAllocator, normalise_stem
from shapescope.core.sources.files import require_images


class ExportFormat(StrEnum):
    """The values of --format."""

    PNG = "png"
    SVG = "svg"
    PDF = "pdf"
    JSON = "json"
    RASTER = "raster"
    GRAPHML = "graphml"
    CSV = "csv"


FIGURE_FORMATS = frozenset({ExportFormat.PNG, ExportFormat.SVG, ExportFormat.PDF})
DEFAULT_FORMATS = (ExportFormat.PNG, ExportFormat.RASTER, ExportFormat.GRAPHML, ExportFormat.CSV)
BRANCH_TABLE_NAME = "branches.csv"
FIGURE_DIRECTORY_NAME = "figures"
RASTER_DIRECTORY_NAME = "skeletons"
IMAGE_DIRECTORY_NAMES = frozenset({FIGURE_DIRECTORY_NAME, RASTER_DIRECTORY_NAME})  # these receive PNG files
# The subdirectory and the suffix of each format that has a file for each image or shape.
FORMAT_LAYOUTS = {
    ExportFormat.PNG: (FIGURE_DIRECTORY_NAME, ".png"),
    ExportFormat.SVG: (FIGURE_DIRECTORY_NAME, ".svg"),
    ExportFormat.PDF: (FIGURE_DIRECTORY_NAME, ".pdf"),
    ExportFormat.JSON: ("geometry", ".json"),
    ExportFormat.RASTER: (RASTER_DIRECTORY_NAME, ".png"),
    ExportFormat.GRAPHML: ("graphs", ".graphml"),
}


class BatchInput(NamedTuple):
    """An image file to inspect."""

    name: str  # its path
    output_stem: str  # relative to the subdirectory of a format; it may have parent directories


class OutputDirectory:
    """Provides the paths of outputs, and refuses any that would replace an input or another file of value."""

    def __init__(self, path: Path, input_paths: Iterable[Path], *, should_overwrite: bool) -> None:
        self.path = path
        self._should_overwrite = should_overwrite
        self._input_ids = {_get_file_id(input_path) for input_path in input_paths} - {None}

    def prepare_path(self, export_format: ExportFormat, stem: str) -> Path:
        """Return the path of an output that may be written, and create its directory."""
        directory_name, suffix = FORMAT_LAYOUTS[export_format]
        path = self.path / directory_name / f"{stem}{suffix}"
        create_directory(path.parent)
        if _get_file_id(path) in self._input_ids:
            raise ShapescopeError(f"The output {path} is one of the inputs: choose another --output.")
        if not (self._should_overwrite or is_replaceable(path)):
            raise ShapescopeError(
                f"This would replace {path}, which Shapescope did not write in this form: {OVERWRITE_REMEDY}."
            )
        return path


def parse_formats(format_lists: Sequence[str] | None) -> frozenset[ExportFormat]:
    """Parse the values of --format, each of which is a comma-separated list."""
    if not format_lists:
        return frozenset(DEFAULT_FORMATS)
    names = set(" ".join(format_lists).lower().replace(",", " ").split()) or {""}
    if unknown_names := names - set(ExportFormat):
        raise make_usage_error(
            f"There is no format {min(unknown_names)!r}: choose --format from {', '.join(ExportFormat)}."
        )
    return frozenset(map(ExportFormat, names))


def plan_inputs(arguments: Sequence[Path], output_directory: Path) -> tuple[list[BatchInput], list[str]]:
    """List each image in `arguments` once, and return an error message for each directory without any.

    The output stems repeat the directory tree below the common ancestor of `arguments`.
    """
    image_directories = [(output_directory / name).resolve() for name in IMAGE_DIRECTORY_NAMES]
    names_by_absolute_name: dict[str, str] = {}
    root_parts = []
    error_messages = []
    for argument in arguments:
        root = argument if argument.is_dir() else argument.parent
        try:
            paths = require_images(argument) if argument.is_dir() else [argument]
        except ShapescopeError as error:
            error_messages.append(str(error))
            continue
        for path in paths:
            if not _is_earlier_output(path, root, image_directories):
                names_by_absolute_name.setdefault(_make_absolute_name(path), str(path))
        root_parts.append(Path(_make_absolute_name(root)).parts)
    # `commonpath` would raise for paths on different drives. The anchor is never part of a stem.
    common_parts = takewhile(lambda parts: len(set(parts)) == 1, zip(*root_parts, strict=False))
    ancestor_depth = max(len(list(common_parts)), 1)

    allocators: defaultdict[str, OutputPathAllocator] = defaultdict(
        lambda: OutputPathAllocator(lambda path: probe_input(path).has_several_frames)
    )
    inputs = []
    for absolute_name, name in names_by_absolute_name.items():
        directory = Path(*Path(absolute_name).parent.parts[ancestor_depth:])
        stem = allocators[normalise_stem(str(directory))].allocate_stem(Path(name))
        inputs.append(BatchInput(name, os.path.join(directory, stem)))  # noqa: PTH118 - the stem may be "."
    return inputs, error_messages


def _make_absolute_name(path: Path) -> str:
    """Remove `..`, but keep links, whose names the user chose."""
    return os.path.abspath(path)  # noqa: PTH100


def _is_earlier_output(path: Path, root: Path, image_directories: Sequence[Path]) -> bool:
    """Return whether a batch wrote `path`, into this output directory or into any other below `root`."""
    is_in_output_tree = not IMAGE_DIRECTORY_NAMES.isdisjoint(path.parent.parts[len(root.parts) :]) or any(
        map(path.parent.resolve().is_relative_to, image_directories)
    )
    return is_in_output_tree and path.suffix == ".png" and is_generated(path)


def _get_file_id(path: Path) -> tuple[int, int] | None:
    """Return what identifies the file at `path` under any of its names, or None if there is none."""
    with suppress(OSError):
        status = path.stat()
        return status.st_dev, status.st_ino
    return None
