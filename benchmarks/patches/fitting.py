"""Logistic regression on the labelled set, with each sign kept to its direction."""

from collections.abc import Mapping, Sequence
from statistics import fmean

import numpy as np

from benchmarks.patches.rows import Row, Run
from regraft.reflect.gate.signs import MODEL_SIGNS, SIGNS, counted
from regraft.reflect.gate.weighing import Weights, without_model

_SHRINKAGE = 2.0
_ROUNDS = 12
_OTHERS = "the other signs"
Example = tuple[Mapping[str, float], bool, float]


def fit(runs: Sequence[Run]) -> Weights:
    examples = [(row.measured.evidence, row.right, _importance(run, row)) for run in runs for row in run.rows]
    signs = _regression(examples, {name: sign.direction for name, sign in SIGNS.items()})
    read = [(each | {_OTHERS: without_model(each, signs)}, *rest) for each, *rest in examples if each.get("read")]
    model_signs = _regression(read, {name: sign.direction for name, sign in MODEL_SIGNS.items()} | {_OTHERS: 1})
    beside_model = model_signs.pop(_OTHERS)
    return Weights(signs, model_signs, beside_model, _means(examples, True), _means(examples, False))


def _importance(run: Run, row: Row) -> float:
    """A patch counts less where its run has many, where a likelier one does the same, and where it is repeated."""
    if run.answers in ("upstream", "flawed"):
        # An assumption, and no measurement: that about one in twenty of a capable model's passing answers has a flaw.
        return {"upstream": 0.7, "flawed": 0.175}.get(row.proposer, 0.05)
    return (1 if row.measured.like == row.measured.index else 0.3) / len(run.rows) ** 0.5


def _regression(examples: Sequence[Example], directions: Mapping[str, int]) -> dict[str, float]:
    """A sign that comes out the wrong way round is dropped, and the rest are fitted again."""
    labels, importance = (np.array([example[column] for example in examples], float) for column in (1, 2))
    names = list(directions)
    while True:
        values = np.array([[counted(name, example[0]) for name in names] for example in examples], float)
        scale = np.where(values.std(axis=0) > 0, values.std(axis=0), 1)
        shrinkage = np.array([_SHRINKAGE if directions[name] else 0.01 for name in names])
        weights = _newton(values / scale, labels, importance, shrinkage)
        worst = min(range(len(names)), key=lambda column: weights[column] * directions[names[column]])
        if weights[worst] * directions[names[worst]] >= 0:
            found = dict(zip(names, (weights / scale).round(3).tolist(), strict=True))
            return {name: found.get(name, 0.0) for name in directions}
        del names[worst]


def _newton(values: np.ndarray, labels: np.ndarray, importance: np.ndarray, shrinkage: np.ndarray) -> np.ndarray:
    weights = np.zeros(values.shape[1])
    for _ in range(_ROUNDS):
        chances = 1 / (1 + np.exp(-values @ weights))
        slope = values.T @ (importance * (labels - chances)) - shrinkage * weights
        curvature = (values.T * importance * chances * (1 - chances)) @ values + np.diag(shrinkage)
        weights += np.linalg.solve(curvature, slope)
    return weights


def _means(examples: Sequence[Example], right: bool) -> dict[str, float]:
    alike = [evidence for evidence, label, _ in examples if label == right]
    values = {name: [evidence[name] for evidence in alike if name in evidence] for name in SIGNS | MODEL_SIGNS}
    return {name: round(fmean(found), 3) for name, found in values.items() if found}
