"""Which part of pytest's work is traced, and which tests it counts for."""

from __future__ import annotations

from typing import Any

import pytest

from .collection import Wrapper
from .tracing import Seen, Tracer


class Traced:
    """Switches the tracer on for fixtures and test bodies. A shared fixture counts for each test that uses it."""

    def __init__(self, tracer: Tracer) -> None:
        self._tracer = tracer
        self._shared: dict[Any, Seen] = {}

    def _traced(self) -> Wrapper:
        with self._tracer.switched(True):
            yield

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Wrapper:
        if fixturedef.scope == "function":
            yield from self._traced()
            return
        before = self._tracer.take_lines()
        yield from self._traced()
        self._shared[fixturedef] = self._tracer.take_lines()
        self._tracer.add_lines(self._shared[fixturedef])
        self._tracer.add_lines(before)

    def pytest_fixture_post_finalizer(self, fixturedef: Any) -> None:
        self._shared.pop(fixturedef, None)

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Wrapper:
        self._add_shared(item)  # A test that hangs has no teardown.
        yield from self._traced()

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_teardown(self, item: pytest.Item) -> Wrapper:
        self._add_shared(item)
        yield from self._traced()

    def _add_shared(self, item: pytest.Item) -> None:
        # The request also knows the fixtures that were asked for while the test ran.
        names = getattr(getattr(item, "_request", None), "fixturenames", ())
        for fixture, seen in self._shared.items():
            if fixture.argname in names:
                self._tracer.add_lines(seen)
