"""A capable model looks at the graph around a failure. It changes any nodes, asks to see some, or blames another."""

import re
from collections.abc import Iterable
from functools import partial

from msgspec.structs import replace

from regraft.asg.schema import Node
from regraft.reflect.covering import nodes_run_by
from regraft.reflect.model.protocol import Chat, Model, Reply
from regraft.reflect.model.tokens import Tokens
from regraft.reflect.propose.answer.blocks import spoken
from regraft.reflect.propose.answer.reading import AnswerReader
from regraft.reflect.propose.candidate import Attempt, Lead, Proposal, Situation
from regraft.reflect.propose.prompt import facts, tries
from regraft.reflect.propose.prompt.asking import AnswerShape, ask, question_size, tokens_for, user
from regraft.reflect.propose.prompt.briefing import Briefing
from regraft.reflect.propose.proposer import Terms

_TASK = """Say in one or two sentences what causes the failure, and then fix it for any input. Do not change the tests.
Answer with each function that you change or add, whole, in a ```python block whose first line is a comment with \
its file's path. Do not repeat the rest of the file.
If the cause is in code that you cannot see, answer only with one of these lines:
SHOW: the names of the code that you need to see
FAULT: the name of the function that is at fault"""
_SHOW, _FAULT = (re.compile(rf"^\W*{word}\b\W*:(.*)", re.MULTILINE) for word in ("SHOW", "FAULT"))
_PROSE_TOKENS, _MOST_CODE_TOKENS = 200, 1500
_MOST_NAMED = 4
# A served model goes before the small edits, which pass by chance more often than its answers do. An embedded one
# takes a laptop a minute an answer, so it goes after them.
_SERVED, _EMBEDDED = 25, 6


class Reflection:
    name = "reflect"
    terms = Terms(attempts=12, asks_model=True, needs_values=True)

    def leads(self, situation: Situation, model: Model) -> list[Lead]:
        promise = _SERVED if model.is_served else _EMBEDDED
        return situation.leads(len(situation.suspects), promise) if model.is_capable else []

    def propose(self, situation: Situation, model: Model, attempt: Attempt) -> Proposal:
        node = situation.node
        said = (spoken(Reply(exchange.answer, Tokens())) for exchange in attempt.all_earlier)
        asked_for = _nodes_named(situation, [line for text in said for line in _SHOW.findall(text)])
        old = situation.graph.sources[node.file].lines(node.start_line, node.end_line)
        # On a laptop prose costs minutes, so every second answer of an embedded model is made to start with its code.
        is_free = model.is_served or len(attempt.all_earlier) % 2
        opening = None if is_free else _opening(node, old)
        shape = AnswerShape(_PROSE_TOKENS + min(tokens_for(old), _MOST_CODE_TOKENS), opening)
        question = partial(_chat, Briefing(situation, asked_for), attempt)
        return _read(situation, ask(model, question, attempt, shape, question_size(model, attempt)))


PROPOSERS = (Reflection(),)


def _opening(node: Node, old: str) -> str:
    """Left at the top of an empty block, a model recites the file."""
    heading, name, _ = old.partition(f"def {node.name}")
    return f"# {node.file}\n{heading}{name}" if name else ""


def _chat(briefing: Briefing, attempt: Attempt, scale: float) -> Chat:
    tried = [each for each in attempt.all_earlier if "```" in each.answer or not _SHOW.search(each.answer)]
    return (user(facts.paragraphs(briefing.text(scale), tries.earlier_tries(tried, scale), _TASK)),)


def _read(situation: Situation, reply: Reply) -> Proposal:
    reader, text = AnswerReader(situation, reply), spoken(reply)
    proposal = reader.proposal("")
    blamed = [*_nodes_named(situation, _FAULT.findall(text)), *reader.changed]
    if wanted := _SHOW.findall(text):
        shown = _nodes_named(situation, wanted)
        problem = f"it asked to see {', '.join(node.qualname for node in shown) or 'code that the repo does not have'}"
        proposal = replace(proposal, problem=problem)
    elif not (blamed or proposal.candidates):
        blamed = [node for node in _nodes_named(situation, re.findall(r"`([\w.]+)", text)) if node.kind == "function"]
    others = [node.id for node in blamed if node != situation.node and node.file not in situation.protected]
    changed = ", ".join(node.qualname for node in reader.changed) or situation.node.qualname
    return replace(
        proposal,
        candidates=tuple(replace(each, summary=f"rewrite {changed}") for each in proposal.candidates),
        blamed=tuple(dict.fromkeys(others))[:_MOST_NAMED],
    )


def _nodes_named(situation: Situation, lines: Iterable[str]) -> list[Node]:
    """Of several that share a name, those that the failing tests ran."""
    graph, found = situation.graph, []
    ran = set(nodes_run_by(graph, situation.outcome, situation.failing))
    for line in lines:
        for name in re.findall(r"[\w/]+(?:\.\w+)*", line.replace("::", " "))[: 3 * _MOST_NAMED]:
            if name in graph.sources:
                found.append(graph.module_of(name))
                continue
            named = [node for node in graph.nodes if node.file and f".{node.id}".endswith(f".{name}")]
            found += ([node for node in named if node in ran] or named)[:2]
    return list(dict.fromkeys(found))
