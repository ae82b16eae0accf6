"""The function that a TypeError names, and the calls of it, also where the graph cannot resolve them."""

import builtins
from dataclasses import dataclass, replace
from functools import cached_property
from inspect import Parameter as Kinds

from tree_sitter import Node as Syntax

from regraft.asg.graph import Graph
from regraft.asg.schema import Node
from regraft.asg.surgery.imports import sources_with
from regraft.asg.surgery.uses import Use, last_name, spellings, uses
from regraft.asg.syntax import Parameter, definition, text
from regraft.reflect.causes.symptoms import Symptom
from regraft.reflect.propose.candidate import Situation
from regraft.reflect.propose.structural import usage
from regraft.reflect.propose.structural.receivers import heirs, is_at_fault, ran_well, reference_at

_MOST_CALLEES = 5
_CONSTRUCTORS = ("__init__", "__new__")


@dataclass(frozen=True)
class Callee:
    """A function, or a class whose fields are its parameters, as with a dataclass."""

    situation: Situation
    symptom: Symptom
    node: Node

    @cached_property
    def accepted(self) -> list[Parameter]:
        graph = self.situation.graph
        if self.node.kind == "function":
            return usage.accepted_by(graph, self.node) or []
        fields = sorted(
            (node for node in graph.members(self.node.id).values() if node.kind == "variable" and node.file),
            key=lambda node: node.start_byte,
        )
        spelled = [(node.name, text(definition(graph.sources[node.file], node))) for node in fields]
        return [Parameter(name, Kinds.POSITIONAL_OR_KEYWORD, code.partition("=")[2] or None) for name, code in spelled]

    @cached_property
    def _names(self) -> set[str]:
        """What a call of it may be spelled."""
        graph = self.situation.graph
        class_ = graph.parent(self.node.id) if self.node.name in _CONSTRUCTORS else self.node
        if class_ is None or class_.kind != "class":
            return {self.node.name}
        own = graph.members(class_.id).get("__init__")
        return {graph.node(id).name for id in heirs(graph, {class_.id}) if graph.members(id).get("__init__") == own}

    @cached_property
    def _forwarders(self) -> list[Node]:
        """The functions in the traceback that passed the keyword on in `**kwargs`."""
        graph, found = self.situation.graph, []
        for frame in reversed(self.symptom.frames):
            node = graph.node_at(frame.file, frame.line)
            accepted = usage.accepted_by(graph, node) if node and node.kind == "function" else None
            if node is None or not accepted or accepted[-1].kind != Kinds.VAR_KEYWORD:
                break
            if self.symptom.name in usage.keywords_of(accepted) or f"{self.symptom.name}=" in frame.code:
                break
            found.append(node)
        return found

    def keywords(self, name: str) -> list[Use]:
        """Where a call passes it this keyword."""
        spelled = (use for source in sources_with(self.situation.graph, name) for use in spellings(source, name))
        return [use for use in spelled if (call := call_with(use)) and self._is_called(use, call, name)]

    def _is_called(self, use: Use, call: Syntax, name: str) -> bool:
        graph, reference = self.situation.graph, reference_at(self.situation.graph, use)
        if reference and reference.owner and graph.node(reference.owner).kind in ("function", self.node.kind):
            return reference.owner in {node.id for node in (self.node, *self._forwarders)}
        spelled = text(last_name(call.children[0]))
        if name == self.symptom.name:
            if self._failed_through(use, call, spelled):
                return True
            if ran_well(self.situation, use):
                return False
        # As in `partial(function, keyword=...)`.
        if any(text(last_name(one)) in self._names for one in usage.arguments_of(call).positional[:1]):
            return True
        return spelled in self._names and not self._others_take(spelled, name) and not _is_foreign(graph, use, call)

    def _failed_through(self, use: Use, call: Syntax, spelled: str) -> bool:
        """Whether this is the call that raised, or calls a function that passed the keyword on."""
        if spelled in {node.name for node in self._forwarders} - {"__init__"}:
            return not _is_foreign(self.situation.graph, use, call)
        frames = self.symptom.frames[: len(self.symptom.frames) - len(self._forwarders)]
        if not is_at_fault(replace(self.symptom, frames=frames), use):
            return False
        return spelled in self._names or bool(self._forwarders) or not self._others_take(spelled, self.symptom.name)

    def _others_take(self, spelled: str, keyword: str) -> bool:
        graph = self.situation.graph
        namesakes = (node for node in graph.nodes if node.name == spelled and node.kind in ("function", "class"))
        others = (
            node
            for node in namesakes
            if self.node not in (node, graph.members(node.id).get("__init__") if node.kind == "class" else None)
        )
        return any(usage.takes_keyword(usage.accepted_by(graph, node) or (), keyword) for node in others)

    def variable(self, name: str) -> list[Use]:
        """Where the function spells a parameter or local of that name."""
        source = self.situation.graph.sources[self.node.file]
        return uses(source, name, definition(source, self.node)) if self.node.kind == "function" else []

    def unbound(self, name: str) -> list[Use]:
        """Where the function reads the name as if it were still a parameter."""
        graph, node = self.situation.graph, self.node
        if node.kind != "function" or hasattr(builtins, name) or name in graph.members(graph.module_of(node.file).id):
            return []
        if local := self.variable(name):
            # `old = old or 1` reads the parameter before it makes a local of that name.
            return local if len(local) > 1 and local[0].line == local[1].line else []
        return [use for use in uses(graph.sources[node.file], name) if node.start_byte <= use.start < node.end_byte]


def call_with(use: Use) -> Syntax | None:
    """The call in which this word is a keyword."""
    argument = use.syntax.parent
    if argument is None or not use.is_keyword:
        return None
    call = argument.parent.parent if argument.parent else None
    return call if call and call.type == "call" else None


def _is_foreign(graph: Graph, use: Use, call: Syntax) -> bool:
    """Whether the graph knows the callee to be from outside the repo."""
    callee = call.children[0]
    inside = (one for one in graph.references(use.file) if callee.start_byte <= one.start_byte < callee.end_byte)
    return any(one.target and graph.node(one.target).kind == "external" for one in inside)


def callees_named(graph: Graph, symptom: Symptom) -> list[Node]:
    """Python names the function in full from 3.10 on, and by its last name before."""
    qualname = symptom.owner.replace(".<locals>", "")
    class_, _, last = qualname.rpartition(".")
    raised = "".join(graph.sources[at.file].lines(at.line, at.line) for at in symptom.frames[-1:])

    def is_meant(node: Node) -> bool:
        if node.kind != "class":
            return node.kind == "function" and qualname in (node.qualname, node.name)
        constructed = last in _CONSTRUCTORS and (node.qualname == class_ if class_ else f"{node.name}(" in raised)
        return (constructed or node.qualname == qualname) and "__init__" not in graph.members(node.id)

    found = list(filter(is_meant, graph.nodes))
    spelled = [node for node in found if f"{node.qualname.removesuffix('.__init__').rpartition('.')[2]}(" in raised]
    return (spelled or found)[:_MOST_CALLEES]
