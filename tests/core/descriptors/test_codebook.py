from dataclasses import replace

import numpy as np
import pytest
from support.reference_implementations import compute_histograms_reference

from shapescope.core.descriptors.codebook import Codebook, project_root_histograms
from shapescope.core.descriptors.fragments import compute_mirror_permutation, find_fragments


@pytest.fixture(scope="module")
def bins(blob, bscp_options):
    return find_fragments(blob, bscp_options).bins


@pytest.fixture(scope="module")
def expected_projections(bins, codebook):
    return np.sqrt(compute_histograms_reference(bins, 1500) / 500) @ codebook.components


def test_codebook_stores_one_word_of_each_mirrored_pair(codebook, bscp_options):
    assert 2 * len(codebook.words) == bscp_options.codebook_size


def test_projection_matches_dense_product(bins, codebook, expected_projections):
    assert project_root_histograms(bins, codebook.components) == pytest.approx(expected_projections, abs=1e-5)


def test_projection_keeps_neighbouring_thickness_bins_close(codebook):
    rows = codebook.components.reshape(-1, 5, codebook.components.shape[1])[:, 2:4]
    thickness_distance = np.linalg.norm(rows[:, 0] - rows[:, 1])
    assert thickness_distance < 0.7 * np.linalg.norm(rows[:, 0] - np.roll(rows[:, 0], 6, axis=0))


def test_whitening_is_finite_with_fewer_fragments_than_dimensions(bins, bscp_options):
    codebook = Codebook.fit(bins[:3], replace(bscp_options, dimensions=96))
    assert np.abs(codebook.encode(bins, 5).weights).sum(axis=1) == pytest.approx(1, abs=1e-4)


def test_encode_matches_llc_on_words_and_mirror_images(bins, codebook, bscp_options, expected_projections):
    mirrored_components = codebook.components[compute_mirror_permutation(bscp_options)]
    mirror_matrix = np.linalg.lstsq(codebook.components, mirrored_components)[0]
    all_words = np.vstack((codebook.words, codebook.words @ mirror_matrix))
    pair_count = len(codebook.words)
    codes = codebook.encode(bins, 5)
    for projection, word_indices, weights in zip(
        expected_projections, codes.word_indices, codes.weights, strict=True
    ):
        ranking = np.linalg.norm(all_words - projection, axis=1).argsort()
        _, first_rank_of_pairs = np.unique(ranking % pair_count, return_index=True)
        nearest_indices = ranking[np.sort(first_rank_of_pairs)[:5]]
        offsets = all_words[nearest_indices] - projection
        covariance = offsets @ offsets.T
        solution = np.linalg.solve(covariance + 1e-4 * np.trace(covariance) * np.eye(5), np.ones(5))
        assert word_indices.tolist() == (nearest_indices % pair_count).tolist()
        assert weights == pytest.approx(solution / np.abs(solution).sum(), abs=1e-3)
