"""What the repo's history says of a version's failures."""

from collections.abc import Sequence

from regraft.reflect.causes.history.change import UserChange
from regraft.reflect.causes.history.finding import find_change
from regraft.reflect.engine.resources import Resources
from regraft.reflect.engine.state import State, Version
from regraft.reflect.locate.suspect import FailureGroup


def clearest_first(groups: Sequence[FailureGroup]) -> list[str]:
    """The first test of every group, then the second, and so on."""
    ranked = sorted((rank, place, test) for place, group in enumerate(groups) for rank, test in enumerate(group.tests))
    return [test for *_, test in ranked]


def change_behind(state: State, resources: Resources, version: Version) -> UserChange | None:
    """After a repair, history is read again only if there is something new to ask of it."""
    graph, outcome = resources.graph(version.repairs), resources.store.outcome(version.outcome)
    if state.settings.strategy != "graph":
        return None
    parent = state.versions[version.parent] if version.parent is not None else None
    if parent:
        is_new = not parent.failures.keys() >= set(state.to_mend(version)) or (parent.change and parent.change.breakage)
        is_guess = not version.repairs[-1].weight
        if is_guess or state.settings.update_tests or not is_new:
            return parent.change and parent.change.carried(resources.graph(parent.repairs).sources, graph.sources)
    files, tests = resources.files(version.repairs), clearest_first(version.groups or ())
    return find_change(resources.repo, resources.sandbox, graph, files, outcome, tests, resources.deadline)
