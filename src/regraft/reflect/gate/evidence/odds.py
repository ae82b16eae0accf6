"""How much likelier a model with open logits finds the patched lines than the old ones."""

import re
from collections.abc import Sequence
from itertools import accumulate

from regraft.asg.source import Source
from regraft.reflect.gate.revision import Revision
from regraft.reflect.model.protocol import BranchingModel, ReadToken
from regraft.reflect.model.tokens import Tokens

# In lines. Those after the edit show whether the code still reads on as it did.
_BEFORE, _FAR_BEFORE, _AFTER, _LONGEST = 14, 24, 3, 30
_MESSAGE = re.compile(rb"""\braise [\w.]+\(\s*(?P<message>f?(?P<quote>["']).*(?P=quote))""")


class Odds:
    """The model reads bare code. With the failure in a prompt its odds are much the same, and cost twice the tokens."""

    def __init__(self, model: BranchingModel, deadline: float, tokens_left: float) -> None:
        self.model, self._deadline, self._tokens_left = model, deadline, tokens_left
        self.spent = Tokens()

    def gain(self, revisions: Sequence[Revision]) -> float | None:
        """In log odds. None if the edit is too long to read, or a budget ran out."""
        gain = 0.0
        for revision in revisions:
            first, old_last, new_last = revision.extent
            if max(old_last, new_last) - first > _LONGEST:
                return None
            opening = f"# {revision.before.path}\n{_lead_in(revision.before, first)}"
            old = self.log_odds(opening, revision.before.lines(first, old_last + _AFTER))
            new = self.log_odds(opening, revision.after.lines(first, new_last + _AFTER))
            if old is None or new is None:
                return None
            gain += new - old
        return gain

    def log_odds(self, opening: str, code: str) -> float | None:
        # A token is at least two characters, in all but odd texts.
        if self.spent.total + len(opening + code) / 2 > self._tokens_left:
            return None
        reading, spent = self.model.read((), opening, code.rstrip() + "\n", self._deadline)
        self.spent += spent
        return _without_messages(reading.steps) if reading.steps else None


def _without_messages(steps: Sequence[ReadToken]) -> float:
    """An error can be worded in any number of ways. So each way is unlikely, however right it is to raise."""
    texts = [step.taken.text for step in steps]
    messages = [range(*match.span("message")) for match in _MESSAGE.finditer(b"".join(texts))]
    starts = accumulate(map(len, texts), initial=0)
    placed = zip(starts, steps, strict=False)
    return sum(step.taken.log_odds for start, step in placed if not any(start in each for each in messages))


def _lead_in(source: Source, line: int) -> str:
    """From the start of the file or of the function, if that is near, so that edits there share the model's cache."""
    near = range(max(1, line - _FAR_BEFORE), line)
    definitions = [row for row in near if source.lines(row, row).lstrip().startswith(("def ", "async def "))]
    start = 1 if line <= _FAR_BEFORE else max(definitions, default=line - _BEFORE)
    return source.lines(start, line - 1)
