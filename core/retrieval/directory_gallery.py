"""Creating the gallery of a directory, from its cache file and the files that have changed since."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from shapescope.core.data.dataset_layout import DatasetEntry
from shapescope.core.data.datasets import contains_drawings
from shapescope.core.methods.registry import Method
from shapescope.core.retrieval.cache import CachedIndex, compute_fingerprint, make_cache_path
from shapescope.core.retrieval.channels import DEFAULT_METHOD
from shapescope.core.retrieval.gallery import Gallery, describe_masks
from shapescope.core.retrieval.index import ShapeIndex
from shapescope.core.retrieval.listing import ListedMask, get_source_paths, list_entries, read_masks
from shapescope.core.segmentation.options import Segmentation
from shapescope.core.settings import Settings
from shapescope.core.utils.errors import ShapescopeError
from shapescope.core.utils.progress import ProgressCallback, ignore_progress

NEW_ROW = -1


class _Row(NamedTuple):
    """One shape of the gallery."""

    fingerprint: str
    source_suffix: str
    mask: bytes
    cached_row: int = NEW_ROW


def open_gallery(
    directory: str | Path,
    method: str = DEFAULT_METHOD,
    settings: Settings | None = None,
    progress: ProgressCallback = ignore_progress,
    segmentation: Segmentation | None = None,
    *,
    fill_outlines: bool | None = None,
) -> Gallery:
    """Index the largest shape of each image in and below a directory, reading only files that are not cached.

    Parameters
    ----------
    directory : str or Path
    method : str
        Selects the descriptors.
    settings : Settings, optional
    progress : callable, optional
        Called with a description, the completed count and the total.
    segmentation : Segmentation, optional
        Overrides that of `settings`.
    fill_outlines : bool, optional
        By default outlines are filled if `settings` say so, or if the images are line drawings.

    Raises
    ------
    ShapescopeError
        If no file gives a shape. An error in one file goes into `Gallery.problems`.
    """
    settings = settings or Settings()
    segmentation = segmentation or settings.segmentation
    method = Method(method)
    listing = list_entries(Path(directory))
    entries_by_paths: dict[tuple[Path, ...], list[DatasetEntry]] = defaultdict(list)
    for entry in listing.entries:
        entries_by_paths[get_source_paths(entry)].append(entry)
    # Computed before reading, so that a file that changes meanwhile is read again the next time.
    fingerprints = {paths: compute_fingerprint(paths) for paths in entries_by_paths}
    entries_by_fingerprint = {fingerprints[paths]: entries for paths, entries in entries_by_paths.items()}

    cache_path = make_cache_path(Path(directory), method, settings, segmentation, fill_outlines)
    cached = CachedIndex.load(cache_path)
    if cached and entries_by_fingerprint.keys() == set(cached.fingerprints):
        fill_outlines = cached.is_filled
    elif fill_outlines is None:
        fill_outlines = settings.fill_outlines or contains_drawings(listing.entries, settings, segmentation)
    settings = replace(settings, fill_outlines=fill_outlines)
    if cached and cached.is_filled != fill_outlines:
        cached = None

    # An entry that gave no shape is read again, so that its problem is reported again.
    cached_rows = _group_cached_rows(cached)
    unread_entries = [
        entry
        for fingerprint, entries in entries_by_fingerprint.items()
        if len(cached_rows[fingerprint]) < len(entries)
        for entry in entries
    ]
    reading = read_masks(unread_entries, settings, segmentation, progress)
    rows_by_fingerprint = cached_rows | _group_new_rows(reading.masks, fingerprints, cached_rows)
    rows = [row for fingerprint in entries_by_fingerprint for row in rows_by_fingerprint[fingerprint]]
    problems = [*listing.problems, *reading.problems]
    if not rows:
        raise ShapescopeError(f"Nothing in {directory} gave a shape. {' '.join(problems[:1])}".strip())

    cache_error = ""
    if not cached or [row.cached_row for row in rows] != list(range(len(cached.masks))):
        cached = _index_rows(rows, cached, method, settings, progress)
        try:
            cached.save(cache_path)
        except ShapescopeError as error:
            cache_error = f"The index is not cached, since {error}"
    sources = [f"{entries_by_fingerprint[row.fingerprint][0].path}{row.source_suffix}" for row in rows]
    omissions = [*listing.omissions, *reading.omissions]
    return Gallery(sources, cached.masks, cached.index, method, settings, problems, omissions, cache_error)


def _group_cached_rows(cached: CachedIndex | None) -> defaultdict[str, list[_Row]]:
    rows: defaultdict[str, list[_Row]] = defaultdict(list)
    if cached:
        for row, fingerprint in enumerate(cached.fingerprints):
            rows[fingerprint].append(_Row(fingerprint, cached.source_suffixes[row], cached.masks[row], row))
    return rows


def _group_new_rows(
    masks: list[ListedMask], fingerprints: dict[tuple[Path, ...], str], cached_rows: dict[str, list[_Row]]
) -> dict[str, list[_Row]]:
    """Group `masks` by fingerprint, except for the groups that were read again with the cached result."""
    rows: dict[str, list[_Row]] = defaultdict(list)
    for mask in masks:
        fingerprint = fingerprints[get_source_paths(mask.entry)]
        rows[fingerprint].append(_Row(fingerprint, mask.source.removeprefix(str(mask.entry.path)), mask.png))
    return {
        fingerprint: new_rows
        for fingerprint, new_rows in rows.items()
        if new_rows != [row._replace(cached_row=NEW_ROW) for row in cached_rows[fingerprint]]
    }


def _index_rows(
    rows: list[_Row],
    cached: CachedIndex | None,
    method: Method,
    settings: Settings,
    progress: ProgressCallback,
) -> CachedIndex:
    """Describe the masks that `cached` lacks, such as those of new files, and index all of `rows`."""
    # A file that was only renamed or touched, or an unchanged annotation of an edited file, has a known mask.
    known_rows = {mask: row for row, mask in enumerate(cached.masks)} if cached else {}
    masks = [row.mask for row in rows]
    new_masks = [mask for mask in dict.fromkeys(masks) if mask not in known_rows]
    channels_by_mask = dict(
        zip(new_masks, describe_masks(new_masks, method, settings, progress), strict=True)
    )
    if cached:
        channels_by_mask |= {mask: cached.channels[row] for mask, row in known_rows.items()}
    channels = np.array([channels_by_mask[mask] for mask in masks])
    if cached:
        index = cached.index.update(channels, np.array([row.cached_row for row in rows]), progress)
    else:
        index = ShapeIndex.fit(channels, progress)
    fingerprints = [row.fingerprint for row in rows]
    source_suffixes = [row.source_suffix for row in rows]
    return CachedIndex(fingerprints, source_suffixes, masks, channels, index, settings.fill_outlines)
