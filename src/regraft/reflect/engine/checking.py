"""Someone's patch, put through the gate. Nothing is stored or written."""

import dataclasses
from math import inf
from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from regraft.asg.discovery import is_source_path
from regraft.asg.parsing import parse_or_skip
from regraft.asg.patch import Patch, between, source_at
from regraft.asg.source import Source
from regraft.asg.unified import files_after
from regraft.errors import RegraftError
from regraft.reflect.causes.history.repository import top_of
from regraft.reflect.engine.location import Findings, examine
from regraft.reflect.engine.resources import open_sandbox
from regraft.reflect.engine.settings import Settings
from regraft.reflect.engine.state import Status
from regraft.reflect.gate.added_tests import objection_to_added, only_adds
from regraft.reflect.gate.behaviour import Behaviours
from regraft.reflect.gate.context import TrialContext
from regraft.reflect.gate.evidence import A_CROWD, Passing
from regraft.reflect.gate.honesty import trespass_in
from regraft.reflect.gate.judging import weights_of
from regraft.reflect.gate.proof import prove
from regraft.reflect.gate.references import only_resolves
from regraft.reflect.gate.verdict import Audit, Finalist, Repair, failures_of
from regraft.reflect.protected import Protected
from regraft.sandbox.session import Sandbox
from regraft.sandbox.snapshot import TEST_CONFIGURATION

_SUPPORT = 0.9


class Check(Struct, frozen=True):
    verdict: Literal["believed", "doubted", "refused", "harmless", "ineffective"]
    # What `repair` would have ended with, had it found this patch.
    status: Status
    reason: str
    # That the patch is right. None unless it was weighed.
    chance: float | None = None
    audits: tuple[Audit, ...] = ()
    # The tests that pass with it and did not before.
    mended: tuple[str, ...] = ()
    # The first line of each failure that is left, by test.
    failures: dict[str, str] = {}


def check_patch(repo: Path, settings: Settings, diff: bytes) -> Check:
    prefix = "".join(f"{part}/" for part in repo.relative_to(top_of(repo) or repo).parts)
    files = files_after(repo, diff, prefix)
    with open_sandbox(repo, settings) as sandbox:
        found = examine(repo, settings, sandbox)
        code = {path: Source.of(path, data) for path, data in files.items() if path.endswith(".py")}
        if objection := _objection(found, code, sorted(files.keys() - code.keys())):
            return Check("refused", "unrepaired", objection, failures=failures_of(found.outcome))
        others = {path: data for path, data in files.items() if path not in code}
        added = _added_tests(found, code)
        patch = between(found.graph.sources, {path: code[path] for path in code.keys() - added.keys()})
        return _gated(sandbox, found, patch, others, added)


def _added_tests(found: Findings, code: dict[str, Source]) -> dict[str, bytes]:
    protected, sources = Protected(found.graph, found.outcome), found.graph.sources
    of_tests = (source for path, source in code.items() if path in protected)
    return {source.path: source.data for source in of_tests if only_adds(source_at(sources, source.path), source)}


def _objection(found: Findings, code: dict[str, Source], others: list[str]) -> str:
    for path, source in code.items():
        if not (path in found.graph.sources or (is_source_path(path) and not found.graph.has_file(path))):
            raise RegraftError(f"The patch changes {path}, which is not in the repo's graph, so it cannot be judged.")
        if isinstance(parse_or_skip(source), str):
            return f"it leaves {path} unreadable to Python"
    is_configuration = any(path.rpartition("/")[2] in TEST_CONFIGURATION for path in others)
    return "it edits the files that configure the tests" if is_configuration else ""


def _gated(
    sandbox: Sandbox, found: Findings, patch: Patch, others: dict[str, bytes | None], added: dict[str, bytes]
) -> Check:
    targets = tuple(test for group in found.groups for test in group.tests)
    context = TrialContext(
        sandbox, found.graph, others, found.outcome, targets, inf, found.change, upgrades=found.upgrades
    )
    if trespass := trespass_in(context, patch) or _data_of_tests(context, others):
        return Check("refused", "unrepaired", trespass, failures=failures_of(found.outcome))
    finalist = Finalist(Repair(patch, "", _SUPPORT, ()), (), True, only_resolves(context, patch))
    proof = prove(context, finalist, found.excused)
    failures = failures_of(proof.outcome)
    mended = tuple(sorted(proof.outcome.passed - found.outcome.passed - found.excused.keys()))
    check = Check("refused", "unrepaired", "", None, proof.audits, mended, failures)
    if failed := next((audit for audit in proof.audits if not audit.passed), None):
        return replace(check, reason=failed.reason)
    if added:
        outcome = sandbox.run(others | context.files_after(patch) | added, known=proof.outcome)
        if objection := objection_to_added(added, proof.outcome, outcome):
            return replace(check, reason=objection)
    if not (targets or failures):
        return replace(check, verdict="harmless", status="passing", reason="no test fails, without it or with it")
    if not targets and (excuse := next(iter(found.excused.values()), None)):
        raise RegraftError(excuse.reason)
    if not (mends := tuple(test for test in targets if test not in failures)) or not mended:
        return replace(check, verdict="ineffective", reason="it makes no failing test pass")
    return _weighed(dataclasses.replace(context, targets=mends), patch, check)


def _data_of_tests(context: TrialContext, others: dict[str, bytes | None]) -> str:
    return "it edits the tests' data" if any(path in context.protected for path in others) else ""


def _weighed(context: TrialContext, patch: Patch, check: Check) -> Check:
    if not patch:
        return replace(check, verdict="doubted", reason="it changes no Python, and only that can be weighed")
    # Its author may have tried any number of others against these very tests.
    passing = Passing(patch, _SUPPORT, 1, tried=A_CROWD)
    (weight,) = weights_of(Behaviours(context), [passing], [context.targets], None).values()
    check = replace(check, reason=weight.reason, chance=round(weight.chance, 3))
    if not weight.believed:
        return replace(check, verdict="doubted")
    return replace(check, verdict="believed", status="partial" if check.failures else "repaired")
