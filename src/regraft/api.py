"""regraft from Python. An option left as None comes from the repo's `[tool.regraft]`, or is the command's default."""

from collections.abc import Sequence
from os import environ, fspath

from regraft.graphing import Pathname
from regraft.reflect.engine import approval
from regraft.reflect.engine.affected import Affected, find_affected
from regraft.reflect.engine.checking import Check, check_patch
from regraft.reflect.engine.history import finish_interrupted_writes
from regraft.reflect.engine.location import Location, find_location
from regraft.reflect.engine.project import from_the_top, repo_at
from regraft.reflect.engine.run import Watcher, opened, started
from regraft.reflect.engine.settings import amended, repair_settings, repo_settings
from regraft.reflect.report.result import Result, result_of
from regraft.sandbox.policy import Policy

__all__ = ["Affected", "Check", "Location", "Policy", "Result", "affected", "approve", "check", "locate", "repair"]


def repair(
    path: Pathname | None = None,
    *,
    apply: bool = False,
    read_only: bool = False,
    python: Pathname | None = None,
    pytest_args: Sequence[str] | None = None,
    command: str | None = None,
    model: str | None = None,
    model_name: str | None = None,
    hint: str | None = None,
    update_tests: bool = False,
    max_seconds: float | None = None,
    max_tokens: int | None = None,
    max_answers: int | None = None,
    thorough: bool | None = None,
    seed: int | None = None,
    policy: Policy | None = None,
) -> Result:
    """Find and prove a patch. It is written only with `apply`, or by `approve` later.

    With `read_only` nothing is written, not even the rest of a patch that a crash left half written.
    Raises RegraftError if the run cannot start. Once it has, an error is the result's status.
    """
    repo = repo_at(path)
    tests = from_the_top(repo, path, _test_options(python, pytest_args, command, policy))
    asking = {"model": model, "model_name": model_name, "hint": hint, "seed": seed, "update_tests": update_tests}
    budgets = {"max_seconds": max_seconds, "max_tokens": max_tokens, "max_answers": max_answers, "thorough": thorough}
    settings = repair_settings(repo, {**tests, **asking, **budgets})
    if not read_only:
        finish_interrupted_writes(repo, Watcher())
    with started(repo, settings, Watcher()) as run:
        run.advance()
        if apply and not read_only and run.state.decision == "waiting":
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
    path: Pathname | None = None,
    *,
    python: Pathname | None = None,
    pytest_args: Sequence[str] | None = None,
    command: str | None = None,
    policy: Policy | None = None,
) -> Location:
    """Run the tests, and rank the nodes that may be at fault."""
    repo = repo_at(path)
    options = _test_options(python, pytest_args, command, policy)
    return find_location(repo, amended(repo_settings(repo), from_the_top(repo, path, options)))


def check(
    patch: str | bytes,
    path: Pathname | None = None,
    *,
    python: Pathname | None = None,
    pytest_args: Sequence[str] | None = None,
    command: str | None = None,
    policy: Policy | None = None,
) -> Check:
    """The gate's verdict on a unified diff. Nothing is written."""
    repo = repo_at(path)
    options = _test_options(python, pytest_args, command, policy)
    diff = patch.encode(errors="replace") if isinstance(patch, str) else patch
    return check_patch(repo, amended(repo_settings(repo), from_the_top(repo, path, options)), diff)


def affected(path: Pathname | None = None, *, since: str = "HEAD") -> Affected:
    """The nodes and tests that the changes since a commit reach, by the graph."""
    return find_affected(repo_at(path), since)


def _test_options(
    python: Pathname | None, pytest_args: Sequence[str] | None, command: str | None, policy: Policy | None
) -> dict[str, object]:
    policy_or_default = policy or {"backend": environ.get("REGRAFT_SANDBOX_BACKEND") or "auto"}
    return {
        "python": python and fspath(python),
        "pytest_args": pytest_args,
        "command": command,
        "policy": policy_or_default,
    }
