"""Past runs: listing them, making good what a crash left, and cleaning them away."""

import shutil
import time
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from regraft.errors import RegraftError
from regraft.reflect.engine import home
from regraft.reflect.engine.approval import HALF_WRITTEN, finish_writing
from regraft.reflect.engine.run import Watcher, opened
from regraft.reflect.engine.state import Decision
from regraft.reflect.engine.store import Store
from regraft.sandbox.session import sweep


class RunSummary(Struct, frozen=True):
    run: str
    # A result's status, or "unfinished", or "unreadable".
    status: str
    # Seconds since 1970.
    started: float
    reason: str = ""
    decision: Decision = "none"


def summaries(repo: Path) -> list[RunSummary]:
    return sorted(map(_summary, home.run_paths(repo)), key=lambda summary: -summary.started)


def _summary(path: Path) -> RunSummary:
    try:
        with Store(path) as store:
            state, started = store.state(), store.started()
    except RegraftError as error:
        return RunSummary(path.stem, "unreadable", path.stat().st_mtime, str(error))
    status, reason = (state.ending.status, state.ending.reason) if state.ending else ("unfinished", "")
    return RunSummary(path.stem, status, started, reason, state.decision)


def finish_interrupted_writes(repo: Path, watcher: Watcher) -> None:
    for summary in summaries(repo):
        if summary.decision in HALF_WRITTEN:
            try:
                with opened(summary.run, Watcher()) as run:
                    finish_writing(run)
                watcher.notify(f"Run {summary.run} was cut off while {summary.decision} its patch. That is now done.")
            except RegraftError as error:
                watcher.notify(f"Run {summary.run} was cut off while {summary.decision} its patch. {error}")


def clean(older_than_days: float, *, waiting: bool) -> list[str]:
    """Remove old runs of every repo, the kept graphs, and what killed runs left. Returns the runs removed."""
    sweep(home.scratch())
    shutil.rmtree(home.graphs_folder(), ignore_errors=True)
    removed = []
    for path in home.run_paths():
        if path.stat().st_mtime > time.time() - older_than_days * 86_400:
            continue
        summary = _summary(path)
        needed = summary.decision == "waiting" and not waiting
        if not (needed or summary.decision in HALF_WRITTEN or summary.status == "unreadable"):
            with suppress(RegraftError), home.claimed(path):
                for suffix in (".db", ".html", ".lock"):
                    path.with_suffix(suffix).unlink(missing_ok=True)
                removed.append(path.stem)
    return removed
