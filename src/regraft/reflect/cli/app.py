"""The command's entry point. Each command imports what it needs when it runs, so that --help is quick."""

import atexit
import gc
import sys
import traceback
from typing import Annotated

import typer

from regraft.errors import RegraftError
from regraft.reflect.cli import agents, doctor, inspecting, repairing, reviewing
from regraft.reflect.cli.output import fail, print_json
from regraft.reflect.cli.signals import Stopped, stop_by_unwinding

_TAKE_PYTEST_ARGS = ("repair", "locate", "graph", "check", "mcp")

app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode="markdown")
for _command in (
    *(repairing.repair, repairing.resume, inspecting.locate, inspecting.graph, inspecting.affected),
    *(reviewing.runs, reviewing.show, reviewing.report, reviewing.approve, reviewing.reject, reviewing.undo),
    *(agents.check, agents.mcp, reviewing.clean, doctor.doctor),
):
    app.command()(_command)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"regraft {version('regraft')}")
        raise typer.Exit


def _print_cache_key(wanted: bool) -> None:
    if wanted:
        from regraft.reflect.model import runtime, store

        print(f"{runtime.folder().name}-{store.DEFAULT.rpartition('/')[2]}")
        raise typer.Exit


@app.callback()
def _regraft(
    context: typer.Context,
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
    _key: Annotated[
        bool,
        typer.Option(
            "--cache-key", callback=_print_cache_key, is_eager=True, help="Name the default model and build, for CI."
        ),
    ] = False,
) -> None:
    """Repair a Python repo whose tests fail, with a graph of its code and a model on this machine."""
    if context.obj and context.invoked_subcommand not in _TAKE_PYTEST_ARGS:
        raise RegraftError(f"`{context.invoked_subcommand}` takes no arguments for pytest after `--`.")


def main(arguments: list[str] | None = None) -> None:
    # Or the collector walks a large graph once more on the way out.
    atexit.register(gc.freeze)
    words = sys.argv[1:] if arguments is None else arguments
    # Split here, or a test path after `--` would be taken for PATH.
    cut = words.index("--") if "--" in words else len(words)
    as_json = "--json" in words[:cut]
    stop_by_unwinding()
    try:
        sys.exit(app(words[:cut], prog_name="regraft", obj=words[cut + 1 :], standalone_mode=False))
    except RegraftError as error:
        fail(str(error), as_json=as_json)
    except Stopped as stop:
        fail(f"{stop}.", as_json=as_json, code=stop.exit_code)
    except typer.TyperException as error:
        fail(error.format_message() if words else "Name a command.", as_json=as_json)
    except BrokenPipeError:
        sys.stdout = None
    except OSError as error:
        fail(f"{error.strerror or error}: {error.filename}." if error.filename else f"{error}.", as_json=as_json)
    except Exception as error:
        if as_json:
            print_json({"status": "error", "reason": f"A fault in regraft itself: {error!a}"})
        traceback.print_exc()
        sys.exit(2)
