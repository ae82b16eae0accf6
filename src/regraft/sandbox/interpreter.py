"""The repo's Python: which one it is, and where it keeps things."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import msgspec

from regraft.errors import RegraftError

_OLDEST = (3, 9)


def find_python(repo: Path, given: str | None) -> Path:
    """Symlinks are kept, since a virtual environment's python is one."""
    if given:
        path = Path(given).expanduser()
        found = shutil.which(path / "bin/python" if path.is_dir() else os.path.expanduser(given))  # noqa: PTH111
        if not found:
            raise RegraftError(f"{given} is not a Python interpreter that can be run; name one with --python.")
        return Path(found).absolute()
    environments = (repo / ".venv", os.environ.get("VIRTUAL_ENV"), os.environ.get("CONDA_PREFIX"))
    pythons = (Path(folder, "bin/python") for folder in environments if folder)
    return next((python.absolute() for python in pythons if python.exists()), Path(sys.executable))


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

    def installation(self, crowded: set[Path]) -> Iterator[Path]:
        """What it needs to start. Of a prefix that is `crowded` with the user's files, only Python's share."""
        link = Path(self.executable)
        yield link.parent
        while link.is_symlink():
            link = Path(os.path.normpath(link.parent / link.readlink()))
            yield link.parent
        for prefix in map(Path, self.prefixes):
            yield from [prefix / part for part in ("bin", "lib", "pyvenv.cfg")] if prefix in crowded else [prefix]
        yield from self.site_folders


def describe(python: Path, probe: Path) -> Interpreter:
    """Also compiles the probe for it. PYTHONPATH is ignored, so that no code of the repo runs outside the sandbox."""
    command = [str(python), "-E", "-B", str(probe / "describe.py"), str(probe)]
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=60)
        interpreter = msgspec.json.decode(done.stdout.rpartition(b"\n")[2], type=Interpreter)
    except (OSError, subprocess.TimeoutExpired, msgspec.DecodeError):
        raise RegraftError(f"{python} is not a working Python interpreter; name one with --python.") from None
    if interpreter.version < _OLDEST:
        major, minor = interpreter.version
        raise RegraftError(f"{python} is Python {major}.{minor}, and regraft needs 3.9 or later to run the tests.")
    return interpreter
