"""Tests that come with someone's patch. They must pass, and are no evidence for it: its author chose them."""

import ast
from collections.abc import Collection, Iterator, Sequence

from regraft.asg.source import Source
from regraft.reflect.gate.verdict import headline
from regraft.sandbox.outcome import Outcome


def only_adds(old: Source, new: Source) -> bool:
    """Whether a file gains imports, definitions or methods under new names, and keeps all that it had."""
    if not old.exists:
        return new.exists
    try:
        before, after = ast.parse(old.code), ast.parse(new.code)
    except SyntaxError:
        return False
    return ast.dump(before) != ast.dump(after) and _is_extended(before.body, after.body)


def objection_to_added(files: Collection[str], without: Outcome, with_them: Outcome) -> str:
    """`without` is of the patched code, under the tests that the repo had."""
    known = {result.id: result for result in without.results}
    for result in with_them.failing:
        if not (result.id in known and known[result.id].failing):
            return f"with the tests that it adds, {result.id} fails: {headline(result)}"
    if lost := _names_run(without) - _names_run(with_them):
        return f"with the tests that it adds, {min(lost)} no longer runs"
    with_new_tests = {result.file for result in with_them.results if result.id not in known}
    if idle := set(files) - with_new_tests:
        return f"it changes {min(idle)}, which belongs to the tests, and no new test runs there"
    return ""


def _names_run(outcome: Outcome) -> set[str]:
    """Of the tests that passed or failed, less their parameters."""
    return {result.id.partition("[")[0] for result in outcome.results if result.status == "passed" or result.failing}


def _is_extended(old: Sequence[ast.stmt], new: Sequence[ast.stmt]) -> bool:
    old_parts = list(_parts(old))
    taken = set(map(_bound_name, old_parts))
    for statement in _parts(new):
        if old_parts and _is_kept(old_parts[0], statement):
            old_parts.pop(0)
        elif not (name := _bound_name(statement)) or name in taken:
            return False
    return not old_parts


def _parts(body: Sequence[ast.stmt]) -> Iterator[ast.stmt]:
    """Each imported name is a statement by itself, so that an import may gain one."""
    for statement in body:
        if isinstance(statement, ast.ImportFrom):
            yield from (ast.ImportFrom(statement.module, [name], statement.level) for name in statement.names)
        elif isinstance(statement, ast.Import):
            yield from (ast.Import([name]) for name in statement.names)
        else:
            yield statement


def _is_kept(old: ast.stmt, new: ast.stmt) -> bool:
    if isinstance(old, ast.ClassDef) and isinstance(new, ast.ClassDef):
        return _header(old) == _header(new) and _is_extended(old.body, new.body)
    return ast.dump(old) == ast.dump(new)


def _header(defined: ast.ClassDef) -> list[str]:
    return [defined.name, *map(ast.dump, (*defined.decorator_list, *defined.bases, *defined.keywords))]


def _bound_name(statement: ast.stmt) -> str:
    """Empty for a statement that does anything else."""
    match statement:
        case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name) | ast.ClassDef(name=name):
            return name
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            return name
        case ast.Import(names=[alias]) | ast.ImportFrom(names=[alias]) if alias.name != "*":
            return alias.asname or alias.name
    return ""
