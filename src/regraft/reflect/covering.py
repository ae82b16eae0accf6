"""Which tests run which nodes."""

from collections.abc import Sequence

from regraft.asg.schema import Node
from regraft.sandbox.outcome import Outcome


def tests_running(outcome: Outcome, nodes: Sequence[Node]) -> list[str]:
    return [
        test
        for test, lines in outcome.trace.lines.items()
        if any(node.start_line <= line <= node.end_line for node in nodes for line in lines.get(node.file, ()))
    ]
