"""What steps work with and a checkpoint cannot hold: the graph, the sandbox and the model, each opened when needed."""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import cached_property
from math import inf
from pathlib import Path

from regraft.asg.graph import Graph
from regraft.asg.patch import Patch, patched
from regraft.asg.source import Source
from regraft.reflect.engine.home import repo_graph, scratch
from regraft.reflect.engine.questions import Questions
from regraft.reflect.engine.settings import Settings
from regraft.reflect.engine.state import Hypothesis, Version
from regraft.reflect.engine.store import Store
from regraft.reflect.gate.behaviour import Behaviours
from regraft.reflect.gate.context import TrialContext
from regraft.reflect.gate.verdict import Repair
from regraft.reflect.model.choice import open_model
from regraft.reflect.model.protocol import Model
from regraft.sandbox.environments import find_python
from regraft.sandbox.inquiring import RepoPython
from regraft.sandbox.outcome import Call, TestResult
from regraft.sandbox.session import Files, Sandbox
from regraft.sandbox.snapshot import TEST_CONFIGURATION


def open_sandbox(repo: Path, settings: Settings, deadline: float = inf) -> Sandbox:
    python = find_python(repo, settings.python)
    return Sandbox(repo, python, settings.pytest_args, settings.policy, scratch(), deadline, settings.command)


class Resources(ExitStack):
    def __init__(self, repo: Path, settings: Settings, store: Store, notify: Callable[[str], None]) -> None:
        super().__init__()
        self.repo, self.settings, self.store = repo, settings, store
        # When the run's time is up, on the clock of time.monotonic().
        self.deadline = inf
        self.proving_seconds = 0.0
        self.model: Model | None = open_model(settings.model, settings.model_name, notify)
        if self.model:
            self.callback(self.model.close)
        # By outcome, test and node. A second look could differ in an address, and so miss the model's prompt cache.
        self.watched: dict[tuple[str, str, str], tuple[Call, ...]] = {}
        self.questions = Questions()
        self._inquiries: dict[tuple[str, ...], str] = {}
        self._graphs: dict[tuple[Patch, ...], Graph] = {}
        self._behaviours: dict[tuple[str, int, tuple[str, ...]], Behaviours] = {}

    @cached_property
    def sandbox(self) -> Sandbox:
        return self.enter_context(open_sandbox(self.repo, self.settings, self.deadline))

    @cached_property
    def fetched_model(self) -> Model:
        assert self.model
        self.model.fetch()
        return self.model

    @cached_property
    def fingerprint(self) -> str:
        files = {path: source.data for path, source in self.graph().sources.items()}
        files |= {name: path.read_bytes() for name in TEST_CONFIGURATION if (path := self.repo / name).is_file()}
        digests = sorted((path, hashlib.sha256(data).hexdigest()) for path, data in files.items())
        return hashlib.sha256(ascii(digests).encode()).hexdigest()[:16]

    def graph(self, repairs: tuple[Repair, ...] = ()) -> Graph:
        """The repo as found, after some repairs."""
        patches = tuple(repair.patch for repair in repairs)
        if patches not in self._graphs:
            if repairs:
                before = self.graph(repairs[:-1])
                graph = before.updated(patched(before.sources, patches[-1]).values())
            else:
                graph = repo_graph(self.repo)
            self._graphs[patches] = graph
        return self._graphs[patches]

    def changed(self, repairs: tuple[Repair, ...]) -> dict[str, Source]:
        """The files that some repairs touch, as they leave them."""
        changed: dict[str, Source] = {}
        for repair in repairs:
            changed |= patched({**self.graph().sources, **changed}, repair.patch)
        return changed

    def files(self, repairs: tuple[Repair, ...]) -> dict[str, bytes | None]:
        return {path: source.saved for path, source in self.changed(repairs).items()}

    def interpreter(self, version: Version) -> RepoPython:
        files, known = self.files(version.repairs), self.store.outcome(version.outcome)

        def run(changed: Files, tests: Sequence[str]) -> tuple[TestResult, ...]:
            return self.sandbox.run({**files, **changed}, tests=tests, known=known, deadline=self.deadline).results

        def inquire(kind: str, subjects: Sequence[str]) -> str:
            if (key := (kind, *subjects)) not in self._inquiries:
                self._inquiries[key] = self.sandbox.inquire(files, kind, subjects, deadline=self.deadline)
            return self._inquiries[key]

        return RepoPython(inquire, run)

    def context(self, version: Version, hypothesis: Hypothesis) -> TrialContext:
        return TrialContext(
            sandbox=self.sandbox,
            graph=self.graph(version.repairs),
            files=self.files(version.repairs),
            outcome=self.store.outcome(version.outcome),
            targets=hypothesis.tests,
            deadline=self.deadline,
            change=version.change,
            upgrades=version.upgrades,
            updates_tests=self.settings.update_tests,
        )

    def behaviours(self, version: Version, hypothesis: Hypothesis) -> Behaviours:
        context = self.context(version, hypothesis)
        behaviours = self._behaviours.setdefault((version.outcome, version.id, hypothesis.tests), Behaviours(context))
        behaviours.context = context
        return behaviours

    @property
    def proposing_deadline(self) -> float:
        """Early enough to weigh and prove what is found at the last moment."""
        return self.deadline - self.proving_seconds
