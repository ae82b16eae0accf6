"""regraft from Python. An option left as None comes from the repo's `[tool.regraft]`, or is the command's default."""

from collections.abc import Sequence
from os import PathLike, environ, fspath

from regraft.asg.graph import Graph, build_graph
from regraft.errors import RegraftError
from regraft.reflect.engine import approval
from regraft.reflect.engine.history import finish_interrupted_writes
from regraft.reflect.engine.home import repo_root
from regraft.reflect.engine.location import Location, find_location
from regraft.reflect.engine.run import Watcher, opened, started
from regraft.reflect.engine.settings import amended, repair_settings, repo_settings
from regraft.reflect.report.result import Result, result_of
from regraft.sandbox.policy import Policy

__all__ = ["Graph", "Location", "Policy", "RegraftError", "Result", "approve", "graph", "locate", "repair"]

Pathname = str | PathLike[str]


def repair(
    path: Pathname = ".",
    *,
    apply: bool = False,
    python: Pathname | None = None,
    pytest_args: Sequence[str] | None = None,
    model: str | None = None,
    model_name: str | None = None,
    hint: str | None = None,
    update_tests: bool = False,
    max_seconds: float | None = None,
    max_tokens: int | None = None,
    max_answers: int | None = None,
    seed: int | None = None,
    policy: Policy | None = None,
) -> Result:
    """Find and prove a patch. It is written only with `apply`, or by `approve` later.

    Raises RegraftError if the run cannot start. Once it has, an error is the result's status.
    """
    repo = repo_root(path)
    tests = _test_options(python, pytest_args, policy)
    asking = {"model": model, "model_name": model_name, "hint": hint, "seed": seed, "update_tests": update_tests}
    budgets = {"max_seconds": max_seconds, "max_tokens": max_tokens, "max_answers": max_answers}
    settings = repair_settings(repo, {**tests, **asking, **budgets})
    finish_interrupted_writes(repo, Watcher())
    with started(repo, settings, Watcher()) as run:
        run.advance()
        if apply and run.state.decision == "waiting":
            approval.approve(run)
        return result_of(run.state, run.store)


def approve(run: str, *, doubted: bool = False, choice: int | None = None) -> Result:
    """Write a run's patch, its doubted one, or the one that answers its question.

    Raises RegraftError, with nothing written, if one of its files has changed since.
    """
    with opened(run, Watcher()) as held:
        approval.approve(held, doubted=doubted, choice=choice)
        return result_of(held.state, held.store)


def locate(
    path: Pathname = ".",
    *,
    python: Pathname | None = None,
    pytest_args: Sequence[str] | None = None,
    policy: Policy | None = None,
) -> Location:
    """Run the tests, and rank the nodes that may be at fault."""
    repo = repo_root(path)
    return find_location(repo, amended(repo_settings(repo), _test_options(python, pytest_args, policy)))


def graph(path: Pathname = ".") -> Graph:
    """The graph of a repo's code, none of which runs."""
    return build_graph(repo_root(path))


def _test_options(
    python: Pathname | None, pytest_args: Sequence[str] | None, policy: Policy | None
) -> dict[str, object]:
    default = {"backend": environ.get("REGRAFT_SANDBOX_BACKEND") or "auto"}
    return {"python": python and fspath(python), "pytest_args": pytest_args, "policy": policy or default}
