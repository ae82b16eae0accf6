"""Evidence for wrong values: a constant is set on import, so it is only as suspect as the lines that read it."""

from collections.abc import Iterable, Iterator, Sequence

from regraft.reflect.locate.clue import Clue
from regraft.reflect.locate.code import Code, Spot
from regraft.reflect.locate.scene import Scene

# A constant is a little less likely to be wrong than one line that reads it.
READ = 0.6
# As a share of the leading suspect's weight.
READ_BY_THE_TEST = 0.2
# How far to follow a constant into the constants and functions that it is made from.
DEPTH = 3


def read_by_suspects(code: Code, suspects: Sequence[Clue]) -> Iterator[Clue]:
    for suspect in suspects:
        node = code.graph.node(suspect.node)
        for place, line in enumerate(suspect.lines, 1):
            weight = READ * suspect.weight / (place * len(suspect.lines)) ** 0.5
            yield from _read_at(code, [(node.file, line)], weight, f"line {line} of {node.qualname} reads it")


def read_by_tests(code: Code, scenes: Sequence[Scene]) -> Iterator[Clue]:
    nodes = dict.fromkeys(node for scene in scenes for node in scene.test_nodes if node.kind == "function")
    spots = [(node.file, line) for node in nodes for line in code.own_lines(node)]
    return _read_at(code, spots, READ_BY_THE_TEST, "the test reads it")


def _read_at(code: Code, spots: Iterable[Spot], weight: float, why: str, depth: int = 0) -> Iterator[Clue]:
    targets = dict.fromkeys(ref.target for spot in spots for ref in code.references_at(spot) if ref.target)
    for node in map(code.graph.node, targets):
        if not code.editable(node.file):
            continue
        if node.kind == "variable" or (node.kind == "function" and depth):
            yield Clue(node.id, weight, why)
        if node.kind == "variable" and depth < DEPTH:
            definition = [(node.file, line) for line in code.own_lines(node)]
            yield from _read_at(code, definition, weight * READ, f"it goes into {node.name}", depth + 1)
