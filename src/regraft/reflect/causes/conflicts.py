"""Merge conflicts that were left in the code."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from regraft.asg.graph import Graph
from regraft.asg.source import Source
from regraft.sandbox.outcome import Outcome

_CONFLICT = re.compile(
    rb"^<{7}(?: [^\n]*)?\n(.*?)(?:^\|{7}(?: [^\n]*)?\n(.*?))?^={7}\n(.*?)^>{7}(?: [^\n]*)?$\n?",
    re.MULTILINE | re.DOTALL,
)


@dataclass(frozen=True)
class Conflict:
    """Its bytes take in the markers."""

    file: str
    start: int
    end: int
    ours: str
    theirs: str


def conflicts_in(source: Source) -> list[Conflict]:
    found = _CONFLICT.finditer(source.code) if b"<<<<<<<" in source.code else ()
    return [Conflict(source.path, *each.span(), each[1].decode(), each[3].decode()) for each in found]


def blocking_conflicts(graph: Graph, outcome: Outcome) -> list[Conflict]:
    """Those of every file that does not parse, once one of them fails a test. Markers in a string are only text."""
    found: Mapping[str, list[Conflict]] = {
        path: conflicts
        for path, source in graph.sources.items()
        if (conflicts := conflicts_in(source)) and source.tree.root_node.has_error
    }
    failures = (result.failure for result in outcome.failing if result.failure and result.failure.frames)
    is_met = any(failure.frames[-1].file in found for failure in failures)
    return [conflict for conflicts in found.values() for conflict in conflicts] if is_met else []


def unsettled_merge(graph: Graph, outcome: Outcome) -> str:
    conflicts = blocking_conflicts(graph, outcome)
    places = [f"{each.file}:{graph.sources[each.file].line_of(each.start)}" for each in conflicts]
    more = f" and {len(places) - 3} more" * (len(places) > 3)
    return f"A merge is not finished: conflict markers are left at {', '.join(places[:3])}{more}." if places else ""
