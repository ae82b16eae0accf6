"""Turns off the pytest options and habits that get in the way, whoever set them."""

from __future__ import annotations

import glob
import os
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest
from _pytest.config import findpaths

from .channel import Channel

_USUAL_PATTERNS = ["test_*.py", "*_test.py"]
_OVERRIDES: dict[str, object] = {
    "continue_on_collection_errors": True,
    "maxfail": 0,
    "tbstyle": "no",
    # Debuggers, and modes that run no test.
    **dict.fromkeys(("usepdb", "trace", "collectonly", "setuponly", "setupplan", "showfixtures"), False),
    # Choice and order by an earlier run, or by chance.
    **dict.fromkeys(("lf", "failedfirst", "newfirst", "stepwise", "stepwise_skip", "stepwise_reset", "testmon"), False),
    **dict.fromkeys(("randomly_reorganize", "random_order_enabled"), False),
    "random_order_bucket": "none",
    "randomly_seed": 0,
    # Other processes, and second tries.
    **dict.fromkeys(("distload", "looponfail", "forked"), False),
    "numprocesses": 0,
    "dist": "no",
    "tx": [],
    "reruns": 0,
    # Reports.
    **dict.fromkeys(("xmlpath", "htmlpath", "pastebin"), None),
}


class PlainOptions:
    def __init__(self, channel: Channel, test_files: list[str], *, coverage: bool) -> None:
        self._channel, self._test_files = channel, test_files
        self._overrides = _OVERRIDES if coverage else {**_OVERRIDES, "cov_source": []}

    def _override(self, options: object) -> None:
        for name in self._overrides.keys() & vars(options).keys():
            setattr(options, name, self._overrides[name])

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(self, early_config: pytest.Config) -> Generator[None, Any, None]:
        options = early_config.known_args_namespace
        self._channel.send(
            "configured",
            test_paths=early_config.getini("testpaths"),
            test_patterns=early_config.getini("python_files"),
            measures_coverage=bool(getattr(options, "cov_source", None)),
        )
        self._override(options)
        if (patterns := early_config.getini("python_files")) == _USUAL_PATTERNS:
            patterns += [glob.escape(f"{Path.cwd()}/{file}") for file in self._test_files]
        yield

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> Generator[None, Any, None]:
        self._override(config.option)
        yield

    def pytest_sessionstart(self, session: pytest.Session) -> None:
        _discard_output(session.config.pluginmanager.get_plugin("capturemanager"))
        # Other plugins look the reporter up, so it stays registered, but has nothing to report on each test.
        reporter = session.config.pluginmanager.get_plugin("terminalreporter")
        for name in ("logstart", "logreport", "logfinish"):
            for hook in getattr(session.config.hook, f"pytest_runtest_{name}").get_hookimpls():
                if hook.plugin is reporter:
                    hook.function = lambda *_: None


def _discard_output(manager: Any) -> None:
    """Tests see the streams that they always do, but a flood fills neither disk nor memory."""
    capturing = getattr(manager, "_global_capturing", None)
    nothing = os.open(os.devnull, os.O_RDWR)
    for stream in (capturing.out, capturing.err) if capturing else ():
        if hasattr(stream, "targetfd"):
            os.dup2(nothing, stream.tmpfile.fileno())
            stream.snap = str
    os.close(nothing)


def stop_at_fence(root: Path) -> None:
    """An empty pytest.ini above the copy ends the search for configuration. It must not become the root folder."""
    locate = findpaths.locate_config

    def locate_within(*arguments: Any, **keywords: Any) -> Any:
        found = locate(*arguments, **keywords)
        return (root, None, *found[2:]) if found[0] == root.parent else found

    findpaths.locate_config = locate_within
