"""What the weighing makes of the labelled set."""

from collections.abc import Callable, Sequence

from benchmarks.corpus.manifest import Json
from benchmarks.patches.rows import Row, Run
from regraft.reflect.gate.weighing import Weight, Weights, weighed

WeightsFor = Callable[[Run], Weights]
# In tests.
_WEAK = 3


def best_of(run: Run, weights: Weights) -> tuple[Row, Weight]:
    index, weight = next(iter(weighed([row.measured for row in run.rows], weights).items()))
    return next(row for row in run.rows if row.measured.index == index), weight


def with_model(runs: Sequence[Run], weights_for: WeightsFor) -> list[Run]:
    """Each suite that the model was asked about. As in a repair, what is believed without it ends the run first."""
    plain = {(run.fault, run.tests): run for run in runs if run.answers == "none"}
    found = []
    for run in (run for run in runs if run.answers == "model"):
        earlier = plain.get((run.fault, run.tests))
        found.append(earlier if earlier and best_of(earlier, weights_for(earlier))[1].believed else run)
    return found


def scores(runs: Sequence[Run], weights_for: WeightsFor) -> dict[str, Json]:
    parts: dict[str, list[Run]] = {}
    for name, chosen in (
        ("no model", [r for r in runs if r.answers == "none"]),
        ("model", with_model(runs, weights_for)),
    ):
        parts[name] = chosen
        parts[f"{name}, up to {_WEAK} tests"] = [run for run in chosen if run.tests <= _WEAK]
        parts[f"{name}, more tests"] = [run for run in chosen if run.tests > _WEAK]
        parts[f"{name}, small programs"] = [run for run in chosen if not run.is_package]
        parts[f"{name}, packages"] = [run for run in chosen if run.is_package]
        parts[f"{name}, real bugs"] = [run for run in chosen if run.kind == "real"]
    parts["upstream's fix"] = [run for run in runs if run.answers == "upstream"]
    parts["upstream's fix, real bugs, whole suite"] = [
        run for run in parts["upstream's fix"] if run.kind == "real" and run.is_whole
    ]
    parts["upstream's fix with a flaw"] = [run for run in runs if run.answers == "flawed"]
    return {name: _score(part, weights_for) for name, part in parts.items()}


def _score(runs: Sequence[Run], weights_for: WeightsFor) -> Json:
    best = [best_of(run, weights_for(run)) for run in runs]
    return {
        "runs": len(runs),
        "some patch right": sum(any(row.right for row in run.rows) for run in runs),
        "best right": sum(row.right for row, _ in best),
        "repaired and right": sum(row.right and weight.believed for row, weight in best),
        "repaired and wrong": sum(not row.right and weight.believed for row, weight in best),
    }
