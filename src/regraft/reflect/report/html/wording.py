"""The pages' words for what a run or a graph has only a name for."""

from regraft.reflect.engine.state import Offer
from regraft.reflect.propose.registry import proposer_named
from regraft.reflect.report.result import Result

_DECISIONS = {
    "waiting": "A patch is ready. The run has not changed your code.",
    "applying": "The run was cut off while it wrote the patch, so some files may lack it.",
    "applied": "The patch was written into your code.",
    "rejected": "You turned the patch down, so it was not written.",
    "undoing": "The run was cut off while it took the patch back, so some files may still have it.",
    "undone": "The patch was written, and then taken back.",
}
_STATUSES = {
    "passing": "Your tests pass.",
    "unfinished": "The run has not finished. The run has not changed your code.",
    "error": "The run stopped on an error. The run has not changed your code.",
}
_WAYS = {
    "structural": "Mending names, imports or syntax",
    "search": "Small edits",
    "restore": "Earlier code from git",
    "sides": "One side of the merge conflict",
    "library": "Following a changed library",
    "update": "Updating the tests",
    "missing": "Writing missing code",
}
_STEPS = {
    "start": "Start",
    "fork": "Fork",
    "resume": "Go on",
    "observe": "Run the tests",
    "locate": "Find suspects",
    "plan": "Pick what to try",
    "fetch": "Get the model",
    "propose": "Think of changes",
    "screen": "Try changes",
    "weigh": "Compare patches",
    "audit": "Check a patch",
    "conclude": "Finish",
    "apply": "Write the patch",
    "reject": "Turn it down",
    "undo": "Take it back",
}
_AUDITS = {"regression": "Other tests", "honesty": "No cheating", "security": "Security", "performance": "Speed"}


def headline(result: Result) -> str:
    """What has happened to the user's code."""
    if result.decision in _DECISIONS:
        return _DECISIONS[result.decision]
    if result.status in _STATUSES:
        return _STATUSES[result.status]
    if result.question:
        return "Several patches pass, and the tests cannot say which is right. The run has not changed your code."
    if result.doubted:
        return "There is a patch, but it may be wrong. The run has not changed your code."
    return "No patch was found. The run has not changed your code."


def badge(result: Result) -> str:
    """A run stays `repaired` whatever the user does with its patch, and the code does not."""
    if result.decision in ("rejected", "undone"):
        return result.decision
    if result.status == "unrepaired" and result.doubted:
        return "applied" if result.applied else "doubted"
    return result.status


def patch_name(offer: Offer) -> str:
    return "the doubted patch" if offer.doubt else "the patch"


def way_of(proposer: str) -> str:
    if proposer in _WAYS:
        return _WAYS[proposer]
    return "The model's changes" if proposer_named(proposer).terms.asks_model else f"Changes by {proposer}"


def step_name(step: str) -> str:
    return _STEPS.get(step, step.capitalize())


def audit_name(audit: str) -> str:
    return _AUDITS.get(audit, audit.capitalize())
