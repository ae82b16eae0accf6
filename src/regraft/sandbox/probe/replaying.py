"""Makes a call again with varied arguments, in a fork, so that the test goes on undisturbed."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import suppress
from copy import deepcopy
from inspect import CO_VARARGS, CO_VARKEYWORDS
from io import FileIO, StringIO
from itertools import islice
from json import dumps, loads
from os import _exit, close, fork, pipe, waitpid
from random import seed
from signal import ITIMER_REAL, ITIMER_VIRTUAL, SIG_DFL, SIGALRM, SIGVTALRM, setitimer, signal
from sys import call_tracing, settrace
from time import process_time
from types import CellType, CoroutineType, FrameType, FunctionType
from typing import Any

from .calls import Call, parameter_names
from .channel import Json
from .spelling import spelled
from .variations import Arguments, varied_arguments

ENDLESS = "<endless>"
_MOST_VARIATIONS = 24
_MOST_YIELDS = 50
# CPU time for one variation, and for all of a call's. The clock ends a fork that waits, or is stuck in C.
_CALL_SECONDS, _FORK_SECONDS, _CLOCK_SECONDS = 0.04, 0.1, 1.0


class _Endless(BaseException):
    pass


def _give_up(*_: object) -> None:
    raise _Endless


def replayed(function: str, frame: FrameType, origin: str) -> list[Json]:
    """`frame` is about to run its first line."""
    reading, writing = pipe()
    child = fork()
    if not child:
        try:
            signal(SIGALRM, SIG_DFL)
            signal(SIGVTALRM, _give_up)
            setitimer(ITIMER_REAL, _CLOCK_SECONDS)
            replies = FileIO(writing, "w")
            for sample in _Replay(function, frame, origin).samples():
                replies.write(dumps(sample).encode() + b"\n")
        finally:
            _exit(0)
    close(writing)
    with FileIO(reading) as replies:
        lines = replies.readall().split(b"\n")[:-1]
    with suppress(ChildProcessError):
        waitpid(child, 0)
    return [loads(line) for line in lines]


class _Replay:
    def __init__(self, function: str, frame: FrameType, origin: str) -> None:
        self._function, self._origin = function, origin
        self._code, self._globals = frame.f_code, frame.f_globals
        self._locals = dict(frame.f_locals)

    def samples(self) -> Iterator[Json]:
        arguments = {name: self._locals[name] for name in parameter_names(self._code)}
        seen = {Call(self._function, arguments, self._origin).key}
        until = process_time() + _FORK_SECONDS
        for varied in islice(varied_arguments(arguments), 2 * _MOST_VARIATIONS):
            own = self._copied(varied)
            call = Call(self._function, own, self._origin)
            if call.key not in seen:
                seen.add(call.key)
                yield call_tracing(self._sample, (call, own))
            if len(seen) > _MOST_VARIATIONS or process_time() > until:
                return

    def _copied(self, arguments: Arguments) -> Arguments:
        """The module's own objects keep their identity, as one may be a sentinel. So does what cannot be copied."""
        named = [value for value in self._globals.values() if type(value) not in (list, dict, set)]
        shared = {id(value): value for value in named}
        copies = dict(arguments)
        for name, value in arguments.items():
            with suppress(Exception):
                copies[name] = deepcopy(value, shared)
        return copies

    def _sample(self, call: Call, arguments: Arguments) -> Json:
        def on_event(frame: FrameType, event: str, argument: object) -> Any:
            if frame.f_code is not self._code:
                return None
            if event == "line":
                call.lines.add(frame.f_lineno)
            return on_event

        sys.stdout = printed = StringIO()
        seed(0)
        try:
            setitimer(ITIMER_VIRTUAL, _CALL_SECONDS)
            settrace(on_event)
            try:
                returned = _finished(self._call(arguments))
            finally:
                settrace(None)
                setitimer(ITIMER_VIRTUAL, 0)
        except (_Endless, RecursionError):
            return {**call.ended(raised=ENDLESS), "changed": {}, "effect": ""}
        except BaseException as error:
            return call.ended(raised=type(error).__name__)
        return call.ended(spelled(returned), printed=printed.getvalue())

    def _call(self, arguments: Arguments) -> object:
        code, values = self._code, list(arguments.values())
        cells = tuple(CellType(self._locals.get(name)) for name in code.co_freevars)
        named = range(code.co_argcount, code.co_argcount + code.co_kwonlyargcount)
        keywords = {code.co_varnames[index]: values[index] for index in named}
        if code.co_flags & CO_VARKEYWORDS:
            keywords.update(values[-1])
        rest = values[named.stop] if code.co_flags & CO_VARARGS else ()
        return FunctionType(code, self._globals, closure=cells)(*values[: code.co_argcount], *rest, **keywords)


def _finished(value: Any) -> object:
    """A lazy result is drawn out, and a coroutine is run as far as it goes without an event loop."""
    if isinstance(value, CoroutineType):
        try:
            value.send(None)
        except StopIteration as end:
            return end.value
    if isinstance(value, Iterator):
        return iter(list(islice(value, _MOST_YIELDS)))
    return value
