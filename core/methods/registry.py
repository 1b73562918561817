"""The methods by their released names."""

from enum import StrEnum

from shapescope.core.methods.base import StandaloneClassifier, StandaloneTrainer
from shapescope.core.methods.best import BestClassifier, BestTrainer
from shapescope.core.methods.bscp import BscpClassifier, BscpTrainer
from shapescope.core.methods.fast import FastClassifier, FastTrainer
from shapescope.core.methods.side import SideClassifier, SideSvmClassifier, SideSvmTrainer, SideTrainer
from shapescope.core.utils.errors import ShapescopeError


class Method(StrEnum):
    """A classification method. docs/methods.md compares them."""

    FAST = "fast"
    BEST = "best"
    SIDE = "side"
    SIDE_SVM = "side-svm"
    BSCP = "bscp"

    @classmethod
    def _missing_(cls, value: object) -> None:
        raise ShapescopeError(f"There is no method {value!r}: choose from {', '.join(cls)}.")


DEFAULT_METHODS = (Method.FAST, Method.BEST)
TRAINER_TYPES: dict[Method, type[StandaloneTrainer]] = {
    Method.FAST: FastTrainer,
    Method.BEST: BestTrainer,
    Method.SIDE: SideTrainer,
    Method.SIDE_SVM: SideSvmTrainer,
    Method.BSCP: BscpTrainer,
}
CLASSIFIER_TYPES: dict[Method, type[StandaloneClassifier]] = {
    Method.FAST: FastClassifier,
    Method.BEST: BestClassifier,
    Method.SIDE: SideClassifier,
    Method.SIDE_SVM: SideSvmClassifier,
    Method.BSCP: BscpClassifier,
}
# The methods that an incremental classifier can wrap.
OPEN_SET_CLASSIFIER_TYPES: dict[Method, type[FastClassifier | BestClassifier]] = {
    Method.FAST: FastClassifier,
    Method.BEST: BestClassifier,
}
