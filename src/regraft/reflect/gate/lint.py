"""What ruff finds in a file after a patch that it did not find before."""

import re
from collections import Counter
from collections.abc import Sequence

from regraft.asg.linting import Lint, lints
from regraft.asg.source import Source
from regraft.asg.syntax import IMPORTS, bound_by, text, walk
from regraft.reflect.gate.revision import SIMPLE_STATEMENTS, Revision, enclosing


def new_lints(revision: Revision, rules: Sequence[str], settings: Sequence[str] = ()) -> list[Lint]:
    """Less those in the user's own words, which ruff sees only now that they parse or their names resolve."""
    found = lints(revision.after, rules, settings)
    if not found:
        return []
    old = Counter((lint.code, lint.message) for lint in lints(revision.before, rules, settings))
    new = Counter((lint.code, lint.message) for lint in found) - old
    return [lint for lint in found if (lint.code, lint.message) in new and _is_written_by(revision, lint.location.row)]


def _is_written_by(revision: Revision, row: int) -> bool:
    """An import is the patch's own doing only if the patch also uses what it imports."""
    root, line = revision.after.tree.root_node, revision.after.lines(row, row)
    point = (row - 1, len(line) - len(line.lstrip()))
    token = root.descendant_for_point_range(point, point) or root
    if statement := enclosing(token, *IMPORTS):
        bound = {text(name) for name in bound_by(statement)}
        before, after = (_words_outside_imports(source) for source in (revision.before, revision.after))
        return not bound or any(after[name] > before[name] for name in bound)
    statement = token
    while statement.parent and statement.parent.type not in ("block", "module"):
        statement = statement.parent
    header = text(statement) if statement.type in SIMPLE_STATEMENTS else line
    old, new = (_words(source.code.decode()) for source in (revision.before, revision.after))
    return new.count(_words(header)) > old.count(_words(header))


def _words(code: str) -> str:
    return " ".join(["", *re.findall(r"\w+", code), ""])


def _words_outside_imports(source: Source) -> Counter[str]:
    names = (node for node in walk(source.tree.root_node) if node.type == "identifier")
    return Counter(text(name) for name in names if not enclosing(name, *IMPORTS))
