"""What the repo's code reaches for outside itself: variables, files, programs and sockets."""

from __future__ import annotations

import os
import shutil
import sys
from os import O_WRONLY, fsdecode
from os.path import lexists, realpath
from pathlib import Path
from sys import _getframe
from types import FrameType
from typing import Any, Callable

from .channel import Json
from .paths import RepoPaths

# What these do is not done at the repo's request.
_MACHINERY = ("_pytest", "pluggy", "importlib", "_frozen_importlib", "_frozen_importlib_external", "linecache")
_PATH_EVENTS = ("open", "os.listdir", "os.scandir", "os.chdir", "sqlite3.connect")
_HOST_EVENTS = ("socket.getaddrinfo", "socket.gethostbyname")
_SPAWN_EVENTS = ("subprocess.Popen", "os.system", "os.exec", "os.posix_spawn")
_MOST_NOTED = 400


class Reaching:
    """Its hooks are slow and cannot be taken out again, so they go only into a process that is run for this."""

    def __init__(self, paths: RepoPaths) -> None:
        self._paths = paths
        self._noted: dict[tuple[str, str], Json] = {}
        # Variables that a test removes itself would be missing for the user too.
        self._managed: set[str] = set()
        # The repo, the interpreter, and the temporary folders that pytest has made.
        self._own: tuple[str, ...] = (paths.root, sys.prefix + "/")
        self._busy = False
        self.importing = True

    def so_far(self) -> list[Json]:
        """All since the process began, since code keeps what it has read once."""
        return list(self._noted.values())

    def install(self) -> None:
        sys.addaudithook(self._on_event)
        for name in ("stat", "access"):
            original = getattr(os, name)
            setattr(os, name, _Seen(original, self._on_path))
            for able in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks, os.supports_effective_ids):
                if original in able:
                    able.add(getattr(os, name))
        shutil.which = _Seen(shutil.which, lambda name: self._note("program", name))
        _precede(Path, "stat", lambda path, *_: self._on_path(path))
        _precede(type(os.environ), "__getitem__", self._on_variable)
        _precede(type(os.environ), "__iter__", lambda _: self._note("variables", ""))

    def _on_variable(self, _: object, name: Any) -> None:
        if isinstance(name, (str, bytes)) and fsdecode(name) not in self._managed:
            if _is_from(_getframe(1), "_pytest.monkeypatch"):
                self._managed.add(fsdecode(name))
            self._note("variable", name)

    def _on_path(self, path: object) -> None:
        self._note("path", path)

    def _on_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in _PATH_EVENTS:
            if event != "open" or not arguments[2] & O_WRONLY:
                self._on_path(arguments[0])
        elif event == "os.mkdir" and _is_from(_getframe(1), "_pytest.tmpdir") and not lexists(arguments[0]):
            self._own += (f"{arguments[0]}/",)
        elif event in _HOST_EVENTS:
            self._note("host", arguments[0])
        elif event in ("socket.connect", "socket.sendto"):
            self._on_address(arguments[1])
        elif event == "socket.__new__" and arguments[3:] and arguments[1] != 1:  # 1 is AF_UNIX, as in a socket pair.
            self._note("socket", "")
        elif event in _SPAWN_EVENTS:
            self._note("variables", "")
            self._note("program", arguments[0])

    def _on_address(self, address: object) -> None:
        if isinstance(address, tuple):
            self._note("address", f"{address[0]} {address[1]}")
        else:
            self._on_path(address)

    def _note(self, kind: str, name: object) -> None:
        if self._busy or not isinstance(name, (str, bytes, os.PathLike)) or len(self._noted) >= _MOST_NOTED:
            return
        self._busy = True
        try:
            text = fsdecode(name)
            text = realpath(text) if kind == "path" else text
            is_own = kind == "path" and (text + "/").startswith(self._own)
            if not is_own and (file := self._asking_file(_getframe(1))):
                found = kind == "path" and lexists(text)
                reach = {"kind": kind, "name": text, "found": found, "on_import": self.importing, "file": file}
                if not self.importing or (kind, text) not in self._noted:
                    self._noted[kind, text] = reach
        except (OSError, TypeError, ValueError):
            pass  # The call itself will say what is wrong with its argument.
        finally:
            self._busy = False

    def _asking_file(self, frame: FrameType | None) -> str:
        """Or the condition of a `skipif` that is given as a string."""
        while frame:
            name = frame.f_code.co_filename
            if self._paths[name] or name.endswith(" condition>"):
                return self._paths[name] or name
            if str(frame.f_globals.get("__name__")).partition(".")[0] in _MACHINERY:
                break
            frame = frame.f_back
        return ""


class _Seen:
    """A builtin function that tells of its first argument. Like a builtin, it does not become a method."""

    def __init__(self, function: Callable[..., Any], tell: Callable[[Any], None]) -> None:
        self.__wrapped__, self.__name__, self._tell = function, function.__name__, tell

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        if arguments:
            self._tell(arguments[0])
        return self.__wrapped__(*arguments, **keywords)


def _precede(owner: type, name: str, tell: Callable[..., None]) -> None:
    original = getattr(owner, name)

    def method(*arguments: Any, **keywords: Any) -> Any:
        tell(*arguments)
        return original(*arguments, **keywords)

    setattr(owner, name, method)


def _is_from(frame: FrameType | None, module: str) -> bool:
    while frame and frame.f_globals.get("__name__") != module:
        frame = frame.f_back
    return bool(frame)
