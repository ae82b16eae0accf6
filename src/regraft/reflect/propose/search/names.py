"""Another variable, attribute, function or error class, from those that the node has at hand."""

import re
from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher

from tree_sitter import Node as Syntax

from regraft.asg.syntax import bound_by, text, walk
from regraft.reflect.causes import errors
from regraft.reflect.propose.search.site import Mutation, Site, is_field, swap

_FAMILIES = [
    family.split()
    for family in (
        "min max", "any all", "int round float", "floor ceil", "sorted reversed", "strip lstrip rstrip", "lower upper",
        "startswith endswith", "append extend", "find rfind", "index rindex", "split rsplit", "ljust rjust center",
        "partition rpartition", "keys values items", "match search fullmatch", "pop popleft", "append appendleft",
        "add update", "remove discard", "union intersection difference", "str repr", "copy deepcopy",
        "bisect_left bisect_right", "removeprefix removesuffix",
    )
]  # fmt: skip


def mutations(site: Site) -> Iterator[Mutation]:
    uses = Counter(text(node) for node in walk(site.root) if node.type == "identifier")
    for node in site.find("identifier"):
        name, parent = text(node), node.parent
        called = is_field(node, "call", "function") or (
            parent and is_field(node, "attribute", "attribute") and is_field(parent, "call", "function")
        )
        if called:
            yield from (
                swap(node, other, 0.6) for family in _FAMILIES if name in family for other in family if other != name
            )
        if is_field(node, "attribute", "attribute"):
            yield from _members(site, node)
        elif name in site.locals and _is_read(node):
            yield from _locals(site, node, uses)
        elif called:
            yield from _neighbours(site, node)
    yield from _locals_for_attributes(site)
    yield from _offered(site)
    yield from _errors(site)


def _is_read(node: Syntax) -> bool:
    parent = node.parent
    if not parent or is_field(node, "keyword_argument", "name") or "parameter" in parent.type:
        return False
    return node not in bound_by(parent) and not parent.type.endswith("pattern") and parent.type != "pattern_list"


def _locals(site: Site, node: Syntax, uses: Counter[str]) -> Iterator[Mutation]:
    for other in site.locals:
        if other == text(node):
            continue
        if uses[other] == 1:
            # Something was meant to read it.
            yield swap(node, other, 0.6)
        elif _alike(text(node), other):
            yield swap(node, other, 0.3)
        elif _kinds(site, other) & _kinds(site, text(node)):
            yield swap(node, other, 0.15)
        else:
            yield swap(node, other, 0.04)


def _locals_for_attributes(site: Site) -> Iterator[Mutation]:
    """As `default_value` for `self.default`, when the function has worked out its own version."""
    for node in site.find("attribute"):
        if is_field(node, "call", "function") or is_field(node, "assignment", "left"):
            continue
        words = set(text(node.children[-1]).strip("_").split("_"))
        for name in site.locals:
            if words <= set(name.split("_")) and name != text(node.children[0]):
                yield swap(node, name, 0.3)


def _kinds(site: Site, name: str) -> set[str]:
    """The first character of a repr tells a number from a string from a list well enough."""
    return {"0" if value[0].isdigit() or value[0] == "-" else value[0] for value in site.values.get(name, ()) if value}


def _members(site: Site, node: Syntax) -> Iterator[Mutation]:
    graph = site.situation.graph
    owner = graph.parent(site.situation.node.id)
    if owner and owner.kind == "class" and node.parent and text(node.parent.children[0]) == "self":
        yield from _peers(site, node, owner.id)


def _neighbours(site: Site, node: Syntax) -> Iterator[Mutation]:
    yield from _peers(site, node, site.situation.graph.module_of(site.source.path).id)


def _peers(site: Site, node: Syntax, scope: str) -> Iterator[Mutation]:
    members = site.situation.graph.members(scope)
    if current := members.get(text(node)):
        for name, member in members.items():
            if member.kind == current.kind and name != text(node) and not name.startswith("__"):
                yield swap(node, name, 0.25 if _alike(text(node), name) else 0.03)


def _alike(one: str, other: str) -> bool:
    return min(len(one), len(other)) > 2 and SequenceMatcher(None, one, other).ratio() >= 0.6


def _offered(site: Site) -> Iterator[Mutation]:
    """The error itself may list what would do, for a name in the code or in a string."""
    wrong, offered = errors.offered_names(site.failure)
    word = re.compile(rf"(?<![^\W_]){wrong}(?![^\W_])")
    for node in site.find("identifier", "string_content") if wrong else ():
        for name in offered if word.search(text(node)) else ():
            likeness = SequenceMatcher(None, wrong, name).ratio()
            yield swap(node, word.sub(name, text(node), count=1), 0.5 + likeness / 2)


def _errors(site: Site) -> Iterator[Mutation]:
    if site.wanted_error:
        for statement in site.find("raise_statement"):
            for raised in statement.named_children[:1]:
                yield swap(raised.children[0] if raised.type == "call" else raised, site.wanted_error, 0.9)
