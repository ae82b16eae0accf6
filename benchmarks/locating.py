"""How often the true function leads regraft's ranking, against plain Ochiai on the same test run."""

import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from math import sqrt
from pathlib import Path
from statistics import mean, median
from typing import Annotated

import msgspec
import typer
from rich.progress import track

from benchmarks.comparison import lead_interval
from benchmarks.corpus.build import Case, build
from benchmarks.corpus.manifest import HELD_OUT, Json, cases, unseen_cases
from benchmarks.corpus.releases import CACHE
from benchmarks.corpus.tree import write
from benchmarks.ranks import Site, chance_in_top
from benchmarks.saving import save
from regraft.asg.graph import Graph, graph_of
from regraft.asg.source import Source
from regraft.reflect.locate.code_index import CodeIndex
from regraft.reflect.locate.ranking import locate, ranked
from regraft.reflect.locate.suspect import FailureGroup
from regraft.reflect.protected import Protected
from regraft.sandbox.outcome import Outcome
from regraft.sandbox.policy import Policy
from regraft.sandbox.session import Sandbox

TOPS = (1, 3, 5)


def main(
    reuse: Annotated[bool, typer.Option(help="Rank the test runs kept from last time, and run no tests.")] = False,
    unseen: Annotated[bool, typer.Option(help="Take the bugs of unseen.json in place of the corpus.")] = False,
) -> None:
    """Top 1, 3 and 5 on the real bugs, against plain Ochiai."""
    entries = unseen_cases() if unseen else [entry for entry in cases() if entry["kind"] == "real"]
    rows = [measure(entry, reuse) for entry in track(entries)]
    parts = {"all": rows}
    if not unseen:
        parts["tuned"] = [row for row in rows if row["package"] not in HELD_OUT]
        parts["held out"] = [row for row in rows if row["package"] in HELD_OUT]
    totals = {name: total(part) for name, part in parts.items()}
    for name, figures in totals.items():
        print(f"{name}: {figures}")
    save("locating-unseen" if unseen else "locating", {"tops": TOPS, "totals": totals, "cases": rows})


def measure(entry: Json, reuse: bool) -> Json:
    case = build(entry)
    outcome = traced(case, entry["id"], reuse)
    graph = graph_for(case)
    start = time.process_time()
    groups = locate(graph, outcome)
    seconds = time.process_time() - start
    rankings = {"regraft": suspects(groups), "ochiai": ochiai(graph, outcome)}
    chances = {name: [chance_in_top(r, case.fault_sites, top) for top in TOPS] for name, r in rankings.items()}
    costs = {"groups": len(groups), "seconds": round(seconds, 3)}
    return {"case": entry["id"], "package": entry["package"], **chances, **costs}


def graph_for(case: Case) -> Graph:
    return graph_of(Source(path, data) for path, data in case.broken.items() if path.endswith(".py"))


def suspects(groups: Sequence[FailureGroup]) -> list[tuple[Site, float]]:
    return [((suspect.file, suspect.qualname), suspect.score) for suspect in ranked(groups)]


def traced(case: Case, name: str, reuse: bool) -> Outcome:
    kept = CACHE / "outcomes" / f"{name}.msgpack"
    if not (reuse and kept.exists()):
        with tempfile.TemporaryDirectory() as folder:
            repo, scratch = Path(folder, "repo"), Path(folder, "scratch")
            write(case.broken, repo)
            scratch.mkdir()
            with Sandbox(repo, case.python, case.pytest_args, Policy(), scratch) as sandbox:
                outcome = sandbox.run({}, trace=True)
        kept.parent.mkdir(exist_ok=True)
        kept.write_bytes(msgspec.msgpack.encode(outcome))
    return msgspec.msgpack.decode(kept.read_bytes(), type=Outcome)


def ochiai(graph: Graph, outcome: Outcome) -> list[tuple[Site, float]]:
    """Each function outside the tests, scored by its most suspect line."""
    code = CodeIndex(graph, Protected(graph, outcome))

    def runs(tests: Sequence[str] | frozenset[str]) -> Counter[tuple[str, int]]:
        traces = (outcome.trace.lines.get(test, {}) for test in tests)
        return Counter((f, line) for trace in traces for f in trace if code.editable(f) for line in trace[f])

    failed = [result.id for result in outcome.failing]
    passing, scores = runs(outcome.passed), dict[Site, float]()
    for spot, count in runs(failed).items():
        if (node := code.runner(spot)).kind == "function":
            site = (node.file, node.qualname)
            scores[site] = max(scores.get(site, 0), count / sqrt(len(failed) * (count + passing[spot])))
    return list(scores.items())


def total(rows: Sequence[Json]) -> Json:
    percents = {
        name: [round(100 * mean(row[name][place] for row in rows), 1) for place in range(len(TOPS))]
        for name in ("regraft", "ochiai")
    }
    seconds = [row["seconds"] for row in rows]
    one_group = sum(row["groups"] == 1 for row in rows)
    return {
        "cases": len(rows),
        **percents,
        "lead_intervals": [
            lead_interval([(row["regraft"][place], row["ochiai"][place]) for row in rows]) for place in range(len(TOPS))
        ],
        "in_one_group": one_group,
        "median_seconds": round(median(seconds), 3),
        "most_seconds": max(seconds),
    }
