"""One run's SQLite file: each step's change, and the checkpoint that follows it."""

import hashlib
import sqlite3
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self, TypeVar

import msgspec
from msgspec import Struct

from regraft.errors import RegraftError
from regraft.reflect.engine.change import Change
from regraft.reflect.engine.format_1 import migrated
from regraft.reflect.engine.parts import Packer, Unpacker
from regraft.reflect.engine.seen_sources import SeenSources
from regraft.reflect.engine.state import State
from regraft.sandbox.outcome import Outcome

FORMAT_VERSION = 2
_NO_DAMAGE = ("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_CANTOPEN", "SQLITE_BUSY", "SQLITE_READONLY")
_SCHEMA = """
BEGIN;
CREATE TABLE steps (
    step INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    time REAL NOT NULL,     -- seconds since 1970
    change TEXT NOT NULL,   -- the number of the part that holds a Change, or in format 1 the Change itself, as JSON
    state TEXT NOT NULL     -- the same for the State after it
);
-- Test outcomes are large and shared by many checkpoints, so these refer to them by key.
CREATE TABLE outcomes (
    key TEXT PRIMARY KEY,
    outcome BLOB NOT NULL   -- an Outcome, as JSON, compressed with zlib
);
COMMIT;
"""
# With the first step that is saved. The steps of format 1 stay as they are, and are migrated as they are read.
_TO_FORMAT_2 = (
    """CREATE TABLE IF NOT EXISTS parts (
        number INTEGER PRIMARY KEY,
        digest BLOB NOT NULL UNIQUE,
        part BLOB NOT NULL  -- JSON, compressed with zlib: see parts.py
    )""",
    """CREATE TABLE IF NOT EXISTS sources (
        fingerprint TEXT PRIMARY KEY,   -- as State has it
        part INTEGER NOT NULL           -- holds a SeenSources, in which each file is a part of its own
    )""",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)
Stored = TypeVar("Stored", State, Change)


class Entry(Struct, frozen=True):
    step: int
    name: str
    time: float
    change: Change


