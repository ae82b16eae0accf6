"""llama.cpp's cache, kept as one trunk and the twigs that share its start. Only what is not there is computed."""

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
from regraft.reflect.model.protocol import Chat, Choice, Odds, Pace, Reading, Step, Twig
from regraft.reflect.model.tokens import Tokens
from regraft.reflect.model.vocabulary import Vocabulary

Logits = NDArray[np.float32]
_TRUNK = 0
_CHOICES = 12
# A trunk of 600 tokens takes 120 MB for SmolLM2, and 17 MB for Qwen.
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
        self.trunk: list[int] = []
        self._native = loaded.context
        self._memory: Any = llama_cpp.llama_get_memory(loaded.context)
        self._batch = llama_cpp.llama_batch_init(BATCH, 0, 1)
        self._twigs: dict[Twig, int] = {}
        # Earlier trunks with their caches, oldest first: a plan turns from one suspect to another and back.
        self._shelf: dict[tuple[int, ...], Any] = {}
        # The least time that a token has taken, in a batch (True) and alone.
        self._best_seconds = {True: math.inf, False: math.inf}

    def rewind(self, length: int) -> int:
        """Drops the twigs and all of the trunk past `length`. Returns how much is left."""
        self._drop_twigs(list(self._twigs))
        if length < len(self.trunk) and not llama_cpp.llama_memory_seq_rm(self._memory, _TRUNK, length, -1):
            llama_cpp.llama_memory_clear(self._memory, True)
            length = 0
        del self.trunk[length:]
        return len(self.trunk)

    def feed(self, tokens: Sequence[int], rows: int, deadline: float, take: Callable[[Logits], object]) -> Tokens:
        """Makes `tokens` the trunk, or what time allows of it, and hands over the logits of the last `rows`."""
        first_row = len(tokens) - rows
        if self._can_restore:
            self._swap_trunk(tokens[:first_row])
        cached = self.rewind(min(_shared(self.trunk, tokens), first_row))
        while len(self.trunk) < len(tokens) and time.monotonic() < deadline:
            places = range(len(self.trunk), min(len(self.trunk) + self._stride(deadline), len(tokens)))
            for row in self._decode([(tokens[place], place, _TRUNK, place >= first_row) for place in places]):
                take(row)
            self.trunk += tokens[places.start : places.stop]
        return Tokens(prompt=len(self.trunk), cached=cached)

    @property
    def batches_pay(self) -> bool:
        """Whether a token costs much less in a batch than alone. On an old CPU, arithmetic is the limit either way."""
        return 2 * self._best_seconds[True] < self._best_seconds[False] < math.inf

    def pace(self) -> Pace:
        """Measured on a few tokens, unless the model has read and written already."""
        if math.inf in self._best_seconds.values():
            self.feed(self.vocabulary.encode("x = 1\n" * 10), 1, math.inf, bool)
            for token in self.trunk[:2]:
                self.append([token])
        return Pace(1 / self._best_seconds[True], 1 / self._best_seconds[False])

    def append(self, tokens: Sequence[int]) -> list[Logits]:
        """The logits after each token. They last until the next batch."""
        rows = self._decode([(token, place, _TRUNK, True) for place, token in enumerate(tokens, len(self.trunk))])
        self.trunk += tokens
        return rows

    def read(self, chat: Chat, opening: str, text: str, deadline: float) -> tuple[Reading, Tokens]:
        answer = self.vocabulary.encode(opening + text)
        trunk = self.vocabulary.prompt(chat) + answer
        if not self.can_rewind or len(trunk) > self.context - BATCH:
            return Reading(), Tokens()
        scored, left = 0, len(text.encode())
        while left > 0 and scored < len(answer):
            scored += 1
            left -= len(self.vocabulary.piece(answer[-scored]))
        taken, steps = iter(trunk[-scored:]), list[Step]()
        spent = self.feed(trunk[:-1], scored, deadline, lambda row: steps.append(self._step(row, next(taken))))
        return Reading(tuple(trunk), tuple(steps)) if len(steps) == scored else Reading(), spent

    def extend(self, trunk: tuple[int, ...], twigs: Sequence[Twig], deadline: float) -> tuple[list[Odds], Tokens]:
        spent, needed = Tokens(), max(twig.at for twig in twigs)
        if tuple(self.trunk[:needed]) != trunk[:needed]:
            spent = self.feed(trunk[:-1], 0, deadline, bool)
        odds: list[Odds] = []
        entries: list[_Entry] = []
        # Twigs that were dropped are written again whole, which can take a slow CPU a minute.
        while len(odds) < len(twigs) and time.monotonic() < deadline:
            entries = entries or self._grow(twigs[len(odds) :])
            size = max(self._stride(deadline), min(len(twigs), BATCH))
            batch, entries = entries[:size], entries[size:]
            spent += Tokens(completion=len(batch))
            odds += [self._likeliest(_log_odds(row)) for row in self._decode(batch)]
        if len(odds) < len(twigs):
            self._drop_twigs(list(self._twigs))
            return [], spent
        return odds, spent

    def _stride(self, deadline: float) -> int:
        """How many tokens to decode before the next look at the clock: a batch takes a slow CPU 20 seconds."""
        affordable = (deadline - time.monotonic()) / min(self._best_seconds[True], _SLOWEST_TOKEN)
        return int(max(8, min(affordable / 2, BATCH)))

    def _swap_trunk(self, wanted: Sequence[int]) -> None:
        """Shelves the trunk if much of it would be lost, and takes down an earlier one that has more in common."""
        shared = _shared(self.trunk, wanted)
        best = max(self._shelf, key=lambda trunk: _shared(trunk, wanted), default=())
        state = self._shelf.pop(best) if _shared(best, wanted) > shared + _WORTH_KEEPING else None
        self._drop_twigs(list(self._twigs))
        size = llama_cpp.llama_state_seq_get_size(self._native, _TRUNK)
        if len(self.trunk) > shared + _WORTH_KEEPING and size <= _SHELF_BYTES // 2:
            saved = self._shelf[tuple(self.trunk)] = (ctypes.c_uint8 * size)()
            llama_cpp.llama_state_seq_get_data(self._native, saved, size, _TRUNK)
            while sum(map(len, self._shelf.values())) > _SHELF_BYTES:
                del self._shelf[next(iter(self._shelf))]
        if state:
            self.rewind(0)
            self.trunk = (
                list(best) if llama_cpp.llama_state_seq_set_data(self._native, state, len(state), _TRUNK) else []
            )

    def _grow(self, twigs: Sequence[Twig]) -> list[_Entry]:
        """Gives sequences to as many of the twigs as there is room for, and lists the tokens that they lack."""
        self._drop_twigs(list(self._twigs.keys() - {Twig(twig.at, twig.tokens[:-1]) for twig in twigs}))
        room = self.context - len(self.trunk) - sum(len(twig.tokens) for twig in self._twigs)
        free = sorted(set(range(1, SEQUENCES)) - set(self._twigs.values()))
        entries: list[_Entry] = []
        grown: dict[Twig, int] = {}
        for twig in twigs:
            sequence = self._twigs.pop(Twig(twig.at, twig.tokens[:-1]), None)
            known = len(twig.tokens) - 1 if sequence else 0
            if sequence is None:
                if not free or len(twig.tokens) + len(twigs) > room:
                    break
                sequence = free.pop()
                llama_cpp.llama_memory_seq_cp(self._memory, _TRUNK, sequence, 0, twig.at)
            end = twig.at + len(twig.tokens) - 1
            entries += [(t, at, sequence, at == end) for at, t in enumerate(twig.tokens[known:], twig.at + known)]
            room -= len(twig.tokens) - known
            grown[twig] = sequence
        if not entries and not self._twigs:
            raise RegraftError("The model's context is too small to branch in: choose another with --model.")
        self._drop_twigs(list(self._twigs))
        self._twigs = grown
        return entries

    def _drop_twigs(self, twigs: Sequence[Twig]) -> None:
        for twig in twigs:
            llama_cpp.llama_memory_seq_rm(self._memory, self._twigs.pop(twig), -1, -1)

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

    def _step(self, row: Logits, taken: int) -> Step:
        odds = _log_odds(row)
        return Step(self._choice(odds, taken), self._likeliest(odds))

    def _likeliest(self, odds: Logits) -> Odds:
        return tuple(self._choice(odds, int(token)) for token in best_tokens(odds, _CHOICES))

    def _choice(self, odds: Logits, token: int) -> Choice:
        return Choice(token, self.vocabulary.piece(token), float(odds[token]))


def best_tokens(row: Logits, count: int) -> NDArray[np.intp]:
    best = np.argpartition(row, -count)[-count:]
    return best[np.argsort(-row[best])]


def _log_odds(row: Logits) -> Logits:
    shifted: Logits = row - row.max()
    shifted -= np.log(np.exp(shifted).sum())
    return shifted


def _shared(one: Sequence[int], other: Sequence[int]) -> int:
    return next((i for i, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other)))
