"""The commands about stored runs."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from regraft.reflect.cli import options
from regraft.reflect.cli.output import print_json, print_lines
from regraft.reflect.report.text import counted, shown

if TYPE_CHECKING:
    from regraft.reflect.engine.run import Run


def runs(path: options.Repo = None, as_json: options.Json = False) -> None:
    """List this repo's runs, newest first."""
    from regraft.reflect.engine import history, home
    from regraft.reflect.report import ledger

    here = home.repo_root(path or Path())
    found = history.summaries(next((folder for folder in (here, *here.parents) if home.run_paths(folder)), here))
    if as_json:
        print_json({"runs": found})
    else:
        print_lines(ledger.runs(found))


def show(run: options.RunId, as_json: options.Json = False) -> None:
    """Show a run's steps, its plan, and how it ended."""
    from regraft.reflect.engine.home import run_path
    from regraft.reflect.engine.store import Store
    from regraft.reflect.report import ledger, terminal
    from regraft.reflect.report.result import result_of

    with Store(run_path(run)) as store:
        result = result_of(store.state(), store)
    if as_json:
        print_json(result)
    else:
        print_lines(ledger.steps(result), ledger.plan(result), terminal.outcome(result), terminal.what_next(result))


def report(
    run: options.RunId,
    output: Annotated[Path | None, Option("--output", "-o", metavar="FILE", help="Default: beside the run.")] = None,
) -> None:
    """Write a run as one HTML file that works offline, and print its path."""
    from regraft.reflect.engine.home import run_path
    from regraft.reflect.engine.store import Store
    from regraft.reflect.report.html.run_page import run_page

    path = run_path(run)
    with Store(path) as store:
        page = run_page(store.state(), store)
    output = output or path.with_suffix(".html")
    output.write_text(page, encoding="utf-8")
    print_lines([shown(str(output))])


def approve(
    run: options.RunId,
    doubted: Annotated[bool, Option("--doubted", help="Write the patch that the run doubts.")] = False,
    choice: Annotated[int | None, Option(metavar="N", help="Answer the run's question, and write that patch.")] = None,
    as_json: options.Json = False,
) -> None:
    """Write a run's patch into the repo: all of it, or nothing if a file has changed since."""
    from regraft.reflect.engine import approval
    from regraft.reflect.engine.run import opened
    from regraft.reflect.report.progress import Progress
    from regraft.reflect.report.result import result_of
    from regraft.reflect.report.terminal import test_to_keep

    with opened(run, Progress()) as held:
        approval.approve(held, doubted=doubted, choice=choice)
        _say(held, f"Applied. `regraft undo {run}` takes it back.", as_json)
        if choice and not as_json and (question := result_of(held.state, held.store).question):
            print_lines(test_to_keep(question, choice))


def reject(run: options.RunId, as_json: options.Json = False) -> None:
    """Turn a run's patch down."""
    from regraft.reflect.engine import approval
    from regraft.reflect.engine.run import Watcher, opened

    with opened(run, Watcher()) as held:
        approval.reject(held)
        _say(held, f"Rejected. `regraft resume {run} --hint '...'` looks for another patch.", as_json)


def undo(run: options.RunId, as_json: options.Json = False) -> None:
    """Put back exactly what a run changed, unless that would lose later work."""
    from regraft.reflect.engine import approval
    from regraft.reflect.engine.run import Watcher, opened

    with opened(run, Watcher()) as held:
        approval.undo(held)
        _say(held, "Undone.", as_json)


def clean(
    older_than: Annotated[float, Option(metavar="DAYS", min=0, help="Spare runs that moved since then.")] = 30,
    waiting: Annotated[bool, Option("--waiting", help="Also remove runs whose patch waits for approval.")] = False,
    models: Annotated[bool, Option("--models", help="Also remove the cached models and llama.cpp.")] = False,
) -> None:
    """Remove old runs of every repo, and what killed runs left. A removed run cannot be undone."""
    from regraft.reflect.engine import history
    from regraft.reflect.model import runtime, store

    print(f"Removed {counted(len(history.clean(older_than, waiting=waiting)), 'run')}.")
    if models:
        runtime.remove_built()
        print(f"Removed {store.remove_cached() / 1e9:.1f} GB of models.")


def _say(run: "Run", message: str, as_json: bool) -> None:
    from regraft.reflect.report.result import result_of

    if as_json:
        print_json(result_of(run.state, run.store))
    else:
        print(message)
