"""The model writes a definition that the code uses and nothing defines."""

from difflib import SequenceMatcher
from functools import partial

from regraft.asg.graph import Graph
from regraft.asg.lines import Line, headers_of, logical_lines
from regraft.asg.schema import Node
from regraft.reflect.model.protocol import Chat, Model
from regraft.reflect.propose.answer.reading import AnswerReader
from regraft.reflect.propose.candidate import Attempt, Proposal, Situation
from regraft.reflect.propose.prompt import facts, neighbours
from regraft.reflect.propose.prompt.asking import AnswerShape, ask, user
from regraft.reflect.propose.prompt.excerpt import SuspectCode, Window
from regraft.reflect.propose.structural.missing_node import MissingNode

_EXPECTED_TOKENS = 256


def write_missing(situation: Situation, missing: MissingNode, model: Model, attempt: Attempt) -> Proposal:
    parent = situation.graph.node(missing.parent)
    opening = missing.signature.rstrip(":") + ":" if missing.signature.startswith(("def ", "async ")) else ""
    reply = ask(model, partial(_chat, situation, missing, attempt), attempt, AnswerShape(_EXPECTED_TOKENS, opening))
    return AnswerReader(situation, reply, only=()).proposal(f"add {missing.name} to {parent.file}")


def _chat(situation: Situation, missing: MissingNode, attempt: Attempt, scale: float) -> Chat:
    graph = situation.graph
    parent = graph.node(missing.parent)
    place = f"class {parent.name}" if parent.kind == "class" else parent.file
    siblings = _most_alike(graph, missing)
    # Every second attempt sees another neighbour whole, as a pattern to follow.
    patterns = [node for node in siblings[:3] if node.kind == "function"]
    pattern = patterns[len(attempt.earlier) // 2 % len(patterns)] if patterns else None
    verdict = facts.clipped(attempt.earlier[-1].verdict, int(300 * scale)) if attempt.earlier else ""
    text = facts.paragraphs(
        facts.failure_facts(situation, scale),
        f"{missing.name} is used here, and not defined:\n{facts.fenced(_uses(situation, missing, scale))}",
        neighbours.listed(f"{place} has:", situation, [node for node in siblings[: int(5 * scale)] if node != pattern]),
        f"This one is like it:\n{facts.fenced(_whole(graph, pattern, int(800 * scale)))}" if pattern else "",
        f"An earlier try did not work: {verdict}" if verdict else "",
        f"Write `{missing.signature}` for {place}. Answer with its definition alone, in one code block.",
    )
    return (user(text),)


def _most_alike(graph: Graph, missing: MissingNode) -> list[Node]:
    """Its neighbours to be, less those that use it."""
    users = {site.scope for site in missing.sites}
    others = [node for node in graph.children(missing.parent) if node.kind != "external" and node.id not in users]
    return sorted(others, key=lambda node: -SequenceMatcher(None, node.name, missing.name).ratio())


def _whole(graph: Graph, node: Node, length: int) -> str:
    return facts.clipped("\n".join(line.text for line in _lines(graph, node)), length)


def _lines(graph: Graph, node: Node) -> list[Line]:
    every = logical_lines(graph.sources[node.file].lines(node.start_line, node.end_line), node.start_line)
    return [line for line in every if not line.is_docstring]


def _uses(situation: Situation, missing: MissingNode, scale: float) -> str:
    """The lines around each use, under the headers of their blocks."""
    shown: dict[str, set[int]] = {}
    for site in missing.sites[: max(1, int(3 * scale))]:
        shown.setdefault(site.scope, set()).add(site.line)
    parts = []
    for scope, numbers in shown.items():
        node = situation.graph.node(scope)
        source, lines = situation.graph.sources[node.file], _lines(situation.graph, node)
        uses = [index for index, line in enumerate(lines) if not numbers.isdisjoint(line.numbers)]
        near = {index for index in range(len(lines)) if any(abs(index - use) <= 3 * scale for use in uses)}
        kept = near | {header for index in near for header in headers_of(lines, index)}
        parts.append(Window(SuspectCode(source, lines, (), ""), sorted(kept), "").text)
    return facts.clipped("\n\n".join(parts), int(2000 * scale))
