"""Ranking what a stale name may be called now."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import islice

from regraft.asg.graph import Graph
from regraft.asg.schema import Node
from regraft.asg.surgery.layout import ancestors, statement_of
from regraft.asg.surgery.uses import IMPORTS, Use, exports, last_name, spellings
from regraft.asg.syntax import definition, docstring, text
from regraft.reflect.propose.structural import usage

# A rename to a name that shares nothing is found by trying, and each try is cheap.
_MOST_TARGETS = 8
# Enough to see how a name is used, without reading a large repo whole.
_MOST_PEERS = 40
_CONTAINERS = ("dictionary", "list", "set", "tuple", "dictionary_comprehension", "list_comprehension")
_SCALARS = ("integer", "float", "true", "false")
_VAGUE_WORDS = frozenset({"get", "set", "is", "to", "of", "by", "from", "for", "the", "a", "in", "as", "make", "do"})


@dataclass(frozen=True)
class Target:
    name: str
    # None for a local variable or a builtin.
    node: Node | None
    # Where code reads it already.
    peers: Sequence[Use]
    # What its own place says for or against it.
    bonus: float = 0.0


@dataclass(frozen=True)
class Fit:
    target: Target
    support: float
    doubt: str


def ranked(graph: Graph, name: str, sites: Sequence[Use], targets: Iterable[Target]) -> list[Fit]:
    possible = (
        one for one in targets if one.name != name and not one.name.startswith("__") and _can_serve(graph, one, sites)
    )
    return sorted((_fit(graph, name, sites, one) for one in possible), key=lambda fit: -fit.support)[:_MOST_TARGETS]


def readers(graph: Graph, name: str, near: Sequence[str], *, member: bool) -> list[Use]:
    """Places that read a name, judged by spelling alone, the near files first."""

    def reading(file: str) -> Iterator[Use]:
        for use in spellings(graph.sources[file], name):
            parent = use.expression.parent
            stored = parent is not None and parent.type == "assignment" and parent.children[0] == use.expression
            named = use.syntax.type == "identifier" and (use.expression != use.syntax or not member)
            if named and not stored and not use.defines and statement_of(use.syntax).type not in IMPORTS:
                yield use

    files = (file for file in dict.fromkeys([*near, *graph.sources]) if name.encode() in graph.sources[file].code)
    return list(islice((use for file in files for use in reading(file)), _MOST_PEERS))


def likeness(one: str, other: str) -> float:
    """From 0 to 1, by letters or by whole words."""
    shared = words(one) & words(other)
    by_words = 0.3 + 0.6 * len(shared) / len(words(one) | words(other)) if shared else 0.0
    by_letters = SequenceMatcher(None, one.lower().strip("_"), other.lower().strip("_")).ratio()
    return max(by_words, by_letters if by_letters >= 0.6 else by_letters / 2)


def words(prose: str) -> set[str]:
    found = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", prose)
    return {word.lower().removesuffix("s") for word in found if word.lower() not in _VAGUE_WORDS}


def _can_serve(graph: Graph, target: Target, sites: Sequence[Use]) -> bool:
    """Whether its kind and arity allow what the sites do with it."""
    node, roles, calls = target.node, set(map(usage.role, sites)), usage.calls(sites)
    if node is None or node.kind == "external" or node.file not in graph.sources or usage.is_property(graph, node):
        return True
    if node.kind == "module":
        return not calls and usage.attributes(sites) <= graph.members(node.id).keys() and "class" not in roles
    if node.kind == "variable":
        value = _value_type(graph, node)
        inert = value in (*_CONTAINERS, *_SCALARS)
        return not ((calls and (inert or value == "string")) or ("subscript" in roles and value in _SCALARS))
    if node.kind == "function" and (roles & {"subscript", "class"}):
        return False
    accepted = usage.accepted_by(graph, node)
    if accepted is None or not usage.keeps_signature(graph, node):
        return True
    # `Class.method(self)` passes one more than `self.method()`.
    direct = usage.calls(site for site in sites if not re.match(r"_?[A-Z]\w*\.", text(site.expression)))
    return all(call.fit(accepted) for call in direct)


def _value_type(graph: Graph, node: Node) -> str:
    statement = definition(graph.sources[node.file], node)
    value = statement.children[0].child_by_field_name("right") if statement.children else None
    return value.type if value else ""


def _fit(graph: Graph, name: str, sites: Sequence[Use], target: Target) -> Fit:
    known = target.node is not None and target.node.file in graph.sources
    alike = likeness(name, target.name)
    habits = {habit for site in sites for habit in usage.habits(site)}
    shared = {kind for peer in target.peers for kind, _ in usage.habits(peer) & habits}
    evidence = [
        0.3 * (not target.peers and not _is_offered(graph, target)),
        0.35 * alike * (alike >= 0.4),
        0.1 * len(shared),
        _own_words(graph, name, sites, target.node) if target.node and known else 0.0,
        max(0.0, target.bonus),
    ]
    hints = 0.1 * _kind_fit(graph, sites, target) + 0.1 * (_style(name) == _style(target.name)) + 0.1 * alike
    sibling = _is_sibling(name, sites, target)
    support = (0.05 + sum(evidence) + hints + min(0.0, target.bonus)) * (0.4 if sibling else 1)
    is_code = bool(usage.calls(sites)) or (target.node is not None and target.node.kind in ("function", "class"))
    doubt = f"little but its arguments says that {name} became {target.name}, and it may have been deleted"
    return Fit(
        target, max(0.01, support / (support + 0.3)), doubt if is_code and (sibling or not any(evidence)) else ""
    )


def _is_offered(graph: Graph, target: Target) -> bool:
    """A name in `__all__` needs no user in the repo."""
    source = graph.sources.get(target.node.file) if target.node else None
    return bool(source and exports(source, target.name))


def _kind_fit(graph: Graph, sites: Sequence[Use], target: Target) -> float:
    """From -2 to 2: whether it is used, or is made to be used, as the sites use it."""
    roles, peer_roles = set(map(usage.role, sites)), set(map(usage.role, target.peers))
    node = target.node
    if node and node.file in graph.sources and node.kind == "function" and not usage.is_property(graph, node):
        peer_roles.add("call")
    if not roles or not peer_roles:
        return 0
    if ("call" in roles) != ("call" in peer_roles) and not (node and node.kind == "class"):
        return -2 * (not roles & peer_roles)
    return (node is not None and node.kind != "external") * 0.5 + 1.5 * len(roles & peer_roles) / len(roles)


def _own_words(graph: Graph, name: str, sites: Sequence[Use], node: Node) -> float:
    """What the definition itself says: the old name in its text, or parameters named as the arguments are."""
    if node.kind == "module":
        return 0.0
    syntax = definition(graph.sources[node.file], node)
    inside = [site for site in sites if site.file == node.file and node.start_byte <= site.start < node.end_byte]
    mentioned = "_" in name.strip("_") and len(re.findall(rf"\b{name}\b", text(syntax))) > len(inside)
    said = docstring(syntax) if node.kind != "variable" else None
    described = len(words(name) & words(text(said)[:200])) / len(words(name)) if said and words(name) else 0
    accepted = {one.name for one in usage.accepted_by(graph, node) or ()}
    passed = {
        one for call in usage.calls(sites) for one in (*(text(last_name(at)) for at in call.positional), *call.keywords)
    }
    named = len(passed & accepted) / len(passed | accepted) if accepted else 0
    return 0.25 * mentioned + 0.15 * described + 0.2 * named


def _is_sibling(name: str, sites: Sequence[Use], target: Target) -> bool:
    """Whether two branches of one `if` differ only in these names. Then they were two things."""
    for site in sites:
        statement = statement_of(site.syntax)
        choice = next((up for up in ancestors(statement) if up.type == "if_statement"), statement)
        twin = text(statement).replace(name, target.name)
        for peer in target.peers:
            beside = peer.file == site.file and choice.start_byte <= peer.start < choice.end_byte
            other = statement_of(peer.syntax)
            if (
                beside
                and other.parent != statement.parent
                and text(other) == twin
                and choice.child_by_field_name("alternative")
            ):
                return True
    return False


def _style(name: str) -> tuple[bool, bool, bool]:
    return name.startswith("_"), name.isupper(), name.lstrip("_")[:1].isupper()
