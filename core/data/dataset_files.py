"""Finding the images and videos of a data set, and accounting for everything else in its directories."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from shapescope.core.io.directories import has_image_suffix, walk_directory
from shapescope.core.sources.video import is_video_path


class Omission(NamedTuple):
    """Things that were left out for one reason, which is not an error."""

    description: str  # their count and the reason, such as "2 files in no class"
    names: list[str]


class DatasetFile(NamedTuple):
    """A file below a data set's directory."""

    path: Path
    parts: tuple[str, ...]  # of the path, below the directories that are already interpreted

    def strip_directory(self, index: int = 0) -> DatasetFile:
        """Return a copy without `parts[index]`."""
        return self._replace(parts=self.parts[:index] + self.parts[index + 1 :])


@dataclass(frozen=True)
class FileListing:
    """The images and videos below some paths, what else is there, and an error message for each bad link."""

    files: list[DatasetFile] = field(default_factory=list)
    omissions: list[Omission] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    other_files: list[DatasetFile] = field(default_factory=list)  # which `omissions` names


def list_dataset_files(paths: Sequence[Path], *, is_name_included: bool = False) -> FileListing:
    """List the images and videos below the directories among `paths`. Any other path is taken as one.

    With `is_name_included`, the `parts` of a file start with the name of its directory in `paths`.
    """
    listing = FileListing()
    empty_names = []
    link_names = []
    for root in paths:
        if not root.is_dir():
            listing.files.append(DatasetFile(root, (root.name,)))
            continue
        prefix = Path(get_directory_name(root) if is_name_included else "")
        tree = walk_directory(root)
        occupied_parts: set[tuple[str, ...]] = {()}
        for path in tree.files:
            parts = (*prefix.parts, *path.parts[len(root.parts) :])
            if has_image_suffix(path) or is_video_path(path):
                listing.files.append(DatasetFile(path, parts))
                occupied_parts.update(parts[:length] for length in range(len(parts)))
            else:
                listing.other_files.append(DatasetFile(path, parts))
        for path in (root, *tree.directories):
            parts = (prefix / path.relative_to(root)).parts
            if parts not in occupied_parts and parts[:-1] in occupied_parts:
                empty_names.append("/".join(parts))
        link_names += [(prefix / path.relative_to(root)).as_posix() for path in tree.cyclic_links]
        listing.problems.extend(
            f"{path} cannot be read ({cause}): repair or remove it." for path, cause in tree.errors.items()
        )
    other_names = ["/".join(file.parts) for file in listing.other_files]
    listing.omissions.extend(make_omissions("folder", "without an image or a video", empty_names))
    listing.omissions.extend(make_omissions("file", "in no known image or video format", other_names))
    listing.omissions.extend(make_omissions("link", "back to a folder that is already read", link_names))
    return listing


def get_directory_name(directory: Path) -> str:
    """Return the name of `directory`: that of a link and not of its target, and never "." or ".."."""
    return directory.resolve().name if directory.name in ("", "..") else directory.name


def make_omissions(noun: str, reason: str, names: list[str], count: int | None = None) -> list[Omission]:
    """Return the omission of `count` things, by default one for each of `names`, or [] without any name."""
    if count is None:
        count = len(names)
    description = f"{count:,} {noun if count == 1 else noun + 's'} {reason}"
    return [Omission(description, names)] if names else []
