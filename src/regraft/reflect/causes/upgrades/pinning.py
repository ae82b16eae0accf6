"""Whether an older release of a library, or a backport of a module, makes the tests pass. It is tried on a copy."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from importlib.metadata import distributions
from pathlib import Path

from packaging.utils import InvalidName, canonicalize_name
from packaging.version import InvalidVersion, Version

from regraft.reflect.causes.upgrades.reaching import python_that_removed
from regraft.reflect.causes.upgrades.upgrade import Upgrade
from regraft.sandbox.session import Files

_MOST_TRIES = 3


def requirement_before(upgrade: Upgrade, version: str = "") -> str:
    """For pip. Empty where nothing could be installed to bring it back."""
    if upgrade.distribution == "Python":
        # The modules that Python dropped are republished under these names.
        return f"standard-{upgrade.path}" if python_that_removed(upgrade.path) in ("3.12", "3.13") else ""
    try:
        # The name comes from the sandbox, and a path or URL in its place would have pip build something.
        canonicalize_name(upgrade.distribution, validate=True)
        release = Version(version or upgrade.version)
    except (InvalidName, InvalidVersion):
        return ""
    return f"{upgrade.distribution}<{release.major or f'0.{release.minor}'}"


def pin_that_helps(upgrade: Upgrade, python: str, passes: Callable[[Files], bool], deadline: float) -> str:
    """Goes back by major versions. `python` is the version that the tests run on."""
    requirement = requirement_before(upgrade)
    for _ in range(_MOST_TRIES):
        if not (requirement and (fetched := _fetched(requirement, python, deadline))):
            break
        name, version, files = fetched
        if passes(files):
            return f"{name}=={version}"
        requirement = "" if upgrade.distribution == "Python" else requirement_before(upgrade, version)
    return ""


def _fetched(requirement: str, python: str, deadline: float) -> tuple[str, str, Files] | None:
    """Only a wheel, so that none of its code runs outside the sandbox."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-I", "-m", "pip", "install", "--only-binary=:all:", "--no-deps", "--no-compile"]
        command += [f"--python-version={python}", f"--target={folder}", "--", requirement]
        try:
            subprocess.run(
                command, capture_output=True, check=True, cwd=folder, timeout=min(120, deadline - time.monotonic())
            )
        except subprocess.SubprocessError:
            return None
        (found,) = distributions(path=[folder])
        paths = (path for path in Path(folder).rglob("*") if path.is_file())
        return found.name, found.version, {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
