"""What a patch adds and takes away."""

from collections import Counter
from collections.abc import Sequence
from math import log1p

from regraft.asg.syntax import local_names, text, walk
from regraft.reflect.gate.failing import Failing
from regraft.reflect.gate.ground import Ground
from regraft.reflect.gate.revision import Revision


def measures(ground: Ground, revisions: Sequence[Revision]) -> dict[str, float]:
    old = Counter(token for revision in revisions for token in revision.changed_tokens[0])
    new = Counter(token for revision in revisions for token in revision.changed_tokens[1])
    added, removed = (new - old).total(), (old - new).total()
    failing = Failing(ground)
    mentions = [pair for revision in revisions for pair in _mentions(revision)]
    return {
        "added": log1p(added),
        "removed": log1p(removed),
        "only adds": added > 0 == removed,
        "copied": log1p(sum(len(failing.copied_into(revision)) for revision in revisions)),
        "uses a value": any(before == 1 < after for before, after in mentions),
        "drops a value": any(after == 1 < before for before, after in mentions),
    }


def _mentions(revision: Revision) -> list[tuple[int, int]]:
    """How often each variable of a changed function is named, before and after. Once means that it is unused."""
    counts = []
    for functions in revision.functions():
        before, after = (Counter(text(n) for n in walk(side) if n.type == "identifier") for side in functions)
        counts += [(before[name], after[name]) for name in local_names(functions[1]) - {"self", "cls", "_"}]
    return counts
