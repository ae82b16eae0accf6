"""An embedded model reads the suspect as if it were its own fix, and goes its own way wherever it disagrees."""

import math
from collections.abc import Sequence
from typing import cast

from regraft.asg.patch import Edits
from regraft.asg.surgery.performing import edit_spans
from regraft.asg.surgery.specs import OperationSpec
from regraft.reflect.model.protocol import BranchingModel, Chat, Model
from regraft.reflect.propose.branching.beam import Found, OldText
from regraft.reflect.propose.branching.beam_search import FIRST_PASS_TOKENS, BeamSearch
from regraft.reflect.propose.branching.crossing import crossed
from regraft.reflect.propose.branching.names import NamesAtHand
from regraft.reflect.propose.branching.placing import Placing, placings
from regraft.reflect.propose.candidate import Attempt, Candidate, Lead, Proposal, Situation
from regraft.reflect.propose.prompt import facts, neighbours
from regraft.reflect.propose.prompt.asking import fitted, user
from regraft.reflect.propose.prompt.excerpt import SuspectCode, Window, windows
from regraft.reflect.propose.proposer import Terms

# For each pass. Trying one costs about as much as one token does.
_CROSSINGS = 40
# To read another window costs about as much as these do.
_PASSES_IN_A_STAY = 3


class Branching:
    name = "branch"
    terms = Terms(attempts=12, asks_model=True, needs_values=True, first_turn_cost=3)

    def leads(self, situation: Situation, model: Model) -> list[Lead]:
        return situation.leads(most=5, promise=4) if model.can_branch else []

    def propose(self, situation: Situation, model: Model, attempt: Attempt) -> Proposal:
        return branch(situation, model, attempt)


PROPOSERS = (Branching(),)


def branch(situation: Situation, model: Model, attempt: Attempt) -> Proposal:
    """One pass. Later ones go on to the next likeliest places, and then to the other windows of a long suspect."""
    found = windows(situation) if model.can_branch else []
    if not found:
        return Proposal(())
    stays, passes_here = divmod(len(attempt.earlier), _PASSES_IN_A_STAY)
    rounds, turn = divmod(stays, len(found))
    earlier_passes = rounds * _PASSES_IN_A_STAY + passes_here
    window, decoder = found[turn], cast(BranchingModel, model)
    old_text = OldText(window)
    room = min(model.context(), attempt.tokens_left) - model.count((user(old_text.text),)) - FIRST_PASS_TOKENS
    if not (fit := fitted(model, lambda scale: _question(situation, window, scale), room)):
        return Proposal(())
    reading, spent = decoder.read(fit[0], _opening(window), old_text.text, attempt.deadline)
    names = NamesAtHand(situation.graph, situation.node)
    search = BeamSearch(decoder, reading, old_text, names)
    passes = [search.one_pass(attempt.deadline, attempt.tokens_left - spent.total) for _ in range(earlier_passes + 1)]
    offered = {placing.patch for _, placing in _placings(window.code, passes[:-1])}
    new = [(promise, placing) for promise, placing in _placings(window.code, passes) if placing.patch not in offered]
    candidates, is_last = tuple(_candidates(situation, names, new)), search.is_over and turn == len(found) - 1
    return Proposal(candidates, spent + search.spent, _answer(passes[-1]), is_last=is_last)


def _question(situation: Situation, window: Window, scale: float) -> Chat:
    purpose = facts.clipped(window.code.purpose.partition(". ")[0], int(160 * scale))
    text = facts.paragraphs(
        facts.failure_facts(situation, scale),
        f"This code has a bug{f' ({purpose})' if purpose else ''}:\n{facts.fenced(window.heading + window.text)}",
        facts.call_facts(situation, scale),
        neighbours.helpers(situation, int(4 * scale)),
        "Fix the bug, so that the test passes.",
    )
    return (user(text),)


def _opening(window: Window) -> str:
    return f"Here is the fixed code:\n```python\n{window.heading}"


def _placings(code: SuspectCode, passes: Sequence[Sequence[Found]]) -> list[tuple[float, Placing]]:
    changes = [found for done in passes for found in done]
    changes += crossed(code, changes, _CROSSINGS * len(passes))
    return [(promise, placing) for promise, change in changes for placing in placings(code, change)]


def _candidates(situation: Situation, names: NamesAtHand, placed: Sequence[tuple[float, Placing]]) -> list[Candidate]:
    node, best = situation.node, dict[Edits, Candidate]()
    valid = set(names.compiling(situation.python, list({placing.patch for _, placing in placed if placing.patch})))
    for promise, placing in sorted(placed, key=lambda found: -found[0]):
        imports = names.imports_needed(placing.patch) if placing.patch in valid else None
        if imports is not None:
            operations: tuple[OperationSpec, ...] = (*imports, *edit_spans(placing.patch))
            summary = f"{placing.verb} line {placing.line} of {node.qualname} in {node.file}"
            best.setdefault(placing.patch, Candidate(operations, summary, _support(promise, placing.fit)))
    return sorted(best.values(), key=lambda candidate: -candidate.support)


def _support(promise: float, fit: float) -> float:
    """About 0.6 for what the model would have written by itself, and 0.2 for one chance in thousands."""
    return fit * 0.9 / (1 + math.exp(-(promise + 2) / 3))


def _answer(changes: Sequence[Found]) -> str:
    ordered = sorted(changes, key=lambda found: -found[0])
    return "\n".join(dict.fromkeys("\n".join(line.text for line in change.lines) for _, change in ordered))
