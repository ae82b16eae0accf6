"""How many threads llama.cpp gets. They wait for each other, so each needs a core of its own."""

import os
from pathlib import Path

import psutil

from regraft.errors import RegraftError

_QUOTA = Path("/sys/fs/cgroup/cpu.max")


def thread_count() -> int:
    """The physical cores that this process may use, unless REGRAFT_THREADS says otherwise."""
    if not (given := os.environ.get("REGRAFT_THREADS")):
        logical = os.cpu_count() or 1
        allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else logical
        return min(allowed, psutil.cpu_count(logical=False) or logical, _container_cores() or logical)
    if not given.isdecimal() or not 1 <= int(given) <= 512:
        raise RegraftError(f"REGRAFT_THREADS must be a number from 1 to 512, not {given!r}.")
    return int(given)


def _container_cores() -> int | None:
    quota, period = _QUOTA.read_text().split() if os.access(_QUOTA, os.R_OK) else ("max", "")
    return None if quota == "max" else max(1, int(quota) // int(period))
