"""Evidence from validation: an error names a declared field, whose line runs only on import."""

from collections.abc import Sequence

from regraft.reflect.causes import errors
from regraft.reflect.locate.clue import Clue
from regraft.reflect.locate.code_index import CodeIndex
from regraft.reflect.locate.failure_trace import FailureTrace

# As a share of the leading suspect's weight. A request that is refused never reaches the code that handles it.
REFUSED_FIELD = 2.0


def refused_fields(code: CodeIndex, failure_traces: Sequence[FailureTrace]) -> list[Clue]:
    names = {name for each in failure_traces for failure in each.failures for name in errors.invalid_fields(failure)}
    fields = []
    for node in code.graph.nodes if names else ():
        is_named = node.kind == "variable" and not node.instance and node.name in names and code.editable(node.file)
        if is_named and (owner := code.graph.parent(node.id)) and owner.kind == "class":
            fields.append(node)
    return [Clue(node.id, REFUSED_FIELD / len(fields), "a validation error names this field") for node in fields]
