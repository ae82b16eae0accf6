"""The commands that only look at a repo: locate and graph."""

import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Context, Option

from regraft.reflect.cli import options
from regraft.reflect.cli.output import print_json, print_lines
from regraft.reflect.report.text import console, shown


def locate(
    context: Context,
    path: options.Repo = Path(),
    python: options.Python = None,
    top: Annotated[int, Option(metavar="N", min=1, help="Suspects to show for each cause. JSON has all.")] = 5,
    as_json: options.Json = False,
    backend: options.Backend = "auto",
    allow_network: options.AllowNetwork = False,
    allow_env: options.AllowEnv = None,
    allow_path: options.AllowPath = None,
    test_seconds: options.TestSeconds = None,
    memory_mb: options.MemoryMb = None,
) -> None:
    """Run the tests and rank the nodes that may be at fault. Arguments for pytest go after `--`."""
    from regraft import api
    from regraft.reflect.report import terminal
    from regraft.sandbox.isolation import fallback_notice

    policy = options.policy_of(backend, allow_network, allow_env, allow_path, test_seconds, memory_mb)
    found = api.locate(path, python=python, pytest_args=context.obj or None, policy=policy)
    if notice := fallback_notice(policy, found.sandbox):
        console(stderr=True).print(shown(notice, "yellow"))
    if as_json:
        print_json(found)
    else:
        print_lines(terminal.location(found, top))


def graph(
    context: Context,
    path: options.Repo = Path(),
    format: Annotated[Literal["json", "html", "dot", "mermaid", "graphml"], Option(help="What to write.")] = "json",
    output: Annotated[Path | None, Option("--output", "-o", metavar="FILE", help="Default: standard output.")] = None,
    focus: Annotated[str | None, Option(metavar="NODE", help="Only this node and its neighbours.")] = None,
    depth: Annotated[int, Option(metavar="N", min=0, help="How far the neighbours of --focus reach.")] = 1,
    level: Annotated[Literal["module", "class", "all"], Option(help="The smallest kind of node to keep.")] = "all",
    cycles: Annotated[bool, Option("--cycles", help="Only the import cycles.")] = False,
    observe: Annotated[bool, Option("--observe", help="Run the tests, and add their calls and coverage.")] = False,
    python: options.Python = None,
    backend: options.Backend = "auto",
    _json: Annotated[bool, Option("--json", hidden=True)] = False,
) -> None:
    """Write the graph of a repo's code. None of that code runs, unless you pass --observe."""
    from regraft.asg.export import View, export
    from regraft.asg.graph import build_graph
    from regraft.reflect.engine.home import repo_root

    repo = repo_root(path)
    if observe:
        from regraft.reflect.engine.location import observed_graph
        from regraft.reflect.engine.settings import amended, repo_settings

        given = {"python": python, "pytest_args": context.obj or None, "policy": {"backend": backend}}
        built = observed_graph(repo, amended(repo_settings(repo), given))
    else:
        built = build_graph(repo)
    for file, problem in built.problems.items():
        console(stderr=True).print(shown(f"{file}: {problem}", "yellow"))
    view = View(focus=focus, depth=depth, level=level, cycles=cycles)
    if format == "html":
        from regraft.reflect.report.html import graph_page

        written = graph_page(built, view).encode()
    else:
        written = export(built, format, view)
    if output:
        output.write_bytes(written)
    else:
        sys.stdout.buffer.write(written)
