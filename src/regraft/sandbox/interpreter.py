"""Where an interpreter keeps things."""

import os
from collections.abc import Iterator
from pathlib import Path

import msgspec

_MOST_LINKS = 40


class Interpreter(msgspec.Struct, frozen=True):
    executable: str
    version: tuple[int, int]
    # As in the names of its bytecode files.
    tag: str
    prefixes: tuple[str, ...]
    path: tuple[str, ...]
    editable: tuple[str, ...]
    user_base: str
    has_pytest: bool

    @property
    def site_folders(self) -> list[Path]:
        return [Path(entry) for entry in self.path if entry.endswith("-packages")]

    def lacks_bytecode(self, site_folders: list[Path]) -> bool:
        """True where the installer compiled nothing, as uv by default, and pytest has not run since."""
        packages = [folder / "_pytest" for folder in site_folders if (folder / "_pytest").is_dir()]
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
