"""Reading many files into facts, on several cores if there is enough code to pay for the processes."""

import gc
import os
import pickle
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from regraft.asg.extract.facts import Facts
from regraft.asg.extract.file import extract
from regraft.asg.parsing import parse_or_skip
from regraft.asg.source import Source

# Less code than this is read in about the time that a worker takes to start.
MIN_BYTES_PER_PROCESS = 300_000
# Past this many, most of the time goes to loading their answers.
_MAX_PROCESSES = 8
# A worker also has to start, and to pickle what it finds.
_WORKER_SLOWNESS = 1.33
_PACKAGES = ("regraft", "msgspec", "tree_sitter", "tree_sitter_python")
_PROGRAM = f"import sys; sys.path += sys.argv[1:]; from {__name__} import work; work()"


def read_all(sources: Sequence[Source]) -> dict[str, Facts | str]:
    """By path, each file's facts or why it is skipped. Whatever a worker leaves undone is done here."""
    own, *others = _shares(sources)
    with ExitStack() as stack:
        workers = []
        with suppress(OSError):
            for share in others:
                workers.append(stack.enter_context(_worker(share)))
        found = {source.path: _read(source) for source in own}
        for answers in workers:
            found.update(answers)
    return {source.path: found.get(source.path) or _read(source) for source in sources}


def _read(source: Source) -> Facts | str:
    root = parse_or_skip(source)
    return root if isinstance(root, str) else extract(source, root)


def _shares(sources: Sequence[Source]) -> list[list[Source]]:
    """This process's files, then each worker's, so that all finish at about the same time."""
    affordable = sum(len(source.data) for source in sources) // MIN_BYTES_PER_PROCESS
    count = max(1, min(affordable, _cores(), _MAX_PROCESSES)) if sys.executable else 1
    shares: list[list[Source]] = [[] for _ in range(count)]
    loads = [0.0] * count
    for source in sources:
        idlest = loads.index(min(loads))
        shares[idlest].append(source)
        loads[idlest] += len(source.data) * (_WORKER_SLOWNESS if idlest else 1)
    return shares


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def _worker(share: list[Source]) -> Iterator[Iterator[tuple[str, Facts | str]]]:
    """Not multiprocessing: a fork is unsafe beside threads and on macOS, and a spawn runs the caller's script again."""
    # Isolated, so that no file of the repo can run in place of a module that the worker imports.
    folders = [str(Path(sys.modules[package].__path__[0]).parent) for package in _PACKAGES]
    command = [sys.executable, "-I", "-S", "-B", "-c", _PROGRAM, *folders]
    # ParsedFiles, since a pipe would fill while this process is busy with its own share.
    with TemporaryFile() as given, TemporaryFile() as written:
        pickle.dump([(source.path, source.data) for source in share], given)
        given.seek(0)
        with subprocess.Popen(command, stdin=given, stdout=written, stderr=subprocess.DEVNULL) as process:
            try:
                yield _answers(process, written)
            finally:
                process.kill()


def _answers(process: "subprocess.Popen[bytes]", written: IO[bytes]) -> Iterator[tuple[str, Facts | str]]:
    if process.wait() == 0:
        written.seek(0)
        with suppress(EOFError, pickle.UnpicklingError):
            while True:
                yield pickle.load(written)


def work() -> None:
    """A worker's whole life: files on standard input, and their facts on standard output."""
    gc.disable()
    for path, data in pickle.load(sys.stdin.buffer):
        # What is too deep to read or to pickle is left to the caller, which has room to recurse.
        with suppress(RecursionError):
            sys.stdout.buffer.write(pickle.dumps((path, _read(Source(path, data)))))
        # Facts are full of cycles. One pass for each file costs less than the collector's own schedule.
        gc.collect(0)
