"""A GGUF model on this machine. llama.cpp is started, in a child process, when the first token is needed."""

from collections.abc import Callable, Sequence
from typing import Any

from regraft.reflect.model import runtime
from regraft.reflect.model.child import Child, Crashed, Traits
from regraft.reflect.model.cores import thread_count
from regraft.reflect.model.limits import in_background
from regraft.reflect.model.protocol import (
    SMALLEST_CAPABLE,
    Chat,
    Continuation,
    Message,
    NextTokens,
    Pace,
    Reading,
    Reply,
    Request,
)
from regraft.reflect.model.store import ModelFile
from regraft.reflect.model.tokens import Tokens


class EmbeddedModel:
    is_served = False

    def __init__(self, name: str, find: Callable[[], ModelFile], notify: Callable[[str], None]) -> None:
        self.name = name
        self._find, self._notify = find, notify
        self._threads = thread_count()
        self._file: ModelFile | None = None
        self._child: Child | None = None
        self._extra_buffers = True
        self._traits: Traits | None = None
        # A later branching pass walks through the earlier ones again, and gets their odds from here.
        self._readings: dict[tuple[Chat, str, str], Reading] = {}
        self._odds: dict[tuple[int, ...], dict[Continuation, NextTokens]] = {}

    def fetch(self) -> None:
        if not self._file:
            building = in_background(lambda: runtime.set_up(self._notify))
            file = self._find()
            building.result()
            self._file = file
        self.name = self._file.name

    def close(self) -> None:
        if self._child:
            self._child.close()
        self._child = None

    def context(self) -> int:
        return self._loaded_traits().context

    @property
    def can_branch(self) -> bool:
        return not self._file or self._loaded_traits().can_rewind

    @property
    def is_capable(self) -> bool:
        return bool(self._file) and self._loaded_traits().parameters >= SMALLEST_CAPABLE

    @property
    def can_think(self) -> bool:
        return bool(self._file) and self._loaded_traits().can_think

    @property
    def can_fill(self) -> bool:
        return not self._file or self._loaded_traits().can_fill

    def pace(self) -> Pace:
        pace: Pace = self._call("pace")
        return pace

    def _loaded_traits(self) -> Traits:
        if not self._traits:
            self.count((Message("user", ""),))
        assert self._traits
        return self._traits

    def count(self, chat: Chat) -> int:
        return int(self._call("count", chat))

    def answer(self, request: Request) -> Reply:
        reply: Reply = self._call("answer", request)
        return reply

    def read(self, chat: Chat, opening: str, text: str, deadline: float) -> tuple[Reading, Tokens]:
        if known := self._readings.get((chat, opening, text)):
            return known, Tokens()
        reading, spent = self._call("read", chat, opening, text, deadline)
        if reading.steps:
            self._readings[chat, opening, text] = reading
        return reading, spent

    def extend(
        self, prefix: tuple[int, ...], continuations: Sequence[Continuation], deadline: float
    ) -> tuple[list[NextTokens], Tokens]:
        known, spent = self._odds.setdefault(prefix, {}), Tokens()
        if new := [continuation for continuation in dict.fromkeys(continuations) if continuation not in known]:
            odds, spent = self._call("extend", prefix, new, deadline)
            if not odds:
                return [], spent
            known.update(zip(new, odds, strict=True))
        return [known[continuation] for continuation in continuations], spent

    def _call(self, method: str, *arguments: object) -> Any:
        try:
            return self._running().call(method, *arguments)
        except BaseException as error:
            # After an interrupt too: the child's next result would answer the wrong call.
            self.close()
            if not (isinstance(error, Crashed) and error.illegal_instruction and self._extra_buffers):
                raise
        # Builds by GCC 12 die this way on CPUs that have AMX.
        self._extra_buffers = False
        self._notify("llama.cpp hit an instruction that this CPU refuses, so it runs again with slower kernels.")
        return self._call(method, *arguments)

    def _running(self) -> Child:
        if not self._child:
            self.fetch()
            assert self._file
            self._child = Child()
            self._traits = traits = self._child.call("load", self._file.path, self._threads, self._extra_buffers)
            if traits.offload:
                self._notify(
                    f"The GPU has room for {traits.offload} layers of {self.name}, so the rest run on the CPU."
                )
        return self._child
