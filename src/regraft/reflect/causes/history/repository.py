"""Earlier versions of the repo's files, read from git's own. No git runs, and so none of its hooks or filters."""

import os
import stat
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, wraps
from pathlib import Path
from typing import ParamSpec, TypeVar

from dulwich.ignore import IgnoreFilterManager
from dulwich.index import Index, IndexEntry
from dulwich.object_store import iter_tree_contents
from dulwich.objects import Blob, Commit, ObjectID
from dulwich.objectspec import parse_commit, parse_object
from dulwich.repo import Repo

from regraft.sandbox.git_folders import git_folders

_MOST_COMMITS = 512
_LARGEST_FILE = 4 << 20
Arguments = ParamSpec("Arguments")
T = TypeVar("T")


class Unreadable(Exception):
    """The repository is damaged, lacks an object, or is of a kind that dulwich does not know."""


def _reading(function: Callable[Arguments, T]) -> Callable[Arguments, T]:
    @wraps(function)
    def guarded(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> T:
        try:
            return function(*arguments, **keywords)
        except Exception as error:  # dulwich has no error of its own for these.
            raise Unreadable from error

    return guarded


@dataclass(frozen=True)
class Checkin:
    """A commit. With no id, what is staged."""

    id: str | None = None
    subject: str = ""
    parents: tuple[str, ...] = ()


STAGED = Checkin()


def top_of(repo: Path) -> Path | None:
    """A `.git` that only points at a repository must be one of its worktrees, or a repo could have any other read."""
    top = next((folder for folder in (repo, *repo.parents) if os.path.lexists(folder / ".git")), None)
    if top is None or (top / ".git").is_symlink():
        return None
    return top if (top / ".git").is_dir() or git_folders(top) else None


class Repository:
    """Paths are relative to `repo`, which may be a subfolder. Its methods raise Unreadable."""

    @_reading
    def __init__(self, repo: Path, top: Path) -> None:
        self._repo, self._git = repo, Repo(top)
        self._prefix = "".join(f"{part}/" for part in repo.relative_to(top).parts)
        self._is_on_disk: dict[tuple[str, ObjectID], bool] = {}

    def close(self) -> None:
        self._git.close()

    @_reading
    def commits(self, newest: str | None = None) -> list[Checkin]:
        """From HEAD or `newest`, by first parents, as far as the clone has them."""
        id = ObjectID(newest.encode()) if newest else self._git.refs.follow(b"HEAD")[1]  # type: ignore[arg-type]
        found: list[Checkin] = []
        while self._staged and id and id in self._git.object_store and len(found) <= _MOST_COMMITS:
            commit = self._commit(id)
            subject = commit.message.decode(errors="replace").partition("\n")[0]
            found.append(Checkin(id.decode(), subject, tuple(parent.decode() for parent in commit.parents)))
            id = next(iter(commit.parents), None)
        return found

    @_reading
    def commit_named(self, revision: str) -> Checkin:
        return Checkin(parse_commit(self._git, parse_object(self._git, revision).id).id.decode())

    @_reading
    def files(self, checkin: Checkin) -> dict[str, bytes | None]:
        """Those that were not then as they are on disk. Untracked files are left as they are."""
        then = dict(self._tree(checkin.id)) if checkin.id else {path: each.sha for path, each in self._staged.items()}
        files: dict[str, bytes | None] = {
            path: None for path in self._staged.keys() - then.keys() if self._status(path)
        }
        for path, id in then.items():
            if (path, id) not in self._is_on_disk:
                self._is_on_disk[path, id] = self._is_unchanged(path, id)
            if not self._is_on_disk[path, id]:
                files[path] = self._git.object_store[id].as_raw_string()
        return {path: data for path, data in files.items() if len(data or b"") <= _LARGEST_FILE}

    @_reading
    def untracked(self, paths: Iterable[str]) -> list[str]:
        """Less those that are ignored, or that lie in another repository."""
        unknown = [path for path in paths if self._staged and path not in self._staged]
        ignored = IgnoreFilterManager.from_repo(self._git) if unknown else None
        return [
            path
            for path in unknown
            if not (ignored and ignored.is_ignored(self._prefix + path))
            and not any((self._repo / folder / ".git").exists() for folder in Path(path).parents[:-1])
        ]

    @_reading
    def on_disk(self, path: str) -> bytes | None:
        return (self._repo / path).read_bytes() if self._status(path) else None

    @cached_property
    def _staged(self) -> dict[str, IndexEntry]:
        index = Index(self._git.index_path(), object_format=self._git.object_format)
        entries = ((path, each if isinstance(each, IndexEntry) else each.this) for path, each in index.items())
        return {name: each for path, each in entries if each and (name := self._own(path, each.mode))}

    def _commit(self, id: ObjectID) -> Commit:
        commit = self._git.object_store[id]
        assert isinstance(commit, Commit)
        return commit

    def _tree(self, commit: str) -> Iterator[tuple[str, ObjectID]]:
        for entry in iter_tree_contents(self._git.object_store, self._commit(ObjectID(commit.encode())).tree):
            if name := self._own(entry.path, entry.mode):
                yield name, entry.sha

    def _own(self, path: bytes, mode: int) -> str:
        """Its name, if it is a plain file in the repo."""
        name = os.fsdecode(path)
        is_own = stat.S_ISREG(mode) and name.startswith(self._prefix) and {"", "..", ".git"}.isdisjoint(name.split("/"))
        return name.removeprefix(self._prefix) if is_own else ""

    def _status(self, path: str) -> os.stat_result | None:
        """None unless a plain file is there, and is reached through no link."""
        full = self._repo / path
        return full.stat() if full.is_file() and full.resolve() == full else None

    def _is_unchanged(self, path: str, id: ObjectID) -> bool:
        """What git converts as it checks out, or leaves out of a sparse checkout, counts as unchanged."""
        staged, status = self._staged.get(path), self._status(path)
        if status is None:
            return os.path.lexists(self._repo / path) or bool(staged and staged.skip_worktree)
        stamp = status.st_size, divmod(status.st_mtime_ns, 10**9)
        is_untouched = staged and (staged.sha, staged.size, staged.mtime) == (id, *stamp)
        if status.st_size > _LARGEST_FILE or (is_untouched and not path.endswith(".py")):
            return True
        data = (self._repo / path).read_bytes()
        if Blob.from_string(data).get_id(self._git.object_format) == id:
            return True
        return self._git.object_store[id].as_raw_string().replace(b"\r\n", b"\n") == data.replace(b"\r\n", b"\n")
