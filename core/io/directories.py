"""Listing of directory trees, through symbolic links."""

import os
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from shapescope.core.io.images import IMAGE_SUFFIXES, make_natural_sort_key

# What archivers, file servers and file managers add to a directory, in lower case.
METADATA_NAMES = frozenset({"__macosx", "@eadir", "desktop.ini", "thumbs.db"})
MAX_VISIT_COUNT = 16  # of one directory; mutual links would otherwise give exponentially many paths


@dataclass(frozen=True)
class DirectoryTree:
    """All that is below a directory, in natural order, except hidden files and `METADATA_NAMES`.

    Attributes
    ----------
    files, directories : list of Path
        Their paths pass through links, which are not resolved.
    cyclic_links : list of Path
        Links that were not followed, since they lead back to a directory that is listed.
    errors : dict of str
        The cause for each broken link, and for each directory that cannot be listed.
    """

    files: list[Path] = field(default_factory=list)
    directories: list[Path] = field(default_factory=list)
    cyclic_links: list[Path] = field(default_factory=list)
    errors: dict[Path, str] = field(default_factory=dict)


def walk_directory(directory: Path) -> DirectoryTree:
    """List `directory` recursively. `os.walk` is no substitute, since it does not detect cycles."""
    tree = DirectoryTree()
    visit_counts: Counter[Path] = Counter()
    # Each directory, with the resolved paths from the root down to itself.
    pending = [(directory, [directory.resolve()])]
    while pending:
        parent, resolved_chain = pending.pop()
        for path in _scan_directory(parent, tree):
            resolved_path = path.resolve()
            visit_counts[resolved_path] += 1
            is_cyclic = any(ancestor.is_relative_to(resolved_path) for ancestor in resolved_chain)
            if is_cyclic or (path.is_symlink() and visit_counts[resolved_path] > MAX_VISIT_COUNT):
                tree.cyclic_links.append(path)
            else:
                tree.directories.append(path)
                pending.append((path, [*resolved_chain, resolved_path]))
    for paths in (tree.files, tree.directories, tree.cyclic_links):
        paths.sort(key=_make_path_sort_key)
    return tree


def has_image_suffix(path: Path) -> bool:
    """Return whether the suffix of `path` is that of an image format."""
    return path.suffix.lower() in IMAGE_SUFFIXES


def list_images(directory: Path) -> list[Path]:
    """List the image files in and below `directory`, in natural order.

    A broken link or an unreadable directory that may stand for images is included, so that reading it fails.
    """
    tree = walk_directory(directory)
    paths = [path for path in tree.files if has_image_suffix(path)]
    paths += [path for path in tree.errors if has_image_suffix(path) or not path.suffix]
    return sorted(paths, key=_make_path_sort_key)


def _scan_directory(directory: Path, tree: DirectoryTree) -> list[Path]:
    """Add the files and errors of `directory` to `tree`, and return its subdirectories."""
    try:
        with os.scandir(directory) as iterator:
            entries = sorted(iterator, key=lambda entry: entry.name)
    except OSError as error:
        tree.errors[directory] = str(error.strerror)
        return []
    subdirectories = []
    for entry in entries:
        if entry.name.startswith(".") or entry.name.lower() in METADATA_NAMES:
            continue
        path = directory / entry.name
        if entry.is_symlink() and not path.exists():
            tree.errors[path] = f"a broken link to {path.readlink()}"
        elif entry.is_dir():
            subdirectories.append(path)
        elif entry.is_file():  # reading a pipe or a device would block
            tree.files.append(path)
    return subdirectories


def _make_path_sort_key(path: Path) -> tuple[str, str]:
    return make_natural_sort_key(path.as_posix())
