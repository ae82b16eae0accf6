"""What ruff finds in a file after a patch that it did not find before."""

import re
import subprocess
from collections import Counter
from collections.abc import Sequence

import msgspec
from msgspec import Struct
from ruff import find_ruff_bin  # type: ignore[import-untyped]

from regraft.asg.source import Source
from regraft.asg.syntax import IMPORTS, bound_by, text, walk
from regraft.errors import RegraftError
from regraft.reflect.gate.revision import SIMPLE_STATEMENTS, Revision, enclosing


class _Row(Struct, frozen=True):
    row: int


class Lint(Struct, frozen=True):
    code: str | None
    message: str
    location: _Row


def new_lints(revision: Revision, rules: Sequence[str], settings: Sequence[str] = ()) -> list[Lint]:
    """Less those in the user's own words, which ruff sees only now that they parse or their names resolve."""
    found = _lints(revision.after, rules, settings)
    if not found:
        return []
    old = Counter((lint.code, lint.message) for lint in _lints(revision.before, rules, settings))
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


def _lints(source: Source, rules: Sequence[str], settings: Sequence[str]) -> list[Lint]:
    # Neither the repo's configuration nor a noqa comment in the patch has a say.
    command = [find_ruff_bin(), "check", "--isolated", "--no-cache", "--ignore-noqa", "--exit-zero"]
    command += ["--output-format=json", "--target-version=py314", f"--select={','.join(rules)}"]
    command += [*(f"--config={setting}" for setting in settings), "-"]
    done = subprocess.run(command, input=source.code, capture_output=True, env={})
    if done.returncode:
        raise RegraftError(f"ruff could not audit {source.path}: {done.stderr.decode(errors='replace').strip()}")
    return [lint for lint in msgspec.json.decode(done.stdout, type=list[Lint]) if (lint.code or "").isupper()]
