"""Asks an interpreter about itself, in a jail: it may be the repo's own, and even its start runs code."""

import os
import select
import site
import subprocess
import time
from pathlib import Path

import msgspec
from msgspec.structs import replace

from regraft.errors import RegraftError
from regraft.sandbox.access import readable_with
from regraft.sandbox.backends.protocol import Backend, Jail
from regraft.sandbox.interpreter import Interpreter, installation_of

_OLDEST = (3, 9)
_SECONDS = 60
_MOST_BYTES = 1 << 20


def describe(python: Path, repo: Path, probe: Path, backend: Backend, folder: Path) -> Interpreter:
    """Also compiles the probe for it. `folder` is made, and is all that it may write to beside the probe."""
    empty, home, tmp = (folder / name for name in ("empty", "home", "tmp"))
    for path in (empty, home, tmp):
        path.mkdir(parents=True)
    readable = readable_with([*installation_of(python, repo), *Path(site.getuserbase()).glob("lib/python*")])
    jail = Jail(empty, empty, home, tmp, (probe,), tuple(readable), (), network=False)
    interpreter = _asked(python, probe, backend, jail)
    # An environment that is laid over another has more .pth files there.
    wider = readable_with([*readable, *interpreter.site_folders])
    return interpreter if wider == readable else _asked(python, probe, backend, replace(jail, readable=tuple(wider)))


def _asked(python: Path, probe: Path, backend: Backend, jail: Jail) -> Interpreter:
    command = backend.wrap([str(python), "-E", "-B", str(probe / "describe.py"), str(probe)], jail)
    variables = {name: os.environ[name] for name in ("PATH", "LD_LIBRARY_PATH") if name in os.environ}
    variables |= {"HOME": str(jail.home), "PYTHONUSERBASE": site.getuserbase()}
    try:
        said = _output(command, backend, jail.copy, variables)
        interpreter = msgspec.json.decode(said.rpartition(b"\n")[2], type=Interpreter)
    except (OSError, msgspec.DecodeError, RecursionError):
        raise RegraftError(f"{python} is not a working Python interpreter; name one with --python.") from None
    if interpreter.version < _OLDEST:
        major, minor = interpreter.version
        raise RegraftError(f"{python} is Python {major}.{minor}, and regraft needs 3.9 or later to run the tests.")
    return replace(interpreter, executable=str(python), user_base=site.getuserbase())


def _output(command: list[str], backend: Backend, folder: Path, variables: dict[str, str]) -> bytes:
    nothing, said, until = subprocess.DEVNULL, b"", time.monotonic() + _SECONDS
    with subprocess.Popen(
        command, 0, stdin=nothing, stdout=subprocess.PIPE, stderr=nothing, cwd=folder, env=variables
    ) as process:
        assert process.stdout
        try:
            while (
                len(said) < _MOST_BYTES and select.select([process.stdout], [], [], max(0, until - time.monotonic()))[0]
            ):
                if not (more := process.stdout.read(_MOST_BYTES)):
                    break
                said += more
        finally:
            backend.stop(process)
    return said
