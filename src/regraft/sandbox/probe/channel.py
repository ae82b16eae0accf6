"""Lines of JSON to and from regraft, on descriptors that pytest's capture and the tests leave alone."""

from __future__ import annotations

import fcntl
import json
import os
from os import _exit, getpid, read, write
from typing import Any, NoReturn

Json = dict[str, Any]
_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
_OUT_OF_THE_WAY = 200


class Channel:
    def __init__(self) -> None:
        self._requests, self._replies = (fcntl.fcntl(fd, fcntl.F_DUPFD_CLOEXEC, _OUT_OF_THE_WAY) for fd in (0, 1))
        nothing = os.open(os.devnull, os.O_RDWR)
        os.dup2(nothing, 0)
        os.dup2(nothing, 1)
        os.close(nothing)
        self.owner = getpid()

    def receive(self) -> Json:
        line = b""
        while not line.endswith(b"\n"):
            line += read(self._requests, 1 << 16) or _exit(0)
        request: Json = json.loads(line)
        return request

    def send(self, event: str, **fields: object) -> None:
        if getpid() != self.owner:
            _exit(0)  # A test forked, and its child came back into pytest.
        # The first newline ends whatever a killed process had half written.
        data = f"\n{_encode({'event': event, **fields})}\n".encode(errors="replace")
        while data:
            data = data[write(self._replies, data) :]

    def leave(self, event: str, **fields: object) -> NoReturn:
        self.send(event, **fields)
        _exit(0)
