"""How code uses a name: what it passes to it, and what it does with the result."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from inspect import Parameter as Kinds
from itertools import islice

from tree_sitter import Node as Syntax

from regraft.asg.graph import Graph
from regraft.asg.schema import Node
from regraft.asg.surgery.layout import statement_of
from regraft.asg.surgery.uses import Use, last_name
from regraft.asg.syntax import Parameter, ancestors, definition, parameters, parts, text

# The roles in which a value is only passed on, as a function may be.
HANDING = {"argument", "keyword_argument", "assignment", "pair", "list", "tuple", "return_statement"}
HANDING |= {"boolean_operator", "conditional_expression", "default_parameter", "typed_default_parameter"}
VARIADIC = (Kinds.VAR_POSITIONAL, Kinds.VAR_KEYWORD)
_POSITIONAL = (Kinds.POSITIONAL_ONLY, Kinds.POSITIONAL_OR_KEYWORD)
_PLAIN_DECORATOR = re.compile(r"@(\w+\.)?(staticmethod|classmethod|abstractmethod|lru_cache|cache|contextmanager)\b")


@dataclass(frozen=True)
class Arguments:
    positional: tuple[Syntax, ...]
    keywords: tuple[str, ...]
    # Whether `*` or `**` may bring more.
    open: bool

    def bound(self, accepted: Sequence[Parameter]) -> set[str]:
        """The parameters that these arguments fill."""
        leading = [one.name for one in accepted if one.kind in _POSITIONAL][: len(self.positional)]
        return {*leading, *self.keywords}

    def fit(self, accepted: Sequence[Parameter]) -> bool:
        kinds = [one.kind for one in accepted]
        room = sum(kind in _POSITIONAL for kind in kinds)
        required = {one.name for one in accepted if one.default is None and one.kind not in VARIADIC}
        return (
            (len(self.positional) <= room or Kinds.VAR_POSITIONAL in kinds)
            and all(takes_keyword(accepted, keyword) for keyword in self.keywords)
            and (self.open or required <= self.bound(accepted))
        )


def takes_keyword(accepted: Sequence[Parameter], keyword: str) -> bool:
    return keyword in keywords_of(accepted) or any(one.kind == Kinds.VAR_KEYWORD for one in accepted)


def keywords_of(accepted: Sequence[Parameter]) -> list[str]:
    return [one.name for one in accepted if one.kind in (Kinds.POSITIONAL_OR_KEYWORD, Kinds.KEYWORD_ONLY)]


def arguments_of(call: Syntax) -> Arguments:
    listed = call.children_by_field_name("arguments")[0]
    given = parts(listed) if listed.type == "argument_list" else [listed]
    return Arguments(
        tuple(one for one in given if one.type not in ("keyword_argument", "list_splat", "dictionary_splat")),
        tuple(text(one.children[0]) for one in given if one.type == "keyword_argument"),
        any(one.type.endswith("_splat") for one in given),
    )


def call_of(use: Use) -> Syntax | None:
    parent = use.expression.parent
    return parent if parent and parent.type == "call" and parent.children[0] == use.expression else None


def calls(found: Iterable[Use]) -> list[Arguments]:
    return [arguments_of(call) for use in found if (call := call_of(use))]


def attributes(found: Iterable[Use]) -> set[str]:
    """The names that are looked up in it."""
    holders = ((use.expression, use.expression.parent) for use in found)
    return {text(last_name(up)) for one, up in holders if up and up.type == "attribute" and up.children[0] == one}


def protocol(found: Sequence[Use]) -> set[str]:
    """The attributes that it must have, those behind indexing and looping included."""
    asked = attributes(found)
    for use in found:
        parent, outer = use.expression.parent, next(islice(ancestors(use.expression), 1, None), None)
        if role(use) == "subscript" and outer:
            stored = outer.type.endswith("assignment") and outer.children[0] == parent
            asked.add("__setitem__" if stored else "__getitem__")
        elif parent and parent.type in ("for_statement", "for_in_clause"):
            asked.add("__iter__")
    return asked


def role(use: Use) -> str:
    """Roughly what it is used as."""
    parent = use.expression.parent
    if use.annotation or parent is None:
        return "class"
    if parent.type in ("call", "subscript", "attribute") and parent.children[0] == use.expression:
        return parent.type
    if parent.type == "argument_list":
        return "class" if parent.parent and parent.parent.type == "class_definition" else "argument"
    return {"except_clause": "class", "subscript": "index"}.get(parent.type, parent.type)


def habits(use: Use) -> set[tuple[str, str]]:
    """Particulars of a use, which two unrelated names seldom share."""
    found, outer = set(), use.expression
    if (parent := outer.parent) and role(use) in ("call", "subscript", "attribute"):
        outer = parent
        if (suffix := text(parent).removeprefix(text(use.expression))) != "()":
            found.add(("followed by", suffix))
    if call := call_of(use):
        given = arguments_of(call)
        found |= {("takes", argument) for argument in (*map(text, given.positional), *given.keywords)}
    holder = outer.parent
    if holder and holder.type in ("assignment", "for_statement", "for_in_clause", "keyword_argument"):
        found |= {("gives", text(part)) for part in parts(holder)[:1] if part != outer}
    if holder and holder.type == "assignment" and holder.children[0] == outer:
        found.add(("set to", text(holder.children[-1])))
    if holder and holder.type == "argument_list" and holder.parent:
        found.add(("passed to", text(holder.parent.children[0])))
    if holder and holder.type in ("binary_operator", "comparison_operator", "augmented_assignment"):
        found |= {("beside", text(part)) for part in parts(holder) if part != outer}
    return found


def decorators(graph: Graph, node: Node) -> list[str]:
    statement = statement_of(definition(graph.sources[node.file], node))
    return [text(part) for part in parts(statement) if part.type == "decorator"]


def is_property(graph: Graph, node: Node) -> bool:
    return node.kind == "function" and any(re.search(r"property\b|\.setter", one) for one in decorators(graph, node))


def accepted_by(graph: Graph, node: Node) -> list[Parameter] | None:
    """The parameters of a function, or of a class's __init__, less `self`. None: they cannot be told."""
    function = graph.members(node.id).get("__init__") if node.kind == "class" else node
    if function is None or function.kind != "function" or function.file not in graph.sources:
        return None
    parent = graph.parent(function.id)
    is_bound = parent is not None and parent.kind == "class" and "@staticmethod" not in decorators(graph, function)
    found = parameters(definition(graph.sources[function.file], function))
    return found[1:] if is_bound and found and found[0].kind in _POSITIONAL else found


def keeps_signature(graph: Graph, node: Node) -> bool:
    return node.kind == "class" or all(map(_PLAIN_DECORATOR.match, decorators(graph, node)))
