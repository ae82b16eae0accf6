"""The static call graph, against the calls that each package's tests really make."""

import hashlib
import json
import tempfile
from pathlib import Path

from benchmarks.corpus.build import build
from benchmarks.corpus.manifest import cases
from benchmarks.corpus.tree import PROTECTED, write
from benchmarks.saving import save
from regraft.asg.graph import Graph, build_graph
from regraft.asg.schema import Edge
from regraft.sandbox.policy import Policy
from regraft.sandbox.session import Sandbox

Pair = tuple[str, str]
VERDICTS = Path(__file__).with_name("graph_verdicts.json")
SAMPLE_SIZE = 40
SEED = "2"


def main(package: list[str] | None = None) -> None:
    """Measure recall on every corpus package, and precision on those whose sample has verdicts.

    A call is a caller and a function, both in the package and outside its tests. A static call that the tests
    make is right. Of the others a fixed sample is judged, and an edge of it that has no verdict is printed.
    """
    verdicts = json.loads(VERDICTS.read_text())["packages"]
    names = package or sorted({case["package"] for case in cases()})
    figures = {name: measure(name, verdicts.get(name)) for name in names}
    if not package:
        save("graph_accuracy", {"verdicts": "model-labelled", "packages": figures})


def measure(name: str, verdicts: dict[str, str] | None) -> dict[str, float]:
    static, observed = graphs(name)
    claimed = calls_within(static, name)
    made = {pair for pair, edge in calls_within(observed, name).items() if edge.observed}
    confirmed = made.intersection(claimed)
    figures = {
        "observed_calls": len(made),
        "static_calls": len(claimed),
        "both": len(confirmed),
        "recall": round(len(confirmed) / len(made), 3),
    }
    if verdicts is not None:
        unconfirmed = {pair: edge for pair, edge in claimed.items() if pair not in made}
        judged = [verdict_of(static, unconfirmed[pair], verdicts) for pair in sample(unconfirmed)]
        right = judged.count("right")
        estimate = len(confirmed) + len(unconfirmed) * right / max(len(judged), 1)
        figures |= {"sampled": len(judged), "right": right, "unjudged": judged.count(None)}
        figures["precision"] = round(estimate / len(claimed), 3)
    print(name, figures)
    return figures


def graphs(name: str) -> tuple[Graph, Graph]:
    """The graph of the release, without and with a run of its tests."""
    case = build(next(entry for entry in cases() if entry["package"] == name))
    with tempfile.TemporaryDirectory() as folder:
        repo = Path(folder, name)
        write(case.fixed[-1], repo)
        static = build_graph(repo)
        with Sandbox(repo, case.python, case.pytest_args, Policy(), Path(folder)) as sandbox:
            trace = sandbox.run({}, calls=True).trace
    return static, static.with_run(trace.calls, {})


def calls_within(graph: Graph, package: str) -> dict[Pair, Edge]:
    own = {
        node.id
        for node in graph.nodes
        if node.kind in ("function", "module") and node.id.split(".")[0] == package and not PROTECTED.search(node.file)
    }
    calls = (edge for edge in graph.edges if edge.kind == "calls" and edge.source in own and edge.target in own)
    return {(edge.source, edge.target): edge for edge in calls}


def sample(pairs: dict[Pair, Edge]) -> list[Pair]:
    """By hash, so that a change to the graph changes the sample, and the verdicts needed, as little as it can."""
    return sorted(pairs, key=lambda pair: hashlib.sha256(" ".join([SEED, *pair]).encode()).digest())[:SAMPLE_SIZE]


def verdict_of(graph: Graph, edge: Edge, verdicts: dict[str, str]) -> str | None:
    key = f"{edge.source} -> {edge.target}"
    if key not in verdicts:
        file = graph.node(edge.source).file
        print(f"no verdict: {key}\n  {file}:{edge.line}: {graph.sources[file].lines(edge.line, edge.line).strip()}")
        return None
    return verdicts[key].partition(":")[0]
