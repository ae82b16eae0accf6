"""A run's steps and plan, and the list of runs, for a person."""

import time
from collections.abc import Iterator, Sequence

from rich.text import Text

from regraft.reflect.engine.history import RunSummary
from regraft.reflect.report.result import HypothesisReport, Result
from regraft.reflect.report.terminal import STATUS_STYLES
from regraft.reflect.report.text import counted, diff_text, shown

_FATES = {"kept": "kept", "open": "open", "pruned": "dropped"}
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
    for step in result.telling_steps:
        facts = [step.tests, f"{step.tokens.total:,} tokens" * bool(step.tokens.total), f"{step.seconds:.1f} s"]
        line = shown(f"{step.step:4} ") + shown(f"{step.name:9}", "cyan") + shown(step.summary)
        yield line + shown(f"  ({'; '.join(filter(None, facts))})", "dim")
        if step.diff and step.name != "conclude":
            yield from (Text(" " * 14) + row for row in diff_text(step.diff).split("\n"))
    yield Text()


def plan(result: Result) -> Iterator[Text]:
    """Less the ideas that had no turn, or nothing to try."""
    parents = {hypothesis.parent for hypothesis in result.plan}
    if tried := [each for each in result.plan if each.tried or each.status == "kept" or each.id in parents]:
        yield Text("What was tried, for each failing test", "bold")
        yield from _hypotheses(tried, None, "  ")
        yield Text()


def _hypotheses(plan: Sequence[HypothesisReport], parent: int | None, indent: str) -> Iterator[Text]:
    children = [hypothesis for hypothesis in plan if hypothesis.parent == parent]
    for test in dict.fromkeys(hypothesis.test for hypothesis in children):
        yield shown(indent + test, "red")
        for hypothesis in (each for each in children if each.test == test):
            facts = "; ".join(
                filter(None, [counted(hypothesis.tried, "change") * bool(hypothesis.tried), hypothesis.note])
            )
            line = f"{indent}  {_FATES[hypothesis.status]:8}{hypothesis.proposer} at {hypothesis.node}  {facts}"
            yield shown(line.rstrip(), _HYPOTHESIS_STYLES[hypothesis.status])
            yield from _hypotheses(plan, hypothesis.id, f"{indent}    ")
