import math
from types import SimpleNamespace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from regraft.reflect.model.protocol import Request
from regraft.reflect.model.sampling import draft, generate
from regraft.reflect.model.tokens import Tokens

PROMPT = list(range(1, 21))


class CopyingDecoder:
    """Mostly counts round from 1 to 20, as its prompt does."""

    context, can_rewind = 80, True
    vocabulary = SimpleNamespace(
        prompt=lambda *_: PROMPT, encode=lambda _: [], piece=lambda token: b"%d " % token, ends_answer=lambda _: False
    )

    def __init__(self, batches_pay):
        self.batches_pay, self.prefix, self.batches = batches_pay, [], 0

    def feed(self, tokens, rows, deadline, take):
        take(self.append(tokens)[-1])
        return Tokens(len(tokens))

    def append(self, tokens):
        self.batches += 1
        rows = np.full((len(tokens), 50), -9, np.float32)
        for row, token in zip(rows, tokens, strict=True):
            self.prefix.append(token)
            row[[token % 20 + 1, sum(self.prefix) % 20]] = 3, 0.5
        assert len(self.prefix) <= self.context
        return rows

    def rewind(self, length):
        del self.prefix[length:]


@given(st.integers(0, 1000), st.sampled_from([0.0, 1.0]))
def test_guessing_saves_batches_and_changes_no_answer(seed, temperature):
    guessing, plain, request = (
        CopyingDecoder(True),
        CopyingDecoder(False),
        Request((), 99, 99, temperature, seed, math.inf),
    )
    assert generate(guessing, request) == generate(plain, request)
    assert guessing.batches < plain.batches


def test_an_answer_is_cut_at_a_mark():
    reply = generate(CopyingDecoder(True), Request((), 99, 99, 0, 0, math.inf, cut_at=("9 ", "3 4")))
    assert (reply.text, reply.ending) == ("1 2 3 4 ", "cut")


def test_a_guess_follows_the_longest_match():
    assert draft([1, 2, 3, 4, 5, 6, 7, 9, 2, 3, 4, 8, 1, 2, 3, 4]) == [5, 6, 7]
    assert draft([1, 2, 3, 9, 2, 3]) == []
    assert draft([*range(40), *range(12)]) == list(range(12, 27))
