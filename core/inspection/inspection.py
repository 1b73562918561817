"""`Inspection`: the intermediate results and the evidence behind one model's prediction for one shape."""

from functools import cached_property
from typing import Any

import numpy as np

from shapescope.core.classifiers.prediction import Prediction
from shapescope.core.descriptors.general_bag import load_general_bag
from shapescope.core.geometry.shape import Shape
from shapescope.core.inspection.codeword_prototypes import (
    compute_codeword_prototypes,
    load_pretrained_prototypes,
)
from shapescope.core.inspection.evidence import Evidence, decompose_evidence
from shapescope.core.inspection.fragments import FragmentInspection
from shapescope.core.inspection.geometry import GeometryInspection
from shapescope.core.inspection.neighbours import Neighbour, find_nearest_neighbours
from shapescope.core.inspection.sides import SideInspection
from shapescope.core.methods.composite_descriptor import get_composite_descriptor
from shapescope.core.methods.protocols import require_explainer
from shapescope.core.methods.registry import Method
from shapescope.core.model.model import DEFAULT_STRICTNESS, Model
from shapescope.core.utils.array_types import Array
from shapescope.core.utils.errors import ShapescopeError

LINEAR_METHODS = (Method.BEST, Method.BSCP)  # those whose classifier is a `LinearExplainer`
MAX_PROTOTYPE_SAMPLE_COUNT = 20  # in which the codeword prototypes of a model's own codebook are found
JSON_DECIMALS = 3


class Inspection:
    """Every step from a shape to its prediction, computed on first access. No prediction is changed.

    Parameters
    ----------
    model : Model
    shape : Shape
    method : {"best", "bscp"}
        The method of `prediction`, `fragments` and `evidence`. Sides and neighbours are those of `fast`.
    strictness : float
        As in `Model.classify`.

    Attributes
    ----------
    shape : Shape
        As it was given, but `rectified`. Every step describes `shape.completed`, which the model classifies.
    anatomy : GeometryInspection
        The skeleton and the curve evolution, which do not depend on the model.
    """

    def __init__(
        self, model: Model, shape: Shape, method: str = Method.BEST, strictness: float = DEFAULT_STRICTNESS
    ) -> None:
        self.model = model
        self.shape = shape.rectified
        self.method = Method(method)
        self.strictness = strictness
        if self.method not in LINEAR_METHODS:
            raise ShapescopeError(
                f"method cannot be '{method}', which is not a linear classifier: inspect with best or bscp."
            )
        self.anatomy = GeometryInspection(self.shape.completed)
        self._evidence_cache: dict[tuple[str, str | None], Evidence] = {}

    @cached_property
    def prediction(self) -> Prediction:
        """The prediction of `method`."""
        return self.model.classify(self.shape, self.method, self.strictness)

    @cached_property
    def fast_prediction(self) -> Prediction:
        """The prediction of `fast`, which `neighbours` explains."""
        return self.model.classify(self.shape, Method.FAST, self.strictness)

    @cached_property
    def sides(self) -> SideInspection:
        """The side profiles and turning angles that `fast` measures."""
        return SideInspection(self.shape.completed, get_composite_descriptor(self.model.settings))

    @cached_property
    def fragments(self) -> FragmentInspection:
        """The contour fragments and their codes in the codebook of `method`."""
        shape = self._sized_shape.completed
        if self.method == Method.BEST:  # its codebook is shipped, so the model need not be fitted
            return FragmentInspection(shape, load_general_bag(), lambda _: load_pretrained_prototypes())
        bag = require_explainer(self.model.get_classifier(self.method)).bag
        samples = self.model.samples[:: len(self.model.samples) // MAX_PROTOTYPE_SAMPLE_COUNT + 1]
        return FragmentInspection(
            shape,
            bag,
            lambda codewords: compute_codeword_prototypes(
                bag, [sample.decode_shape() for sample in samples], codewords
            ),
        )

    @cached_property
    def neighbours(self) -> list[Neighbour]:
        """The nearest prototypes in the metric of `fast`, nearest first."""
        return find_nearest_neighbours(self.model, self._sized_shape)

    @cached_property
    def _sized_shape(self) -> Shape:
        return self.model.training_set.size_basis.prepare_shape(self.shape).shape

    def evidence(self, label: str | None = None, against: str | None = None) -> Evidence:
        """Decompose the evidence for a class.

        Parameters
        ----------
        label : str, optional
            The class. The default is the first of the ranking.
        against : str, optional
            A class whose evidence is subtracted.
        """
        if label is None:
            label, _ = self.prediction.ranking[0]
        if (label, against) not in self._evidence_cache:
            classifier = self.model.get_classifier(self.method)
            label_index = self.model.get_class_index(label)
            against_index = None if against is None else self.model.get_class_index(against)
            evidence = decompose_evidence(classifier, self.fragments, label_index, against_index)
            self._evidence_cache[label, against] = evidence
        return self._evidence_cache[label, against]

    def geometry(self, branches: int | None = None) -> dict[str, Any]:
        """Return the geometry as lists and numbers for JSON, in image pixels. docs/inspect.md lists the keys.

        Parameters
        ----------
        branches : int, optional
            The skeleton's pruning level, as in ``anatomy.pruned``.
        """
        shape = self.shape
        return {
            "box": list(shape.box),
            "area": shape.area,
            "centroid": _round_for_json(shape.centroid),
            "angle": shape.angle,
            "outline": _round_for_json(shape.outline),
            "holes": [_round_for_json(hole) for hole in shape.holes],
            "critical_points": _round_for_json(shape.completed.critical_points),
            "even_outline": _round_for_json(shape.completed.even_outline),
            "thickness": _round_for_json(self.fragments.thickness),
            "fragments": self.fragments.spans.tolist(),
            "skeleton": self._export_skeleton(branches),
        }

    def _export_skeleton(self, branch_count: int | None) -> dict[str, Any]:
        pruned = self.anatomy.pruned(branch_count)
        skeleton = pruned.skeleton
        return {
            "points": _round_for_json(skeleton.points),
            "radii": _round_for_json(skeleton.radii),
            "generating_points": _round_for_json(skeleton.generating_points),
            "endpoints": _round_for_json(skeleton.endpoints),
            "junctions": _round_for_json(skeleton.junctions),
            "edges": skeleton.edges.tolist(),
            "error": pruned.error,
            "branches": [
                {
                    "points": path.tolist(),
                    "length": _round_for_json(length),
                    "mean_radius": _round_for_json(mean_radius),
                    "kind": kind,
                }
                for path, length, mean_radius, kind in zip(skeleton.branches, *pruned.branches, strict=True)
            ],
        }


def _round_for_json(values: Array) -> Any:
    return np.round(values.astype(float), JSON_DECIMALS).tolist()
