"""A function, method or class that code calls and nothing defines. A model writes its body."""

from keyword import iskeyword

from msgspec import Struct

from regraft.asg.graph import Graph
from regraft.asg.schema import Node, Reference
from regraft.asg.surgery.reach import importers
from regraft.asg.surgery.uses import Use, last_name
from regraft.asg.syntax import text
from regraft.reflect.causes.symptoms import Symptom, module_node
from regraft.reflect.propose.candidate import Situation
from regraft.reflect.propose.structural import usage
from regraft.reflect.propose.structural.receivers import Receivers, bases, classes_named, enclosing_class
from regraft.reflect.propose.structural.stale_name import sites_of


class MissingNode(Struct, frozen=True):
    name: str
    # The module or class that should hold it.
    parent: str
    sites: tuple[Reference, ...]
    # A guess from the calls, as "def name(a, b)" or "class Name".
    signature: str


def missing_node(situation: Situation) -> MissingNode | None:
    graph, protected = situation.graph, situation.protected
    for symptom in situation.symptoms:
        parent, sites = _expectation(situation, symptom)
        if parent and parent.file not in protected and _could_be_code(graph, parent, symptom.name, sites):
            references = tuple(dict.fromkeys(_reference(graph, parent, symptom.name, site) for site in sites))
            return MissingNode(
                symptom.name,
                parent.id,
                references,
                signature_from(symptom.name, sites, in_class=parent.kind == "class"),
            )
    return None


def _expectation(situation: Situation, symptom: Symptom) -> tuple[Node | None, list[Use]]:
    """Where the name is expected, and by what."""
    graph = situation.graph
    if symptom.kind in ("name", "export"):
        return module_node(graph, symptom.owner), sites_of(graph, symptom.owner, symptom.name)
    classes = classes_named(graph, symptom) if symptom.kind == "member" else []
    if not classes:
        return None, []
    receivers = Receivers(situation, symptom, classes[0])
    sites = receivers.sites(symptom.name)
    # It belongs in the topmost class that calls it on itself.
    callers = [
        enclosing_class(graph, site.file, site.line) for site in sites if text(site.expression).startswith("self.")
    ]
    above = [node for node in callers if node and node.id in receivers.lineage]
    return min(above, key=lambda node: len(bases(graph, node.id)), default=classes[0]), sites


def _could_be_code(graph: Graph, parent: Node, name: str, sites: list[Use]) -> bool:
    """Called, or only handed about, as a function may be. What is indexed or computed with is data."""
    if name in graph.members(parent.id) or name.isupper() or any(site.defines for site in sites):
        return False
    roles = set(map(usage.role, sites))
    if not sites:
        return bool(importers(graph, f"{parent.id}.{name}"))
    return bool(roles & {"call", "decorator", "class", "raise_statement"}) or roles <= usage.HANDING


def _reference(graph: Graph, parent: Node, name: str, site: Use) -> Reference:
    scope = graph.node_at(site.file, site.line) or graph.module_of(site.file)
    if site.expression == site.syntax:
        return Reference("name", name, site.file, site.line, site.start, site.end, scope.id, parent.id, None)
    return Reference("attribute", name, site.file, site.line, site.start, site.end, scope.id, parent.id, None)


def signature_from(name: str, sites: list[Use], *, in_class: bool) -> str:
    roles, calls = set(map(usage.role, sites)), usage.calls(sites)
    if name.lstrip("_")[:1].isupper():
        is_error = name.endswith(("Error", "Exception")) or "raise_statement" in roles
        return f"class {name}(Exception)" if is_error else f"class {name}"
    listed = ["self"] * in_class + (_parameters(calls) if calls else ["*args", "**kwargs"])
    awaited = any((call := usage.call_of(site)) and call.parent and call.parent.type == "await" for site in sites)
    return f"{'async ' * awaited}def {name}({', '.join(listed)})"


def _parameters(calls: list[usage.Arguments]) -> list[str]:
    """Named after the arguments, with a default for each that some call leaves out."""
    names: list[str] = []
    for index in range(max(len(call.positional) for call in calls)):
        passed = [last_name(call.positional[index]) for call in calls if index < len(call.positional)]
        spelled = [
            text(one).strip("_").lower() for one in passed if one.type == "identifier" and not text(one).isupper()
        ]
        usable = [one for one in spelled if one.isidentifier() and not iskeyword(one) and one not in (*names, "self")]
        names.append(usable[0] if usable else f"value{index + 1}" if index else "value")
    positional = list(names)
    names += [
        keyword for keyword in dict.fromkeys(key for call in calls for key in call.keywords) if keyword not in names
    ]
    listed: list[str] = []
    for name in names:
        always = all(name in (*positional[: len(call.positional)], *call.keywords) for call in calls)
        listed.append(name if always and not any("=" in earlier for earlier in listed) else f"{name}=None")
    return listed + ["*args", "**kwargs"] * any(call.open for call in calls)
