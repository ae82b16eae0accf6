"""Evidence from the order of events: a test got past what it ran before the statement that fails."""

from collections import Counter
from collections.abc import Sequence

from regraft.reflect.locate.clue import Clue
from regraft.reflect.locate.code import Code
from regraft.reflect.locate.scene import Scene

IN_THE_FAILING_STATEMENT = 4.0


def run_last(code: Code, scenes: Sequence[Scene]) -> list[Clue]:
    """A factor for each node with a line that no statement of the test ran until the one that fails, and for
    each constant that such a line reads.
    """
    counts = Counter(
        id
        for scene in scenes
        for id in {node.id for spot in scene.latest for node in (code.runner(spot), *code.constants_at(spot))}
    )
    return [
        Clue(id, IN_THE_FAILING_STATEMENT ** (count / len(scenes)), "the failing statement reaches it")
        for id, count in counts.items()
    ]
