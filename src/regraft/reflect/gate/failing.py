"""What the failing tests put in and want out: the things that a patch might merely copy."""

import re
from dataclasses import dataclass
from functools import cached_property

from tree_sitter import Node as Syntax

from regraft.asg.source import parse
from regraft.asg.syntax import text, walk
from regraft.reflect.gate.context import TrialContext
from regraft.reflect.gate.revision import Revision
from regraft.reflect.propose.parsing import literal
from regraft.sandbox.outcome import Failure

LITERALS = ("string", "concatenated_string", "integer", "float", "unary_operator", "list", "tuple", "set", "dictionary")
# Values that any guard or default might use.
_ORDINARY = frozenset(map(repr, (None, True, False, 0, 1, -1, 0.0, 1.0, "", b"", [], (), {})))
_MOST_TESTS = 40


def value_of(node: Syntax) -> str | None:
    """The repr of a literal, so that its spelling does not matter. None for anything else."""
    spelled = text(node)
    plain_f_string = node.type == "string" and "{" not in spelled
    value = literal(f"({spelled.lstrip('fF') if plain_f_string else spelled})")
    return None if value is ... and spelled != "..." else repr(value)


def telling_values(node: Syntax) -> set[str]:
    values = (value_of(each) for each in walk(node) if each.type in LITERALS)
    return {value for value in values if value and value not in _ORDINARY}


def _spelling(value: str) -> str:
    bare = value[1:-1] if value[0] in "'\"" else value
    return rf"(?<!\w){re.escape(bare)}(?!\w)"


@dataclass(frozen=True)
class Failing:
    context: TrialContext

    @cached_property
    def failures(self) -> list[Failure]:
        results = (self.context.results[test] for test in self.context.targets[:_MOST_TESTS])
        return [result.failure for result in results if result.failure]

    @cached_property
    def compared(self) -> set[str]:
        return self._values_in({side for failure in self.failures for side in failure.compared or ()})

    @cached_property
    def values(self) -> set[str]:
        """Spelled in the tests, or seen in their variables, which covers parameters and data files."""
        graph, texts = self.context.graph, set[str]()
        files = {self.context.results[test].file for test in self.context.targets}
        for frame in (frame for failure in self.failures for frame in failure.frames):
            texts.update(frame.values.values())
            if frame.file in self.context.protected and (node := graph.node_at(frame.file, frame.line)):
                texts.add(graph.sources[node.file].code[node.start_byte : node.end_byte].decode())
        if any(self.context.results[test].kind == "doctest" for test in self.context.targets):
            lines = (line for file in files & graph.sources.keys() for line in graph.sources[file].code.splitlines())
            texts.update(line.partition(b">>>")[2].decode().strip() for line in lines)
            texts.update(line.strip() for failure in self.failures for line in failure.message.splitlines())
        return self.compared | self._values_in(texts)

    def copied_into(self, revision: Revision) -> set[str]:
        """The tests' values that a patch spells, and that the file did not have, in its code or in its prose."""
        old = revision.before.code.decode()
        new = {value for node in revision.added(*LITERALS) for value in telling_values(node)}
        return {value for value in new & self.values if not re.search(_spelling(value), old)}

    def mentions(self, word: str) -> bool:
        return any(word in failure.message for failure in self.failures)

    @staticmethod
    def _values_in(texts: set[str]) -> set[str]:
        return {value for each in texts for value in telling_values(parse(each.encode(errors="replace")).root_node)}
