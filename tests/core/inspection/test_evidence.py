import numpy as np
import pytest
from support.synthetic_images import make_blob_mask, trace_largest_shape

from shapescope.core import Inspection, Model, Sample
from shapescope.core.classifiers.calibration import compute_softmax


def make_blob_shape(seed, *, has_spike):
    mask = np.pad(make_blob_mask(seed), 60)
    mask[146:154, 150:285] |= has_spike
    return trace_largest_shape(mask)


@pytest.mark.parametrize(
    ("kind", "method"),
    [
        ("pretrained", "best"),
        ("trained", "best"),
        ("trained", "bscp"),
        ("extended", "best"),
        ("sized", "best"),
    ],
)
def test_evidence_sums_to_log_odds_at_every_level(models_by_kind, kind, method, shape):
    model = models_by_kind[kind]
    scores = model.classify(shape, method).scores
    first, second = np.argsort(-scores)[:2]
    evidence = Inspection(model, shape, method).evidence(model.classes[first], model.classes[second])
    log_odds = np.log(scores[first] / scores[second])
    assert evidence.trust * sum(evidence.parts.values()) == pytest.approx(log_odds, abs=0.01)
    assert evidence.fragments.sum() == pytest.approx(evidence.parts.get("fragments", 0))
    outline_total = sum(evidence.parts.get(part, 0) for part in ("fragments", "turning", "margin"))
    assert evidence.outline.sum() == pytest.approx(outline_total)


@pytest.mark.parametrize("method", ["best", "bscp"])
def test_softmax_of_evidence_equals_scores(trained_model, method, shape):
    inspection = Inspection(trained_model, shape, method)
    evidence_by_class = [inspection.evidence(label) for label in trained_model.classes]
    totals = [sum(evidence.parts.values()) for evidence in evidence_by_class]
    probabilities = compute_softmax(np.array([totals]), evidence_by_class[0].trust)[0]
    assert probabilities == pytest.approx(trained_model.classify(shape, method).scores, abs=1e-3)


def test_evidence_is_concentrated_where_classes_differ():
    samples = []
    for seed in range(12):
        samples.append(Sample.of(make_blob_shape(seed, has_spike=False), "smooth", str(seed)))
        samples.append(Sample.of(make_blob_shape(seed, has_spike=True), "spiked", str(seed)))
    query = make_blob_shape(20, has_spike=True)
    outline_evidence = Inspection(Model.train(samples), query).evidence("spiked", "smooth").outline
    xs, ys = query.even_outline.T
    is_on_spike = (abs(ys - 150) < 15) & (xs > 190)
    assert outline_evidence[is_on_spike].mean() > 2 * abs(outline_evidence[~is_on_spike].mean())
