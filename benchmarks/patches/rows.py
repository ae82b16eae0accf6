"""The labelled set: for each suite, the passing patches that one run would weigh together, with their evidence."""

import gzip
from collections.abc import Iterable

import msgspec
from msgspec import Struct

from benchmarks.saving import RESULTS
from regraft.reflect.gate.evidence import Measured

SET_FILE = RESULTS / "patches.jsonl.gz"


class Row(Struct, frozen=True):
    proposer: str
    diff: str
    right: bool
    measured: Measured


class Run(Struct, frozen=True):
    fault: str
    project: str
    is_package: bool
    kind: str
    tests: int
    is_whole: bool
    # What answered beside the proposers that need no model: "none", "model", "upstream" or "flawed".
    answers: str
    rows: tuple[Row, ...]


def load() -> list[Run]:
    return msgspec.json.Decoder(Run).decode_lines(gzip.decompress(SET_FILE.read_bytes()))


def store(runs: Iterable[Run]) -> None:
    ordered = sorted(runs, key=lambda run: (run.fault, run.tests, run.answers))
    SET_FILE.write_bytes(gzip.compress(msgspec.json.Encoder().encode_lines(ordered), mtime=0))
