"""With `--update-tests`, the tests follow the code. New names are the structural proposer's to find."""

from regraft.asg.patch import between, edits_of
from regraft.asg.source import Edit, Source
from regraft.asg.surgery.performing import edit_spans
from regraft.reflect.model.protocol import Model
from regraft.reflect.propose.candidate import Attempt, Candidate, Lead, Proposal, Situation
from regraft.reflect.propose.outdated.calls import calls_updated
from regraft.reflect.propose.outdated.values import expectation_updated
from regraft.reflect.propose.proposer import Terms

# A test stops at its first failed check, so each round mends one of each test's.
_MOST_ROUNDS = 20


class Updating:
    name = "update"
    terms = Terms(edits_code=False, edits_tests=True)

    def leads(self, situation: Situation, model: Model) -> list[Lead]:
        return [Lead(situation.suspect, 5000)]

    def propose(self, situation: Situation, model: Model, attempt: Attempt) -> Proposal:
        sources = situation.graph.sources
        changed = _edited({}, situation, calls_updated(situation))
        summary = "call the code as it is now written" if changed else "expect what the code now does"
        spared = situation.change.breakage.never_passed if situation.change and situation.change.breakage else ()
        failing = [result for result in situation.outcome.failing if result.id not in spared]
        for _ in range(_MOST_ROUNDS):
            if changed and failing:
                files = {path: source.data for path, source in changed.items()}
                failing = [each for each in situation.python.run(files, [each.id for each in failing]) if each.failing]
            current = {**sources, **changed}
            edits = [edit for result in failing for edit in expectation_updated(situation, current, result)]
            if not edits:
                break
            changed = _edited(changed, situation, edits)
        operations = edit_spans(edits_of(between(sources, changed)))
        return Proposal((Candidate(operations, f"{summary}, in {', '.join(changed)}", 0.95),) if operations else ())


PROPOSERS = (Updating(),)


def _edited(changed: dict[str, Source], situation: Situation, edits: list[Edit]) -> dict[str, Source]:
    """Cases of one test may want different things of one place, and the first has its way."""
    current, places = {**situation.graph.sources, **changed}, dict[tuple[str, int], Edit]()
    for edit in edits:
        places.setdefault((edit.file, edit.start), edit)
    files = {edit.file for edit in edits}
    return changed | {file: current[file].edited(e for e in places.values() if e.file == file) for file in files}
