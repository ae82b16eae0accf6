"""The commands for patches and requests that come from elsewhere: check and mcp."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Exit

from regraft.reflect.cli import options
from regraft.reflect.cli.output import print_json, print_lines


def check(
    context: Context,
    patch: Annotated[Path, Argument(metavar="PATCH", help="A unified diff that is not yet applied, or - to read one.")],
    path: options.Repo = None,
    python: options.Python = None,
    command: options.Command = None,
    as_json: options.Json = False,
    backend: options.Backend = "auto",
    allow_network: options.AllowNetwork = False,
    allow_env: options.AllowEnv = None,
    allow_path: options.AllowPath = None,
    test_seconds: options.TestSeconds = None,
    memory_mb: options.MemoryMb = None,
) -> None:
    """Judge anyone's patch as regraft judges its own, and write nothing. Arguments for pytest go after `--`."""
    from regraft import api
    from regraft.reflect.report import terminal
    from regraft.reflect.report.result import EXIT_CODES

    diff = sys.stdin.buffer.read() if str(patch) == "-" else patch.read_bytes()
    policy = options.policy_of(backend, allow_network, allow_env, allow_path, test_seconds, memory_mb)
    found = api.check(diff, path, python=python, pytest_args=context.obj or None, command=command, policy=policy)
    if as_json:
        print_json(found)
    else:
        print_lines(terminal.verdict(found))
    raise Exit(EXIT_CODES[found.status])


def mcp(
    context: Context,
    path: options.Repo = None,
    python: options.Python = None,
    model: options.Model = None,
    model_name: options.ModelName = None,
    backend: options.Backend = "auto",
    allow_network: options.AllowNetwork = False,
    allow_env: options.AllowEnv = None,
    allow_path: options.AllowPath = None,
    test_seconds: options.TestSeconds = None,
    memory_mb: options.MemoryMb = None,
) -> None:
    """Serve the graph, locate, check and repair to an agent, on standard input and output. It cannot write."""
    from regraft.mcp_server import Tools, serve
    from regraft.reflect.engine.project import repo_at

    policy = options.policy_of(backend, allow_network, allow_env, allow_path, test_seconds, memory_mb)
    serve(Tools(repo_at(path), python, context.obj or None, policy, model, model_name))
