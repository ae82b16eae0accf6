"""A patch is proven for the repo as it was. If anything has changed since, it is proven again before it is written."""

import os
from collections.abc import Sequence
from pathlib import Path

from regraft.asg.diff import FileChange
from regraft.errors import RegraftError
from regraft.reflect.engine import home
from regraft.reflect.engine.resources import open_sandbox
from regraft.reflect.engine.state import State
from regraft.reflect.gate.verdict import headline

_UNREAD = {".git", ".hg", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", "node_modules"}


def has_changed(repo: Path, since: float) -> bool:
    """By the times of change, which no copy or move keeps. A folder's moves when it gains or loses an entry."""
    pending = [repo]
    while pending:
        folder = pending.pop()
        if folder.lstat().st_ctime > since:
            return True
        if folder == home.home() or (folder / "pyvenv.cfg").exists() or not os.access(folder, os.R_OK):
            continue
        for entry in [entry for entry in os.scandir(folder) if entry.name not in _UNREAD]:
            if entry.is_dir(follow_symlinks=False):
                pending.append(Path(entry))
            elif entry.stat(follow_symlinks=False).st_ctime > since:
                return True
    return False


def prove_again(state: State, changes: Sequence[FileChange], found_variables: Sequence[str]) -> None:
    """Raises RegraftError unless the patch still breaks nothing, and mends something if anything fails."""
    with open_sandbox(Path(state.repo), state.settings) as sandbox:
        sandbox.let_through(found_variables)
        after = sandbox.run({change.path: change.after for change in changes})
        if not (failing := [result for result in after.failing if result.id not in state.excused]):
            return
        before = sandbox.run({}, known=after)
    broken = [result for result in failing if result.id in before.passed or _is_lost(result.id, before.passed)]
    if broken or after.passed <= before.passed:
        worst = (broken or failing)[0]
        raise RegraftError(
            f"Nothing was written: with the patch, {worst.id} now fails ({headline(worst)}). "
            "`regraft repair` looks at the repo as it is."
        )


def _is_lost(collector: str, passed: frozenset[str]) -> bool:
    return any(test.startswith(f"{collector}::") for test in passed)
