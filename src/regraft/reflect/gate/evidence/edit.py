"""What a patch adds and takes away."""

from collections import Counter
from collections.abc import Sequence
from math import log1p

from regraft.asg.scopes import local_names
from regraft.asg.syntax import text, walk
from regraft.reflect.gate.context import TrialContext
from regraft.reflect.gate.failing import Failing, telling_values, value_of
from regraft.reflect.gate.revision import Revision, enclosing

_NEGATING = ("not", "==", "!=", "is", "in")


def measures(revisions: Sequence[Revision]) -> dict[str, float]:
    removed, added = _tokens(revisions)
    return {
        "removes": log1p(max(0, removed.total() - added.total())),
        "replaces": log1p(min(removed.total(), added.total())),
        "drops a value": any(map(_leaves_a_variable_unused, revisions)),
    }


def fitting(context: TrialContext, revisions: Sequence[Revision]) -> dict[str, float]:
    """Ways in which an edit can be cut to fit a test."""
    failing, (removed, added) = Failing(context), _tokens(revisions)
    changed = removed + added
    return {
        "new value": any(failing.copied_into(revision) or _has_new_value(revision) for revision in revisions),
        "flips a condition": changed.total() <= 2 and any(token in _NEGATING for token in changed),
    }


def moves_a_bound(revisions: Sequence[Revision]) -> bool:
    removed, added = _tokens(revisions)
    return sorted((removed + added).elements()) in (["<", "<="], [">", ">="])


def growth(revisions: Sequence[Revision]) -> int:
    removed, added = _tokens(revisions)
    return max(0, added.total() - removed.total())


def _tokens(revisions: Sequence[Revision]) -> tuple[Counter[str], Counter[str]]:
    """Those removed and those added. One that only moved is neither."""
    old = Counter(token for revision in revisions for token in revision.changed_tokens[0])
    new = Counter(token for revision in revisions for token in revision.changed_tokens[1])
    return old - new, new - old


def _has_new_value(revision: Revision) -> bool:
    """A text or a number that the file had nowhere. Not an error's message, nor an old number's neighbour."""
    known = telling_values(revision.before.tree.root_node)
    old = [int(text(node)) for node in revision.removed("integer") if text(node).isdecimal()]
    known |= {str(number + step) for number in old for step in (-1, 1)}
    literals = (node for node in revision.added("string", "integer", "float") if not enclosing(node, "raise_statement"))
    return any(telling_values(node) - known or (node.type == "string" and value_of(node) is None) for node in literals)


def _leaves_a_variable_unused(revision: Revision) -> bool:
    for functions in revision.functions():
        before, after = (Counter(text(n) for n in walk(side) if n.type == "identifier") for side in functions)
        if any(
            after[name] == 1 < before[name] for name in local_names(revision.after, functions[1]) - {"self", "cls", "_"}
        ):
            return True
    return False
