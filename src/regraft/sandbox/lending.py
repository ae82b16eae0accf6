"""regraft's own pytest, lent to an interpreter that has none. Nothing is installed."""

from importlib.metadata import files, metadata
from importlib.util import find_spec
from pathlib import Path

from packaging.specifiers import SpecifierSet

from regraft.errors import RegraftError
from regraft.sandbox.environments import install_command
from regraft.sandbox.interpreter import Interpreter

_PYTEST = ("pytest", "_pytest", "pluggy", "iniconfig", "packaging", "pygments", "py")
_DESCRIBED = ("pytest", "pluggy")
_BEFORE_3_11 = ("exceptiongroup", "tomli", "typing_extensions")


def lend_pytest(interpreter: Interpreter, folder: Path) -> list[Path]:
    """Fills `folder` with links, and returns where they lead."""
    version = ".".join(map(str, interpreter.version))
    if version not in SpecifierSet(metadata("pytest")["Requires-Python"]):
        raise RegraftError(
            f"{interpreter.executable} has no pytest, and regraft's is too new for Python {version}: "
            f"run `{install_command(Path(interpreter.executable), 'pytest')}`."
        )
    lent = [_module(name) for name in (*_PYTEST, *(_BEFORE_3_11 if interpreter.version < (3, 11) else ()))]
    # pytest asks for their versions.
    lent += [Path(file.locate()).parent for name in _DESCRIBED for file in files(name) or () if file.name == "METADATA"]
    folder.mkdir()
    for path in lent:
        (folder / path.name).symlink_to(path)
    return lent


def _module(name: str) -> Path:
    spec = find_spec(name)
    assert spec and spec.origin
    return Path(spec.origin).parent if spec.submodule_search_locations else Path(spec.origin)
