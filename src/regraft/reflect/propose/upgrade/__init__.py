"""Follows a library that has changed, by what the installed one says of itself."""

from regraft.reflect.causes.upgrades.upgrade import Place, Upgrade, met_by
from regraft.reflect.model.protocol import Model
from regraft.reflect.propose.candidate import Attempt, Lead, Proposal, Situation
from regraft.reflect.propose.proposer import Terms
from regraft.reflect.propose.upgrade.adapting import adapt
from regraft.reflect.propose.upgrade.rewiring import rewirings
from regraft.reflect.propose.upgrade.ruff_fixes import ruff_fixes

# Any name lets a file import, so those far less likely than the best wait for a second turn.
_LIKE_THE_BEST = 0.7


class Following:
    name = "library"
    terms = Terms(attempts=2, edits_tests=True)

    def leads(self, situation: Situation, model: Model) -> list[Lead]:
        if _met(situation):
            return [Lead(situation.suspect, 15_000)]
        return [Lead(situation.suspect, 100)] if _raised_at(situation) else []

    def propose(self, situation: Situation, model: Model, attempt: Attempt) -> Proposal:
        upgrade = _met(situation)
        found = rewirings(situation, upgrade) if upgrade else []
        if not (found and found[0].support >= 0.9):
            found += ruff_fixes(situation, upgrade.places if upgrade else _raised_at(situation))
        found.sort(key=lambda candidate: -candidate.support)
        likeliest = [each for each in found if each.support >= _LIKE_THE_BEST * found[0].support]
        return Proposal(tuple(found[len(likeliest) :] if attempt.earlier else likeliest))


class Adapting:
    name = "adapt"
    terms = Terms(attempts=4, asks_model=True)

    def leads(self, situation: Situation, model: Model) -> list[Lead]:
        return [Lead(situation.suspect, 60)] if _met(situation) else []

    def propose(self, situation: Situation, model: Model, attempt: Attempt) -> Proposal:
        upgrade = _met(situation)
        return adapt(situation, upgrade, model, attempt) if upgrade else Proposal(())


PROPOSERS = (Following(), Adapting())


def _met(situation: Situation) -> Upgrade | None:
    return next(iter(met_by(situation.upgrades, [situation.failing[0].id])), None)


def _raised_at(situation: Situation) -> list[Place]:
    """The line of the repo at which a call was refused."""
    failure = situation.failing[0].failure
    frames = [frame for frame in failure.frames if frame.file in situation.graph.sources] if failure else []
    return [(frame.file, frame.line) for frame in frames[-1:] if not frame.code.startswith(("assert", "raise"))]
