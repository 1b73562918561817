"""Hypothesis strategies for the geometry tests."""

import math

from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

ANGLES = st.floats(0, 2 * math.pi)
SEEDS = st.integers(0, 10_000)
SMALL_MASKS = arrays(bool, st.tuples(st.integers(1, 9), st.integers(1, 9)), fill=st.nothing())
