"""A module or package that was renamed, moved or split."""

from collections.abc import Iterator

from regraft.asg.surgery.specs import MoveFile, OperationSpec, Redirect
from regraft.reflect.causes.moved_modules import ModuleMove, moves
from regraft.reflect.causes.symptoms import Symptom, module_node
from regraft.reflect.propose.candidate import Candidate, Situation
from regraft.reflect.propose.structural.offer import STATED, UNDOING, offer


def follow_module(situation: Situation, symptom: Symptom) -> Iterator[Candidate]:
    graph = situation.graph
    missing = f"{symptom.owner}.{symptom.name}" if symptom.kind == "export" else symptom.name
    modules = (node for node in graph.nodes if node.kind == "module")
    if symptom.kind == "export" and not any(node.id.startswith(f"{symptom.owner}.") for node in modules):
        return
    for move in _stated(situation, missing) or moves(graph, missing, surely_a_module=symptom.kind == "module"):
        summary = ", ".join(f"follow {old} to {new}" for old, new in move.paths.items())
        forward = offer(situation, [Redirect(tuple(move.paths.items()))], summary, move.support)
        yield from forward or _moved_back(situation, missing, move)


def _stated(situation: Situation, missing: str) -> list[ModuleMove]:
    graph, renames = situation.graph, situation.change.renames if situation.change else ()
    moved = (each for each in renames if each.kind == "file" and each.new in graph.sources)
    own = (each for each in moved if f"/{each.old}".endswith(f"/{missing.replace('.', '/')}.py"))
    return [ModuleMove({missing: graph.module_of(each.new).id}, STATED) for each in own]


def _moved_back(situation: Situation, old: str, move: ModuleMove) -> list[Candidate]:
    """For tests that import it by its old path. A module that they also know by its own was never that one."""
    module = module_node(situation.graph, move.paths.get(old, ""))
    if module is None or not module.file.endswith(tail := module.id.replace(".", "/") + ".py"):
        return []
    path = module.file.removesuffix(tail) + old.replace(".", "/") + ".py"
    operations: list[OperationSpec] = [Redirect(((module.id, old),)), MoveFile(module.file, path)]
    return offer(situation, operations, f"move {module.file} back to {path}", move.support * UNDOING)
