"""Tokens a second of the embedded model, beside a bare loop over llama-cpp-python and beside llama-bench."""

import json
import math
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from benchmarks.saving import save
from regraft.errors import RegraftError
from regraft.reflect.model import store
from regraft.reflect.model.choice import open_model
from regraft.reflect.model.cores import thread_count
from regraft.reflect.model.protocol import Message, Request

# Prompt tokens a second, and generated tokens a second, of one round.
Speeds = tuple[float, float]
_TOPICS = ("rivers", "bridges", "clocks", "forests", "harbours", "comets", "markets", "glaciers")


def main(
    model: Path | None = None,
    prompt_tokens: int = 128,
    answer_tokens: int = 32,
    rounds: int = 3,
    llama_bench: Path | None = None,
) -> None:
    """Time reading and writing on one GGUF file (default: the default model), with the same threads for all three."""
    path = model or store.fetch_default(print).path
    program = llama_bench or shutil.which("llama-bench")
    with _embedded(path, prompt_tokens, answer_tokens) as ours, _bare(path, prompt_tokens, answer_tokens) as bare:
        runners = {"regraft": ours, "bare loop": bare}
        if program:
            runners["llama-bench"] = lambda _: _llama_bench(Path(program), path, prompt_tokens, answer_tokens)
        # In turns, so that a noisy moment falls on all alike. The best round is the least disturbed.
        measured = [{name: run(number) for name, run in runners.items()} for number in range(rounds)]
    speeds = {
        name: {
            part: round(max(each[name][i] for each in measured), 2) for i, part in enumerate(("prompt", "generation"))
        }
        for name in runners
    }
    for name, speed in speeds.items():
        print(f"{name:12} {speed['prompt']:8.2f} prompt {speed['generation']:8.2f} generation, tokens a second")
    terms = {"threads": thread_count(), "prompt_tokens": prompt_tokens, "answer_tokens": answer_tokens}
    save("model_speed", {"model": path.name, **terms, "tokens_a_second": speeds, "rounds": measured})


@contextmanager
def _embedded(path: Path, prompt_tokens: int, answer_tokens: int) -> Iterator[Callable[[int], Speeds]]:
    """Timed from outside the child process, as a run sees it. The answer is prose, so little of it can be guessed."""
    model = open_model(str(path), None, print)
    assert model

    def timed(text: str, tokens: int) -> tuple[int, int, float]:
        started = time.perf_counter()
        spent = model.answer(Request((Message("user", text),), tokens, tokens, 0.0, 0, math.inf)).tokens
        return spent.prompt - spent.cached, spent.completion, time.perf_counter() - started

    def run(number: int) -> Speeds:
        order = f"Write a long essay on {_TOPICS[number % len(_TOPICS)]}."
        read, _, reading = timed(f"{number}" + " word" * (prompt_tokens - 7), 1)
        timed(order, 1)
        # With the prompt cached but for its last token, each token of the answer costs one decoding step.
        _, written, writing = timed(order, answer_tokens)
        if written < answer_tokens / 2:
            raise RegraftError("The model ended its answer too early to be timed.")
        return read / reading, written / writing

    with closing(model):
        timed("Warm up.", 2)
        yield run


@contextmanager
def _bare(path: Path, prompt_tokens: int, answer_tokens: int) -> Iterator[Callable[[int], Speeds]]:
    """Decoding and nothing else: no sampling, no text, no other process."""
    from llama_cpp import Llama

    threads = thread_count()
    llama = Llama(str(path), n_ctx=2048, n_threads=threads, n_threads_batch=threads, n_gpu_layers=-1, verbose=False)

    def speed(batches: list[list[int]]) -> float:
        llama.reset()
        started = time.perf_counter()
        for batch in batches:
            llama.eval(batch)
        return sum(map(len, batches)) / (time.perf_counter() - started)

    with closing(llama):
        speed([[100, 101], [102]])
        yield lambda _: (speed([[100] * prompt_tokens]), speed([[100]] * answer_tokens))


def _llama_bench(program: Path, path: Path, prompt_tokens: int, answer_tokens: int) -> Speeds:
    options = {"-m": path, "-t": thread_count(), "-p": prompt_tokens, "-n": answer_tokens, "-r": 1, "-o": "json"}
    command = [str(program), *(str(word) for option in options.items() for word in option)]
    prompt, generation = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    return prompt["avg_ts"], generation["avg_ts"]
