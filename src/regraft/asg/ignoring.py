"""What the repo's .gitignore files leave out."""

import os
from functools import cached_property
from pathlib import Path

from pathspec import GitIgnoreSpec


class Ignored:
    """Paths are relative to the repo, and a folder's ends in a slash."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._rules: dict[str, GitIgnoreSpec] = {}

    def read(self, folder: str) -> None:
        file = self._root / folder / ".gitignore"
        if file.is_file() and os.access(file, os.R_OK):
            self._rules[folder] = GitIgnoreSpec.from_lines(file.read_text("utf-8-sig", "replace").splitlines())

    def __contains__(self, path: str) -> bool:
        """The nearest rule decides. git itself ignores nothing that it tracks."""
        for folder in sorted(filter(path.startswith, self._rules), key=len, reverse=True):
            if (is_ignored := self._rules[folder].check_file(path.removeprefix(folder)).include) is not None:
                return is_ignored and not self._is_tracked(path)
        return False

    def _is_tracked(self, path: str) -> bool:
        return any(name.startswith(path) for name in self._tracked)

    @cached_property
    def _tracked(self) -> list[str]:
        from dulwich.repo import Repo

        try:
            with Repo.discover(self._root) as git:
                prefix = "".join(f"{part}/" for part in self._root.relative_to(git.path).parts)
                names = [os.fsdecode(name) for name in git.open_index()]
        except Exception:  # No checkout, or one that dulwich cannot read. It has no error of its own for those.
            return []
        return [name.removeprefix(prefix) for name in names if name.startswith(prefix) and name.endswith(".py")]
