"""Telling a fault of the environment from a fault of the code. The former never leads to a patch."""

import os
import re
import shlex
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from regraft.asg.graph import Graph
from regraft.asg.surgery.imports import bindings
from regraft.asg.syntax import ancestors, text, walk
from regraft.reflect.causes import errors
from regraft.reflect.causes.distributions import DISTRIBUTIONS
from regraft.reflect.causes.moved_modules import moves
from regraft.reflect.causes.requirements import is_required
from regraft.reflect.causes.unfinished import is_under_test
from regraft.reflect.causes.upgrades.reaching import python_that_removed
from regraft.sandbox.environments import install_command
from regraft.sandbox.hidden import NEEDS_NETWORK
from regraft.sandbox.outcome import SESSION, WAITING, Failure, Frame, TestResult

_PLUGINS = {
    "aiohttp_client": "pytest-aiohttp",
    "anyio_backend": "anyio",
    "benchmark": "pytest-benchmark",
    "django_user_model": "pytest-django",
    "event_loop": "pytest-asyncio",
    "faker": "faker",
    "freezer": "pytest-freezer",
    "fs": "pyfakefs",
    "httpserver": "pytest-httpserver",
    "httpx_mock": "pytest-httpx",
    "mocker": "pytest-mock",
    "qtbot": "pytest-qt",
    "requests_mock": "requests-mock",
    "snapshot": "syrupy",
    "subtests": "pytest-subtests",
    "worker_id": "pytest-xdist",
}


@dataclass(frozen=True)
class _Setting:
    graph: Graph
    python: Path | None
    repo: Path | None

    def install(self, *words: str) -> str:
        return f"`{install_command(self.python, *words) if self.python else shlex.join(['pip', 'install', *words])}`"


def environment_fault(
    graph: Graph, result: TestResult, python: Path | None = None, repo: Path | None = None
) -> str | None:
    """A sentence that says what is wrong and what to do next. None: the fault is the code's.

    `python` is the interpreter to name in a pip command. With `repo`, its declared requirements count as evidence.
    """
    if result.id == SESSION and result.failure:
        return f"No test fails, but the session does ({result.failure.message}): run pytest to see what it objects to."
    setting = _Setting(graph, python, repo)
    for failure in _deciding(result):
        for tell in (_limit, _package, _optional_package, _plugin, _network, _variable, _program, _path, _keyboard):
            if sentence := tell(setting, failure):
                return sentence
    return None


def _deciding(result: TestResult) -> Iterator[Failure]:
    """The failure and what it wraps. An error that a handler ran into by itself wraps nothing: it is the code's."""
    for failure in errors.chained(result):
        yield failure
        if any(frame.in_repo and not frame.code.lstrip().startswith("raise") for frame in failure.frames[-1:]):
            return


def _limit(setting: _Setting, failure: Failure) -> str | None:
    """Only a loop that may never end is blamed for using up the memory."""
    if failure.error == WAITING:
        return f"A test was {failure.message}. If it would have ended, raise --test-seconds and --max-seconds."
    if failure.error == "MemoryError" and not any(_is_in_while_loop(setting.graph, each) for each in failure.frames):
        return "A test needs more memory than the sandbox gives: raise --memory-mb."
    return None


def _is_in_while_loop(graph: Graph, frame: Frame) -> bool:
    if frame.file not in graph.sources:
        return False
    loops = (node for node in walk(graph.sources[frame.file].tree.root_node) if node.type == "while_statement")
    return any(loop.start_point.row < frame.line <= loop.end_point.row + 1 for loop in loops)


def _package(setting: _Setting, failure: Failure) -> str | None:
    if library := errors.missing_system_library(failure):
        return f"The system library {library} cannot be loaded: install it, or let it through with --allow-path PATH."
    missing = errors.missing_module(failure)
    # What a library has lost is for the code that imports it to follow.
    is_lost = "." in missing or python_that_removed(missing)
    if not missing or failure.error == "Failed" or (is_lost and any(frame.in_repo for frame in failure.frames[-1:])):
        return None
    return _missing_package(setting, missing)


def _missing_package(setting: _Setting, missing: str) -> str | None:
    top = missing.partition(".")[0]
    own = {node.id: node.file for node in setting.graph.nodes if node.kind == "module"}
    if homes := [(id, file) for id, file in own.items() if id.partition(".")[0] == top]:
        return _off_the_path(setting, *homes[0]) if missing == top else None
    if top in sys.stdlib_module_names:
        return (
            f"The tests' Python has no standard module {missing}: choose another with --python."
            if missing == top
            else None
        )
    is_listed = bool(setting.repo and is_required(setting.repo, top))
    if not is_listed and (moves(setting.graph, missing) or is_under_test(setting.graph, missing)):
        return None
    if missing != top:
        return f"The installed {top} has no module {missing}: install the version that the repo needs."
    if top not in DISTRIBUTIONS and not is_listed:
        return (
            f"No module {top} is in the repo, installed, or among its requirements. If it is yours to write, create "
            f"an empty {top}.py and run regraft again. If it is a package, add it to the requirements."
        )
    return f"The package {top} is not installed: install it with {setting.install(DISTRIBUTIONS.get(top, top))}."


