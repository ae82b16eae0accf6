"""Compiling regular expressions can be half of a short test, and every child would do it again."""

from __future__ import annotations

import marshal
import mmap
import re
import warnings
from contextlib import suppress
from itertools import islice

_ROOM = 1 << 18


class SharedPatterns:
    """A child leaves the patterns that it compiled here, and its parent compiles them for the children to come."""

    def __init__(self) -> None:
        self._shelf = mmap.mmap(-1, _ROOM)
        self._cache = vars(re)["_cache"]
        self._known = 0

    def learn(self) -> None:
        if self._shelf[0]:
            with suppress(Exception), warnings.catch_warnings():
                warnings.simplefilter("error")  # A pattern that warns must do so in each test.
                for pattern, flags in marshal.loads(self._shelf):
                    re.compile(pattern, flags)
            self._shelf[0] = 0
        self._known = len(self._cache)

    def leave(self) -> None:
        if len(self._cache) > self._known:
            with suppress(ValueError, IndexError):  # They are of a class of the test's own, or too many.
                data = marshal.dumps([key[1:] for key in islice(self._cache, self._known, None)])
                self._shelf[: len(data)] = data
