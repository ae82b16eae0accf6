"""Evidence from the repo's history: what the user has just changed, and what is known to have broken the tests."""

from collections.abc import Collection

from regraft.reflect.causes.history.change import UserChange, node_of
from regraft.reflect.causes.history.pieces import Piece
from regraft.reflect.locate.clue import Clue
from regraft.reflect.locate.code_index import CodeIndex

# Set, and not fitted. Work that is under way is far likelier at fault than the last commit, which may be years old.
_UNCOMMITTED, _COMMITTED = 50, 3
_BREAKING = 20


def just_changed(code: CodeIndex, change: UserChange | None) -> list[Clue]:
    """A factor for each node."""
    if change is None:
        return []
    factor, why = (_COMMITTED, "it was changed lately") if change.is_committed else (_UNCOMMITTED, "you changed it")
    return [Clue(id, factor, why, lines) for id, lines in _lines_by_node(code, change.pieces).items()]


def broke_them(code: CodeIndex, change: UserChange | None, tests: Collection[str]) -> list[Clue]:
    """Weights are in multiples of the heaviest other clue's."""
    if not (breakage := change and change.breakage_of(tests)):
        return []
    lines, why = _lines_by_node(code, breakage.pieces), "the test passes without the change that was made to it"
    return [Clue(id, _BREAKING, why, lines.get(id, ())) for id in breakage.nodes if id in code.graph]


def _lines_by_node(code: CodeIndex, pieces: Collection[Piece]) -> dict[str, tuple[int, ...]]:
    found: dict[str, tuple[int, ...]] = {}
    for piece in pieces:
        if node := node_of(code.graph, piece):
            is_whole = piece.kind == "created"
            for each in code.graph.reach([node.id], "contains") if is_whole else [node]:
                found[each.id] = (*found.get(each.id, ()), *piece.lines)
    return found
