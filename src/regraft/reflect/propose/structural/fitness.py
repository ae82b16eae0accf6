"""Whether a definition is of the kind, and takes the arguments, that some uses call for."""

import re
from collections.abc import Sequence

from regraft.asg.graph import Graph
from regraft.asg.schema import Node
from regraft.asg.surgery.uses import Use
from regraft.asg.syntax import definition, text
from regraft.reflect.propose.structural import usage

_LITERALS: dict[str, type] = {
    "dictionary": dict,
    "list": list,
    "set": set,
    "tuple": tuple,
    "string": str,
    "integer": int,
    "float": float,
    "true": bool,
    "false": bool,
}


def fitness(graph: Graph, sites: Sequence[Use], node: Node | None, peers: Sequence[Use]) -> float:
    """0: it cannot serve. 1: nothing speaks against it. Up to 1.5: it is made for this, or is used so already."""
    roles, peer_roles = set(map(usage.role, sites)), set(map(usage.role, peers))
    custom = 1 + 0.25 * len(roles & peer_roles) / len(roles) if roles else 1
    if node is None or node.file not in graph.sources or usage.is_property(graph, node):
        return custom * _as_value(roles, peer_roles, unknown=node is None or node.kind == "external")
    if node.kind == "module":
        return custom * (not roles & {"call", "class"} and usage.attributes(sites) <= graph.members(node.id).keys())
    if node.kind == "variable":
        literal = _literal_type(graph, node)
        return custom * (_as_literal(literal, sites) if literal else _as_value(roles, peer_roles, unknown=False))
    return custom * _takes_arguments(graph, node, sites) * (_as_function(roles) if node.kind == "function" else 1)


def _as_value(roles: set[str], peer_roles: set[str], unknown: bool) -> float:
    """Of a value only its other uses tell."""
    if "call" in roles and "call" not in peer_roles:
        return 0.5 if unknown and not peer_roles else 0.1
    return 0.3 if roles and peer_roles == {"call"} and "call" not in roles else 1


def _as_literal(literal: type, sites: Sequence[Use]) -> float:
    if usage.calls(sites):
        return 0
    asked = usage.protocol(sites)
    # A variable may be given another type later, though it seldom is.
    return 1 if not asked else 1.2 if asked <= set(dir(literal)) else 0.1


def _as_function(roles: set[str]) -> float:
    if roles & {"subscript", "class"}:
        return 0
    return 1.2 if not roles or roles & {"call", "decorator"} else 0.5 if roles <= usage.HANDING else 0.1


def _takes_arguments(graph: Graph, node: Node, sites: Sequence[Use]) -> bool:
    accepted = usage.accepted_by(graph, node)
    if accepted is None or not usage.keeps_signature(graph, node):
        return True
    # `Class.method(self)` passes one more than `self.method()`.
    direct = usage.calls(site for site in sites if not re.match(r"_?[A-Z]\w*\.", text(site.expression)))
    return all(call.fit(accepted) for call in direct)


def _literal_type(graph: Graph, node: Node) -> type | None:
    """The type of a variable's first value, if that is written out."""
    statement = definition(graph.sources[node.file], node)
    value = statement.children[0].child_by_field_name("right") if statement.children else None
    return _LITERALS.get(value.type.removesuffix("_comprehension")) if value else None
