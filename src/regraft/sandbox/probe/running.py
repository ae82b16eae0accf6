"""Runs the collected tests, and gives each one verdict."""

from __future__ import annotations

from contextlib import suppress
from functools import partial
from sys import _getframe
from typing import Any, Callable

import pytest
from _pytest.assertion import util
from _pytest.doctest import DoctestItem

from .channel import Json
from .collection import Collection, Wrapper, file_of
from .naming import as_known
from .reporter import SESSION, Reporter
from .reprs import cut, sides
from .sharing import shares_state

Items = dict[str, list[pytest.Item]]


def _unformatted(*_: object, **__: object) -> str:
    return "failed"


def _turns(
    tests: list[str], preludes: dict[str, list[str]], items: Items
) -> list[tuple[str, list[pytest.Item], list[pytest.Item]]]:
    """Each test's id, the items of its prelude that have not run by then, and its own."""
    turns, ran = [], set()
    for id in tests:
        earlier = [other for other in preludes.get(id, ()) if other not in ran]
        turns.append((id, [item for other in earlier for item in items.get(other, ())], items.get(id, [])))
        ran.update([*earlier, id])
    return turns


def _tear_down(session: pytest.Session) -> None:
    with suppress(BaseException):
        session._setupstate.teardown_exact(None)


class Running:
    def __init__(
        self, reporter: Reporter, collection: Collection, on_collected: Callable[[Items], Callable[[], None]] | None
    ) -> None:
        self._reporter, self._collection, self._on_collected = reporter, collection, on_collected
        self._finished = self._judges_exit = False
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
        items = as_known(items, job["known_ids"])
        tests = list(items) if job["tests"] is None else job["tests"]
        reporter.reaching.importing = False
        reporter.tear_down = partial(_tear_down, session)
        reporter.channel.send("collected", count=len(tests), **reporter.tracer.take())
        self._run(tests, items)
        if afterwards:
            afterwards()
        if job["hurried"] and not job["tidy"]:
            reporter.channel.leave("finished")
        self._finished = True
        # A failure already seen is reason enough for pytest's exit code, and a part of the suite says nothing of it.
        self._judges_exit = job["tests"] is None and not (job["done"] or job["uncollectable"] or session.testsfailed)
        reporter.begin(SESSION)
        if not self._judges_exit:
            reporter.channel.send("finished")
        return True

    def leave(self, exit_code: int) -> None:
        """Once pytest has returned. Threads and exit handlers that tests left behind are not waited for."""
        if not self._finished:
            return
        if self._judges_exit and exit_code not in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED):
            self._reporter.end("failed", {"error": "Failed", "message": f"pytest exits with {int(exit_code)}"})
        self._reporter.channel.leave("finished")

    def _run(self, tests: list[str], items: Items) -> None:
        job = self._reporter.job
        turns = _turns(tests[job["done"] :], job["preludes"], items)
        # Each test's fixtures are torn down only as far as the next one needs.
        following: list[pytest.Item | None] = [None]
        for _, prelude, own in reversed(turns[1:]):
            following.append([*prelude, *own][0] if own else following[-1])
        for index, (id, prelude, own) in enumerate(turns):
            if own:
                passed = self._run_test(id, prelude, own, following[-1 - index])
            else:
                passed = id in self._collection.sound
                self._reporter.channel.send("absent", id=id, collects=passed)
            if not passed and job["done"] + index < job["required"]:
                return

    def _run_test(
        self, id: str, prelude: list[pytest.Item], namesakes: list[pytest.Item], following: pytest.Item | None
    ) -> bool:
        first, reporter = namesakes[0], self._reporter
        kind = "doctest" if isinstance(first, DoctestItem) else "test"
        reporter.begin(id, kind, file_of(first, reporter.paths.root))
        self._run_items(prelude, first)
        self._status = self._failure = None
        reporter.sampler.start()
        self._run_items(namesakes, following)
        shares = reporter.job["trace"] and shares_state(first, reporter.paths)
        if self._status in (None, "failed"):
            reporter.tracer.keep_order()
            failure = self._failure or {"error": "Failed", "message": "pytest reported no pass for it"}
            reporter.end("failed", failure, shares_state=shares)
        else:
            reporter.end(str(self._status), shares_state=shares)
        return self._status == "passed"

    def _run_items(self, items: list[pytest.Item], following: pytest.Item | None) -> None:
        for item, next_item in zip(items, [*items[1:], following]):
            vars(item).update(repr_failure=_unformatted, _repr_failure_py=_unformatted)
            try:
                item.config.hook.pytest_runtest_protocol(item=item, nextitem=next_item)
            except BaseException as error:
                self._reporter.abandon_for("crashed", error)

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
                if caught := self._reporter.tracer.caught():
                    self._failure["cause"] = self._reporter.failures.of_error(caught)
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
