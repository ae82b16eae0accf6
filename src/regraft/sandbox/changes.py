"""Which folders were written to. Looking through a whole workspace would cost more than the candidate did."""

import sys
from collections.abc import Iterable
from contextlib import suppress


class Changes:
    """Where inotify is missing or has run out of watches, any folder may have changed."""

    def __init__(self) -> None:
        self._folders: dict[int, str] = {}
        self._inotify = None
        if sys.platform == "linux":
            from inotify_simple import INotify, flags  # type: ignore[import-untyped]

            self._events = flags.MODIFY | flags.ATTRIB | flags.CLOSE_WRITE | flags.CREATE | flags.DELETE
            self._events |= flags.MOVED_FROM | flags.MOVED_TO | flags.DONT_FOLLOW
            with suppress(OSError):
                self._inotify = INotify()

    def watch(self, path: str, folder: str) -> None:
        try:
            if self._inotify:
                self._folders[self._inotify.add_watch(path, self._events)] = folder
        except OSError:
            self.close()

    def take(self, every_folder: Iterable[str]) -> set[str]:
        """The folders changed since the last time."""
        if not self._inotify:
            return set(every_folder)
        watches = {event.wd for event in self._inotify.read(timeout=0)}
        overflowed = not watches <= self._folders.keys()
        return set(every_folder) if overflowed else {self._folders[watch] for watch in watches}

    def close(self) -> None:
        if self._inotify:
            self._inotify.close()
        self._inotify = None
