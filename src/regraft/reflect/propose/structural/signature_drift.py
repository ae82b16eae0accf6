"""A parameter that was renamed, while calls or the function's own body use the old name."""

import builtins
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from inspect import Parameter as Kinds

from tree_sitter import Node as Syntax

from regraft.asg.graph import Graph
from regraft.asg.schema import Node
from regraft.asg.source import Edit
from regraft.asg.surgery.imports import sources_with
from regraft.asg.surgery.layout import item_removal, replaced
from regraft.asg.surgery.operation import operation
from regraft.asg.surgery.uses import Use, last_name, spellings, uses
from regraft.asg.syntax import Parameter, definition, parts, text
from regraft.reflect.propose.candidate import Candidate, Situation
from regraft.reflect.propose.structural import usage
from regraft.reflect.propose.structural.offer import UNDOING, offer
from regraft.reflect.propose.structural.receivers import Receivers, heirs, is_at_fault, ran_well, reference_at
from regraft.reflect.propose.structural.stale_member import renaming
from regraft.reflect.propose.structural.symptoms import Symptom
from regraft.reflect.propose.structural.wording import likeness, words

_CONSTRUCTORS = ("__init__", "__new__")


@dataclass(frozen=True)
class _Callee:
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
        return [use for use in spelled if (call := _call_with(use)) and self._is_called(use, call, name)]

    def _is_called(self, use: Use, call: Syntax, name: str) -> bool:
        graph, broken = self.situation.graph, name == self.symptom.name
        reference = reference_at(graph, use)
        if reference and reference.owner in {node.id for node in (self.node, *self._forwarders)}:
            return True
        # As in `partial(function, keyword=...)`.
        handed = {text(last_name(one)) for one in usage.arguments_of(call).positional[:1]} & self._names
        if reference and reference.owner and graph.node(reference.owner).kind == "function":
            return False
        frames = self.symptom.frames[: len(self.symptom.frames) - len(self._forwarders)]
        spelled = text(last_name(call.children[0]))
        if (
            broken
            and spelled in {node.name for node in self._forwarders} - {"__init__"}
            and not _is_foreign(graph, use, call)
        ):
            return True
        if broken and is_at_fault(Symptom("keyword", name, frames=frames), use):
            return spelled in self._names or bool(self._forwarders) or not self._others_take(spelled, name)
        if broken and ran_well(self.situation, use):
            return False
        return bool(handed) or (
            spelled in self._names and not self._others_take(spelled, name) and not _is_foreign(graph, use, call)
        )

    def _others_take(self, spelled: str, keyword: str) -> bool:
        graph = self.situation.graph
        namesakes = (node for node in graph.nodes if node.name == spelled and node.kind in ("function", "class"))
        others = (
            node
            for node in namesakes
            if self.node not in (node, graph.members(node.id).get("__init__") if node.kind == "class" else None)
        )
        return any(usage.takes_keyword(usage.accepted_by(graph, node) or (), keyword) for node in others)

    def in_body(self, name: str, *, unbound: bool) -> list[Use]:
        source = self.situation.graph.sources[self.node.file]
        if self.node.kind != "function":
            return []
        if not unbound:
            return uses(source, name, definition(source, self.node))
        found, local = uses(source, name), uses(source, name, definition(source, self.node))
        if name in self.situation.graph.members(self.situation.graph.module_of(source.path).id):
            return []
        if local:
            # `old = old or 1` reads the parameter before it makes a local of that name.
            return local if len(local) > 1 and local[0].line == local[1].line else []
        is_builtin = hasattr(builtins, name)
        return [] if is_builtin else [use for use in found if self.node.start_byte <= use.start < self.node.end_byte]


def _call_with(use: Use) -> Syntax | None:
    """The call in which this word is a keyword."""
    argument = use.syntax.parent
    if argument is None or argument.type != "keyword_argument" or argument.children[0] != use.syntax:
        return None
    call = argument.parent.parent if argument.parent else None
    return call if call and call.type == "call" else None


def _is_foreign(graph: Graph, use: Use, call: Syntax) -> bool:
    """Whether the graph knows the callee to be from outside the repo."""
    callee = call.children[0]
    inside = (one for one in graph.references(use.file) if callee.start_byte <= one.start_byte < callee.end_byte)
    return any(one.target and graph.node(one.target).kind == "external" for one in inside)


