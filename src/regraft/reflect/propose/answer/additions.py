"""The definitions of an answer that the repo does not have. Those that nothing uses are examples, and are left out."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import groupby

from regraft.asg.graph import Graph
from regraft.asg.schema import Node
from regraft.asg.surgery.specs import Add
from regraft.asg.syntax import is_stub
from regraft.errors import RegraftError
from regraft.reflect.propose.answer.blocks import moved
from regraft.reflect.propose.answer.definitions import Offered
from regraft.reflect.propose.candidate import Situation
from regraft.reflect.propose.structural.missing_node import missing_node


@dataclass(frozen=True, eq=False)
class Addition:
    offered: Offered
    parent: Node
    before: Node | None
    # Whether it is wanted even if no code spells its name, as a special method is.
    is_certain: bool


def missing_homes(situation: Situation) -> dict[str, Node]:
    """For each name that code expects in vain, the module or class that should have it."""
    graph, homes = situation.graph, {}
    for reference in graph.dangling:
        owner = graph.node(reference.owner) if reference.owner else graph.module_of(reference.file)
        if owner.kind in ("module", "class") and owner.file not in situation.protected:
            homes[reference.name] = owner
    if missing := missing_node(situation):
        homes[missing.name] = graph.node(missing.parent)
    return homes


def additions_needed(
    graph: Graph, additions: Sequence[Addition], written: Sequence[str], missing: Collection[str]
) -> list[Add]:
    latest = list({(each.parent, each.offered.name, _decorators(each)): each for each in additions}.values())
    words = {*missing, *re.findall(r"\w+", "\n".join(written))}
    needed: list[Addition] = []
    while new := [each for each in latest if each not in needed and _is_needed(graph, each, words)]:
        needed += new
        words.update(word for each in new for word in re.findall(r"\w+", each.offered.text))
    operations = []
    for (parent, before), group in groupby(
        filter(needed.__contains__, latest), lambda each: (each.parent, each.before)
    ):
        gap = "\n\n" if parent.kind == "module" else "\n"
        text = gap.join(_text_of(each, missing) for each in group)
        operations.append(Add(parent.id, text, before and before.id))
    return operations


def _decorators(addition: Addition) -> str:
    return addition.offered.text.partition("def ")[0] if addition.offered.kind == "function" else ""


def _is_needed(graph: Graph, addition: Addition, words: set[str]) -> bool:
    """A class may override what it inherits. A module's name that it imports is not defined again."""
    name = addition.offered.name
    if addition.is_certain:
        return not is_stub(addition.offered.syntax)
    return name in words and name not in graph.members(addition.parent.id)


def _text_of(addition: Addition, missing: Collection[str]) -> str:
    if addition.offered.name in missing and is_stub(addition.offered.syntax):
        raise RegraftError(f"its `{addition.offered.name}` does nothing")
    return moved(addition.offered.text, "", "    ")
