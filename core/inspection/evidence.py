"""The decomposition of a linear method's evidence by descriptor, by fragment and along the outline."""

from dataclasses import dataclass

import numpy as np

from shapescope.core.descriptors.registry import get_fine_turning_descriptor, get_turning_descriptor
from shapescope.core.descriptors.turning import select_visible_views
from shapescope.core.geometry.shape import EVEN_POINT_COUNT
from shapescope.core.inspection.fragments import FragmentInspection
from shapescope.core.inspection.sides import expand_to_points
from shapescope.core.methods.base import Classifier, NamedArrays
from shapescope.core.methods.composite_descriptor import COMPOSITE_NAME, get_composite_descriptor
from shapescope.core.methods.feature_table import Features
from shapescope.core.methods.protocols import require_explainer
from shapescope.core.utils.array_types import Array

OUTLINE_PARTS = ("fragments", "turning", "margin")  # the parts that can be attributed to outline points


@dataclass(frozen=True, eq=False)
class Evidence:
    """The evidence for a class, or the difference between that for two classes.

    Attributes
    ----------
    total : float
    trust : float
        The inverse temperature: scores are the softmax of `trust` times each class's evidence.
    parts : dict of float
        By descriptor. They sum to `total`.
    fragments : ndarray of shape (fragment_count,)
        The part "fragments", for each fragment.
    outline : ndarray of shape (EVEN_POINT_COUNT,)
        The sum of the parts in `OUTLINE_PARTS`, for each point of `Shape.even_outline`.
    """

    total: float
    trust: float
    parts: dict[str, float]
    fragments: Array
    outline: Array


def decompose_evidence(
    classifier: Classifier, fragments: FragmentInspection, label: int, against: int | None
) -> Evidence:
    """Decompose the evidence for the class `label`, minus any for the class `against`.

    The `classifier` must be a `LinearExplainer`, and `fragments` must use its bag.
    """
    features = classifier.compute_features(fragments.shape)
    classifier = classifier.select_classifier(features)
    evidence = classifier.compute_evidence(features)
    signed_labels = [(label, 1)] if against is None else [(label, 1), (against, -1)]
    total = sum(sign * float(evidence[index]) for index, sign in signed_labels)
    terms = _sum_terms(classifier, features, signed_labels)
    if "bag" in terms:
        terms["fragments"] = fragments.compute_contributions(terms.pop("bag"))
    return Evidence(
        total=total,
        trust=classifier.calibration.inverse_temperature,
        parts={name: float(entries.sum()) for name, entries in terms.items()},
        fragments=terms.get("fragments", np.zeros(len(fragments.spans))),
        outline=_attribute_to_outline(terms, fragments),
    )


def _sum_terms(
    classifier: Classifier, features: Features, signed_labels: list[tuple[int, int]]
) -> NamedArrays:
    """Sum the signed terms of some classes, with the composite vector split into its parts."""
    explainer = require_explainer(classifier)
    terms: NamedArrays = {}
    for label, sign in signed_labels:
        for name, entries in explainer.compute_terms(features, label).items():
            terms[name] = terms.get(name, 0) + sign * entries.astype(float)
    if COMPOSITE_NAME in terms:
        parts = get_composite_descriptor(classifier.settings).split_parts(terms.pop(COMPOSITE_NAME))
        for name, entries in parts.items():
            terms[name] = np.append(terms.get(name, ()), entries)  # "size" is also a ridge term
    return terms


def _attribute_to_outline(terms: NamedArrays, fragments: FragmentInspection) -> Array:
    outline = np.zeros(EVEN_POINT_COUNT)
    if "fragments" in terms:
        starts, lengths = fragments.spans.T[..., None]
        is_covered = (np.arange(EVEN_POINT_COUNT) - starts) % EVEN_POINT_COUNT < lengths
        outline += terms["fragments"] @ (is_covered / lengths)
    for name, descriptor in (
        ("turning", get_turning_descriptor()),
        ("margin", get_fine_turning_descriptor()),
    ):
        if name in terms:
            even, odd = descriptor.compute_views(fragments.shape)
            visible = select_visible_views(fragments.shape, len(even))
            view_fractions = descriptor.random_features.compute_view_fractions(even[visible], odd[visible])
            view_evidence = np.zeros(len(even))
            view_evidence[visible] = view_fractions @ terms[name]
            outline += expand_to_points(view_evidence) * len(view_evidence) / EVEN_POINT_COUNT
    return outline
