"""Takes a run to its end in front of the user, and then asks what to do with its patch."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import typer
from rich.prompt import Prompt

from regraft.asg.diff import exact_diff
from regraft.errors import RegraftError
from regraft.reflect.cli.output import fail, print_json, print_lines
from regraft.reflect.cli.signals import Stopped
from regraft.reflect.engine import approval
from regraft.reflect.engine.history import finish_interrupted_writes
from regraft.reflect.engine.project import from_the_top, repo_at
from regraft.reflect.engine.run import Run, forked, opened, started
from regraft.reflect.engine.settings import repair_settings
from regraft.reflect.report import terminal
from regraft.reflect.report.progress import Progress
from regraft.reflect.report.result import EXIT_CODES, result_of
from regraft.reflect.report.text import console, shown

_INTERRUPTED = 130


@dataclass(frozen=True)
class Wishes:
    apply: bool
    patch_file: Path | None
    as_json: bool

    def __post_init__(self) -> None:
        if self.patch_file and (self.patch_file.is_dir() or not self.patch_file.parent.is_dir()):
            raise RegraftError(
                f"The patch cannot be written to {self.patch_file}: name a file in a folder that exists."
            )


def drive_new(path: Path | None, options: Mapping[str, Any], wishes: Wishes) -> None:
    repo = repo_at(path)
    settings = repair_settings(repo, from_the_top(repo, path, options))
    with Progress() as progress:
        finish_interrupted_writes(repo, progress)
        with started(repo, settings, progress) as run:
            _drive(run, progress, {}, wishes)


def drive_stored(run_id: str, step: int | None, options: Mapping[str, Any], wishes: Wishes) -> None:
    with Progress() as progress, opened(run_id, progress) if step is None else forked(run_id, step, progress) as run:
        approval.finish_writing(run)
        _drive(run, progress, options, wishes)


def _drive(run: Run, progress: Progress, options: Mapping[str, Any], wishes: Wishes) -> None:
    going_on: Mapping[str, Any] | None = options
    try:
        while going_on is not None:
            run.go_on(going_on)
            progress.pause()
            going_on = _settle(run, wishes)
    except (KeyboardInterrupt, EOFError, Stopped) as stop:
        progress.pause()
        cause, code = (str(stop), stop.exit_code) if isinstance(stop, Stopped) else ("Interrupted", _INTERRUPTED)
        reason = f"{cause}, and nothing is lost: `regraft resume {run.state.run}` goes on."
        fail(reason, as_json=wishes.as_json, code=code)
    result = result_of(run.state, run.store)
    if wishes.as_json:
        print_json(result)
    elif result.status == "error" and not result.doubted:
        fail(result.reason, as_json=False)
    else:
        print_lines(terminal.what_next(result))
    raise typer.Exit(EXIT_CODES[result.status])


def _settle(run: Run, wishes: Wishes) -> Mapping[str, Any] | None:
    """Show the ending and act on it. Returns the settings to go on with, if the user wants that."""
    ending = run.state.ending
    assert ending
    if wishes.patch_file and ending.offer:
        wishes.patch_file.write_bytes(exact_diff(ending.offer.changes))
    if not wishes.as_json and (ending.status != "error" or ending.doubted):
        print_lines(terminal.outcome(result_of(run.state, run.store)))
    can_ask = not (wishes.apply or wishes.as_json) and sys.stdin.isatty() and sys.stdout.isatty()
    if can_ask and run.state.decision in ("none", "waiting"):
        _ask_which(run)
        if _wants_the_tests_updated(run):
            return _with_new_budgets(run) | {"update_tests": True}
    if run.state.decision != "waiting":
        return None
    if wishes.apply:
        approval.approve(run)
    return _ask(run) if can_ask else None


def _ask_which(run: Run) -> None:
    if not (question := result_of(run.state, run.store).question):
        return
    answers = ", ".join(f"({choice.number}) {choice.result}" for choice in question.choices)
    prompt = shown(f"\nWhich is right? {question.call} {answers}, or (n) none of these. The patch you pick is written")
    numbers = [str(choice.number) for choice in question.choices]
    answer = Prompt.ask(prompt, choices=[*numbers, "n"], default="n", case_sensitive=False, console=console())
    if answer in numbers:
        approval.approve(run, choice=int(answer))
        print_lines(terminal.test_to_keep(question, int(answer)))


def _wants_the_tests_updated(run: Run) -> bool:
    """Asks, if the patch undoes the user's change, and writes it if that was a slip."""
    ending = run.state.ending
    if not (ending and ending.doubted and ending.doubted.undoes) or run.state.decision == "applied":
        return False
    question = (
        "\nIt was a [bold]s[/]lip: write the patch. I meant it: update the [bold]t[/]ests. Or decide [bold]l[/]ater"
    )
    choice = Prompt.ask(question, choices=["s", "t", "l"], default="l", case_sensitive=False, console=console())
    if choice == "s":
        approval.approve(run, doubted=True)
    return choice == "t"


def _with_new_budgets(run: Run) -> dict[str, Any]:
    settings, spent = run.state.settings, run.state.spent
    return {
        "max_seconds": run.state.max_seconds + spent.seconds,
        "max_tokens": settings.max_tokens + spent.tokens.total,
        "max_answers": settings.max_answers + spent.answers,
    }


def _ask(run: Run) -> Mapping[str, Any] | None:
    question = "\nApply it? [bold]y[/]es, [bold]n[/]o, no with a [bold]h[/]int and go on, or decide [bold]l[/]ater"
    choice = Prompt.ask(question, choices=["y", "n", "h", "l"], default="l", case_sensitive=False, console=console())
    if choice == "y":
        approval.approve(run)
    elif choice == "n":
        approval.reject(run)
    elif choice == "h":
        hint = Prompt.ask("What is wrong with it, or where is the fault", console=console())
        approval.reject(run)
        return _with_new_budgets(run) | {"hint": f"{run.state.settings.hint}\n{hint}".strip()}
    return None
