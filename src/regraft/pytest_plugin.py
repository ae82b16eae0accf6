"""`pytest --regraft`: offers a repair after a failing run. pytest always loads this, so it imports little."""

import os
import subprocess
import sys

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("regraft").addoption("--regraft", action="store_true", help="look for a repair if tests fail")


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("regraft") and "REGRAFT_SANDBOX" not in os.environ and not hasattr(config, "workerinput"):
        config.pluginmanager.register(_Offer())


class _Offer:
    failed = stopped_by_user = False

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        # pytest raises a subclass when a file cannot be collected.
        self.stopped_by_user = excinfo.type is KeyboardInterrupt

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        self.failed = bool(session.testsfailed)

    @pytest.hookimpl(trylast=True)
    def pytest_unconfigure(self, config: pytest.Config) -> None:
        """After the summary, when the terminal is free to ask for approval. pytest's exit code stays as it was."""
        if self.failed and not self.stopped_by_user:
            _repair(config)


def _repair(config: pytest.Config) -> None:
    from regraft.reflect.engine.project import arguments_from

    here = config.invocation_params.dir
    root = config.rootpath if config.inipath or not config.rootpath.is_relative_to(here) else here
    words = [word for word in config.invocation_params.args if word != "--regraft"]
    arguments = arguments_from(root, here, words)
    if config.args_source is pytest.Config.ArgsSource.INVOCATION_DIR and root in here.parents:
        arguments.append(str(here.relative_to(root)))
    command = [sys.executable, "-P", "-m", "regraft", "repair", str(root), "--python", sys.executable, "--", *arguments]
    capture = config.pluginmanager.getplugin("capturemanager")
    if capture:
        capture.stop_global_capturing()
    print(flush=True)
    subprocess.run(command, cwd=here, check=False)
