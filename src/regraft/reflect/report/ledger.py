"""A run's steps and plan, and the list of runs, for a person."""

import time
from collections.abc import Iterator, Sequence

from rich.text import Text

from regraft.reflect.engine.history import RunSummary
from regraft.reflect.report.result import HypothesisReport, Result
from regraft.reflect.report.terminal import STATUS_STYLES
from regraft.reflect.report.text import counted, diff_text, shown

_HYPOTHESIS_STYLES = {"kept": "green", "open": "cyan", "pruned": "dim"}


def runs(summaries: Sequence[RunSummary]) -> Iterator[Text]:
    if not summaries:
        yield Text("This repo has no runs.")
    for each in summaries:
        when = time.strftime("%Y-%m-%d %H:%M", time.localtime(each.started))
        detail = each.reason if each.decision == "none" else each.decision
        status = shown(f"{each.status:11}", STATUS_STYLES.get(each.status, "yellow"))
        yield shown(f"{each.run}  {when}  ") + status + shown(detail)


def steps(result: Result) -> Iterator[Text]:
    yield Text("Steps", "bold")
    for step in result.steps:
        facts = [step.tests, f"{step.tokens.total:,} tokens" * bool(step.tokens.total), f"{step.seconds:.1f} s"]
        line = shown(f"{step.step:4} ") + shown(f"{step.name:9}", "cyan") + shown(step.summary)
        yield line + shown(f"  ({'; '.join(filter(None, facts))})", "dim")
        if step.diff and step.name != "conclude":
            yield from (Text(" " * 14) + row for row in diff_text(step.diff).split("\n"))
    yield Text()


def plan(result: Result) -> Iterator[Text]:
    if result.plan:
        yield Text("Plan", "bold")
        yield from _hypotheses(result.plan, None, "  ")
        yield Text()


def _hypotheses(plan: Sequence[HypothesisReport], parent: int | None, indent: str) -> Iterator[Text]:
    children = [hypothesis for hypothesis in plan if hypothesis.parent == parent]
    for test in dict.fromkeys(hypothesis.test for hypothesis in children):
        yield shown(indent + test, "red")
        for hypothesis in (each for each in children if each.test == test):
            facts = "; ".join(
                filter(None, [counted(hypothesis.tried, "candidate") * bool(hypothesis.tried), hypothesis.note])
            )
            line = f"{indent}  {hypothesis.status:7}{hypothesis.proposer} at {hypothesis.node}  {facts}"
            yield shown(line.rstrip(), _HYPOTHESIS_STYLES[hypothesis.status])
            yield from _hypotheses(plan, hypothesis.id, f"{indent}    ")
