"""The index and the metrics, on synthetic vectors."""

import numpy as np
import pytest

from shapescope.core.retrieval import index as index_module
from shapescope.core.retrieval import neighbours
from shapescope.core.retrieval.diffusion import DiffusionGraph
from shapescope.core.retrieval.index import ShapeIndex
from shapescope.core.retrieval.metrics import score_ranking
from shapescope.core.utils.progress import ignore_progress


def make_channels(shape_count):
    return np.random.default_rng(0).normal(size=(shape_count, 2, 16)).astype(np.float16)


@pytest.mark.parametrize("shape_count", [1, 2, 3, 200])
@pytest.mark.parametrize("rerank", [False, True])
def test_compute_scores_gives_an_identical_shape_the_maximum(shape_count, rerank):
    channels = make_channels(shape_count)
    scores = ShapeIndex.fit(channels).compute_scores(channels[-1], rerank=rerank)
    assert scores[-1] == pytest.approx(1, abs=1e-4)
    assert ((scores[:-1] > 0) & (scores[:-1] < 0.9)).all()


def test_compute_scores_handles_a_collection_of_duplicates():
    channels = make_channels(2)
    index = ShapeIndex.fit(channels[:1].repeat(30, axis=0))
    assert index.compute_scores(channels[0]) == pytest.approx(1, abs=1e-3)
    assert (index.compute_scores(channels[1]) < 0.9).all()


def test_rerank_prefers_a_connected_shape_to_a_nearer_disconnected_one():
    chain = [[0, 1, 2], [1, 0, 2], [2, 1, 3], [3, 2, 1]]
    clique = [[4, 5, 6], [5, 4, 6], [6, 4, 5]]
    distances = np.array([0.1, 0.2, 0.5, 0.6, 0.3, 0.35, 0.4], np.float32)
    assert DiffusionGraph(np.array(chain + clique)).rerank(distances).argsort().tolist() == list(range(7))


def test_update_matches_rebuilt_neighbour_lists(monkeypatch):
    monkeypatch.setattr(index_module, "MIN_INCREMENTAL_COUNT", 0)
    channels = make_channels(505)
    index = ShapeIndex.fit(channels[5:])
    updated = index.update(channels[:-7], np.r_[np.full(5, -1), np.arange(493)])
    monkeypatch.setattr(neighbours, "MAX_BLOCK_SIZE", 10_000)
    expected = neighbours.NeighbourLists.build(updated.embeddings, ignore_progress)
    assert updated.whitening is index.whitening
    assert np.array_equal(np.sort(updated.neighbours.indices), np.sort(expected.indices))


def test_update_refits_after_many_changes(monkeypatch):
    monkeypatch.setattr(index_module, "MIN_INCREMENTAL_COUNT", 0)
    channels = make_channels(100)
    index = ShapeIndex.fit(channels)
    assert index.update(channels[:50], np.arange(50)).whitening is not index.whitening


def test_score_ranking_counts_the_query_only_in_the_bullseye():
    labels = np.array([0, 1, 0, 1, 1, 1, 0, 1])
    scores = score_ranking(np.arange(8), query_row=0, labels=labels, class_size=3)
    assert scores == pytest.approx((2 / 3, (1 / 2 + 2 / 6) / 2, 0))
