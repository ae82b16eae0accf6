"""A run as users get it: the JSON of `--json`, and the value of `regraft.repair`."""

from typing import Literal

from msgspec import Struct

from regraft.asg.diff import readable_diff
from regraft.asg.surgery.specs import Effect
from regraft.reflect.causes.history.change import Cause
from regraft.reflect.engine.state import Decision, Ending, Excuse, Hypothesis, Offer, State, Status, Version
from regraft.reflect.engine.store import Entry, Store
from regraft.reflect.gate.verdict import Audit, Refusal, Repair
from regraft.reflect.locate.ranking import ranked
from regraft.reflect.locate.suspect import Suspect
from regraft.reflect.model.tokens import Tokens

EXIT_CODES = {"passing": 0, "repaired": 0, "partial": 1, "unrepaired": 1, "unfinished": 1, "error": 2}
_MOST_SUSPECTS = 10


class OperationReport(Struct, frozen=True):
    proposer: str
    summary: str
    # The first node that it touches, and what it does to each.
    node: str
    effects: tuple[Effect, ...]
    # That it is right, by the weighing, and what speaks most for it or against it. None if it was not weighed.
    chance: float | None
    evidence: str | None


class Doubted(Struct, frozen=True):
    diff: str
    reason: str
    # The test that would settle it.
    test: str
    # Whether it takes back a change of the user's.
    undoes: bool
    # Whether there was no time to run the whole suite on it.
    unproven: bool

    @property
    def warning(self) -> str:
        if self.undoes:
            return f"This {self.reason.removeprefix('it ')}. {self.test}"
        return f"Doubted, because {self.reason}. {self.test}".rstrip()


class ChoiceReport(Struct, frozen=True):
    # For `approve --choice`.
    number: int
    result: str
    diff: str
    # Python that asserts this result, or None if the call cannot be written with literals.
    test: str | None


class QuestionReport(Struct, frozen=True):
    """A call on which passing patches disagree."""

    call: str
    choices: tuple[ChoiceReport, ...]


class HypothesisReport(Struct, frozen=True):
    """A hypothesis of the plan."""

    id: int
    # The hypothesis whose patch this one builds on.
    parent: int | None
    # The first failing test of its group.
    test: str
    node: str
    file: str
    qualname: str
    proposer: str
    status: Literal["open", "kept", "pruned"]
    note: str
    attempts: int
    tried: int
    turned_down: int
    values: str


class StepReport(Struct, frozen=True):
    step: int
    name: str
    summary: str
    seconds: float
    tokens: Tokens
    tests: str
    diff: str
    # Whether it only chose or listed what to try, or had nothing to try.
    idle: bool


class Result(Struct, frozen=True):
    run: str
    status: Status | Literal["unfinished"]
    reason: str
    # Why the tests fail, where that is more than a bug.
    diagnosis: tuple[str, ...]
    cause: Cause | None
    # What the patch newly needs, or what to pin.
    advice: tuple[str, ...]
    applied: bool
    decision: Decision
    repo: str
    # None if no model ran.
    model: str | None
    sandbox: str
    forked_from: str | None
    diff: str
    operations: tuple[OperationReport, ...]
    audits: tuple[Audit, ...]
    doubted: Doubted | None
    question: QuestionReport | None
    refused: tuple[Refusal, ...]
    # How many tests pass with the patch that did not before.
    mended: int
    # The first line of each failure that is left, by test.
    failures: dict[str, str]
    excused: dict[str, Excuse]
    # Of the repo as found.
    suspects: tuple[Suspect, ...]
    tokens: Tokens
    answers: int
    candidates: int
    test_runs: int
    seconds: float
    checkpoint_seconds: float
    plan: tuple[HypothesisReport, ...]
    steps: tuple[StepReport, ...]
    # What the first run of the suite took.
    suite_seconds: float
    # That of `--command`, as it runs in the repo's top folder.
    command: str | None

    @property
    def telling_steps(self) -> list[StepReport]:
        return [step for step in self.steps if not step.idle]


def result_of(state: State, store: Store) -> Result:
    ending = state.ending or Ending("error", "The run has not ended.")
    found = state.versions[0] if state.versions else Version(0, "", {})
    final = state.versions[ending.offer.version] if ending.offer else found
    spent = state.spent
    return Result(
        run=state.run,
        status=ending.status if state.ending else "unfinished",
        reason=ending.reason,
        diagnosis=state.diagnosis,
        cause=state.cause,
        advice=ending.advice,
        applied=state.decision == "applied",
        decision=state.decision,
        repo=state.repo,
        model=state.model or None,
        sandbox=state.backend,
        forked_from=state.forked_from or None,
        diff=readable_diff(ending.offer.changes) if ending.offer else "",
        operations=tuple(map(_operation, final.repairs)),
        audits=final.audits,
        doubted=_doubted(ending.doubted) if ending.doubted else None,
        question=_question(ending),
        refused=state.refused,
        mended=final.mended,
        failures=final.failures,
        excused=state.excused,
        suspects=tuple(ranked(list(found.groups or ()))[:_MOST_SUSPECTS]),
        tokens=spent.tokens,
        answers=spent.answers,
        candidates=spent.candidates,
        test_runs=spent.test_runs,
        seconds=round(spent.seconds, 2),
        checkpoint_seconds=round(store.seconds, 3),
        plan=tuple(_hypothesis(state, hypothesis) for hypothesis in state.plan),
        steps=tuple(map(_step, store.ledger())),
        suite_seconds=round(state.suite_seconds, 2),
        command=state.settings.command or None,
    )


def _operation(repair: Repair) -> OperationReport:
    weight, node = repair.weight, repair.effects[0].node if repair.effects else ""
    chance, evidence = (round(weight.chance, 3), weight.reason) if weight else (None, None)
    return OperationReport(repair.proposer, repair.summary, node, repair.effects, chance, evidence)


def _doubted(offer: Offer) -> Doubted:
    return Doubted(readable_diff(offer.changes), offer.doubt, offer.test, offer.undoes, offer.is_unproven)


def _question(ending: Ending) -> QuestionReport | None:
    if not ending.question:
        return None
    choices = []
    for number, (choice, offer) in enumerate(zip(ending.question.choices, ending.choices, strict=True), 1):
        choices.append(ChoiceReport(number, choice.result, readable_diff(offer.changes), choice.test or None))
    return QuestionReport(ending.question.call, tuple(choices))


def _hypothesis(state: State, hypothesis: Hypothesis) -> HypothesisReport:
    suspect = hypothesis.suspect
    return HypothesisReport(
        id=hypothesis.id,
        parent=state.versions[hypothesis.version].origin,
        test=hypothesis.tests[0],
        node=suspect.node,
        file=suspect.file,
        qualname=suspect.qualname,
        proposer=hypothesis.proposer,
        status=hypothesis.status,
        note=hypothesis.note,
        attempts=len(hypothesis.exchanges),
        tried=hypothesis.tried,
        turned_down=hypothesis.turned_down,
        values=hypothesis.values,
    )


def _step(entry: Entry) -> StepReport:
    change = entry.change
    seconds = round(change.spent.seconds, 2)
    spent = change.spent
    is_preparing = entry.name in ("plan", "propose", "screen") or (entry.name == "weigh" and not change.versions)
    idle = is_preparing and not (spent.candidates or spent.tokens.total or change.stop or change.model_error)
    return StepReport(entry.step, entry.name, change.summary, seconds, spent.tokens, change.tests, change.diff, idle)
