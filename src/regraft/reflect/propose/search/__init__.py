"""Small edits at the suspect lines, ordered by how well each fits what the failing test saw. No model is asked."""

from regraft.asg.source import Edit
from regraft.reflect.propose.candidate import Candidate, Situation
from regraft.reflect.propose.search import calls, constants, guards, names, operators, statements
from regraft.reflect.propose.search.site import Mutation, Site

_KINDS = (
    operators.mutations,
    constants.mutations,
    names.mutations,
    calls.mutations,
    guards.mutations,
    statements.mutations,
)
# For a sure suspect and for a long shot. Past these, what passes is far likelier to be an accident than the fix.
_MOST_CANDIDATES, _FEWEST_CANDIDATES = 240, 30
# The suspicion of a line that the failing test never reached, such as a handler that did not catch.
_UNRUN_LINE = 0.6


def propose(situation: Situation) -> list[Candidate]:
    site = Site(situation)
    if site.root.has_error:
        return []
    best: dict[Edit, Candidate] = {}
    for mutation in (each for kind in _KINDS for each in kind(site)):
        candidate = _candidate(site, mutation)
        (edit,) = candidate.patch
        if edit not in best or candidate.support > best[edit].support:
            best[edit] = candidate
    most = max(_FEWEST_CANDIDATES, round(_MOST_CANDIDATES * situation.suspect.score**0.5))
    return sorted(best.values(), key=lambda candidate: -candidate.support)[:most]


def _candidate(site: Site, mutation: Mutation) -> Candidate:
    line = site.source.line_of(mutation.start)
    return Candidate(
        (Edit(site.source.path, mutation.start, mutation.end, mutation.text),),
        f"{mutation.summary} in {site.source.path}:{line}",
        support=mutation.odds * (site.suspicion(line) or _UNRUN_LINE),
    )
