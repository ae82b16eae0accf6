"""Work that is not finished: stubs that failing tests need, and modules that tests are about and nobody wrote."""

import re
import sys
from collections.abc import Sequence
from pathlib import PurePosixPath

from regraft.asg.graph import Graph
from regraft.asg.schema import Node
from regraft.asg.surgery.imports import Binding
from regraft.asg.surgery.layout import statement_of
from regraft.asg.surgery.reach import importers
from regraft.asg.syntax import definition, is_stub, text
from regraft.reflect.causes.distributions import DISTRIBUTIONS
from regraft.reflect.causes.likeness import words
from regraft.reflect.causes.moved_modules import moves
from regraft.reflect.causes.symptoms import symptoms
from regraft.reflect.covering import node_of_test, nodes_run_by, tests_running
from regraft.reflect.protected import Protected
from regraft.sandbox.outcome import Outcome, TestResult

_MEANT_TO_BE_EMPTY = re.compile(r"@[\w.]*(abstract|overload)")


def is_under_test(graph: Graph, module: str) -> bool:
    """Whether tests are named after a module that cannot be found, or after what they take from it."""
    top = module.partition(".")[0]
    if top in DISTRIBUTIONS or top in sys.stdlib_module_names:
        return False
    return any(_names_a_test(graph, binding) for binding in importers(graph, module))


def _names_a_test(graph: Graph, binding: Binding) -> bool:
    module = graph.module_of(binding.source.path)
    if not module.test or any(statement_of(use.syntax).type == "decorated_definition" for use in binding.uses):
        return False
    tests = [node.name for node in graph.reach([module.id], "contains")[1:] if node.test]
    titles = [words(name) for name in (PurePosixPath(module.file).stem, *tests)]
    subjects = [words(name) for name in binding.imported.path.split(".")]
    return any(subject and subject <= title for subject in subjects for title in titles)


def is_unfilled(graph: Graph, node: Node) -> bool:
    """A function with no work in it, or a variable that is `NotImplemented`."""
    if node.file not in graph.sources or node.kind not in ("function", "variable"):
        return False
    syntax = definition(graph.sources[node.file], node)
    return is_stub(syntax) if node.kind == "function" else text(syntax).endswith("= NotImplemented")


def stubs_needed(graph: Graph, outcome: Outcome, failing: TestResult) -> list[Node]:
    """In the order of the source. The stubs of one class come together, as they have to agree on its state."""
    test, protected = node_of_test(graph, failing), Protected(graph, outcome)
    ran = nodes_run_by(graph, outcome, [failing])
    used = [graph.node(edge.target) for edge in graph.edges_from(test.id, "calls", "reads")] if test else []

    def is_to_write(node: Node) -> bool:
        return node.file not in protected and is_unfilled(graph, node) and not _is_meant_to_be_empty(graph, node)

    met = [
        node
        for node in (*ran, *used)
        if is_to_write(node) and outcome.passed.isdisjoint(tests_running(outcome, [node]))
    ]
    if not met:
        return []
    needed = set(filter(is_to_write, graph.reach({node.id for node in (*ran, *used)}, "calls", "reads")))
    for owner in filter(None, [graph.parent(node.id) for node in needed]):
        if owner.kind == "class":
            needed.update(filter(is_to_write, graph.children(owner.id)))
    return sorted(needed, key=lambda node: (node.file, node.start_byte))


def _is_meant_to_be_empty(graph: Graph, node: Node) -> bool:
    """An abstract method, a protocol's, or a hook that a subclass overrides."""
    if _MEANT_TO_BE_EMPTY.search(graph.sources[node.file].lines(node.start_line, node.end_line)):
        return True
    owner = graph.parent(node.id)
    if owner is None or owner.kind != "class":
        return owner is not None and owner.kind == "function"
    heirs = graph.reach([owner.id], "inherits", backwards=True)[1:]
    is_overridden = any(child.name == node.name for heir in heirs for child in graph.children(heir.id))
    return is_overridden or any(base.name == "Protocol" for base in graph.lineage(owner.id))


def unfinished_work(graph: Graph, outcome: Outcome, failing: Sequence[TestResult]) -> str:
    """A sentence for the user, if there is any."""
    names = [node.qualname for result in failing for node in stubs_needed(graph, outcome, result)]
    for symptom in symptoms(graph, outcome, failing):
        if symptom.kind == "module" and is_under_test(graph, symptom.name) and not moves(graph, symptom.name):
            names.append(f"the module {symptom.name}")
    return f"The tests need code that is not written yet: {', '.join(dict.fromkeys(names))}." if names else ""
