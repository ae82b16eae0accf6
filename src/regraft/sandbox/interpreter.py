"""The repo's Python: which one it is, and where it keeps things."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from regraft.errors import RegraftError

_MOST_LINKS = 40


def find_python(repo: Path, given: str | None) -> Path:
    """Symlinks are kept, since a virtual environment's python is one."""
    if given:
        path = Path(given).expanduser()
        found = shutil.which(path / "bin/python" if path.is_dir() else os.path.expanduser(given))  # noqa: PTH111
        if not found:
            raise RegraftError(f"{given} is not a Python interpreter that can be run; name one with --python.")
        return _behind_shim(Path(found).absolute(), repo)
    environments = (repo / ".venv", os.environ.get("VIRTUAL_ENV"), os.environ.get("CONDA_PREFIX"))
    pythons = (Path(folder, "bin/python") for folder in environments if folder)
    return next((python.absolute() for python in pythons if python.exists()), Path(sys.executable))


def _behind_shim(python: Path, repo: Path) -> Path:
    """A version manager's script cannot work in the sandbox. One that the repo brings is never run outside it."""
    with python.open("rb") as file:
        is_script = file.read(2) == b"#!"
    places = (python, python.resolve(), python.parent.resolve())
    is_in_environment = (python.parent.parent / "pyvenv.cfg").exists()
    if not is_script or is_in_environment or any(place.is_relative_to(repo.resolve()) for place in places):
        return python
    command = [str(python), "-I", "-S", "-c", "import sys; print(sys.executable)"]
    with suppress(OSError, subprocess.SubprocessError):
        said = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=60, check=True).stdout
        return Path(os.fsdecode(said.strip())) if said.strip() else python
    return python


class Interpreter(msgspec.Struct, frozen=True):
    executable: str
    version: tuple[int, int]
    # As in the names of its bytecode files.
    tag: str
    prefixes: tuple[str, ...]
    path: tuple[str, ...]
    editable: tuple[str, ...]
    user_base: str

    @property
    def site_folders(self) -> list[Path]:
        return [Path(entry) for entry in self.path if entry.endswith("-packages")]

    @property
    def lacks_bytecode(self) -> bool:
        """True where the installer compiled nothing, as uv by default, and pytest has not run since."""
        packages = [folder / "_pytest" for folder in self.site_folders if (folder / "_pytest").is_dir()]
        return bool(packages) and not (packages[0] / f"__pycache__/main.{self.tag}.pyc").exists()

    def installation(self, repo: Path) -> Iterator[Path]:
        yield from installation_of(Path(self.executable), repo)
        for prefix in map(Path, self.prefixes):
            yield from _share_of(prefix, repo)
        yield from self.site_folders


def installation_of(python: Path, repo: Path) -> Iterator[Path]:
    """What an interpreter needs to start, as far as that can be told without running it."""
    links = [python]
    while links[-1].is_symlink() and len(links) < _MOST_LINKS:
        links.append(Path(os.path.normpath(links[-1].parent / links[-1].readlink())))
    settings = python.parent.parent / "pyvenv.cfg"
    lines = settings.read_text("utf-8", "replace").splitlines() if settings.is_file() else []
    links += [Path(line.partition("=")[2].strip(), "python") for line in lines if line.startswith("home")]
    yield python
    for link in links:
        yield from _share_of(link.parent.parent, repo)
        if link.is_symlink() and link.name.startswith(("python", "pypy")):
            yield link


def _share_of(prefix: Path, repo: Path) -> list[Path]:
    """Nothing of a folder that holds no Python, and of one that is crowded with the user's files only Python's part."""
    if not ((prefix / "pyvenv.cfg").is_file() or any(prefix.glob("lib*/py*/os.py"))):
        return []
    home = Path.home().resolve()
    is_crowded = prefix in (home, home / ".local", repo)
    return [prefix / part for part in ("bin", "lib", "pyvenv.cfg")] if is_crowded else [prefix]
