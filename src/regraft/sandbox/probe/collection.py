"""Follows pytest from its start until the tests are collected."""

from __future__ import annotations

from collections.abc import Generator
from hashlib import sha256
from pathlib import Path
from typing import Any

import pytest

from .channel import Json
from .failures import stack_of
from .reporter import STARTUP, Reporter

Wrapper = Generator[None, Any, None]


def file_of(node: pytest.Item | pytest.Collector, root: str) -> str:
    name = str(node.path)
    return name[len(root) :] if name.startswith(root) else name


def _gist(error: BaseException) -> str:
    """argparse puts its usage first."""
    lines = str(error).rpartition(": error: ")[2].strip().splitlines()
    return lines[0].rstrip(".:") if lines else "no reason was given"


class Collection:
    """Collects only the files that hold the tests asked for."""

    def __init__(self, reporter: Reporter, plain_data: list[str]) -> None:
        self._reporter, self._plain_data = reporter, set(plain_data)
        tests = reporter.job["tests"]
        earlier = [id for prelude in reporter.job["preludes"].values() for id in prelude]
        self._wanted = None if tests is None else {id.partition("::")[0] for id in (*tests, *earlier)}
        self._reported = set(reporter.job["uncollectable"])
        # The collectors that gave no trouble.
        self.sound = {STARTUP}

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_cmdline_parse(self) -> Wrapper:
        self._check_startup((yield))

    @pytest.hookimpl(hookwrapper=True)
    def pytest_cmdline_main(self) -> Wrapper:
        self._check_startup((yield))

    @pytest.hookimpl(tryfirst=True)
    def pytest_internalerror(self, excinfo: Any) -> None:
        self._reporter.abandon_for("failed", excinfo.value)

    @pytest.hookimpl(tryfirst=True)
    def pytest_keyboard_interrupt(self, excinfo: Any) -> None:
        self._reporter.abandon_for("crashed", excinfo.value)

    def _check_startup(self, outcome: Any) -> None:
        if not outcome.excinfo:
            return
        error = outcome.excinfo[1]
        if isinstance(error, pytest.UsageError):
            # A warning filter or a plugin that names the repo's code imports it, and pytest calls that a usage error.
            cause = error.__context__
            if cause is None or not (isinstance(cause, (ImportError, SyntaxError, AttributeError)) or self._ran(cause)):
                self._reporter.channel.leave("refused", reason=f"pytest refused to run: {_gist(error)}.")
            error = cause
        self._reporter.abandon_for("failed", error)

    def _ran(self, error: BaseException) -> bool:
        return any(self._reporter.paths[frame.f_code.co_filename] for frame, _ in stack_of(error))

    def pytest_sessionstart(self, session: pytest.Session) -> None:
        if any("::" in argument for argument in session.config.args):
            self._wanted = None  # pytest stops if it does not find what such an argument names.
        session.config.pluginmanager.register(_LeaveOut(self))

    def pytest_ignore_collect(self, collection_path: Path, config: pytest.Config) -> bool | None:
        """To walk through a folder of data can take pytest seconds, in each process."""
        if str(collection_path) not in self._plain_data or config.getoption("doctestglob", None):
            return None
        collectors = (hook.function.__module__ for hook in config.hook.pytest_collect_file.get_hookimpls())
        return all(module.startswith("_pytest.") for module in collectors) or None

    def leaves_out(self, collector: pytest.Collector) -> bool:
        if collector.nodeid in self._reported:
            return True
        is_file = isinstance(collector, pytest.File) and not isinstance(collector, pytest.Package)
        if is_file and self._wanted is not None and collector.nodeid not in self._wanted:
            return True
        own, shares = self._reporter.job["share"]
        return is_file and sha256(ascii(collector.nodeid).encode()).digest()[0] % shares != own

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Wrapper:
        if self.leaves_out(collector):
            yield
            return
        id = collector.nodeid or STARTUP
        file = file_of(collector, self._reporter.paths.root) if Path(collector.path).suffix else ""
        self._reporter.begin(id, "collection", file)
        collector.repr_failure = lambda excinfo: "failed"  # type: ignore[method-assign]
        outcome = yield
        if outcome.excinfo:
            self._reporter.abandon_for("crashed", outcome.excinfo[1])
        report = outcome.get_result()
        if report.passed:
            self.sound.add(id)
        else:
            self.sound.discard(id)
            self._reported.add(collector.nodeid)
            self._reporter.end(report.outcome, self._failure(report))
        self._reporter.begin()

    def _failure(self, report: Any) -> Json | None:
        if report.skipped:
            return None
        raised = getattr(getattr(report, "call", None), "excinfo", None)
        if not raised:
            return {"error": "CollectError", "message": "a plugin could not collect it"}
        with self._reporter.tracer.switched(False):
            return self._reporter.failures.of_error(raised.value)


class _LeaveOut:
    """A plugin of its own, as one object can implement a hook only once."""

    def __init__(self, collection: Collection) -> None:
        self._collection = collection

    @pytest.hookimpl(tryfirst=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> pytest.CollectReport | None:
        if not self._collection.leaves_out(collector):
            return None
        id = getattr(collector, "id", collector.nodeid)
        return pytest.CollectReport(id, "passed", None, [])  # type: ignore[arg-type,unused-ignore]
