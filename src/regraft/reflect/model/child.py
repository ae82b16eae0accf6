"""The process in which llama.cpp runs, seen from outside. A crash there is an error here."""

import os
import pickle
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from typing import Any

from msgspec import Struct

from regraft.errors import RegraftError
from regraft.reflect.model import runtime


class Traits(Struct, frozen=True):
    """Of a model that has been loaded."""

    context: int
    parameters: int
    can_rewind: bool
    can_think: bool
    can_fill: bool
    # "12 of 48", where there is a GPU and not every layer fits.
    offload: str


class Crashed(RegraftError):
    def __init__(self, code: int, last_words: str) -> None:
        self.illegal_instruction = code == -signal.SIGILL
        how = signal.strsignal(-code) if code < 0 else f"exit code {code}"
        advice = (
            "have it built again by `regraft clean --models`" if self.illegal_instruction else "try a smaller model"
        )
        super().__init__(f"llama.cpp stopped ({last_words or how}): {advice}, or give --model a server's URL.")


class Child:
    def __init__(self) -> None:
        built = runtime.set_up(lambda _: None)
        python_path = os.pathsep.join(filter(None, [str(built or ""), os.environ.get("PYTHONPATH")]))
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as the process)
        self._process = subprocess.Popen(
            # -P and another folder keep the user's repo, which may have a numpy.py, off the import path.
            [sys.executable, "-P", "-m", "regraft.reflect.model.worker"],
            cwd=sys.prefix,
            # Threads that spin while they wait starve each other on a busy machine.
            env={"GOMP_SPINCOUNT": "10000", "OPENBLAS_NUM_THREADS": "1", **os.environ, "PYTHONPATH": python_path},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            start_new_session=True,
        )

    def call(self, method: str, *arguments: object) -> Any:
        """Runs a method of worker.ModelWorker."""
        assert self._process.stdin and self._process.stdout
        try:
            pickle.dump((method, arguments), self._process.stdin)
            self._process.stdin.flush()
            result = pickle.load(self._process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError) as error:
            code = self._process.wait()
            self._log.seek(0)
            lines = self._log.read().decode(errors="replace").strip().splitlines()
            raise Crashed(code, lines[-1][:200] if lines and code > 0 else "") from error
        if isinstance(result, RegraftError):
            raise result
        return result

    def close(self) -> None:
        self._process.kill()
        with suppress(BrokenPipeError), self._log, self._process:
            pass
