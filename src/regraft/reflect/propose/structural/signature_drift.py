"""A parameter that was renamed, while calls or the function's own body use the old name."""

from collections.abc import Iterator

from regraft.asg.graph import Graph
from regraft.asg.schema import Node
from regraft.asg.source import Edit
from regraft.asg.surgery.layout import item_removal, replaced
from regraft.asg.surgery.performing import edit_spans
from regraft.asg.surgery.uses import Use
from regraft.asg.syntax import Parameter, definition, parts, text
from regraft.reflect.causes.likeness import likeness, words
from regraft.reflect.causes.symptoms import Symptom
from regraft.reflect.propose.candidate import Candidate, Situation
from regraft.reflect.propose.structural import usage
from regraft.reflect.propose.structural.callees import Callee, call_with, callees_named
from regraft.reflect.propose.structural.offer import STATED, UNDOING, is_settled, offer, rewiring
from regraft.reflect.propose.structural.receivers import Receivers
from regraft.reflect.propose.structural.stale_member import member_places

_MOST_PARAMETERS = 8


def align_keywords(situation: Situation, symptom: Symptom) -> Iterator[Candidate]:
    old = symptom.name
    for node in callees_named(situation.graph, symptom):
        callee = Callee(situation, symptom, node)
        sites = [] if usage.takes_keyword(callee.accepted, old) else callee.keywords(old)
        calls = [usage.arguments_of(call) for site in sites if (call := call_with(site))]
        if not calls:
            continue
        taken = {name for call in calls for name in call.bound(callee.accepted)}
        free = [one for one in callee.accepted if one.name in set(usage.keywords_of(callee.accepted)) - taken]
        scored = sorted(((_support(callee, one, sites, len(free)), one.name) for one in free), reverse=True)
        if (stated := situation.new_name(old, "local", "member")) in {one.name for one in free}:
            yield from _ways(callee, old, stated, STATED)
            continue
        for support, new in scored[:_MOST_PARAMETERS]:
            yield from _ways(callee, old, new, support)
        dropping = edit_spans(_dropping(situation.graph, sites))
        yield from offer(situation, dropping, f"stop passing {old} to {node.qualname}", 0.1)


def align_parameter(situation: Situation, function: Node, old: str, new: str, support: float) -> list[Candidate]:
    """For a body that reads `old`, where the parameter is `new`."""
    return _ways(Callee(situation, Symptom("keyword", old), function), old, new, support)


def _ways(callee: Callee, old: str, new: str, support: float) -> list[Candidate]:
    situation, node = callee.situation, callee.node
    body = callee.unbound(old)
    keywords = [] if usage.takes_keyword(callee.accepted, old) else callee.keywords(old)
    forward = rewiring(keywords + body, new)
    found = offer(situation, forward, f"rewire {old} to the parameter {new} of {node.qualname}", support)
    own = callee.variable(new)
    # Where the calls and the body agree on the old name, it is the `def` line that was left behind.
    behind = bool(body and keywords) and len(own) == 1
    if (found and not behind) or is_settled(situation, found, support):
        return found
    places = own + callee.keywords(new)
    if node.kind == "class":
        places += member_places(Receivers(situation, callee.symptom, node), new)
    elif callee.variable(old) and not body:
        return found
    summary = f"rename the parameter {new} of {node.qualname} back to {old}"
    back = offer(situation, rewiring(places, old), summary, support)
    return back + offer(situation, forward, found[0].summary, support * UNDOING) if back and found else back + found


def _support(callee: Callee, parameter: Parameter, sites: list[Use], choices: int) -> float:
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
        + 0.4 * (len(callee.variable(parameter.name)) == 1)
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
