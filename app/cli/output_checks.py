"""Validation of output paths, which precedes a command's slow work, so that no output destroys data."""

import csv
import io
import json
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from shapescope.app.cli.console import format_name_list, make_usage_error
from shapescope.app.cli.evaluation_report import PREDICTION_COLUMNS
from shapescope.core import Sample, ShapescopeError
from shapescope.core.inspection.skeleton_graph import BRANCH_TABLE_COLUMNS
from shapescope.core.io.provenance import SIGNATURE_FORMATS, has_signature
from shapescope.core.io.video_writer import is_generated_video
from shapescope.core.model.replacement import describe_model_loss

OVERWRITE_REMEDY = "choose another name, or give --overwrite"
GEOMETRY_KEYS = frozenset({"outline", "critical_points", "even_outline", "skeleton"})  # some of `inspect`'s
NUMBER_PATTERN = re.compile(r"-?\d+(\.\d+)?")


def check_output_path(option_name: str, path: Path, suffixes: tuple[str, ...]) -> None:
    """Raise if `path` cannot be created, or is an existing file without one of the `suffixes`."""
    if path.is_dir() or (path.suffix.lower() not in suffixes and path.exists()):
        raise make_usage_error(
            f"{option_name} {path} exists and is of another kind: choose a name that ends in {suffixes[0]}."
        )
    directory = path.absolute().parent
    if not directory.is_dir():
        raise ShapescopeError(
            f"The folder {path.parent} of {option_name} does not exist: create it, or save somewhere else."
        )
    if not os.access(directory, os.W_OK):
        raise ShapescopeError(f"The folder {path.parent} of {option_name} is read-only: save somewhere else.")


def check_distinct(paths_by_option: dict[str, Path | None]) -> None:
    """Raise a usage error if two options name the same output."""
    options_by_path: dict[Path, str] = {}
    for option_name, path in paths_by_option.items():
        if path and (other_name := options_by_path.setdefault(path.resolve(), option_name)) != option_name:
            raise make_usage_error(
                f"{other_name} and {option_name} would overwrite each other: give them different names."
            )


def check_not_an_input(option_name: str, path: Path, input_paths: Iterable[Path | None]) -> None:
    """Raise a usage error if writing `path` would overwrite one of the `input_paths`."""
    if not path.exists():
        return
    for input_path in filter(None, input_paths):
        if input_path.exists() and path.samefile(input_path):
            raise make_usage_error(
                f"{option_name} {path} is one of the pictures to read: choose another name."
            )


def check_replaceable(paths: Iterable[Path | None]) -> None:
    """Raise a usage error that names those `paths` that exist and are not generated outputs."""
    protected_names = [str(path) for path in paths if path and not is_replaceable(path)]
    if protected_names:
        raise make_usage_error(
            f"This would replace {format_name_list(protected_names)}, which Shapescope did not write in "
            f"this form: {OVERWRITE_REMEDY}."
        )


def check_model_replaceable(path: Path, kept_samples: Sequence[Sample]) -> None:
    """Raise a usage error if `path` is a link, or a model that holds anything but `kept_samples`."""
    loss = "is a symbolic link" if path.is_symlink() else describe_model_loss(path, kept_samples)
    if loss:
        raise make_usage_error(f"{path} {loss}: {OVERWRITE_REMEDY}.")


def is_replaceable(path: Path) -> bool:
    """Return whether nothing is lost with `path`: it is missing, empty, or an earlier command's output."""
    if not path.exists(follow_symlinks=False):
        return True
    return path.is_file(follow_symlinks=False) and (path.stat().st_size == 0 or is_generated(path))


def is_generated(path: Path) -> bool:
    """Return whether the file at `path` is an unmodified output of a command."""
    suffix = path.suffix.lower()
    try:
        if suffix in SIGNATURE_FORMATS:
            return has_signature(path)
        if suffix == ".mp4":
            return is_generated_video(path)
        # JSON and CSV have no comments that could hold a signature.
        if suffix == ".csv" and _is_branch_table(path):
            return True
        text = path.read_text(encoding="utf-8-sig")
        return _is_geometry_json(text) if suffix == ".json" else _is_prediction_table(text)
    except OSError, ValueError, csv.Error:
        return False


def _is_geometry_json(text: str) -> bool:
    content = json.loads(text)
    return isinstance(content, dict) and content.keys() >= GEOMETRY_KEYS and json.dumps(content) == text


def _is_branch_table(path: Path) -> bool:
    """Check the rows one at a time, since the table grows with the number of images."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = csv.reader(file)
        if tuple(next(rows, ())) != BRANCH_TABLE_COLUMNS:
            return False
        return all(
            len(row) == len(BRANCH_TABLE_COLUMNS) and all(map(NUMBER_PATTERN.fullmatch, row[1:]))
            for row in rows
        )


def _is_prediction_table(text: str) -> bool:
    header, *rows = csv.reader(io.StringIO(text))
    return tuple(header) == PREDICTION_COLUMNS and all(
        len(row) == len(header) and row[-1] == str(row[-3] == row[-2]) for row in rows
    )
