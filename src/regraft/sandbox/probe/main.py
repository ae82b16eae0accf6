"""The probe's start. The mode says how much is done once, before it forks for each job: nothing (fresh), importing
pytest (imported), or collecting too (collected).
"""

from __future__ import annotations

import gc
import importlib
import importlib.util
import json
import os
import resource
import sys
import warnings
from contextlib import suppress
from pathlib import Path

from .channel import Channel, Json
from .paths import RepoPaths
from .reporter import Reporter
from .supervisor import Watchdog
from .swapping import ImportWatcher, loaded_files
from .tracing import Tracer, line_tracer

_OLDEST_PYTEST = 7


def main() -> None:
    settings = json.loads(Path(sys.argv[1]).read_bytes())
    mode, root = sys.argv[2], str(Path.cwd())
    # While pytest is imported, the repo's random.py must not be taken for Python's.
    sys.path.insert(next((at for at, entry in enumerate(sys.path) if entry.endswith("-packages")), len(sys.path)), root)
    if os.access(lent := settings["tools"] + "/lent", os.F_OK):
        sys.path.append(lent)
    _limit(settings["memory_mb"] << 20)
    channel, watchdog = Channel(), Watchdog()
    paths = RepoPaths(root, settings["repo"], settings["environments"], settings["links"])
    if mode != "fresh":
        _import_pytest()
    preloaded = set(loaded_files(paths))
    job = {} if mode == "fresh" else channel.receive()
    if mode == "imported":
        gc.freeze()
        channel.send("ready")
    if mode != "collected":
        job = watchdog.serve(channel, lambda job: mode == "fresh" or preloaded.isdisjoint(job["changed"]))
    tracer = ImportWatcher(paths) if mode == "collected" else _tracer(job, paths)
    reporter = Reporter(channel, watchdog, paths, tracer)
    reporter.take_on(job)
    reporter.begin()
    try:
        if job["inquiry"]:
            from .inquiries import answer

            _put_first(root)
            channel.leave("answered", answer=json.dumps(answer(*job["inquiry"])))
        _require_pytest(channel)
        if job["hurried"]:
            _check_syntax(job["changed"], reporter)
        _run_pytest(settings, reporter, watchdog, preloaded)
    except BaseException as error:
        reporter.abandon_for("failed", error)
    channel.leave("refused", reason="With these arguments, pytest runs no tests.")


def _put_first(root: str) -> None:
    """As `python -m pytest` has it."""
    sys.path.remove(root)
    sys.path.insert(0, root)


def _limit(size: int) -> None:
    for kind, most in ((resource.RLIMIT_DATA, size), (resource.RLIMIT_FSIZE, size), (resource.RLIMIT_CORE, 0)):
        with suppress(ValueError):  # A lower limit is in force already.
            resource.setrlimit(kind, (most, most))


def _require_pytest(channel: Channel) -> None:
    import pytest

    if getattr(pytest, "version_tuple", (0,))[0] < _OLDEST_PYTEST:
        channel.leave("refused", reason=f"{sys.executable} has a pytest older than {_OLDEST_PYTEST}; upgrade it.")


def _import_pytest() -> None:
    from _pytest.config import default_plugins

    for name in ("pytest", "pdb", "unittest", *(f"_pytest.{plugin}" for plugin in default_plugins)):
        importlib.import_module(name)
    for name in ("options", "running", "traced"):
        importlib.import_module(f".{name}", __package__)


def _tracer(job: Json, paths: RepoPaths) -> Tracer:
    if job["watch"]:
        from .watching import Watcher

        return Watcher(paths, *job["watch"])
    if job["catches"]:
        from .catching import Catcher

        return Catcher(paths)
    return line_tracer(paths, job["calls"]) if job["trace"] else Tracer(paths)


def _check_syntax(changed: list[str], reporter: Reporter) -> None:
    for path in (reporter.paths.root + path for path in changed if path.endswith(".py")):
        try:
            with warnings.catch_warnings(), suppress(FileNotFoundError):
                warnings.simplefilter("ignore")
                compile(Path(path).read_bytes(), path, "exec", dont_inherit=True)
        except (SyntaxError, ValueError) as error:
            reporter.channel.leave("invalid", failure={**reporter.failures.of_error(error), "error": "SyntaxError"})


def _run_pytest(settings: Json, reporter: Reporter, watchdog: Watchdog, preloaded: set[str]) -> None:
    import pytest

    from .collection import Collection
    from .command import Command
    from .django_project import DjangoProject
    from .options import PlainOptions, stop_at_fence
    from .running import Running
    from .traced import Traced

    tracer, serve = reporter.tracer, None
    arguments, layout = settings["arguments"], settings["layout"]
    if isinstance(tracer, ImportWatcher):
        from .forkserver import ForkServer

        serve = ForkServer(reporter, watchdog, tracer, preloaded).serve
    collection = Collection(reporter, settings["plain_data"])
    running = Running(reporter, collection, serve)
    options = PlainOptions(reporter.channel, layout["test_files"], coverage=reporter.job["coverage"])
    plugins = [collection, options, running]
    if layout["django"]:
        plugins.append(DjangoProject(reporter, **layout["django"]))
    if settings["command"]:
        plugins.append(Command(reporter, settings))
    if reporter.job["trace"] or reporter.job["watch"] or reporter.job["catches"]:
        plugins.append(Traced(tracer))
    _hide_reprs(tracer)
    stop_at_fence(Path(reporter.paths.root))
    _pose_as_pytest(arguments)
    _put_first(reporter.paths.root[:-1])
    tracer.switch(True)
    running.leave(pytest.main(list(arguments), plugins))


def _hide_reprs(tracer: Tracer) -> None:
    """A failed assertion calls __repr__, which would then seem to run in failing tests alone, and may never return."""
    import unittest.case
    import unittest.util

    from _pytest.assertion import rewrite

    from .reprs import guarded

    describe = rewrite._saferepr
    rewrite._saferepr = tracer.unseen(lambda value: guarded(describe, value))
    rewrite._rewrite_test = tracer.unseen(rewrite._rewrite_test)  # It is slow enough untraced.
    for module in (unittest.case, unittest.util):
        vars(module)["safe_repr"] = tracer.unseen(vars(module)["safe_repr"])


def _pose_as_pytest(arguments: list[str]) -> None:
    """Some tests look at how the program was started."""
    spec = importlib.util.find_spec("pytest.__main__")
    assert spec
    vars(sys.modules["__main__"]).update(__spec__=spec, __file__=spec.origin, __package__="pytest")
    sys.argv[:] = [str(spec.origin), *arguments]
