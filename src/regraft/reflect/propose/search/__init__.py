"""Small edits at the suspect lines, ordered by how well each fits what the failing test saw. No model is asked."""

from regraft.asg.surgery.specs import EditSpan, OperationSpec
from regraft.reflect.model.protocol import Model
from regraft.reflect.propose.candidate import Attempt, Candidate, Lead, Proposal, Situation
from regraft.reflect.propose.proposer import Terms
from regraft.reflect.propose.search import calls, constants, guards, names, operators, results, statements, surplus
from regraft.reflect.propose.search.site import Mutation, Site

_KINDS = (
    operators.mutations,
    constants.mutations,
    names.mutations,
    calls.mutations,
    guards.mutations,
    statements.mutations,
    results.mutations,
    surplus.mutations,
)
# For a sure suspect and for a long shot. Past these, what passes is far likelier to be an accident than the fix.
_MOST_CANDIDATES, _FEWEST_CANDIDATES = 240, 30
# The suspicion of a line that the failing test never reached, such as a handler that did not catch.
_UNRUN_LINE = 0.6


class Search:
    name = "search"
    terms = Terms(needs_values=True)

    def leads(self, situation: Situation, model: Model) -> list[Lead]:
        return situation.leads(most=5, promise=20)

    def propose(self, situation: Situation, model: Model, attempt: Attempt) -> Proposal:
        return Proposal(tuple(candidates(situation)))


PROPOSERS = (Search(),)


def candidates(situation: Situation) -> list[Candidate]:
    site = Site(situation)
    if site.root.has_error:
        return []
    best: dict[OperationSpec, Candidate] = {}
    for mutation in (each for kind in _KINDS for each in kind(site)):
        candidate = _candidate(site, mutation)
        (edit,) = candidate.operations
        if edit not in best or candidate.support > best[edit].support:
            best[edit] = candidate
    most = max(_FEWEST_CANDIDATES, round(_MOST_CANDIDATES * situation.suspect.score**0.5))
    return sorted(best.values(), key=lambda candidate: -candidate.support)[:most]


def _candidate(site: Site, mutation: Mutation) -> Candidate:
    line = site.source.line_of(mutation.start)
    return Candidate(
        (EditSpan(site.source.path, mutation.start, mutation.end, mutation.text),),
        f"{mutation.summary} in {site.source.path}:{line}",
        support=mutation.odds * (site.suspicion(line) or _UNRUN_LINE) * site.situation.recency([line]),
    )
