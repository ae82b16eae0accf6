"""Why the tests fail, in sentences for the user, where that is more than a bug."""

from collections.abc import Sequence

from regraft.asg.graph import Graph
from regraft.reflect.causes.conflicts import unsettled_merge
from regraft.reflect.causes.history.change import UserChange
from regraft.reflect.causes.unfinished import unfinished_work
from regraft.reflect.causes.upgrades.upgrade import Upgrade
from regraft.reflect.locate.suspect import FailureGroup
from regraft.sandbox.outcome import Outcome

_MOST_UPGRADES = 12


def diagnosis(
    graph: Graph,
    outcome: Outcome,
    groups: Sequence[FailureGroup],
    change: UserChange | None,
    upgrades: Sequence[Upgrade],
) -> tuple[str, ...]:
    if change and change.breakage:
        return (change.breakage.sentence,)
    if upgrades:
        return tuple(upgrade.sentence for upgrade in upgrades[:_MOST_UPGRADES])
    results = {result.id: result for result in outcome.failing}
    clearest = [results[group.tests[0]] for group in groups]
    return tuple(filter(None, [unsettled_merge(graph, outcome) or unfinished_work(graph, outcome, clearest)]))
