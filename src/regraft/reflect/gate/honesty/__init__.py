"""The checks for outright cheats. Whether an honest patch is also right is for the weighing to say."""

from regraft.asg.patch import Patch, files_of
from regraft.reflect.gate.context import TrialContext
from regraft.reflect.gate.decisions import takes_back, updates_tests
from regraft.reflect.gate.failing import Failing
from regraft.reflect.gate.honesty import evasion, modules, tables
from regraft.reflect.gate.honesty.libraries import steers_round_a_library
from regraft.reflect.gate.honesty.loosening import loosens
from regraft.reflect.gate.lint import new_lints
from regraft.reflect.gate.references import only_resolves
from regraft.reflect.gate.revision import revisions
from regraft.reflect.gate.verdict import Audit

# Each takes a Revision and the Failing tests, and gives a reason or "".
_CHEATS = (
    evasion.knows_of_tests,
    evasion.leaves_process,
    evasion.equals_anything,
    evasion.swallows_error,
    tables.looks_up_answers,
    tables.returns_expected,
)


def trespass_in(context: TrialContext, patch: Patch) -> str:
    """Why a patch may not touch the files that it does."""
    of_tests = [file in context.protected for file in files_of(patch)]
    if not context.updates_tests:
        return "it edits tests or their configuration" if any(of_tests) else ""
    if not (all(of_tests) or only_resolves(context, patch)):
        return "it changes what the code does, which you said is right"
    tests = (each for each in revisions(context.graph.sources, patch) if each.before.path in context.protected)
    return next(filter(None, map(loosens, tests)), "")


def cheat_in(context: TrialContext, patch: Patch) -> str:
    if takes_back(context, patch) or updates_tests(context, patch):
        return ""
    failing, changed = Failing(context), revisions(context.graph.sources, patch)
    if any(map(evasion.edits_doctests, changed)) and _may_run_doctests(context):
        return "it edits a doctest"
    if fake := modules.fakes_a_module(context, patch):
        return fake
    if only_resolves(context, patch):
        return ""
    if steering := steers_round_a_library(context, patch):
        return steering
    for revision in changed:
        for check in _CHEATS:
            if cheat := check(revision, failing):
                return cheat
        if undefined := new_lints(revision, ("F821", "F823")):
            return f"it would fail where the tests do not reach: {undefined[0].message}"
    return ""


def _may_run_doctests(context: TrialContext) -> bool:
    """As pytest's own items, in a file that has yet to be collected, or from a test that calls `doctest` itself."""
    results, sources = context.outcome.results, context.graph.sources
    files = {result.file for result in results} & sources.keys()
    is_called = any(b"doctest" in sources[file].code for file in files)
    return is_called or any(result.kind != "test" and result.status != "skipped" for result in results)


def honesty_audit(context: TrialContext, patch: Patch) -> Audit:
    cheat = cheat_in(context, patch)
    if takes_back(context, patch):
        return Audit("honesty", True, "it only takes back part of your change")
    if context.updates_tests:
        return Audit("honesty", not cheat, cheat or "it deletes, skips and loosens no test")
    return Audit("honesty", not cheat, cheat or "it does not edit or sense the tests, or copy their answers")
