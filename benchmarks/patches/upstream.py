"""What the whole gate makes of upstream's own fix for each real bug, given as a model's one answer."""

from itertools import groupby
from math import inf

from benchmarks.corpus.manifest import Json, cases
from benchmarks.patches.lab import Lab, patch_to
from benchmarks.patches.projects import Fault, project_named
from benchmarks.saving import save
from regraft.asg.surgery.performing import edit_spans
from regraft.reflect.gate.behaviour import Behaviours
from regraft.reflect.gate.context import TrialContext
from regraft.reflect.gate.evidence import Passing, gather
from regraft.reflect.gate.proof import prove
from regraft.reflect.gate.screening import Screening
from regraft.reflect.gate.weighing import fitted_weights, weighed
from regraft.reflect.locate.ranking import locate
from regraft.reflect.propose.answer.reading import SUPPORT
from regraft.reflect.propose.candidate import Candidate


def main() -> None:
    """Put upstream's fix for each real bug of the corpus through the gate."""
    rows: list[Json] = []
    for package, _ in groupby(entry["package"] for entry in cases() if entry["kind"] == "real"):
        with Lab(project_named(package)) as lab:
            for fault in lab.project.faults:
                rows.append({"case": fault.id, **_verdict(lab, fault)})
                print(rows[-1], flush=True)
    totals = {verdict: sum(row["verdict"] == verdict for row in rows) for verdict in ("believed", "doubted", "refused")}
    print(totals)
    save("weighing-upstream", {"totals": totals, "cases": rows})


def _verdict(lab: Lab, fault: Fault) -> Json:
    graph, outcome = lab.graph_with(fault), lab.outcome_with(fault)
    group = locate(graph, outcome)[0]
    context = TrialContext(lab.sandbox, graph, {fault.file: fault.data}, outcome, group.tests, inf)
    fix = patch_to(graph.sources[fault.file], lab.project.tree[fault.file])
    screening = Screening(context, [Candidate(edit_spans(fix), "upstream's fix", SUPPORT)], (), ())
    screening.try_next()
    if not screening.finalists:
        return {"verdict": "refused", "reason": screening.verdict}
    (finalist,) = screening.finalists
    if failed := [audit for audit in prove(context, finalist, ()).audits if not audit.passed]:
        return {"verdict": "refused", "reason": failed[0].reason}
    passing = Passing(finalist.repair.patch, SUPPORT, group.suspects[0].score, tried=1)
    (weight,) = weighed(gather(Behaviours(context), [passing], None), fitted_weights()).values()
    is_whole = context.files_after(finalist.repair.patch) == context.files_after(fix)
    verdict = "believed" if weight.believed else "doubted"
    return {"verdict": verdict, "chance": round(weight.chance, 2), "reason": weight.reason, "whole": is_whole}
