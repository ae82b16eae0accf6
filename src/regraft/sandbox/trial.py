"""One candidate against its tests, by the cheapest way that is sound."""

from msgspec import Struct
from msgspec.structs import replace

from regraft.sandbox.limits import Limits
from regraft.sandbox.messages import Functions, Job
from regraft.sandbox.outcome import STARTUP, TestResult
from regraft.sandbox.policy import Policy
from regraft.sandbox.server import Deadline
from regraft.sandbox.worker import Worker
from regraft.sandbox.workspace import Files

_NOTICEABLE_SECONDS = 0.1
# What sampling may add to a test: CPU time, and time on the clock for the forks that vary its calls.
_SAMPLING_SECONDS = (0.5, 5.0)


class Trial(Struct, frozen=True):
    """`files` lie over the base. `required` run in order, and the trial stops at the first that does not pass. If all
    pass, every `optional` runs. An id of kind "collection" passes when it now collects. Code that does not compile
    gives one failed result, with the error "SyntaxError".
    """

    files: Files
    required: tuple[str, ...]
    optional: tuple[str, ...] = ()
    # Each result comes with samples of these functions' calls.
    sampled: Functions = {}


class Trials:
    """Trials over one base."""

    def __init__(self, base: Files, limits: Limits, deadline: Deadline, policy: Policy) -> None:
        self._base, self._limits, self._deadline, self._policy = base, limits, deadline, policy

    def run(self, worker: Worker, trial: Trial) -> list[TestResult]:
        measured = set(self._limits.alone)
        results = self._run(worker, trial)
        doubtful = [result.id for result in results if result.status == "hung" and result.id not in measured]
        slower = [id for id in doubtful if self._is_slower_alone(worker, id)]
        return self._run(worker, trial) if slower else results

    def _run(self, worker: Worker, trial: Trial) -> list[TestResult]:
        if trial.required and len(trial.required) + len(trial.optional) > 1:
            # Most candidates end here, in a server that is small because it has collected one file.
            first = self._swapped(worker, Trial(trial.files, trial.required[:1]))
            if first is None:
                return self._imported(worker, trial)
            if first[0].status != "passed":
                return first
        results = self._swapped(worker, trial)
        return self._imported(worker, trial) if results is None else results

    def _swapped(self, worker: Worker, trial: Trial) -> list[TestResult] | None:
        job, files = self._job(trial), trial.files
        if job.tidy:
            return None  # A server's children would share one session, which each of them would finish.
        is_code = all(path.endswith(".py") and data is not None for path, data in files.items())
        if not job.tests or not all("::" in id for id in job.tests) or not is_code:
            return None
        transcript = worker.run_swapped(self._base, {**self._base, **files}, job, self._deadline)
        return transcript.answers() if transcript else None

    def _imported(self, worker: Worker, trial: Trial) -> list[TestResult]:
        job = self._job(trial)
        transcript = worker.run_imported(self._base, {**self._base, **trial.files}, job, self._deadline)
        if transcript.invalid:
            return [TestResult(job.tests[0] if job.tests else STARTUP, "failed", failure=transcript.invalid)]
        return transcript.answers()

    def _job(self, trial: Trial) -> Job:
        tests = (*trial.required, *trial.optional)
        more_cpu, more_wall = _SAMPLING_SECONDS if trial.sampled else (0, 0)
        limits = self._limits.candidate(tests)
        return Job(
            tests=tests,
            required=len(trial.required),
            startup=self._limits.candidate_startup,
            limit=self._limits.unknown,
            limits={id: (cpu + more_cpu, wall + more_wall) for id, (cpu, wall) in limits.items()},
            hurried=True,
            values=False,
            changed=tuple(path for path, data in trial.files.items() if self._base.get(path, ...) != data),
            sampled=trial.sampled,
            # Code is called with arguments that no test gave it only where it can reach nothing of the user's.
            varies=self._policy.backend != "none" and not self._policy.network,
            tidy=self._policy.network,
            preludes=self._limits.preludes(tests),
            known_ids=self._limits.known_ids(tests),
        )

    def _is_slower_alone(self, worker: Worker, id: str) -> bool:
        """Times the test by itself on the base, once, in case it was its limit that was wrong and not the candidate."""
        known = self._limits.known.get(id)
        if not known or known.status == "hung" or known.kind == "collection":
            return False
        if id not in self._limits.alone:
            job = replace(self._job(Trial({}, (), (id,))), limits={})
            result = worker.run_imported(self._base, self._base, job, self._deadline).answers()[0]
            self._limits.alone[id] = 0.0 if result.status == "hung" else result.seconds
        return self._limits.alone[id] > known.seconds + _NOTICEABLE_SECONDS
