"""The main program of the process in which llama.cpp runs. It ends when its parent closes the pipe, or dies."""

import os
import pickle
import sys
import threading
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from regraft.errors import RegraftError
from regraft.reflect.model import native
from regraft.reflect.model.child import Traits
from regraft.reflect.model.decoder import Decoder
from regraft.reflect.model.sampling import generate


class ModelWorker:
    """What the parent can call."""

    quantise = staticmethod(native.quantise)
    build = staticmethod(native.build)

    def load(self, path: Path, threads: int, extra_buffers: bool) -> Traits:
        loaded = native.load(path, threads, extra_buffers)
        decoder = Decoder(loaded)
        self.read, self.extend, self.pace = decoder.read, decoder.extend, decoder.pace
        self.count = lambda chat: len(decoder.vocabulary.prompt(chat))
        self.answer = lambda request: generate(decoder, request)
        can_think, can_fill = decoder.vocabulary.can_think, decoder.vocabulary.can_fill
        return Traits(decoder.context, loaded.parameters, loaded.can_rewind, can_think, can_fill, loaded.offload)


def _listen(calls: SimpleQueue[Any]) -> None:
    """On a thread of its own, so that the end of the pipe is seen even in the middle of a long computation."""
    try:
        while True:
            calls.put(pickle.load(sys.stdin.buffer))
    finally:
        os._exit(0)


def main() -> None:
    results = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what llama.cpp prints must not reach the pipe
    calls: SimpleQueue[Any] = SimpleQueue()
    threading.Thread(target=_listen, args=(calls,), daemon=True).start()
    worker = ModelWorker()
    while True:
        method, arguments = calls.get()
        try:
            result = getattr(worker, method)(*arguments)
        except RegraftError as error:
            result = error
        except Exception as error:
            result = RegraftError(f"The model failed ({type(error).__name__}: {error}): try another with --model.")
        pickle.dump(result, results)
        results.flush()


if __name__ == "__main__":
    main()
