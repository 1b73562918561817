"""`Gallery`: a searchable collection of named silhouettes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from shapescope.core.data.dataset_files import Omission
from shapescope.core.data.datasets import MAX_FRAMES_PER_FILE
from shapescope.core.data.samples import Sample
from shapescope.core.geometry.shape import Shape
from shapescope.core.methods.registry import Method
from shapescope.core.retrieval.channels import DEFAULT_METHOD, compute_channels
from shapescope.core.retrieval.index import ShapeIndex
from shapescope.core.settings import Settings
from shapescope.core.utils.array_types import Array
from shapescope.core.utils.errors import ShapescopeError
from shapescope.core.utils.progress import ProgressCallback, ignore_progress, map_in_threads

DEFAULT_MATCH_COUNT = 10


@dataclass(frozen=True)
class Match:
    """One result of a search.

    Attributes
    ----------
    source : str
        The path of the file, or the class and number of a sample.
    score : float
        From 0 to 1, which is an identical shape.
    png : bytes
        The mask, as `Sample.png`.
    crop : bytes or None
        As `Sample.crop`. A match from a directory has none.
    """

    source: str
    score: float
    png: bytes = field(repr=False)
    crop: bytes | None = field(default=None, repr=False)

    def decode_shape(self) -> Shape:
        """Trace the silhouette, in the coordinates of its own mask, with any `crop` as its `pixels`."""
        return Sample("", "", self.png, crop=self.crop).decode_shape()


@dataclass(frozen=True, eq=False, repr=False)
class Gallery:
    """The shapes among which to search. `open_gallery` creates that of a directory.

    Attributes
    ----------
    sources : list of str
        The name of each shape. The frames of a video and the pages of an image share theirs.
    masks : list of bytes
        As `Sample.png`.
    index : ShapeIndex
    method : Method
    settings : Settings
        With `fill_outlines` on if the images are line drawings.
    problems : list of str
        An error message for each file that gave no shape.
    omissions : list of Omission
        What else was left out.
    cache_error : str
        Why the index could not be cached, or empty.
    crops : dict of bytes
        The `Sample.crop` of those `sources` that have one. They do not affect a search.
    """

    sources: list[str]
    masks: list[bytes]
    index: ShapeIndex
    method: Method
    settings: Settings
    problems: list[str] = field(default_factory=list)
    omissions: list[Omission] = field(default_factory=list)
    cache_error: str = ""
    crops: dict[str, bytes] = field(default_factory=dict)

    @classmethod
    def from_samples(
        cls,
        samples: Sequence[Sample],
        method: str = DEFAULT_METHOD,
        progress: ProgressCallback = ignore_progress,
        channel_cache: dict[bytes, Array] | None = None,
    ) -> Self:
        """Index `samples` in memory. The source of each is its class and its number within that class.

        `channel_cache` is read, and left with the descriptors of `samples` for a later call with `method`.
        """
        if not samples:
            raise ShapescopeError("There are no samples to search: give at least one.")
        masks = [sample.png for sample in samples]
        cache = {} if channel_cache is None else channel_cache
        for mask in cache.keys() - masks:
            del cache[mask]
        missing = [mask for mask in dict.fromkeys(masks) if mask not in cache]
        cache.update(zip(missing, describe_masks(missing, Method(method), Settings(), progress), strict=True))
        counts: dict[str, int] = {}
        sources = []
        for sample in samples:
            counts[sample.label] = counts.get(sample.label, 0) + 1
            sources.append(f"{sample.label} #{counts[sample.label]}")
        index = ShapeIndex.fit(np.array([cache[mask] for mask in masks]), progress)
        crops = {source: sample.crop for source, sample in zip(sources, samples, strict=True) if sample.crop}
        return cls(sources, masks, index, Method(method), Settings(), crops=crops)

    def search(self, shape: Shape, top: int = DEFAULT_MATCH_COUNT, *, rerank: bool = True) -> list[Match]:
        """Find the shapes that are most similar to `shape`.

        Parameters
        ----------
        shape : Shape
        top : int
            The maximum number of matches.
        rerank : bool
            Whether to re-rank by diffusion.

        Returns
        -------
        list of Match
            Best first. A source with several shapes appears once, with its best.
        """
        if top < 1:
            raise ShapescopeError(f"top is {top}: ask for at least 1 match.")
        scores = self.index.compute_scores(compute_channels(shape, self.method, self.settings), rerank=rerank)
        matches: dict[str, Match] = {}
        # Sorting only the rows that can be among the matches is much faster in a large gallery.
        candidate_count = min(top * MAX_FRAMES_PER_FILE, len(scores))
        rows = np.flatnonzero(scores >= np.partition(scores, -candidate_count)[-candidate_count])
        for row in rows[np.argsort(-scores[rows], kind="stable")]:
            source = self.sources[row]
            matches.setdefault(
                source, Match(source, float(scores[row]), self.masks[row], self.crops.get(source))
            )
            if len(matches) == top:
                break
        return list(matches.values())


def decode_shape(png: bytes) -> Shape:
    """Trace a mask in the format of `Sample.png`."""
    return Sample("", "", png).decode_shape()


def describe_masks(
    masks: Sequence[bytes], method: Method, settings: Settings, progress: ProgressCallback
) -> list[Array]:
    """Return `compute_channels` of each mask in the format of `Sample.png`, from a thread pool."""
    return list(
        map_in_threads(
            "Describing", lambda mask: compute_channels(decode_shape(mask), method, settings), masks, progress
        )
    )
