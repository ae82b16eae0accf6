"""An argument that was not passed on, or a value that needed converting."""

import builtins
import re
from collections.abc import Iterator

from tree_sitter import Node as Syntax

from regraft.asg.schema import Node
from regraft.asg.syntax import definition, parameters, parts, text
from regraft.reflect.causes import errors
from regraft.reflect.propose.search.site import Mutation, Site, is_field, operand, swap

# That a value is a str or a list says nothing of which parameter it is for.
_BUILT_IN = {*dir(builtins), "NoneType"}


def mutations(site: Site) -> Iterator[Mutation]:
    yield from _forwarded(site)
    yield from _conversions(site)
    yield from _positional_only(site)


def _forwarded(site: Site) -> Iterator[Mutation]:
    graph = site.situation.graph
    for edge in graph.edges_from(site.situation.node.id, "calls"):
        callee = graph.node(edge.target)
        if callee.kind != "function":
            continue
        spelled = callee.qualname.removesuffix(".__init__").rpartition(".")[2]
        for call in site.find("call"):
            if text(call.children[0]).rpartition(".")[2] == spelled and call.children[1].type == "argument_list":
                yield from _keywords(site, call.children[1], callee)


def _keywords(site: Site, arguments: Syntax, callee: Node) -> Iterator[Mutation]:
    given = parts(arguments)
    at, spelled = given[-1].end_byte if given else arguments.start_byte + 1, {text(each) for each in given}
    for parameter in parameters(definition(site.situation.graph.sources[callee.file], callee)):
        name = parameter.name
        if any(each.partition("=")[0].strip() == name for each in spelled):
            continue
        annotated = set(re.findall(r"\w+", parameter.annotation or "")) - _BUILT_IN
        for local in site.locals:
            fits = parameter.default == "None" and local not in spelled and annotated & site.types_of(local)
            if local == name or fits:
                added, summary = f"{', ' * bool(given)}{name}={local}", f"pass `{local}` on to {callee.name}"
                yield Mutation(at, at, added, summary, 0.7 if local == name else 0.4)


def _positional_only(site: Site) -> Iterator[Mutation]:
    """So that `**kwargs` can take a keyword which has a parameter's name."""
    listed = site.root.child_by_field_name("parameters")
    clashing = errors.doubled_argument(site.failure)
    if listed and "**" in text(listed):
        for parameter in parts(listed):
            if text(parameter).partition(":")[0] == clashing:
                at = parameter.end_byte
                yield Mutation(at, at, ", /", f"make `{clashing}` positional-only", 0.9)


def _conversions(site: Site) -> Iterator[Mutation]:
    asked = errors.conversions_asked(site.failure)
    asked |= _from_values(*site.compared)
    for node in site.find("identifier", "call", "attribute", "subscript", "binary_operator"):
        parent = node.parent
        is_value = parent and parent.type in ("assignment", "return_statement") and parent.children[-1] == node
        is_local = (
            text(node) in site.locals and parent and parent.type in ("argument_list", "binary_operator", "subscript")
        )
        if is_value or is_local or is_field(node, "for_statement", "right"):
            for name in sorted(asked):
                converted = f"{operand(node)}{name}()" if name.startswith(".") else f"{name}({text(node)})"
                yield swap(node, converted, 0.35 if is_value else 0.3)
            for name in ("list", "abs", "sorted"):
                yield swap(node, f"{name}({text(node)})", 0.03)


def _from_values(left: object, right: object) -> set[str]:
    """The conversions that turn one side of the failed comparison into the other."""
    conversions = {
        "abs": abs, "int": int, "round": round, "float": float, "str": str, "list": list, "tuple": tuple, "set": set,
        "sorted": sorted, "bool": bool, ".strip": str.strip, ".lower": str.lower, ".upper": str.upper,
    }  # fmt: skip
    found = set()
    for name, convert in conversions.items():
        for got, wanted in ((left, right), (right, left)):
            try:
                if got is not ... and repr(convert(got)) == repr(wanted) != repr(got):  # type: ignore[operator]
                    found.add(name)
            except (TypeError, ValueError, OverflowError):
                continue
    return found
