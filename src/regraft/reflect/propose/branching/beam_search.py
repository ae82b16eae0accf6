"""Growing the most promising beams, many in one batch, until each has written a whole statement."""

import heapq
import re
from collections.abc import Iterator
from itertools import count
from keyword import iskeyword

from msgspec.structs import replace

from regraft.asg.lines import TOKEN, Line, is_clause
from regraft.reflect.model.protocol import BranchingModel, NextToken, NextTokens, Reading
from regraft.reflect.model.tokens import Tokens
from regraft.reflect.propose.branching.beam import Beam, Found, NewLines, OldText
from regraft.reflect.propose.branching.forks import FLATTENING, forks, in_string, is_alternative, is_code
from regraft.reflect.propose.branching.names import NamesAtHand

# Beams that grow at once. On a CPU a token costs half as much again in a batch of 16, and in a wider one than this
# poor places would get their turn before the forks inside good beams.
WIDTH = 32
# A pass ends after this many tokens, so that what is finished gets tried. The rest grows on in the next.
PASS_TOKENS = 16 * WIDTH
_MOST_TOKENS = 72
_MOST_LINES = 6
# A statement that starts with this many characters of an old one is taken to be a copy of it.
_COPYING = 20
# Costs in logs of odds: a second disagreement, one in a string or a body, and a new body for a header that has one.
_SECOND_FORK = 0.5
_REWORDING = 2.0
_NEW_BODY = 1.0
_LENGTH_COST = 0.5
_HOPELESS = -16.0
_CALLEE = re.compile(r"(?<!\. )\b((?:self \. )?\w+) \(")


class BeamSearch:
    """The same odds give the same passes, so a later pass is reached by running the earlier ones again."""

    def __init__(self, model: BranchingModel, reading: Reading, old_text: OldText, names: NamesAtHand) -> None:
        self._model, self._prefix, self._old_text, self._names = model, reading.prefix, old_text, names
        self._order = count()
        self._waiting: list[tuple[float, int, Beam]] = []
        self._growing: list[Beam] = []
        self._old_names = set(re.findall(r"\w+", " ".join(line.code for line in old_text.code.lines)))
        self.spent = Tokens()
        for beam in forks(old_text, reading):
            self._wait(beam)

    def one_pass(self, deadline: float, tokens: int) -> list[Found]:
        """The changes that were finished, with their promise. `tokens` bounds all passes together."""
        found: list[Found] = []
        grown = 0
        while grown < PASS_TOKENS:
            while self._waiting and len(self._growing) < WIDTH:
                found += self._tend(heapq.heappop(self._waiting)[-1])
            batch = self._growing
            most = sum(len(beam.continuation.tokens) for beam in batch)
            if not batch or self.spent.total + most > tokens:
                break
            odds, spent = self._model.extend(self._prefix, [beam.continuation for beam in batch], deadline)
            self.spent += spent
            if not odds:
                break
            self._growing, grown = [], grown + len(batch)
            for beam, choices in zip(batch, odds, strict=True):
                found += self._step(beam, choices)
        return found

    def _step(self, beam: Beam, choices: NextTokens) -> Iterator[Found]:
        before = self._old_text.before(beam.offset) + beam.written.decode(errors="ignore")
        if _is_end(before, choices[0]):
            yield from self._tend(beam.grown(replace(choices[0], text=b"\n")), last=True)
        elif best := next((choice for choice in choices if is_code(before, choice)), None):
            # What matters in a new block is its condition. Other bodies and other messages mostly mean the same.
            cost = _REWORDING if in_string(before) or b"\n" in beam.written.lstrip() else _SECOND_FORK
            for other in choices:
                if is_alternative(before, best, other):
                    self._wait(beam.grown(replace(other, log_odds=FLATTENING * other.log_odds - cost)))
            # A longer statement is not a worse one, and least of all for the wording of a message.
            share = 0.0 if in_string(before) else _LENGTH_COST
            yield from self._tend(beam.grown(replace(best, log_odds=share * best.log_odds)))

    def _tend(self, beam: Beam, last: bool = False) -> Iterator[Found]:
        """Harvests what the beam has just finished, and keeps it growing if there is more to come."""
        change = self._old_text.change(beam)
        if not change or self._has_left(change) or self._only_guards(change) or self._invents(change):
            return
        lines = change.lines
        if lines and lines[-1].closed:
            yield beam.promise, change
            if self._is_whole(lines):
                return
        elif rejoined := self._old_text.rejoined(beam, change):
            yield beam.promise, rejoined
            return
        if last or len(beam.continuation.tokens) >= _MOST_TOKENS or beam.promise < _HOPELESS:
            return
        if self._could_keep_body(change) and not beam.postponed:
            self._wait(replace(beam, promise=beam.promise - _NEW_BODY, postponed=True))
        else:
            self._growing.append(beam)

    def _has_left(self, change: NewLines) -> bool:
        """Whether the beam has gone on to other things: past the suspect's end, or past the block that it opened."""
        if not change.lines:
            return False
        first, newest, code = change.lines[0], change.lines[-1], self._old_text.code.lines
        outside = first.depth <= code[0].depth and code[0].word in ("def", "async") and change.index > 0
        past_block = first.opens_block and newest is not first and newest.depth <= first.depth
        return outside or (past_block and not is_clause(newest)) or newest.depth < first.depth

    def _only_guards(self, change: NewLines) -> bool:
        """Whether a new `if` is getting the old statement as its body, which is tried without writing it out."""
        old = self._old_text.code.lines[change.index : change.index + 1]
        if len(change.lines) != 2 or change.lines[0].word != "if" or not old:
            return False
        body = change.lines[1].key
        return len(body) >= _COPYING and old[0].key.startswith(body)

    def _invents(self, change: NewLines) -> bool:
        """Whether it calls a function or a method that there is none of."""
        keys = (line.key for line in change.lines)
        code = " ".join(token[0] for token in TOKEN.finditer(" ".join(keys)) if not token.lastgroup)
        callees = (found[1].replace(" ", "") for found in _CALLEE.finditer(code))
        is_new = any(line.word in ("def", "class", "import", "from") for line in change.lines)
        return not is_new and not all(iskeyword(name) or self._names.can_call(name) for name in callees)

    def _is_whole(self, lines: tuple[Line, ...]) -> bool:
        first, newest = lines[0], lines[-1]
        if len(lines) >= _MOST_LINES:
            return True
        if first.opens_block:
            awaits_handler = first.word == "try" and not any(is_clause(line) for line in lines)
            return newest.leaves and newest.depth == lines[1].depth and not awaits_handler
        # A new name is of no use until a later statement reads it.
        named = re.match(r"(?:import |from \S+ import )(\w+)|(\w+) = ", newest.code)
        return not newest.opens_block and not (named and (named[1] or named[2]) not in self._old_names)

    def _could_keep_body(self, change: NewLines) -> bool:
        old = self._old_text.code.lines[change.index : change.index + 1]
        is_header = len(change.lines) == 1 and change.lines[0].closed and change.lines[0].opens_block
        return is_header and any(line.opens_block and line.word == change.lines[0].word for line in old)

    def _wait(self, beam: Beam) -> None:
        if beam.promise > _HOPELESS:
            heapq.heappush(self._waiting, (-beam.promise, next(self._order), beam))


def _is_end(before: str, choice: NextToken) -> bool:
    return not choice.text or (before.endswith("\n") and choice.text.startswith(b"```"))
