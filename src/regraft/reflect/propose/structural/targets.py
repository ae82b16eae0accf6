"""Ranking what a stale name may be called now."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from regraft.asg.graph import Graph
from regraft.asg.schema import Node
from regraft.asg.surgery.layout import statement_of
from regraft.asg.surgery.uses import Use, exports, last_name, spellings
from regraft.asg.syntax import IMPORTS, ancestors, definition, text
from regraft.reflect.causes.likeness import likeness, style_likeness, words
from regraft.reflect.propose.structural import usage
from regraft.reflect.propose.structural.fitness import fitness
from regraft.reflect.propose.structural.offer import STATED

# A rename to a name that shares nothing is found by trying, and each try is cheap.
_MOST_TARGETS = 11
# Enough to see how a name is used, without reading a large repo whole.
_MOST_PEERS = 30
# With less evidence than this, the function is as likely to have been deleted.
_ENOUGH = 0.1
# What each kind of clue is worth when it points to one target alone. Those that share a clue share its worth.
_WORTH = {"unreferenced": 0.6, "named": 0.3, "habit": 0.25, "word": 0.25, "parameter": 0.2, "near": 0.1}
Tie = tuple[str, Hashable]


@dataclass(frozen=True)
class Target:
    name: str
    # None for a local variable or a builtin.
    node: Node | None
    # Where code reads it already.
    peers: Sequence[Use]
    # What the imports say for it, or below zero, against it.
    bonus: float = 0.0


@dataclass(frozen=True)
class Fit:
    target: Target
    support: float


def ranked(graph: Graph, name: str, sites: Sequence[Use], targets: Iterable[Target], stated: str) -> list[Fit]:
    """`stated` is the name that the user's change gave it, if that is known."""
    others = [one for one in targets if one.name != name and not one.name.endswith("__")]
    if known := [Fit(one, STATED) for one in others if one.name == stated]:
        return known
    fitting = [(one, fit) for one in others if (fit := fitness(graph, sites, one.node, one.peers))]
    clues = [_clues(graph, name, sites, one) for one, _ in fitting]
    sharers = Counter(clue for (_, fit), found in zip(fitting, clues, strict=True) if fit > 0.3 for clue in found)
    fits = []
    for (target, fit), found in zip(fitting, clues, strict=True):
        evidence = sum(_WORTH[clue[0]] * strength / max(1, sharers[clue]) ** 0.7 for clue, strength in found.items())
        fits.append(_judged(name, sites, target, fit, evidence + target.bonus))
    return sorted(fits, key=lambda fit: -fit.support)[:_MOST_TARGETS]


def readers(graph: Graph, name: str, near: Sequence[str], *, member: bool) -> list[Use]:
    """Places that read a name, judged by spelling alone, the near files first."""

    def reading(file: str) -> Iterator[Use]:
        for use in spellings(graph.sources[file], name):
            parent = use.expression.parent
            stored = parent is not None and parent.type == "assignment" and parent.children[0] == use.expression
            named = use.syntax.type == "identifier" and (use.expression != use.syntax or not member)
            if named and not (stored or use.is_keyword or use.defines) and statement_of(use.syntax).type not in IMPORTS:
                yield use

    encoded = name.encode()
    files = (file for file in dict.fromkeys([*near, *graph.sources]) if encoded in graph.sources[file].code)
    return list(islice((use for file in files for use in reading(file)), _MOST_PEERS))


def _judged(name: str, sites: Sequence[Use], target: Target, fit: float, evidence: float) -> Fit:
    sibling = _is_sibling(name, sites, target)
    odds = (0.1 + 0.05 * likeness(name, target.name) + max(0, evidence)) * fit * style_likeness(name, target.name)
    odds *= 0.3 if sibling or target.bonus < 0 or _is_alongside(sites, target) else 1
    is_code = bool(usage.calls(sites)) or (target.node is not None and target.node.kind == "function")
    odds *= 0.3 if is_code and (sibling or evidence * min(1, fit) < _ENOUGH) else 1
    return Fit(target, odds / (odds + 0.2))


def _clues(graph: Graph, name: str, sites: Sequence[Use], target: Target) -> dict[Tie, float]:
    """What ties the target to the stale name, each with a strength up to 1."""
    habits = {habit for site in sites for habit in usage.habits(site)}
    shared = habits & {habit for peer in target.peers for habit in usage.habits(peer)}
    clues: dict[Tie, float] = {("habit", habit): 1 / len(habits) ** 0.5 for habit in shared}
    if not target.peers and not _is_offered(graph, target):
        clues["unreferenced", target.name.startswith("_")] = 1
    if usage.protocol(target.peers) == {"__setitem__"} and "__getitem__" in usage.protocol(sites):
        # Filled, and never looked into.
        clues["unreferenced", "items"] = 1
    if {site.function for site in sites} & {peer.function for peer in target.peers} - {None}:
        clues["near", None] = 1
    if (alike := likeness(name, target.name)) >= 0.4:
        clues["named", frozenset(words(name) & words(target.name))] = alike
    if target.node and target.node.kind != "module" and target.node.file in graph.sources:
        clues |= _own_clues(graph, name, sites, target.node)
    return clues


def _own_clues(graph: Graph, name: str, sites: Sequence[Use], node: Node) -> dict[Tie, float]:
    """What the definition says: the old name or its words in its text, and parameters named as the arguments are."""
    code = text(definition(graph.sources[node.file], node))
    spoken = words(name) & words(re.sub(rf"\b({name}|{node.name})\b", "", code[:1500]))
    clues: dict[Tie, float] = {("word", word): 1 / len(words(name)) for word in spoken}
    if "_" in name.strip("_") and len(re.findall(rf"\b{name}\b", code)) > sum(_holds(node, site) for site in sites):
        clues["word", name] = 1
    calls = usage.calls(sites)
    passed = {text(last_name(one)) for call in calls for one in call.positional}.union(
        *(call.keywords for call in calls)
    )
    accepted = {one.name for one in usage.accepted_by(graph, node) or ()}
    return clues | {("parameter", one): 1 / len(passed) ** 0.5 for one in passed & accepted}


def _is_offered(graph: Graph, target: Target) -> bool:
    """A name in `__all__` needs no user in the repo."""
    source = graph.sources.get(target.node.file) if target.node else None
    return bool(source and exports(source, target.name))


def _holds(node: Node, site: Use) -> bool:
    return node.file == site.file and node.start_byte <= site.start < node.end_byte


def _is_alongside(sites: Sequence[Use], target: Target) -> bool:
    """Whether every rewired use would be in the target's own definition, or on a line that reads it already."""
    lines, node = {(peer.file, peer.line) for peer in target.peers}, target.node
    return bool(sites) and all((site.file, site.line) in lines or (node and _holds(node, site)) for site in sites)


def _is_sibling(name: str, sites: Sequence[Use], target: Target) -> bool:
    """Whether two branches of one `if` differ only in these names. Then they were two things."""
    for site in sites:
        statement = statement_of(site.syntax)
        choice = next((up for up in ancestors(statement) if up.type == "if_statement"), None)
        if choice is None or len(choice.children_by_field_name("alternative")) != 1:
            continue
        twins = (statement_of(peer.syntax) for peer in target.peers if choice in ancestors(peer.syntax))
        if any(
            one.parent != statement.parent and text(one) == text(statement).replace(name, target.name) for one in twins
        ):
            return True
    return False
