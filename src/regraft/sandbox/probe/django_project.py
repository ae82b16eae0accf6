"""Does for pytest what `manage.py test` does around the tests, through the project's own test runner."""

from __future__ import annotations

import os
import sys
from importlib import import_module
from typing import Any

import pytest

from .collection import Wrapper
from .reporter import Reporter

_SETTINGS = "DJANGO_SETTINGS_MODULE"


class DjangoProject:
    def __init__(self, reporter: Reporter, folder: str, settings: str) -> None:
        self._reporter, self._settings = reporter, settings
        self._folder = (reporter.paths.root + folder).rstrip("/")
        self._runner: Any = None
        self._databases: Any = None

    @pytest.hookimpl(hookwrapper=True)
    def pytest_load_initial_conftests(self, early_config: pytest.Config) -> Wrapper:
        has_pytest_django = hasattr(early_config.known_args_namespace, "ds")
        if not (has_pytest_django and early_config.getini(_SETTINGS)):
            os.environ.setdefault(_SETTINGS, self._settings)
            sys.path.insert(0, self._folder)
        if not has_pytest_django:
            try:
                self._set_up()
            except Exception as error:
                self._reporter.abandon_for("failed", error)
        yield

    def _set_up(self) -> None:
        # Settings tell a test run by `"test" in sys.argv`.
        sys.argv[:] = ["manage.py", "test"]
        import_module("django").setup()
        settings = import_module("django.conf").settings
        self._runner = import_module("django.test.utils").get_runner(settings)(verbosity=0, interactive=False)
        self._runner.setup_test_environment()

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        """Tests that empty the database go after those that roll it back."""
        if self._runner:
            items.sort(key=self._turn)

    def _turn(self, item: pytest.Item) -> int:
        kinds, own = self._runner.reorder_by, getattr(item, "cls", None) or object
        return next((turn for turn, kind in enumerate(kinds) if issubclass(own, kind)), len(kinds))

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        """Before a fork server forks, so that each candidate gets a database in memory for nothing."""
        if not self._runner:
            return
        wanted = [getattr(getattr(item, "cls", None), "databases", ()) for item in session.items]
        every = set(import_module("django.db").connections)
        aliases = every if "__all__" in wanted else {alias for each in wanted for alias in each}
        with self._reporter.tracer.switched(False):
            try:
                self._databases = self._runner.setup_databases(aliases=aliases)
            except (Exception, SystemExit) as error:
                self._reporter.abandon_for("failed", error)

    def pytest_sessionfinish(self) -> None:
        if self._databases:
            self._runner.teardown_databases(self._databases)
