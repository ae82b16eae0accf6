"""Evidence from the graph: a test is usually about the code that it calls, or a call or two below."""

from collections import defaultdict, deque
from collections.abc import Container, Iterator, Sequence

from regraft.reflect.locate.clue import Clue
from regraft.reflect.locate.code import Code
from regraft.reflect.locate.scene import Scene

# Little more than a tie-break: the other evidence already favours what the test calls.
NEAR = 1.0
# Each edge keeps this much of the suspicion.
STEP = 0.5
FURTHEST = 5


def near_the_test(code: Code, scenes: Sequence[Scene], ran: Container[str]) -> list[Clue]:
    """A factor for each node that the failing tests reach through nodes that `ran`."""
    weights: dict[str, float] = defaultdict(float)
    for scene in scenes:
        for id, steps in _distances(code, scene, ran).items():
            weights[id] += NEAR * STEP**steps / len(scenes)
    return [Clue(id, 1 + weight, _why(weight)) for id, weight in weights.items()]


def _why(weight: float) -> str:
    return "the test uses it directly" if weight >= NEAR * STEP else ""


def _distances(code: Code, scene: Scene, ran: Container[str]) -> dict[str, int]:
    """Edges from the failing line of the test. The rest of the test is one edge further."""
    asserted = [node for spot in scene.test_spots for node in code.named_at(spot)]
    steps = {node.id: 0 for node in (*asserted, *scene.test_nodes)}
    pending = deque(steps)
    while pending:
        id = pending.popleft()
        node = code.graph.node(id)
        if steps[id] == FURTHEST or (node.kind == "function" and code.editable(node.file) and id not in ran):
            continue
        for target in _next_to(code, id):
            if target not in steps:
                steps[target] = steps[id] + 1
                pending.append(target)
    return steps


def _next_to(code: Code, id: str) -> Iterator[str]:
    kind = code.graph.node(id).kind
    if kind == "class":
        # Operators and calls on an instance reach its methods without an edge.
        yield from (member.id for member in code.graph.members(id).values())
    elif kind != "module":
        yield from (edge.target for edge in code.graph.edges_from(id, "calls", "reads", "contains"))
