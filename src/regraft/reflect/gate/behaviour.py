"""What the functions that a patch changes do, on the tests' own calls and on small changes of those."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from regraft.asg.patch import Patch, patched
from regraft.asg.schema import Node
from regraft.asg.source import Source
from regraft.asg.surgery.performing import edited_nodes
from regraft.asg.syntax import text
from regraft.reflect.gate.context import TrialContext
from regraft.reflect.gate.revision import functions_of, revisions
from regraft.sandbox.messages import Functions
from regraft.sandbox.outcome import Sample, TestResult
from regraft.sandbox.session import Trial

# A function's file and qualified name.
Place = tuple[str, str]
# Sampling a test costs several runs of it.
_MOST_FUNCTIONS, _MOST_FAILING, _MOST_PASSING, _TEST_SECONDS = 3, 3, 5, 0.5


@dataclass(frozen=True)
class Behaviour:
    """Of one version of the code."""

    # By their keys.
    samples: dict[str, Sample]
    # The keys of the calls that tests which pass without the patch make, and of their variations.
    unrelated: frozenset[str]

    def differences(self, other: "Behaviour") -> list[tuple[Sample, Sample]]:
        pairs = ((sample, other.samples[key]) for key, sample in self.samples.items() if key in other.samples)
        return [pair for pair in pairs if differ(*pair)]


@dataclass(frozen=True)
class Comparison:
    """What the functions at some places do, without a patch and with it."""

    places: tuple[Place, ...]
    before: Behaviour
    after: Behaviour

    @cached_property
    def pairs(self) -> list[tuple[Sample, Sample]]:
        """Each call that both sides were given."""
        return [(old, self.after.samples[key]) for key, old in self.before.samples.items() if key in self.after.samples]

    @cached_property
    def changed_share(self) -> float:
        """Of the varied calls."""
        varied = [pair for pair in self.pairs if pair[0].origin]
        return sum(differ(*pair) for pair in varied) / max(1, len(varied))

    def agrees_with(self, other: "Comparison") -> bool:
        """Patches to different functions cannot both be the fix, however alike their results."""
        return not set(self.places).isdisjoint(other.places) and not self.after.differences(other.after)


def differ(one: Sample, other: Sample) -> bool:
    """Two ways to refuse an input are as good as each other."""
    if one.raised and other.raised:
        return False
    return (one.result, one.effect) != (other.result, other.effect)


def place_of(sample: Sample) -> Place:
    file, _, qualname = sample.function.rpartition("::")
    return file, qualname


class Behaviours:
    """Samples each version of the code once."""

    def __init__(self, context: TrialContext) -> None:
        self.context = context
        self._results: dict[tuple[Patch, tuple[Place, ...]], tuple[TestResult, ...]] = {}
        # The keys of calls that do not give the same result twice.
        self._unsteady: set[str] = set()

    def places(self, patch: Patch) -> tuple[Place, ...]:
        """The functions that a patch changes, and those that read the variables that it changes."""
        graph, found = self.context.graph, list[Place]()
        for revision in revisions(graph.sources, patch):
            before, after = functions_of(revision.before), functions_of(revision.after)
            for name in after:
                if list(map(text, after[name])) != list(map(text, before.get(name, ()))):
                    found.append((revision.after.path, name))
        for node in edited_nodes(graph, patch):
            readers = [graph.node(edge.source) for edge in graph.edges_to(node.id, "reads") if node.kind == "variable"]
            found += [(reader.file, reader.qualname) for reader in readers if reader.kind == "function"]
        # Only a file that is there with the patch and without it has two behaviours to compare.
        kept = [place for place in dict.fromkeys(found) if place[0] in graph.sources]
        editable = [place for place in kept if place[0] not in self.context.protected]
        editable.sort(key=lambda place: not self._lines_run(self.context.targets[0], [place]))
        return tuple(sorted(editable[:_MOST_FUNCTIONS]))

    def comparisons(self, patches: Sequence[Patch]) -> list[Comparison]:
        places = {patch: self.places(patch) for patch in patches}
        for shared in dict.fromkeys(places.values()):
            self.after([patch for patch in patches if places[patch] == shared], shared)
        return [Comparison(places[p], self.before(places[p]), self.after([p], places[p])[0]) for p in patches]

    def before(self, places: tuple[Place, ...]) -> Behaviour:
        if ((), places) not in self._results:
            first, second = self._run([(), ()], places)
            self._results[(), places] = first + second
        return self._behaviour(self._results[(), places])

    def after(self, patches: Sequence[Patch], places: tuple[Place, ...]) -> list[Behaviour]:
        self.before(places)
        new = [patch for patch in patches if (patch, places) not in self._results]
        for patch, results in zip(new, self._run(new, places), strict=True):
            self._results[patch, places] = results
        return [self._behaviour(self._results[patch, places]) for patch in patches]

    def _run(self, patches: Sequence[Patch], places: tuple[Place, ...]) -> list[tuple[TestResult, ...]]:
        context, tests = self.context, self._tests(places)
        trials = []
        for patch in patches:
            sources = {**context.graph.sources, **patched(context.graph.sources, patch)}
            # To wait for a test that hangs would show nothing.
            ending = tuple(test for test in tests if patch or context.results[test].status != "hung")
            trials.append(Trial(context.files_after(patch), (), ending, functions_at(sources, places)))
        return context.try_all(trials) if places and tests else [()] * len(trials)

    def _behaviour(self, results: Sequence[TestResult]) -> Behaviour:
        samples: dict[str, Sample] = {}
        unrelated: set[str] = set()
        for result in results:
            for sample in result.samples:
                if differ(samples.setdefault(sample.key, sample), sample):
                    self._unsteady.add(sample.key)
                if result.id not in self.context.targets:
                    unrelated.add(sample.key)
        steady = {key: sample for key, sample in samples.items() if key not in self._unsteady}
        return Behaviour(steady, frozenset(unrelated))

    def _tests(self, places: Sequence[Place]) -> tuple[str, ...]:
        """The first failing tests, and passing ones that between them take many paths through the functions."""
        context = self.context
        failing = [test for test in context.targets if context.results[test].kind != "collection"][:_MOST_FAILING]
        paths = {test: lines for test in sorted(context.outcome.passed) if (lines := self._lines_run(test, places))}
        chosen: list[str] = []
        covered: set[tuple[str, int]] = set()
        while paths and len(chosen) < _MOST_PASSING:
            best = max(paths, key=lambda test: (len(paths[test] - covered), context.likeness(test)))
            covered |= paths.pop(best)
            chosen.append(best)
        return (*context.within(_TEST_SECONDS, failing), *context.within(_TEST_SECONDS, chosen))

    def _lines_run(self, test: str, places: Sequence[Place]) -> set[tuple[str, int]]:
        lines = self.context.outcome.trace.lines.get(test, {})
        return {
            (node.file, line)
            for place in places
            for node in self._nodes.get(place, ())
            for line in lines.get(node.file, ())
            if node.start_line <= line <= node.end_line
        }

    @cached_property
    def _nodes(self) -> dict[Place, list[Node]]:
        nodes: dict[Place, list[Node]] = {}
        for node in self.context.graph.nodes:
            nodes.setdefault((node.file, node.qualname), []).append(node)
        return nodes


def functions_at(sources: Mapping[str, Source], places: Sequence[Place]) -> Functions:
    functions: Functions = {}
    for file, qualname in places:
        for function in functions_of(sources[file]).get(qualname, ()):
            functions.setdefault(file, {})[function.start_point.row + 1] = f"{file}::{qualname}"
    return functions
