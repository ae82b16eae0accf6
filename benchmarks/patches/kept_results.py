"""Stand-ins for the sandbox and the model, which ask the real one only for what has not been kept."""

import hashlib
from collections.abc import Iterable, Iterator
from math import inf

import msgspec

from benchmarks.patches.cache import kept
from benchmarks.patches.lab import Lab
from regraft.reflect.gate.evidence.odds import Odds
from regraft.reflect.model.protocol import BranchingModel
from regraft.sandbox.outcome import Outcome, TestResult
from regraft.sandbox.session import Files, Trial


class KeptTrials:
    def __init__(self, lab: Lab) -> None:
        self._lab = lab

    def try_each(
        self, base: Files, known: Outcome, trials: Iterable[Trial], *, deadline: float
    ) -> Iterator[tuple[TestResult, ...]]:
        """A trial that is asked for twice is run twice."""
        names: list[str] = []
        for trial in trials:
            name = hashlib.sha256(msgspec.msgpack.encode((base, trial))).hexdigest()[:20]
            names.append(name)
            yield self._results(f"trials/{self._lab.project.name}/{name}-{names.count(name)}", base, known, trial)

    def _results(self, name: str, base: Files, known: Outcome, trial: Trial) -> tuple[TestResult, ...]:
        return kept(name, tuple[TestResult, ...], lambda: next(self._lab.sandbox.try_each(base, known, [trial])))


class KeptOdds(Odds):
    def __init__(self, model: BranchingModel) -> None:
        super().__init__(model, inf, inf)

    def log_odds(self, opening: str, code: str) -> float | None:
        name = hashlib.sha256(ascii((self.model.name, opening, code)).encode()).hexdigest()[:20]
        return kept(f"odds/{name}", float | None, lambda: Odds.log_odds(self, opening, code))