def _optional_package(setting: _Setting, failure: Failure) -> str | None:
    """After `try: import yaml` and `except ImportError: yaml = None`, the error is about None."""
    frame = next(iter(failure.frames[-1:]), None)
    if frame is None or frame.file not in setting.graph.sources or not errors.is_about_none(failure):
        return None
    attribute = errors.attribute_of_none(failure)
    for found in bindings(setting.graph, setting.graph.sources[frame.file]):
        name, top = found.imported.bound, found.imported.module.partition(".")[0]
        guarded = any(up.type == "try_statement" and f"{name} = None" in text(up) for up in ancestors(found.statement))
        used = re.search(rf"(?<![\w.]){re.escape(name)}" + (rf"\.{attribute}\b" if attribute else r"\("), frame.code)
        if guarded and used and (top not in setting.graph or setting.graph.node(top).kind == "external"):
            return _missing_package(setting, top)
    return None


def _off_the_path(setting: _Setting, module: str, file: str) -> str:
    depth = module.count(".") + file.endswith("__init__.py")
    root = PurePosixPath(*PurePosixPath(file).parts[: -depth - 1])
    return (
        f"The repo's own {module.partition('.')[0]} is not on the tests' import path: install the repo with "
        f"{setting.install('-e', '.')}, or end the command with `-- -o {shlex.quote(f'pythonpath={root}')}`."
    )


def _plugin(setting: _Setting, failure: Failure) -> str | None:
    if errors.lacks_async_plugin(failure):
        return f"Async tests need a pytest plugin: install one, such as with {setting.install('pytest-asyncio')}."
    if not (fixture := errors.missing_fixture(failure)):
        return None
    if fixture in _PLUGINS:
        return f"The fixture {fixture} comes from a plugin: install it with {setting.install(_PLUGINS[fixture])}."
    return f"No fixture {fixture} is in reach of the test: define it, or install the pytest plugin that has it."


def _network(_: _Setting, failure: Failure) -> str | None:
    is_socket = _raised_in(failure).endswith("socket.py") or _is_connecting(failure)
    if errors.is_network_error(failure) or (is_socket and errors.is_denied(failure)):
        return NEEDS_NETWORK
    return None


def _is_connecting(failure: Failure) -> bool:
    return any(re.search(r"\.(connect|bind|socket|sendto)\(", frame.code) for frame in failure.frames[-1:])


def _variable(setting: _Setting, failure: Failure) -> str | None:
    if not (name := errors.missing_key(failure)):
        return None
    from_os = _raised_in(failure) in ("<frozen os>", "os.py") or any(
        "environ[" in frame.code for frame in failure.frames[-1:]
    )
    # A test that sets the variable itself has no need of the user's.
    own = re.compile(rb"""(?:setenv\(|setdefault\()["']%s["']|["']%s["']\s*(?:\]\s*=[^=]|:)""" % ((name.encode(),) * 2))
    if not from_os or any(
        frame.in_repo and frame.file in setting.graph.sources and own.search(setting.graph.sources[frame.file].code)
        for frame in failure.frames
    ):
        return None
    return f"A test needs the environment variable {name}: set it, and pass --allow-env {name}."


def _program(_: _Setting, failure: Failure) -> str | None:
    found = errors.file_error(failure)
    if failure.error == "FileNotFoundError" and found and _raised_in(failure) == "subprocess.py":
        return f"The program {found.path} was not found: install it, or let its folder through with --allow-path PATH."
    if errors.is_unknown_to_the_shell(failure):
        return "The shell did not find a program: install it, or let its folder through with --allow-path PATH."
    return None


def _path(setting: _Setting, failure: Failure) -> str | None:
    found = errors.file_error(failure)
    if found is None or failure.error not in ("OSError", "PermissionError", "FileNotFoundError"):
        return None
    path = Path(found.path)
    if not path.is_absolute() or (setting.repo and path.is_relative_to(setting.repo)):
        return None
    option = f"--allow-path {shlex.quote(str(path if os.access(path, os.F_OK) else path.parent))}"
    if found.reason == "Read-only file system":
        return (
            f"A test writes to {path}, which is read-only in the sandbox: have it use tmp_path, or pass --sandbox none."
        )
    if errors.is_denied(failure):
        return f"A test uses {path}, which the sandbox holds back: pass {option} to let it be read."
    # A file that is missing outside the sandbox too was not hidden by it.
    return f"A test needs {path}, which the sandbox hides: pass {option}." if os.access(path, os.F_OK) else None


def _keyboard(_: _Setting, failure: Failure) -> str | None:
    if failure.error == "EOFError" and any("input(" in frame.code for frame in failure.frames[-1:]):
        return "It waits for the keyboard. Give it its input from a file, as in --command 'python main.py < input.txt'."
    return None


def _raised_in(failure: Failure) -> str:
    """The name of the library file that raised."""
    return "".join(frame.file.rpartition("/")[2] for frame in failure.frames[-1:] if not frame.in_repo)
