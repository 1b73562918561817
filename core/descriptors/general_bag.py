"""The bag of fragments over the shipped codebook, which `best` uses in every model."""

from functools import cache
from importlib import resources

import numpy as np

from shapescope.core.descriptors.bag_of_fragments import BagOfFragments
from shapescope.core.descriptors.codebook import Codebook
from shapescope.core.descriptors.options import AngleReference, BscpOptions

CODEBOOK_FILE = "codebook.npz"
# The shipped codebook was fitted with these options, so a model's settings do not change them.
BAG_OPTIONS = BscpOptions(
    relevance=0.3,
    fewest_points=12,
    most_points=20,
    fragment_samples=48,
    dimensions=64,
    codebook_size=2500,
    angles=AngleReference.CHORD,
)


@cache
def load_general_bag() -> BagOfFragments:
    """Read the shipped codebook, once, and return the descriptor that uses it."""
    path = resources.files("shapescope.trained") / CODEBOOK_FILE
    with path.open("rb") as file, np.load(file) as arrays:
        codebook = Codebook(arrays["components"].astype(np.float32), arrays["words"].astype(np.float32))
    return BagOfFragments(BAG_OPTIONS, codebook)
