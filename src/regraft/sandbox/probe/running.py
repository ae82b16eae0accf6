"""Runs the collected tests, and gives each one verdict."""

from __future__ import annotations

from os import _exit
from sys import _getframe
from typing import Any, Callable

import pytest
from _pytest.assertion import util
from _pytest.doctest import DoctestItem

from .channel import Json
from .collection import Collection, Wrapper, file_of
from .reporter import Reporter
from .reprs import cut, sides

Items = dict[str, list[pytest.Item]]


def _unformatted(*_: object, **__: object) -> str:
    return "failed"


class Running:
    def __init__(
        self, reporter: Reporter, collection: Collection, on_collected: Callable[[Items], Callable[[], None]] | None
    ) -> None:
        self._reporter, self._collection, self._on_collected = reporter, collection, on_collected
        self._finished = False
        self._status: str | None = None
        self._failure: Json | None = None

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        reporter = self._reporter
        reporter.tracer.switch(False)
        reporter.tracer.imports_are_over()
        items: Items = {}
        for item in session.items:
            items.setdefault(reporter.paths.portable(item.nodeid), []).append(item)
        afterwards = self._on_collected(items) if self._on_collected else None
        job = reporter.job
        tests = list(items) if job["tests"] is None else job["tests"]
        reporter.channel.send("collected", count=len(tests), **reporter.tracer.take())
        self._run(tests, items)
        if afterwards:
            afterwards()
        if job["hurried"]:
            reporter.channel.leave("finished")
        reporter.begin()
        reporter.channel.send("finished")
        self._finished = True
        return True

    @pytest.hookimpl(trylast=True)
    def pytest_unconfigure(self) -> None:
        if self._finished:
            _exit(0)  # Threads and exit handlers that tests left behind are not waited for.

    def _run(self, tests: list[str], items: Items) -> None:
        job = self._reporter.job
        # Each test's fixtures are torn down only as far as the next one needs.
        following: list[pytest.Item | None] = [None]
        for id in reversed(tests[1:]):
            following.append(items[id][0] if id in items else following[-1])
        for index in range(job["done"], len(tests)):
            id = tests[index]
            if id in items:
                passed = self._run_test(id, items[id], following[-1 - index])
            else:
                passed = id in self._collection.sound
                self._reporter.channel.send("absent", id=id, collects=passed)
            if not passed and index < job["required"]:
                return

    def _run_test(self, id: str, namesakes: list[pytest.Item], following: pytest.Item | None) -> bool:
        first, reporter = namesakes[0], self._reporter
        kind = "doctest" if isinstance(first, DoctestItem) else "test"
        reporter.begin(id, kind, file_of(first, reporter.paths.root))
        self._status = self._failure = None
        reporter.sampler.start()
        for item, next_item in zip(namesakes, [*namesakes[1:], following]):
            vars(item).update(repr_failure=_unformatted, _repr_failure_py=_unformatted)
            try:
                item.config.hook.pytest_runtest_protocol(item=item, nextitem=next_item)
            except BaseException as error:
                reporter.abandon_for("crashed", error)
        if self._status in (None, "failed"):
            reporter.tracer.keep_order()
            reporter.end("failed", self._failure or {"error": "Failed", "message": "pytest reported no pass for it"})
        else:
            reporter.end(str(self._status))
        return self._status == "passed"

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self) -> None:
        util._reprcompare = self._note_comparison

    def _note_comparison(self, operator: str, left: object, right: object) -> None:
        """Stands in for pytest's diff of the two sides, which is slow."""
        with self._reporter.tracer.switched(False):
            self._reporter.failures.note_comparison(sides(left, right), _getframe(2))

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, call: Any) -> Wrapper:
        outcome = yield
        if outcome.excinfo or self._failure or not outcome.get_result().failed:
            return
        if call.excinfo:
            with self._reporter.tracer.switched(False):
                self._failure = self._reporter.failures.of_error(call.excinfo.value)
        else:
            self._failure = {"error": "Failed", "message": cut(str(outcome.get_result().longrepr), 500)}

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        is_subtest = hasattr(report, "context")
        if report.failed:
            self._status = "failed"
        elif self._status == "failed" or is_subtest:
            return
        elif report.skipped:
            self._status = "xfailed" if hasattr(report, "wasxfail") else "skipped"
        elif report.passed and report.when == "call":
            self._status = self._status or "passed"
