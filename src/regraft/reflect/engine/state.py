"""The whole state of a run, as one frozen value. Checkpoints are this, so a new field needs a default."""

from typing import Literal

from msgspec import Struct

from regraft.asg.diff import FileChange
from regraft.reflect.causes.history.change import Cause, UserChange
from regraft.reflect.causes.upgrades.upgrade import Upgrade
from regraft.reflect.engine.settings import Settings
from regraft.reflect.gate.question import Question
from regraft.reflect.gate.verdict import Audit, Finalist, Refusal, Repair
from regraft.reflect.locate.suspect import FailureGroup, Suspect
from regraft.reflect.model.tokens import Tokens
from regraft.reflect.propose.candidate import Candidate, Exchange

Status = Literal["passing", "repaired", "partial", "unrepaired", "error"]
# "applying" and "undoing" are saved before the first file is written, so that a crash can be made good.
Decision = Literal["none", "waiting", "applying", "applied", "rejected", "undoing", "undone"]
# With a longer suite, repairs are tried on the tests near them, and share one run of the whole suite at the end.
LONG_SUITE_SECONDS = 10
# The default budget: time to search, to see the suite fail, to prove a patch, and for a proof that fails.
_USUAL_SECONDS, _SEARCH_SECONDS, _SUITE_RUNS = 300, 240, 3.5
_LONGEST_FIRST_LOOK = 7200


class Version(Struct, frozen=True):
    """The code at one point of the plan: the repo as found, or an earlier version after a repair that was audited."""

    id: int
    # The key of its stored Outcome.
    outcome: str
    # The first line of each failure, by test.
    failures: dict[str, str]
    parent: int | None = None
    # Stands for its code.
    digest: str = ""
    # The hypothesis that led here.
    origin: int | None = None
    repairs: tuple[Repair, ...] = ()
    audits: tuple[Audit, ...] = ()
    # How many tests pass here that did not in the repo as found.
    mended: int = 0
    # How much of the budget its hypotheses deserve, beside those of other versions. At 0 nothing is built on it.
    weight: float = 1.0
    traced: bool = False
    # None until the failures are located.
    groups: tuple[FailureGroup, ...] | None = None
    # What parts its last repair from rivals. The index of each choice is a version.
    question: Question | None = None
    # What the user changed, where git says.
    change: UserChange | None = None
    upgrades: tuple[Upgrade, ...] = ()
    # False while only the tests near its repairs have run on it.
    is_proven: bool = True
    # Whether it was believed, and has been cut down to the repairs that it needs.
    is_trimmed: bool = False

    @property
    def chance(self) -> float:
        """That its last repair is right."""
        weight = self.repairs[-1].weight
        return weight.chance if weight else 0


class Hypothesis(Struct, frozen=True):
    """These failures, at this version, are mended at this node by this proposer."""

    id: int
    version: int
    tests: tuple[str, ...]
    suspect: Suspect
    proposer: str
    promise: float
    # The same for hypotheses of different versions that would put the same question.
    question: str
    status: Literal["open", "kept", "pruned"] = "open"
    note: str = ""
    exchanges: tuple[Exchange, ...] = ()
    tried: int = 0
    # Candidates that passed the failing test, and that the gate then turned down.
    turned_down: int = 0
    # What the suspect was given and gave back in the failing test.
    values: str = ""
    # Those that the model has computed or written for it.
    tokens: int = 0


class Work(Struct, frozen=True):
    """The hypothesis in hand, and how far its candidates have come."""

    hypothesis: int
    # None until it has been asked for them.
    candidates: tuple[Candidate, ...] | None = None
    # Those that only get the tests further.
    finalists: tuple[Finalist, ...] = ()


class Contender(Struct, frozen=True):
    """A patch that passes, among the others for the same failures."""

    hypothesis: int
    finalist: Finalist
    # The "best" of them is one that was weighed and not believed.
    status: Literal["new", "to prove", "weighed", "best"] = "new"
    # None until it is proven.
    version: int | None = None


class Spent(Struct, frozen=True):
    seconds: float = 0.0
    tokens: Tokens = Tokens()
    answers: int = 0
    candidates: int = 0
    test_runs: int = 0

    def __add__(self, other: "Spent") -> "Spent":
        return Spent(*(getattr(self, name) + getattr(other, name) for name in self.__struct_fields__))


