"""Locating where coverage by test is blind: faults seeded in constants, and in functions that run on import."""

import random
import re
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import islice
from multiprocessing import get_context
from statistics import mean
from typing import Annotated

import typer
from rich.progress import track
from tree_sitter import Node as Syntax

from benchmarks.corpus.build import Case, build
from benchmarks.corpus.manifest import HELD_OUT, Json, cases, unseen_cases
from benchmarks.locating import TOPS, graph_for, suspects, traced
from benchmarks.ranks import chance_in_top
from benchmarks.saving import save
from regraft.asg import syntax
from regraft.asg.parsing import parse
from regraft.asg.schema import Node
from regraft.reflect.locate.code_index import CodeIndex
from regraft.reflect.locate.ranking import MOST_SUSPECTS, locate
from regraft.reflect.protected import Protected
from regraft.sandbox.outcome import Outcome

KINDS = ("variable", "function")
TRIED = 12
KEPT = 3
MOST_FAILURES = 12
_SWAPS = {"True": "False", "False": "True", "==": "!=", "!=": "==", "and": "or", "or": "and", "if": "if not", "+": "-"}


def main(
    reuse: Annotated[bool, typer.Option(help="Rank the test runs kept from last time, and run the rest.")] = False,
) -> None:
    """Top 1, 3, 5 and 20 on faults seeded in constants, and in functions that run on import."""
    entries = {entry["package"]: entry for entry in (*cases(), *unseen_cases()) if entry["kind"] == "real"}
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        measured = pool.map(partial(measure, reuse=reuse), entries.values())
        rows = [row for package in track(measured, total=len(entries)) for row in package]
    tuned = {entry["package"] for entry in cases()} - HELD_OUT
    totals = {
        f"{kind}, {part}": total([row for row in rows if row["kind"] == kind and (row["package"] in tuned) == is_tuned])
        for kind in KINDS
        for part, is_tuned in (("tuned", True), ("held out", False))
    }
    for name, figures in totals.items():
        print(f"{name}: {figures}")
    save("locating-set-up", {"tops": (*TOPS, MOST_SUSPECTS), "totals": totals, "cases": rows})


def measure(entry: Json, reuse: bool) -> list[Json]:
    package, case = entry["package"], build(entry)
    sound = replace(case, broken=case.fixed[0])
    outcome = traced(sound, package, reuse)
    rows: list[Json] = []
    for kind in KINDS:
        tried = (ranking(package, kind, name, fault, reuse) for name, fault in faults(sound, outcome, kind))
        rows += islice(filter(None, islice(tried, TRIED)), KEPT)
    return rows


def ranking(package: str, kind: str, name: str, fault: Case, reuse: bool) -> Json | None:
    """None for a fault that no test notices, or that is too plain: it stops an import, or fails many tests."""
    outcome = traced(fault, f"{package}-{name}", reuse)
    if not 0 < len(outcome.failing) <= MOST_FAILURES or any(test.kind == "collection" for test in outcome.failing):
        return None
    found = suspects(locate(graph_for(fault), outcome))
    chances = [chance_in_top(found, fault.fault_sites, top) for top in (*TOPS, MOST_SUSPECTS)]
    return {"package": package, "kind": kind, "fault": name, "regraft": chances}


def faults(sound: Case, outcome: Outcome, kind: str) -> Iterator[tuple[str, Case]]:
    """One fault in each node of a kind that runs on import, in a seeded order."""
    graph = graph_for(sound)
    code, chance = CodeIndex(graph, Protected(graph, outcome)), random.Random(1)
    by_node: dict[Node, list[Syntax]] = {}
    for file in sorted(filter(code.editable, outcome.trace.import_lines)):
        ran = set(outcome.trace.import_lines[file])
        for token in syntax.walk(parse(code.graph.sources[file].code).root_node):
            node = code.runner((file, line := token.start_point.row + 1))
            if node.kind == kind and (node.start_line if kind == "variable" else line) in ran and spoiled(token):
                by_node.setdefault(node, []).append(token)
    for node in chance.sample(list(by_node), len(by_node)):
        token, text = chance.choice(by_node[node]), code.graph.sources[node.file].code
        text = text[: token.start_byte] + spoiled(token).encode() + text[token.end_byte :]
        fault = replace(sound, broken=sound.broken | {node.file: text}, fault_sites=((node.file, node.qualname),))
        yield f"{node.id}-{token.start_byte}", fault


def spoiled(token: Syntax) -> str:
    """A wrong token in place of this one, or "" if there is none."""
    text = syntax.text(token) if not token.child_count else ""
    if token.type == "integer":
        return str(int(text) + 1) if text.isdecimal() else ""
    if token.type == "string_content":
        shorter = re.sub(r"(?<![\\{%])\b[A-Za-z]", "", text, count=1)
        return shorter if shorter != text else ""
    return _SWAPS.get(text, "")


def total(rows: list[Json]) -> Json:
    places = zip(*(row["regraft"] for row in rows), strict=True)
    return {"cases": len(rows), "regraft": [round(100 * mean(place), 1) for place in places]}
