"""Tables and a plot from the repair benchmark's results."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from math import inf
from pathlib import Path
from statistics import median
from typing import Annotated

import typer

from benchmarks.comparison import Budget, Estimate, compare, paired, wilson
from benchmarks.corpus.manifest import CorpusError
from benchmarks.record import Record, Settings, load
from benchmarks.saving import RESULTS

BUDGETS = {
    "whole run": Budget(),
    **{f"{count} answer{'s' * (count > 1)}": Budget(answers=count) for count in (1, 2, 4, 8)},
    **{f"{count:,} tokens": Budget(tokens=count) for count in (2_000, 8_000, 32_000)},
}
NOTES = (
    "A patch passes if the judge says so, whether regraft believes or doubts it. Tokens are summed over all runs.\n"
    "Brackets hold 95% intervals: Wilson's for a rate, and a paired bootstrap over cases for a comparison.\n"
    "Limits on answers and tokens are laid on the finished runs, whose own budgets may have ended sooner.\n"
    "A saving is shown only where `graph` repairs no fewer."
)


def main(labels: Annotated[list[str] | None, typer.Argument(help="Default: every label.")] = None) -> None:
    """Write repair-LABEL.md and repair-LABEL.svg from each repair-LABEL.jsonl."""
    paths = (
        [RESULTS / f"repair-{label}.jsonl" for label in labels] if labels else sorted(RESULTS.glob("repair-*.jsonl"))
    )
    if not paths:
        raise CorpusError("There are no results: run `python -m benchmarks repair` first.")
    for path in paths:
        if not (records := load(path)):
            raise CorpusError(f"There are no results in {path.name}.")
        plot(records, path.with_suffix(".svg"))
        text = "\n\n".join(sections(path.stem, records)) + "\n"
        path.with_suffix(".md").write_text(text)
        print(text)


def sections(name: str, records: Sequence[Record]) -> Iterator[str]:
    settings = records[0].settings
    budget = "; ".join(f"`{name}` {limits_of(runs[0].settings)}" for name, runs in by_strategy(records).items())
    models = ", ".join(sorted({record.model for record in records if record.model})) or settings.model
    machines = "; ".join(sorted({record.hardware for record in records}))
    yield f"# {name}"
    yield f"Model: {models}. Seed {settings.seed}. Budgets for each case: {budget}. Hardware: {machines}."
    yield NOTES
    yield f"![Repairs against tokens]({name}.svg)"
    for part, members in parts(records).items():
        yield f"## {part.capitalize()}"
        yield table(outcome_row(name, runs) for name, runs in by_strategy(members).items())
        if comparisons := list(comparison_rows(members)):
            yield table(comparisons)


def limits_of(settings: Settings) -> str:
    limits = {"seconds": settings.max_seconds, "tokens": settings.max_tokens, "answers": settings.max_answers}
    return ", ".join(f"{unit} {limit:,.0f}" for unit, limit in limits.items() if limit is not None)


def parts(records: Sequence[Record]) -> dict[str, list[Record]]:
    found = {part: [r for r in records if r.part == part] for part in sorted({record.part for record in records})}
    real = [record for record in records if record.kind == "real"]
    return ({"real": real} if len({record.part for record in real}) > 1 else {}) | found


def by_strategy(records: Sequence[Record]) -> dict[str, list[Record]]:
    return {name: [r for r in records if r.strategy == name] for name in sorted({r.strategy for r in records})}


def outcome_row(strategy: str, records: Sequence[Record]) -> dict[str, object]:
    repaired = [record for record in records if record.passes]
    at_fault = sum(record.at_fault for record in repaired)
    misses = Counter(record.miss for record in records if record.miss)
    return {
        "Strategy": strategy,
        "Cases": len(records),
        "Passing patches": len(repaired),
        "Believed": sum(record.repaired for record in records),
        "At the fault": f"{at_fault}, {percent(wilson(at_fault, len(records)))}",
        "Equal to upstream": sum(record.equals_upstream for record in repaired),
        "Judge disagrees": misses["judge disagrees"],
        "Sent": f"{sum(record.tokens.sent for record in records):,}",
        "Computed": f"{sum(record.tokens.computed for record in records):,}",
        "Generated": f"{sum(record.tokens.generated for record in records):,}",
        "Median test runs": f"{median(record.test_runs for record in records):,.0f}",
        "Median seconds": f"{median(record.seconds for record in records):.1f}",
        "Misses": ", ".join(f"{count} {cause}" for cause, count in misses.most_common()),
    }


def comparison_rows(records: Sequence[Record]) -> Iterator[dict[str, object]]:
    for other in by_strategy(records):
        if other == "graph" or not (pairs := paired(records, "graph", other)):
            continue
        most_answers = min(record.settings.max_answers or inf for record in pairs[0])
        for name, budget in BUDGETS.items():
            if most_answers < budget.answers < inf:
                continue
            found = compare(pairs, budget)
            yield {
                "`graph` against": other,
                "Common cases": len(pairs),
                "Limit": name,
                "Passing patches": "{} to {}".format(*found.repairs),
                "Lead": percent(found.lead),
                "Fewer sent": percent(found.sent_saved),
                "Fewer computed": percent(found.computed_saved),
                "Fewer computed and written": percent(found.worked_saved),
            }


def percent(estimate: Estimate | None) -> str:
    return f"{estimate.value:.0%} [{estimate.low:.0%}, {estimate.high:.0%}]" if estimate else "no claim"


def table(rows: Iterable[dict[str, object]]) -> str:
    rows = list(rows)
    lines = [rows[0], ["---"] * len(rows[0]), *(row.values() for row in rows)]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def plot(records: Sequence[Record], path: Path) -> None:
    """Repairs within each limit on tokens, over the cases that every strategy ran."""
    # Half a second to import, which no other command should pay.
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    strategies = by_strategy(records)
    common = set.intersection(*({record.case for record in runs} for runs in strategies.values()))
    most = max(1_000, *(record.tokens.total for record in records))
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    for name, runs in strategies.items():
        costs = sorted(record.tokens.total for record in runs if record.passes and record.case in common)
        axes.step([0, *costs, most], [*range(len(costs) + 1), len(costs)], where="post", label=name)
    axes.set_xscale("symlog", linthresh=1_000)
    axes.set(xlabel="Tokens allowed for a case, sent and generated", ylabel=f"Passing patches, of {len(common)}")
    axes.set(xlim=(0, most), ylim=(0, None))
    axes.yaxis.get_major_locator().set_params(integer=True)
    axes.legend()
    with rc_context({"svg.hashsalt": "regraft", "svg.fonttype": "none"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})
