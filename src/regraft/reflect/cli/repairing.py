"""The commands that move a run: repair and resume."""

from typing import Annotated, Literal

from typer import Context, Option

from regraft.reflect.cli import options

_EXPERIMENTS = "Experiments"


def repair(
    context: Context,
    path: options.Repo = None,
    python: options.Python = None,
    command: options.Command = None,
    apply: options.Apply = False,
    patch: options.PatchFile = None,
    hint: options.Hint = None,
    update_tests: options.UpdateTests = False,
    as_json: options.Json = False,
    model: options.Model = None,
    model_name: options.ModelName = None,
    max_seconds: options.MaxSeconds = None,
    max_tokens: options.MaxTokens = None,
    max_answers: options.MaxAnswers = None,
    thorough: options.Thorough = False,
    backend: options.Backend = "auto",
    allow_network: options.AllowNetwork = False,
    allow_env: options.AllowEnv = None,
    allow_path: options.AllowPath = None,
    test_seconds: options.TestSeconds = None,
    memory_mb: options.MemoryMb = None,
    strategy: Annotated[
        Literal["graph", "linear", "resample"] | None,
        Option(help="`graph` is regraft's own, and the others are baselines.", rich_help_panel=_EXPERIMENTS),
    ] = None,
    without: Annotated[
        list[str] | None,
        Option(
            metavar="PROPOSER",
            help="Leave out a proposer, such as structural, restore, search, branch, reflect or rewrite.",
            rich_help_panel=_EXPERIMENTS,
        ),
    ] = None,
    seed: Annotated[int | None, Option(metavar="N", help="Seeds the model.", rich_help_panel=_EXPERIMENTS)] = None,
) -> None:
    """Find and prove a patch for the failing tests, and ask before writing it. Arguments for pytest go after `--`."""
    from regraft.reflect.cli.driving import Wishes, drive_new

    settings = {
        "python": python,
        "pytest_args": context.obj or None,
        "command": command,
        "thorough": thorough or None,
        "hint": hint,
        "update_tests": update_tests,
        "model": model,
        "model_name": model_name,
        "max_seconds": max_seconds,
        "max_tokens": max_tokens,
        "max_answers": max_answers,
        "policy": options.policy_of(backend, allow_network, allow_env, allow_path, test_seconds, memory_mb),
        "strategy": strategy,
        "without": without,
        "seed": seed,
    }
    drive_new(path, settings, Wishes(apply, patch, as_json))


def resume(
    run: options.RunId,
    step: Annotated[
        int | None, Option("--from", metavar="STEP", help="Fork a new run after this step, as `show` numbers it.")
    ] = None,
    apply: options.Apply = False,
    patch: options.PatchFile = None,
    hint: options.Hint = None,
    update_tests: options.UpdateTests = False,
    as_json: options.Json = False,
    model: options.Model = None,
    model_name: options.ModelName = None,
    max_seconds: options.MaxSeconds = None,
    max_tokens: options.MaxTokens = None,
    max_answers: options.MaxAnswers = None,
    thorough: options.Thorough = False,
) -> None:
    """Go on with a run, or fork it. A budget counts what the run has already spent."""
    from regraft.reflect.cli.driving import Wishes, drive_stored

    settings = {"hint": hint, "update_tests": update_tests or None, "model": model, "model_name": model_name}
    budgets = {
        "max_seconds": max_seconds,
        "max_tokens": max_tokens,
        "max_answers": max_answers,
        "thorough": thorough or None,
    }
    drive_stored(run, step, settings | budgets, Wishes(apply, patch, as_json))
