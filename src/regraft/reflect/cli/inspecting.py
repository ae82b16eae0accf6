"""The commands that only look at a repo: locate, graph and affected."""

import os
import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Context, Option

from regraft.reflect.cli import options
from regraft.reflect.cli.output import print_json, print_lines
from regraft.reflect.report.text import console, counted, shown

_MOST_NAMED = 8


def locate(
    context: Context,
    path: options.Repo = None,
    python: options.Python = None,
    command: options.Command = None,
    sarif_file: Annotated[
        Path | None, Option("--sarif", metavar="FILE", help="Also write the suspects as SARIF.")
    ] = None,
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
    from regraft.reflect.engine.project import repo_at
    from regraft.reflect.report import terminal
    from regraft.reflect.report.sarif import sarif
    from regraft.sandbox.isolation import fallback_notice

    policy = options.policy_of(backend, allow_network, allow_env, allow_path, test_seconds, memory_mb)
    found = api.locate(path, python=python, pytest_args=context.obj or None, command=command, policy=policy)
    if sarif_file:
        sarif_file.write_bytes(sarif(found, repo_at(path), top))
    if notice := fallback_notice(policy, found.sandbox):
        console(stderr=True).print(shown(notice, "yellow"))
    if as_json:
        print_json(found)
    else:
        print_lines(terminal.location(found, top))


def graph(
    context: Context,
    path: options.Repo = None,
    format: Annotated[Literal["json", "html", "dot", "mermaid", "graphml"], Option(help="What to write.")] = "json",
    output: Annotated[Path | None, Option("--output", "-o", metavar="FILE", help="Default: standard output.")] = None,
    focus: Annotated[str | None, Option(metavar="NODE", help="Only this node and its neighbours.")] = None,
    depth: Annotated[int, Option(metavar="N", min=0, help="How far the neighbours of --focus reach.")] = 1,
    between: Annotated[
        tuple[str, str] | None, Option(metavar="NODE NODE", help="Only the paths between two nodes.")
    ] = None,
    level: Annotated[Literal["module", "class", "all"], Option(help="The smallest kind of node to keep.")] = "all",
    cycles: Annotated[bool, Option("--cycles", help="Only the import cycles.")] = False,
    observe: Annotated[bool, Option("--observe", help="Run the tests, and add their calls and coverage.")] = False,
    python: options.Python = None,
    backend: options.Backend = "auto",
    _json: Annotated[bool, Option("--json", hidden=True)] = False,
) -> None:
    """Write the graph of a repo's code. None of that code runs, unless you pass --observe."""
    from regraft import graphing
    from regraft.asg.export import View, export
    from regraft.reflect.engine.project import from_the_top, repo_at

    repo = repo_at(path)
    if observe:
        from regraft.reflect.engine.location import observed_graph
        from regraft.reflect.engine.settings import amended, repo_settings

        given = {"python": python, "pytest_args": context.obj or None, "policy": {"backend": backend}}
        built = observed_graph(repo, amended(repo_settings(repo), from_the_top(repo, path, given)))
    else:
        built = graphing.graph(repo)
    for file, problem in built.problems.items():
        console(stderr=True).print(shown(f"{file}: {problem}", "yellow"))
    view = View(focus=focus, depth=depth, level=level, cycles=cycles, between=between)
    if format == "html":
        from regraft.reflect.report.html.graph_page import graph_page

        written = graph_page(built, view).encode()
    else:
        written = export(built, format, view)
    if output:
        output.write_bytes(written)
    else:
        sys.stdout.buffer.write(written)


def affected(
    path: options.Repo = None,
    since: Annotated[str, Option(metavar="REV", help="The commit to compare your files with.")] = "HEAD",
    as_json: options.Json = False,
) -> None:
    """List the tests that your changes reach, one to a line, as pytest takes them. No code runs."""
    from regraft.reflect.engine.affected import find_affected
    from regraft.reflect.engine.project import repo_at

    repo = repo_at(path)
    found = find_affected(repo, since)
    if as_json:
        print_json(found)
        return
    more = len(found.changed) - _MOST_NAMED
    changed = ", ".join(found.changed[:_MOST_NAMED]) + f" and {more} more" * (more > 0)
    reached = f"That reaches {counted(len(found.nodes), 'node')}, which --json names."
    notes = [f"Changed: {changed}. {reached}" if changed else f"No code has changed since {since}."]
    notes += [f"No code names {file}, so it is not followed." for file in found.unfollowed[:_MOST_NAMED]]
    for note in notes:
        console(stderr=True).print(shown(note, "dim"))
    for test in found.tests:
        file, separator, name = test.partition("::")
        print(os.path.relpath(repo / file) + separator + name)
