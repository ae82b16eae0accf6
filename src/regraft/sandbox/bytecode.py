"""Bytecode is reused, because compiling is most of a first run, but only where it cannot be stale."""

import os
import zlib
from contextlib import suppress
from pathlib import Path

_UNCHECKED_HASH = b"\x01\x00\x00\x00"
_YEAR_1982, _YEARS_31 = 400_000_000, 1_000_000_000


def stamp(data: bytes) -> int:
    """A modification time made from the content. Python takes the same second and size for the same source."""
    return _YEAR_1982 + zlib.crc32(data) % _YEARS_31


def copy_bytecode(source: Path, target: Path, tag: str, seen_at: Path) -> None:
    """From one folder of modules to another, which the tests will see at `seen_at`."""
    for cached in (source / "__pycache__").glob(f"*.{tag}*.pyc"):
        module = cached.name.partition(f".{tag}")[0] + ".py"
        with suppress(OSError):
            # No tool can set a file's ctime back.
            if cached.is_symlink() or cached.stat().st_mtime_ns <= (source / module).stat().st_ctime_ns:
                continue
            data = cached.read_bytes()
            # pytest, unlike Python, may keep the file name that the code was compiled under.
            misnamed = "pytest" in cached.name.partition(tag)[2] and os.fsencode(seen_at / module) not in data
            if data[4:8] != _UNCHECKED_HASH and not misnamed:
                (target / "__pycache__").mkdir(exist_ok=True)
                (target / "__pycache__" / cached.name).write_bytes(data)
