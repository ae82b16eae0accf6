"""Whether a patch is right: by the tests that were left out, and by upstream's code on other inputs."""

from collections.abc import Sequence
from math import inf

from benchmarks.patches.harvest import Harvester
from benchmarks.patches.kept_results import KeptTrials
from benchmarks.patches.lab import patch_to
from benchmarks.patches.seeding import RENAMED
from regraft.asg.patch import Patch, patched
from regraft.asg.surgery.performing import edited_nodes
from regraft.reflect.covering import tests_running
from regraft.reflect.gate.behaviour import Behaviours, Place, differ, functions_at
from regraft.reflect.gate.context import TrialContext
from regraft.reflect.protected import Protected
from regraft.sandbox.outcome import ENDLESS, Sample, TestResult
from regraft.sandbox.session import Trial

_MOST_TESTS = 14
# Upstream raises these on an input that it was never meant for, and so says nothing of what is right there.
_BY_ACCIDENT = ("TypeError", "AttributeError", "IndexError", "ZeroDivisionError", ENDLESS)


def is_right(harvester: Harvester, sandbox: KeptTrials, patch: Patch, passes_all: bool) -> bool:
    graph, fault, whole = harvester.graph, harvester.fault, harvester.suites[-1]
    fix = patch_to(graph.sources[fault.file], harvester.lab.project.tree[fault.file])
    context = TrialContext(sandbox, graph, harvester.files, harvester.outcome, whole[:1], inf)
    if context.files_after(patch) == context.files_after(fix):
        return True
    if fault.kind == "rename":
        return _is_only_renamed(harvester, patch)
    if not passes_all:
        return False
    behaviours = Behaviours(context)
    places = sorted({*behaviours.places(fix), *behaviours.places(patch)})
    near = {whole[0], *tests_running(harvester.outcome, edited_nodes(graph, fix + patch))}
    tests = tuple(test for test in whole if test in near)[:_MOST_TESTS]
    trials = [_trial(context, each, places, tests) for each in (fix, fix, patch)]
    upstream, again, found = map(_samples, context.try_all(trials))
    for key in upstream.keys() & again.keys() & found.keys():
        is_meant = upstream[key].raised not in _BY_ACCIDENT and not differ(upstream[key], again[key])
        if is_meant and differ(upstream[key], found[key]):
            return False
    return True


def _is_only_renamed(harvester: Harvester, patch: Patch) -> bool:
    """Tests that were left out may still use the old name, so a finished rename is told from the code."""
    graph, sound = harvester.graph, harvester.lab.graph
    after = graph.updated(patched(graph.sources, patch).values())
    name = next(node.name for node in graph.nodes if node.name.endswith(RENAMED) and node.id not in sound)
    old = name.removesuffix(RENAMED)
    files = {edit.file for edit in patch} | {harvester.fault.file}
    is_same = all(
        after.sources[file].code.replace(name.encode(), old.encode()) == sound.sources[file].code for file in files
    )
    protected = Protected(after, harvester.outcome)
    return is_same and not any(each.name == old and each.file not in protected for each in after.dangling)


def _trial(context: TrialContext, patch: Patch, places: Sequence[Place], tests: tuple[str, ...]) -> Trial:
    sources = {**context.graph.sources, **patched(context.graph.sources, patch)}
    return Trial(context.files_after(patch), (), tests, functions_at(sources, places))


def _samples(results: Sequence[TestResult]) -> dict[str, Sample]:
    return {sample.key: sample for result in reversed(results) for sample in result.samples}
