"""The folders that git keeps outside a worktree or a submodule."""

import os
import re
from pathlib import Path


def git_folders(repo: Path) -> list[Path]:
    """Its own folder first. Only one that points back at the repo, or a repo could name any folder to have it read."""
    pointer = _text(repo / ".git")
    if not pointer.startswith("gitdir: "):
        return []
    own = (repo / pointer.removeprefix("gitdir: ")).resolve()
    if own.is_relative_to(repo):
        return []
    if (own / _text(own / "gitdir")).resolve() == repo / ".git":
        return [own, (own / _text(own / "commondir")).resolve()]
    worktree = re.search(r"^\s*worktree = (.+)", _text(own / "config"), re.MULTILINE)
    return [own] if worktree and (own / worktree[1].strip('"')).resolve() == repo else []


def _text(path: Path) -> str:
    return os.fsdecode(path.read_bytes()).strip() if os.path.isfile(path) else ""  # noqa: PTH113 (it never raises)
