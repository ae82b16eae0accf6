"""A run that this process holds: starting, resuming or forking it, and moving it step by step to its end."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from msgspec import UNSET
from msgspec.structs import replace

from regraft.errors import RegraftError
from regraft.reflect.engine import home
from regraft.reflect.engine.change import Change, merged
from regraft.reflect.engine.confirming import proving_seconds
from regraft.reflect.engine.contest import to_weigh_again
from regraft.reflect.engine.resources import Resources
from regraft.reflect.engine.route import Step, route
from regraft.reflect.engine.settings import Settings, amended
from regraft.reflect.engine.state import Ending, State
from regraft.reflect.engine.steps.conclude import with_doubted
from regraft.reflect.engine.steps.fetch import fetch
from regraft.reflect.engine.store import Store
from regraft.sandbox.environments import find_python
from regraft.sandbox.isolation import fallback_notice
from regraft.sandbox.session import OutOfTime


class Watcher:
    """Is told how a run is getting on. This one keeps quiet."""

    def starting(self, step: str, state: State) -> None: ...

    def finished(self, step: str, change: Change) -> None: ...

    def notify(self, message: str) -> None: ...


class Run:
    def __init__(self, store: Store, state: State, watcher: Watcher) -> None:
        self.store, self.state, self.watcher = store, state, watcher

    def record(self, step: str, change: Change) -> None:
        state = merged(self.state, change)
        is_first_look = state.backend != self.state.backend
        self.store.save(step, change, state)
        self.state = state
        self.watcher.finished(step, change)
        if is_first_look and (notice := fallback_notice(state.settings.policy, state.backend)):
            self.watcher.notify(notice)

    def advance(self) -> None:
        """Take steps until the run ends. An error ends it too, in a way that `go_on` takes back."""
        try:
            with Resources(
                home.repo_root(self.state.repo), self.state.settings, self.store, self.watcher.notify
            ) as resources:
                if self.state.fingerprint and self.state.fingerprint != resources.fingerprint:
                    self.watcher.notify("The repo has changed since this run last saw it, so it is observed again.")
                    self.record("resume", Change("the repo has changed", start_over=True))
                while step := route(self.state):
                    self.watcher.starting(step.__name__, self.state)
                    try:
                        self.record(step.__name__, self._take(step, resources))
                    except RegraftError as error:
                        # An error must not cost the user a patch that passes.
                        ending = with_doubted(self.state, resources, Ending("error", str(error)))
                        self.record("error", Change(str(error), ending=ending))
        except RegraftError as error:
            self.record("error", Change(str(error), ending=Ending("error", str(error))))

    def _take(self, step: Step, resources: Resources) -> Change:
        started = time.monotonic()
        resources.deadline = started + self.state.seconds_left
        resources.proving_seconds = proving_seconds(self.state)
        try:
            change = step(self.state, resources)
        except OutOfTime as error:
            on_what = f" on {error}" if error.args else ""
            stop = f"The budget of {self.state.max_seconds:g} seconds is spent{on_what}."
            change = Change("out of time", stop=stop)
        # The time budget starts once the model is on disk.
        seconds = 0 if step is fetch else time.monotonic() - started
        return replace(change, spent=replace(change.spent, seconds=seconds))

    def go_on(self, options: Mapping[str, Any]) -> None:
        """Resume, with other settings if any are given. A run that has ended opens again only for a reason."""
        state = self.state
        if state.decision in ("applying", "applied", "undoing"):
            return
        settings = amended(state.settings, options)
        failed = state.ending and (state.ending.status == "error" or state.model_error)
        if settings != state.settings or failed:
            self.record("resume", _reopened(state, settings))
        self.advance()


def _reopened(state: State, settings: Settings) -> Change:
    old = state.settings
    other_model = (settings.model, settings.model_name) != (old.model, old.model_name)
    summary = "with other settings" if settings != old else "after an error"
    change = Change(summary, settings=settings, model="" if other_model else UNSET, model_error="")
    mendable = any(version.weight and state.to_mend(version) for version in state.versions)
    if settings.update_tests != old.update_tests:
        return replace(change, start_over=True)
    if state.ending and state.ending.status == "repaired" and state.decision == "waiting":
        return change
    is_only_time = replace(settings, max_seconds=None) == replace(old, max_seconds=None)
    if is_only_time and state.ending and state.ending.is_unproven and state.decision in ("none", "waiting"):
        return replace(change, ending=None, decision="none")
    if settings.policy != old.policy or not mendable or state.decision in ("rejected", "undone"):
        return replace(change, start_over=True)
    change = replace(change, stop="", ending=None, decision="none")
    if not other_model and settings.hint == old.hint:
        return change
    # The questions are new ones now, so each live version gets a new plan.
    return replace(
        change,
        work=None,
        contenders=to_weigh_again(state.contenders),
        versions=tuple(replace(version, groups=None) for version in state.versions if version.weight),
        plan=tuple(
            replace(each, question="", status="pruned", note="planned again")
            if each.status == "open"
            else replace(each, question="")
            for each in state.plan
        ),
    )


@contextmanager
def started(repo: Path, settings: Settings, watcher: Watcher) -> Iterator[Run]:
    settings = replace(settings, python=str(find_python(repo, settings.python)))
    with _created(repo) as store:
        run = Run(store, State(store.path.stem, str(repo), settings), watcher)
        run.record("start", Change(f"run {run.state.run}"))
        yield run


@contextmanager
def opened(run: str, watcher: Watcher) -> Iterator[Run]:
    path = home.run_path(run)
    with home.claimed(path), Store(path) as store:
        yield Run(store, store.state(), watcher)


@contextmanager
def forked(parent: str, step: int, watcher: Watcher) -> Iterator[Run]:
    """A new run from the checkpoint after one of another's steps. It has written nothing to the repo."""
    with Store(home.run_path(parent)) as old:
        state = old.state(step)
        with _created(Path(state.repo)) as store:
            store.copy_from(old, step)
            run = Run(store, replace(state, run=store.path.stem, forked_from=f"{parent}@{step}"), watcher)
            waiting = state.ending and state.ending.believed
            summary = f"run {run.state.run}, from step {step} of {parent}"
            run.record("fork", Change(summary, decision="waiting" if waiting else "none"))
            yield run


@contextmanager
def _created(repo: Path) -> Iterator[Store]:
    """A run whose first step could not be saved leaves nothing."""
    path = home.new_run_path(repo)
    store = None
    try:
        with home.claimed(path), Store(path, create=True) as store:
            yield store
    finally:
        if not (store and store.has_steps):
            for suffix in (".db", ".db-journal", ".lock"):
                path.with_suffix(suffix).unlink(missing_ok=True)
