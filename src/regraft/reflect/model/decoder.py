"""llama.cpp's cache, as one prefix and its continuations. Only what is not there is computed."""

import ctypes
import math
import time
from collections.abc import Callable, Sequence
from typing import Any

import llama_cpp
import numpy as np
from numpy.typing import NDArray

from regraft.errors import RegraftError
from regraft.reflect.model.native import BATCH, SEQUENCES, Loaded
from regraft.reflect.model.protocol import Chat, Continuation, NextToken, NextTokens, Pace, Reading, ReadToken
from regraft.reflect.model.tokens import Tokens
from regraft.reflect.model.vocabulary import Vocabulary

Logits = NDArray[np.float32]
_PREFIX = 0
_CHOICES = 12
# A prefix of 600 tokens takes 120 MB for SmolLM2, and 17 MB for Qwen.
_SHELF_BYTES = 600_000_000
_WORTH_KEEPING = 32
_SLOWEST_TOKEN = 0.1
# A token, its position, its sequence, and whether its logits are wanted.
_Entry = tuple[int, int, int, bool]


class Decoder:
    def __init__(self, loaded: Loaded) -> None:
        self.vocabulary = Vocabulary(loaded.model)
        self.context: int = llama_cpp.llama_n_ctx(loaded.context)
        self.can_rewind = loaded.can_rewind
        self._can_restore = loaded.can_restore
        self.prefix: list[int] = []
        self._native = loaded.context
        self._memory: Any = llama_cpp.llama_get_memory(loaded.context)
        self._batch = llama_cpp.llama_batch_init(BATCH, 0, 1)
        self._continuations: dict[Continuation, int] = {}
        # Earlier prefixes with their caches, oldest first: a plan turns from one suspect to another and back.
        self._shelf: dict[tuple[int, ...], Any] = {}
        # The least time that a token has taken, in a batch (True) and alone.
        self._best_seconds = {True: math.inf, False: math.inf}

    def rewind(self, length: int) -> int:
        """Drops the continuations and all of the prefix past `length`. Returns how much is left."""
        self._drop_continuations(list(self._continuations))
        if length < len(self.prefix) and not llama_cpp.llama_memory_seq_rm(self._memory, _PREFIX, length, -1):
            llama_cpp.llama_memory_clear(self._memory, True)
            length = 0
        del self.prefix[length:]
        return len(self.prefix)

    def feed(self, tokens: Sequence[int], rows: int, deadline: float, take: Callable[[Logits], object]) -> Tokens:
        """Makes `tokens` the prefix, or what time allows of it, and hands over the logits of the last `rows`."""
        first_row = len(tokens) - rows
        if self._can_restore:
            self._swap_prefix(tokens[:first_row])
        cached = self.rewind(min(_shared(self.prefix, tokens), first_row))
        while len(self.prefix) < len(tokens) and time.monotonic() < deadline:
            places = range(len(self.prefix), min(len(self.prefix) + self._stride(deadline), len(tokens)))
            for row in self._decode([(tokens[place], place, _PREFIX, place >= first_row) for place in places]):
                take(row)
            self.prefix += tokens[places.start : places.stop]
        return Tokens(prompt=len(self.prefix), cached=cached)

    @property
    def batches_pay(self) -> bool:
        """Whether a token costs much less in a batch than alone. On an old CPU, arithmetic is the limit either way."""
        return 2 * self._best_seconds[True] < self._best_seconds[False] < math.inf

    def pace(self) -> Pace:
        """Measured on a few tokens, unless the model has read and written already."""
        if math.inf in self._best_seconds.values():
            self.feed(self.vocabulary.encode("x = 1\n" * 10), 1, math.inf, len)
            for token in self.prefix[:2]:
                self.append([token])
        return Pace(1 / self._best_seconds[True], 1 / self._best_seconds[False])

    def append(self, tokens: Sequence[int]) -> list[Logits]:
        """The logits after each token. They last until the next batch."""
        rows = self._decode([(token, place, _PREFIX, True) for place, token in enumerate(tokens, len(self.prefix))])
        self.prefix += tokens
        return rows

    def read(self, chat: Chat, opening: str, text: str, deadline: float) -> tuple[Reading, Tokens]:
        answer = self.vocabulary.encode(opening + text)
        prefix = self.vocabulary.prompt(chat) + answer
        if not self.can_rewind or len(prefix) > self.context - BATCH:
            return Reading(), Tokens()
        scored, left = 0, len(text.encode())
        while left > 0 and scored < len(answer):
            scored += 1
            left -= len(self.vocabulary.piece(answer[-scored]))
        taken, steps = iter(prefix[-scored:]), list[ReadToken]()
        spent = self.feed(prefix[:-1], scored, deadline, lambda row: steps.append(self._step(row, next(taken))))
        return Reading(tuple(prefix), tuple(steps)) if len(steps) == scored else Reading(), spent

    def extend(
        self, prefix: tuple[int, ...], continuations: Sequence[Continuation], deadline: float
    ) -> tuple[list[NextTokens], Tokens]:
        spent, needed = Tokens(), max(continuation.at for continuation in continuations)
        if tuple(self.prefix[:needed]) != prefix[:needed]:
            spent = self.feed(prefix[:-1], 0, deadline, bool)
        odds: list[NextTokens] = []
        entries: list[_Entry] = []
        # Continuations that were dropped are written again whole, which can take a slow CPU a minute.
        while len(odds) < len(continuations) and time.monotonic() < deadline:
            entries = entries or self._grow(continuations[len(odds) :])
            size = max(self._stride(deadline), min(len(continuations), BATCH))
            batch, entries = entries[:size], entries[size:]
            spent += Tokens(completion=len(batch))
            odds += [self._likeliest(_log_odds(row)) for row in self._decode(batch)]
        if len(odds) < len(continuations):
            self._drop_continuations(list(self._continuations))
            return [], spent
        return odds, spent

    def _stride(self, deadline: float) -> int:
        """How many tokens to decode before the next look at the clock: a batch takes a slow CPU 20 seconds."""
        affordable = (deadline - time.monotonic()) / min(self._best_seconds[True], _SLOWEST_TOKEN)
        return int(max(8, min(affordable / 2, BATCH)))

    def _swap_prefix(self, wanted: Sequence[int]) -> None:
        """Shelves the prefix if much of it would be lost, and takes down an earlier one that has more in common."""
        shared = _shared(self.prefix, wanted)
        best = max(self._shelf, key=lambda prefix: _shared(prefix, wanted), default=())
        state = self._shelf.pop(best) if _shared(best, wanted) > shared + _WORTH_KEEPING else None
        self._drop_continuations(list(self._continuations))
        size = llama_cpp.llama_state_seq_get_size(self._native, _PREFIX)
        if len(self.prefix) > shared + _WORTH_KEEPING and size <= _SHELF_BYTES // 2:
            saved = self._shelf[tuple(self.prefix)] = (ctypes.c_uint8 * size)()
            llama_cpp.llama_state_seq_get_data(self._native, saved, size, _PREFIX)
            while sum(map(len, self._shelf.values())) > _SHELF_BYTES:
                del self._shelf[next(iter(self._shelf))]
        if state:
            self.rewind(0)
            self.prefix = (
                list(best) if llama_cpp.llama_state_seq_set_data(self._native, state, len(state), _PREFIX) else []
            )

    def _grow(self, continuations: Sequence[Continuation]) -> list[_Entry]:
        """Gives sequences to as many of the continuations as there is room for, and lists the tokens that they lack."""
        self._drop_continuations(
            list(
                self._continuations.keys()
                - {Continuation(continuation.at, continuation.tokens[:-1]) for continuation in continuations}
            )
        )
        room = self.context - len(self.prefix) - sum(len(continuation.tokens) for continuation in self._continuations)
        free = sorted(set(range(1, SEQUENCES)) - set(self._continuations.values()))
        entries: list[_Entry] = []
        grown: dict[Continuation, int] = {}
        for continuation in continuations:
            sequence = self._continuations.pop(Continuation(continuation.at, continuation.tokens[:-1]), None)
            known = len(continuation.tokens) - 1 if sequence else 0
            if sequence is None:
                if not free or len(continuation.tokens) + len(continuations) > room:
                    break
                sequence = free.pop()
                llama_cpp.llama_memory_seq_cp(self._memory, _PREFIX, sequence, 0, continuation.at)
            end = continuation.at + len(continuation.tokens) - 1
            entries += [
                (t, at, sequence, at == end)
                for at, t in enumerate(continuation.tokens[known:], continuation.at + known)
            ]
            room -= len(continuation.tokens) - known
            grown[continuation] = sequence
        if not entries and not self._continuations:
            raise RegraftError("The model's context is too small to branch in: choose another with --model.")
        self._drop_continuations(list(self._continuations))
        self._continuations = grown
        return entries

    def _drop_continuations(self, continuations: Sequence[Continuation]) -> None:
        for continuation in continuations:
            llama_cpp.llama_memory_seq_rm(self._memory, self._continuations.pop(continuation), -1, -1)

    def _decode(self, entries: Sequence[_Entry]) -> list[Logits]:
        batch = self._batch
        batch.n_tokens = len(entries)
        for index, (token, position, sequence, wanted) in enumerate(entries):
            batch.token[index], batch.pos[index], batch.logits[index] = token, position, wanted
            batch.n_seq_id[index], batch.seq_id[index][0] = 1, sequence
        started = time.perf_counter()
        if code := llama_cpp.llama_decode(self._native, batch):
            raise RegraftError(f"llama.cpp could not run the model (code {code}): choose another with --model.")
        rows = (llama_cpp.llama_get_logits_ith(self._native, i) for i, entry in enumerate(entries) if entry[-1])
        logits = [np.ctypeslib.as_array(row, (self.vocabulary.size,)) for row in rows]
        if logits:  # on a GPU, only the logits wait for the work to end
            each, batched = (time.perf_counter() - started) / len(entries), len(entries) > 1
            self._best_seconds[batched] = min(self._best_seconds[batched], each)
        return logits

    def _step(self, row: Logits, taken: int) -> ReadToken:
        odds = _log_odds(row)
        return ReadToken(self._choice(odds, taken), self._likeliest(odds))

    def _likeliest(self, odds: Logits) -> NextTokens:
        return tuple(self._choice(odds, int(token)) for token in best_tokens(odds, _CHOICES))

    def _choice(self, odds: Logits, token: int) -> NextToken:
        return NextToken(token, self.vocabulary.piece(token), float(odds[token]))


def best_tokens(row: Logits, count: int) -> NDArray[np.intp]:
    best = np.argpartition(row, -count)[-count:]
    return best[np.argsort(-row[best])]


def _log_odds(row: Logits) -> Logits:
    shifted: Logits = row - row.max()
    shifted -= np.log(np.exp(shifted).sum())
    return shifted


def _shared(one: Sequence[int], other: Sequence[int]) -> int:
    return next((i for i, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other)))
