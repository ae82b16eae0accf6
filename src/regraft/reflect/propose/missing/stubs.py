"""The model fills in the stubs that one failing test needs, together."""

from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace

from regraft.asg.schema import Node
from regraft.asg.syntax import definition, docstring
from regraft.reflect.covering import node_of_test
from regraft.reflect.model.protocol import Chat, Model
from regraft.reflect.propose.answer.reading import AnswerReader
from regraft.reflect.propose.candidate import Attempt, Exchange, Proposal, Situation
from regraft.reflect.propose.prompt import facts, tries
from regraft.reflect.propose.prompt.asking import AnswerShape, ask, question_size, tokens_for, user
from regraft.reflect.propose.prompt.listing import Listing

# For the body of each.
_STUB_TOKENS = 100
# In characters, at the full scale.
_CODE, _TESTS = 12_000, 12_000
_SMALL_QUESTION = 900


def fill_stubs(situation: Situation, stubs: Sequence[Node], model: Model, attempt: Attempt) -> Proposal:
    holders = list(dict.fromkeys(_outermost(situation, stub) for stub in stubs))
    old = "".join(situation.graph.sources[node.file].lines(node.start_line, node.end_line) for node in holders)
    is_one_file = len({node.file for node in holders}) == 1
    opening = _opening(situation, holders) if is_one_file else None
    shape = AnswerShape(tokens_for(old) + _STUB_TOKENS * len(stubs), opening, ("\ndef test_",))
    longest = question_size(model, attempt) if model.is_capable else _SMALL_QUESTION + tokens_for(old)
    # Without their code, which a model would copy. A draft that is nearly right is corrected by other proposers.
    earlier = [replace(exchange, answer="") for exchange in attempt.earlier]
    reply = ask(model, partial(_chat, situation, stubs, holders, earlier), attempt, shape, longest)
    reader = AnswerReader(situation, reply, None if model.is_capable else stubs)
    return reader.proposal(f"write {', '.join(stub.qualname for stub in stubs)}")


def _opening(situation: Situation, holders: Sequence[Node]) -> str:
    """One function's header and docstring. Left to copy those, a small model goes on to copy the stub's body."""
    first = holders[0]
    source = situation.graph.sources[first.file]
    described = docstring(definition(source, first)) if len(holders) == 1 and first.kind == "function" else None
    return source.lines(first.start_line, described.end_point.row + 1) if described else ""


def _outermost(situation: Situation, stub: Node) -> Node:
    parent = situation.graph.parent(stub.id)
    return parent if parent and parent.kind == "class" else stub


def _chat(
    situation: Situation, stubs: Sequence[Node], holders: Sequence[Node], earlier: Sequence[Exchange], scale: float
) -> Chat:
    graph = situation.graph
    code = Listing(graph, int(_CODE * scale))
    code.insist(stubs)
    code.add(graph.module_of(stub.file) for stub in stubs)
    code.add(member for holder in holders for member in graph.children(holder.id))
    code.add(node for stub in stubs for node in graph.children(graph.module_of(stub.file).id))
    tests = Listing(graph, int(_TESTS * scale))
    tests.insist(filter(None, [node_of_test(graph, situation.failing[0])]))
    tests.add(_tests_using(situation, holders))
    names = ", ".join(f"`{stub.qualname}`" for stub in stubs)
    text = facts.paragraphs(
        f"These tests fail:\n{tests.text()}",
        f"This code is not finished:\n{code.text()}",
        facts.hint(situation),
        tries.earlier_tries(earlier, scale),
        f"Write {names}, so that the code does what its docstrings say and the tests ask, for any input. "
        f"Answer with the whole of {', '.join(f'`{node.name}`' for node in holders)}, in one code block for each file.",
    )
    return (user(text),)


def _tests_using(situation: Situation, holders: Sequence[Node]) -> list[Node]:
    """The group's own, and then any other test or fixture that names the code."""
    graph = situation.graph
    own = [node for result in situation.failing if (node := node_of_test(graph, result))]
    used = [node.id for node in graph.reach([holder.id for holder in holders], "contains")]
    users = [graph.node(edge.source) for id in used for edge in graph.edges_to(id, "calls", "reads")]
    return [node for node in (*own, *users) if node.file in situation.protected and node.kind == "function"]
