"""What the tests are given: the paths that they may read, their environment, and where their imports lead."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from regraft.errors import RegraftError
from regraft.sandbox.git_folders import git_folders
from regraft.sandbox.interpreter import Interpreter
from regraft.sandbox.policy import Policy

_SYSTEM = (
    *("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/opt", "/sys", "/nix", "/gnu", "/snap"),
    *("/System", "/Library", "/home/linuxbrew", "/run/current-system"),
)
# These hold other programs' sockets and state, and stay closed even where sys.path has the root folder.
_NEVER_WHOLE = (Path("/proc"), Path("/dev"), Path("/run"), Path("/tmp"))
_SOURCE_FOLDERS = (".", "src", "lib")


def _absolute(path: str) -> Path:
    return Path(os.path.normpath(Path(path).expanduser().absolute()))


def _without(path: Path, hidden: Path) -> Iterator[Path]:
    """The path, or where it holds the hidden folder, all else that it holds."""
    if not hidden.is_relative_to(path):
        yield path
    elif path != hidden:
        for inner in path.iterdir():
            yield from _without(inner, hidden)


def _outermost(paths: Iterable[Path]) -> set[Path]:
    """Each that exists, under its own name and its real one."""
    found = {form for path in paths if os.access(path, os.F_OK) for form in (path, path.resolve())}
    return {path for path in found if found.isdisjoint(path.parents)}


def readable_with(paths: Iterable[Path]) -> set[Path]:
    """The system's folders and these, less the user's home."""
    existing = (path for path in (*map(Path, _SYSTEM), *paths) if os.access(path, os.F_OK))
    parts = (part for path in existing for part in _without(path, Path.home().resolve()))
    return _outermost(part for part in parts if part not in _NEVER_WHOLE)


def _holds_python(path: Path) -> bool:
    """An editable install names a single module without its suffix."""
    is_file = path.suffix in (".zip", ".egg", ".whl", ".py") or Path(f"{path}.py").is_file()
    return is_file or any(any(path.glob(pattern)) for pattern in ("*.py", "*.so", "*/*.py", "*/*/*.py"))


class Access:
    def __init__(self, repo: Path, interpreter: Interpreter, policy: Policy, lent: Iterable[Path]) -> None:
        self._repo, self._interpreter, self._policy = repo, interpreter, policy
        self._python_path = [_absolute(entry) for entry in os.environ.get("PYTHONPATH", "").split(os.pathsep) if entry]
        imported = [*self._python_path, *map(_absolute, (*interpreter.path, *interpreter.editable))]
        installation = list(interpreter.installation(repo))
        inside = [folder for folder in installation if repo in folder.resolve().parents]
        # The repo's own folders that imports lead to, under whatever name, and their places in it.
        self._own = {
            path: path.resolve().relative_to(repo)
            for path in imported
            if path.resolve().is_relative_to(repo) and not any(map(path.is_relative_to, inside))
        }
        # The interpreter may be the repo's own, so a folder is not opened on its word alone.
        libraries = [path for path in imported if path in self._python_path or _holds_python(path)]
        needed = [*installation, *lent, *git_folders(repo), *(path for path in libraries if path not in self._own)]
        needed += [Path("/etc/resolv.conf")] * policy.network
        self.allowed = [self._let_through(path) for path in policy.paths]
        self.readable = _outermost([*readable_with(needed), *self.allowed])

    @staticmethod
    def _let_through(path: str) -> Path:
        if not _absolute(path).exists():
            raise RegraftError(f"{path} does not exist, so the tests cannot be given it.")
        return _absolute(path)

    def environment(self, root: Path, site: Path) -> dict[str, str]:
        """For tests that see the copy at `root`. `site` holds the sitecustomize that redirects imports."""
        variables: dict[str, str] = {}
        programs = [Path(self._interpreter.executable).parent, *map(_absolute, os.get_exec_path())]
        moves = self._moves(root)
        # A .pth file may name the repo through a link that the sandbox does not have.
        aliases = [
            path for path in self._own if not path.is_relative_to(self._repo) and str(path) in self._interpreter.path
        ]
        python_path = [root / self._own[path] if path in self._own else path for path in (*self._python_path, *aliases)]
        if moves:
            variables["REGRAFT_MOVES"] = "\n".join(str(path) for move in moves for path in move)
        if moves or python_path:
            variables["PYTHONPATH"] = os.pathsep.join(map(str, [site] * bool(moves) + python_path))
        return variables | {
            "PATH": os.pathsep.join(str(folder) for folder in programs if self.reaches(folder)),
            "PYTHONUSERBASE": self._interpreter.user_base,
            "PYTHONHASHSEED": "0",
            "REGRAFT_SANDBOX": "1",
            **{name: os.environ[name] for name in self._policy.variables if name in os.environ},
        }

    def reaches(self, path: Path) -> bool:
        return self._policy.backend == "none" or any(path.is_relative_to(folder) for folder in self.readable)

    def _moves(self, root: Path) -> list[tuple[Path, Path]]:
        moves = [(installed, root / source) for installed, source in self._installed_copies()]
        moves += [(path, root / place) for path, place in self._own.items() if not path.is_relative_to(self._repo)]
        if root != self._repo:
            # An interpreter inside the repo stays where it is.
            staying = [Path(entry) for entry in self._interpreter.path if Path(entry) not in self._own]
            moves += [(folder, folder) for folder in staying] + [(self._repo, root)]
        return moves

    def _installed_copies(self) -> Iterator[tuple[Path, Path]]:
        """The repo's packages that were also installed, not editable. Tests would import those."""
        for folder in (self._repo / name for name in _SOURCE_FOLDERS):
            for module in (*folder.glob("*.py"), *(marker.parent for marker in folder.glob("*/__init__.py"))):
                for installed in (site / module.name for site in self._interpreter.site_folders):
                    if installed.exists():
                        yield installed, module.relative_to(self._repo)
