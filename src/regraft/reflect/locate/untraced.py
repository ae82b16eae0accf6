"""Evidence for code that left no trace, because a child process ran it or the interpreter died in it.

The graph stands in for coverage: what the test refers to or names in its strings, and all that this reaches.
"""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace

from regraft.asg import syntax
from regraft.asg.schema import Node
from regraft.reflect.locate.code_index import CodeIndex
from regraft.reflect.locate.failure_trace import FailureTrace

_STARTS_A_PROCESS = re.compile(r"\b(subprocess|multiprocessing|ProcessPoolExecutor|pexpect|os\.(system|popen|fork))\b")
# Enough for any path from a script to its fault, without walking the whole of a large repo for each test.
MOST_NODES = 200


def with_untraced_code(code: CodeIndex, failure_trace: FailureTrace) -> FailureTrace:
    if failure_trace.result.kind == "collection" or not _may_be_untraced(code, failure_trace):
        return failure_trace
    named = list(_named_in_strings(code, failure_trace))
    reached = _reached(code, [*failure_trace.test_nodes, *named])
    spots = {
        (node.file, line)
        for node in reached
        if code.editable(node.file) and node.kind != "variable"
        for line in code.own_lines(node)
    }
    return replace(failure_trace, spots=failure_trace.spots | spots, untraced=frozenset(spots - failure_trace.spots))


def _may_be_untraced(code: CodeIndex, failure_trace: FailureTrace) -> bool:
    if not failure_trace.spots or failure_trace.result.status == "crashed":
        return True
    helpers = (node for node in _reached(code, failure_trace.test_nodes, only_tests=True) if node.kind == "function")
    return any(_STARTS_A_PROCESS.search(code.text(node)) for node in helpers)


def _named_in_strings(code: CodeIndex, failure_trace: FailureTrace) -> Iterator[Node]:
    """The modules that a test's strings name, as in `-m pkg` or `tool.py`, and what they name in those."""
    graph, words = code.graph, set[str]()
    for node in _reached(code, failure_trace.test_nodes, only_tests=True):
        for part in syntax.walk(syntax.definition(graph.sources[node.file], node)):
            if part.type == "string_content":
                words.update(re.findall(r"\w+", syntax.text(part)))
    for module in map(graph.module_of, filter(code.editable, graph.sources)):
        if module.id.removesuffix(".__main__").rpartition(".")[2] in words:
            yield module
            members = graph.members(module.id)
            yield from (members[name] for name in members if name in words or name == "main")


def _reached(code: CodeIndex, starts: Iterable[Node], *, only_tests: bool = False) -> list[Node]:
    graph = code.graph
    seen = dict.fromkeys(node for node in starts if node.file)
    pending = deque(seen)
    while pending and len(seen) < MOST_NODES:
        node = pending.popleft()
        following = [graph.node(edge.target) for edge in graph.edges_from(node.id, "calls", "reads")]
        following += graph.children(node.id) if node.kind != "module" else []
        following += _fixtures(code, node)
        for target in following:
            if target.file and target not in seen and not (only_tests and code.editable(target.file)):
                seen[target] = None
                pending.append(target)
    return list(seen)


def _fixtures(code: CodeIndex, node: Node) -> list[Node]:
    """The functions that pytest would call for a test's parameters."""
    if node.kind != "function" or code.editable(node.file):
        return []
    graph = code.graph
    names = [parameter.name for parameter in syntax.parameters(syntax.definition(graph.sources[node.file], node))]
    folders = node.file.split("/")[:-1]
    files = [node.file, *("/".join([*folders[:depth], "conftest.py"]) for depth in range(len(folders) + 1))]
    scopes = [graph.members(graph.module_of(file).id) for file in files if file in graph.sources]
    return [scope[name] for scope in scopes for name in names if name in scope]
