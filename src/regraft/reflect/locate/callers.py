"""Evidence from the graph: a fault in a function that is called from many places would have been met before."""

from collections.abc import Iterable

from regraft.reflect.locate.clue import Clue
from regraft.reflect.locate.code_index import CodeIndex

CALLERS_POWER = -0.35


def widely_called(code: CodeIndex, ids: Iterable[str]) -> list[Clue]:
    """A factor of at most 1 for each node."""
    return [Clue(id, (1 + len(code.graph.edges_to(id, "calls"))) ** CALLERS_POWER) for id in ids]
