"""In a Python that the user's command starts: leaves a report of the lines that it ran, and of its crash."""

from __future__ import annotations

import atexit
import json
import os
from pathlib import Path

from .channel import Json
from .failures import Failures
from .paths import RepoPaths
from .tracing import Seen, line_tracer

_ORDERS = json.loads(os.environ["REGRAFT_COMMAND"])
_PATHS = RepoPaths(_ORDERS["root"], _ORDERS["repo"], _ORDERS["environments"], _ORDERS["links"])


def trace() -> None:
    tracer = line_tracer(_PATHS, with_calls=False)
    tracer.imports_are_over()
    atexit.register(lambda: _leave("lines", tracer.take_lines(), None))
    tracer.switch(True)


def report_crash(error: BaseException) -> None:
    failures = Failures(_PATHS)
    failures.with_values = _ORDERS["values"]
    _leave("crash", {}, failures.of_error(error))


def _leave(name: str, seen: Seen, failure: Json | None) -> None:
    lines = {path: list(turns.items()) for path, turns in seen.items()}
    report = json.dumps({"lines": lines, "failure": failure})
    Path(_ORDERS["folder"], f"{os.getpid()}-{name}.json").write_text(report)
