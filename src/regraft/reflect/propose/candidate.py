"""What a proposer is told, and what it gives back."""

from dataclasses import dataclass

from msgspec import Struct

from regraft.asg.graph import Graph
from regraft.asg.patch import Patch
from regraft.asg.schema import Node
from regraft.reflect.locate.suspect import Suspect
from regraft.reflect.model.tokens import Tokens
from regraft.sandbox.outcome import Call, Outcome, TestResult


@dataclass(frozen=True)
class Situation:
    """One group of failures, the clearest first, and one node that may be their cause."""

    graph: Graph
    outcome: Outcome
    failing: tuple[TestResult, ...]
    suspect: Suspect
    # The last calls of the suspect in the first failing test. Structural proposers get none.
    calls: tuple[Call, ...] = ()
    hint: str = ""

    @property
    def node(self) -> Node:
        return self.graph.node(self.suspect.node)


class Candidate(Struct, frozen=True):
    """One operation. Its edits stay together."""

    patch: Patch
    # What it does, for the user: "import math in geo.py".
    summary: str
    # How well the evidence backs it, from 0 to 1.
    support: float


class Exchange(Struct, frozen=True):
    """An earlier answer to the same hypothesis, and what the gate made of it."""

    answer: str
    verdict: str


@dataclass(frozen=True)
class Attempt:
    """The terms of one model answer."""

    # One for each earlier answer to this hypothesis: its length says which attempt this is.
    earlier: tuple[Exchange, ...]
    seed: int
    # On the clock of time.monotonic().
    deadline: float
    # Prompt and completion together.
    tokens_left: int


class Proposal(Struct, frozen=True):
    """One model answer: the candidates in it, likeliest first, and what it cost."""

    candidates: tuple[Candidate, ...]
    tokens: Tokens = Tokens()
    answer: str = ""
