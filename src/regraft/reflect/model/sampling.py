"""Writing an answer. A repair mostly copies its prompt, so runs of tokens are guessed from it and checked at once."""

import time
from collections.abc import Callable, Iterator

import numpy as np

from regraft.reflect.model.decoder import Decoder, Logits, best_tokens
from regraft.reflect.model.protocol import Reply, Request
from regraft.reflect.model.tokens import Tokens

# With the token before them, guesses fill llama.cpp's kernels, which take rows in fours or sixteens.
_SHORT_DRAFT, _LONG_DRAFT = 3, 15
_MATCH, _LONG_MATCH = 3, 12
_TOP_K = 40
_MIN_P = 0.05


def generate(decoder: Decoder, request: Request) -> Reply:
    vocabulary, pick = decoder.vocabulary, _sampler(request.temperature, request.seed)
    prompt = vocabulary.prompt(request.chat) + vocabulary.encode(request.opening)
    if len(prompt) >= decoder.context:
        return Reply("", Tokens(), "cut")
    # Past twice the expected length, a small model is repeating itself.
    limit = min(request.max_tokens, 2 * request.expected_tokens, decoder.context - len(prompt))
    first: list[int] = []
    spent = decoder.feed(prompt, 1, request.deadline, lambda row: first.append(pick(row)))
    written, count, whole = b"", 0, False
    for token in _tokens(decoder, first[0], pick) if first else ():
        written, count = written + vocabulary.piece(token), count + 1
        whole = vocabulary.ends_answer(token) or bool(request.closing and request.closing.encode() in written)
        strayed = any(mark.encode() in written for mark in request.cut_at)
        if whole or strayed or count >= limit or time.monotonic() >= request.deadline:
            break
    text = request.opening + written.decode(errors="replace")
    return Reply(text, spent + Tokens(completion=count), "whole" if whole else "cut")


def _tokens(decoder: Decoder, token: int, pick: Callable[[Logits], int]) -> Iterator[int]:
    """A guess stays only if sampling picks that very token, so guessing does not change the odds of any answer."""
    yield token
    while True:
        start = len(decoder.trunk)
        room = decoder.context - start - 1 if decoder.can_rewind and decoder.batches_pay else 0
        guesses = draft([*decoder.trunk, token])[:room] if room else []
        for index, row in enumerate(decoder.append([token, *guesses])):
            token = pick(row)
            yield token
            if index < len(guesses) and token != guesses[index]:
                decoder.rewind(start + index + 1)
                break


def draft(history: list[int]) -> list[int]:
    """What followed the longest earlier occurrence of the last tokens. A short match earns a short guess."""
    tokens = np.array(history)
    ends, length = np.flatnonzero(tokens[:-1] == tokens[-1]), 1
    while length < min(_LONG_MATCH, len(history)):
        longer = ends[(ends >= length) & (tokens[np.maximum(ends - length, 0)] == tokens[-1 - length])]
        if not len(longer):
            break
        ends, length = longer, length + 1
    if length < _MATCH:
        return []
    return history[ends[-1] + 1 :][: _LONG_DRAFT if length >= _LONG_MATCH else _SHORT_DRAFT]


def _sampler(temperature: float, seed: int) -> Callable[[Logits], int]:
    random = np.random.default_rng(seed)

    def pick(row: Logits) -> int:
        if temperature <= 0:
            return int(row.argmax())
        tokens = best_tokens(row, _TOP_K)
        gaps = row[tokens].astype(np.float64) - row[tokens[0]]
        weights = np.exp(gaps / temperature) * (gaps >= np.log(_MIN_P))
        return int(random.choice(tokens, p=weights / weights.sum()))

    return pick
