"""What the reader of every annotation format returns."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from shapescope.core.data.annotations.photographs import Photograph
from shapescope.core.data.annotations.regions import Region
from shapescope.core.data.dataset_files import Omission, make_omissions
from shapescope.core.data.split_names import parse_split_name
from shapescope.core.segmentation.options import Polarity
from shapescope.core.utils.errors import ShapescopeError

BOX_ONLY_REASON = "with a bounding box but no polygon or mask"
# Roboflow names the augmented copies of a.jpg like a_jpg.rf.<hash>.jpg.
ROBOFLOW_HASH_PATTERN = re.compile(r"\.rf\.[0-9A-Za-z]{16,}")


@dataclass(frozen=True, eq=False)
class Annotation:
    """One annotated object, or one mask file, whose pixels have not been decoded yet.

    Attributes
    ----------
    path : Path
        The file that defines it.
    id : str
        Identifies it within that file. It is empty for a mask file.
    label : str or None
        The class name; None without one, and empty if each region has its own.
    group : str
        Shared by the annotations of one photograph.
    photograph : Photograph
    decode_regions : callable
        Takes the polarity of a two-tone mask file, and returns a `Region` for each object. It raises
        `ShapescopeError`, with a clause that `format_problem` completes.
    split_name : str
        The name of its split, as `parse_split_name` accepts it, or empty.
    auxiliary_paths : tuple of Path
        Further files that `decode_regions` depends on, such as a table of classes.
    """

    path: Path
    id: str
    label: str | None
    group: str
    photograph: Photograph
    decode_regions: Callable[[Polarity], Iterable[Region]]
    split_name: str = ""
    auxiliary_paths: tuple[Path, ...] = ()


@dataclass
class AnnotationListing:
    """The annotations of some files, and an account of those that give no shape.

    Attributes
    ----------
    annotations : list of Annotation
        Those of one photograph are consecutive.
    problems : list of str
        An error message for each invalid file or annotation.
    omitted_names : dict of list
        The names of what is valid but left out, by its noun and the reason.
    """

    annotations: list[Annotation] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    omitted_names: dict[tuple[str, str], list[str]] = field(default_factory=lambda: defaultdict(list))

    @property
    def omissions(self) -> list[Omission]:
        """`omitted_names`, with their counts."""
        return [
            omission
            for (noun, reason), names in self.omitted_names.items()
            for omission in make_omissions(noun, reason, names)
        ]

    def add_omission(self, path: Path, annotation_id: str, reason: str) -> None:
        """Record that an annotation, or without `annotation_id` a file, is left out."""
        noun = "annotation" if annotation_id else "file"
        self.omitted_names[noun, reason].append(format_annotation_name(path, annotation_id))

    def add_problem(self, path: Path, annotation_id: str, cause: object) -> None:
        """Record that an annotation is invalid. See `format_problem`."""
        self.problems.append(format_problem(path, annotation_id, cause))


def format_annotation_name(path: Path, annotation_id: str) -> str:
    """Return `file#id`, or only the file without an `annotation_id`."""
    return f"{path}#{annotation_id}" if annotation_id else str(path)


def format_problem(path: Path, annotation_id: str, cause: object) -> str:
    """Return the message for an invalid annotation. `cause` is a clause, or a sentence with its remedy."""
    name = format_annotation_name(path, annotation_id)
    if str(cause).endswith("."):
        return str(cause) if name in str(cause) else f"{name}: {cause}"
    return f"{name} gives no shape, since {cause}: correct or remove it."


def parse_class_name(value: object) -> str:
    """Return a class name of a JSON file without the whitespace around it. It is empty for null."""
    return "" if value is None else str(value).strip()


def make_group_name(image_name: str, split_name: str) -> str:
    """Return the group of an image's annotations, which its augmented copies share."""
    source_name, hash_count = ROBOFLOW_HASH_PATTERN.subn("", image_name)
    return f"{split_name}/{source_name}" if split_name and not hash_count else source_name


def find_split_name(names: Iterable[str]) -> str:
    """Return the last of `names` that spells a split, or an empty string."""
    return next(filter(parse_split_name, reversed(list(names))), "")


def read_json(path: Path) -> Any:
    """Parse a JSON file, or raise `ShapescopeError`."""
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise make_unreadable_error(path, error) from None


def read_lines(path: Path) -> list[str]:
    """Read the lines of a UTF-8 text file, or raise `ShapescopeError`."""
    try:
        return path.read_text(encoding="utf-8-sig").splitlines()
    except (OSError, ValueError) as error:
        raise make_unreadable_error(path, error) from None


def make_unreadable_error(path: Path, error: Exception) -> ShapescopeError:
    """Create the error for an annotation file that cannot be opened or parsed."""
    cause = " ".join(str(getattr(error, "strerror", None) or error).split())
    return ShapescopeError(f"{path} cannot be read ({cause}): check the file, or export it again.")