class Offer(Struct, frozen=True):
    """A patch as the user gets it: whole files, so that applying it needs nothing else."""

    version: int
    changes: tuple[FileChange, ...]
    doubt: str = ""
    # The test that would settle the doubt.
    test: str = ""
    # Whether it takes back a change of the user's.
    undoes: bool = False
    # Whether the whole suite has yet to run on it.
    is_unproven: bool = False


class Ending(Struct, frozen=True):
    status: Status
    reason: str
    offer: Offer | None = None
    doubted: Offer | None = None
    question: Question | None = None
    # One for each of the question's choices.
    choices: tuple[Offer, ...] = ()
    # What else to do about libraries, in sentences for the user.
    advice: tuple[str, ...] = ()

    @property
    def is_unproven(self) -> bool:
        return bool(self.doubted and self.doubted.is_unproven)

    @property
    def believed(self) -> Offer | None:
        """A doubted patch takes the offer's place once it is written, and is doubted all the same."""
        return self.offer if self.offer and not self.offer.doubt else None


class Excuse(Struct, frozen=True):
    """Why a test is left out of the repair."""

    kind: Literal["unstable", "environment"]
    reason: str


class State(Struct, frozen=True):
    run: str
    repo: str
    settings: Settings
    # "RUN@STEP", for a fork.
    forked_from: str = ""
    backend: str = ""
    model: str = ""
    # Of the repo's code when the first version was observed.
    fingerprint: str = ""
    versions: tuple[Version, ...] = ()
    plan: tuple[Hypothesis, ...] = ()
    work: Work | None = None
    contenders: tuple[Contender, ...] = ()
    refused: tuple[Refusal, ...] = ()
    excused: dict[str, Excuse] = {}
    # Digests of the candidates that have been tried.
    seen: tuple[str, ...] = ()
    # Digests of the versions that the user turned down.
    rejected: tuple[str, ...] = ()
    # Tests that an earlier patch broke unseen, until the whole suite ran.
    fragile: tuple[str, ...] = ()
    # What the first run of the suite took.
    suite_seconds: float = 0.0
    spent: Spent = Spent()
    # Why the tests fail, where that is known, in sentences for the user.
    diagnosis: tuple[str, ...] = ()
    # Why the model is asked no more, after an error.
    model_error: str = ""
    # Why no more is tried.
    stop: str = ""
    ending: Ending | None = None
    decision: Decision = "none"

    def lineage(self, version: Version) -> list[Version]:
        """A version and those that it was built on, the latest first."""
        return [version] if version.parent is None else [version, *self.lineage(self.versions[version.parent])]

    def origin_of(self, version: Version) -> tuple[Hypothesis, Version]:
        """The hypothesis that led to a version, and the version that it was built on."""
        assert version.origin is not None
        hypothesis = self.plan[version.origin]
        return hypothesis, self.versions[hypothesis.version]

    def to_mend(self, version: Version) -> list[str]:
        return [test for test in version.failures if test not in self.excused]

    @property
    def cause(self) -> Cause | None:
        changes = (version.change for version in self.versions if version.change)
        return next((change.breakage.cause for change in changes if change.breakage), None)

    @property
    def unlocated(self) -> Version | None:
        return next((version for version in self.versions if version.weight and version.groups is None), None)

    @property
    def to_prove(self) -> Contender | None:
        return next((each for each in self.contenders if each.status == "to prove"), None)

    @property
    def in_hand(self) -> tuple[Work, Hypothesis, Version]:
        assert self.work
        hypothesis = self.plan[self.work.hypothesis]
        return self.work, hypothesis, self.versions[hypothesis.version]

    @property
    def has_long_suite(self) -> bool:
        return self.suite_seconds > LONG_SUITE_SECONDS

    @property
    def max_seconds(self) -> float:
        if self.settings.max_seconds:
            return self.settings.max_seconds
        if not self.suite_seconds and not self.versions:
            return _LONGEST_FIRST_LOOK
        return max(_USUAL_SECONDS, round(_SEARCH_SECONDS + _SUITE_RUNS * self.suite_seconds))

    @property
    def seconds_left(self) -> float:
        return self.max_seconds - self.spent.seconds
