"""Growing the most promising beams, many in one batch, until each has written a whole statement."""

import heapq
import re
from collections.abc import Iterator
from itertools import count

from msgspec.structs import replace

from regraft.asg.lines import Line, is_clause
from regraft.reflect.model.protocol import BranchingModel, Continuation, NextToken, NextTokens, Reading
from regraft.reflect.model.tokens import Tokens
from regraft.reflect.propose.branching.beam import Beam, Found, NewLines, OldText
from regraft.reflect.propose.branching.dead_ends import is_dead_end
from regraft.reflect.propose.branching.forks import FLATTENING, forks, in_string, is_alternative, is_code
from regraft.reflect.propose.branching.names import NamesAtHand

# Beams that grow at once. A wider batch is cheaper by the token, but gives poor places a turn before good ones end.
WIDTH = 16
# A pass ends after about this many tokens, so that what is finished gets tried. The rest grows on in the next.
FIRST_PASS_TOKENS, _MORE_IN_EACH_PASS = 10 * WIDTH, 4 * WIDTH
_MOST_TOKENS = 72
_MOST_LINES = 6
# Costs in logs of odds: a second disagreement, one in a string or a body, and a new body for a header that has one.
_SECOND_FORK = 0.5
_REWORDING = 2.0
_NEW_BODY = 1.0
_LENGTH_COST = 0.5
_HOPELESS = -16.0


class BeamSearch:
    """The same odds give the same passes, so a later pass is reached by running the earlier ones again."""

    def __init__(self, model: BranchingModel, reading: Reading, old_text: OldText, names: NamesAtHand) -> None:
        self._model, self._prefix, self._old_text, self._names = model, reading.prefix, old_text, names
        self._order = count()
        self._waiting: list[tuple[float, int, Beam]] = []
        self._growing: list[Beam] = []
        self._old_names = set(re.findall(r"\w+", " ".join(line.code for line in old_text.code.lines)))
        self._texts: dict[object, Continuation] = {}
        self._passes = 0
        self.spent = Tokens()
        for beam in forks(old_text, reading):
            self._wait(beam)

    @property
    def is_over(self) -> bool:
        return not (self._growing or self._waiting)

    def one_pass(self, deadline: float, tokens: int) -> list[Found]:
        """The changes that were finished, with their promise. `tokens` bounds all passes together."""
        found: list[Found] = []
        grown, enough = 0, FIRST_PASS_TOKENS + _MORE_IN_EACH_PASS * self._passes
        self._passes += 1
        while grown < enough:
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
        if not change or is_dead_end(change, self._old_text.code.lines, self._names):
            return
        lines = change.lines
        if lines and self._repeats_another(beam, change):
            return
        if lines and lines[-1].closed:
            yield beam.promise, change
            if self._is_whole(lines) or self._old_text.has_header(lines[-1]):
                return
        elif finished := self._old_text.rejoined(beam, change) or self._old_text.copied(beam, change):
            yield beam.promise, finished
            return
        if last or len(beam.continuation.tokens) >= _MOST_TOKENS or beam.promise < _HOPELESS:
            return
        if self._could_keep_body(change) and not beam.postponed:
            self._wait(replace(beam, promise=beam.promise - _NEW_BODY, postponed=True))
        else:
            self._growing.append(beam)

    def _repeats_another(self, beam: Beam, change: NewLines) -> bool:
        """Two places, or two ways to cut a word into tokens, can lead to the same text."""
        text = self._old_text.before(beam.offset) + beam.written.decode(errors="ignore")
        keys = tuple((line.depth, line.key, line.closed) for line in change.lines)
        trailing = text[len(text.rstrip()) :]
        return self._texts.setdefault((change.index, keys, trailing), beam.continuation) != beam.continuation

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
