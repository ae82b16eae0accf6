"""All the evidence, weighed together into groups of failures with their suspects."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from math import prod

from msgspec.structs import replace

from regraft.asg.graph import Graph
from regraft.asg.schema import Node
from regraft.reflect.causes.history.change import UserChange
from regraft.reflect.locate.callers import widely_called
from regraft.reflect.locate.clue import Clue
from regraft.reflect.locate.code_index import CodeIndex
from regraft.reflect.locate.constants import with_constants
from regraft.reflect.locate.coverage import Spectrum, by_coverage_alone, covered
from regraft.reflect.locate.edits import broke_them, just_changed
from regraft.reflect.locate.error_kind import named_by_the_error
from regraft.reflect.locate.failure_trace import FailureTrace, trace_of
from regraft.reflect.locate.fields import refused_fields
from regraft.reflect.locate.frames import on_the_stack, stumbled
from regraft.reflect.locate.grouping import grouped
from regraft.reflect.locate.loops import endless
from regraft.reflect.locate.order import run_last, run_late
from regraft.reflect.locate.set_up import with_set_up
from regraft.reflect.locate.suspect import FailureGroup, Suspect
from regraft.reflect.locate.untraced import with_untraced_code
from regraft.reflect.locate.wording import worded_alike
from regraft.reflect.protected import Protected
from regraft.sandbox.outcome import Outcome

# No budget reaches further down the list than this.
MOST_SUSPECTS = 20
# Coverage counts every failure. The other evidence has nothing more to learn after this many.
MOST_STUDIED = 20
# The factors can all mislead at once, so this much of the suspicion goes by coverage alone.
COVERAGE_ALONE = 0.1


def locate(
    graph: Graph, outcome: Outcome, ignore: Collection[str] = (), change: UserChange | None = None
) -> list[FailureGroup]:
    """Each failing test that is not ignored is in one group. A group that reaches no editable code has no suspects."""
    code = CodeIndex(graph, Protected(graph, outcome))
    spectrum = Spectrum(code, outcome)
    failing = [result for result in outcome.failing if result.id not in ignore]
    failure_traces = [trace_of(code, result, outcome.trace) for result in failing]
    failure_traces = with_set_up(
        code,
        outcome,
        [with_constants(code, with_untraced_code(code, failure_trace)) for failure_trace in failure_traces],
    )
    return [
        FailureGroup(
            tuple(failure_trace.result.id for failure_trace in group),
            _suspects(code, _weighed(code, spectrum, group, change)),
        )
        for group in grouped(code, spectrum, failure_traces)
    ]


def ranked(groups: Iterable[FailureGroup]) -> list[Suspect]:
    """Each node once, scored by the chance that it is the cause of any group."""
    by_node = defaultdict(list)
    for group in groups:
        for suspect in group.suspects:
            by_node[suspect.node].append(suspect)
    merged = [
        replace(max(same, key=lambda suspect: suspect.score), score=1 - prod(1 - suspect.score for suspect in same))
        for same in by_node.values()
    ]
    return sorted(merged, key=lambda suspect: -suspect.score)


def _weighed(
    code: CodeIndex, spectrum: Spectrum, failure_traces: Sequence[FailureTrace], change: UserChange | None
) -> list[Clue]:
    """Coverage says who ran, factors raise some of those, and then come the nodes that need not run to be wrong."""
    studied = failure_traces[:: -(-len(failure_traces) // MOST_STUDIED)]
    ran = {clue.node: clue for clue in covered(code, spectrum, failure_traces)}
    factors = defaultdict(list)
    for clue in (
        *just_changed(code, change),
        *endless(code, studied),
        *on_the_stack(code, studied),
        *stumbled(code, studied),
        *worded_alike(code, studied, [code.graph.node(id) for id in ran]),
        *run_last(code, studied),
        *run_late(code, studied),
        *widely_called(code, ran),
    ):
        factors[clue.node].append(clue)
    multiplied = [_multiplied(clue, factors[id]) for id, clue in ran.items()]
    leaders = _heaviest(_hedged(multiplied, by_coverage_alone(code, spectrum, failure_traces, ran.values())))
    lead = leaders[0].weight if leaders else 1.0
    unrun = (*named_by_the_error(code, studied), *refused_fields(code, studied))
    named = [replace(clue, weight=clue.weight * lead) for clue in unrun]
    clues = _heaviest([*leaders, *(clue for clue in named if code.editable(code.graph.node(clue.node).file))])
    weights = {clue.node: clue.weight for clue in clues}
    breaking = broke_them(code, change, [failure_trace.result.id for failure_trace in failure_traces])
    heaviest = max(weights.values(), default=1.0)
    proven = [replace(clue, weight=clue.weight * (heaviest + weights.get(clue.node, 0))) for clue in breaking]
    return _heaviest([*clues, *proven])


def _multiplied(clue: Clue, factors: Sequence[Clue]) -> Clue:
    pointed = [factor for factor in factors if factor.lines][:1]
    whys = [other.why for other in (*pointed, clue, *factors) if other.why]
    return Clue(
        clue.node,
        clue.weight * prod(factor.weight for factor in factors),
        "; ".join(list(dict.fromkeys(whys))[:2]),
        tuple(dict.fromkeys(line for other in (*pointed, clue) for line in other.lines)),
    )


def _hedged(clues: Sequence[Clue], shares: Mapping[str, float]) -> list[Clue]:
    spare = sum(clue.weight for clue in clues) * COVERAGE_ALONE / (1 - COVERAGE_ALONE)
    return [replace(clue, weight=clue.weight + spare * shares.get(clue.node, 0)) for clue in clues]


def _heaviest(clues: Iterable[Clue]) -> list[Clue]:
    """Each node's heaviest clue, with the lines of its others after its own."""
    best: dict[str, Clue] = {}
    for clue in sorted(clues, key=lambda clue: -clue.weight):
        first = best.setdefault(clue.node, clue)
        best[clue.node] = replace(first, lines=tuple(dict.fromkeys(first.lines + clue.lines)))
    return list(best.values())[:MOST_SUSPECTS]


def _suspects(code: CodeIndex, clues: Sequence[Clue]) -> tuple[Suspect, ...]:
    total = sum(clue.weight for clue in clues)
    return tuple(
        Suspect(
            node.id,
            node.file,
            node.qualname,
            score=clue.weight / total,
            lines=_lines(code, node, clue.lines),
            why=f"{clue.why[0].upper()}{clue.why[1:]}.",
        )
        for clue in clues
        for node in [code.graph.node(clue.node)]
    )


def _lines(code: CodeIndex, node: Node, pointed: Sequence[int]) -> tuple[int, ...]:
    """Python may report a line that is not the node's, such as the one past the end of a file that is cut short."""
    inside = [min(max(line, node.start_line), max(node.end_line, 1)) for line in pointed]
    return tuple(dict.fromkeys([*inside, *code.own_lines(node)]))
