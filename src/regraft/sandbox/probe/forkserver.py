"""Holds pytest still once it has collected, and tries each candidate in a copy of that process."""

from __future__ import annotations

import gc
import os
import random
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Callable

from .channel import Json
from .naming import as_known
from .patterns import SharedPatterns
from .reporter import Reporter
from .running import Items
from .supervisor import Watchdog
from .swapping import ImportWatcher, Swapper, Swaps, swap


class ForkServer:
    def __init__(self, reporter: Reporter, watchdog: Watchdog, watcher: ImportWatcher, preloaded: set[str]) -> None:
        self._reporter, self._watchdog, self._watcher, self._preloaded = reporter, watchdog, watcher, preloaded
        self._swaps: Swaps | None = None
        self._patterns = SharedPatterns()

    def serve(self, items: Items) -> Callable[[], None]:
        """Returns only in a child, with the candidate's code in place, and gives what to call after its tests."""
        channel = self._reporter.channel
        if self._watcher.displaced or _has_children() or _has_threads():
            channel.leave("declined")
        # Kept on self: a child that freed it would copy every page that it lies on.
        self._swapper = Swapper(self._reporter.paths, self._watcher, self._preloaded)

        def accept(job: Json) -> bool:
            named = as_known(items, job["known_ids"])
            for id in job["tests"]:
                for item in named.get(id, ()):
                    item.location  # noqa: B018 (cached: it reads the test's source, once here and not in each child)
            self._patterns.learn()
            self._swaps = self._swapper.plan(job["changed"])
            return self._swaps is not None and all(id in named for id in job["tests"])

        offsets, self._chance = _file_offsets(), random.getstate()
        self._watchdog.disarm()
        gc.freeze()
        channel.send("ready")
        self._reporter.take_on(self._watchdog.serve(channel, accept))
        random.setstate(self._chance)  # A fork seeds it anew, and conftest.py may have chosen the seed.
        for descriptor, offset in offsets.items():
            os.lseek(descriptor, offset, os.SEEK_SET)
        swap(self._swaps or [])
        return self._patterns.leave


def _has_children() -> bool:
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return False
    return True


def _has_threads() -> bool:
    """Threads do not live on in a child. A pool that knows this, as NumPy's does, stops them at the first fork."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        os.waitpid(os.fork() or os._exit(0), 0)
    return len(list(Path("/proc/self/task").iterdir())) > 1


def _file_offsets() -> dict[int, int]:
    """Files opened at import share one position among all the children."""
    offsets = {}
    for link in Path("/proc/self/fd").iterdir():
        with suppress(OSError):
            if link.is_file():
                offsets[int(link.name)] = os.lseek(int(link.name), 0, os.SEEK_CUR)
    return offsets