def align_keywords(situation: Situation, symptom: Symptom) -> Iterator[Candidate]:
    old = symptom.name
    for node in _named(situation.graph, symptom):
        callee = _Callee(situation, symptom, node)
        sites = [] if usage.takes_keyword(callee.accepted, old) else callee.keywords(old)
        calls = [usage.arguments_of(call) for site in sites if (call := _call_with(site))]
        if not calls:
            continue
        taken = {name for call in calls for name in call.bound(callee.accepted)}
        free = [one for one in callee.accepted if one.name in set(usage.keywords_of(callee.accepted)) - taken]
        scored = sorted(((_support(callee, one, sites, len(free)), one.name) for one in free), reverse=True)
        for support, new in scored[:6]:
            yield from _ways(callee, old, new, support)
        doubt = f"it drops the argument {old}, which {node.qualname} may be meant to take"
        dropping = partial(operation, situation.graph, _dropping(situation.graph, sites))
        yield from offer(situation, dropping, f"stop passing {old} to {node.qualname}", 0.1, doubt)


def align_parameter(situation: Situation, function: Node, old: str, new: str, support: float) -> list[Candidate]:
    """For a body that reads `old`, where the parameter is `new`."""
    return _ways(_Callee(situation, Symptom("keyword", old), function), old, new, support)


def _ways(callee: _Callee, old: str, new: str, support: float) -> list[Candidate]:
    situation, node = callee.situation, callee.node
    graph, body = situation.graph, callee.in_body(old, unbound=True)
    keywords = [] if usage.takes_keyword(callee.accepted, old) else callee.keywords(old)
    forward = partial(operation, graph, [use.spelled(new) for use in keywords + body])
    found = offer(situation, forward, f"rewire {old} to the parameter {new} of {node.qualname}", support)
    own = callee.in_body(new, unbound=False)
    # Where the calls and the body agree on the old name, it is the `def` line that was left behind.
    behind = bool(body and keywords) and len(own) == 1
    if found and not behind:
        return found
    edits = [use.spelled(old) for use in own + callee.keywords(new)]
    if node.kind == "class":
        edits += renaming(Receivers(situation, callee.symptom, node), new, old)
    elif callee.in_body(old, unbound=False) and not body:
        return found
    summary = f"rename the parameter {new} of {node.qualname} back to {old}"
    back = offer(situation, partial(operation, graph, edits), summary, support)
    return back + offer(situation, forward, found[0].summary, support * UNDOING) if back and found else back + found


def _named(graph: Graph, symptom: Symptom) -> list[Node]:
    """Python names the function in full from 3.10 on, and by its last name before."""
    qualname = symptom.owner.replace(".<locals>", "")
    nodes = [node for node in graph.nodes if node.kind in ("function", "class")]
    functions = [node for node in nodes if node.kind == "function" and qualname in (node.qualname, node.name)]
    class_, _, last = qualname.rpartition(".")
    raised = "".join(graph.sources[at.file].lines(at.line, at.line) for at in symptom.frames[-1:])
    generated = [
        node
        for node in nodes
        if node.kind == "class"
        and (
            node.qualname == qualname
            or (last in _CONSTRUCTORS and (node.qualname == class_ or (not class_ and f"{node.name}(" in raised)))
        )
        and "__init__" not in graph.members(node.id)
    ]
    found = functions + generated
    spelled = [node for node in found if f"{node.qualname.removesuffix('.__init__').rpartition('.')[2]}(" in raised]
    return (spelled or found)[:5]


def _support(callee: _Callee, parameter: Parameter, sites: list[Use], choices: int) -> float:
    """A parameter that the calls must pass and do not is all but certain. So is the only one left."""
    old, graph = callee.symptom.name, callee.situation.graph
    values = {text(site.syntax.parent.children[-1]) for site in sites if site.syntax.parent}
    passed = {text(use.syntax.parent.children[-1]) for use in callee.keywords(parameter.name) if use.syntax.parent}
    code = text(definition(graph.sources[callee.node.file], callee.node))
    flags = {"True", "False"}
    score = (
        0.6 / choices
        + 0.8 * (parameter.default is None)
        + 0.5 * likeness(old, parameter.name)
        + 0.3 * bool(values & passed)
        + 0.3 * any(words(parameter.name) & words(value) for value in values)
        + 0.4 * (len(callee.in_body(parameter.name, unbound=False)) == 1)
        + 0.2 * (bool(values & flags) and parameter.default in flags)
        + 0.3 * (f"{old}={parameter.name}" in code or f"{old} = {parameter.name}" in code)
    )
    return score / (score + 0.2)


def _dropping(graph: Graph, sites: list[Use]) -> Iterator[Edit]:
    for site in sites:
        source, argument = graph.sources[site.file], site.syntax.parent
        if argument and (listed := argument.parent):
            alone = parts(listed) == [argument]
            yield from [replaced(source, listed, "()")] if alone else item_removal(source, parts(listed), [argument])
