"""The doctor command: what regraft would use here, and how to mend what is missing."""

import shlex
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import typer

from regraft.errors import RegraftError
from regraft.reflect.cli import options
from regraft.reflect.cli.output import print_lines
from regraft.reflect.report.text import counted, shown


def doctor(path: options.Repo = None, python: options.Python = None, backend: options.Backend = "auto") -> None:
    """Check the interpreter, the sandbox and the model, and say how to mend what is missing."""
    from regraft.reflect.engine.project import repo_at
    from regraft.reflect.model.health import describe_llama, describe_model

    checks: dict[str, Callable[[], str]] = {
        "sandbox": lambda: _sandbox(backend),
        "interpreter": lambda: _interpreter(repo_at(path), python, backend),
        "llama.cpp": describe_llama,
        "model": describe_model,
        "disk": _disk,
    }
    healthy = True
    for name, check in checks.items():
        try:
            line = shown("ok   ", "green") + shown(f"{name:13}{check()}")
        except RegraftError as error:
            line, healthy = shown("fix  ", "red") + shown(f"{name:13}{error}"), False
        print_lines([line])
    raise typer.Exit(0 if healthy else 1)


def _sandbox(backend: options.BackendName) -> str:
    from regraft.sandbox.isolation import choose_backend, fallback_notice
    from regraft.sandbox.policy import Policy

    name = choose_backend(Policy(backend=backend)).name
    return fallback_notice(Policy(backend=backend), name) or name


def _interpreter(repo: Path, given: str | None, backend: options.BackendName) -> str:
    """Proved by a test of our own, so that none of the repo's code runs."""
    from regraft.reflect.engine.home import scratch
    from regraft.sandbox.environments import find_python
    from regraft.sandbox.policy import Policy
    from regraft.sandbox.session import Sandbox

    python = find_python(repo, given)
    with TemporaryDirectory() as folder:
        Path(folder, "test_doctor.py").write_text("def test_doctor(): pass\n")
        with Sandbox(Path(folder).resolve(), python, (), Policy(backend=backend), scratch()) as sandbox:
            outcome = sandbox.run({})
    pytest = "regraft's pytest, as it has none," if sandbox.lends_pytest else "pytest"
    if not outcome.passed:
        raise RegraftError(f"pytest fails even on an empty test: try `{shlex.quote(str(python))} -m pytest --version`.")
    return f"{python} runs {pytest} in the sandbox"


def _disk() -> str:
    from regraft.reflect.engine import home

    size = sum(path.lstat().st_size for path in home.home().rglob("*"))
    runs = counted(len(home.run_paths()), "run")
    return f"{runs}, {size / 1e6:.0f} MB, in {home.home()}; `regraft clean` removes old ones"
