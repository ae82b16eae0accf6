"""What was costly to find is kept, so that a run goes on where it stopped."""

import os
from collections.abc import Callable
from typing import Any, TypeVar

import msgspec

from benchmarks.corpus.releases import CACHE

Value = TypeVar("Value")
FOLDER = CACHE / "patches"


def kept(name: str, kind: Any, compute: Callable[[], Value]) -> Value:
    path = FOLDER / f"{name}.msgpack"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(f".{os.getpid()}")
        partial.write_bytes(msgspec.msgpack.encode(compute()))
        partial.replace(path)
    return msgspec.msgpack.decode(path.read_bytes(), type=kind)


def is_kept(name: str) -> bool:
    return (FOLDER / f"{name}.msgpack").exists()
