"""What the engine knows of a proposer."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from regraft.reflect.model.protocol import Model
from regraft.reflect.propose.candidate import Attempt, Lead, Proposal, Situation


@dataclass(frozen=True)
class Terms:
    # Turns at one node.
    attempts: int = 1
    # It is left out of a run with no model, and stops when the tokens or the answers are spent.
    asks_model: bool = False
    # Whether the failing test is run again, to see the values that reach the suspect.
    needs_values: bool = False
    # It runs only as the `--strategy` of its name, alone, and goes on however often it repeats itself.
    is_baseline: bool = False
    # Whether it takes part in a plain run, and in one with `--update-tests`.
    edits_code: bool = True
    edits_tests: bool = False
    # What the first turn at a node costs, in later turns. It is more than 1 where those reuse its prompt.
    first_turn_cost: float = 1


@runtime_checkable
class Proposer(Protocol):
    name: str
    terms: Terms

    def leads(self, situation: Situation, model: Model) -> Sequence[Lead]:
        """Where it applies to a group of failures, and what it promises there. It may not ask the model."""

    def propose(self, situation: Situation, model: Model, attempt: Attempt) -> Proposal:
        """One turn at `situation.suspect`. It may be called on another thread."""
