"""The state folder: a database for each run, in a folder for each repo; kept graphs; and scratch space."""

import hashlib
import os
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from platformdirs import user_state_path

from regraft.asg.graph import Graph
from regraft.asg.keeping import kept_graph
from regraft.errors import RegraftError

if TYPE_CHECKING:
    from filelock import FileLock


def home() -> Path:
    return Path(os.environ.get("REGRAFT_HOME") or user_state_path("regraft")).absolute()


def scratch() -> Path:
    return _private(home() / "scratch")


def repo_root(path: str | os.PathLike[str]) -> Path:
    root = Path(path).resolve()
    if not root.is_dir():
        problem = "is not a folder" if root.exists() else "does not exist"
        raise RegraftError(f"{path} {problem}: name the repo's top folder, and put test paths after `--`.")
    return root


def repo_graph(repo: Path) -> Graph:
    return kept_graph(repo, graphs_folder() / _name_for(repo))


def graphs_folder() -> Path:
    return home() / "graphs"


def new_run_path(repo: Path) -> Path:
    return _private(_runs_folder(repo)) / f"{time.strftime('%y%m%d')}-{secrets.token_hex(3)}.db"


def run_paths(repo: Path | None = None) -> list[Path]:
    """The runs of one repo, or of all."""
    return sorted(_runs_folder(repo).glob("*.db") if repo else home().glob("runs/*/*.db"))


def run_path(run: str) -> Path:
    for path in run_paths():
        if path.stem == run:
            return path
    raise RegraftError(f"There is no run {run!r}: `regraft runs` lists this repo's.")


@contextmanager
def claimed(run: Path) -> Iterator[None]:
    """Only one process moves a run at a time. The lock goes with the process, however that ends."""
    from filelock import FileLock, Timeout

    try:
        lock = FileLock(run.with_suffix(".lock")).acquire(timeout=0.2)
    except Timeout:
        raise RegraftError(f"Run {run.stem} is going on in another process.") from None
    with lock:
        yield


def writing_lock(repo: Path) -> "FileLock":
    """Held while a patch is checked against a repo and written, so that two runs cannot interleave."""
    from filelock import FileLock

    return FileLock(_private(_runs_folder(repo)) / "writing.lock")


def _runs_folder(repo: Path) -> Path:
    return home() / "runs" / _name_for(repo)


def _name_for(repo: Path) -> str:
    return hashlib.sha256(os.fsencode(repo)).hexdigest()[:16]


def _private(folder: Path) -> Path:
    """Runs hold the user's code and the values that their tests saw."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder
