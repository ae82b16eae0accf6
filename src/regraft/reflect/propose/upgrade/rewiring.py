"""Sending every use of a name that a library has changed to its successor."""

from collections.abc import Iterator

from msgspec.structs import replace
from tree_sitter import Node as Syntax

from regraft.asg.surgery.imports import read_import
from regraft.asg.surgery.layout import replaced
from regraft.asg.surgery.performing import edit_spans
from regraft.asg.surgery.specs import OperationSpec, PruneImport, Redirect
from regraft.asg.surgery.uses import last_name, use_at
from regraft.reflect.causes.upgrades.finding import spelled_at
from regraft.reflect.causes.upgrades.reaching import LibraryUse, uses_of
from regraft.reflect.causes.upgrades.upgrade import Upgrade
from regraft.reflect.propose.candidate import Candidate, Situation
from regraft.reflect.propose.structural import usage
from regraft.reflect.propose.structural.offer import offer, rewiring
from regraft.reflect.propose.upgrade.successors import Successor, moved_unchanged, successors

_MOST_SUCCESSORS = 10
_LEAST_SUPPORT = 0.25


def rewirings(situation: Situation, upgrade: Upgrade) -> list[Candidate]:
    return list(_as_a_whole(situation, upgrade)) or _name_by_name(situation, upgrade)


def _as_a_whole(situation: Situation, upgrade: Upgrade) -> Iterator[Candidate]:
    for successor in successors(situation.python, upgrade, _calls(situation, upgrade))[:_MOST_SUCCESSORS]:
        if successor.support < _LEAST_SUPPORT or not _has_all_that_is_used(situation, upgrade, successor):
            continue
        if successor.support < 0.9 and _is_known_as_another(situation, upgrade, successor):
            continue
        old = upgrade.name if upgrade.kind == "keyword" else upgrade.path
        summary = f"use {successor.path.removeprefix('builtins.')} for {old}"
        yield from offer(situation, _operations(situation, upgrade, successor), summary, successor.support)


def broken_uses(situation: Situation, upgrade: Upgrade) -> list[LibraryUse]:
    """Those that may be edited."""
    uses = (use for use in uses_of(situation.graph, upgrade.path) if (use.file, use.line) in upgrade.places)
    return [use for use in uses if situation.may_edit(use.file)]


def _is_known_as_another(situation: Situation, upgrade: Upgrade, successor: Successor) -> bool:
    """Code that already uses both names knows them as two things."""
    files = {file for file, _ in upgrade.places}
    used = (use for use in uses_of(situation.graph, successor.path) if use.file in files and not use.is_guarded)
    return upgrade.kind == "path" and successor.name != upgrade.name and any(used)


def _has_all_that_is_used(situation: Situation, upgrade: Upgrade, successor: Successor) -> bool:
    """Even where no test looks."""
    uses = broken_uses(situation, upgrade) if upgrade.kind == "path" else []
    wanted = sorted({successor.path + use.path.removeprefix(upgrade.path) for use in uses if use.path != upgrade.path})
    return [each.path for each in situation.python.describe(wanted)] == wanted


def _calls(situation: Situation, upgrade: Upgrade) -> list[Syntax]:
    if upgrade.kind == "member":
        return list(filter(None, map(usage.call_of, spelled_at(situation.graph, upgrade))))
    return [use.call for use in broken_uses(situation, upgrade) if use.call and use.path == upgrade.path]


def _operations(situation: Situation, upgrade: Upgrade, successor: Successor) -> list[OperationSpec]:
    graph, uses = situation.graph, broken_uses(situation, upgrade)
    if upgrade.kind in ("member", "keyword"):
        return rewiring((use for use in spelled_at(graph, upgrade) if situation.may_edit(use.file)), successor.name)
    if successor.path.startswith("builtins."):
        return list(
            edit_spans(replaced(graph.sources[use.file], _spelling(use, upgrade), successor.name) for use in uses)
        )
    is_beside = successor.path.rpartition(".")[0] == upgrade.path.rpartition(".")[0]
    if (
        is_beside
        and not any(use.is_import for use in uses)
        and all(_spelling(use, upgrade).type == "attribute" for use in uses)
    ):
        names = (use_at(graph.sources[use.file], last_name(_spelling(use, upgrade))) for use in uses)
        return rewiring(names, successor.name)
    moves = {upgrade.path: successor.path}
    if successor.name == upgrade.name and (home := successor.path.rpartition(".")[0]):
        # What else left the same module most likely went the same way.
        owner = upgrade.path.rpartition(".")[0]
        others = (
            each.path for each in situation.upgrades if each.kind == "path" and each.path == f"{owner}.{each.name}"
        )
        moves |= {
            path: home + path.removeprefix(owner) for path in others if moved_unchanged(situation.python, path, home)
        }
    return [_redirect(situation, moves)]


def _name_by_name(situation: Situation, upgrade: Upgrade) -> list[Candidate]:
    """For a module that is gone, where each name that the code takes from it has a successor of its own."""
    depth = upgrade.path.count(".") + 2
    paths = {
        ".".join(use.path.split(".")[:depth]) for use in broken_uses(situation, upgrade) if use.path != upgrade.path
    }
    moves, support = {}, 1.0
    for path in sorted(paths) if upgrade.kind == "path" and len(paths) <= _MOST_SUCCESSORS else ():
        inner = replace(upgrade, path=path, name=path.rpartition(".")[2], advice="")
        found = successors(situation.python, inner, _calls(situation, inner))
        if not found or found[0].support < _LEAST_SUPPORT:
            return []
        moves[path], support = found[0].path, min(support, found[0].support)
    whole = (use for use in broken_uses(situation, upgrade) if use.is_import and use.path == upgrade.path)
    pruning = [PruneImport(use.file, bound_name(use)) for use in whole]
    summary = ", ".join(f"use {new} for {old}" for old, new in moves.items())
    return offer(situation, [_redirect(situation, moves), *pruning], summary, support) if moves else []


def bound_name(imported: LibraryUse) -> str:
    return read_import(imported.syntax, None).bound


def _redirect(situation: Situation, moves: dict[str, str]) -> Redirect:
    broken = {place for upgrade in situation.upgrades for place in upgrade.places if situation.may_edit(place[0])}
    every = {(use.file, use.line) for path in moves for use in uses_of(situation.graph, path)}
    return Redirect(tuple(moves.items()), spared=tuple(sorted(every - broken)))


def _spelling(use: LibraryUse, upgrade: Upgrade) -> Syntax:
    """The part of `np.float.__name__` that is `np.float`."""
    node = use.syntax
    for _ in range(use.path.count(".") - upgrade.path.count(".")):
        node = node.children[0]
    return node
