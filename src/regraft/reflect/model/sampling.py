"""Writing an answer. A repair mostly copies its prompt, so runs of tokens are guessed from it and checked at once."""

import time
from collections.abc import Callable, Iterable, Iterator

import numpy as np
from msgspec.structs import replace

from regraft.reflect.model.decoder import Decoder, Logits, best_tokens
from regraft.reflect.model.protocol import Reply, Request
from regraft.reflect.model.tokens import Tokens
from regraft.reflect.model.vocabulary import END_THINK

# With the token before them, guesses fill llama.cpp's kernels, which take rows in fours or sixteens.
_SHORT_DRAFT, _LONG_DRAFT = 3, 15
_MATCH, _LONG_MATCH = 3, 12
_TOP_K = 40
_MIN_P = 0.05
Pick = Callable[[Logits], int]


def generate(decoder: Decoder, request: Request) -> Reply:
    vocabulary, pick = decoder.vocabulary, _sampler(request.temperature, request.seed)
    thinks = bool(request.thinking_tokens)
    prompt = vocabulary.gap(*request.around) if request.around else vocabulary.prompt(request.chat, thinks)
    opening = vocabulary.encode(request.opening)
    if len(prompt) + len(opening) >= decoder.context:
        return Reply("", Tokens(), "cut")
    if not thinks:
        return _answer(decoder, prompt + opening, request, request.max_tokens, pick)
    thought, spent = _thought(decoder, prompt, request, pick)
    reply = _answer(decoder, prompt + thought + opening, request, request.max_tokens - spent.completion, pick)
    return replace(reply, tokens=spent + Tokens(completion=reply.tokens.completion))


def _thought(decoder: Decoder, prompt: list[int], request: Request, pick: Pick) -> tuple[list[int], Tokens]:
    """One that runs past its room is ended for the model, which then answers with what it has."""
    vocabulary, thought, written = decoder.vocabulary, list[int](), b""
    end = vocabulary.encode(END_THINK, special=True)
    tokens, spent = _following(decoder, prompt, request.deadline, pick)
    for token in tokens:
        if [token] == end or vocabulary.ends_answer(token):
            break
        thought.append(token)
        written += vocabulary.piece(token)
        is_over = len(thought) >= request.thinking_tokens or time.monotonic() >= request.deadline
        if is_over or END_THINK.encode() in written:
            break
    closing = [] if END_THINK.encode() in written else end
    return thought + closing + vocabulary.encode("\n\n"), spent + Tokens(completion=len(thought))


def _answer(decoder: Decoder, prompt: list[int], request: Request, most: int, pick: Pick) -> Reply:
    vocabulary = decoder.vocabulary
    # Past twice the expected length, a small model is repeating itself.
    limit = min(most, 2 * request.expected_tokens, decoder.context - len(prompt))
    tokens, spent = _following(decoder, prompt, request.deadline, pick)
    written, count, whole = b"", 0, False
    for token in tokens:
        written, count = written + vocabulary.piece(token), count + 1
        whole = vocabulary.ends_answer(token) or bool(request.closing and request.closing.encode() in written)
        strayed = any(mark.encode() in written for mark in request.cut_at)
        if whole or strayed or count >= limit or time.monotonic() >= request.deadline:
            break
    text = request.opening + written.decode(errors="replace")
    return Reply(text, spent + Tokens(completion=count), "whole" if whole else "cut")


def _following(decoder: Decoder, prompt: list[int], deadline: float, pick: Pick) -> tuple[Iterable[int], Tokens]:
    """No tokens if the time runs out while the prompt is read."""
    first: list[int] = []
    spent = decoder.feed(prompt, 1, deadline, lambda row: first.append(pick(row)))
    return _tokens(decoder, first[0], pick) if first else (), spent


def _tokens(decoder: Decoder, token: int, pick: Pick) -> Iterator[int]:
    """A guess stays only if sampling picks that very token, so guessing does not change the odds of any answer."""
    yield token
    while True:
        start = len(decoder.prefix)
        room = decoder.context - start - 1 if decoder.can_rewind and decoder.batches_pay else 0
        guesses = draft([*decoder.prefix, token])[:room] if room else []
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


def _sampler(temperature: float, seed: int) -> Pick:
    random = np.random.default_rng(seed)

    def pick(row: Logits) -> int:
        if temperature <= 0:
            return int(row.argmax())
        tokens = best_tokens(row, _TOP_K)
        gaps = row[tokens].astype(np.float64) - row[tokens[0]]
        weights = np.exp(gaps / temperature) * (gaps >= np.log(_MIN_P))
        return int(random.choice(tokens, p=weights / weights.sum()))

    return pick
