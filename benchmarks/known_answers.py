"""Whether a right answer gets through: a scripted server gives upstream's fix to every question.

This tests the reading of answers, the plan and the gate. It says nothing of how many bugs a model repairs.
"""

import ast
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.corpus.build import Case
from benchmarks.corpus.edits import functions
from benchmarks.corpus.judge import Verdict, judge
from benchmarks.corpus.manifest import Json
from benchmarks.corpus.tree import commit
from benchmarks.processes import regraft
from benchmarks.suites import Suite, Task, chosen, tasks
from regraft.asg.surgery import reindent
from tests.scripted_server import scripted_server

_SECONDS = 120


def main(
    cases: Annotated[str, typer.Option(help="Only these ids, with commas between.")] = "",
    jobs: Annotated[int, typer.Option(min=1, help="Cases at once.")] = 1,
) -> None:
    """Repair the real bugs with a server that always answers with upstream's fix."""
    totals: Counter[str] = Counter()
    with ThreadPoolExecutor(jobs) as pool:
        for row in pool.map(_run, chosen(tasks(Suite.real, None), cases, None, 0)):
            print(row, flush=True)
            totals.update(cases=1, repaired=row["status"] == "repaired", exact=row["exact"])
    print(dict(totals))


def _run(task: Task) -> Json:
    case = task.build()
    with tempfile.TemporaryDirectory() as folder, scripted_server([_answer(case)]) as server:
        repo, patch = Path(folder, "repo"), Path(folder, "repair.patch")
        commit(case.broken, repo)
        options = [f"--model={server.url}", f"--max-seconds={_SECONDS}", f"--patch={patch}"]
        report = regraft("repair", case, repo, options, timeout=2 * _SECONDS).report
        verdict = judge(case, patch) if patch.exists() else Verdict()
    return {
        "case": task.id,
        "status": report["status"],
        "exact": report["status"] == "repaired" and verdict.same_as_upstream,
        "answers": report.get("answers"),
        "seconds": report.get("seconds"),
        "proposers": [operation["proposer"] for operation in report.get("operations", [])],
    }


def _answer(case: Case) -> str:
    """The fixed functions as barely as a model might give them: with no file and no class."""
    blocks = []
    for file, qualname in case.fault_sites:
        source = case.fixed[0][file].decode()
        function = functions(ast.parse(source))[qualname]
        first = min(part.lineno for part in (function, *function.decorator_list))
        code = "\n".join(source.split("\n")[first - 1 : function.end_lineno])
        blocks.append(f"```python\n{reindent(code, '', '    ')}\n```")
    return "\n\n".join(blocks)
