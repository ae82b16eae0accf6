"""What a test run reports. Paths inside the repo are relative to it, with forward slashes."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

Status = Literal["passed", "failed", "skipped", "xfailed", "crashed", "hung"]
Lines = dict[str, tuple[int, ...]]
# Caller's file, the line of the call, callee's file, and a line that starts the callee (def or first decorator).
Calls = tuple[tuple[str, int, str, int], ...]
# The id of the result that stands for pytest stopping before it collects, as when conftest.py cannot be imported.
STARTUP = "<startup>"
# The id of the result that stands for pytest exiting with a failure though no test failed.
SESSION = "<session>"
# The id of the result that stands for the user's command.
COMMAND = "<command>"
# The error of a test that was stopped while it waited, and used next to no CPU time.
WAITING = "StillWaiting"
# In place of a secret.
MASK = "***"
# In place of an error's name, for a varied call that did not end.
ENDLESS = "<endless>"


class OutOfTime(Exception):
    """The deadline passed before the tests ended. With a message, it passed during something else."""


class Frame(Struct, frozen=True):
    file: str
    line: int
    function: str
    in_repo: bool
    code: str = ""
    # Short reprs of the local variables, for frames in the repo.
    values: dict[str, str] = {}


class Failure(Struct, frozen=True):
    """`frames` run from the outermost to where it was raised or hung; a SyntaxError's place is the last."""

    error: str
    message: str
    frames: tuple[Frame, ...] = ()
    # Short reprs of the two sides of a failed comparison, in the order written.
    compared: tuple[str, str] | None = None
    # What was being handled when this was raised.
    cause: "Failure | None" = None
    # The status and body of an HTTP response that the test held.
    response: str = ""


class Sample(Struct, frozen=True):
    """One call of a function, and what came of it. Its texts are cut short, and its digests are of the whole values."""

    function: str
    # Stands for the function and its arguments, in every version of the code.
    key: str
    # The key of the test's own call, if this one was made by varying that.
    origin: str
    arguments: dict[str, str]
    returned: str
    # The name of the error, or ENDLESS.
    raised: str
    printed: str
    # The arguments, or their attributes, that the call changed, as it left them.
    changed: dict[str, str]
    # Stand for what it returned, raised and printed, and for what it changed.
    result: str
    effect: str
    # Those of the function itself that ran.
    lines: tuple[int, ...]


class Reach(Struct, frozen=True):
    """Something outside the repo that its code asked for. "variables" is all of them, as a child process gets them."""

    kind: Literal["variable", "variables", "path", "program", "host", "address", "socket"]
    name: str
    # Whether the path is there in the sandbox.
    found: bool
    # Whether it was asked for only before the tests began.
    on_import: bool
    # The repo's file that asked.
    file: str


class TestResult(Struct, frozen=True, omit_defaults=True):
    """A test, or a file that could not be collected, or STARTUP. An error in a fixture or subtest fails its test."""

    id: str
    status: Status
    seconds: float = 0.0
    kind: Literal["test", "doctest", "collection"] = "test"
    # The file that defines the test.
    file: str = ""
    failure: Failure | None = None
    samples: tuple[Sample, ...] = ()
    # By this test or earlier in its process, in a run that was asked to notice.
    reached: tuple[Reach, ...] = ()
    # Whether it uses a fixture or an object that outlives it. Only a traced run says.
    shares_state: bool = False

    @property
    def failing(self) -> bool:
        return self.status in ("failed", "crashed", "hung")


class Trace(Struct, frozen=True):
    """What ran in the repo's own files."""

    # By test id, with those of its fixtures, even if they ran once for many tests. A result of kind "collection" has
    # the lines that ran while it was being imported.
    lines: dict[str, Lines] = {}
    # Lines that ran outside any test: on import and collection.
    import_lines: Lines = {}
    calls: Calls = ()
    # For a test that failed, beside each of its `lines` a number that says when the line first ran.
    turns: dict[str, Lines] = {}
    # Those made on import and collection, each from the nearest frame in the repo.
    import_calls: Calls = ()
    # Whether the suite was too long to trace every test.
    is_partial: bool = False

    def __or__(self, other: "Trace") -> "Trace":
        files = self.import_lines.keys() | other.import_lines.keys()
        imports = {file: {*self.import_lines.get(file, ()), *other.import_lines.get(file, ())} for file in files}
        return Trace(
            self.lines | other.lines,
            {file: tuple(sorted(imports[file])) for file in sorted(files)},
            tuple(sorted({*self.calls, *other.calls})),
            self.turns | other.turns,
            tuple(sorted({*self.import_calls, *other.import_calls})),
            self.is_partial or other.is_partial,
        )


class Outcome(Struct, frozen=True):
    results: tuple[TestResult, ...]
    seconds: float
    trace: Trace = Trace()
    # pytest's `testpaths` and `python_files`, and whether its options turn coverage on.
    test_paths: tuple[str, ...] = ()
    test_patterns: tuple[str, ...] = ()
    measures_coverage: bool = False
    # The variables that were let through because the tests asked for them.
    variables: tuple[str, ...] = ()
    # Tests that failed, and then passed with the same code in the same order.
    unstable: tuple[str, ...] = ()
    # For each test that failed or was skipped for want of something that the sandbox hides, what to allow.
    hidden: dict[str, str] = {}
    # The earlier tests that a test builds on.
    preludes: dict[str, tuple[str, ...]] = {}

    @property
    def failing(self) -> tuple[TestResult, ...]:
        return tuple(result for result in self.results if result.failing)

    @property
    def passed(self) -> frozenset[str]:
        return frozenset(result.id for result in self.results if result.status == "passed")

    def updated(self, results: Iterable[TestResult]) -> "Outcome":
        """With other results for some of its tests."""
        newer = {result.id: result for result in results}
        return replace(self, results=tuple(newer.get(result.id, result) for result in self.results))


class Call(Struct, frozen=True):
    """One call of a watched function, as short reprs."""

    arguments: dict[str, str]
    returned: str | None = None
    raised: str | None = None
    # Its local variables as it ended.
    values: dict[str, str] = {}
