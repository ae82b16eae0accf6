"""Models that answer from a script, and situations to ask them about."""

import json
import math
import re
from textwrap import dedent

from regraft.asg.graph import graph_of
from regraft.asg.patch import patched
from regraft.asg.source import Source
from regraft.asg.surgery import perform
from regraft.reflect.locate.suspect import Suspect
from regraft.reflect.model.protocol import NextToken, Reading, ReadToken, Reply
from regraft.reflect.model.tokens import Tokens
from regraft.reflect.propose.candidate import Attempt, Exchange, Situation
from regraft.sandbox import outcome
from regraft.sandbox.inquiring import RepoPython
from regraft.sandbox.probe import inquiries

# How two families of tokenizers cut code: SmolLM2 joins a newline to the indent after it, Qwen to the signs before it.
SMOLLM = r" ?\w+| ?[^\s\w]+|\s+(?!\S)|\s+"
QWEN = r"[^\n\w]?\w+| ?[^\s\w]+\n*|\s*\n+|\s+(?!\S)|\s+"
THIS_PYTHON = RepoPython(lambda kind, subjects: json.dumps(inquiries.answer(kind, subjects)))


def text(code):
    return dedent(code).lstrip("\n")


def situation(files, node, lines=(), ran=(), failure=None, **more):
    files = {"shop.py": files} if isinstance(files, str) else files
    graph = graph_of(Source(path, text(code).encode()) for path, code in files.items())
    found = graph.node(node)
    failure = failure or outcome.Failure("AssertionError", "assert 1 == 2")
    failed = outcome.TestResult("test_shop.py::test_it", "failed", file="test_shop.py", failure=failure)
    trace = outcome.Trace({failed.id: {found.file: tuple(ran)}})
    suspect = Suspect(node, found.file, found.qualname, 1.0, tuple(lines), "")
    return Situation(graph, outcome.Outcome((failed,), 0.1, trace), (failed,), suspect, (suspect,), THIS_PYTHON, **more)


def attempt(earlier=(), deadline=math.inf, tokens_left=10**6, seed=0):
    exchanges = tuple(Exchange(*pair) for pair in earlier)
    return Attempt(exchanges, seed, deadline, tokens_left, exchanges)


def results(given, proposal):
    """The suspect's file as each candidate leaves it."""
    return [files[given.suspect.file] for files in changed_files(given, proposal)]


def changed_files(given, proposal):
    patches = (perform(given.graph, candidate.operations) for candidate in proposal.candidates)
    return [{path: new.code.decode() for path, new in patched(given.graph.sources, patch).items()} for patch in patches]


class ScriptedModel:
    """Gives one answer, and keeps what it was asked. A token is three characters."""

    name, can_branch, can_think = "scripted", False, False
    is_served = is_capable = True
    can_fill = False

    def __init__(self, answer="", ending="whole", context=8192):
        self.reply, self.ending, self.size, self.requests = answer, ending, context, []

    def pace(self):
        return None

    def context(self):
        return self.size

    def count(self, chat):
        return sum(len(message.content) // 3 + 4 for message in chat)

    def answer(self, request):
        self.requests.append(request)
        return Reply(self.reply, Tokens(self.count(request.chat), 0, len(self.reply) // 3), self.ending)

    @property
    def prompt(self):
        return "\n".join(message.content for message in self.requests[-1].chat)


class OpinionatedModel(ScriptedModel):
    """Believes in the old text, and less in each version of it that an (old, new) replacement makes."""

    can_branch, is_served, is_capable = True, False, False

    def __init__(self, *opinions, tokenizer=SMOLLM):
        super().__init__()
        self.opinions, self.tokenizer, self.pieces, self.grown = opinions, tokenizer, [""], set()

    def read(self, chat, opening, old, deadline):
        self.question, self.old = chat[0].content, old
        versions = [old, *(old.replace(was, now) for was, now in self.opinions)]
        self.versions = [(self.encode(version), 0.1 * 0.98**i if i else 1) for i, version in enumerate(versions)]
        prefix = self.encode(old)
        steps = tuple(ReadToken(self.choice(token, 1), self.odds(prefix[:at])) for at, token in enumerate(prefix))
        return Reading(prefix, steps), Tokens(prompt=self.count(chat) + len(prefix))

    def extend(self, prefix, continuations, deadline):
        new = set(continuations) - self.grown
        self.grown |= new
        return [self.odds(prefix[: continuation.at] + continuation.tokens) for continuation in continuations], Tokens(
            completion=len(new)
        )

    def encode(self, code):
        pieces = re.findall(self.tokenizer, code)
        self.pieces += [piece for piece in dict.fromkeys(pieces) if piece not in self.pieces]
        return tuple(map(self.pieces.index, pieces))

    def odds(self, start):
        weights = {}
        for tokens, weight in self.versions:
            if tokens[: len(start)] == start:
                following = (*tokens, 0)[len(start)]
                weights[following] = weights.get(following, 0) + weight
        ranked = sorted(weights, key=weights.get, reverse=True)
        return tuple(self.choice(token, weights[token] / sum(weights.values())) for token in ranked) or (
            self.choice(0, 1),
        )

    def choice(self, token, chance):
        return NextToken(token, self.pieces[token].encode(), math.log(chance))
