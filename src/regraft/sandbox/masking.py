"""Takes secrets out of all that the probe says, so that nothing outside the sandbox ever holds them."""

import os
import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from regraft.sandbox.messages import Event
from regraft.sandbox.outcome import MASK, Call, Failure, Frame, Sample, TestResult
from regraft.sandbox.secrets import env_file_values, forms_of, is_secret, named_secrets, settings_file_secrets

# The fields that show values. The rest name code.
_SHOWING: dict[type, tuple[str, ...]] = {
    Event: ("result", "failure", "reason", "watched"),
    TestResult: ("failure", "samples"),
    Failure: ("message", "frames", "compared", "cause", "response"),
    Frame: ("values",),
    Call: ("arguments", "returned", "raised", "values"),
    Sample: ("arguments", "returned", "printed", "changed"),
}
# Code slices, splits and cuts a secret, so any run of this many of its characters is masked.
_RUN = 10
_SHORTEST = 4
_BESIDE_A_CUT = re.compile(r"[\w+/=-]{4,}(?=\.\.\.)|(?<=\.\.\.)[\w+/=-]{4,}")
_FLAGS = ("true", "false", "none", "null")


class Mask:
    def __init__(self, secrets: Iterable[str], code: str) -> None:
        """A value that the repo's `code` spells out is in every prompt and patch anyway, and is not learnt."""
        self._code = code
        self._secrets: tuple[str, ...] = ()
        self._runs: frozenset[str] = frozenset()
        for secret in secrets:
            self._add(secret)
        self._in_ids = self._secrets, self._runs

    def event(self, event: Event) -> Event:
        if event.event not in ("ended", "invalid", "refused") and not event.id:
            return event
        for text in _texts(event):
            for secret in named_secrets(text):
                if secret not in self._code:
                    self._add(secret)
        if not self._secrets:
            return event
        masked: Event = self._masked(event)
        result = masked.result and replace(masked.result, id=self._id(masked.result.id))
        return replace(masked, id=self._id(event.id), result=result)

    def text(self, text: str) -> str:
        return _without(text, self._secrets, self._runs)

    def _add(self, secret: str) -> None:
        """Threads share a mask, so its sets are replaced and never changed."""
        for form in map(str.lower, forms_of(secret)):
            if len(form) >= _SHORTEST and form not in (*_FLAGS, *self._secrets):
                self._secrets = (*self._secrets, form)
                self._runs |= {form[at : at + _RUN] for at in range(len(form) - _RUN + 1)}

    def _id(self, id: str) -> str:
        """Only with what was known from the start, as a test must keep its id. A number keeps ids apart."""
        test, bracket, parameters = id.partition("[")
        masked = _without(parameters, *self._in_ids)
        number = zlib.crc32(parameters.encode()) % 10_000
        return id if masked == parameters else f"{test}{bracket}{masked.replace(MASK, f'{MASK}{number}', 1)}"

    def _masked(self, value: Any) -> Any:
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, tuple):
            return tuple(map(self._masked, value))
        if isinstance(value, dict):
            return {name: self._masked(item) for name, item in value.items()}
        if isinstance(value, Struct):
            return replace(value, **{name: self._masked(getattr(value, name)) for name in _SHOWING[type(value)]})
        return value


def mask_for(files: Sequence[Path], allowed_variables: Sequence[str], code: str) -> Mask:
    """From the files and variables that tests can read, and the user's secret variables, which a file may repeat."""
    secrets = [value for name, value in os.environ.items() if name in allowed_variables]
    for name, value in os.environ.items():
        if is_secret(name, "") and len(value) >= _RUN and not value.startswith("/") and value not in code:
            secrets.append(value)
    secrets += [value for name, value in env_file_values(files) if is_secret(name, value) or value not in code]
    secrets += [value for value in settings_file_secrets(files) if value not in code]
    return Mask(secrets, code)


def _texts(value: Any) -> Iterator[str]:
    """A variable that holds a text is put as an assignment."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from (f"{name.rpartition('.')[2]}={item}" for name, item in value.items() if "'" in item or '"' in item)
    elif isinstance(value, tuple):
        for item in value:
            yield from _texts(item)
    elif isinstance(value, Struct):
        for name in _SHOWING[type(value)]:
            yield from _texts(getattr(value, name))


def _without(text: str, secrets: Sequence[str], runs: frozenset[str]) -> str:
    if not secrets:
        return text
    lower = "".join(character.lower()[0] for character in text) if not text.isascii() else text.lower()
    spans = [(at, at + _RUN) for at in range(len(text) - _RUN + 1) if lower[at : at + _RUN] in runs]
    for secret in secrets:
        if len(secret) < _RUN and secret in lower:
            spans += [found.span() for found in re.finditer(rf"(?<![a-z\d]){re.escape(secret)}(?![a-z\d])", lower)]
    if "..." in text:
        pieces = _BESIDE_A_CUT.finditer(lower)
        spans += [piece.span() for piece in pieces if any(piece[0] in secret for secret in secrets)]
    kept, done = [], -1
    for start, end in sorted(spans):
        if start > done:
            kept += [text[max(done, 0) : start], MASK]
        done = max(done, end)
    return "".join(kept) + text[max(done, 0) :]
