"""Run `regraft repair` on a suite, and have an independent judge test each patch."""

import os
import re
import shutil
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from typing import Annotated

import typer
from msgspec.structs import replace

from benchmarks.corpus.build import Case
from benchmarks.corpus.judge import Verdict, judge
from benchmarks.corpus.manifest import CorpusError
from benchmarks.corpus.tree import commit, write
from benchmarks.processes import plain_pytest_seconds, regraft
from benchmarks.record import Record, Settings, append, cause_of_miss, load, rank_of, spent
from benchmarks.saving import CHECKOUT, RESULTS, hardware
from benchmarks.suites import Suite, Task, chosen, tasks
from regraft.reflect.model.cores import thread_count

STRATEGIES = {
    "graph": [],
    "linear": ["--strategy", "linear"],
    "resample": ["--strategy", "resample"],
    "model-only": ["--without", "structural", "--without", "search"],
    "no-model": ["--without", "branch", "--without", "reflect", "--without", "rewrite", "--without", "infill"],
    "no-structural": ["--without", "structural"],
    "no-search": ["--without", "search"],
    "no-branch": ["--without", "branch"],
    "no-reflect": ["--without", "reflect"],
    "no-rewrite": ["--without", "rewrite"],
    "infill-only": [word for name in ("search", "branch", "reflect", "rewrite") for word in ("--without", name)],
    "thorough": ["--thorough"],
}
# Beyond its budget, a run may fetch a model and finish a last step.
GRACE_SECONDS = 900
_FOLDERS = re.compile(r"(?<![\w./])/(?:[^\s/'\"]+/)+")


