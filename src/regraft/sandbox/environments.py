"""Which Python is the project's."""

import base64
import hashlib
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path, user_data_path

from regraft.errors import RegraftError

_USUAL_NAMES = (".venv", "venv", "env", ".env")
# What uv and pipx leave in an environment that they made for one program.
_TOOL_RECEIPTS = ("uv-receipt.toml", "pipx_metadata.json")


def find_python(repo: Path, given: str | None) -> Path:
    """Symlinks are kept, since a virtual environment's python is one."""
    if given := given or os.environ.get("REGRAFT_PYTHON"):
        path = Path(given).expanduser()
        found = shutil.which(path / "bin/python" if path.is_dir() else os.path.expanduser(given))  # noqa: PTH111
        if not found:
            raise RegraftError(f"{given} is not a Python interpreter that can be run; name one with --python.")
        return _behind_shim(Path(found).absolute(), repo)
    for folder in _environments(repo):
        if (folder / "bin/python").exists() and not _is_for_regraft(folder, repo):
            return folder.absolute() / "bin/python"
    return _on_the_path(repo)


def install_command(python: Path, *words: str) -> str:
    """For a shell. Nothing is to be installed into the system's Python."""
    prefix = python.parent.parent
    settings = prefix / "pyvenv.cfg"
    if not (settings.is_file() or (prefix / "conda-meta").is_dir()):
        making = shlex.join([str(python), "-m", "venv", ".venv"])
        return f"{making} && {shlex.join(['.venv/bin/python', '-m', 'pip', 'install', *words])}"
    if settings.is_file() and re.search(r"^uv =", settings.read_text("utf-8", "replace"), re.MULTILINE):
        return shlex.join(["uv", "pip", "install", "--python", str(python), *words])
    return shlex.join([str(python), "-m", "pip", "install", *words])


def _environments(repo: Path) -> Iterator[Path]:
    """The likeliest first. No tool is run to ask, as its answer could come from the repo's own code."""
    yield from _inside(repo)
    if named := os.environ.get("UV_PROJECT_ENVIRONMENT"):
        yield repo / named
    if active := os.environ.get("VIRTUAL_ENV"):
        yield Path(active)
    conda = [Path(prefix) for prefix in [os.environ.get("CONDA_PREFIX")] if prefix]
    # conda's base environment is active in every shell, and says nothing of this project.
    if os.environ.get("CONDA_DEFAULT_ENV") != "base":
        yield from conda
    yield from _of_poetry(repo)
    yield from _of_pipenv(repo)
    yield from _of_conda(repo)
    for folder in _up_to_the_checkout(repo):
        yield from _inside(folder)
    yield from _newest_first([*repo.glob(".tox/py*"), *repo.glob(".tox/3*"), *repo.glob(".nox/test*")])
    yield from conda


def _inside(folder: Path) -> Iterator[Path]:
    yield from (folder / name for name in _USUAL_NAMES)
    for marker in ("*/pyvenv.cfg", "*/conda-meta"):
        yield from _newest_first([path.parent for path in folder.glob(marker)])


def _up_to_the_checkout(repo: Path) -> list[Path]:
    """A package of a workspace, or one exercise of a course, uses the environment at the top."""
    folders = [repo, *(folder for folder in repo.parents if folder not in (Path.home(), *Path.home().parents))]
    top = next((place for place, folder in enumerate(folders) if (folder / ".git").exists()), 0)
    return folders[1 : top + 1]


def _of_poetry(repo: Path) -> list[Path]:
    digest = base64.urlsafe_b64encode(hashlib.sha256(os.fsencode(repo.resolve())).digest()).decode()[:8]
    cache = Path(os.environ.get("POETRY_CACHE_DIR") or user_cache_path("pypoetry"))
    store = Path(os.environ.get("POETRY_VIRTUALENVS_PATH") or cache / "virtualenvs")
    return _newest_first(list(store.glob(f"*-{digest}-py*")))


def _of_pipenv(repo: Path) -> Iterator[Path]:
    """virtualenvwrapper marks its environments in the same way."""
    for store in filter(None, [os.environ.get("WORKON_HOME"), user_data_path("virtualenvs")]):
        for marker in Path(store).glob("*/.project"):
            if marker.read_bytes().strip() == os.fsencode(repo):
                yield marker.parent


def _of_conda(repo: Path) -> Iterator[Path]:
    listing = Path.home() / ".conda/environments.txt"
    for file in (repo / "environment.yml", repo / "environment.yaml"):
        if file.is_file() and listing.is_file():
            names = re.findall(r"""^name:\s*["']?([\w.-]+)""", file.read_text("utf-8-sig", "replace"), re.MULTILINE)
            folders = map(Path, listing.read_text("utf-8", "replace").splitlines())
            yield from (folder for folder in folders if folder.name in names)


def _newest_first(folders: list[Path]) -> list[Path]:
    return sorted(folders, key=lambda folder: -folder.lstat().st_mtime)


def _is_for_regraft(folder: Path, repo: Path) -> bool:
    """One that the user works in is theirs, even with regraft installed there too."""
    folder = folder.resolve()
    if folder != Path(sys.prefix).resolve() or repo.resolve() == folder.parent:
        return False
    is_in_our_clone = Path(__file__).resolve().is_relative_to(folder.parent / "src")
    return is_in_our_clone or any((folder / receipt).exists() for receipt in _TOOL_RECEIPTS)


def _on_the_path(repo: Path) -> Path:
    folders = [folder for folder in os.get_exec_path() if not _is_for_regraft(Path(folder).parent, repo)]
    found = shutil.which("python3", path=os.pathsep.join(folders))
    return _behind_shim(Path(found).absolute(), repo) if found else Path(sys.executable).resolve()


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
