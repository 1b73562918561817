"""The retrieval protocol: every shape of a labelled collection is a query among all of them."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from shapescope.core.data.samples import Sample
from shapescope.core.methods.registry import Method
from shapescope.core.retrieval.channels import DEFAULT_METHOD
from shapescope.core.retrieval.gallery import describe_masks
from shapescope.core.retrieval.index import ShapeIndex
from shapescope.core.settings import Settings
from shapescope.core.utils.array_types import Array
from shapescope.core.utils.errors import ShapescopeError
from shapescope.core.utils.progress import ProgressCallback, ignore_progress


class RetrievalScores(NamedTuple):
    """The quality of one ranking, or the mean over queries. Each value is from 0 to 1."""

    bullseye: float  # the fraction of the class, query included, within twice the class's size from the top
    average_precision: float  # of the rest of the class, in the ranking without the query
    top_1_accuracy: float  # whether the best match other than the query has its class


class RetrievalResult(NamedTuple):
    """The mean scores of all queries, and of those of each class."""

    scores: RetrievalScores
    scores_by_class: dict[str, RetrievalScores]  # without classes of one shape, which has nothing to find
    query_count: int


def evaluate_retrieval(
    samples: Sequence[Sample],
    method: str = DEFAULT_METHOD,
    settings: Settings | None = None,
    progress: ProgressCallback = ignore_progress,
    *,
    rerank: bool = True,
    missing_labels: Sequence[str] = (),
) -> RetrievalResult:
    """Search `samples` for each of them, as `Gallery.search` would. Labels only score the rankings.

    Parameters
    ----------
    samples : sequence of Sample
    method : str
    settings : Settings, optional
    progress : ProgressCallback
    rerank : bool
    missing_labels : sequence of str
        The label of each image in which no shape was found. It scores 0, and no query finds it.

    Raises
    ------
    ShapescopeError
        If no class has two samples.
    """
    labels = [sample.label for sample in samples]
    if len(set(labels)) == len(labels):
        raise ShapescopeError("No query has a relevant match: give a class at least two images.")
    class_sizes = Counter([*labels, *missing_labels])
    scores_by_class: dict[str, list[RetrievalScores]] = {
        label: [] for label, size in class_sizes.items() if size > 1
    }
    masks = [sample.png for sample in samples]
    channels = np.array(describe_masks(masks, Method(method), settings or Settings(), progress))
    index = ShapeIndex.fit(channels, progress)
    _, label_indices = np.unique(labels, return_inverse=True)
    for row, label in enumerate(labels):
        progress("Searching", row, len(labels))
        if label in scores_by_class:
            ranking = np.argsort(-index.compute_scores(channels[row], rerank=rerank), kind="stable")
            scores_by_class[label].append(score_ranking(ranking, row, label_indices, class_sizes[label]))
    for label in filter(scores_by_class.__contains__, missing_labels):
        scores_by_class[label].append(RetrievalScores(0, 0, 0))
    all_scores = [scores for class_scores in scores_by_class.values() for scores in class_scores]
    means_by_class = {label: _average_scores(scores) for label, scores in scores_by_class.items()}
    return RetrievalResult(_average_scores(all_scores), means_by_class, len(all_scores))


def score_ranking(ranking: Array, query_row: int, labels: Array, class_size: int) -> RetrievalScores:
    """Score one query.

    Parameters
    ----------
    ranking : ndarray of int, shape (shape_count,)
        The rows of all shapes, best first.
    query_row : int
    labels : ndarray of shape (shape_count,)
    class_size : int
        Of the query's class, the query included. It is at least 2.
    """
    is_relevant = labels[ranking] == labels[query_row]
    ranks = 1 + np.flatnonzero(is_relevant[ranking != query_row])
    return RetrievalScores(
        bullseye=float(is_relevant[: 2 * class_size].sum() / class_size),
        average_precision=float(np.sum((1 + np.arange(len(ranks))) / ranks) / (class_size - 1)),
        top_1_accuracy=float(1 in ranks),
    )


def _average_scores(scores: list[RetrievalScores]) -> RetrievalScores:
    return RetrievalScores(*np.mean(scores, axis=0).tolist())
