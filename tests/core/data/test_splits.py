import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shapescope.core.data.splits import SplitProtocol, make_test_splits

LABELS = np.repeat([0, 1, 2], [10, 7, 1])
GROUPS = np.arange(18)


@pytest.mark.parametrize("protocol", SplitProtocol)
@given(st.integers(0, 999), st.booleans())
def test_splits_keep_groups_whole(protocol, seed, has_groups_across_classes):
    labels, groups = np.random.default_rng(seed).integers(0, (3, 6), (90, 2)).T
    _, groups = np.unique(groups if has_groups_across_classes else labels * 6 + groups, return_inverse=True)
    splits = make_test_splits(protocol, labels, groups, 3, seed)
    assert len(splits) == (3 if protocol == SplitProtocol.HALF else groups.max() + 1)
    for test_indices in splits:
        assert set(groups[test_indices]).isdisjoint(np.delete(groups, test_indices))


def test_half_protocol_holds_out_half_of_each_class():
    (test_indices,) = make_test_splits(SplitProtocol.HALF, LABELS, GROUPS, 1, seed=5)
    assert np.bincount(LABELS[test_indices]).tolist() == [5, 3]


def test_half_protocol_draws_distinct_reproducible_splits():
    first, second = make_test_splits(SplitProtocol.HALF, LABELS, GROUPS, 2, seed=5)
    assert first.tolist() != second.tolist()
    assert first.tolist() == make_test_splits(SplitProtocol.HALF, LABELS, GROUPS, 1, seed=5)[0].tolist()