class Store:
    def __init__(self, path: Path, *, create: bool = False) -> None:
        self.path = path
        # Spent on writing, by this process.
        self.seconds = 0.0
        self.has_steps = not create
        self._outcomes: dict[str, Outcome] = {}
        self._unsaved: dict[str, bytes] = {}
        self._unsaved_sources: dict[str, SeenSources] = {}
        self._packer, self._unpacker = Packer(self._keep_part), Unpacker(self._read_part)
        with self._explained():
            self._db = sqlite3.connect(f"{path.as_uri()}?mode={'rwc' if create else 'rw'}", uri=True, timeout=30)
            if create:
                self._db.executescript(_SCHEMA)
            (format,) = self._db.execute("PRAGMA user_version").fetchone()
        if format > FORMAT_VERSION:
            self._db.close()
            raise RegraftError(f"{path} was written by a newer regraft (format {format}): upgrade to open it.")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._db.close()

    def save(self, name: str, change: Change, state: State) -> None:
        with self._transaction():
            self._db.executemany("INSERT OR IGNORE INTO outcomes VALUES (?, ?)", self._unsaved.items())
            for fingerprint, sources in self._unsaved_sources.items():
                part = self._packer.number_of(sources)
                self._db.execute("INSERT OR REPLACE INTO sources VALUES (?, ?)", (fingerprint, part))
            self._db.execute(
                "INSERT INTO steps (name, time, change, state) VALUES (?, ?, ?, ?)",
                (name, time.time(), self._packer.number_of(change), self._packer.number_of(state)),
            )
        self._unsaved.clear()
        self._unsaved_sources.clear()
        self.has_steps = True

    def state(self, step: int | None = None) -> State:
        """The checkpoint after a step, or the last one."""
        with self._explained():
            query = "SELECT state FROM steps WHERE step = coalesce(?, (SELECT max(step) FROM steps))"
            if not (row := self._db.execute(query, (step,)).fetchone()):
                raise RegraftError(f"Run {self.path.stem} has no step {1 if step is None else step}.")
            return self._decoded(row[0], State)

    def ledger(self) -> list[Entry]:
        with self._explained():
            rows = self._db.execute("SELECT step, name, time, change FROM steps ORDER BY step")
            return [Entry(step, name, at, self._decoded(text, Change)) for step, name, at, text in rows]

    def started(self) -> float:
        with self._explained():
            query = "SELECT max(time) FROM steps WHERE name IN ('start', 'fork')"
            return float(self._db.execute(query).fetchone()[0])

    def first_time(self) -> float:
        """Of its first step, which a fork has from its parent."""
        with self._explained():
            return float(self._db.execute("SELECT min(time) FROM steps").fetchone()[0])

    def keep(self, outcome: Outcome) -> str:
        """The key of an outcome, which is written with the next step."""
        with self._writing():
            data = zlib.compress(msgspec.json.encode(outcome), 1)
            key = hashlib.sha256(data).hexdigest()[:16]
        self._unsaved[key], self._outcomes[key] = data, outcome
        return key

    def outcome(self, key: str) -> Outcome:
        if key not in self._outcomes:
            with self._explained():
                row = self._db.execute("SELECT outcome FROM outcomes WHERE key = ?", (key,)).fetchone()
                self._outcomes[key] = msgspec.json.decode(zlib.decompress(row[0] if row else b""), type=Outcome)
        return self._outcomes[key]

    def keep_sources(self, fingerprint: str, sources: SeenSources) -> None:
        """They are written with the next step."""
        self._unsaved_sources[fingerprint] = sources

    def sources(self, fingerprint: str) -> SeenSources | None:
        """None if the repo was observed in format 1, which kept no sources."""
        with self._explained():
            if not self._has_parts():
                return None
            row = self._db.execute("SELECT part FROM sources WHERE fingerprint = ?", (fingerprint,)).fetchone()
            return msgspec.convert(self._unpacker.part(row[0]), SeenSources) if row else None

    def copy_from(self, other: "Store", last_step: int) -> None:
        with self._transaction():
            if other._has_parts():
                self._db.executemany("INSERT INTO parts VALUES (?, ?, ?)", other._db.execute("SELECT * FROM parts"))
                self._db.executemany("INSERT INTO sources VALUES (?, ?)", other._db.execute("SELECT * FROM sources"))
            steps = other._db.execute("SELECT * FROM steps WHERE step <= ?", (last_step,))
            self._db.executemany("INSERT INTO steps VALUES (?, ?, ?, ?, ?)", steps)
            self._db.executemany("INSERT INTO outcomes VALUES (?, ?)", other._db.execute("SELECT * FROM outcomes"))

    def _has_parts(self) -> bool:
        return bool(self._db.execute("PRAGMA user_version").fetchone()[0] >= 2)

    def _decoded(self, cell: str, kind: type[Stored]) -> Stored:
        stored = msgspec.json.decode(cell)
        return msgspec.convert(self._unpacker.part(stored) if isinstance(stored, int) else migrated(stored), kind)

    def _keep_part(self, digest: bytes, data: bytes) -> int:
        self._db.execute("INSERT OR IGNORE INTO parts (digest, part) VALUES (?, ?)", (digest, data))
        return int(self._db.execute("SELECT number FROM parts WHERE digest = ?", (digest,)).fetchone()[0])

    def _read_part(self, number: int) -> bytes:
        row = self._db.execute("SELECT part FROM parts WHERE number = ?", (number,)).fetchone()
        return bytes(row[0]) if row else b""

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        try:
            with self._writing(), self._db:
                self._db.execute("BEGIN")
                for statement in () if self._has_parts() else _TO_FORMAT_2:
                    self._db.execute(statement)
                yield
        except BaseException:
            # It remembers parts that were never written.
            self._packer = Packer(self._keep_part)
            raise

    @contextmanager
    def _writing(self) -> Iterator[None]:
        started = time.monotonic()
        with self._explained():
            yield
        self.seconds += time.monotonic() - started

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.DatabaseError, msgspec.DecodeError, zlib.error, LookupError, TypeError) as error:
            if getattr(error, "sqlite_errorname", "").startswith(_NO_DAMAGE):
                then = f"`regraft resume {self.path.stem}`" if self.has_steps else "start again"
                raise RegraftError(
                    f"{self.path} cannot be written ({error}): make room or unlock it, then {then}."
                ) from None
            raise RegraftError(f"{self.path} is damaged ({error}), and was left as it is.") from None
