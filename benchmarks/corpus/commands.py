"""`python -m benchmarks corpus`: list, build and judge."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.corpus.build import build
from benchmarks.corpus.judge import judge
from benchmarks.corpus.manifest import case_named, cases
from benchmarks.corpus.tree import commit

app = typer.Typer(help="List, build and judge the corpus's cases.", no_args_is_help=True)


@app.command("list")
def list_cases() -> None:
    """Print each case's id, kind, size of the fix and number of failing tests."""
    for case in cases():
        print(case["id"], case["kind"], case["changed_lines"], case["failing_count"], sep="\t")


@app.command("build")
def build_case(
    name: str, dest: Path, good: Annotated[bool, typer.Option(help="Write the fixed tree.")] = False
) -> None:
    """Write a case as a git repository, and print how to run its tests."""
    case = build(case_named(name))
    commit(case.fixed[0] if good else case.broken, dest)
    print(json.dumps({"path": str(dest.resolve()), "python": str(case.python), "pytest_args": case.pytest_args}))


@app.command("judge")
def judge_patch(name: str, patch: Annotated[Path, typer.Argument(exists=True, dir_okay=False)]) -> None:
    """Test a unified diff against a case."""
    print(json.dumps(asdict(judge(build(case_named(name)), patch))))