def main(
    suite: Annotated[Suite, typer.Argument()] = Suite.quick,
    strategies: Annotated[str, typer.Option(help=f"With commas between: {', '.join(STRATEGIES)}.")] = "graph",
    model: Annotated[str | None, typer.Option(help="As for regraft, and with the same default.")] = None,
    model_name: Annotated[str | None, typer.Option(help="The model on a server.")] = None,
    max_seconds: Annotated[float, typer.Option(min=1, help="For each case.")] = 300,
    max_tokens: int | None = None,
    max_answers: int | None = None,
    seed: Annotated[int, typer.Option(help="For the sample, and for regraft.")] = 0,
    sample: Annotated[int | None, typer.Option(min=1, help="Only this many cases, drawn by the seed.")] = None,
    cases: Annotated[str, typer.Option(help="Only these ids, with commas between.")] = "",
    jobs: Annotated[int, typer.Option(min=1, help="Cases at once. Each gets its share of the cores.")] = 1,
    label: Annotated[str, typer.Option(help="Results go to repair-LABEL.jsonl. Default: the suite.")] = "",
    quixbugs: Annotated[Path | None, typer.Option(help="A checkout of QuixBugs.")] = None,
    source: Annotated[Path | None, typer.Option(help="Run a frozen copy of src, made here if there is none.")] = None,
) -> None:
    """Repair a suite's cases. Run it again with the same label to go on where it stopped."""
    names = list(dict.fromkeys(strategies.split(",")))
    if unknown := [name for name in names if name not in STRATEGIES]:
        raise CorpusError(f"There is no strategy {unknown[0]}: choose from {', '.join(STRATEGIES)}.")
    settings = Settings(model_name or without_folders(model or "default"), seed, max_seconds, max_tokens, max_answers)
    results = RESULTS / f"repair-{label or suite}.jsonl"
    picked = chosen(tasks(suite, quixbugs), cases, sample, seed)
    done = finished_runs(results, settings, names)
    pending = [(task, name) for task in picked for name in names if (task.id, name) not in done]
    if source and not source.exists():
        shutil.copytree(CHECKOUT / "src", source, ignore=shutil.ignore_patterns("__pycache__"))
    given = {"--model": model, "--model-name": model_name, "--max-tokens": max_tokens, "--max-answers": max_answers}
    given |= {"--seed": seed, "--max-seconds": max_seconds}
    options = [f"{option}={value}" for option, value in given.items() if value is not None]
    print(f"{len(pending)} runs to do, {len(done)} already in {results.name}", file=sys.stderr)
    # llama.cpp's threads wait for each other, and crawl if they have to share a core.
    threads = os.environ.setdefault("REGRAFT_THREADS", str(max(1, thread_count() // jobs)))
    machine = f"{hardware()}; {jobs} at once, model threads: {threads}"
    pool = ThreadPoolExecutor(jobs)
    try:
        runs = [pool.submit(run, *job, settings, options, source and source.resolve()) for job in pending]
        for count, future in enumerate(as_completed(runs), 1):
            append(results, record := replace(future.result(), hardware=machine))
            print(f"[{count}/{len(pending)}] {progress(record)}", file=sys.stderr)
    finally:
        pool.shutdown(cancel_futures=True)


def finished_runs(results: Path, settings: Settings, strategies: list[str]) -> set[tuple[str, str]]:
    """Under one label the model and the seed are fixed, and so are each strategy's budgets."""
    records = load(results)
    other_budgets = any(record.settings != settings for record in records if record.strategy in strategies)
    if other_budgets or any((r.settings.model, r.settings.seed) != (settings.model, settings.seed) for r in records):
        raise CorpusError(f"{results.name} was measured with other settings: choose another --label.")
    return {(record.case, record.strategy) for record in records}


def run(task: Task, strategy: str, settings: Settings, options: list[str], source: Path | None) -> Record:
    case = task.build()
    with tempfile.TemporaryDirectory() as folder:
        repo, patch = Path(folder, "repo"), Path(folder, "repair.patch")
        commit(case.broken, repo)
        options = [*options, *STRATEGIES[strategy], f"--patch={patch}"]
        finished = regraft("repair", case, repo, options, timeout=settings.max_seconds + GRACE_SECONDS, source=source)
        report = finished.report
        if report.get("doubted"):
            patch.write_text(report["doubted"]["diff"])
        verdict = judge(case, patch) if patch.exists() else Verdict()
    plain = suite_seconds(case) if task.kind not in ("real", "quixbugs") else None
    answers = [spent(step["tokens"]) for step in report.get("steps", [])]
    return Record(
        task.id,
        task.package,
        task.kind,
        strategy,
        settings,
        status=report["status"],
        reason=without_folders(report.get("reason") or ""),
        passes=verdict.passes,
        at_fault=verdict.touches_fault_site,
        equals_upstream=verdict.same_as_upstream,
        refused=verdict.refused,
        miss="" if verdict.passes else cause_of_miss(report, case.fault_sites),
        rank=rank_of(report, case.fault_sites),
        tokens=spent(report.get("tokens")),
        answers=tuple(answer for answer in answers if answer.total),
        candidates=report.get("candidates", 0),
        test_runs=report.get("test_runs", 0),
        seconds=round(finished.seconds, 2),
        checkpoint_seconds=round(report.get("checkpoint_seconds", 0), 3),
        plain_suite_seconds=plain and round(plain, 2),
        proposers=tuple(operation["proposer"] for operation in report.get("operations", [])),
        diff=report.get("diff") or "",
        doubted=report.get("doubted"),
        model=without_folders(report.get("model") or ""),
    )


def suite_seconds(case: Case) -> float | None:
    """On the mended tree, since a broken import may stop pytest before it runs a test."""
    with tempfile.TemporaryDirectory() as folder:
        write(case.fixed[0], Path(folder))
        return plain_pytest_seconds(case, Path(folder))


def without_folders(text: str) -> str:
    """Results are published, so an absolute path keeps only its last name."""
    return _FOLDERS.sub("", text)


def progress(record: Record) -> str:
    outcome = record.miss or f"{record.status}, {'at the fault' if record.at_fault else 'elsewhere'}"
    return f"{record.case} {record.strategy}: {outcome}, {record.seconds:.0f} s, {record.tokens.worked} tokens"
