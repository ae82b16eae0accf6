"""Which file names are the repo's own."""

from __future__ import annotations

from os.path import normpath
from typing import Optional


class RepoPaths(dict[str, Optional[str]]):
    """Maps a code object's file name to its path in the repo, or None. It never asks the disk, which tests may fake."""

    def __init__(self, root: str, original: str, environments: list[str], links: dict[str, str]) -> None:
        self.root = root + "/"
        self._original = original + "/"
        self._environments = tuple(folder + "/" for folder in environments)
        self._links = links

    def __missing__(self, name: str) -> str | None:
        self[name] = found = self._relative(name)
        return found

    def portable(self, id: str) -> str:
        """A test's id may hold a path, which must read the same in every copy. pytest escapes what is not ASCII."""
        if self.root == self._original or "/" not in id.partition("[")[2]:
            return id
        copy, original = (path.encode("unicode_escape").decode() for path in (self.root, self._original))
        return id.replace(copy, original).replace(self.root, self._original)

    def _relative(self, name: str) -> str | None:
        full = normpath(name if name.startswith("/") else self.root + name)
        if not full.startswith(self.root) or not full.endswith(".py"):
            return None
        path = full[len(self.root) :]
        for link, target in self._links.items():
            if (path + "/").startswith(link + "/"):
                path = normpath(target + path[len(link) :])
                break
        return None if path.startswith(self._environments) else path
