"""Modules that import each other, so that one is used before it is ready."""

from collections.abc import Iterator

from regraft.asg.surgery import cuts
from regraft.asg.surgery.specs import CutCycle
from regraft.reflect.causes.symptoms import Symptom, module_node
from regraft.reflect.propose.candidate import Candidate, Situation


def cut_cycles(situation: Situation, symptom: Symptom) -> Iterator[Candidate]:
    """The traceback runs round the cycle: from the unfinished module to the one that asked too early."""
    graph = situation.graph
    unready = module_node(graph, f"{symptom.owner}.{symptom.name}") or module_node(graph, symptom.owner)
    loading = list(dict.fromkeys(graph.module_of(at.file).id for at in symptom.frames if at.function == "<module>"))
    if unready is None or unready.id not in loading:
        return
    cycle = tuple(loading[loading.index(unready.id) :])
    for way, cut in enumerate(cuts(graph, cycle)):
        yield Candidate((CutCycle(cycle, way),), cut.summary, round(0.95 / (1 + cut.cost / 10), 3))
