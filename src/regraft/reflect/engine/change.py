"""What a step returns, and the reducer that merges it into the state."""

from typing import TypeVar

from msgspec import UNSET, Struct, UnsetType
from msgspec.structs import replace

from regraft.reflect.engine.settings import Settings
from regraft.reflect.engine.state import Contender, Decision, Ending, Excuse, Hypothesis, Spent, State, Version, Work
from regraft.reflect.gate.verdict import Refusal

Numbered = TypeVar("Numbered", Version, Hypothesis)
# The first few say enough, and every checkpoint holds them.
_MOST_REFUSED = 5
_REPLACED = (
    "settings",
    "backend",
    "model",
    "fingerprint",
    "suite_seconds",
    "work",
    "contenders",
    "model_error",
    "stop",
    "ending",
    "decision",
)


class Change(Struct, frozen=True, omit_defaults=True):
    # For the ledger.
    summary: str
    diff: str = ""
    tests: str = ""
    # Forget what was learnt about the code, and keep what was spent.
    start_over: bool = False
    # Added to the state. A version or hypothesis takes the place of the one with its id.
    versions: tuple[Version, ...] = ()
    plan: tuple[Hypothesis, ...] = ()
    excused: dict[str, Excuse] = {}
    seen: tuple[str, ...] = ()
    rejected: tuple[str, ...] = ()
    fragile: tuple[str, ...] = ()
    refused: tuple[Refusal, ...] = ()
    diagnosis: tuple[str, ...] = ()
    spent: Spent = Spent()
    # Put in place of the state's.
    settings: Settings | UnsetType = UNSET
    backend: str | UnsetType = UNSET
    model: str | UnsetType = UNSET
    fingerprint: str | UnsetType = UNSET
    suite_seconds: float | UnsetType = UNSET
    work: Work | UnsetType | None = UNSET
    contenders: tuple[Contender, ...] | UnsetType = UNSET
    model_error: str | UnsetType = UNSET
    stop: str | UnsetType = UNSET
    ending: Ending | UnsetType | None = UNSET
    decision: Decision | UnsetType = UNSET


def merged(state: State, change: Change) -> State:
    if change.start_over:
        kept = ("run", "repo", "settings", "forked_from", "model", "rejected", "fragile", "suite_seconds", "spent")
        state = State(**{name: getattr(state, name) for name in kept})
    return replace(
        state,
        versions=_by_id(state.versions, change.versions),
        plan=_by_id(state.plan, change.plan),
        excused=state.excused | change.excused,
        seen=state.seen + change.seen,
        rejected=state.rejected + change.rejected,
        fragile=tuple(dict.fromkeys(state.fragile + change.fragile)),
        refused=(state.refused + change.refused)[:_MOST_REFUSED],
        diagnosis=tuple(dict.fromkeys(state.diagnosis + change.diagnosis)),
        spent=state.spent + change.spent,
        **{name: value for name in _REPLACED if (value := getattr(change, name)) is not UNSET},
    )


def _by_id(old: tuple[Numbered, ...], new: tuple[Numbered, ...]) -> tuple[Numbered, ...]:
    return tuple({item.id: item for item in old + new}.values())
