"""Which `.name` in the repo belongs to a given class, also where the graph cannot tell."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from tree_sitter import Node as Syntax

from regraft.asg.graph import Graph
from regraft.asg.schema import Node, Reference
from regraft.asg.scopes import scope_of
from regraft.asg.source import Source
from regraft.asg.surgery.imports import bindings, sources_with
from regraft.asg.surgery.layout import first_line, last_line, statement_of
from regraft.asg.surgery.uses import Use, last_name, spellings, uses
from regraft.asg.syntax import text
from regraft.reflect.causes.likeness import words
from regraft.reflect.causes.symptoms import Symptom, module_node
from regraft.reflect.propose.candidate import Situation
from regraft.reflect.propose.structural import usage

_SELF = re.compile(r"self|cls|super\(.*\)|type\(self\)|self\.__class__")
_BUILTIN_MEMBERS = {name for kind in (str, bytes, list, dict, set, int, float) for name in dir(kind)}
# Modules that hand out no objects whose members could be mistaken for the repo's.
_HARMLESS = {"__future__", "abc", "dataclasses", "enum", "functools", "itertools", "math", "pytest", "typing"}


def enclosing_class(graph: Graph, file: str, line: int) -> Node | None:
    node = graph.node_at(file, line)
    while node and node.kind != "class":
        node = graph.parent(node.id)
    return node


def bases(graph: Graph, class_: str) -> set[str]:
    """The class, and those of the repo that it inherits from."""
    return {node.id for node in graph.lineage(class_) if node.kind == "class"}


def heirs(graph: Graph, classes: set[str]) -> set[str]:
    """The classes, and those that inherit from them."""
    return {node.id for node in graph.reach(classes, "inherits", backwards=True)}


def reference_at(graph: Graph, use: Use) -> Reference | None:
    return next((one for one in graph.references(use.file) if one.start_byte == use.start), None)


def is_at_fault(symptom: Symptom, use: Use) -> bool:
    """Whether it stands in the statement that raised."""
    statement = statement_of(use.syntax)
    body = next((part for part in statement.children if part.type == "block"), None)
    last = first_line(body) - 1 if body else last_line(statement)
    lines = {use.line, *range(first_line(statement), last + 1)}
    return any(frame.file == use.file and frame.line in lines for frame in symptom.frames[-1:])


def ran_well(situation: Situation, use: Use) -> bool:
    """Whether a passing test ran its line, so that it cannot be broken."""
    lines, passed = situation.outcome.trace.lines, situation.outcome.passed
    return any(use.line in ran.get(use.file, ()) for test, ran in lines.items() if test in passed)


def classes_named(graph: Graph, symptom: Symptom) -> list[Node]:
    """The classes that the error may mean, those of the file that raised first."""
    raised, names = symptom.frames[-1:], {symptom.owner.rpartition(".")[2]}
    if symptom.owner == "super":
        return [node for frame in raised if (node := enclosing_class(graph, frame.file, frame.line))]
    if not symptom.owner:
        spelled = [use for frame in raised for use in _attributes(graph.sources[frame.file], symptom.name)]
        names = {text(last_name(use.expression.children[0])) for use in spelled if is_at_fault(symptom, use)}
    named = [node for node in graph.nodes if node.kind == "class" and node.name in names]
    return sorted(named, key=lambda node: (node.file not in {frame.file for frame in raised}, node.test))[:2]


def _attributes(source: Source, name: str) -> Iterator[Use]:
    return (use for use in spellings(source, name) if use.expression != use.syntax)


@dataclass(frozen=True)
class Receivers:
    """The objects of one class and its kin, in the light of one failure."""

    situation: Situation
    symptom: Symptom
    class_: Node

    @cached_property
    def lineage(self) -> set[str]:
        return bases(self.situation.graph, self.class_.id)

    @cached_property
    def family(self) -> set[str]:
        return heirs(self.situation.graph, self.lineage)

    def sites(self, name: str) -> list[Use]:
        """Where `.name` is looked up on such an object."""
        graph = self.situation.graph
        found = [use for source in sources_with(graph, name) for use in _attributes(source, name)]
        raised = {_receiver(use) for use in found if is_at_fault(self.symptom, use)} - {"self"}
        return [use for use in found if self._belongs(use, name, raised)] + self._patched(name)

    def _patched(self, name: str) -> list[Use]:
        """Where a string names it for `mock.patch`."""
        graph, found = self.situation.graph, []
        for source in graph.sources.values():
            references = graph.references(source.path) if name.encode() in source.code else ()
            for each in references:
                syntax = source.tree.root_node.descendant_for_byte_range(each.start_byte, each.end_byte)
                if each.name == name and each.owner in self.family and syntax and syntax.type == "string_content":
                    found.append(Use(source.path, syntax, each.start_byte, each.end_byte))
        return found

    def _belongs(self, use: Use, name: str, raised: set[str]) -> bool:
        graph, reference = self.situation.graph, reference_at(self.situation.graph, use)
        owner = reference.owner if reference else None
        if _SELF.fullmatch(_receiver(use)) and (class_ := enclosing_class(graph, use.file, use.line)):
            owner = owner if _receiver(use).startswith("super") and owner else class_.id
        if owner is not None:
            member = graph.members(owner).get(name) if owner in self.family else None
            home = graph.parent(member.id) if member else None
            # A cousin may have its own member of that name.
            ours = home is None or home.id in self.lineage or name in graph.members(self.class_.id)
            return owner in self.family and ours
        if name == self.symptom.name:
            if is_at_fault(self.symptom, use):
                return True
            if ran_well(self.situation, use):
                return False
        return self._is_distinctive(use, name) or self._looks_like_one(use, name, raised)

    def _is_distinctive(self, use: Use, name: str) -> bool:
        """Whether nothing else could have the name: no other class of the repo, and nothing from outside."""
        graph = self.situation.graph
        homes = (graph.parent(node.id) for node in graph.nodes if node.name == name and node.kind != "external")
        if any(home is None or (home.kind == "class" and home.id not in self.family) for home in homes):
            return False
        if name.startswith("_"):
            return True
        imported = {one.imported.module.partition(".")[0] for one in bindings(graph, graph.sources[use.file])}
        foreign = {top for top in imported - _HARMLESS if top not in graph or graph.node(top).kind == "external"}
        return name not in _BUILTIN_MEMBERS and not foreign

    def _looks_like_one(self, use: Use, name: str, raised: set[str]) -> bool:
        """By the receiver's name, or by what else the function looks up in it."""
        graph, receiver = self.situation.graph, use.expression.children[0]
        spelled = text(last_name(receiver.children[0] if receiver.type == "call" else receiver))
        names = [words(graph.node(id).name) for id in self.lineage]
        others = _other_attributes(graph.sources[use.file], receiver) - {name}
        members = graph.members(self.class_.id).keys()
        if _is_imported(graph, use, receiver) or (others and not others & members):
            return False
        named = text(receiver) in raised or any(one and one <= words(spelled) for one in names)
        return named or bool(others and others <= members - _BUILTIN_MEMBERS)


def _receiver(use: Use) -> str:
    return text(use.expression.children[0])


def _other_attributes(source: Source, receiver: Syntax) -> set[str]:
    if receiver.type != "identifier":
        return set()
    return usage.attributes(uses(source, text(receiver), scope_of(source, receiver, text(receiver))))


def _is_imported(graph: Graph, use: Use, receiver: Syntax) -> bool:
    """Whether the receiver starts at a name imported from outside the repo."""
    root = re.match(r"\w*", text(receiver))
    found = (one.imported for one in bindings(graph, graph.sources[use.file]) if root and one.imported.bound == root[0])
    return any(not module_node(graph, one.module) for one in found)
