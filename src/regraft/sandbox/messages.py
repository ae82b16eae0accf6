"""What regraft and the probe say to each other, one line of JSON at a time."""

from typing import Literal

from msgspec import Struct

from regraft.sandbox.outcome import Call, Calls, Failure, Lines, TestResult

# Seconds of CPU time, and on the clock.
Limit = tuple[float, float]
# A name for each, by its file and the line that starts it (`def` or the first decorator).
Functions = dict[str, dict[int, str]]


class Job(Struct, frozen=True, kw_only=True):
    # None is every test.
    tests: tuple[str, ...] | None
    # How many of them, from the first, end the job unless they pass.
    required: int = 0
    startup: Limit
    limit: Limit
    limits: dict[str, Limit] = {}
    # A candidate's job: only the verdicts count, and pytest is left as soon as they are known.
    hurried: bool = False
    # Whether fixtures are torn down and pytest's session is finished even so.
    tidy: bool = False
    # Tests to run before a test, with no verdict, unless they have run already.
    preludes: dict[str, tuple[str, ...]] = {}
    # The ids that parametrized tests had in an earlier run, by the id less its parameters.
    known_ids: dict[str, tuple[str, ...]] = {}
    # Whether results say what the code reached for.
    notice: bool = False
    # Whether pytest-cov is left on.
    coverage: bool = False
    # Whether frames come with their variables.
    values: bool = True
    # The files that differ from those that the server started on.
    changed: tuple[str, ...] = ()
    trace: bool = False
    # After this long, the rest runs plainly.
    trace_seconds: float | None = None
    calls: bool = False
    # Whether a failure comes with the last error that a library caught from the repo's code.
    catches: bool = False
    # Which part of the test files to take, and of how many.
    share: tuple[int, int] = (0, 1)
    watch: tuple[str, int, int] | None = None
    sampled: Functions = {}
    # Whether the sampled calls are also made with varied arguments.
    varies: bool = False
    # In place of tests: a kind of question for the interpreter, and what to ask it of.
    inquiry: tuple[str, tuple[str, ...]] | None = None
    # For a process that takes over from one that died: how many tests to pass over, which collectors to leave
    # alone, and the file and function of each hang so far.
    done: int = 0
    uncollectable: tuple[str, ...] = ()
    hung_in: tuple[tuple[str, str], ...] = ()

    @property
    def files(self) -> set[str]:
        """Those that must be collected."""
        earlier = (id for prelude in self.preludes.values() for id in prelude)
        return {id.partition("::")[0] for id in (*(self.tests or ()), *earlier)}


class Event(Struct, frozen=True):
    """`lines`, `turns`, the calls and `watched` are what was seen since the event before."""

    event: Literal[
        "began",  # id, kind, file
        "ended",  # result
        "configured",  # test_paths, test_patterns, measures_coverage
        "collected",  # count
        "absent",  # id, collects: it was asked for, and is no test
        "untraced",  # the time for tracing is up
        "finished",
        "abandoned",
        "invalid",  # failure: a changed file does not compile
        "answered",  # answer: JSON, for an inquiry
        "refused",  # reason: pytest's own
        "ready",  # a fork server has collected
        "declined",  # a fork server cannot do this soundly
        "exited",  # code, killed: from the parent of the process that did the job
        "gone",  # the whole jail has ended
    ]
    id: str = ""
    kind: Literal["test", "doctest", "collection"] = "test"
    file: str = ""
    result: TestResult | None = None
    failure: Failure | None = None
    count: int = 0
    test_paths: tuple[str, ...] = ()
    test_patterns: tuple[str, ...] = ()
    measures_coverage: bool = False
    collects: bool = False
    reason: str = ""
    answer: str = ""
    code: int = 0
    killed: bool = False
    lines: Lines = {}
    turns: Lines = {}
    calls: Calls = ()
    import_calls: Calls = ()
    watched: tuple[Call, ...] = ()
