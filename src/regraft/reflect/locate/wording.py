"""Evidence from words: a test tends to be named and worded like the code that it is about."""

import re
from collections import Counter
from collections.abc import Sequence
from math import exp, log, sqrt

from regraft.asg.schema import Node
from regraft.reflect.locate.clue import Clue
from regraft.reflect.locate.code_index import CodeIndex
from regraft.reflect.locate.failure_trace import FailureTrace

# Logs of the factors for a perfect match: of the node's name and the test's text, of the test's name and the node's
# text, and of the two texts.
NAME_IN_TEST = 5.5
TITLE_IN_TEXT = 2.0
SAME_TEXT = 2.0
# A message can be megabytes of data; what it is about comes first.
MESSAGE_LENGTH = 500
# Words are cut to this length, so that "parsed" and "parsing" meet.
STEM = 5
_WORD = re.compile(r"[A-Z]{2,}(?![a-z])|[A-Z]?[a-z]{2,}")


def worded_alike(code: CodeIndex, failure_traces: Sequence[FailureTrace], nodes: Sequence[Node]) -> list[Clue]:
    """A factor for each of `nodes`, by the words that it shares with the failing tests, the rarer the better."""
    texts = {node.id: _words(code.text(node)) if node.kind in ("function", "variable") else set() for node in nodes}
    qualnames = {node.id: _words(node.qualname) for node in nodes}
    in_texts = _rarity(list(texts.values()))
    anywhere = _rarity([texts[node.id] | qualnames[node.id] for node in nodes])
    title = {word for failure_trace in failure_traces for word in _words(failure_trace.result.id.rpartition("::")[2])}
    stories = _shares([_words(_story(code, failure_trace)) for failure_trace in failure_traces])
    clues = []
    for node in nodes:
        named = _cosine(qualnames[node.id], stories, anywhere)
        titled = _share_among(title, texts[node.id], in_texts)
        alike = _cosine(texts[node.id], stories, in_texts)
        why = "the test is named after it" if set() < _words(node.name) <= title else ""
        clues.append(Clue(node.id, exp(NAME_IN_TEST * named + TITLE_IN_TEXT * titled + SAME_TEXT * alike), why))
    return clues


def _story(code: CodeIndex, failure_trace: FailureTrace) -> str:
    texts = [code.text(node) for node in failure_trace.test_nodes if node.kind == "function"]
    said = [f"{failure.message[:MESSAGE_LENGTH]} {failure.response}" for failure in failure_trace.failures]
    return " ".join([failure_trace.result.id, *texts, *said])


def _words(text: str) -> set[str]:
    return {word.lower().removesuffix("s")[:STEM] for word in _WORD.findall(text)}


def _shares(texts: Sequence[set[str]]) -> dict[str, float]:
    """For each word, the share of the texts that hold it."""
    return {word: count / len(texts) for word, count in Counter(word for text in texts for word in text).items()}


def _rarity(texts: Sequence[set[str]]) -> dict[str, float]:
    holders = Counter(word for text in texts for word in text)
    return {word: log((len(texts) + 1) / count) for word, count in holders.items()}


def _share_among(words: set[str], text: set[str], rarity: dict[str, float]) -> float:
    """How much of `words` is in a text, from 0 to 1."""
    whole = sum(rarity.get(word, 0) for word in sorted(words))
    return sum(rarity[word] for word in sorted(words & text)) / whole if whole else 0


def _cosine(words: set[str], wanted: dict[str, float], rarity: dict[str, float]) -> float:
    shared = sum(rarity[word] ** 2 * wanted.get(word, 0) for word in sorted(words))
    ours = sum(rarity[word] ** 2 for word in sorted(words))
    theirs = sum((rarity.get(word, 0) * wanted[word]) ** 2 for word in sorted(wanted))
    return shared / sqrt(ours * theirs) if shared else 0
