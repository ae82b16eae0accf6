"""What a proposer is told, and what it gives back."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from msgspec import Struct

from regraft.asg.graph import Graph
from regraft.asg.schema import Node
from regraft.asg.surgery.specs import OperationSpec
from regraft.reflect.causes.history.change import Breakage, UserChange
from regraft.reflect.causes.history.renames import RenameKind
from regraft.reflect.causes.symptoms import Symptom, symptoms
from regraft.reflect.causes.upgrades.upgrade import Upgrade
from regraft.reflect.locate.suspect import Suspect
from regraft.reflect.model.tokens import Tokens
from regraft.reflect.protected import Protected
from regraft.sandbox.inquiring import RepoPython
from regraft.sandbox.outcome import Call, Outcome, TestResult

_LEFT_ALONE = 0.2


class Lead(Struct, frozen=True):
    """A node at which a proposer would like a turn."""

    suspect: Suspect
    # Repairs expected for a second spent, were the fault there. Small edits have 20, and a mended reference 10,000.
    promise: float


@dataclass(frozen=True)
class Situation:
    """One group of failures, the clearest first, and one node that may be their cause."""

    graph: Graph
    outcome: Outcome
    failing: tuple[TestResult, ...]
    suspect: Suspect
    # All those of the group, the likeliest first.
    suspects: tuple[Suspect, ...]
    python: RepoPython
    # The last calls of the suspect in the first failing test, for a proposer whose terms ask for them.
    calls: tuple[Call, ...] = ()
    hint: str = ""
    # What the user changed, where git says.
    change: UserChange | None = None
    # Whether the user has said that the code is right, and the tests are out of date.
    updates_tests: bool = False
    # What the installed libraries no longer take.
    upgrades: tuple[Upgrade, ...] = ()

    def may_edit(self, file: str) -> bool:
        return self.updates_tests or file not in self.protected

    @property
    def breakage(self) -> Breakage | None:
        return self.change.breakage_of([result.id for result in self.failing]) if self.change else None

    def recency(self, lines: Iterable[int]) -> float:
        """A factor: less than 1 for lines of the suspect that the user left alone while changing others."""
        return _LEFT_ALONE if self._changed_lines and self._changed_lines.isdisjoint(lines) else 1

    @cached_property
    def _changed_lines(self) -> set[int]:
        """Those of the suspect that broke the tests, or else that the user is working on."""
        uncommitted = self.change.pieces if self.change and not self.change.is_committed else ()
        node, pieces = self.node, self.breakage.pieces if self.breakage else uncommitted
        lines = (line for piece in pieces if piece.file == node.file for line in piece.lines)
        return {line for line in lines if node.start_line <= line <= node.end_line}

    def new_name(self, old: str, *kinds: RenameKind) -> str:
        """Where the user's change states it."""
        renames = self.change.renames if self.change else ()
        return next((each.new for each in renames if each.old == old != each.new and each.kind in kinds), "")

    @property
    def node(self) -> Node:
        return self.graph.node(self.suspect.node)

    @cached_property
    def protected(self) -> Protected:
        return Protected(self.graph, self.outcome)

    @cached_property
    def symptoms(self) -> list[Symptom]:
        return symptoms(self.graph, self.outcome, self.failing)

    def leads(self, most: int, promise: float) -> list[Lead]:
        """At the likeliest suspects."""
        return [Lead(suspect, promise) for suspect in self.suspects[:most]]


class Candidate(Struct, frozen=True):
    """A repair to try. Its operations are made together."""

    operations: tuple[OperationSpec, ...]
    # What it does, for the user: "import math in geo.py".
    summary: str
    # How well the evidence backs it, from 0 to 1.
    support: float


class Exchange(Struct, frozen=True):
    """An earlier answer, and what the gate made of it."""

    answer: str
    verdict: str
    # How many answers the run had had before it.
    number: int = 0


@dataclass(frozen=True)
class Attempt:
    """The limits of one turn."""

    # One for each earlier turn at this hypothesis: its length says which attempt this is.
    earlier: tuple[Exchange, ...]
    seed: int
    # On the clock of time.monotonic().
    deadline: float
    # Prompt and completion together.
    tokens_left: int
    # The same proposer's turns for these failures, at any node, in order.
    all_earlier: tuple[Exchange, ...] = ()


class Proposal(Struct, frozen=True):
    """The candidates of one turn, likeliest first, and what they cost."""

    candidates: tuple[Candidate, ...]
    tokens: Tokens = Tokens()
    answer: str = ""
    # Why the answer gave no candidate, in words that a model can be shown.
    problem: str = ""
    # The ids of other nodes that the answer blames. Each becomes a hypothesis.
    blamed: tuple[str, ...] = ()
    # Whether another turn here would give nothing new.
    is_last: bool = False
