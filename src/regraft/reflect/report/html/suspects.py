"""The suspects that a report lists, for each group of failures in the code as it was found."""

from msgspec import Struct

from regraft.reflect.engine.plan import MOST_GROUPS
from regraft.reflect.engine.state import State
from regraft.reflect.locate.suspect import Suspect
from regraft.reflect.report.text import POSSIBLE, likelihood

_ALWAYS_LISTED, _MOST_LISTED = 3, 5


class RankedSuspect(Struct, frozen=True):
    suspect: Suspect
    rank: int
    likelihood: str


class SuspectList(Struct, frozen=True):
    tests: tuple[str, ...]
    # Of the first test.
    failure: str
    suspects: list[RankedSuspect]


def suspect_lists(state: State) -> list[SuspectList]:
    if not state.versions:
        return []
    found, lists = state.versions[0], []
    for group in (found.groups or ())[:MOST_GROUPS]:
        listed = []
        for rank, suspect in enumerate(group.suspects[:_MOST_LISTED], 1):
            if rank <= _ALWAYS_LISTED or suspect.score >= POSSIBLE:
                listed.append(RankedSuspect(suspect, rank, likelihood(rank, suspect.score)))
        lists.append(SuspectList(group.tests, found.failures.get(group.tests[0], ""), listed))
    return lists
