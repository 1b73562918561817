"""A prototype curve for each codeword: the mean of the fragments that are nearest to it."""

from collections.abc import Sequence
from functools import cache
from importlib import resources

import numpy as np

from shapescope.core.descriptors.bag_of_fragments import BagOfFragments
from shapescope.core.descriptors.fragments import sample_along_fragment
from shapescope.core.geometry.polygon import standardise_ring
from shapescope.core.geometry.shape import Shape
from shapescope.core.utils.array_types import Array, Points

PROTOTYPES_FILE = "typical.npz"
PROTOTYPE_POSITIONS = np.linspace(0, 1, 40)  # of a prototype's points, as fractions of a fragment's length
MAX_FRAGMENTS_PER_PROTOTYPE = 10

# One record for each codeword in each fragment's LLC code.
_MATCH_DTYPE = np.dtype(
    [("word", int), ("distance", np.float32), ("shape_index", int), ("sign", int), ("span", int, 2)]
)


@cache
def load_pretrained_prototypes() -> Array:
    """Load the result of `compute_codeword_prototypes` for the pretrained codebook of `best`."""
    path = resources.files("shapescope.trained") / PROTOTYPES_FILE
    with path.open("rb") as file, np.load(file) as archive:
        return archive["fragments"].astype(float)


def compute_codeword_prototypes(
    bag: BagOfFragments, shapes: Sequence[Shape], word_indices: Array | None = None
) -> Array:
    """Average, for each codeword, the nearest fragments of `shapes` whose codes contain it.

    Parameters
    ----------
    bag : BagOfFragments
    shapes : sequence of Shape
    word_indices : ndarray of int, optional
        The codewords to compute; by default, all.

    Returns
    -------
    ndarray of shape (stored_codeword_count, len(PROTOTYPE_POSITIONS), 2)
        Centred x, y in RMS radii. All zero for a codeword that is not requested or that no shape uses.
    """
    word_count = len(bag.codebook.words)
    matches = np.concatenate([_find_matches(bag, shape, index) for index, shape in enumerate(shapes)])
    matches = matches[np.lexsort((matches["distance"], matches["word"]))]
    starts = np.searchsorted(matches["word"], np.arange(word_count + 1))
    prototypes = np.zeros((word_count, len(PROTOTYPE_POSITIONS), 2))
    for word in np.unique(matches["word"] if word_indices is None else word_indices):
        curves = []
        for match in matches[starts[word] : starts[word + 1]][:MAX_FRAGMENTS_PER_PROTOTYPE]:
            outline = shapes[match["shape_index"]].even_outline
            curve = sample_along_fragment(outline, match["span"], PROTOTYPE_POSITIONS)
            curves.append(orient_curve(curve, match["sign"]))
        if curves:
            prototypes[word] = np.mean([align_curve(curve, curves[0]) for curve in curves], axis=0)
    return prototypes


def orient_curve(curve: Points, sign: float) -> Points:
    """Return `curve` if `sign` is positive, else its mirror image, reversed as a mirrored fragment is."""
    return curve if sign > 0 else curve[::-1] * (-1, 1)


def align_curve(curve: Points, target: Points) -> Points:
    """Standardise `curve`, and rotate it to fit `target` by least squares. Each is (point_count, 2)."""
    points = standardise_ring(np.ascontiguousarray(curve))
    target_points = standardise_ring(np.ascontiguousarray(target))
    rotation = np.exp(1j * np.angle(np.vdot(points, target_points)))
    return (points * rotation).view(float).reshape(-1, 2)


def _find_matches(bag: BagOfFragments, shape: Shape, shape_index: int) -> Array:
    """Return a flat array of `_MATCH_DTYPE`."""
    encoded = bag.encode(shape)
    codes = encoded.codes
    words = bag.codebook.words[codes.word_indices]
    words[..., words.shape[-1] // 2 :] *= codes.signs[..., None]  # mirroring negates the odd half
    matches = np.empty(codes.word_indices.shape, _MATCH_DTYPE)
    matches["word"] = codes.word_indices
    matches["distance"] = np.linalg.norm(words - codes.projections[:, None], axis=-1)
    matches["shape_index"] = shape_index
    matches["sign"] = codes.signs
    matches["span"] = encoded.fragments.spans[:, None]
    return matches.ravel()
