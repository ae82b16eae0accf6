"""Lay a version's failures on the graph, and grow the plan from the suspects."""

from msgspec.structs import replace

from regraft.asg.graph import Graph
from regraft.reflect.causes.upgrades.finding import find_upgrades
from regraft.reflect.engine.change import Change
from regraft.reflect.engine.diagnosis import diagnosis
from regraft.reflect.engine.drafts import drafts_in, narrowed_to_drafts
from regraft.reflect.engine.plan import MOST_GROUPS, hypotheses_for
from regraft.reflect.engine.resources import Resources
from regraft.reflect.engine.state import State, Version
from regraft.reflect.engine.user_change import change_behind
from regraft.reflect.locate import ranking
from regraft.reflect.locate.hint import with_hint
from regraft.reflect.locate.suspect import FailureGroup
from regraft.sandbox.outcome import Outcome
from regraft.sandbox.preludes import with_preludes

# In each group. A test without its prelude is still judged in its real order, by the proof.
_MOST_WITH_PRELUDES = 2


def locate(state: State, resources: Resources) -> Change:
    version = state.unlocated
    assert version
    graph, outcome = resources.graph(version.repairs), resources.store.outcome(version.outcome)
    groups = _groups(state, resources, version)
    clearest = [test for group in groups[:MOST_GROUPS] for test in group.tests[:_MOST_WITH_PRELUDES]]
    ordered = with_preludes(resources.sandbox, resources.files(version.repairs), outcome, clearest, resources.deadline)
    version = replace(
        version, groups=groups, outcome=version.outcome if ordered is outcome else resources.store.keep(ordered)
    )
    failing = [result for result in outcome.failing if result.id not in state.excused]
    version = replace(version, upgrades=find_upgrades(graph, outcome, failing, resources.interpreter(version)))
    if change := change_behind(state, resources, version):
        version = replace(version, change=change)
        groups = _groups(state, resources, version)
        version = replace(version, groups=groups)
    leads = [group.suspects[0].node for group in groups if group.suspects]
    return Change(
        f"most suspect: {', '.join(dict.fromkeys(leads[:3]))}" if leads else "no suspects",
        versions=(version,),
        plan=tuple(hypotheses_for(state, resources, version)),
        diagnosis=_diagnosis(state, graph, outcome, version),
    )


def _diagnosis(state: State, graph: Graph, outcome: Outcome, version: Version) -> tuple[str, ...]:
    """After a repair, only what that has uncovered."""
    if not version.repairs:
        return diagnosis(graph, outcome, version.groups or (), version.change, version.upgrades)
    known = {upgrade.problem for each in state.versions for upgrade in each.upgrades}
    is_sound = all(repair.weight for repair in version.repairs)
    uncovered = [upgrade.sentence for upgrade in version.upgrades if is_sound and upgrade.problem not in known]
    breakage = None if state.cause else version.change and version.change.breakage
    return (*([breakage.sentence] if breakage else []), *uncovered)


def _groups(state: State, resources: Resources, version: Version) -> tuple[FailureGroup, ...]:
    graph, outcome = resources.graph(version.repairs), resources.store.outcome(version.outcome)
    breakage = version.change and version.change.breakage
    # A test that failed before the user's change is not out of date: it has a bug of its own to report.
    spared = breakage.never_passed if breakage and state.settings.update_tests else ()
    found = ranking.locate(graph, outcome, {*state.excused, *spared}, version.change)
    drafts = drafts_in(version, resources)
    return tuple(with_hint(narrowed_to_drafts(group, drafts), state.settings.hint) for group in found)
