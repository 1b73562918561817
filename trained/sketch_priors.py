"""Adjustments of the evidence of `best` in `sketches`, for what its samples cannot express."""

from dataclasses import replace

from shapescope.core.methods.best import BestClassifier
from shapescope.core.methods.composite_descriptor import COMPOSITE_NAME
from shapescope.trained.sketch_classes import FIRST_RELEASE_DRAWN_CLASSES

COMMON_CLASS_FACTOR = 1.15  # on the embedding's evidence, so that the commonest classes win close decisions
# The class with the same outline as each class that has a hole.
SOLID_CLASSES = {"ring": "circle", "nut": "hexagon"}


def adjust_evidence(classifier: BestClassifier, classes: list[str]) -> BestClassifier:
    """Favour the common classes, and let only descriptors that see holes decide on a hole."""
    class_means = classifier.class_means.copy()
    class_means[[classes.index(name) for name in FIRST_RELEASE_DRAWN_CLASSES]] *= COMMON_CLASS_FACTOR
    ridge_terms = []
    for term in classifier.ridge_terms:
        weights = term.weights.copy()
        if term.spec.name != COMPOSITE_NAME:
            for pair in SOLID_CLASSES.items():
                columns = [classes.index(name) for name in pair]
                weights[:, columns] = weights[:, columns].mean(axis=1, keepdims=True)
        ridge_terms.append(replace(term, weights=weights))
    return replace(classifier, class_means=class_means, ridge_terms=tuple(ridge_terms))
